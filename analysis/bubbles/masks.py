"""What each trial revealed, as a matrix over a coarse grid, with the amount revealed taken out."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from gazemix.analysis.bubbles.trials import Trials
from gazemix.protocols.errors import GazemixError
from gazemix.stimuli.masks import bubble_mask, bubble_profiles

Plane = NDArray[np.float32]

_MOST_CELLS = 12_000
_MOST_ENTRIES = 250_000_000  # Of the matrix: 1 GB.
_FEWEST_CELLS_ACROSS = 16
_CHUNK_ENTRIES = 500_000  # Work goes in pieces that fit the processor's cache.
_WIDEST_BLOB = 0.3  # Its standard deviation, over the square root of the area searched.
_SHARP_PX = 0.1  # Stands for no blur. Less would magnify the rounding of positions.
_RARELY_SHOWN = 0.1  # Of the usual exposure. Such places are not searched.


@dataclass(frozen=True)
class MaskGrid:
    """Equal cells over a picture of `size`. Masks are smooth, so cells as wide as `sigma_px` lose nothing."""

    size: tuple[int, int]
    columns: int
    rows: int
    sigma_px: float

    @property
    def cell_area_px(self) -> float:
        return self.size[0] * self.size[1] / (self.columns * self.rows)

    def kernels(self, sigma_px: float, size: tuple[int, int] | None = None) -> tuple[Plane, Plane]:
        """Return the matrices that blur cells onto `size` cells, by default the same: `down @ plane @ across.T`."""
        down, across = (
            bubble_profiles(
                (np.arange(cells) + 0.5) * length / cells, length, new, max(sigma_px, _SHARP_PX)
            ).T
            for length, cells, new in zip(
                self.size[::-1],
                (self.rows, self.columns),
                (size or (self.columns, self.rows))[::-1],
                strict=True,
            )
        )
        return down / down.sum(1).max(), across / across.sum(1).max()

    def blur(self, planes: Plane, sigma_px: float, size: tuple[int, int] | None = None) -> Plane:
        """Blur ... x rows x columns, with zeros beyond the picture, and resample to `size` cells."""
        down, across = self.kernels(sigma_px, size)
        return down @ planes @ across.T

    def enlarge(self, plane: Plane) -> Plane:
        """Interpolate a smooth plane to the picture's pixels."""
        return cv2.resize(plane, self.size, interpolation=cv2.INTER_LANCZOS4)


@dataclass(frozen=True)
class MaskMatrix:
    """The masks, and the blobs in which an effect is sought: a Gaussian of each width at each searched cell.

    Row i of `matrix` is the mask of trial `order[i]`. Rows are sorted by their number of bubbles.
    """

    grid: MaskGrid
    order: NDArray[np.intp]
    matrix: Plane  # Trials x cells.
    visible: Plane  # Each mask's mean, in running order.
    exposure: Plane  # The mean mask: rows x columns.
    searched: NDArray[np.bool_]
    widths_px: tuple[float, ...]  # Of a blob as the bubbles blur it. The first is a bubble's own.
    down: Plane  # Widths x rows x rows.
    across: Plane  # Widths x columns x columns.
    norms: Plane  # The length of each blob's regressor: widths x rows x columns.
    twin_overlap: Plane  # Its correlation with its left-right mirror image's.

    @property
    def extent_px(self) -> float:
        """The square root of the area searched."""
        return math.sqrt(self.searched.sum() * self.grid.cell_area_px)

    def searched_px(self) -> NDArray[np.bool_]:
        """Return `searched` at the picture's size."""
        return (
            cv2.resize(self.searched.astype(np.uint8), self.grid.size, interpolation=cv2.INTER_NEAREST_EXACT)
            > 0
        )

    def project(self, scores: NDArray) -> Plane:
        """Sum the masks, weighted by ... x trials scores in running order: ... x rows x columns."""
        total = scores[..., self.order].astype(np.float32) @ self.matrix
        return total.reshape(*scores.shape[:-1], *self.searched.shape)

    def z(self, plane: Plane) -> Plane:
        """Turn the projection of unit-variance scores into each blob's z: widths x rows x columns."""
        return np.divide(self.down @ plane @ self.across, self.norms, dtype=np.float32)


def mask_matrix(trials: Trials, region: NDArray[np.bool_] | None = None, *, model: bool = True) -> MaskMatrix:
    """Rebuild the masks. The `model` method evens out their noise and has several widths; the classic has one."""
    grid = _choose_grid(trials)
    counts = trials.counts
    order = np.argsort(counts, kind="stable")
    matrix = _masks(trials, order, grid)
    exposure = matrix.mean(0).reshape(grid.rows, grid.columns)
    searched = _searched(exposure, region, grid)
    visible = matrix.mean(1)

    # A mask's variance grows with its bubbles, while each of them counts for less in the answer.
    weight = (np.maximum(counts[order], 1) ** (-0.5 if model else 0.0)).astype(np.float32)[:, None]
    amounts = np.column_stack([np.ones(len(trials)), counts[order], visible]) * weight
    matrix *= weight
    basis = orthonormal(amounts).astype(np.float32)
    explained = basis.T @ matrix
    for rows in chunks(*matrix.shape):
        matrix[rows] -= basis[rows] @ explained

    widths = _widths(grid.sigma_px, searched.sum() * grid.cell_area_px) if model else (grid.sigma_px,)
    kernels = [grid.kernels(math.sqrt(width**2 - grid.sigma_px**2)) for width in widths]
    down, across = (np.stack(axis) for axis in zip(*kernels, strict=True))
    norms, overlap = _norms(matrix, down, across, searched)
    visible = visible[np.argsort(order)]
    return MaskMatrix(grid, order, matrix, visible, exposure, searched, widths, down, across, norms, overlap)


def orthonormal(columns: NDArray) -> NDArray[np.float64]:
    """Return an orthonormal basis of some columns, any of which may repeat the others or be zero."""
    lengths = np.linalg.norm(columns, axis=0)
    basis, strength, _ = np.linalg.svd(columns / np.where(lengths > 0, lengths, 1), full_matrices=False)
    return basis[:, strength > 1e-4]


def _choose_grid(trials: Trials) -> MaskGrid:
    width, height = trials.size
    most_cells = min(_MOST_CELLS, _MOST_ENTRIES / len(trials))
    cell = min(trials.sigma_px, max(width, height) / _FEWEST_CELLS_ACROSS)
    cell = max(cell, math.sqrt(width * height / most_cells), 1)
    # A bubble much smaller than a cell could fall between the cells' centres, so it is widened.
    return MaskGrid(
        trials.size, math.ceil(width / cell), math.ceil(height / cell), max(trials.sigma_px, cell / 2)
    )


def chunks(length: int, entries_each: int) -> Iterator[slice]:
    step = max(1, _CHUNK_ENTRIES // entries_each)
    return (slice(start, min(start + step, length)) for start in range(0, length, step))


def _masks(trials: Trials, order: NDArray[np.intp], grid: MaskGrid) -> Plane:
    counts = trials.counts[order]
    centres = trials.centres[np.argsort(np.argsort(order)[trials.owner], kind="stable")]
    matrix = np.empty((len(trials), grid.rows, grid.columns), np.float32)
    taken = 0
    for count, first, alike in zip(*np.unique(counts, return_index=True, return_counts=True), strict=True):
        stack = centres[taken : taken + count * alike].reshape(alike, count, 2)
        taken += count * alike
        for part in chunks(alike, matrix[0].size + count * (grid.rows + grid.columns)):
            matrix[first:][part] = bubble_mask(
                stack[part], grid.size, grid.sigma_px, (grid.columns, grid.rows)
            )
    return matrix.reshape(len(trials), -1)


def _searched(exposure: Plane, region: NDArray[np.bool_] | None, grid: MaskGrid) -> NDArray[np.bool_]:
    smooth = grid.blur(exposure, grid.sigma_px)
    searched = smooth > _RARELY_SHOWN * (smooth**2).sum() / smooth.sum()
    if region is not None:
        covered = cv2.resize(region.astype(np.float32), exposure.shape[::-1], interpolation=cv2.INTER_AREA)
        searched &= covered > covered.max() / 2
    if not searched.any():
        raise GazemixError(
            "--region: no bubbles fall in the region. It must be white where the map is wanted, on black."
        )
    return searched


def _widths(sigma_px: float, area_px: float) -> tuple[float, ...]:
    half_octaves = math.floor(2 * math.log2(_WIDEST_BLOB * math.sqrt(area_px) / sigma_px))
    return tuple(sigma_px * 2 ** (step / 2) for step in range(max(half_octaves, 1) + 1))


def _norms(matrix: Plane, down: Plane, across: Plane, searched: NDArray[np.bool_]) -> tuple[Plane, Plane]:
    power, shared = np.zeros((2, len(down), *searched.shape), np.float32)
    for rows in chunks(*matrix.shape):
        planes = np.ascontiguousarray(matrix[rows].T).reshape(*searched.shape, -1)
        for width, blobs in enumerate(blur_stack(planes, down, across)):
            power[width] += np.vecdot(blobs, blobs)
            shared[width] += np.vecdot(blobs, blobs[:, ::-1])
    # A place that was hardly ever shown would get a wild z from a single trial.
    floor = 0.1 * np.median(power[:, searched], axis=1)[:, None, None] + np.float32(1e-6)
    norms = np.sqrt(np.maximum(power, floor))
    return norms, shared / (norms * norms[..., ::-1])


def blur_stack(planes: Plane, down: Plane, across: Plane) -> Iterator[Plane]:
    """Yield rows x columns x n planes at each width. With n last, each blur is a few large products."""
    yield planes
    for vertical, horizontal in zip(down[1:], across[1:], strict=True):
        yield horizontal @ (vertical @ planes.reshape(len(planes), -1)).reshape(planes.shape)
