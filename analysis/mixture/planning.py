"""What difference in a weight a viewing design can detect."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from gazemix.analysis.gaze.density import Density, Grid
from gazemix.analysis.gaze.trace import Floats
from gazemix.analysis.mixture.likelihood import ANY, Likelihood, Looks
from gazemix.analysis.mixture.tuning import Tuning
from gazemix.analysis.mixture.weights import LEVEL, Units, critical_t

POWER = 0.8


def fixation_variance(
    grid: Grid, maps: Sequence[Density], starts: Floats, xy: Floats
) -> tuple[Floats, Floats]:
    """Fit a long run of fixations. Return the weights, and the variance of each if it rested on one fixation."""
    looks = Looks(grid, xy, starts, {}, max(grid.size) / grid.ppd)
    heights, reach = looks.likelihood([("", Tuning()({ANY: density}, grid)) for density in maps])
    nobody = np.zeros(len(xy), np.intp)
    likelihood = Likelihood(heights, reach, looks.saccades.zones, Units(nobody, nobody, np.ones(len(xy))))
    sample = likelihood.sample(likelihood.fit_kernel())
    return sample.weights, len(xy) * (sample.influence() ** 2).sum(axis=0)


@dataclass(frozen=True)
class TwoConditions:
    """A contrast: the `viewers` and `pictures` of each side, and the `fixations` of one view.

    `people_sd` is how much a weight differs between people. Where the same people are on both sides, half of that
    variance is taken to cancel. `pictures_sd` is how much the contrast would differ on other pictures.
    """

    viewers: int
    fixations: float
    people_sd: Floats
    pictures: int = 1
    pictures_sd: float = 0
    same_people: bool = False

    def detectable(self, variance: Floats, comparisons: int = 1) -> Floats:
        """Return the difference that is found with `POWER`, given each weight's `fixation_variance`."""
        people = self.people_sd**2 / (1 + self.same_people) + variance / (self.fixations * self.pictures)
        by_people, by_pictures = 2 * people / self.viewers, self.pictures_sd**2 / self.pictures
        doubt = by_people**2 / ((self.viewers - 1) * (2 - self.same_people)) + by_pictures**2 / max(
            1, self.pictures - 1
        )
        freedom = (by_people + by_pictures) ** 2 / doubt
        threshold = critical_t(freedom, 1 - (1 - LEVEL) / comparisons)
        return np.minimum(1, (threshold + stdtrit(freedom, POWER)) * np.sqrt(by_people + by_pictures))
