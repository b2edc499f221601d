"""The part of `pilot` that says what difference in a weight the viewing design can detect."""

from collections import Counter
from math import comb
from pathlib import Path

import numpy as np
import pandas as pd

from gazemix.analysis.io.output import write_csv
from gazemix.analysis.mixture.planning import POWER, Population, detectable_difference, weight_spread
from gazemix.analysis.mixture.weights import FEWEST_PARTICIPANTS
from gazemix.analysis.report.page import Section, Table, Text
from gazemix.experiments.tasks.session import SessionState
from gazemix.experiments.tasks.viewing_plan import plan_viewing
from gazemix.protocols.study.model import Study
from gazemix.workflows.planning.planted import Truth

_FIXATIONS_PER_S = 3
_CONCENTRATIONS = {
    "alike": 40.0,
    "varied": 10.0,
}  # A weight of 0.3 varies between people by 0.07, or by 0.14.
_SIZES = (10, 20, 40, 80)
_MOST_FIXATIONS = 300  # Past this many from one person, more hardly help.


def viewing_power_section(study: Study, out: Path) -> Section:
    """Simulate the study's first picture, and write `viewing_power.csv`. The first block is the recommendation."""
    task = study.settings.viewing
    assert task is not None
    plans = [plan_viewing(SessionState(study.settings, study.pictures, 0, group)) for group in task.groups]
    views = [{(each.picture, each.question): each for each in plan if each.phase == "main"} for plan in plans]
    seen = Counter(condition for own in views for condition in own)
    view = min(next(filter(None, views)).values(), key=lambda each: each.picture)
    planned = max(FEWEST_PARTICIPANTS, seen[view.picture, view.question] * task.participants_per_group)
    fixations = int(
        np.clip(
            (view.exposure_s or study.settings.simulation.answer_s) * _FIXATIONS_PER_S - 1, 1, _MOST_FIXATIONS
        )
    )
    truth = Truth(study)
    maps, weights = truth.factors(view.picture, view.placement), truth.weights(view.picture, view.question)
    mean = np.array([weights[name] for name in maps])
    pairs = sum(comb(questions, 2) for questions in Counter(picture for picture, _ in seen).values())
    comparisons = max(1, pairs) * len(maps)
    rng = np.random.default_rng(study.settings.seed)
    rows = []
    for people, concentration in _CONCENTRATIONS.items():
        population = Population(list(maps.values()), (mean / mean.sum()).tolist(), concentration)
        spread = weight_spread(population, _SIZES[1], fixations, rng)
        for size in sorted({*_SIZES, planned}):
            found = (
                detectable_difference(spread * np.sqrt(_SIZES[1] / size), size, n) for n in (1, comparisons)
            )
            rows += [(name, size, people, *values) for name, *values in zip(maps, *found, strict=True)]
    table = pd.DataFrame(
        rows, columns=["factor", "participants", "people", "planned_contrast", "all_contrasts"]
    )
    write_csv(table, out / "viewing_power.csv", digits=3)
    factor = "semantic" if "semantic" in maps else "centrality"
    shown = table[table["factor"] == factor].sort_values("participants")
    single, corrected = (
        shown.loc[shown["participants"] == planned, ["planned_contrast", "all_contrasts"]].to_numpy().T
    )
    return Section(
        "Viewing power",
        [
            Text(
                f"With {planned} viewers in each condition, one planned contrast detects a difference of "
                f"{single.min():.2f} to {single.max():.2f} in the {factor} weight, {POWER:.0%} of the time. "
                f"Corrected for all {comparisons} contrasts of tasks, it takes {corrected.min():.2f} to "
                f"{corrected.max():.2f}. Halving that takes four times the viewers."
            ),
            Table(shown, f"The smallest detectable difference in the {factor} weight.", "viewing_power.csv"),
            Text(
                f"This assumes two separate groups with {fixations} fixations from each viewer on {view.picture}, and "
                "the weights of [simulation]. A weight of 0.3 varies by 0.07 among people who are alike, and by 0.14 "
                "among varied ones. The same people in both conditions, or a fit across several pictures, do better.",
                "note",
            ),
        ],
    )
