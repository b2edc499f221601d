"""The regions of a map: which of them hold over participants, who shows them, and what they rest on."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from gazemix.analysis.bubbles.masks import MaskMatrix, Plane
from gazemix.analysis.bubbles.participants import ParticipantMaps
from gazemix.analysis.bubbles.permutation import NullPeaks

Basis = Literal["accuracy", "accuracy and speed", "speed alone"]
Cells = tuple[int, NDArray[np.intp], NDArray[np.intp]]  # A blob width, rows and columns: an index of a z.

SHOWN_Z = 1.645  # A participant shows a region if their own z at its peak passes a one-sided test at 5 %.
_CHANCE_Z = 2.0  # Chance seldom lifts one z above this,
_CHANCE_PEAK_Z = 3.0  # or the highest in a region above this.
_SPEED_LEAD_Z = 1.5
_CLEAR_MARGIN_Z = 1.0
_REACH_WIDTHS = 2.0  # Only the top of a blob is significant. The rest lies within this many of its widths.


@dataclass(frozen=True)
class Region:
    """A connected area that is significant in the pooled trials, with its peak in image pixels.

    `p` is corrected over the picture, and so is `p_people`, which takes participants for the sample and is NaN
    where they are too few. A region is `claimed` unless it fails that test. `shown_by` numbers from 0 the
    participants who show it on their own.
    """

    x: float
    y: float
    area_px: int
    p: float
    z: float
    z_accuracy: float
    rests_on: Basis
    p_people: float
    claimed: bool
    shown_by: tuple[int, ...]
    cells: Cells

    @property
    def people(self) -> int:
        return len(self.shown_by)

    @property
    def decisive(self) -> bool:
        """Whether the decision can be said to rest on it."""
        return self.claimed and self.rests_on != "speed alone"


class ZWithNull(NamedTuple):
    """A statistic at each blob width (widths x rows x columns), and the peaks that chance gives it."""

    z: Plane
    null: NullPeaks


def find_regions(
    own: ParticipantMaps,
    pooled: ZWithNull,
    group: ZWithNull | None,
    parts: tuple[Plane, Plane] | None,
    alpha: float,
    allowed: NDArray[np.bool_],
    *,
    broad_first: bool,
) -> tuple[list[Region], NDArray[np.int16]]:
    """Return the regions, the claimed and the strongest first, and each pixel's region, counted from 1.

    `group` is the test over participants, if they are enough. `parts` are the z of accuracy and of speed, where
    speed was used. A place is often significant at several widths. Of those at which it is claimed, if any, it
    is drawn at the finest that finds it clearly, or else at the one that finds it best.
    """
    masks, z, threshold = own.masks, pooled.z, pooled.null.threshold(alpha)
    margin = group.z - group.null.threshold(alpha) if group else np.ones_like(z)
    clearly = math.inf if broad_first else threshold + _CLEAR_MARGIN_Z
    patches = [
        patch for width in range(len(z)) for patch in _patches(masks, z, margin, width, threshold, allowed)
    ]
    covered = np.zeros(allowed.shape, bool)
    drawn = []
    for patch in sorted(patches, key=lambda patch: (not patch.claimed, -min(patch.z, clearly))):
        if not covered[patch.box][patch.whole].any():
            covered[patch.box] |= patch.whole
            drawn.append(patch)

    regions, labels = [], np.zeros(allowed.shape, np.int16)
    for number, patch in enumerate(sorted(drawn, key=lambda patch: (not patch.claimed, -patch.z)), start=1):
        labels[patch.box][patch.inside] = number
        width, rows, columns = cells = patch.cells
        top = z[cells].argmax()
        z_accuracy, basis = _basis(parts[0][cells], parts[1][cells]) if parts else (patch.z, "accuracy")
        region = Region(
            *patch.peak_xy,
            area_px=int(patch.inside.sum()),
            p=pooled.null.p(patch.z),
            z=patch.z,
            z_accuracy=z_accuracy,
            rests_on=basis,
            p_people=group.null.p(group.z[patch.summits].max()) if group else math.nan,
            claimed=patch.claimed,
            shown_by=tuple(np.flatnonzero(own.z(width)[:, rows[top], columns[top]] > SHOWN_Z).tolist()),
            cells=cells,
        )
        regions.append(region)
    return regions, labels


def surroundings(masks: MaskMatrix, regions: Sequence[Region], wanted: Sequence[bool]) -> NDArray[np.bool_]:
    """Return the cells that lie near a `wanted` region, and nearer to it than to any other."""
    nearest = np.full(masks.searched.shape, _REACH_WIDTHS, np.float32)
    near = np.zeros_like(masks.searched)
    for region, keep in zip(regions, wanted, strict=True):
        width, rows, columns = region.cells
        outside = np.ones(near.shape, np.uint8)
        outside[rows, columns] = 0
        steps = (cv2.distanceTransform(outside, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) - 0.5).clip(0)
        distance = steps * math.sqrt(masks.grid.cell_area_px) / masks.widths_px[width]
        near[distance < nearest] = keep
        nearest = np.minimum(nearest, distance)
    return near


class _Patch(NamedTuple):
    """A connected area above the pooled threshold. Of a claimed one, only the part that passes both tests counts."""

    claimed: bool
    z: float
    cells: Cells
    summits: Cells  # The pooled z's local peaks.
    box: tuple[slice, slice]
    whole: NDArray[np.bool_]  # Its pixels within the box,
    inside: NDArray[np.bool_]  # and those that count.
    peak_xy: tuple[float, float]


def _patches(
    masks: MaskMatrix, z: Plane, margin: Plane, width: int, threshold: float, allowed: NDArray[np.bool_]
) -> Iterator[_Patch]:
    """`margin` is positive where the test over participants is passed, and a patch must pass it at a summit.

    On the slopes of a region that two people rely on, their z are low enough to pass for everyone's weak effect.
    """
    rows, columns = np.nonzero(masks.searched & (z[width] > threshold))
    if not len(rows):
        return
    ys = ((rows + 0.5) * allowed.shape[0] / masks.grid.rows).astype(np.intp)
    xs = ((columns + 0.5) * allowed.shape[1] / masks.grid.columns).astype(np.intp)
    fine, holds = masks.grid.enlarge(z[width]), margin[width, rows, columns] > 0
    heights = z[width, rows, columns]
    highest = heights == cv2.dilate(z[width] * masks.searched, np.ones((3, 3), np.uint8))[rows, columns]
    above = (fine > threshold) & allowed
    shared = above if holds.all() else cv2.resize(margin[width], masks.grid.size) > 0
    # The tests were made on the cells, and interpolation must not lose one.
    above[ys, xs] = shared[ys[holds], xs[holds]] = True
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(above.astype(np.uint8), connectivity=8)
    for label in np.unique(labels[ys, xs]):
        left, top, across, down, _ = boxes[label].tolist()
        box = np.s_[top : top + down, left : left + across]
        whole, own = labels[box] == label, labels[ys, xs] == label
        summits = own & (highest | (heights == heights[own].max()))
        claimed = bool(holds[summits].any())
        inside, own = (whole & shared[box], own & holds) if claimed else (whole, own)
        y, x = divmod(int(np.where(inside, fine[box], -np.inf).argmax()), across)
        cells, peaks = ((width, rows[some], columns[some]) for some in (own, summits))
        peak_xy = left + x + 0.5, top + y + 0.5
        yield _Patch(claimed, float(heights[own].max()), cells, peaks, box, whole, inside, peak_xy)


def _basis(accuracy: Plane, speed: Plane) -> tuple[float, Basis]:
    """A region rests on speed alone if accuracy shows nothing there, and speed clearly more."""
    peak, under_speed = float(accuracy.max()), accuracy[speed.argmax()]
    alone = peak < _CHANCE_PEAK_Z and under_speed < min(_CHANCE_Z, speed.max() - _SPEED_LEAD_Z)
    return peak, "speed alone" if alone else "accuracy and speed"
