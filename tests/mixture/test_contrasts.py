import numpy as np
import pytest
from scipy import stats

from gazemix.analysis.gaze.density import Grid
from gazemix.analysis.mixture.contrasts import contrast, design_of, same_stretch
from gazemix.analysis.mixture.differences import MapTest, TwoMaps
from gazemix.analysis.mixture.kernel import Saccades
from gazemix.analysis.mixture.weights import Sample, Units
from support.fixations import Population, blob

FIRST = np.array([30, 45, 52, 38, 60, 41, 55, 47, 35, 50])
SECOND = FIRST - np.array([5, 2, 7, 4, 3, 6, -1, 5, 8, 4])
BOTH = np.arange(2), np.arange(2)


def labelled(shares, first_person=0, pictures=None):
    """Each fixation names its factor, so a weight is a mean of `shares`: one for each person, or each picture."""
    labels = np.concatenate([np.arange(100) < share for share in shares])
    unit = np.repeat(np.arange(len(shares)), 100)
    who, where = (
        (first_person + unit, 0 * unit) if pictures is None else (np.arange(len(unit)) % 10, pictures + unit)
    )
    return Sample(np.column_stack([labels, ~labels]) * 2.0, Units(who, where, np.ones(len(unit))))


def test_the_same_people_give_the_paired_t_test():
    first, second = labelled(FIRST), labelled(SECOND)
    assert design_of(first.units, second.units) == "within"
    result, expected = contrast(first, second, BOTH), stats.ttest_rel(FIRST / 100, SECOND / 100)
    assert result.df[0] == pytest.approx(9)
    assert result.interval()[:, 0] == pytest.approx(tuple(expected.confidence_interval()), abs=5e-4)


def test_other_people_give_welchs_test():
    first, second = labelled(FIRST), labelled(SECOND[:7], first_person=10)
    assert design_of(first.units, second.units) == "between"
    expected = stats.ttest_ind(FIRST / 100, SECOND[:7] / 100, equal_var=False)
    assert contrast(first, second, BOTH).p[0] == pytest.approx(expected.pvalue, rel=2e-3)


def test_other_pictures_seen_by_the_same_people_give_welchs_test_over_pictures():
    first, second = np.array([10, 80, 30, 60, 50]), np.array([90, 40, 70, 60, 20, 100])
    result = contrast(labelled(first, pictures=0), labelled(second, pictures=5), BOTH)
    assert result.p[0] == pytest.approx(stats.ttest_ind(first, second, equal_var=False).pvalue, abs=0.03)


def test_two_zero_weights_do_not_make_a_certain_difference():
    result = contrast(labelled([0] * 10), labelled([0] * 10, first_person=10), BOTH)
    assert result.p[0] == pytest.approx(1)
    assert result.interval()[1, 0] > 0.001


def test_a_factor_that_one_side_lacks_does_not_pass_for_a_rise_in_another(rng):
    spot, wide = blob(10, 10, 2, (40, 30)), blob(10, 10, 5, (40, 30))
    sides = []
    for maps, mean in (([wide, spot], [0.4, 0.2, 0.4]), ([wide], [0.8, 0.2])):
        population = Population([np.ones((30, 40)), *maps], mean, 1000)
        sides.append(population.look(population.people(10, rng), 500, rng))
    result = contrast(*sides, BOTH)
    assert result.first - result.second == pytest.approx([-0.4, 0], abs=0.05)


def test_one_participant_is_not_tested():
    assert np.isnan(contrast(labelled(FIRST), labelled([40], first_person=10), BOTH).p).all()


def test_longer_trials_count_only_as_far_as_the_shorter_ones_last():
    long, short = np.tile([1.0, 2, 3, 4], 4), np.array([1.0, 2] * 2 + [1] * 2)
    first, second = same_stretch([long, short])
    assert (first[:4].tolist(), set(second)) == ([1, 0.5, 0, 0], {1})
    assert same_stretch([long, long[:-1]]) is None


@pytest.mark.parametrize("paired", [True, False])
def test_fixation_maps_differ_only_when_and_where_gaze_does(rng, paired):
    people, second = np.repeat(np.arange(20), 20), np.arange(400) >= 200
    people = people % 10 if paired else people

    def test(share):
        xy = rng.normal(100, 25, (400, 2)) + rng.normal(0, 6, (20, 2))[people]
        moved = second & (rng.random(400) < share)
        xy[moved] = rng.normal((180, 40), 8, (moved.sum(), 2))
        saccades = Saccades(Grid((220, 220), 15), xy * np.nan, xy, 15)
        return MapTest([TwoMaps("a", saccades, xy, people, np.ones(400), second)], 1)

    planted = test(0.3)
    assert planted.p_values()[3] < 0.01
    (shown,) = planted.regions(1, 0.05)
    peak = min(shown.rows(), key=lambda row: row["difference"])
    assert (peak["x"], peak["y"]) == pytest.approx((180, 40), abs=10)
    assert 0.3 < np.mean([test(0).p_values()[3] for _ in range(30)]) < 0.7
