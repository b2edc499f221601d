"""From maps to all that a fit needs: each map's height at each fixation, and its mass around the one before."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gazemix.analysis.gaze.density import Density, Grid
from gazemix.analysis.gaze.trace import Flags, Floats, Indices
from gazemix.analysis.mixture.kernel import BASIS, FLAT, PRIOR, ZONES, Kernel, Saccades
from gazemix.analysis.mixture.weights import Sample, Units

ANY = ""  # The key of a map that serves every condition without one of its own.
# A factor's name, and its maps on one picture by the condition's value.
Column = tuple[str, Mapping[str, Density]]
_MOST_STEPS = 40
_SETTLED_NATS = 0.01


class Looks:
    """The fixations on one picture. `values` gives each one's condition, for the factors whose map depends on it."""

    def __init__(
        self, grid: Grid, xy: Floats, starts: Floats, values: Mapping[str, NDArray], extent_deg: float
    ) -> None:
        self.grid, self.xy, self._values = grid, xy, values
        self.saccades = Saccades(grid, starts, xy, extent_deg)

    def likelihood(self, columns: Sequence[Column]) -> tuple[Floats, NDArray[np.float32]]:
        """Return the `heights` and `reach` of a `Likelihood`."""
        maps, choice = self._choose(columns)
        reach = self.saccades.reach(self.saccades.coarse(maps))
        return self._heights(maps, choice), np.take_along_axis(reach, choice[..., None], axis=1)

    def densities(self, columns: Sequence[Column], kernel: Kernel) -> Floats:
        """Return fixations x columns under one kernel, as multiples of the uniform density."""
        maps, choice = self._choose(columns)
        gains = self.saccades.gains(self.saccades.coarse(maps), kernel)
        return self._heights(maps, choice) * np.take_along_axis(gains, choice, axis=1)

    def _choose(self, columns: Sequence[Column]) -> tuple[NDArray, Indices]:
        """Stack the maps, and give fixations x columns of positions in the stack. The last stands for no map."""
        maps: list[Density] = []
        choice = np.full((len(self.xy), len(columns)), -1)
        for column, (factor, own) in enumerate(columns):
            for value in sorted(own):
                choice[slice(None) if value == ANY else self._values[factor] == value, column] = len(maps)
                maps.append(own[value])
        return np.array([*maps, *[self.grid.uniform()] * int((choice < 0).any())]), choice

    def _heights(self, maps: NDArray, choice: Indices) -> Floats:
        heights = np.take_along_axis(self.grid.look_up(maps, self.xy).T, choice, axis=1)
        return np.where(choice < 0, np.nan, heights)


@dataclass(frozen=True)
class Likelihood:
    """Fixations under the factors' maps, before any kernel.

    `heights` is fixations x factors, as multiples of the uniform density, with NaN where a picture lacks a factor.
    `reach` is fixations x factors x zones, and `zones` says where each saccade landed. `amounts` are as in `Sample`.
    """

    heights: Floats
    reach: NDArray[np.float32]
    zones: Indices
    units: Units
    amounts: Floats | None = None

    @property
    def present(self) -> Flags:
        """Which factors have a map on at least one of the pictures."""
        return np.asarray(~np.isnan(self.heights).all(axis=0))

    def take(self, rows: Indices, columns: Indices | None = None) -> "Likelihood":
        """Return some fixations, under those of `columns` that any of them has."""
        columns = np.arange(self.heights.shape[1]) if columns is None else columns
        both = np.ix_(rows, columns[~np.isnan(self.heights[np.ix_(rows, columns)]).all(axis=0)])
        if self.heights.shape == (len(rows), both[1].size):
            return self
        amounts = None if self.amounts is None else self.amounts[both]
        return Likelihood(
            self.heights[both], self.reach[both], self.zones[rows], self.units.take(rows), amounts
        )

    def counted(self, counts: Floats) -> "Likelihood":
        return replace(self, units=replace(self.units, counts=counts))

    def densities(self, kernel: Kernel) -> Floats:
        """Return fixations x factors: each map's density, given the fixation before."""
        return (
            self.heights * kernel.heights[self.zones, None] / self._through(kernel.heights[:, None])[..., 0]
        )

    def sample(self, kernel: Kernel) -> Sample:
        """Return the fixations under a kernel, whose uncertainty then enters their intervals."""
        if kernel is FLAT:
            return Sample(self.heights, self.units, amounts=self.amounts)
        moments = self._through(kernel.heights[:, None] * np.column_stack([np.ones(len(BASIS)), BASIS]))
        slopes = BASIS.astype(np.float32)[self.zones, None] - moments[..., 1:] / moments[..., :1]
        densities = self.heights * kernel.heights[self.zones, None] / moments[..., 0]
        return Sample(densities, self.units, slopes, kernel.precision(self.units.counts.sum()), self.amounts)

    def fit_kernel(self, start: Kernel = FLAT) -> Kernel:
        """Fit a kernel together with one set of weights, by scoring steps. Without saccades it is flat."""
        if (self.zones == ZONES).all():
            return FLAT
        counts, best, step, parameters = self.units.counts, -np.inf, 0 * start.parameters, start.parameters
        kernel = start
        for _ in range(_MOST_STEPS):
            sample = self.sample(Kernel(parameters, 0 * PRIOR))
            value = counts @ np.log(sample.heights) - parameters @ PRIOR @ parameters / 2
            if not value > best:
                parameters = kernel.parameters + (step := step / 2)
                continue
            weights, scores = np.split(sample.scores, [len(sample.weights)], axis=1)
            gradient = counts @ scores - PRIOR @ parameters
            # What the weights can absorb says nothing about the kernel.
            weights = weights[:, sample.weights > 0]
            scores = scores - counts @ scores / counts.sum()
            absorbed = np.linalg.lstsq(weights.T * counts @ weights, weights.T * counts @ scores, rcond=1e-9)[
                0
            ]
            scores -= weights @ absorbed
            best, kernel = value, Kernel(parameters, scores.T * counts @ scores, counts.sum())
            step = np.linalg.solve(kernel.information + PRIOR, gradient)
            if step @ gradient < _SETTLED_NATS:
                break
            parameters = parameters + (step := step / max(1, np.abs(BASIS @ step).max() / 2))
        return kernel

    def _through(self, values: Floats) -> NDArray[np.float32]:
        """Sum zones x n `values` over each map's reach."""
        sums = self.reach.reshape(-1, ZONES + 1) @ values.astype(np.float32)
        return sums.reshape(*self.heights.shape, -1)
