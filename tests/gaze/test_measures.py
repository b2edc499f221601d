"""Areas of interest, fixation maps, and ambient and focal viewing, against answers worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gazemix import GazemixError, load_study
from gazemix.analysis.gaze.density import Grid
from gazemix.analysis.gaze.measures import time_course, with_modes
from gazemix.analysis.plot.overlays import scanpath as draw_scanpath
from support.recordings import block, scanpath, write_asc
from support.studies import configure

# In the picture's file. It is shown at half its size, so a degree is 70 of these pixels.
PATH = [(100, 100), (170, 100), (660, 100), (660, 520), (100, 100), (400, 300)]
STAYS_MS = [200, 300, 400, 500, 100, 900]
AREAS = """
[[gaze.areas]]
name = "box"
picture = "a"
rectangle = [50, 50, 200, 150]
[[gaze.areas]]
name = "triangle"
picture = "*"
polygon = [[600, 0], [800, 0], [600, 400]]
[[gaze.areas]]
name = "mask"
picture = "a"
mask = "mask.png"
[[gaze.areas]]
name = "unseen"
picture = "a"
rectangle = [0, 500, 100, 600]
"""


@pytest.fixture
def report(lab):
    planted = scanpath(np.array(PATH) / 2 + (760, 390), stay_ms=STAYS_MS, start_ms=1000)
    write_asc(
        lab.raw / "p1.asc", block(planted, messages=[(1000, "!V IMGLOAD CENTER a.png 960 540 400 300")])
    )
    lab.bring_in()
    mask = Image.new("L", (400, 300))
    mask.paste(255, (300, 250, 400, 300))
    mask.save(lab.study / "mask.png")

    def report(name, areas=AREAS, **rules):
        configure(lab.study, "gaze", method='"tracker"', **rules)
        if "\n[[gaze.areas]]" not in (text := (lab.study / "study.toml").read_text("utf-8")):
            lab.write("study/study.toml", text + areas)
        load_study(lab.study).fixations().measure().save(lab.folder)
        return (
            np.load(lab.folder / "gaze" / name)
            if name.endswith(".npy")
            else pd.read_csv(lab.folder / "gaze" / name)
        )

    return report


def test_the_measures_of_each_shape(report):
    table = report("areas-by-trial.csv").set_index("area")
    columns = ["count", "dwell_ms", "mean_duration_ms", "first_entry_ms", "visits", "saccade_in_deg"]
    expected = {
        "box": [3, 600, 200, 0, 2, (1 + 10) / 2],
        "triangle": [1, 400, 400, 580, 1, 7],
        "mask": [1, 500, 500, 1020, 1, 6],
        "unseen": [0, 0, np.nan, np.nan, 0, np.nan],
    }
    np.testing.assert_allclose(table.loc[list(expected), columns], list(expected.values()), rtol=1e-3)


def test_transitions(report):
    moves = {(row["from"], row["to"]): row["count"] for _, row in report("transitions.csv").iterrows()}
    assert moves == {
        ("box", "triangle"): 1,
        ("triangle", "mask"): 1,
        ("mask", "box"): 1,
        ("box", "(elsewhere)"): 1,
    }


def test_an_area_beside_its_picture_is_a_mistake(report):
    with pytest.raises(GazemixError, match="unseen: it lies outside a"):
        report("areas.csv", AREAS.replace("[0, 500, 100, 600]", "[900, 500, 1000, 600]"))


@pytest.mark.parametrize(("by_duration", "peak"), [("false", (120, 100)), ("true", (400, 300))])
def test_durations_can_weigh_the_map(lab, report, by_duration, peak):
    heights = report("maps/a_free.npy", map_by_duration=by_duration)
    row, column = np.unravel_index(heights.argmax(), heights.shape)
    assert ((column + 0.5) * 800 / heights.shape[1], (row + 0.5) * 600 / len(heights)) == pytest.approx(
        peak, abs=12
    )
    coverage = pd.read_csv(lab.folder / "gaze/conditions.csv")["coverage"][0]
    assert coverage == pytest.approx(np.mean(heights > 0.25), abs=1e-5)


def test_one_fixation_covers_a_disc():
    heights = Grid((600, 400), 20).fixation_map(np.array([[200.0, 160]]), 1.5)
    assert np.mean(heights > 0.25 * heights.max()) == pytest.approx(
        np.pi * 1.5**2 * 2 * np.log(4) / 600, rel=0.04
    )


def test_early_ambient_and_late_focal_viewing():
    table = pd.DataFrame(
        {
            "onset_ms": [100, 300, 1100, 1400, 1900],
            "duration_ms": [100, 100, 400, 400, 50],
            "saccade_out_deg": [9, 9, 1, 1, np.nan],
            "cut": [False] * 4 + [True],
        }
    ).assign(participant="p1", question="free")
    modes = with_modes(table, 5)
    assert modes["mode"].dropna().tolist() == ["ambient", "ambient", "focal", "focal"]
    np.testing.assert_allclose(modes["k"], np.sqrt(3) * np.array([-1, -1, 1, 1, np.nan]))
    course = time_course(modes, [])[["time_s", "duration_ms", "saccade_out_deg", "ambient"]]
    assert course.to_numpy().tolist() == [[0.25, 100, 9, 1], [1.25, 400, 1, 0]]


def test_a_scanpath_is_drawn_where_the_fixations_are():
    shares, durations_ms = np.array([[0.25, 1 / 6], [0.75, 1 / 6]]), np.array([100, 900])
    drawn = draw_scanpath(np.full((300, 400, 3), 255, np.uint8), shares, durations_ms).min(axis=2) < 200
    assert drawn[49:51, 110:300].any(axis=0).all()
    assert drawn[:, 300].sum() > 2 * drawn[:, 100].sum()
    assert not drawn[70:].any()
