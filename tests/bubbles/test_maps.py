import math

import numpy as np
import pandas as pd
import pytest

from gazemix import classification_map
from gazemix.analysis.bubbles.permutation import NullPeaks, shuffles
from support.bubbles import SIGMA, SIZE, SPOT, anywhere, at, joined, peak, shown, tables

METHODS = pytest.mark.parametrize("method", ["model", "classic"])


def classify(trials, bubbles, permutations=199, **options):
    return classification_map(trials, bubbles, SIZE, SIGMA, permutations=permutations, **options)


@METHODS
def test_a_planted_place_is_the_one_local_region(planted, method):
    result = classify(*planted, method=method)
    assert result.verdict == "local"
    assert result.map.shape == SIZE[::-1]
    assert math.dist(peak(result.map), SPOT) < SIGMA
    (region,) = result.clusters.itertuples()
    assert math.dist((region.x, region.y), SPOT) < SIGMA
    assert region.p == 1 / 200
    assert region.area_px == result.leading.significant.sum() < 0.1 * result.map.size
    assert result.summary["consensus"] > 0.2
    assert result.summary["reliability"] > 0.5


def test_the_model_invents_no_mirror_image(planted):
    plane = classify(*planted).map
    assert plane[int(SPOT[1]), int(SIZE[0] - SPOT[0])] < 0.1 * plane.max()


def test_several_places_are_told_apart():
    places = [(30, 30), (120, 40), (70, 95)]
    found = classify(*tables(at(*places, gain=7), people=6, trials=400)).clusters[["x", "y"]].to_numpy()
    assert len(found) == 3
    assert all(np.linalg.norm(found - place, axis=1).min() < SIGMA for place in places)


def test_the_model_is_nearer_the_truth_than_the_classic_map_of_three_times_the_trials():
    y, x = np.mgrid[: SIZE[1], : SIZE[0]] + 0.5
    truth = np.exp(-((x - SPOT[0]) ** 2 + (y - SPOT[1]) ** 2) / (4 * SIGMA**2))
    model, classic = (
        np.corrcoef(classify(*tables(at(SPOT), 4, n), method=method).map.ravel(), truth.ravel())[0, 1]
        for method, n in (("model", 100), ("classic", 300))
    )
    assert model > max(classic, 0.85)


@METHODS
def test_help_from_half_of_the_picture_is_diffuse(method):
    data = tables(
        lambda centres: 0.3 * (centres[:, 1] < 70).sum() - 0.15 * (centres[:, 1] > 70).sum(), 8, 400
    )
    assert classify(*data, method=method).verdict == "diffuse"


def test_the_classic_map_is_the_z_of_each_pixels_correlation_with_accuracy(planted):
    trials, bubbles = planted
    masks = [own[["x", "y"]].to_numpy() for _, own in bubbles.groupby("trial_id")]
    counts = np.array([len(centres) for centres in masks])
    nuisance = np.column_stack([pd.get_dummies(trials.participant), counts, np.log1p(counts)]).astype(float)
    result = classify(trials, bubbles, method="classic")
    for x, y in [(45, 80), (50, 74), (120, 30), (80, 60)]:
        both = np.column_stack([[shown(centres, (x + 0.5, y + 0.5)) for centres in masks], trials.correct])
        r = np.corrcoef((both - nuisance @ np.linalg.lstsq(nuisance, both)[0]).T)[0, 1]
        assert result.map[y, x] == pytest.approx(r * len(trials) ** 0.5, abs=0.3)
    proportion = result.leading.proportion
    assert np.median(proportion) == pytest.approx(trials.correct.mean(), abs=0.01)
    assert proportion.max() > 0.9


@METHODS
def test_null_p_values_are_uniform_under_a_staircase(method):
    results = [
        classify(*tables(anywhere, 3, 60, seed), method=method, permutations=99, seed=seed)
        for seed in range(60)
    ]
    p = np.array([result.summary["p"] for result in results])
    assert 0.4 < p.mean() < 0.6
    assert (p <= 0.05).sum() <= 7
    assert [len(result.clusters) > 0 for result in results] == list(p <= 0.05)


@METHODS
def test_skill_and_amount_shown_leave_no_mark_where_bubbles_are_dense(method):
    """Bubbles crowd the middle, and accuracy rises steeply with their number, as does each person's skill."""
    rng = np.random.default_rng(3)
    person = np.repeat(np.arange(4), 400)
    counts = rng.integers(1, 30, len(person)) + 5 * person
    correct = rng.random(len(person)) < 0.35 + counts / 100 + 0.05 * person
    trials = pd.DataFrame({"trial_id": range(len(person)), "participant": person, "correct": correct})
    places = rng.beta(3, 3, (counts.sum(), 2)) * SIZE
    bubbles = pd.DataFrame(
        {"trial_id": np.repeat(trials.trial_id, counts), "x": places[:, 0], "y": places[:, 1]}
    )
    result = classify(trials, bubbles, method=method)
    assert result.summary["p"] > 0.01
    assert abs(result.map[40:80, 50:110].mean()) < 0.5


def test_a_place_that_only_hurries_people_is_labelled_so():
    result = classify(*tables(anywhere, hurry=lambda centres: shown(centres, SPOT)))
    assert result.clusters.rests_on.tolist() == ["speed alone"]
    assert "rests on speed alone" in result.finding and "The decision rests" not in result.finding
    assert result.leading.accuracy_map.max() < result.map.max() / 2


def test_a_place_that_helps_is_not_labelled_speed_alone(planted):
    assert classify(*planted).clusters.rests_on.tolist() == ["accuracy and speed"]


def test_times_that_do_not_predict_accuracy_are_not_used(planted):
    trials, bubbles = planted
    without = classify(trials.drop(columns="rt_s"), bubbles)
    assert without.clusters.rests_on.tolist() == ["accuracy"]
    for result in (
        classify(trials.assign(rt_s=trials.rt_s + trials.correct), bubbles),  # Right answers are slow.
        classify(trials.assign(rt_s=1.5), bubbles),
        classify(trials, bubbles, response_times=False),
    ):
        assert result.summary["speed_weight"] == 0
        np.testing.assert_allclose(result.map, without.map, atol=1e-3)


def test_units_of_time_and_the_order_of_bubbles_do_not_matter(planted):
    trials, bubbles = planted
    again = classify(trials.assign(rt_s=trials.rt_s * 1000), bubbles.sample(frac=1, random_state=1))
    np.testing.assert_allclose(again.map, classify(trials, bubbles).map, atol=1e-2)


def test_people_who_use_different_places_have_no_consensus(planted):
    places = [(30, 30), (120, 40), (70, 95), (130, 100)]
    parts = [tables(at(place), 1, 400, seed) for seed, place in enumerate(places)]
    band = classify(*joined(*parts)).leading
    assert abs(band.trust.consensus) < 0.12
    for own, place in zip(band.trust.maps, places, strict=True):
        assert math.dist(peak(band.grid.enlarge(own)), place) < 2 * SIGMA


def test_a_region_keeps_the_search_and_the_map_inside_it(planted):
    right = np.zeros(SIZE[::-1], bool)
    right[:, 80:] = True
    result = classify(*planted, region=right)
    assert result.verdict == "no evidence"
    assert not result.map[:, :80].any()
    assert classify(*planted, region=~right).verdict == "local"


def test_permutations_move_every_score_but_only_among_near_neighbours():
    (batch,) = shuffles(np.arange(110, dtype=np.float32), 200, np.random.default_rng(0))
    assert (np.sort(batch) == np.arange(110)).all()
    assert (batch // 25 == np.arange(110) // 25).all()
    assert len(np.unique(batch[:, 0])) == 25


def test_p_values_count_the_data_as_one_permutation_and_agree_with_the_threshold():
    null = NullPeaks(np.arange(1, 100, dtype=np.float32))
    assert [null.p(z) for z in (200, 99, 95.5, 0)] == [0.01, 0.02, 0.05, 1]
    assert null.threshold(0.05) == pytest.approx(95, abs=0.01)
    shared = NullPeaks(null.peaks, tests=5)
    assert (shared.p(200), shared.threshold(0.05)) == pytest.approx((0.05, 99), abs=0.01)
