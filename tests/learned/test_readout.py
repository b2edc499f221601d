import numpy as np
import pandas as pd
import pytest
import torch
import transformers

from gazemix import Fixations, GazemixError, build_model, fit_factors, read_fixations, saliency_map, score_map
from gazemix.analysis.saliency.backbones import VisionBackbone
from gazemix.analysis.saliency.readout import Readout
from support.displays import BLUE, RED, WHITE, peaks_at, save, spots
from support.manual import run_examples
from support.needs import reference_data

PPD = 10
SIZE = (200, 150)


def small_backbone(folder, seed):
    """Save an untrained vision transformer. Its tokens still tell colours apart."""
    torch.manual_seed(seed)
    config = transformers.Dinov2Config(
        hidden_size=16, num_hidden_layers=2, num_attention_heads=1, patch_size=4, image_size=16
    )
    transformers.Dinov2Model(config).save_pretrained(folder)
    return folder


def scene(rng):
    """Return a picture of a blue, a red and a white spot, and their places."""
    places = np.column_stack([rng.permutation(3) * 60 + 40, rng.integers(25, 125, 3)])
    return spots(places.tolist(), [BLUE, RED, WHITE], size=SIZE, radius=9), places


def refit(gazemix, folder, backbone, looked_at):
    """Refit to a scene for each of `looked_at`, the number of the spot that draws its gaze."""
    rng, rows = np.random.default_rng(0), []
    for number, spot in enumerate(looked_at):
        picture, places = scene(rng)
        save(picture, folder / "images" / f"{number}.png")
        rows += [(f"{number}.png", "a", x, y) for x, y in rng.normal(places[spot], 3, (30, 2))]
    pd.DataFrame(rows, columns=["image", "participant", "x", "y"]).to_csv(folder / "gaze.csv", index=False)
    data = ["--images", folder / "images", "--fixations", folder / "gaze.csv", "--ppd", PPD]
    return gazemix("refit", *data, "--backbone", backbone, "--out", folder / "mine")


@pytest.fixture(scope="module")
def backbone(tmp_path_factory):
    return small_backbone(tmp_path_factory.mktemp("backbone"), seed=0)


def test_the_shipped_readout_gives_a_density_that_predicts_real_gaze(caplog):
    """The readout has seen this scene, so this checks its loading and not its accuracy."""
    osie = reference_data("osie")
    gaze = pd.read_csv(osie / "fixations.csv").query("index > 0")
    image, fixations = next(iter(gaze.groupby("image")))
    values = saliency_map(osie / "images" / image, 24, "learned").values
    assert values.mean() == pytest.approx(1, abs=0.01)
    assert score_map(values, fixations, 24).cc > 0.65
    assert "predicts that gaze too well" in caplog.text


def test_the_shipped_readout_serves_as_the_saliency_factor(tmp_path, caplog):
    rng = np.random.default_rng(1)
    picture = spots([(40, 110)], [RED], size=SIZE, radius=9)
    save(picture, tmp_path / "spot.png")
    values = saliency_map(picture, PPD, "learned").values.astype(float)
    assert peaks_at(values, (40, 110), 10)
    y, x = np.unravel_index(rng.choice(values.size, 1500, p=values.ravel() / values.sum()), values.shape)
    xy = np.r_[np.column_stack([x, y]) + 0.5, rng.random((1500, 2)) * SIZE]
    table = pd.DataFrame(xy, columns=["x", "y"]).assign(image="spot", participant=rng.integers(0, 10, 3000))
    weights = fit_factors(tmp_path, table, PPD, saliency_model="learned", workers=1).weights
    assert weights.set_index("factor")["weight"]["saliency"] == pytest.approx(0.5, abs=0.1)
    assert "too well" not in caplog.text


def test_refit_learns_what_people_look_at_and_the_readout_takes_any_picture(gazemix, tmp_path, backbone):
    outcome = refit(gazemix, tmp_path, backbone, [0] * 5)
    assert outcome.status == 0
    assert sorted(path.name for path in (tmp_path / "mine").glob("[!.]*")) == ["readout.npz", "scores.csv"]
    assert pd.read_csv(tmp_path / "mine" / "scores.csv")["nss"].mean() > 5
    model, rng = build_model("learned", readout=tmp_path / "mine" / "readout.npz"), np.random.default_rng(2)
    for picture, places in (scene(rng) for _ in range(3)):
        assert peaks_at(model(picture, PPD).values, places[0], 10)
    for picture in rng.random((1, 1)), rng.random((3, 9000)), rng.random((900, 2, 4)), np.ones((40, 50)):
        values = model(picture, PPD).values
        assert values.shape == picture.shape[:2]
        assert np.isfinite(values).all()
        assert values.min() >= 0


def test_refit_scores_only_pictures_that_it_has_not_seen(gazemix, tmp_path, backbone):
    """People look at blue in one picture and at red in the other, which neither can tell of its fellow."""
    refit(gazemix, tmp_path, backbone, [0, 1])
    model = build_model("learned", readout=tmp_path / "mine" / "readout.npz")
    gaze = pd.read_csv(tmp_path / "gaze.csv").groupby("image")
    seen = [score_map(model(tmp_path / "images" / image, PPD), rows, PPD).nss for image, rows in gaze]
    assert pd.read_csv(tmp_path / "mine" / "scores.csv")["nss"].mean() < 0.5 * np.mean(seen)
    assert min(seen) > 3


def test_the_example_of_refit_runs_and_judges_the_shipped_readout_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pictures = {name: scene(np.random.default_rng(seed))[0] for seed, name in enumerate("ab")}
    gaze = pd.DataFrame({"image": [*"ab"] * 5, "participant": "p", "x": np.arange(10) + 90, "y": 70})
    run_examples(Fixations.refit, {"data": read_fixations(gaze, pictures, PPD)})
    assert set(pd.read_csv("mine/scores.csv")["model"]) == {"shipped", "refitted"}


def test_refit_needs_more_than_one_picture(gazemix, tmp_path, backbone):
    assert "one picture" in refit(gazemix, tmp_path, backbone, [0]).err


def test_a_readout_refuses_the_weights_of_another_backbone(backbone):
    with pytest.raises(GazemixError, match="fitted on other weights"):
        build_model("learned", backbone=str(backbone))


def test_a_folder_without_a_backbone_and_a_file_that_is_no_readout_are_named(tmp_path):
    with pytest.raises(GazemixError, match="cannot be loaded"):
        build_model("learned", backbone=str(tmp_path))
    np.savez(tmp_path / "other.npz", weights=np.zeros(3))
    np.save(tmp_path / "map.npy", np.zeros((3, 3)))
    (tmp_path / "notes.npz").write_text("no readout")
    for path in tmp_path.iterdir():
        with pytest.raises(GazemixError, match="not a readout"):
            build_model("learned", readout=path)


def test_where_the_learned_model_does_worse_than_the_centre_that_is_said(caplog):
    """A drawing of one spot, at whose middle people look."""
    gaze = pd.DataFrame(np.random.default_rng(0).normal((100, 75), 8, (60, 2)), columns=["x", "y"])
    picture = spots([(30, 120)], [RED], size=SIZE, radius=9)
    assert build_model("learned")(picture, PPD).values.min() >= 0.5
    assert "charts, pages or drawings" in caplog.text
    data = read_fixations(
        gaze.assign(image="a", participant=gaze.index % 3), {"a": picture}, PPD, insist=True
    )
    assert "does worse than the centre" in data.compare("learned").findings[-1]


def test_a_readout_of_two_scales_as_the_first_release_wrote_it_still_predicts(tmp_path, backbone):
    network = VisionBackbone(str(backbone))
    arrays = {name: values.numpy() for name, values in Readout(64, "", 0, scales=2).state_dict().items()}
    about = {
        "backbone": network.name,
        "fingerprint": network.fingerprint,
        "seen": np.empty((0, 64), np.uint8),
    }
    np.savez(tmp_path / "readout.npz", **about, **arrays)
    picture, _ = scene(np.random.default_rng(0))
    values = saliency_map(picture, PPD, "learned", readout=tmp_path / "readout.npz").values
    assert values.mean() == pytest.approx(1, abs=0.02) and values.std() > 0
