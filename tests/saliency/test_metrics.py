from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.metrics import roc_auc_score

from gazemix import GazemixError, score_map
from gazemix.analysis.gaze.density import fixation_map
from gazemix.analysis.saliency.metrics import Prediction, pixels

RAMP = np.arange(1, 17).reshape(4, 4)
DIAGONAL = [(1, 1), (2, 2), (3, 3)]


@pytest.fixture
def scene():
    rng = np.random.default_rng(0)
    values = gaussian_filter(rng.random((60, 80)), 4)
    likely = rng.choice(values.size, 70, p=(values**20).ravel() / (values**20).sum())
    return values, np.column_stack([likely % 80, likely // 80]) + rng.random((70, 2))


def test_the_worked_example():
    scores = asdict(score_map(RAMP, DIAGONAL, 1, blur_deg=0, radius_deg=0))
    known = {
        "auc": 0.65625,
        "auc_judd": 0.794872,
        "nss": 0.542326,
        "nss_neighbourhood": 0.542326,
        "cc": 0.260525,
        "sim": 0.242647,
        "kl": 1.493295,
        "information_gain": 0.260669,
    }
    assert {name: scores[name] for name in known} == pytest.approx(known, abs=1e-6)


@pytest.mark.parametrize("sigma", [0.4, 3, 50])
def test_the_human_map_is_scipys(scene, sigma):
    fixated, counts = pixels(scene[1]), np.zeros((60, 80))
    np.add.at(counts, fixated, 1 / 70)
    np.testing.assert_allclose(
        fixation_map(fixated, counts.shape, sigma), gaussian_filter(counts, sigma), atol=1e-14
    )


@pytest.mark.parametrize("digits", [2, 12])
def test_areas_under_the_curve_are_scikit_learns(scene, digits):
    def area(positives, negatives):
        return roc_auc_score([1] * len(positives) + [0] * len(negatives), np.r_[positives, negatives])

    values, xy = scene[0].round(digits), scene[1]
    others = np.random.default_rng(1).random((200, 2)) * (80, 60)
    scores = score_map(values, xy, 3, other_fixations=others)
    human = fixation_map(pixels(xy), values.shape, 3)
    top = human > np.quantile(human, 0.8)
    assert scores.auc == pytest.approx(area(values[pixels(xy)], values.ravel()))
    assert scores.auc_shuffled == pytest.approx(area(values[pixels(xy)], values[pixels(others)]))
    assert scores.auc_thresholded == pytest.approx(area(values[top], values[~top]))
    tenths = np.floor((values - values.min()) / np.ptp(values) * 10 + 1e-9)
    assert scores.auc_borji == pytest.approx(area(tenths[pixels(xy)], tenths.ravel()), abs=0.003)


def test_judds_ties_come_out_as_they_do_with_noise(scene):
    rng, coarse, fixated = np.random.default_rng(2), scene[0].round(2), pixels(scene[1])
    noisy = [Prediction(coarse + 1e-7 * rng.random(coarse.shape)).auc_judd(fixated) for _ in range(200)]
    assert Prediction(coarse).auc_judd(fixated) == pytest.approx(np.mean(noisy), abs=0.002)


def test_the_human_map_scores_perfectly_against_itself(scene):
    scores = score_map(fixation_map(pixels(scene[1]), (60, 80), 3), scene[1], 3)
    assert (scores.auc_thresholded, scores.cc, scores.sim, scores.kl) == pytest.approx((1, 1, 1, 0), abs=1e-9)


def test_neighbourhood_nss_is_the_mean_over_discs(scene):
    values, xy = scene
    z, (y, x) = (values - values.mean()) / values.std(), np.mgrid[:60, :80]
    discs = [z[np.hypot(x - int(fx), y - int(fy)) <= 7.5].mean() for fx, fy in xy]
    assert score_map(values, xy, 15).nss_neighbourhood == pytest.approx(np.mean(discs))


@pytest.mark.parametrize("level", [0, 0.1, -3])
def test_a_flat_map_scores_at_chance(scene, level):
    scores = score_map(np.full((60, 80), level, np.float32), scene[1], 3)
    assert (scores.auc, scores.auc_borji, scores.auc_thresholded) == pytest.approx((0.5, 0.5, 0.5))
    assert (scores.nss, scores.cc, scores.information_gain) == pytest.approx((0, 0, 0), abs=1e-9)
    assert np.isnan(scores.auc_shuffled)


def test_gain_is_counted_over_the_baseline():
    gain = score_map(RAMP, DIAGONAL, 1, baseline=RAMP[::-1, ::-1]).information_gain
    assert gain == pytest.approx(np.log2([6 / 11, 11 / 6, 16 / 1]).mean())


def test_only_the_metrics_that_are_asked_for_are_given():
    scores = score_map(RAMP, DIAGONAL, 1, metrics=["auc"])
    assert scores.auc == 0.65625
    assert np.isnan(scores.nss)
    with pytest.raises(GazemixError, match="Did you mean 'nss'"):
        score_map(RAMP, DIAGONAL, 1, metrics="NSS")


def test_fixations_off_the_map_are_left_out():
    table = pd.DataFrame([*DIAGONAL, (-0.5, 1), (1, 4), (np.nan, 2)], columns=["x", "y"])[["y", "x"]]
    scores = score_map(RAMP, table, 1)
    assert (scores.fixations, scores.auc) == (3, 0.65625)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((RAMP, [(9, 9)], 1), "No fixation"),
        ((RAMP, [], 1), "No fixation"),
        ((RAMP, [(1, 2, 3)], 1), "n x 2"),
        ((RAMP * np.nan, DIAGONAL, 1), "NaN"),
        ((RAMP[None], DIAGONAL, 1), "height x width"),
        ((RAMP, DIAGONAL, 0), "pixels per degree"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(GazemixError, match=message):
        score_map(*arguments)
