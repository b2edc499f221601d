"""Simulated Bubbles studies with a known truth, for the other Bubbles benchmarks."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazemix.analysis.bubbles.logs import trials_from_records
from gazemix.analysis.bubbles.trials import Trials
from gazemix.experiments.simulation.bubbles_observer import BubblesObserver
from gazemix.experiments.simulation.display import Observer
from gazemix.protocols.study.bubbles import Condition
from gazemix.protocols.study.loading import load_study
from gazemix.protocols.study.model import Study
from gazemix.workflows.lab.new import new_study
from gazemix.workflows.planning.rehearsal import rehearse

CONDITION = Condition(pair="hatchback", question="sport")
FULL_HD, FULL_HD_SIGMA_PX = (1920, 1080), 32  # A bubble of 1 degree on a usual screen.


@contextmanager
def example_study() -> Iterator[Study]:
    """Yield the ready-made Bubbles study."""
    with tempfile.TemporaryDirectory() as folder:
        yield load_study(new_study(Path(folder), "bubbles"))


def users_of(
    template: NDArray[np.float32], study: Study, variation: float = 0.15
) -> Callable[[int], Observer]:
    """Return a maker of observers whose evidence is what the mask reveals of `template`."""
    settings = study.settings.simulation.model_copy(update={"variation": variation})
    return lambda seed: BubblesObserver({CONDITION.pair: template}, settings, seed)


def run_study(
    study: Study, observer: Callable[[int], Observer], number: int, people: int, trials: int
) -> Trials:
    """Run the real task, with its live staircase. Each `number` has participants of its own."""
    first = 1000 * (number + 1)
    return trials_from_records(rehearse(study, CONDITION, observer, range(first, first + people), trials))


def write_full_hd_tables(folder: Path, trials: int, groups: int = 1) -> None:
    """Write `trials.csv` and `bubbles.csv` of ten people who use one place, with an eighth of the picture shown."""
    rng = np.random.default_rng(trials)
    owner = np.repeat(np.arange(trials), rng.integers(25, 65, trials))
    centres = (rng.random((len(owner), 2)) * FULL_HD).round(2)
    nearness = np.exp(-((centres - (700, 400)) ** 2).sum(1) / (2 * (2 * FULL_HD_SIGMA_PX) ** 2))
    impression = 0.3 + np.bincount(owner, nearness) + rng.normal(size=trials)
    table = {
        "trial_id": np.arange(trials),
        "participant": np.arange(trials) * 10 // trials,
        "group": np.arange(trials) % groups,
        "correct": (impression > 0).astype(int),
        "rt_s": rng.lognormal(-0.2 * np.abs(impression), 0.3).round(3),
    }
    pd.DataFrame(table).to_csv(folder / "trials.csv", index=False)
    pd.DataFrame(centres, pd.Index(owner, name="trial_id"), ["x", "y"]).to_csv(folder / "bubbles.csv")
