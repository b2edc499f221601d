"""What difference in a weight a viewing design can detect, from simulated participants."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from gazemix.analysis.gaze.density import Density
from gazemix.analysis.gaze.trace import Floats
from gazemix.analysis.mixture.weights import LEVEL, Sample, Units, critical_t

POWER = 0.8
_STUDIES = 200


class Population:
    """People whose own weights scatter around `mean`, as a Dirichlet distribution.

    The higher the `concentration`, the more alike they are: a weight w has the standard deviation
    sqrt(w (1 - w) / (concentration + 1)). The `maps` share one grid.
    """

    def __init__(self, maps: Sequence[Density], mean: Sequence[float], concentration: float) -> None:
        cells = np.column_stack([density.ravel() for density in maps]).astype(np.float64)
        self._densities = cells / cells.mean(axis=0)
        self._cumulative = np.cumsum(cells / cells.sum(axis=0), axis=0)[:-1].T.copy()
        self._alpha = concentration * np.asarray(mean)

    def people(self, count: int, rng: np.random.Generator) -> Floats:
        """Draw participants x factors of weights."""
        return rng.dirichlet(self._alpha, count)

    def look(self, people: Floats, fixations: int, rng: np.random.Generator) -> Sample:
        """Draw about `fixations` fixations from each participant."""
        counts = rng.multinomial(rng.poisson(fixations, len(people)) + 1, people)
        cells = [
            np.searchsorted(c, rng.random(n))
            for c, n in zip(self._cumulative, counts.sum(axis=0), strict=True)
        ]
        who = np.concatenate([np.repeat(np.arange(len(people)), column) for column in counts.T])
        return Sample(self._densities[np.concatenate(cells)], Units(who, 0 * who, np.ones(len(who))))


def weight_spread(
    population: Population, participants: int, fixations: int, rng: np.random.Generator
) -> Floats:
    """Return the standard deviation of each fitted weight from one study to the next."""
    studies = (population.look(population.people(participants, rng), fixations, rng) for _ in range(_STUDIES))
    return np.std([study.weights for study in studies], axis=0, ddof=1)


def detectable_difference(spread: Floats, participants: int, comparisons: int = 1) -> Floats:
    """Return the difference between two groups of `participants` that is found with `POWER`."""
    freedom = 2 * participants - 2
    threshold = critical_t(freedom, 1 - (1 - LEVEL) / comparisons)
    return np.minimum(1, (threshold + stdtrit(freedom, POWER)) * np.sqrt(2) * spread)
