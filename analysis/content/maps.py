"""From a picture's things to the maps of their factors, and to the part of the picture that each factor covers."""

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

Map = NDArray[np.float32]
_SMALLEST_DEG2 = 0.3  # Added to each area, since a speck is fixated about as often as a small thing.
_BODIES = (PEOPLE, ANIMALS, OBJECTS)  # A face or text may lie on these.


@dataclass(frozen=True)
class Pull:
    """How the gaze that goes to a factor is shared among its things. These are all the numbers fitted to gaze.

    A thing's pull is its confidence, its prominence and its area in square degrees, each raised to its exponent.
    It falls by `exp(-centre * r**2)`, where r is 1 at the middle of the picture's edge. The gaze spreads around the
    thing's focus by `spread` times its sides, and by `blur_deg`. On a picture, a factor's weight grows as its things'
    summed pull raised to `amount`.
    """

    confidence: float = 0.75
    prominence: float = 0.45
    area: float = 0.25
    centre: float = 0.5
    head: float = 6.0
    furniture: float = 0.2
    spread: float = 0.15
    blur_deg: float = 0.55
    amount: float = 0.65


PULL = Pull()


def thing_maps(
    things: Sequence[Thing], size: tuple[int, int], ppd: float, cells: tuple[int, int], pull: Pull = PULL
) -> dict[str, Map]:
    """Return a map of `cells` (columns, rows) for each factor that has a thing. Its sum is the things' pull.

    `size` and `ppd` are those of the picture in whose pixels the things are given. Faces and text are cut out of
    the people, animals and objects that they lie on.
    """
    boxes, factors = corners_of(things), np.array([thing.factor for thing in things])
    sides, pulls = boxes[:, 2:] - boxes[:, :2], _pulls(things, boxes, size, ppd, pull)
    foci = boxes[:, :2] + sides * np.reshape([(t.focus_x, t.focus_y) for t in things], (-1, 2))
    sigmas = np.hypot(pull.spread * sides, pull.blur_deg * ppd).clip(np.divide(size, cells) / 2)
    across, down = (_profiles(foci[:, a], sigmas[:, a], size[a], cells[a]) for a in (0, 1))
    free = 1 - covered(boxes[np.isin(factors, (FACES, TEXT))], size, cells)
    maps = {}
    for factor in dict.fromkeys(factors.tolist()):
        own = factors == factor
        values = (down[own].T * pulls[own]) @ across[own] * (free if factor in _BODIES else 1)
        if values.max() > 0:
            maps[factor] = values.astype(np.float32)
    return maps


def covered(boxes: NDArray, size: tuple[int, int], cells: tuple[int, int]) -> Map:
    """Return how much of each cell lies in any of the boxes, from 0 to 1."""
    edges = [np.linspace(0, size[axis], cells[axis] + 1) for axis in (0, 1)]
    across, down = (
        np.diff(edges[axis].clip(boxes[:, axis, None], boxes[:, axis + 2, None])) / edges[axis][1]
        for axis in (0, 1)
    )
    return (down.T @ across).clip(0, 1).astype(np.float32)


def owners(things: Sequence[Thing], x: NDArray, y: NDArray) -> NDArray[np.intp]:
    """Return the position in `things` of the one that each place belongs to, or -1.

    Of the boxes that hold a place, a face or text comes before what it lies on, and otherwise the smallest.
    """
    boxes, found = corners_of(things), np.full(np.shape(x), -1)
    for index in np.lexsort((areas(boxes), np.isin([thing.factor for thing in things], _BODIES)))[::-1]:
        left, top, right, bottom = boxes[index]
        found[(left <= x) & (x < right) & (top <= y) & (y < bottom)] = index
    return found


def _pulls(things: Sequence[Thing], boxes: NDArray, size: tuple[int, int], ppd: float, pull: Pull) -> NDArray:
    by_name = {HEAD: pull.head, FURNITURE: pull.furniture}
    own = [
        by_name.get(t.name, 1) * t.confidence**pull.confidence * t.prominence**pull.prominence for t in things
    ]
    outward = np.square((boxes[:, :2] + boxes[:, 2:]) / size - 1).sum(axis=1)
    return own * (areas(boxes) / ppd**2 + _SMALLEST_DEG2) ** pull.area * np.exp(-pull.centre * outward)


def _profiles(middles: NDArray, sigmas: NDArray, length: int, cells: int) -> NDArray:
    """Return a Gaussian along one axis for each thing, summing to 1 on the picture."""
    offsets = (np.arange(cells) + 0.5) * (length / cells) - middles.clip(0, length)[:, None]
    heights = np.exp(-0.5 * (offsets / sigmas[:, None]) ** 2)
    heights[heights < 1e-12] = 0  # Smaller ones would slow all arithmetic in single precision.
    return heights / heights.sum(axis=1, keepdims=True)
