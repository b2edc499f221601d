"""Planted truth, through the public function."""

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gazemix import GazemixError, fit_factors, read_fixations
from gazemix.stimuli.pictures import load_picture
from support.fixations import PPD, SIZE, blob, built_in_maps, by_factor, planted

FLAT, CENTRE = np.ones(SIZE[::-1]), blob(200, 150, 50)
LEFT, RIGHT = blob(60, 60, 10), blob(340, 240, 12)


def fit(images, table, **options):
    return fit_factors(images, table, PPD, workers=1, **options)


def test_supplied_maps_get_their_planted_weights(images, rng):
    table = planted([FLAT, LEFT, RIGHT], [0.2, 0.5, 0.3], rng, each=200)
    results = fit(images, table, maps={"left": {"car.png": LEFT}, "right": lambda picture: RIGHT})
    weights = results.weights.set_index("factor")
    assert weights.loc[["left", "right"], "weight"].tolist() == pytest.approx([0.5, 0.3], abs=0.025)
    assert weights.loc["left", "ci_low"] < 0.5 < weights.loc["left", "ci_high"]
    assert weights["weight"].sum() == pytest.approx(1)
    assert np.isnan(weights.loc["semantic", "weight"])
    assert weights.loc["semantic", "note"].startswith("absent")
    loss = results.tables["held_out"].set_index("model")["loss"]
    assert loss["without left"] > 1 > 0.02 > abs(loss["without infomax"])


def test_numbers_serve_as_conditions(images, rng):
    table = planted([FLAT], [1], rng, people=3, each=4).assign(
        index=[0, 1] * 6, day=[20270101] * 6 + [20270102] * 6
    )
    weights = fit(images, table, by=["index", "day"], first="keep").weights
    assert set(zip(weights["index"], weights["day"], strict=True)) == {
        (index, day) for index in "01" for day in ("20270101", "20270102")
    }


def test_degrees_per_pixel_are_not_taken_for_pixels_per_degree(images, rng):
    with pytest.raises(GazemixError, match="not degrees per pixel"):
        fit_factors(images, planted([FLAT], [1], rng), 1 / PPD)


def test_weights_survive_the_papers_tracker_error(images, rng):
    own = built_in_maps(load_picture(images / "car.png"), PPD)
    semantic = blob(110, 170, 8) + blob(300, 90, 8)
    truth = {"random": 0.1, "centrality": 0.3, "saliency": 0.0, "infomax": 0.3, "semantic": 0.3}
    table = planted(
        [*(cv2.resize(m, SIZE) for m in own.values()), semantic], truth.values(), rng, people=20, each=400
    )
    table[["x", "y"]] += rng.normal(0, 1.5 * PPD, (len(table), 2))
    widened, sharp = (fit(images, table, bubbles_maps={"car": semantic}, spread_deg=s) for s in (None, 0))
    assert by_factor(widened.weights).to_dict() == pytest.approx(truth, abs=0.05)
    assert by_factor(sharp.weights)["semantic"] < 0.15


def test_nearly_identical_maps_are_named_with_their_joint_weight(images, rng):
    table = planted([FLAT, LEFT], [0.5, 0.5], rng)
    results = fit(images, table, maps={"a": {"car": LEFT}, "b": {"car": blob(61, 60, 10)}})
    (joint,) = results.tables["alike"].query("factors == 'a + b'").itertuples()
    assert 0.4 < joint.ci_low < joint.weight < joint.ci_high < 0.6
    assert "a + b" in by_factor(results.weights, "note")["b"]
    assert any("a + b" in finding for finding in results.findings)


@pytest.mark.parametrize(
    ("people", "each", "cause"), [(1, 200, "3 participants"), (5, 2, "30 fixations"), (1, 1, "3 p")]
)
def test_too_little_data_gets_no_interval_and_says_why(images, rng, people, each, cause):
    weights = fit(images, planted([CENTRE], [1], rng, people, each)).weights.dropna(subset="weight")
    assert weights[["ci_low", "ci_high"]].isna().all(axis=None)
    assert weights["note"].str.contains(cause).all()


def test_tasks_are_contrasted_on_each_picture_and_across_them(images, rng):
    table = pd.concat(
        planted([FLAT, LEFT], [1 - share, share], rng, image=image, task=task)
        for image in ("car", "other")
        for task, share in (("search", 0.6), ("free", 0.2))
    )
    results = fit(images, table, by=["image", "task"], maps={"target": lambda picture: LEFT})
    found = results.tables["contrasts"].query("factor == 'target'").set_index(["family", "within"])
    for key in (("task", "car"), ("task", "other"), ("task, across images", "all")):
        row = found.loc[key]
        assert (row["first"], row["design"]) == ("free", "within")
        assert row["ci_low"] < -0.4 < row["ci_high"] < 0
        assert row["p_corrected"] == pytest.approx(row["p_uncorrected"] * row["comparisons"])
    assert (found.loc["image", "p_corrected"] > 0.05).all()
    assert (results.tables["map_contrasts"].query("family == 'task'")["p_corrected"] < 0.05).all()
    assert results.tables["overall_weights"].query("factor == 'target'")["weight"].tolist() == pytest.approx(
        [0.2, 0.6], abs=0.04
    )


def test_weights_follow_viewing_time_and_duration(images, rng):
    early = planted([LEFT], [1], rng, onset_ms=rng.uniform(0, 1000, 600), duration_ms=100)
    late = planted([RIGHT], [1], rng, onset_ms=rng.uniform(1000, 2000, 600), duration_ms=300)
    maps = {"left": {"car": LEFT}, "right": {"car": RIGHT}}
    results = fit(images, pd.concat([early, late]), maps=maps, weight_by_duration=True, first="keep")
    assert by_factor(results.weights)["right"] == pytest.approx(0.75, abs=0.01)
    course = results.tables["time_course"].query("factor == 'left'")
    assert course["weight"].tolist() == pytest.approx([1] * 4 + [0] * 4, abs=0.02)


def test_a_fitted_centre_moves_to_the_gaze(images, rng):
    table = planted([FLAT, blob(280, 90, 30)], [0.3, 0.7], rng, each=150)
    assert by_factor(fit(images, table, centre="fitted").weights)["centrality"] == pytest.approx(
        0.7, abs=0.05
    )
    assert by_factor(fit(images, table).weights)["centrality"] < 0.62


def test_looking_at_an_object_is_not_taken_for_centrality(tmp_path, rng):
    body = np.zeros(SIZE[::-1], bool)
    body[90:210, 110:290] = True
    Image.fromarray(np.where(body, rng.integers(0, 120, body.shape), 255).astype(np.uint8)).save(
        tmp_path / "car.png"
    )
    table = planted([body * 1.0], [1], rng, each=150)
    assert by_factor(fit(tmp_path, table).weights)["silhouette"] > 0.9
    assert "silhouette" not in by_factor(fit(tmp_path, table, silhouette=False).weights)


def test_a_fit_leaves_out_first_fixations_and_the_dataset_only_those_on_a_dot(images, rng):
    table = planted([FLAT], [1], rng, each=20, index=np.tile(np.arange(1, 21), 10))
    assert len(read_fixations(table, images, PPD)) == 200
    assert [fit(images, table, sequence=s).weights["fixations"][0] for s in (True, False)] == [190, 190]
    table.loc[table["index"] == 1, ["x", "y"]] = [201, 149]
    assert len(read_fixations(table, images, PPD)) == 190
    assert fit(images, table, first="keep").weights["fixations"][0] == 200


def test_fixations_off_the_picture_are_dropped_and_counted(images, rng):
    table = planted([FLAT], [1], rng)
    table.loc[:2, "x"] = [-1, 399.9, 400]
    results = fit(images, table)
    assert results.tables["dropped"].to_numpy().tolist() == [["car", "off the picture", 2]]
    assert results.weights["fixations"][0] == 598


def test_order_of_rows_does_not_matter(images, rng):
    table = planted([FLAT, CENTRE], [0.5, 0.5], rng)
    first, second = (fit(images, rows).tables for rows in (table, table.sample(frac=1, random_state=1)))
    for name, expected in first.items():
        pd.testing.assert_frame_equal(second[name], expected)
