"""Densities over a picture, which are arrays that cover it exactly and sum to 1, and those that fixations make."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from gazemix.analysis.gaze.trace import Flags, Floats, Indices
from gazemix.stimuli.pictures import resize

Density = NDArray[np.floating]
Cells = tuple[Indices, Indices]  # Rows and columns.
OBSERVER_BLURS_DEG = (0.5, 1.0, 2.0)
_CELLS_PER_DEGREE = 4
_FEWEST_CELLS, _MOST_CELLS = 64, 256  # Along the longer side.
_MOST_FOLDS = 20  # More participants than this are left out in groups.


@dataclass(frozen=True)
class Grid:
    """The cells of a picture's maps. `size` is its width and height in pixels.

    `longest` sets the number of cells along the longer side. By default there are four to a degree.
    """

    size: tuple[int, int]
    ppd: float
    longest: int | None = None

    @cached_property
    def cells(self) -> tuple[int, int]:
        """Columns and rows."""
        longer = max(self.size)
        wanted = self.longest or min(_MOST_CELLS, max(_FEWEST_CELLS, longer / self.ppd * _CELLS_PER_DEGREE))
        scale = min(1, wanted / longer)
        return max(1, round(self.size[0] * scale)), max(1, round(self.size[1] * scale))

    @cached_property
    def cells_per_degree(self) -> float:
        return self.ppd * max(self.cells) / max(self.size)

    def uniform(self) -> Density:
        return normalise(np.ones(self.cells[::-1], np.float32))

    def resample(self, values: NDArray) -> Density:
        """Bring a map of any resolution onto the grid, without normalising it."""
        return resize(values.astype(np.float32, copy=False), self.cells)

    def blur(self, values: Density, sigma_deg: float) -> Density:
        """Widen a map. Borders reflect, so that widening adds no centre bias."""
        sigma = min(sigma_deg * self.cells_per_degree, max(self.cells))
        return cv2.GaussianBlur(values, (0, 0), sigma, borderType=cv2.BORDER_REFLECT) if sigma else values

    def cells_of(self, xy: Floats) -> Cells:
        """Return the cell of each position, or the nearest one for a position off the picture."""
        column, row = (
            (xy * np.divide(self.cells, self.size)).clip(0, np.subtract(self.cells, 1)).astype(np.intp).T
        )
        return row, column

    def look_up(self, density: Density, xy: Floats) -> Floats:
        """Return the density at each position as a multiple of the uniform one. Leading axes are kept."""
        return density[..., *self.cells_of(xy)].astype(np.float64) * np.prod(self.cells)

    def fixation_map(self, xy: Floats, sigma_deg: float, counts: Floats | None = None) -> Density:
        """Return the density of some fixations, each blurred by a Gaussian."""
        sigma = sigma_deg * self.cells_per_degree
        return fixation_map(self.cells_of(xy), self.cells[::-1], sigma, counts).astype(np.float32)


def normalise(values: NDArray) -> Density:
    """Scale a non-negative map to sum 1."""
    return values / float(values.sum(dtype=np.float64))


def fixation_map(
    fixated: Cells, shape: tuple[int, ...], sigma: float, counts: Floats | None = None
) -> Floats:
    """Count fixations and blur them as `scipy.ndimage.gaussian_filter` would. The result sums to 1."""
    (rows, row_of), (columns, column_of) = (np.unique(axis, return_inverse=True) for axis in fixated)
    shares = np.zeros((len(rows), len(columns)))
    np.add.at(shares, (row_of, column_of), 1 / len(row_of) if counts is None else counts / counts.sum())
    return _profiles(shape[0], sigma)(rows).T @ shares @ _profiles(shape[1], sigma)(columns)


def other_observers(
    grid: Grid, xy: Floats, people: Indices, counts: Floats
) -> Iterator[tuple[Flags, Density]]:
    """Yield which fixations are one participant's, and the density of all the others' at each of three blurs."""
    folds = np.unique(people, return_inverse=True)[1] % _MOST_FOLDS
    rows, columns = grid.cells_of(xy)
    down, across = (
        np.array(
            [_profiles(length, blur * grid.cells_per_degree)(cells) for blur in OBSERVER_BLURS_DEG],
            np.float32,
        )
        for cells, length in ((rows, grid.cells[1]), (columns, grid.cells[0]))
    )
    down = (down * counts[:, None].astype(np.float32)).transpose(0, 2, 1)
    everyone = down @ across
    for fold in range(folds.max() + 1) if folds.any() else ():
        own = folds == fold
        yield own, np.maximum(everyone - down[..., own] @ across[:, own], 0) / np.float32(counts[~own].sum())


@lru_cache(64)
def _profiles(length: int, sigma: float) -> Callable[[Indices], Floats]:
    """Return what gives a Gaussian on each of some cells, cut at four sigmas and reflected at both ends."""
    radius = int(4 * sigma + 0.5)
    offsets = np.arange(-radius, radius + 1)
    taps = np.exp(-0.5 * (offsets / (sigma or 1)) ** 2)
    # Reflection makes the axis periodic over twice its length.
    period = np.bincount(offsets % (2 * length), taps / taps.sum(), 2 * length).astype(float)
    shifted = np.lib.stride_tricks.sliding_window_view(np.tile(period, 2), length)
    return lambda centres: shifted[2 * length - centres] + shifted[centres + 1]
