"""From a table of things to weights, areas and shares."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from gazemix import GazemixError, read_fixations
from gazemix.analysis.content.maps import thing_map
from gazemix.analysis.content.things import Thing
from gazemix.analysis.gaze.density import Grid
from gazemix.analysis.mixture.weights import Sample, Units
from support.displays import save
from support.fixations import by_factor
from support.things import PPD, SIZE, drawn_gaze, painted_scenes

BOX = ["image", "factor", "left", "top", "width", "height"]


def dataset(gaze):
    return read_fixations(gaze.drop(columns="cause", errors="ignore"), "scenes", PPD, insist=True)


def test_a_planted_pull_to_faces_and_to_text_comes_back():
    """The pictures hold none to three of each, and the viewers' pull does not grow with that, as the model's does."""
    rng = np.random.default_rng(0)
    things = painted_scenes(
        "scenes", {n: ["cup", *["face"] * (n % 4), *["text"] * (n % 3)] for n in range(12)}
    )
    gaze = drawn_gaze(things, {"face": 0.35, "text": 0.2}, rng)
    results = dataset(gaze).fit(things=things)
    weights, drawn = by_factor(results.tables["overall_weights"]), gaze["cause"].value_counts(normalize=True)
    assert weights[["faces", "text", "objects"]].tolist() == pytest.approx(
        [drawn["face"], drawn["text"], 0], abs=0.04
    )
    bare = results.weights.query("image == '0' and factor == 'faces'").iloc[0]
    assert np.isnan(bare["weight"]) and bare["note"] == "absent: none was found"


def test_weights_that_grow_with_a_pictures_amount_are_the_likelihoods_peak():
    rng = np.random.default_rng(1)
    densities, amounts = rng.gamma(0.7, 1.5, (400, 3)), rng.uniform(0.2, 4, (400, 3))
    densities[:100, 2] = np.nan

    def shares(logs):
        own = np.exp(logs) * amounts * ~np.isnan(densities)
        return own / own.sum(axis=1, keepdims=True)

    peak = minimize(lambda logs: -np.log(np.nansum(shares(logs) * densities, axis=1)).sum(), np.zeros(3)).x
    sample = Sample(densities, Units(np.arange(400) % 8, np.arange(400) % 5, np.ones(400)), amounts=amounts)
    np.testing.assert_allclose(sample.weights, shares(peak).mean(axis=0), atol=1e-5)
    np.testing.assert_allclose(sample.responsibilities.mean(axis=0), sample.weights, atol=1e-6)


def test_a_face_is_not_counted_again_as_the_person_it_is_on():
    face, person = Thing("faces", "face", 180, 120, 40, 40), Thing("people", "person", 150, 100, 100, 120)
    grid = Grid(SIZE, PPD)
    places = np.array([[200.0, 140], [200, 180]])
    assert (grid.look_up(thing_map([person], [face, person], grid), places) > 0).tolist() == [False, True]
    assert grid.look_up(thing_map([face], [face, person], grid), places).argmax() == 0


def test_things_are_areas_with_dwell_first_entry_and_shares():
    painted_scenes("scenes", {"a": ["cup"]})
    things = pd.DataFrame(
        [
            ("a", "face", 106, 106, 28, 28),
            ("a", "Person", 86, 86, 68, 168),
            ("A.png", "Faces.", 306, 106, 28, 28),
        ],
        columns=BOX,
    ).assign(number=[1, 2, 3])
    path = {
        "x": [350, 120, 120, 120, 20],
        "y": [250, 200, 120, 125, 20],
        "onset_ms": [200, 500, 700, 1000, 1500],
    }
    gaze = pd.concat(
        pd.DataFrame(path).assign(image="a", participant=who, duration_ms=[250, 150, 200, 400, 100])
        for who in "pq"
    )
    data = read_fixations(gaze, "scenes", PPD, first="keep", insist=True)
    areas = data.measure(things=things).tables["areas"].set_index("area")
    assert areas.loc[["faces", "people"], ["dwell_ms", "first_entry_ms"]].to_numpy().tolist() == [
        [600, 700],
        [150, 500],
    ]
    tables = data.fit(things=things, sequence=False).tables
    single = tables["thing_measures"].set_index("number")
    assert single["dwell_ms"].to_dict() == {1: 600, 2: 150, 3: 0}
    assert single.loc[1, ["looked", "count", "first_entry_ms"]].tolist() == [1, 2, 700]
    shares = tables["content"].set_index("factor").loc[["faces", "people", "elsewhere"]]
    assert shares["fixations"].tolist() == pytest.approx([0.4, 0.2, 0.4])
    # With their margins, the faces are 40 pixels square and the person 80 by 180.
    assert (shares["area"] * 400 * 300).tolist() == pytest.approx([3200, 12800, 104000], rel=0.08)


def test_boxes_are_in_the_files_pixels_whatever_size_it_was_shown_at():
    things = painted_scenes("scenes", {"a": ["face"]})
    gaze = drawn_gaze(things, {"face": 0.6}, np.random.default_rng(2)).drop(columns="cause")
    twice = gaze.assign(x=2 * gaze["x"], y=2 * gaze["y"], width_px=800, height_px=600, ppd=2 * PPD)
    shares = [
        by_factor(data.fit(things=things, tune_maps=False).tables["content"], "fixations")["faces"]
        for data in (dataset(gaze), read_fixations(twice, "scenes", insist=True))
    ]
    assert shares[0] == shares[1] > 0.5


@pytest.mark.parametrize(
    "words", ["a {sought}", {"drink": "a cup", "Drive": "a key"}], ids=["column", "tasks"]
)
def test_each_task_has_its_own_target(finder, words):
    things, rng = (
        painted_scenes("scenes", {n: ["cup", "key", "face"] for n in "ab"}),
        np.random.default_rng(3),
    )
    gaze = pd.concat(
        drawn_gaze(things, {name: pull}, rng, task=task, sought=name)
        for task, name, pull in (("drink", "cup", 0.6), ("drive", "key", 0.3))
    )
    gaze["participant"] += gaze["task"]
    results = dataset(gaze).fit(by="task", find={"target": words}, content=True)
    weights = results.weights.set_index(["factor", "task"])["weight"]
    assert weights["target"].tolist() == pytest.approx([0.6, 0.3], abs=0.08)
    assert weights["objects"].isna().all()  # The cup is a target, and so no object.
    on_target = results.tables["content"].query("factor == 'target'")["fixations"]
    assert on_target.tolist() == pytest.approx([0.6, 0.3], abs=0.1)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("a", "faces", 0.2, 0.3, 0.1, 0.1), "under a pixel"),
        (("a", "faces", 700, 100, 80, 80), "lies off its 400 x 300 picture"),
        (("a", "faces", 10, 10, -5, 80), "above 0"),
        (("a", "peopel", 10, 10, 50, 80), "Did you mean 'people'"),
        (("a", "saliency", 10, 10, 50, 80), "Two factors are named 'saliency'"),
        (("aa", "faces", 10, 10, 50, 80), "no picture 'aa'"),
    ],
)
def test_a_mistake_in_the_table_is_named(row, message):
    gaze = drawn_gaze(painted_scenes("scenes", {"a": ["face"]}), {}, np.random.default_rng(0), 2, 5)
    with pytest.raises(GazemixError, match=message):
        dataset(gaze).fit(things=pd.DataFrame([row], columns=BOX))


@pytest.mark.parametrize(
    ("find", "message"),
    [
        ({"faces": "a nose"}, "one of the content factors"),
        ({"target": " "}, "give 'target' the words"),
        ({"target": "{tsak}"}, "Did you mean 'task'"),
        ({"target": {"drink": "a cup", "eat": "a fork"}}, "words for eat, which no task is"),
    ],
)
def test_a_mistake_in_the_words_is_named(find, message):
    gaze = drawn_gaze(
        painted_scenes("scenes", {"a": ["cup"]}), {}, np.random.default_rng(0), 2, 5, task="drink"
    )
    with pytest.raises(GazemixError, match=message):
        dataset(gaze).fit(find=find)


def test_where_the_maps_explain_little_the_findings_say_what_to_try():
    things = painted_scenes("scenes", {n: ["face", *["key", "cup", "text"] * 3] for n in "ab"})
    for name in "ab":  # Nothing in the pictures now tells where the things are.
        save(np.full((*SIZE[::-1], 3), 128, np.uint8), Path("scenes", f"{name}.png"))
    data = dataset(drawn_gaze(things, {"face": 0.7}, np.random.default_rng(4)))
    assert any("--content" in finding for finding in data.fit().findings)
    findings = " ".join(data.fit(things=things).findings)
    assert "--content" not in findings
    assert "in brackets: faces 6" in findings


def test_a_thing_that_nobody_looks_at_is_not_flattened_into_a_share_of_random_gaze():
    things = painted_scenes("scenes", {"a": ["face"], "b": ["face"]})
    rng, gaze = np.random.default_rng(5), drawn_gaze(things, {"face": 0.4}, np.random.default_rng(5))
    stray = (gaze["image"] == "a") & (gaze["cause"] == "")
    gaze.loc[stray, ["x", "y"]] = rng.random((stray.sum(), 2)) * SIZE
    person = pd.DataFrame([("a", "people", 20, 20, 280, 260)], columns=BOX)
    tables = dataset(gaze).fit(things=pd.concat([things, person])).tables
    assert by_factor(tables["tuning"], "exponent")["people"] > 0.7
    assert by_factor(tables["overall_weights"])["people"] < 0.08
