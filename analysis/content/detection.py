"""From what the networks saw in a picture to a list of its things, each under one name."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from gazemix.analysis.content.things import (
    ANIMALS,
    FACES,
    HEAD,
    OBJECTS,
    SAME_THING,
    SURE_OBJECT,
    TEXT,
    Thing,
    areas,
    overlaps,
    shared_areas,
)
from gazemix.analysis.content.vocabulary import (
    ANIMAL,
    FACE,
    HEADS,
    KINDS,
    OBJECT,
    PERSON,
    WORDS,
    WRITING,
    Kind,
)

Floats = NDArray[np.float32]
_SAME_KIND_OVERLAP = 0.4
_WHOLE_PICTURE = 0.9  # The detector gives any picture a box around all of it.
_CLOSE_UP = 2  # The detector scores a face or animal that fills the picture about three times too low.
_FEATURES = 0.04  # A face that large must show its nose and mouth, or any blotchy texture would be one.
_WITHIN = 0.8  # The share of a part that must lie in its whole.
_GOOD_PART = 0.12
_HAS_HEAD, _LEAST_HEAD, _FAINT_FACE = 0.35, 0.01, 0.06
_WRITING_EDGE, _LEAST_WRITING = 0.4, 0.38
_CONFIRMED = 0.25
_WRITING_PEAKS = 0.95, 0.85
_SOUGHT_LEAST, _SOUGHT_OF_BEST, _SOUGHT_RIVALRY = 0.03, 0.4, 0.2
_CELLS = 96  # Across the dense maps, and down.
_FOCUS_REACH = 0.25  # A standard deviation, as a share of the box.


@dataclass(frozen=True)
class Sight:
    """What the networks saw. `boxes` are corners in shares of the picture, and `scores` is boxes x phrases.

    `writing` and `confirmation` are two detectors' maps of the probability of writing, and `attention` is a map with a
    mean of 1.
    """

    boxes: Floats
    scores: Floats
    writing: Floats
    confirmation: Floats
    attention: Floats


class _Find(NamedTuple):
    factor: str
    name: str
    box: Floats
    confidence: float


def phrases_for(sought: Sequence[str] = ()) -> list[str]:
    """Return what to ask the detector: the vocabulary, and then the user's words."""
    # The detector scores a noun several times lower without an article.
    return [f"a photo of a {re.sub(r'(?i)^(an?|the) +', '', words.strip())}" for words in (*WORDS, *sought)]


def content_in(sight: Sight, size: tuple[int, int]) -> list[Thing]:
    """Return the things of the content factors in a picture of `size`."""
    found = {kind: _of_kind(sight, kind) for kind in KINDS}
    found[WRITING] = _writing(sight, found[WRITING])
    for body, words in HEADS.items():
        found[body] += _heads(sight, body, found[body], words, found[FACE] * (body is PERSON))
    found[OBJECT] = _without_clothes(found[OBJECT], [*found[PERSON], *found[ANIMAL]])
    # Faces and text have the first claim on a box, but the face of an animal is not a person's.
    finds = sorted(
        (find for finds in found.values() for find in finds),
        key=lambda find: (
            (find.factor, find.name) != (ANIMALS, HEAD),
            find.factor not in (FACES, TEXT),
            -find.confidence,
        ),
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
    if kind is ANIMAL or (kind is FACE and _scores(sight, ("nose", "mouth")).max(axis=0).min() > _FEATURES):
        scores = scores * (1 + _CLOSE_UP * areas(sight.boxes) ** 2)
    fills = areas(sight.boxes) > _WHOLE_PICTURE
    scores = scores * (~fills | (scores > kind.sure / 2) & (kind.factor != OBJECTS))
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
    sight: Sight, kind: Kind, bodies: Sequence[_Find], words: Sequence[str], faces: Sequence[_Find]
) -> list[_Find]:
    """Find the head of each body that shows none of `faces`. On a person, a faint face is enough to be one."""
    scores, sizes = _scores(sight, words).max(axis=1), areas(sight.boxes)
    faint = _scores(sight, FACE.words).max(axis=1) * (kind is PERSON)
    shown, heads = [face.box for face in faces], []
    for body in (body for body in bodies if body.confidence >= _HAS_HEAD):
        whole, taken = body.box[None], np.reshape(shown, (-1, 4))
        if (shared_areas(taken, whole)[:, 0] > _WITHIN * areas(taken)).any():
            continue
        fits = (shared_areas(sight.boxes, whole)[:, 0] > _WITHIN * sizes) & (
            sizes < SAME_THING * areas(whole)
        )
        if (faint * fits).max() > _FAINT_FACE:
            best = (faint * fits).argmax()
            heads.append(_Find(FACES, FACE.name, sight.boxes[best], faint[best] / FACE.sure))
        elif (scores * fits).max() > _LEAST_HEAD:
            heads.append(_Find(body.factor, HEAD, sight.boxes[(scores * fits).argmax()], body.confidence))
        else:
            continue
        shown.append(heads[-1].box)
    return heads


def _without_clothes(objects: Sequence[_Find], bodies: Sequence[_Find]) -> list[_Find]:
    """Drop the doubtful objects that are a good part of a body or of the picture, such as trousers or a wall."""
    boxes = np.reshape([find.box for find in objects], (-1, 4))
    wholes = np.reshape([*(find.box for find in bodies), (0, 0, 1, 1)], (-1, 4))
    parts = shared_areas(boxes, wholes) > np.maximum(
        _WITHIN * areas(boxes)[:, None], _GOOD_PART * areas(wholes)
    )
    return [
        find
        for find, of in zip(objects, parts, strict=True)
        if find.confidence >= SURE_OBJECT or not of.any()
    ]


def _writing(sight: Sight, proposed: Sequence[_Find]) -> list[_Find]:
    """Keep the object detector's text where the text detector agrees, and add what the latter alone is sure of.

    The second text detector may veto either.
    """
    chance = cv2.resize(sight.writing, (_CELLS, _CELLS))
    finds, covered = [], np.zeros(chance.shape, bool)
    for find in proposed:
        agreement = float(chance[_cells(find.box)].mean())
        if (confidence := min(find.confidence, 1) ** 0.5 * agreement) >= _LEAST_WRITING:
            finds.append(find._replace(confidence=confidence))
            covered[_cells(find.box)] = True
    count, labels, stats, _ = cv2.connectedComponentsWithStats((chance > _WRITING_EDGE).astype(np.uint8))
    # Beside writing that is beyond doubt, a fainter patch is seldom an ornament or a pattern.
    least_peak = _WRITING_PEAKS[bool(chance.max() > _WRITING_PEAKS[0])]
    for label in range(1, count):
        inside, (left, top, width, height, _) = labels == label, stats[label]
        if chance[inside].max() > least_peak and covered[inside].mean() < 0.5:
            box = np.array([left, top, left + width, top + height], np.float32) / np.float32(_CELLS)
            finds.append(_Find(TEXT, WRITING.name, box, 0.7 * float(chance[inside].mean())))
    second = cv2.resize(sight.confirmation, (_CELLS, _CELLS))
    finds = [find for find in finds if np.quantile(second[_cells(find.box)], 0.9) > _CONFIRMED]
    # The object detector finds a line, its words and their letters. One of them is enough.
    finds.sort(key=lambda find: -find.confidence * areas(find.box[None])[0] ** 0.25)
    boxes = np.reshape([find.box for find in finds], (-1, 4))
    nested = shared_areas(boxes, boxes) > SAME_THING * np.minimum(areas(boxes), areas(boxes)[:, None])
    return [finds[index] for index in _first_of(nested)]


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
