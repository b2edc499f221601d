import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy import stats

from gazemix import GazemixError, saliency_map, score_map
from gazemix.analysis import pretrained
from gazemix.analysis.io.maps import read_map
from support.displays import BLACK, RED, WHITE, peaks_at, save, spots
from support.needs import reference_data

PPD = 10


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """Six pictures of one spot, at which five people look after starting at the centre."""
    monkeypatch.chdir(tmp_path)
    rng, rows = np.random.default_rng(0), []
    for number, place in enumerate([(30, 30), (170, 40), (40, 120), (160, 110), (100, 25), (25, 80)]):
        save(spots([place], [RED], size=(200, 150), radius=6), tmp_path / "images" / f"{number:03}.png")
        for person in "abcde":
            path = [(100, 75), *rng.normal(place, 5, (4, 2))]
            rows += [(f"{number:03}.png", person, index, x, y) for index, (x, y) in enumerate(path)]
    table = pd.DataFrame(rows, columns=["image", "participant", "index", "x", "y"])
    table.to_csv("fixations.csv", index=False)
    return table


def compare(gazemix, *options):
    data = ["--images", "images", "--fixations", "fixations.csv", "--ppd", PPD]
    assert gazemix("compare", *data, *options, "--out", "out").status == 0


def read(path):
    return pd.read_csv(path, dtype={"image": str})


def test_saliency_writes_the_functions_map_and_a_preview(gazemix, lab):
    assert (
        gazemix("saliency", "images/00[01].png", "--ppd", PPD, "--model", "itti", "--out", "maps").status == 0
    )
    np.testing.assert_array_equal(np.load("maps/001.npy"), saliency_map("images/001.png", PPD, "itti"))
    assert peaks_at(np.load("maps/001.npy"), (170, 40), 4)
    assert Image.open("maps/000.jpg").size == (800, 600)


def test_grey_deep_and_transparent_files_give_their_plain_twins_map(gazemix, tmp_path):
    grey = spots([(50, 40)], [WHITE], size=(160, 120))[..., 0]
    cut_out = np.dstack([np.where(grey == 128, 0, grey), np.where(grey == 128, 0, 255)]).astype(np.uint8)
    for name, array in {"grey": grey, "deep": grey.astype(np.uint16) * 257, "cut-out": cut_out}.items():
        assert (
            gazemix(
                "saliency", save(array, tmp_path / f"{name}.png"), "--ppd", 24, "--out", tmp_path / "maps"
            ).status
            == 0
        )
        np.testing.assert_array_equal(np.load(tmp_path / "maps" / f"{name}.npy"), saliency_map(grey, 24))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "iti"], "Did you mean 'itti'"),
        (["--model", "target"], "needs --example"),
        (["--task", "find it"], "takes no --task"),
        (["--model", "learned"], 'pip install ".[learned]"'),
        (["--workers", 0], "too few"),
        (["absent.png"], "absent.png: no picture"),
        (["fixations.csv"], "cannot be read"),
        (["other/000.png"], "share a name"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(gazemix, lab, tmp_path, monkeypatch, arguments, message):
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)
    save(np.zeros((5, 5), np.uint8), tmp_path / "other" / "000.png")
    outcome = gazemix("saliency", "images", *arguments, "--ppd", PPD, "--out", "maps")
    assert outcome.status == 1
    assert message in outcome.err
    assert not (tmp_path / "maps").exists()


@pytest.mark.parametrize("command", ["saliency", "scanpath"])
def test_previews_never_go_among_the_pictures(gazemix, lab, command):
    assert "folder of its own" in gazemix(command, "images", "--ppd", PPD, "--out", "images").err


def test_score_gives_the_functions_scores_for_each_picture(gazemix, lab):
    gazemix("saliency", "images", "--ppd", PPD, "--out", "maps")
    assert (
        gazemix(
            "score",
            "--maps",
            "maps",
            "--fixations",
            "fixations.csv",
            "--ppd",
            PPD,
            "--out",
            "s.csv",
            "--first",
            "keep",
        ).status
        == 0
    )
    row, own = read("s.csv").set_index("image").loc["002"], lab["image"] == "002.png"
    expected = vars(score_map(np.load("maps/002.npy"), lab[own], PPD, other_fixations=lab[~own]))
    assert row[list(expected)].to_dict() == pytest.approx(expected)


def test_score_takes_coarse_maps_only_with_the_pictures(gazemix, lab, tmp_path):
    for path in (tmp_path / "images").iterdir():
        values = saliency_map(path, PPD).values[2::5, 2::5]
        save((values / values.max() * 255).astype(np.uint8), tmp_path / "coarse" / path.name)
    command = ["score", "--maps", "coarse", "--fixations", "fixations.csv", "--ppd", PPD, "--out", "s.csv"]
    assert "--images" in gazemix(*command).err
    assert gazemix(*command, "--images", "images", "--first", "drop").status == 0
    assert (read("s.csv")["auc"] > 0.97).all()
    assert (read("s.csv")["fixations"] == 20).all()


def test_a_map_in_one_hue_is_read_and_a_heat_map_refused(tmp_path):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (40, 1))
    Image.fromarray(np.dstack([ramp, ramp // 2, 0 * ramp])).save(tmp_path / "orange.jpg")
    assert np.corrcoef(read_map(tmp_path / "orange.jpg").flat, ramp.flat)[0, 1] > 0.999
    for scale in cv2.COLORMAP_JET, cv2.COLORMAP_VIRIDIS:
        with pytest.raises(GazemixError, match="several colours"):
            read_map(save(cv2.applyColorMap(ramp, scale), tmp_path / "heat.png"))


def test_compare_sets_models_between_the_centre_and_the_ceiling(gazemix, lab, tmp_path):
    for number in range(6):
        save(np.zeros((15, 20), np.uint8), tmp_path / "flat" / f"{number:03}.png")
    compare(gazemix, "--model", "itti", "sun", "--map", "<b>flat=flat")
    nss = read("out/comparison.csv").query("metric == 'nss'").set_index("model")
    assert nss["mean"]["centre"] < nss["mean"]["<b>flat"] == 0 < nss["ci_low"]["itti"]
    assert nss["ci_low"]["other observers"] > 5
    itti = read("out/scores.csv").query("model == 'itti'")
    assert (itti["fixations"] == 20).all()
    interval = stats.ttest_1samp(itti["nss"], 0).confidence_interval()
    assert nss.loc["itti", ["ci_low", "ci_high"]].tolist() == pytest.approx(list(interval), rel=1e-4)
    report = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "<b>flat" not in report
    assert f"is that of {nss['mean'].drop('other observers').idxmax()}." in report
    assert "itti" in (tmp_path / "out" / "comparison.svg").read_text("utf-8")


def test_observers_who_agree_on_nothing_give_a_ceiling_at_chance(gazemix, lab):
    rng = np.random.default_rng(1)
    lab[["x", "y"]] = rng.random((len(lab), 2)) * (200, 150)
    lab.to_csv("fixations.csv", index=False)
    compare(gazemix, "--model", "sun")
    assert abs(read("out/scores.csv").query("model == 'other observers'")["nss"].mean()) < 0.25


def test_one_person_on_one_picture_gets_no_ceiling_and_no_interval(gazemix, lab):
    lab[:5].to_csv("fixations.csv", index=False)
    compare(gazemix, "--model", "sun")
    summary = read("out/comparison.csv")
    assert set(summary["model"]) == {"sun", "centre"}
    assert summary["ci_low"].isna().all()


def test_scanpath_follows_a_model_or_its_saved_maps(gazemix, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    places = [(250, 60), (60, 150), (200, 190)]
    save(spots(places, [WHITE, (170,) * 3, (90,) * 3], BLACK, (320, 240), 6), tmp_path / "a.png")
    gazemix("saliency", "a.png", "--ppd", PPD, "--out", "maps")
    for source in [], ["--maps", "maps"]:
        assert (
            gazemix("scanpath", "a.png", *source, "--ppd", PPD, "--fixations", 3, "--out", "paths").status
            == 0
        )
        np.testing.assert_allclose(read("paths/scanpaths.csv")[["x", "y"]], places, atol=4)


def test_the_models_predict_real_gaze(gazemix, tmp_path):
    osie = reference_data("osie")
    table = pd.read_csv(osie / "fixations.csv")
    table[table["image"].isin(table["image"].unique()[-20:])].to_csv(tmp_path / "f.csv", index=False)
    data = ["--images", osie / "images", "--fixations", tmp_path / "f.csv", "--ppd", 24]
    gazemix("compare", *data, "--out", tmp_path)
    nss = read(tmp_path / "comparison.csv").query("metric == 'nss'").set_index("model")["mean"]
    assert len(nss) == 10
    assert nss.drop("centre").min() > 0.8
    assert nss["other observers"] > 3 > nss["aim"] > 1.4
