"""Bubble masks: the one function that builds them, for display and analysis alike."""

from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazemix.protocols.geometry import Box
from gazemix.stimuli.pictures import Picture

_FAR_SIGMAS = 6.0  # Beyond this a bubble is 0. Tiny floats would slow the matrix product down.


def bubble_profiles(centres: ArrayLike, length_px: int, cells: int, sigma_px: float) -> NDArray[np.float32]:
    """Return each bubble's Gaussian along one axis, sampled in `cells` equal cells: ... x bubbles x cells."""
    positions = (np.arange(cells, dtype=np.float32) + 0.5) * np.float32(length_px / cells)
    z = np.abs(positions - np.asarray(centres, np.float32)[..., None]) / np.float32(sigma_px)
    return np.exp(-0.5 * np.minimum(z, _FAR_SIGMAS) ** 2) * (z < _FAR_SIGMAS)


def bubble_mask(
    centres: ArrayLike, size: tuple[int, int], sigma_px: float, grid: tuple[int, int] | None = None
) -> NDArray[np.float32]:
    """Add unit-height Gaussians and clip at 1 (Gosselin & Schyns, 2001).

    Parameters
    ----------
    centres
        n x 2 positions (x, y) in image pixels; n may be 0. A stack of such arrays gives a stack of masks.
    size
        The picture's width and height.
    sigma_px
        A bubble's standard deviation.
    grid
        Columns and rows of a coarser mask over the same picture. By default, one cell per pixel.
    """
    points = np.asarray(centres, np.float32)
    points = points if points.ndim > 2 else points.reshape(-1, 2)
    columns, rows = grid or size
    down = bubble_profiles(points[..., 1], size[1], rows, sigma_px)
    mask = down.mT @ bubble_profiles(points[..., 0], size[0], columns, sigma_px)
    return np.minimum(mask, 1, out=mask)


def apply_mask(picture: Picture, mask: NDArray[np.float32], background: tuple[int, int, int]) -> Picture:
    """Show `picture` through `mask`: background + mask * (picture - background), rounded."""
    import cv2

    return cv2.blendLinear(picture, _plain(picture.shape, background), mask, 1 - mask)


@lru_cache(4)
def _plain(shape: tuple[int, ...], colour: tuple[int, int, int]) -> Picture:
    """Making this anew would take longer than the blend."""
    return np.full(shape, colour, np.uint8)


def box_density(box: Box, size: tuple[int, int], shape: tuple[int, ...]) -> NDArray[np.float64]:
    """Spread a sum of 1 evenly over a box on a picture of `size`, in a grid of `shape` (rows, columns)."""
    rows, columns = (
        np.diff(np.linspace(0, side, cells + 1).clip(low, high))
        for side, cells, low, high in zip(size[::-1], shape, box[1::-1], box[:1:-1], strict=True)
    )
    return np.outer(rows, columns) / (rows.sum() * columns.sum())
