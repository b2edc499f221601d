import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from gazemix.analysis.mixture.em import fit_weights
from gazemix.analysis.mixture.weights import Sample, Units
from support.fixations import Population, blob

MAPS = [np.ones((30, 40)), blob(20, 15, 7, (40, 30)), blob(8, 8, 2, (40, 30)), blob(30, 22, 3, (40, 30))]


def people(numbers):
    return Units(numbers, 0 * numbers, np.ones(len(numbers)))


def test_maps_that_do_not_overlap_get_their_share_of_fixations():
    densities = np.repeat(np.eye(3) * [3, 7, 11], [10, 30, 60], axis=0)
    assert fit_weights(densities, np.ones(100)) == pytest.approx([0.1, 0.3, 0.6], abs=1e-9)


@given(st.integers(0, 10_000), st.integers(2, 8), st.integers(20, 400), st.floats(0.05, 3))
def test_weights_match_a_general_optimiser(seed, factors, fixations, contrast):
    rng = np.random.default_rng(seed)
    densities = rng.lognormal(0, contrast, (fixations, factors))
    densities /= densities.mean(axis=0) * rng.uniform(0.9, 1.1, factors)
    counts = rng.uniform(0.2, 2, fixations)
    scale = 1 / contrast**2 / fixations
    best = minimize(
        lambda w: -scale * counts @ np.log(densities @ w),
        np.full(factors, 1 / factors),
        jac=lambda w: -scale * (counts / (densities @ w)) @ densities,
        method="SLSQP",
        bounds=[(0, 1)] * factors,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
        options={"ftol": 1e-15, "maxiter": 1000},
    )
    assert fit_weights(densities, counts) == pytest.approx(best.x, abs=1e-4)


def test_identical_maps_share_one_weight(rng):
    population = Population(MAPS, [0.2, 0.3, 0.5, 0], 1e6)
    sample = population.look(population.people(10, rng), 100, rng)
    doubled = fit_weights(sample.densities[:, [0, 1, 2, 3, 2]], sample.units.counts)
    assert doubled[2] + doubled[4] == pytest.approx(sample.weights[2], abs=1e-6)
    assert doubled[2] == pytest.approx(doubled[4], abs=0.01)


def test_a_factor_that_only_some_pictures_have_keeps_its_weight_on_those(rng):
    with_it, without = (Population(MAPS, mean, 1e6) for mean in ([0.3, 0.3, 0.4, 0], [0.5, 0.5, 0, 0]))
    first, second = (p.look(p.people(10, rng), 500, rng).densities[:, :3] for p in (with_it, without))
    second[:, 2] = np.nan
    densities = np.vstack([first, second])
    sample = Sample(densities, people(np.arange(len(densities)) % 10))
    assert sample.full_weights == pytest.approx([0.3, 0.3, 0.4], abs=0.03)
    assert sample.weights == pytest.approx([0.4, 0.4, 0.2], abs=0.03)


def test_intervals_cover_the_mean_of_people_who_differ(rng):
    truth = np.array([0.2, 0.4, 0.4, 0])
    population, covered = Population(MAPS, truth, 8), []
    for _ in range(150):
        sample = population.look(population.people(10, rng), 40, rng)
        low, high = sample.intervals([[0], [1], [2], [3]])[:, 1:].T
        covered.append((low <= truth) & (truth <= high))
    assert 0.92 < np.mean(covered, axis=0)[:3].mean() < 0.98
    assert np.mean(covered, axis=0)[3] > 0.93


def test_interval_is_students_where_each_fixation_names_its_factor():
    shares = np.array([30, 45, 52, 38, 60, 41, 55, 47, 35, 50])
    labels = np.concatenate([np.arange(100) < share for share in shares])
    sample = Sample(np.column_stack([labels, ~labels]) * 2.0, people(np.repeat(np.arange(10), 100)))
    margin = 2.262 * shares.std(ddof=1) / np.sqrt(10) / 100
    assert sample.intervals([[0]])[0, 1:] == pytest.approx((0.453 - margin, 0.453 + margin), abs=0.003)


def test_a_map_that_nobody_looked_at_is_not_certainly_zero():
    sample = Sample(np.column_stack([np.ones(100), np.zeros(100)]), people(np.arange(100) % 10))
    _, low, high = sample.intervals([[1]])[0]
    assert low == 0
    assert high == pytest.approx(1 - np.exp(-1.92 / 100), abs=0.001)
