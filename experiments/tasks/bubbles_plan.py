"""The schedule of a Bubbles session. It follows from the seed, so a resumed session repeats it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import Literal

import numpy as np

from gazemix.experiments.tasks.layout import place_pictures, require_equal_sizes
from gazemix.experiments.tasks.session import Outline, SessionState
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.geometry import Placement
from gazemix.protocols.study.bubbles import Bubbles, Condition

Phase = Literal["unmasked", "practice", "main"]


@dataclass(frozen=True)
class PlannedTrial:
    """A trial before the staircase has given it its bubbles. `answer` is the right picture or category."""

    phase: Phase
    condition: Condition
    pictures: tuple[str, ...]  # From left to right.
    placements: tuple[Placement, ...]
    answer: str
    choices: dict[str, str]  # The answer that each key gives.


def plan_bubbles(state: SessionState) -> list[PlannedTrial]:
    """Interleave the group's conditions. In each, every side or category is right equally often."""
    task = state.settings.bubbles
    assert task is not None
    rng = np.random.default_rng([state.seed, 0])
    sources = [
        (_single_trials if task.set_of(condition.pair) else _paired_trials)(state, task, condition, rng)
        for condition in task.conditions_of(state.group)
    ]

    def mixed(phase: Phase, count: int) -> list[PlannedTrial]:
        trials = [replace(trial, phase=phase) for source in sources for trial in islice(source, count)]
        return [trials[i] for i in rng.permutation(len(trials))]

    opening = mixed("unmasked", task.unmasked_trials) + mixed("practice", task.practice_trials)
    return opening + mixed("main", task.trials)[: state.main_trials]


def _paired_trials(
    state: SessionState, task: Bubbles, condition: Condition, rng: np.random.Generator
) -> Iterator[PlannedTrial]:
    settings, pair = state.settings, state.settings.pairs[condition.pair]
    paths = [state.pictures[name] for name in pair.pictures]
    require_equal_sizes(paths)
    placements = place_pictures(paths, settings.screen, task.size_deg, "bubbles", task.gap_deg)
    sides = [pair.pictures, pair.pictures[::-1]][:: rng.choice([1, -1])]  # An odd count favours neither.
    for left, right in cycle(sides):
        choices = {settings.keys.left: left, settings.keys.right: right}
        yield PlannedTrial(
            "main", condition, (left, right), placements, pair.answers[condition.question], choices
        )


def _single_trials(
    state: SessionState, task: Bubbles, condition: Condition, rng: np.random.Generator
) -> Iterator[PlannedTrial]:
    settings, (own_set, only) = state.settings, task.parts()[condition.pair]
    place = f"study.toml: [bubbles.sets.{own_set}]"
    choices = {category.key: answer for answer, category in task.sets[own_set].items()}
    if settings.keys.stop in choices:
        raise GazemixError(f"{place}: the key {settings.keys.stop!r} stops the session. Choose another.")
    answers = list(task.answers(condition.pair, settings.pairs, state.pictures).items())
    shapes = {
        place_pictures([state.pictures[name]], settings.screen, task.size_deg, "bubbles"): name
        for _, names in answers
        for name in names
    }
    placements, *other_shapes = shapes
    if other_shapes:
        raise GazemixError(
            f"{place}: {shapes[placements]} and {shapes[other_shapes[0]]} differ in shape. "
            "Crop the pictures of a set alike, so that their parts are aligned."
        )
    decks = [
        (answer, cycle(rng.permutation(names).tolist()))
        for answer, names in answers
        if only in (None, answer)
    ]
    for turn in cycle(rng.permutation(len(decks))):
        answer, deck = decks[turn]
        yield PlannedTrial("main", condition, (next(deck),), placements, answer, choices)


def outline_bubbles(state: SessionState) -> Outline:
    """Plan the session, which refuses pictures that cannot be shown, and say what it holds."""
    plan = plan_bubbles(state)
    sizes = frozenset((name, trial.placements[0].size) for trial in plan for name in trial.pictures)
    # A resumed session must find all that a pattern matched, even a picture that its few trials never reach.
    task, pairs = state.settings.bubbles, state.settings.pairs
    assert task is not None
    sets = (task.answers(pair, pairs, state.pictures) for pair in {trial.condition.pair for trial in plan})
    return Outline(
        len(plan), tuple(sorted({name for each in sets for own in each.values() for name in own})), sizes
    )
