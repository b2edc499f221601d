"""From a study file, through simulated participants' logs, to the maps."""

import math

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gazemix.analysis.report.study_map import study_map
from gazemix.protocols.log import read_session
from gazemix.protocols.records import BubblesTrial
from gazemix.protocols.study.loading import load_study
from gazemix.stimuli.contrast import load_contrast
from support.bubbles import peak
from support.studies import configure, edit

MARK = (0.3, 0.7)  # Where the pictures of a set differ, in shares of their size.


def add_set(folder, marks, size=(256, 256)):
    """Give the study a set, with a category for each mark: a function of the distance right of `MARK`."""
    y, x = np.mgrid[: size[1], : size[0]] - np.multiply(MARK, size)[::-1, None, None]
    for key, (name, mark) in zip("abc", marks.items(), strict=False):
        for number in range(2):
            pixels = 120 + 6 * number + mark(x) * np.exp(-(x**2 + y**2) / (2 * 12**2))
            Image.fromarray(pixels.astype(np.uint8)).save(folder / f"images/{name}-{number}.png")
        configure(folder, "bubbles.sets.marks", **{name: f'{{ key = "{key}", pictures = ["{name}-*"] }}'})
    configure(folder, "bubbles.groups", A='[{ set = "marks", question = "sport" }]')


def sessions(folder):
    return [read_session(log) for log in sorted(folder.glob("data/simulated/*/bubbles.jsonl"))]


def analysed(gazemix, folder):
    for command in ("simulate", "analyze"):
        done = gazemix(command, folder, "--workers", 1)
        assert done.status == 0, done.err
    (clusters,) = folder.glob("results/bubbles/*/clusters.csv")
    return clusters.parent


def test_the_paired_map_lies_where_the_pictures_differ(gazemix, folder):
    out = analysed(gazemix, folder)
    plane, difference = np.load(out / "map.npy"), load_contrast(load_study(folder), "hatchback").difference()
    assert pd.read_csv(out / "summary.csv").verdict[0] == "local"
    assert np.average(difference, weights=plane.clip(0)) > 3 * difference.mean()
    staircases = pd.read_csv(out / "staircases.csv")
    assert staircases.late_accuracy.between(0.7, 0.8).all()
    assert (staircases.agrees_with_key > 0.7).all()


def test_single_pictures_in_three_categories(gazemix, folder):
    add_set(folder, {"light": lambda x: 100, "dark": lambda x: -100, "plain": lambda x: 0})
    plane = np.load(analysed(gazemix, folder) / "map.npy")
    assert math.dist(np.divide(peak(plane), len(plane)), MARK) < 0.04
    main = [trial for trial in sessions(folder)[0].select(BubblesTrial) if trial.phase == "main"]
    shown = pd.Series([trial.pictures for trial in main]).value_counts()
    assert len(shown) == 6 and shown.max() - shown.min() <= 1
    assert all(trial.correct == trial.pictures[0].startswith(trial.response) for trial in main)


def test_five_bands_find_the_place_and_the_scale_of_fine_stripes(gazemix, folder):
    add_set(folder, {"striped": lambda x: 100 * np.cos(x * 2 * np.pi / 3), "plain": lambda x: 0})
    configure(folder, "bubbles", bands="true", size_deg="[6.76, 6.76]", radius_deg=0.2)
    configure(folder, "bubbles.staircase", start=40, maximum=400)
    out = analysed(gazemix, folder)
    clusters = pd.read_csv(out / "clusters.csv")
    assert set(clusters.band) == {1}
    assert math.dist(clusters.loc[0, ["x", "y"]] / 256, MARK) < 0.04
    planes = [np.load(out / f"band-{band}/map.npy") for band in range(1, 6)]
    assert planes[0].max() > 2 * np.max(planes[1:])


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda f: edit(f, 'key = "b"', 'key = "a"'), "a key of its own"),
        (lambda f: edit(f, 'key = "b"', 'key = "escape"'), "stops the session"),
        (lambda f: edit(f, '["dark-*"]', '["drak-*"]'), "no picture named 'drak-*'"),
        (lambda f: edit(f, '["dark-*"]', '["dark-*", "light-0"]'), "'light-0' is in"),
        (lambda f: Image.new("L", (256, 100)).save(f / "images/dark-1.png"), "differ in shape"),
    ],
)
def test_a_mistake_in_a_set_is_named(gazemix, folder, change, cause):
    add_set(folder, {"light": lambda x: 100, "dark": lambda x: -100})
    change(folder)
    done = gazemix("simulate", folder, "--workers", 1)
    assert done.status == 1 and "[bubbles.sets.marks]" in done.err and cause in done.err


@pytest.mark.parametrize(("trials", "reason"), [(10, "too few trials (30)"), (150, "No part of the picture")])
def test_a_map_without_evidence_gives_the_mixture_no_density(gazemix, folder, tmp_path, trials, reason):
    add_set(folder, {"light": lambda x: 0, "dark": lambda x: 0})
    configure(folder, "bubbles", trials=trials)
    gazemix("simulate", folder, "--workers", 1)
    found = study_map(sessions(folder), "marks", "sport", load_study(folder), tmp_path / "out")
    assert (found.verdict, found.density) == ("no evidence", None)
    assert reason in found.finding
    if trials > 10:
        assert any("ceiling: the task was too hard" in getattr(block, "text", "") for block in found.blocks)
