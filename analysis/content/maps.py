"""From a picture's things to the maps of their factors, and to the parts of the picture that belong to each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazemix.analysis.content.things import (
    ANIMALS,
    FACES,
    FURNITURE,
    HEAD,
    OBJECTS,
    PEOPLE,
    TEXT,
    Thing,
    areas,
    corners_of,
)
from gazemix.analysis.gaze.density import Grid

Map = NDArray[np.float32]
_SMALLEST_DEG2 = 0.3  # Added to each area, since a speck is fixated about as often as a small thing.
_BODIES = (PEOPLE, ANIMALS, OBJECTS)  # A face or text may lie on these.


@dataclass(frozen=True)
class Pull:
    """How the gaze that goes to a factor is shared among its things. These are all the numbers fitted to gaze.

    A thing's pull is its confidence, its prominence and its area in square degrees, each raised to its exponent.
    It falls by `exp(-centre * r**2)`, where r is 1 at the middle of the picture's edge, and is multiplied by `head` or
    `furniture` if it is one. The gaze spreads around the thing's focus by `spread` times its sides (`text_spread` for
    text), and by `blur_deg`. On a picture, a factor's weight grows as its things' summed pull raised to `amount`.
    """

    confidence: float = 0.7
    prominence: float = 0.45
    area: float = 0.28
    centre: float = 0.3
    head: float = 4.0
    furniture: float = 0.14
    spread: float = 0.13
    text_spread: float = 0.19
    blur_deg: float = 0.55
    amount: float = 0.7


PULL = Pull()


class Owners:
    """Tells which thing a place belongs to. Each box is widened by `margin` pixels on every side.

    Of the boxes that hold a place, a face or text comes before what it lies on, and otherwise the smallest.
    """

    def __init__(self, things: Sequence[Thing], margin: float) -> None:
        self.things, boxes = things, corners_of(things)
        self._order = np.lexsort((areas(boxes), np.isin([thing.factor for thing in things], _BODIES)))
        self._boxes = boxes[self._order] + margin * np.array([-1, -1, 1, 1])

    def __call__(self, x: NDArray, y: NDArray) -> NDArray[np.intp]:
        """Return each place's position in `things`, or -1."""
        (left, top, right, bottom), x, y = self._boxes.T, x[..., None], y[..., None]
        inside = (left <= x) & (x < right) & (top <= y) & (y < bottom)
        return np.where(inside.any(axis=-1), self._order[inside.argmax(axis=-1)], -1)


def thing_map(things: Sequence[Thing], beside: Sequence[Thing], grid: Grid, pull: Pull = PULL) -> Map:
    """Return the map of one factor's things, whose sum is their pull.

    The faces and text `beside` them are cut out of people, animals and objects.
    """
    boxes, size, cells = corners_of(things), grid.size, grid.cells
    sides = boxes[:, 2:] - boxes[:, :2]
    foci = boxes[:, :2] + sides * [(thing.focus_x, thing.focus_y) for thing in things]
    spread = pull.text_spread if things[0].factor == TEXT else pull.spread
    sigmas = np.hypot(spread * sides, pull.blur_deg * grid.ppd).clip(np.divide(size, cells) / 2)
    across, down = (_profiles(foci[:, a], sigmas[:, a], size[a], cells[a]) for a in (0, 1))
    values = (down.T * _pulls(things, boxes, size, grid.ppd, pull)) @ across
    if things[0].factor in _BODIES:
        values *= 1 - _covered(
            corners_of([each for each in beside if each.factor in (FACES, TEXT)]), size, cells
        )
    return values.astype(np.float32)


def _covered(boxes: NDArray, size: tuple[int, int], cells: tuple[int, int]) -> Map:
    """Return how much of each cell lies in any of the boxes, from 0 to 1."""
    edges = [np.linspace(0, size[axis], cells[axis] + 1) for axis in (0, 1)]
    across, down = (
        np.diff(edges[axis].clip(boxes[:, axis, None], boxes[:, axis + 2, None])) / edges[axis][1]
        for axis in (0, 1)
    )
    return (down.T @ across).clip(0, 1).astype(np.float32)


def _pulls(things: Sequence[Thing], boxes: NDArray, size: tuple[int, int], ppd: float, pull: Pull) -> NDArray:
    by_name = {HEAD: pull.head} | dict.fromkeys(FURNITURE, pull.furniture)
    own = [
        by_name.get(t.name.lower(), 1) * t.confidence**pull.confidence * t.prominence**pull.prominence
        for t in things
    ]
    outward = np.square((boxes[:, :2] + boxes[:, 2:]) / size - 1).sum(axis=1)
    return own * (areas(boxes) / ppd**2 + _SMALLEST_DEG2) ** pull.area * np.exp(-pull.centre * outward)


def _profiles(middles: NDArray, sigmas: NDArray, length: int, cells: int) -> NDArray:
    """Return a Gaussian along one axis for each thing, summing to 1 on the picture."""
    offsets = (np.arange(cells) + 0.5) * (length / cells) - middles.clip(0, length)[:, None]
    heights = np.exp(-0.5 * (offsets / sigmas[:, None]) ** 2)
    heights[heights < 1e-12] = 0  # Smaller ones would slow all arithmetic in single precision.
    return heights / heights.sum(axis=1, keepdims=True)
