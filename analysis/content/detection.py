"""From what the networks saw in a picture to a list of its things, each under one name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from gazemix.analysis.content.things import (
    FACES,
    HEAD,
    SAME_THING,
    TEXT,
    Thing,
    areas,
    overlaps,
    shared_areas,
)
from gazemix.analysis.content.vocabulary import FACE, HEADS, KINDS, PERSON, WORDS, WRITING, Kind

Floats = NDArray[np.float32]
_SAME_KIND_OVERLAP = 0.4
_WHOLE_PICTURE = 0.9  # The detector gives any picture a box around all of it.
_WITHIN = 0.8  # The share of a part that must lie in its whole.
_LEAST_HEAD = 0.01
_WRITING_EDGE, _WRITING_PEAK, _WRITING_CONFIRMED = 0.4, 0.8, 0.35
_SOUGHT_LEAST, _SOUGHT_OF_BEST, _SOUGHT_RIVALRY = 0.03, 0.4, 0.2
_CELLS = 96  # Across the dense maps, and down.
_FOCUS_REACH = 0.25  # A standard deviation, as a share of the box.


@dataclass(frozen=True)
class Sight:
    """What the networks saw. `boxes` are corners in shares of the picture, and `scores` is boxes x phrases.

    `writing` is a map of the probability of writing, and `attention` one with a mean of 1.
    """

    boxes: Floats
    scores: Floats
    writing: Floats
    attention: Floats


class _Find(NamedTuple):
    factor: str
    name: str
    box: Floats
    confidence: float


def phrases(sought: Sequence[str] = ()) -> list[str]:
    """Return what to ask the detector: the vocabulary, and then the user's words."""
    # The detector scores a noun several times lower without an article.
    return [f"a photo of a {re.sub(r'(?i)^(an?|the) +', '', words.strip())}" for words in (*WORDS, *sought)]


def content_in(sight: Sight, size: tuple[int, int]) -> list[Thing]:
    """Return the things of the content factors in a picture of `size`."""
    found = {kind: _of_kind(sight, kind) for kind in KINDS}
    found[WRITING] = _writing(sight, found[WRITING])
    animal_heads = []
    for body, words in HEADS.items():
        faces = found[FACE] if body is PERSON else []
        heads = _heads(sight, found[body], words, faces)
        found[body] = found[body] + heads
        animal_heads += [] if body is PERSON else heads
    # Faces and text have the first claim on a box, but the face of an animal is not a person's.
    finds = sorted(
        (find for finds in found.values() for find in finds),
        key=lambda find: (find.name != HEAD, find.factor not in (FACES, TEXT), -find.confidence),
    )
    boxes = np.reshape([find.box for find in finds], (-1, 4))
    factors = np.array([find.factor for find in finds])
    rivals = (overlaps(boxes, boxes) > SAME_THING) & (factors[:, None] != factors)
    return _things([finds[index] for index in _first_of(rivals)], sight, size)


def sought_in(sight: Sight, size: tuple[int, int], factor: str, words: str, column: int) -> list[Thing]:
    """Return what answers to a user's `words`, the `column`th of those that were sought."""
    scores = sight.scores[:, len(WORDS) + column] * (areas(sight.boxes) < _WHOLE_PICTURE)
    scores = scores * (scores >= _SOUGHT_RIVALRY * sight.scores[:, : len(WORDS)].max(axis=1))
    kept = _distinct(sight.boxes, scores, max(_SOUGHT_LEAST, _SOUGHT_OF_BEST * scores.max()))
    return _things([_Find(factor, words, sight.boxes[i], scores[i] / FACE.sure) for i in kept], sight, size)


def _scores(sight: Sight, words: Sequence[str]) -> Floats:
    return sight.scores[:, [WORDS.index(word) for word in words]]


def _of_kind(sight: Sight, kind: Kind) -> list[_Find]:
    by_word = _scores(sight, kind.words)
    scores = by_word.max(axis=1)
    scores = scores * (scores >= kind.rivalry * sight.scores[:, : len(WORDS)].max(axis=1))
    scores = scores * ((areas(sight.boxes) < _WHOLE_PICTURE) | (scores > kind.sure / 2))
    return [
        _Find(
            kind.factor, kind.name or kind.words[by_word[i].argmax()], sight.boxes[i], scores[i] / kind.sure
        )
        for i in _distinct(sight.boxes, scores, kind.least)
    ]


def _distinct(boxes: Floats, scores: Floats, least: float) -> NDArray[np.intp]:
    """Return the boxes that score well enough, but for those that repeat a better one."""
    order = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores >= least)]
    return order[_first_of(overlaps(boxes[order], boxes[order]) > _SAME_KIND_OVERLAP)]


def _first_of(rivals: NDArray[np.bool_]) -> list[int]:
    """Go through a list, and keep each item that has no rival among those kept."""
    kept: list[int] = []
    for index, own in enumerate(rivals):
        if not own[kept].any():
            kept.append(index)
    return kept


def _heads(
    sight: Sight, bodies: Sequence[_Find], words: Sequence[str], faces: Sequence[_Find]
) -> list[_Find]:
    """Find the head of each body that shows none of `faces`."""
    scores, sizes = _scores(sight, words).max(axis=1), areas(sight.boxes)
    shown = np.reshape([face.box for face in faces], (-1, 4))
    heads: dict[int, _Find] = {}
    for body in bodies:
        whole = body.box[None]
        if (shared_areas(shown, whole)[:, 0] > _WITHIN * areas(shown)).any():
            continue
        fits = (shared_areas(sight.boxes, whole)[:, 0] > _WITHIN * sizes) & (
            sizes < SAME_THING * areas(whole)
        )
        if scores[best := int((scores * fits).argmax())] * fits[best] > _LEAST_HEAD:
            heads.setdefault(best, _Find(body.factor, HEAD, sight.boxes[best], body.confidence))
    return list(heads.values())


def _writing(sight: Sight, proposed: Sequence[_Find]) -> list[_Find]:
    """Keep the object detector's text where the text detector agrees, and add what the latter alone is sure of."""
    chance = cv2.resize(sight.writing, (_CELLS, _CELLS))
    finds, covered = [], np.zeros(chance.shape, bool)
    for find in proposed:
        if (agreement := float(chance[_cells(find.box)].mean())) > _WRITING_CONFIRMED:
            finds.append(find._replace(confidence=min(find.confidence, 1) ** 0.5 * agreement))
            covered[_cells(find.box)] = True
    count, labels, stats, _ = cv2.connectedComponentsWithStats((chance > _WRITING_EDGE).astype(np.uint8))
    for label in range(1, count):
        inside, (left, top, width, height, _) = labels == label, stats[label]
        if chance[inside].max() > _WRITING_PEAK and covered[inside].mean() < 0.5:
            box = np.array([left, top, left + width, top + height], np.float32) / np.float32(_CELLS)
            finds.append(_Find(TEXT, WRITING.name, box, 0.5 * float(chance[inside].mean())))
    return finds


def _cells(box: Floats) -> tuple[slice, slice]:
    left, top = np.minimum(np.rint(box[:2] * _CELLS), _CELLS - 1).astype(int)
    right, bottom = np.maximum(np.rint(box[2:] * _CELLS), (left + 1, top + 1)).astype(int)
    return slice(top, bottom), slice(left, right)


def _things(finds: Sequence[_Find], sight: Sight, size: tuple[int, int]) -> list[Thing]:
    """Measure each find's prominence and focus, and round it as a table of things will."""
    attention, things = cv2.resize(sight.attention, (_CELLS, _CELLS)), []
    for factor, name, box, confidence in finds:
        start, sides = box[:2], np.maximum(box[2:] - box[:2], 1 / _CELLS)
        offsets = (((np.arange(_CELLS) + 0.5) / _CELLS)[:, None] - start) / sides - 0.5
        across, down = np.exp(-0.5 * (offsets / _FOCUS_REACH) ** 2).T
        drawn = attention * down[:, None] * across + 1e-12
        focus = (
            0.5
            + np.array([drawn.sum(axis=0) @ offsets[:, 0], drawn.sum(axis=1) @ offsets[:, 1]]) / drawn.sum()
        )
        corner = np.minimum(np.rint(start * size), np.subtract(size, 1))
        extent = np.maximum(np.rint(box[2:] * size) - corner, 1)
        measures = [np.clip(confidence, 0.01, 1), max(attention[_cells(box)].mean(), 0.05), *focus.clip(0, 1)]
        things.append(
            Thing(
                factor, name, *corner.tolist(), *extent.tolist(), *np.array(measures, float).round(2).tolist()
            )
        )
    return things
