"""The rules that turn the networks' scores into things, on scores that are written out here."""

import numpy as np
import pytest

from gazemix.analysis.content.detection import Sight, content_in, phrases_for, sought_in
from gazemix.analysis.content.vocabulary import WORDS

BODY, TOP, CORNER = (0.2, 0.2, 0.5, 0.9), (0.3, 0.2, 0.4, 0.35), (0.7, 0.1, 0.9, 0.2)


def sight(boxes, writing=None, sought=(), confirmed=1):
    scores = np.array(
        [[own.get(word, 0.001) for word in (*WORDS, *sought)] for own in boxes.values()], np.float32
    )
    chance = np.zeros((100, 100), np.float32)
    if writing:
        chance[10:20, 70:90] = writing
    return Sight(
        np.array(list(boxes), np.float32), scores, chance, chance * confirmed, np.ones((10, 10), np.float32)
    )


@pytest.mark.parametrize(
    ("boxes", "writing", "expected"),
    [
        (
            {BODY: {"man": 0.5}, TOP: {"face": 0.3, "ball": 0.25}},
            0,
            {("people", "person"), ("faces", "face")},
        ),
        ({BODY: {"man": 0.5}, TOP: {"head": 0.03}}, 0, {("people", "person"), ("people", "head")}),
        ({BODY: {"dog": 0.7}, TOP: {"face": 0.2}}, 0, {("animals", "dog"), ("animals", "head")}),
        ({(0, 0, 1, 0.95): {"face": 0.09}, TOP: {"nose": 0.1, "mouth": 0.1}}, 0, {("faces", "face")}),
        ({(0, 0, 1, 0.95): {"face": 0.09}}, 0, set()),
        ({BODY: {"statue": 0.6, "man": 0.2}}, 0, {("objects", "statue")}),
        ({BODY: {"tree": 0.5, "person": 0.15}, (0, 0, 1, 1): {"poster": 0.6}}, 0, set()),
        ({CORNER: {"word": 0.04, "sign": 0.07}}, 0.7, {("text", "text")}),
        ({CORNER: {"word": 0.04, "sign": 0.07}}, 0.1, {("objects", "sign")}),
        ({BODY: {}}, 0.99, {("text", "text")}),
        ({BODY: {}}, 0.85, set()),
    ],
)
def test_each_thing_gets_one_name(boxes, writing, expected):
    things = content_in(sight(boxes, writing), (800, 600))
    assert sorted((thing.factor, thing.name) for thing in things) == sorted(expected)


def test_text_that_the_second_detector_does_not_see_is_dropped():
    assert content_in(sight({CORNER: {"word": 0.04}}, 0.99, confirmed=0.2), (800, 600)) == []


def test_words_find_their_best_boxes_but_not_what_is_clearly_something_else():
    boxes = {CORNER: {"a wheel": 0.2}, TOP: {"a wheel": 0.05}, BODY: {"a wheel": 0.1, "dog": 0.8}}
    (thing,) = sought_in(sight(boxes, sought=["a wheel"]), (800, 600), "target", "a wheel", 0)
    assert thing[:6] == ("target", "a wheel", 560, 60, 160, 60)
    assert len(set(phrases_for(["wheel", "a wheel", "The wheel"])[-3:])) == 1
