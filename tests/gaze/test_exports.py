"""One planted viewing, as each tracker's software would export it."""

import numpy as np
import pandas as pd
import pytest

from gazemix import GazemixError, read_gaze
from gazemix.analysis.io.fixations import read_fixations
from support.recordings import PPD, SCREEN, scanpath, trial, write_asc

PLACES = [(960, 540), (710, 390), (1200, 700)]
ON_PICTURE = [(400, 300), (150, 150), (640, 460)]
PLANTED = scanpath(PLACES, 125, noise_deg=0.2 / PPD)
T, X, Y = PLANTED.samples.to_numpy().T
START, END, FIX_X, FIX_Y = PLANTED.fixations.to_numpy().T
WHICH = np.searchsorted(START, T, "right") - 1
STILL = END[WHICH] >= T


def data_viewer_fixations(picture, number):
    names = (f"CURRENT_FIX_{name}" for name in ("START", "END", "X", "Y"))
    labels = {"RECORDING_SESSION_LABEL": "007", "TRIAL_INDEX": number, "scene": picture}
    return labels | dict(zip(names, (START, END, FIX_X, FIX_Y), strict=True))


def data_viewer_samples(picture, number):
    labels = {"RECORDING_SESSION_LABEL": "007", "TRIAL_INDEX": number, "scene": picture}
    left = {"LEFT_GAZE_X": ".", "LEFT_GAZE_Y": "."}
    return labels | left | {"TIMESTAMP": T + 5000 * number, "RIGHT_GAZE_X": X, "RIGHT_GAZE_Y": Y}


def pro_lab(picture, number):
    return {
        "Recording timestamp": (1000 * (T + 5000 * number)).astype(int),
        "Sensor": "Eye Tracker",
        "Participant name": "007",
        "Recording resolution height": 1080,
        "Recording resolution width": 1920,
        "Gaze point X": X,
        "Gaze point Y": Y,
        "Validity left": "Valid",
        "Validity right": "Invalid",
        "Presented Media name": picture,
        "Presented Media width": 800,
        "Presented Media height": 600,
        "Presented Media position X (DACSpx)": 560,
        "Presented Media position Y (DACSpx)": 240,
        "Eye movement type": np.where(STILL, "Fixation", "Saccade"),
        "Gaze event duration": np.where(STILL, 300, 40),
        "Eye movement type index": WHICH + 3 * number,
        "Fixation point X": np.where(STILL, FIX_X[WHICH], np.nan),
        "Fixation point Y": np.where(STILL, FIX_Y[WHICH], np.nan),
    }


def gazepoint(picture, number):
    def fractions(x, y):  # The picture is scaled to fit the screen.
        return (240 + (x - 560) * 1.8) / 1920, (y - 240) * 1.8 / 1080

    fixing = dict(zip(("FPOGX", "FPOGY"), fractions(FIX_X[WHICH], FIX_Y[WHICH]), strict=True))
    fixing |= {"FPOGS": START[WHICH] / 1000, "FPOGD": (T - START[WHICH]) / 1000, "FPOGID": WHICH}
    best = dict(zip(("BPOGX", "BPOGY"), fractions(X, Y), strict=True))
    labels = {"MEDIA_ID": number, "MEDIA_NAME": picture[0], "TIME(2022/09/19 13:34:49.156)": T / 1000}
    return labels | fixing | {"FPOGV": STILL.astype(int)} | best | {"BPOGV": 1}


def plain(picture, number):
    return {"participant": "007", "image": picture, "time (s)": T / 1000, "gaze_x": X, "gaze_y": Y}


def write(lab, export):
    lab.raw.mkdir()
    table = pd.concat(pd.DataFrame(export(*each)) for each in (("a.png", 1), ("b.png", 2)))
    table.to_csv(lab.raw / "007.tsv", sep="\t", index=False, decimal=",")
    return lab.raw / "007.tsv"


def fixations_for_fit(lab, file, **options):
    return read_fixations(file, lab.pictures, 35, **options).table


@pytest.mark.parametrize("export", [data_viewer_fixations, data_viewer_samples, pro_lab, gazepoint, plain])
def test_import(lab, export):
    write(lab, export)
    lab.bring_in("--screen", *SCREEN)
    fixations = lab.gaze("007").fixations
    assert fixations["picture"].tolist() == ["a", "a", "b", "b"]
    scale = lab.trials("007")[0].placement.width_px / 800
    np.testing.assert_allclose(fixations[["x", "y"]] / scale, ON_PICTURE[1:] * 2, atol=2)
    np.testing.assert_allclose(fixations["onset_ms"], [340, 680] * 2, atol=20)


@pytest.mark.parametrize("export", [data_viewer_fixations, pro_lab, gazepoint])
def test_fit_reads_a_trackers_fixations(lab, export):
    table = fixations_for_fit(lab, write(lab, export), screen=SCREEN)
    assert (table["image"].tolist(), set(table["participant"])) == (["a"] * 3 + ["b"] * 3, {"007"})
    np.testing.assert_allclose(table[["x", "y"]], ON_PICTURE * 2, atol=0.01)


def test_fit_reads_an_asc_with_its_conditions(lab):
    file = write_asc(lab.raw / "p1.asc", trial(1, "a.png", PLACES[1:], {"task": "search"}))
    table = fixations_for_fit(lab, file)
    assert table[["task", "x", "y"]].to_numpy().tolist() == [["search", *place] for place in ON_PICTURE]


@pytest.mark.parametrize("export", [data_viewer_fixations, gazepoint])
def test_fit_asks_for_the_screen_where_the_pictures_may_not_have_filled_it(lab, export):
    with pytest.raises(GazemixError, match="screen="):
        fixations_for_fit(lab, write(lab, export))


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"Time (s)": T / 1000, "X": X, "Y": Y}, {}),
        ({"timestamp": T * 1000, "x": X, "y": Y}, {}),
        ({"clock": T * 1e6, "h": X, "v": Y}, {"time": "clock", "time_unit": "ns", "x": "h", "y": "v"}),
        ({"x": X, "y": Y}, {"rate": 125}),
        ({"t_ms": T, "x": X / 1920, "y": Y / 1080}, {"screen": SCREEN}),
        ({"t_ms": T, "x": X - 960, "y": 540 - Y}, {"screen": SCREEN, "origin": "centre"}),
        ({"t_ms": T, "x": X / PPD, "y": Y / PPD}, {"scale": PPD}),
        ({"t_ms": T, "x": X, "y": 1080 - Y}, {"screen": SCREEN, "origin": "bottom-left"}),
        ({"t_ms": T, "left_x": X, "left_y": Y, "right_x": -9, "right_y": -9}, {"lost": -9}),
    ],
)
def test_any_table_with_options_for_columns_and_units(columns, options):
    samples = read_gaze(pd.DataFrame(columns), **options).samples.dropna(subset="x")
    np.testing.assert_allclose(samples[["t_ms", "x", "y"]], PLANTED.samples)


def test_an_unknown_table_lists_its_columns(gazemix, lab):
    outcome = gazemix("convert", lab.write("a.csv", "clock,h,v\n1,2,3\n"), "--out", lab.folder / "out")
    assert "--time" in outcome.err
    assert "clock, h, v" in outcome.err
    assert not (lab.folder / "out").exists()
