"""The significant regions of a map, and what each of them rests on."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from gazemix.analysis.bubbles.masks import MaskMatrix, Plane
from gazemix.analysis.bubbles.permutation import NullPeaks

Basis = Literal["accuracy", "accuracy and speed", "speed alone"]

_CHANCE_Z = 2.0  # Chance seldom lifts one z above this,
_CHANCE_PEAK_Z = 3.0  # or the highest in a region above this.
_SPEED_LEAD_Z = 1.5
_CLEAR_MARGIN_Z = 1.0


@dataclass(frozen=True)
class Region:
    """A connected area above the threshold, with its peak in image pixels and that peak's corrected p-value."""

    x: float
    y: float
    area_px: int
    p: float
    z: float
    z_accuracy: float
    rests_on: Basis


def find_regions(
    masks: MaskMatrix,
    z: Plane,
    parts: tuple[Plane, Plane] | None,
    null: NullPeaks,
    alpha: float,
    allowed: NDArray[np.bool_],
    *,
    broad_first: bool,
) -> tuple[list[Region], NDArray[np.bool_]]:
    """Return the regions, strongest first, and the pixels that they cover.

    `z` is widths x rows x columns. `parts` are the same for accuracy and for speed, where speed was used.
    A place is often significant at several widths. It is drawn at the finest that finds it clearly, or else
    at the one that finds it best.
    """
    threshold = null.threshold(alpha)
    clearly = math.inf if broad_first else threshold + _CLEAR_MARGIN_Z
    patches = [patch for width in range(len(z)) for patch in _patches(masks, z, width, threshold, allowed)]
    covered = np.zeros(allowed.shape, bool)
    regions = []
    for patch in sorted(patches, key=lambda patch: -min(z[patch.cells].max(), clearly)):
        if covered[patch.box][patch.inside].any():
            continue
        covered[patch.box] |= patch.inside
        peak = float(z[patch.cells].max())
        basis: tuple[float, Basis] = (
            _basis(parts[0][patch.cells], parts[1][patch.cells]) if parts else (peak, "accuracy")
        )
        regions.append(Region(*patch.peak_xy, int(patch.inside.sum()), null.p(peak), peak, *basis))
    return sorted(regions, key=lambda region: -region.z), covered


class _Patch(NamedTuple):
    cells: tuple[int, NDArray[np.intp], NDArray[np.intp]]  # The significant ones, as an index of `z`.
    box: tuple[slice, slice]
    inside: NDArray[np.bool_]  # Its pixels within the box.
    peak_xy: tuple[float, float]


def _patches(
    masks: MaskMatrix, z: Plane, width: int, threshold: float, allowed: NDArray[np.bool_]
) -> Iterator[_Patch]:
    rows, columns = np.nonzero(masks.searched & (z[width] > threshold))
    if not len(rows):
        return
    ys = ((rows + 0.5) * allowed.shape[0] / masks.grid.rows).astype(np.intp)
    xs = ((columns + 0.5) * allowed.shape[1] / masks.grid.columns).astype(np.intp)
    fine = masks.grid.enlarge(z[width])
    above = (fine > threshold) & allowed
    above[ys, xs] = True  # The test was made on the cells, and interpolation must not lose one.
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(above.astype(np.uint8), connectivity=8)
    for label in np.unique(labels[ys, xs]):
        left, top, across, down, _ = boxes[label].tolist()
        box = np.s_[top : top + down, left : left + across]
        inside, own = labels[box] == label, labels[ys, xs] == label
        y, x = divmod(int(np.where(inside, fine[box], -np.inf).argmax()), across)
        yield _Patch((width, rows[own], columns[own]), box, inside, (left + x + 0.5, top + y + 0.5))


def _basis(accuracy: Plane, speed: Plane) -> tuple[float, Basis]:
    """A region rests on speed alone if accuracy shows nothing there, and speed clearly more."""
    peak, under_speed = float(accuracy.max()), accuracy[speed.argmax()]
    alone = peak < _CHANCE_PEAK_Z and under_speed < min(_CHANCE_Z, speed.max() - _SPEED_LEAD_Z)
    return peak, "speed alone" if alone else "accuracy and speed"
