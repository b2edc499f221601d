"""Each trial's quality, and an account of all that is dropped."""

import numpy as np
import pandas as pd
import pytest

from gazemix.analysis.report.gaze import quality_report
from gazemix.protocols.study.loading import load_study
from support.recordings import Planted, block, scanpath, trial, write_asc
from support.studies import configure

PLACES = [(710, 390), (1200, 700), (800, 700), (1100, 350)]


def shown(number, planted):
    start = planted.samples["t_ms"].iloc[0]
    return block(planted, messages=[(start, f"TRIALID {number}"), (start, "!V IMGLOAD CENTER a.png")])


def test_positions_just_off_the_picture_are_dropped_and_counted(lab):
    places = [(640 + x, 300) for x in (-1, 639.9, 640, 0)]
    write_asc(lab.raw / "p1.asc", trial(1, None, places, more=["!V IMGLOAD CENTER a.png 960 540 640 480"]))
    lab.bring_in()
    configure(lab.study, "gaze", method='"tracker"')
    gaze = lab.gaze()
    assert gaze.fixations["x"].tolist() == pytest.approx([639.9, 0])
    assert gaze.dropped.query("reason == 'off the picture'")["x"].tolist() == [-1, 640]


def test_the_window_begins_at_onset_without_the_fixation_from_the_dot(lab):
    planted = scanpath([(700, 300), (960, 540), *PLACES], stay_ms=[660, 550, *[300] * 4], start_ms=5000)
    said = [(5000, "TRIALID 1"), (6000, "!V IMGLOAD CENTER a.png")]
    write_asc(lab.raw / "p1.asc", block(planted, messages=said))
    lab.bring_in()
    gaze = lab.gaze()
    np.testing.assert_allclose(gaze.fixations["onset_ms"], [290, 630, 970, 1310], atol=10)
    assert gaze.dropped["reason"].tolist() == ["carried over from before the picture"]
    configure(lab.study, "gaze", keep_carried_over="true")
    first = lab.gaze().fixations.iloc[0]
    assert first[["onset_ms", "duration_ms", "cut"]].tolist() == [0, pytest.approx(250, abs=5), True]


@pytest.fixture
def poor(lab):
    """Three trials at 60 Hz: 40 % missing, wholly missing, and with 0.5° of noise on each axis."""
    paths = [scanpath(PLACES, 60, noise, 1000, 10_000 * i) for i, noise in enumerate((0.1, 0.1, 0.5), 1)]
    paths[0].samples.loc[np.arange(len(paths[0].samples)) % 10 >= 6, ["x", "y"]] = np.nan
    paths[1] = Planted(paths[1].samples.assign(x=np.nan), paths[1].fixations[:0])
    write_asc(lab.raw / "p1.asc", *(shown(i, each) for i, each in enumerate(paths, 1)))
    lab.bring_in()
    return lab


def test_quality_is_measured_and_a_missing_trial_is_dropped_with_its_reason(poor):
    gaze = poor.gaze()
    assert gaze.trials["loss"].tolist() == pytest.approx([0.4, 1, 0], abs=0.02)
    assert gaze.trials["precision_rms_deg"][2] == pytest.approx(1, rel=0.25)
    assert gaze.trials["fixations"].tolist() == [4, 0, 4]
    assert gaze.dropped[["trial", "what", "reason"]].to_numpy().tolist() == [
        [2, "trial", "too much gaze lost"]
    ]


@pytest.mark.parametrize(
    ("rules", "reasons"),
    [
        ({"max_loss": 0.3}, ["too much gaze lost"] * 2),
        ({"max_precision_deg": 0.5}, ["too much gaze lost", "too noisy"]),
        (
            {"max_dropped_trials": 0.3},
            ["too many dropped trials", "too much gaze lost", "too many dropped trials"],
        ),
    ],
)
def test_the_study_files_rules(poor, rules, reasons):
    configure(poor.study, "gaze", **rules)
    quality_report([poor.gaze()], load_study(poor.study).settings.gaze, poor.folder)
    assert pd.read_csv(poor.folder / "dropped.csv")["reason"].tolist() == reasons
    assert pd.read_csv(poor.folder / "quality.csv")["kept"].tolist() == [3 - len(reasons)]


@pytest.mark.parametrize(("offset_deg", "kept"), [(0.5, True), (5, False)])
def test_the_offset_at_the_dot(lab, offset_deg, kept):
    planted = scanpath([(960 + 35 * offset_deg, 540), *PLACES], noise_deg=0.1, stay_ms=600, start_ms=1000)
    write_asc(lab.raw / "p1.asc", block(planted, messages=[(1400, "!V IMGLOAD CENTER a.png")]))
    lab.bring_in()
    log = lab.session().path
    log.write_text(log.read_text("utf-8").replace('"dot_onset_ms":null', '"dot_onset_ms":1000'), "utf-8")
    (found,) = lab.gaze().trials.itertuples()
    assert (found.offset_deg, found.precision_sd_deg) == pytest.approx((offset_deg, 0.1), abs=0.02)
    assert found.kept == kept
