"""Which conditions are compared, and the test of the difference between their weights."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import stdtr

from gazemix.analysis.dataset import split
from gazemix.analysis.gaze.trace import Floats, Indices
from gazemix.analysis.mixture.weights import (
    FEWEST_PICTURES,
    LEVEL,
    Sample,
    Units,
    critical_t,
    sampling_variance,
)

MOST_LEVELS = 12  # Beyond this, all pairs of a column's values would be too many to read or to correct for.
ACROSS = ", across images"
THESE_PICTURES = "on these pictures"
FEWEST_OWN_PICTURES = 3  # Where the sides have different pictures, those are a sample from this many on.
_UNLIKE = 1.1  # The ratio from which two sides' trials, or their saccades, count as different in length.
_FIRMLY_ZERO = 2.0  # Standard errors below 0, from which a weight would not leave 0 in another sample.


@dataclass(frozen=True)
class Comparison:
    """Two values of one column, with the other columns, but for the picture, held at `within`.

    `rows` are the sides' fixations, on the pictures that both have if there are any. They are contrasted on each of
    `pictures`, and all together if there is a `family` for that.
    """

    column: str
    within: Mapping[str, str]
    values: tuple[str, str]
    rows: tuple[Indices, Indices]
    pictures: tuple[str, ...]
    family: str


def plan_comparisons(table: pd.DataFrame, by: Sequence[str], also: Sequence[str]) -> Iterator[Comparison]:
    """Pair the conditions that differ in one column. Those in `also` do not divide the conditions."""
    codes, names = pd.factorize(table["image"])
    for column in dict.fromkeys([*(name for name in by if name != "participant"), *also]):
        values, each = table[column].to_numpy(), column in by and "image" in by and column != "image"
        family = column if column in by and not each else column + ACROSS
        for within, rows in split(table, [other for other in by if other not in (column, "image")]):
            levels = sorted(set(values[rows]))
            for pair in combinations(levels if len(levels) <= MOST_LEVELS else [], 2):
                first, second = (rows[values[rows] == value] for value in pair)
                if len(shared := np.intersect1d(codes[first], codes[second])):
                    first, second = (side[np.isin(codes[side], shared)] for side in (first, second))
                    together = len(shared) > each
                else:
                    fewest = min(len(set(codes[side])) for side in (first, second))
                    together = family == column or fewest >= FEWEST_OWN_PICTURES
                pictures = tuple(names[shared]) if each else ()
                if together or pictures:
                    yield Comparison(column, within, pair, (first, second), pictures, family * together)


def unlike(first: float, second: float) -> bool:
    return bool(max(first, second) > _UNLIKE * min(first, second))


def same_stretch(indices: Sequence[Floats]) -> list[Floats] | None:
    """Return how much each side's fixations must count for both to cover the same stretch of viewing.

    Early fixations differ from late ones, so a side with shorter trials would seem to attend to other things.
    `indices` give each fixation's place in its trial. Where the trials are about as long, return None.
    """
    places = [np.searchsorted(np.unique(np.concatenate(indices)), side) for side in indices]
    if not unlike(*(side.mean() + 1 for side in places)):
        return None
    counts = np.array([np.bincount(side, minlength=max(map(np.max, places)) + 1) for side in places])
    lasting = counts / counts.max(axis=1, keepdims=True)  # The share of trials that get so far.
    common = lasting.min(axis=0)
    return (
        [common[side] / own[side] for side, own in zip(places, lasting, strict=True)]
        if common.any()
        else None
    )


@dataclass(frozen=True)
class Difference:
    """The weights of some factors on each side, and the standard errors and freedom of their differences."""

    first: Floats
    second: Floats
    se: Floats
    df: Floats

    @property
    def p(self) -> Floats:
        """Two-sided, uncorrected."""
        return 2 * stdtr(self.df, -np.abs(self.first - self.second) / self.se)

    def interval(self, comparisons: int = 1) -> Floats:
        """Return the lower and upper ends of intervals that hold together for all `comparisons` (Bonferroni)."""
        margin = critical_t(self.df, 1 - (1 - LEVEL) / comparisons) * self.se
        return np.clip(self.first - self.second + [-margin, margin], -1, 1)


def design_of(first: Units, second: Units) -> str:
    """Say if the sides have the same participants, others, or some of each."""
    both = len(np.intersect1d(first.people, second.people))
    alone = first.sizes["participants"] + second.sizes["participants"] - 2 * both
    return "between" if not both else "mixed" if alone else "within"


def samples_pictures(first: Units, second: Units) -> bool:
    """Tell if the pictures are enough to count as a sample. If not, a contrast holds for them alone."""
    apart = not len(np.intersect1d(first.pictures, second.pictures))
    return min(first.sizes["pictures"], second.sizes["pictures"]) >= (
        FEWEST_OWN_PICTURES if apart else FEWEST_PICTURES
    )


def contrast(first: Sample, second: Sample, shared: tuple[Indices, Indices]) -> Difference:
    """Compare the weights of the factors that both sides have, which `shared` picks on each.

    A factor that only one side has stays in that side's fit: without it, its gaze would pass for a rise in the others.
    """
    weights = first.weights[shared[0]], second.weights[shared[1]]
    if first.units.obstacle or second.units.obstacle:
        return Difference(*weights, *np.full((2, len(shared[0])), np.nan))
    over_pictures = samples_pictures(first.units, second.units)
    sides = [
        (sample.units, sign * _influence(sample, over_pictures)[:, own])
        for sign, sample, own in zip((1, -1), (first, second), shared, strict=True)
    ]
    variance, freedom = sampling_variance(sides, over_pictures)
    # No weight is known better than to one fixation, even where nobody looked at the map.
    return Difference(*weights, np.sqrt(variance + 1 / min(len(each) for _, each in sides) ** 2), freedom)


def _influence(sample: Sample, over_pictures: bool) -> Floats:
    """A weight near 0 is taken as free to pass it, which errs on the safe side. One that is firmly at 0 is held."""
    influence = sample.influence()
    error = np.sqrt(sampling_variance([(sample.units, influence)], over_pictures)[0])
    held = (sample.weights == 0) & (influence.sum(axis=0) < -_FIRMLY_ZERO * error)
    return sample.influence(held) if held.any() else influence
