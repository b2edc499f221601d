"""The difference that `pilot` calls detectable is detected about four times in five."""

import numpy as np
import pandas as pd
import pytest

from gazemix.analysis.gaze.density import Grid, normalise
from gazemix.analysis.mixture.contrasts import contrast
from gazemix.analysis.mixture.planning import TwoConditions, fixation_variance
from gazemix.analysis.mixture.weights import Sample, Units
from gazemix.protocols.study.loading import load_study
from gazemix.workflows.planning.viewing_power import viewing_power_section
from support.fixations import Population, blob, draw_points

GRID = Grid((64, 48), 2)
MAPS = [np.ones((48, 64)), blob(16, 16, 5, GRID.size)]


@pytest.mark.parametrize(("pictures", "pictures_sd"), [(1, 0), (6, 0.08)])
def test_the_detectable_difference_is_detected_four_times_in_five(rng, pictures, pictures_sd):
    xy = draw_points(sum(map(normalise, MAPS)), 4000, rng)
    _, variance = fixation_variance(GRID, [normalise(each).astype("f4") for each in MAPS], xy * np.nan, xy)
    step = TwoConditions(12, 25, np.full(2, 0.1), pictures, pictures_sd).detectable(variance)[1]
    population = Population(MAPS, [0.5, 0.5], 1)

    def side(mean, first_person):
        people = rng.normal(mean, 0.1, 12)
        shares = (people + rng.normal(0, pictures_sd / 2**0.5, (pictures, 1))).clip(0, 1)
        views = [population.look(np.column_stack([1 - own, own]), 24, rng) for own in shares]
        who = np.concatenate([each.units.people for each in views]) + first_person
        where = np.repeat(range(pictures), [len(each.densities) for each in views])
        return Sample(np.vstack([each.densities for each in views]), Units(who, where, np.ones(len(who))))

    both = np.arange(2), np.arange(2)
    found = [
        contrast(side(0.5 - step / 2, 0), side(0.5 + step / 2, 12), both).p[1] < 0.05 for _ in range(200)
    ]
    assert np.mean(found) == pytest.approx(0.8, abs=0.09)


def test_the_pilots_table_follows_the_design(study_folder, tmp_path):
    viewing_power_section(load_study(study_folder), tmp_path)
    table = (
        pd.read_csv(tmp_path / "viewing_power.csv")
        .query("factor == 'semantic'")
        .set_index(["people", "participants"])
    )
    # People alone: a weight of 0.45 varies by 0.15, so two groups of 20 detect (2.02 + 0.85) x 0.15 x sqrt(2 / 20).
    assert (
        0.136 < table["planned_contrast"]["varied", 20] < 2 * 0.136
    )  # Two dozen fixations each add about as much.
    assert table["planned_contrast"]["varied", 80] == pytest.approx(
        table["planned_contrast"]["varied", 20] / 2, rel=0.04
    )
    assert (table["across_pictures"] < table["planned_contrast"]).all()
    assert (table["across_pictures_corrected"] > 1.2 * table["across_pictures"]).all()
