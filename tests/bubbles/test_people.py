"""Participants are the sample: a region is the group's only if it holds over them."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest

from gazemix import classification_map
from gazemix.analysis.bubbles.maps import map_trials, semantic_densities
from gazemix.analysis.bubbles.masks import mask_matrix
from gazemix.analysis.bubbles.participants import participant_maps
from gazemix.analysis.bubbles.permutation import NullPeaks
from gazemix.analysis.bubbles.regions import ZWithNull, find_regions
from gazemix.analysis.bubbles.scores import score_trials
from support.bubbles import SIGMA, SIZE, SPOT, anywhere, at, joined, shown, tables

OTHER = (120.0, 30.0)


def classify(trials, bubbles, **options):
    return classification_map(trials, bubbles, SIZE, SIGMA, **options)


def mass_near(density, place):
    y, x = (np.indices(density.shape[-2:]) + 0.5) * SIZE[0] / density.shape[-1]
    return density[..., np.hypot(x - place[0], y - place[1]) < 3 * SIGMA].sum(-1)


@pytest.fixture(scope="module")
def bystanders():
    return tables(anywhere, 8, 300, seed=1)


@pytest.mark.parametrize("method", ["model", "classic"])
def test_a_region_of_two_in_ten_is_listed_but_not_claimed(bystanders, method):
    result = classify(*joined(tables(at(SPOT, gain=6), 2, 800), bystanders), method=method)
    region = result.clusters.iloc[0]
    assert math.dist((region.x, region.y), SPOT) < SIGMA
    assert region.p < 0.01 and region.p_people > 0.2 and not region.claimed
    assert {0, 1} <= set(result.regions[0].shown_by) and region.people <= 3
    assert (result.verdict, result.summary["regions"]) == ("no evidence", 0)
    assert result.finding.startswith("No region holds over participants")
    assert f"{region.people} of the 10 participants show it" in result.finding
    assert not result.leading.significant.any() and semantic_densities(result) == (None, None)


def test_a_region_must_hold_over_people_at_its_peak_and_not_only_on_its_slopes(planted):
    trials = classify(*planted, method="classic").trials
    own = participant_maps(
        masks := mask_matrix(trials, model=False), trials.correct - 0.75, trials.participant
    )
    rows, columns = np.indices(masks.searched.shape, np.float32)
    hill = 10 * np.exp(-((rows - 10) ** 2 + (columns - 10) ** 2) / 18)[None]
    null = NullPeaks(np.linspace(2, 4, 99, dtype=np.float32))
    for passes, claimed in ((hill < 8, False), (hill > 8, True)):
        tests = ZWithNull(hill, null), ZWithNull(np.float32(5) * passes, null)
        (region,), _ = find_regions(own, *tests, None, 0.05, masks.searched_px(), broad_first=False)
        assert (region.claimed, region.p_people) == (claimed, 0.01 if claimed else 1)


def test_the_semantic_map_has_the_groups_region_and_not_that_of_two_people(tmp_path):
    two = tables(lambda c: 1.5 * shown(c, SPOT) + 5 * shown(c, OTHER), 2, 900)
    result = classify(*joined(two, tables(at(SPOT, gain=1.5), 8, 200, seed=1)))
    shared, own = result.clusters.itertuples()
    assert shared.claimed and math.dist((shared.x, shared.y), SPOT) < SIGMA and shared.people >= 9
    assert not own.claimed and math.dist((own.x, own.y), OTHER) < SIGMA
    assert result.finding.startswith("The decision rests on 1 local region (corrected p")
    assert "over 10 participants" in result.finding and "these people" not in result.finding
    density, replicates = semantic_densities(map_trials(result.trials, result.settings, resamples=4))
    assert mass_near(density, SPOT) > 0.95 and (mass_near(replicates, SPOT) > 0.75).all()
    assert [line.get_linestyle() for line in result.plot().axes[0].lines] == ["-", ":"]
    people = pd.read_csv(result.save(tmp_path).with_name("participants.csv"))
    assert mass_near(np.load(tmp_path / "semantic_map.npy"), SPOT) > 0.95
    assert people.shows[:2].tolist() == ["1 2", "1 2"]


def test_a_region_that_all_use_weakly_is_claimed_although_few_show_it_alone():
    weak = lambda centres: anywhere(centres) + 0.6 * shown(centres, SPOT)  # noqa: E731
    found = [classify(*tables(weak, 10, 200, seed), permutations=199).clusters for seed in range(8)]
    claimed = pd.concat([own[own.claimed][:1] for own in found])
    assert len(claimed) >= 7 and claimed.people.mean() < 8


def test_a_place_that_only_hurries_people_stays_out_of_the_semantic_map():
    hurry = lambda centres: 1.5 * shown(centres, OTHER)  # noqa: E731
    result = classify(*tables(at(SPOT), 8, 200, hurry=hurry))
    assert sorted(result.clusters.rests_on) == ["accuracy and speed", "speed alone"]
    assert result.clusters.claimed.all() and "rests on 1 local region" in result.finding
    assert mass_near(semantic_densities(result)[0], SPOT) > 0.95
    assert semantic_densities(classify(*tables(anywhere, 6, 150, hurry=hurry))) == (None, None)


@pytest.mark.parametrize(("people", "alpha", "needed"), [(5, 0.05, 6), (6, 0.01, 7)])
def test_too_few_people_give_a_claim_about_themselves(people, alpha, needed):
    result = classify(*tables(at(SPOT), people, 200), alpha=alpha)
    assert result.verdict == "local" and "in these people" in result.finding
    assert f"needs {needed} or more" in result.finding
    assert result.clusters.p_people.isna().all() and result.clusters.people[0] == people
    assert mass_near(semantic_densities(result)[0], SPOT) > 0.95


def test_people_who_gave_up_at_once_do_not_make_a_sample(planted):
    result = classify(*joined(planted, tables(anywhere, 2, 5, seed=1)))
    assert result.verdict == "local" and "in these people" in result.finding
    assert "Of these 6, 2 ran too few trials" in result.finding


def test_six_people_are_enough_even_for_several_bands():
    trials, bubbles = tables(at(SPOT), 6, 200)
    places = np.random.default_rng(0).random((len(bubbles), 2)) * SIZE
    coarse = bubbles.assign(x=places[:, 0], y=places[:, 1], band=np.arange(len(bubbles)) % 3 + 2)[::5]
    result = classify(trials, pd.concat([bubbles.assign(band=1), coarse]))
    assert result.verdict == "local" and len(result.bands) == 4
    assert result.clusters.loc[0, ["p_people", "band"]].tolist() == [1 / 64, 1]
    assert len(result.plot().axes) == 5


def test_p_people_is_the_share_of_all_sign_patterns_that_reach_the_region():
    result = classify(*joined(tables(at(SPOT), 3, 400), tables(anywhere, 4, 200, seed=1)), method="classic")
    masks = mask_matrix(result.trials, model=False)
    own = participant_maps(
        masks, score_trials(result.trials, masks.visible, use_speed=False).combined, result.trials.participant
    )
    z, weights = own.z(0).astype(float), np.minimum(own.shares, np.median(own.shares)) ** 0.5
    weights /= np.linalg.norm(weights)

    def group(signs):
        flipped = z * np.reshape(signs, (-1, 1, 1))
        pooled = np.tensordot(weights, flipped, 1)
        residuals = flipped - weights[:, None, None] * pooled
        return pooled / np.sqrt(np.maximum((residuals**2).sum(0) / 6, 2))

    observed = group([1] * 7).flat[masks.z(own.parts.sum(0)).argmax()]
    peaks = np.array([group(signs).max() for signs in itertools.product([1, -1], repeat=7)])
    assert 1 / 128 < result.clusters.p_people[0] == np.mean(peaks >= observed - 1e-4)


def test_a_participants_own_z_has_unit_variance_however_long_the_session():
    result = classify(*joined(tables(anywhere, 3, 60), tables(anywhere, 3, 500, seed=1)), method="classic")
    spreads = result.leading.trust.maps.std((1, 2))
    assert (spreads[:3].mean(), spreads[3:].mean()) == pytest.approx((1, 1), abs=0.12)
