import pickle
import shutil

import numpy as np
import pandas as pd
import pytest

from gazemix import GazemixError, analyze, fit_factors, load_study, read_fixations
from gazemix.analysis.dataset import FactorMap, FactorMaps
from gazemix.cli import main
from support.fixations import PPD, SIZE, blob, planted, write_pictures
from support.studies import configure


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewing")
    main(["new", str(folder), "--protocol", "viewing"])
    configure(folder, "viewing", participants_per_group=4, exposure_s=4, size_deg="[16, 12]")
    text = (folder / "study.toml").read_text("utf-8")
    kept = [line for line in text.splitlines() if not line.startswith(("C = ", "D = ", "E = ", "F = "))]
    (folder / "study.toml").write_text("\n".join(kept) + "\n", "utf-8")
    main(["simulate", str(folder)])
    return folder


@pytest.fixture
def study(simulated, tmp_path):
    return shutil.copytree(simulated, tmp_path / "study")


def times(folder, pattern="*"):
    return {path: path.stat().st_mtime_ns for path in folder.rglob(pattern) if path.is_file()}


def test_only_what_changed_is_redone_and_stale_results_go(study):
    first = analyze(study, workers=1)
    assert first.weights.query("factor == 'semantic'")["note"].str.contains("no Bubbles trials").all()
    (study / "results/my-notes.txt").write_text("mine")
    written = times(study / "results")
    pd.testing.assert_frame_equal(analyze(study).weights, first.weights)
    assert times(study / "results") == written

    jobs = times(study / "results/.cache")
    for gone in sorted((study / "data/simulated").glob("sim-*"))[1::2]:
        shutil.rmtree(gone)
    assert len(analyze(study, workers=1).weights) == len(first.weights) / 2
    kept = times(study / "results/.cache").items() & jobs.items()
    assert len(kept) >= 4 + 2  # The four remaining sessions' fixations, and their two pictures' maps.
    assert len(list((study / "results/maps").iterdir())) == 2
    assert (study / "results/my-notes.txt").exists()

    (study / "results/weights.csv").unlink()
    analyze(study, workers=1)
    assert (study / "results/weights.csv").exists()


def test_a_broken_recording_is_reported_and_the_rest_go_on(gazemix, study):
    first, second = sorted((study / "data/simulated").glob("sim-*"))[:2]
    next(first.glob("*.csv")).write_text("t_ms,eye,x,y,pupil\n1,L,oops,2,3\n")
    (second / "viewing.jsonl").write_text("nonsense\n")
    outcome = gazemix("analyze", study, "--workers", 1)
    assert outcome.status == 0
    assert first.name in outcome.err
    assert second.name in outcome.err
    assert set(pd.read_csv(study / "results/left_out.csv")["participant"]) == {first.name, second.name}
    assert set(pd.read_csv(study / "results/weights.csv")["participants"]) == {3}


def test_areas_and_functions_become_factors(study):
    configure(study, "mixture", areas='["middle"]')
    with (study / "study.toml").open("a") as file:
        file.write(
            '[[gaze.areas]]\nname = "middle"\npicture = "saloon-*"\nrectangle = [400, 300, 800, 600]\n'
        )
    weights = analyze(study, maps={"dark": lambda picture: 255 - picture.mean(axis=2)}, workers=1).weights
    present = weights.dropna(subset="weight").groupby("factor")["image"].agg(set)
    assert present["middle"] == {"saloon-white", "saloon-black"}
    assert present["dark"] == {"hatchback-sport", "saloon-white", "saloon-black"}


def test_a_study_without_sessions_says_what_to_do(gazemix, study_folder):
    outcome = gazemix("analyze", study_folder)
    assert (outcome.status, "gazemix simulate" in outcome.err) == (1, True)
    assert not (study_folder / "results").exists()


def test_bubbles_alone_gives_maps_and_an_empty_weights_table(gazemix, tmp_path):
    gazemix("new", tmp_path, "--protocol", "bubbles")
    configure(tmp_path, "bubbles", participants_per_group=2, trials=100)
    gazemix("simulate", tmp_path)
    results = analyze(tmp_path, workers=1)
    assert len(results.tables["bubbles"]) == 4
    assert (
        (tmp_path / "results/weights.csv")
        .read_text("utf-8")
        .startswith("image,question,factor,weight,ci_low,ci_high")
    )


def fit_two_questions(tmp_path, maps):
    gaze = planted([np.ones(SIZE[::-1]), blob(80, 80, 14)], [0.5, 0.5], np.random.default_rng(1))
    table = pd.concat(
        [gaze.assign(question="a"), gaze.assign(question="b", participant=gaze["participant"] + "'")]
    )
    semantic = FactorMaps(lambda _: dict(zip("ab", maps, strict=True)), "question")
    return (
        read_fixations(table, write_pictures(tmp_path), PPD)
        .fit(["image", "question"], bubbles_maps=semantic)
        .tables
    )


def test_the_same_gaze_under_two_bubbles_maps_gives_a_null_contrast(tmp_path):
    tables = fit_two_questions(tmp_path, [FactorMap(blob(80, 80, 14)), FactorMap(blob(300, 200, 14))])
    first, second = tables["weights"].query("factor == 'semantic'")["weight"]
    assert first - second > 0.4
    assert tables["contrasts"]["difference"].abs().max() < 1e-6
    assert tables["contrasts"]["p_uncorrected"].min() > 0.99


def test_an_uncertain_bubbles_map_widens_the_semantic_interval(tmp_path):
    spot = blob(80, 80, 14)
    shaky = np.array([blob(80 + shift, 80, 14) for shift in range(-40, 40, 4)])
    tables = fit_two_questions(tmp_path, [FactorMap(spot, np.array([spot] * 20)), FactorMap(spot, shaky)])
    steady, unsure = tables["weights"].query("factor == 'semantic'").itertuples()
    assert steady.weight == pytest.approx(unsure.weight)
    assert unsure.ci_high - unsure.ci_low > 1.5 * (steady.ci_high - steady.ci_low)


def test_a_studys_fixations_give_its_weights_whatever_the_pictures_resolution(study):
    expected = analyze(study, workers=1).weights["weight"].fillna(0).tolist()
    loaded = load_study(study, workers=1)
    assert len(loaded.sessions) == 8 and set(loaded.trials("viewing")["phase"]) == {"practice", "main"}
    shown, file = next(iter(loaded.fixations().pictures.values())).size[0], 1200
    assert shown < 0.6 * file
    written, by = study / "results/gaze/fixations.csv", ["image", "question"]
    file_ppd = loaded.settings.screen.ppd * file / shown
    for results in (
        loaded.fixations().fit(workers=1),
        fit_factors(study / "images", written, by=by, workers=1),
        fit_factors(study / "images", pd.read_csv(written), file_ppd, by=by, workers=1),
    ):
        assert results.weights["weight"].fillna(0).tolist() == pytest.approx(expected, abs=1e-6)
    with pytest.raises(GazemixError, match="ppd is not needed"):
        read_fixations(written, study / "images", 10)


class Trap:
    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return open, (str(self.file), "w")


@pytest.mark.parametrize("damage", ["empty", "pickle"])
def test_nothing_in_the_cache_runs_and_damage_is_mended(study, tmp_path, damage):
    first = analyze(study, workers=1).weights
    for file in (study / "results/.cache").iterdir():
        file.write_bytes(pickle.dumps(Trap(tmp_path / "ran")) if damage == "pickle" else b"")
    (notes := study / "results/.cache/notes.txt").write_text("mine")
    pd.testing.assert_frame_equal(analyze(study, workers=1).weights, first)
    assert notes.exists() and not (tmp_path / "ran").exists()


def test_a_cache_that_is_a_link_out_of_the_study_is_left_alone(study, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "model.pickle").write_text("mine")
    (study / "results").mkdir()
    (study / "results/.cache").symlink_to(elsewhere)
    assert len(analyze(study, workers=1).weights)
    assert [file.name for file in elsewhere.iterdir()] == ["model.pickle"]


def test_the_offset_that_the_dot_shows_is_taken_out(study):
    def positions(offset_deg, correct):
        configure(study, "simulation", offset_deg=offset_deg)
        configure(study, "gaze", correct_offset=correct)
        main(["simulate", str(study)])
        return (
            load_study(study, workers=1)
            .fixations()
            .table.set_index(["participant", "trial", "index"])[["x", "y"]]
        )

    true, ppd = positions(0, "false"), load_study(study).settings.screen.ppd
    raw, mended = (
        np.hypot(*(positions(0.9, each) - true).dropna().to_numpy().T) / ppd for each in ("false", "true")
    )
    assert (np.median(raw), np.median(mended)) == pytest.approx((0.9, 0), abs=0.05)
