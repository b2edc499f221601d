"""The metrics of saliency benchmarks, as the MIT/Tübingen benchmark and Follet et al.'s review define them."""

from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Pixels = tuple[NDArray[np.intp], NDArray[np.intp]]  # Rows and columns.
_EPSILON = 2.2204e-16
_FIXATED_SHARE = 0.2
_STRIP_PIXELS = 16_000
_SIDES: tuple[Literal["left", "right"], ...] = ("left", "right")


def pixels(xy: Floats) -> Pixels:
    """Return the pixels that hold these positions."""
    return xy[:, 1].astype(np.intp), xy[:, 0].astype(np.intp)


class Prediction:
    """One map, with the sorting and the moments that its metrics share."""

    def __init__(self, values: NDArray[np.floating]) -> None:
        self.values = values

    def auc(self, fixated: Pixels) -> float:
        """The share of all pixels that lie below a fixated one. Ties count half."""
        return _share_below(self._sorted, self.values[fixated])

    def auc_shuffled(self, fixated: Pixels, elsewhere: Pixels) -> float:
        """Like `auc`, against the places that were fixated on other pictures."""
        if not len(elsewhere[0]):
            return np.nan
        return _share_below(np.sort(self.values[elsewhere]), self.values[fixated])

    def auc_judd(self, fixated: Pixels) -> float:
        """The ROC area against unfixated pixels, with thresholds only at fixated values."""
        places, counts = np.unique(np.ravel_multi_index(fixated, self.values.shape), return_counts=True)
        if len(places) == self.values.size:
            return np.nan
        order = self.values.flat[places].argsort()
        hits, counts = self.values.flat[places[order]], counts[order]
        first, last = (np.searchsorted(hits, hits, side) for side in _SIDES)
        below, up_to = (np.searchsorted(self._sorted, hits, side) for side in _SIDES)
        below, up_to = below - first, up_to - last
        # Judd breaks ties with noise. On average that spreads tied fixations evenly among their equals.
        rank = below + (up_to - below) * (np.arange(len(hits)) - first + 1) / (last - first + 1)
        return _area(
            1 - rank / (self.values.size - len(places)), 1 - (counts.cumsum() - counts) / counts.sum()
        )

    def auc_borji(self, fixated: Pixels) -> float:
        """The ROC area with thresholds at tenths of the range: the mean of endless random draws of negatives."""
        low, high = float(self._sorted[0]), float(self._sorted[-1])
        thresholds = (low + (high - low) * np.arange(11) / 10).astype(self.values.dtype)
        negatives, positives = self._sorted, np.sort(self.values[fixated])
        return _area(
            *(1 - np.searchsorted(group, thresholds) / len(group) for group in (negatives, positives))
        )

    def auc_thresholded(self, human: Floats) -> float:
        """The ROC area for telling the top fifth of the human map from the rest."""
        hits = np.sort(self.values[human > _fixated_level(human)])
        if not len(hits):
            return np.nan
        # Among all pixels the hits meet each other too, and win half of those meetings.
        share = len(hits) / human.size
        return (_share_below(self._sorted, hits) - share / 2) / (1 - share)

    def nss(self, fixated: Pixels) -> float:
        """The mean z score at fixations, or 0 for a flat map."""
        return float(self._centred[fixated].mean()) / self._sd

    def nss_neighbourhood(self, fixated: Pixels, radius_px: float) -> float:
        """Like `nss`, with the mean over a disc around each fixation."""
        height, width = self.values.shape
        running = self._centred.cumsum(axis=1)
        sums, areas = np.zeros((2, len(fixated[0])))
        for step in range(-min(int(radius_px), height), min(int(radius_px), height) + 1):
            rows, reach = fixated[0] + step, int((radius_px**2 - step**2) ** 0.5)
            inside = (rows >= 0) & (rows < height)
            rows = rows * inside
            left, right = np.maximum(fixated[1] - reach, 0), np.minimum(fixated[1] + reach, width - 1)
            sums += inside * (running[rows, right] - running[rows, left] + self._centred[rows, left])
            areas += inside * (right - left + 1)
        return float((sums / areas).mean()) / self._sd

    def cc(self, human: Floats) -> float:
        """Pearson's correlation with the human map, or 0 if either is flat."""
        spread = np.vdot(human, human) / human.size - human.mean() ** 2
        return (
            float(np.vdot(self._centred, human) / human.size / self._sd / spread**0.5) if spread > 0 else 0.0
        )

    def sim(self, human: Floats) -> float:
        """The overlap of the two densities."""
        return sum(float(np.minimum(self._density(rows), human[rows]).sum()) for rows in self._strips)

    def kl(self, human: Floats) -> float:
        """The divergence of the prediction from the human map, in nats. Lower is better."""
        return sum(
            float(np.vdot(human[rows], np.log(_EPSILON + human[rows] / (self._density(rows) + _EPSILON))))
            for rows in self._strips
        )

    def information_gain(self, fixated: Pixels) -> float:
        """Bits per fixation gained over a uniform density."""
        return float(np.log2((self._density(fixated) + _EPSILON) * self.values.size).mean())

    @cached_property
    def _sorted(self) -> NDArray[np.floating]:
        return np.sort(self.values, axis=None)

    @cached_property
    def _centred(self) -> Floats:
        # Starting from one of its values leaves a flat map exactly flat.
        centred = np.subtract(self.values, self.values[0, 0], dtype=float)
        centred -= centred.mean()
        return centred

    @cached_property
    def _sd(self) -> float:
        return float(np.sqrt(np.vdot(self._centred, self._centred) / self.values.size)) or np.inf

    @cached_property
    def _strips(self) -> list[slice]:
        """Runs of rows that fit the processor's cache. Working through them spares whole copies of the map."""
        step = _STRIP_PIXELS // self.values.shape[1] + 1
        return [slice(top, top + step) for top in range(0, len(self.values), step)]

    @cached_property
    def _floor_and_mass(self) -> tuple[float, float]:
        floor = float(self.values.min(initial=0))
        return floor, sum(np.subtract(self.values[rows], floor, dtype=float).sum() for rows in self._strips)

    def _density(self, where: slice | Pixels) -> Floats:
        """Return a part of the map scaled to sum 1. One with negative values is first raised by its minimum."""
        floor, mass = self._floor_and_mass
        raised = np.subtract(self.values[where], floor, dtype=float)
        return raised / mass if mass else raised + 1 / self.values.size


def _fixated_level(human: Floats) -> float:
    """Return the level that a fifth of the human map exceeds, or 0 if less of it was seen at all."""
    count = human.size - int((1 - _FIXATED_SHARE) * (human.size - 1))
    # A rough floor spares the partition most of the map, and the zeros, which would slow it thirtyfold.
    for floor in np.quantile(human[::8, ::8], 0.95 - _FIXATED_SHARE), 0:
        if len(above := human[human > floor]) >= count:
            return np.partition(above, -count)[-count]
    return 0


def _share_below(ascending: NDArray, values: NDArray) -> float:
    below = np.searchsorted(ascending, values)
    up_to = below + (ascending.take(below, mode="clip") == values)
    tied = ascending.take(up_to, mode="clip") == values  # Only these need a second search.
    up_to[tied] = np.searchsorted(ascending, values[tied], "right")
    return float((below + up_to).mean() / 2 / len(ascending))


def _area(false_alarms: Floats, hits: Floats) -> float:
    """Integrate an ROC curve, given from its lowest threshold to its highest."""
    return float(-np.trapezoid(np.r_[1, hits, 0], np.r_[1, false_alarms, 0]))
