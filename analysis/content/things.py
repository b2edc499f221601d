"""A thing in a picture, and the factors that things belong to."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazemix.protocols.errors import GazemixError
from gazemix.protocols.text import canonical

FACES, TEXT, PEOPLE, ANIMALS, OBJECTS = CONTENT_FACTORS = ("faces", "text", "people", "animals", "objects")
# The names of things that draw more gaze than others of their factor, and less.
HEAD = "head"
FURNITURE = ("chair", "sofa", "table", "bed", "bench", "cabinet", "shelf", "desk", "door", "window")
Search = tuple[str, str]  # A factor, and the words by which its things are sought.
CONTENT: Search = ("", "")  # The search for all the content factors.
SURE_OBJECT = 0.2
SAME_THING = 0.5  # Boxes that share this much of their union hold one thing.


class Thing(NamedTuple):
    """A box in a picture's pixels, from its top left.

    `confidence` runs from 0 to 1. `prominence` is 1 for an average part of the picture. The focus is the place
    that draws the gaze, in shares of the box's width and height. `number` is the thing's label on its picture.
    """

    factor: str
    name: str
    left: float
    top: float
    width: float
    height: float
    confidence: float = 1.0
    prominence: float = 1.0
    focus_x: float = 0.5
    focus_y: float = 0.5
    number: int = 0

    @property
    def faint(self) -> bool:
        """Whether this is a doubtful object or a piece of furniture, which adds little to a map and is no area."""
        return self.factor == OBJECTS and (self.confidence < SURE_OBJECT or self.name.lower() in FURNITURE)

    def scaled(self, across: float, down: float) -> "Thing":
        """Return this thing in a picture that is so many times as wide and as high."""
        return self._replace(
            left=self.left * across, top=self.top * down, width=self.width * across, height=self.height * down
        )


def checked_search(factor: str, words: object) -> Search:
    """Return the search for a user's words."""
    if factor.casefold() in CONTENT_FACTORS:
        raise GazemixError(f"--find: {factor!r} is one of the content factors. Choose another name.")
    if not (factor.strip() and isinstance(words, str) and words.strip()):
        raise GazemixError(
            f'--find: give {factor!r} the words for what is sought, such as "a steering wheel".'
        )
    return canonical(factor.strip()), canonical(" ".join(words.split()))


def corners_of(things: Sequence[Thing]) -> NDArray[np.float64]:
    """Return left, top, right and bottom: things x 4."""
    return np.reshape([(t.left, t.top, t.left + t.width, t.top + t.height) for t in things], (-1, 4))


def areas(boxes: NDArray) -> NDArray:
    """Return the area of each box, given by its corners."""
    return (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)


def shared_areas(boxes: NDArray, others: NDArray) -> NDArray:
    """Return the area that each box shares with each of the others."""
    sides = np.minimum(boxes[:, None, 2:], others[:, 2:]) - np.maximum(boxes[:, None, :2], others[:, :2])
    return sides.clip(0).prod(axis=2)


def overlaps(boxes: NDArray, others: NDArray) -> NDArray:
    """Return the intersection over the union, for each box and each of the others."""
    shared = shared_areas(boxes, others)
    return shared / (areas(boxes)[:, None] + areas(others) - shared + 1e-12)
