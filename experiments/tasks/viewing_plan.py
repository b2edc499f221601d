"""The schedule of a viewing session. It follows from the cell and the seed."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np

from gazemix.experiments.tasks.layout import file_size, place_pictures
from gazemix.experiments.tasks.session import Outline, SessionState
from gazemix.protocols.design import count_orders, latin_row
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.geometry import Box, Placement
from gazemix.protocols.study.model import Settings
from gazemix.protocols.study.viewing import SIDES, Block, Order, View

T = TypeVar("T")


@dataclass(frozen=True)
class PlannedView:
    """One trial as it will be run. `view` has its settings as the study gives them, and `block` its block's."""

    number: int
    phase: Literal["practice", "main"]
    question: str | None  # Its condition in the results. None means free viewing.
    pictures: tuple[str, ...]  # From left to right.
    placements: tuple[Placement, ...]
    exposure_s: float | None  # None: until the answer.
    choices: tuple[tuple[str, str], ...]  # Each answer with its key.
    answer: str | None  # The right one.
    target: Box | None  # In the pixels of the picture as it is shown.
    view: View
    block: Block
    block_name: str | None
    block_number: int

    @property
    def picture(self) -> str:
        return self.pictures[0]

    @property
    def placement(self) -> Placement:
        return self.placements[0]

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(key for _, key in self.choices))


def plan_viewing(state: SessionState) -> list[PlannedView]:
    """Return the trials of the group's blocks. Practice stays where it is, and opens a block that has both kinds."""
    task = state.settings.viewing
    assert task is not None
    rng = np.random.default_rng([state.seed, 0])

    def arranged(items: Sequence[T], order: Order) -> list[T]:
        if order == "counterbalanced" and (rows := count_orders(len(items), task.participants_per_group)) > 1:
            return [items[index] for index in latin_row(len(items), state.order % rows)]
        return list(items) if order == "fixed" else [items[index] for index in rng.permutation(len(items))]

    blocks = task.session(state.pictures, state.group, state.visit)
    moved = iter(arranged([each for each in blocks if each.main], task.order))
    plan: list[PlannedView] = []
    left = state.main_trials
    for number, (name, block, practice, main) in enumerate(
        next(moved) if each.main else each for each in blocks
    ):
        if left == 0:
            break
        main = arranged(main, block.order)[:left]
        left = None if left is None else left - len(main)
        swaps = _halves(sum(bool(view.swap_sides) for view in (*practice, *main)), rng)
        for view in (*practice, *main):
            swapped = bool(view.swap_sides) and next(swaps)
            plan.append(_planned(state, len(plan) + 1, view, swapped, block, name, number))
    if not plan:
        raise GazemixError(f"study.toml: the group {state.group} has no trial at visit {state.visit}.")
    return plan


def _halves(count: int, rng: np.random.Generator) -> Iterator[bool]:
    """Yield true half of the time, in a random order. An odd count favours neither."""
    yield from ((rng.permutation(count) + rng.integers(2)) % 2 == 1).tolist()


def _planned(
    state: SessionState, number: int, view: View, swapped: bool, block: Block, name: str | None, place: int
) -> PlannedView:
    settings, task = state.settings, state.settings.viewing
    assert task is not None
    first = made if (made := made_name(settings, block, view)) in state.pictures else view.picture
    if first is None:
        raise GazemixError(
            f"The plug-in {view.plugin!r} has not drawn its pictures yet. Run `gazemix check` on the study first, "
            "with its file after `--plugin`."
        )
    listed = (first, view.second) if view.second else (first,)
    pictures = listed[::-1] if swapped else listed
    section = f"viewing.blocks.{name}" if block.size_deg else "viewing"
    paths = [state.pictures[picture] for picture in pictures]
    placements = place_pictures(
        paths, settings.screen, block.size_deg or task.size_deg, section, task.gap_deg
    )
    # A side's answer is the picture that stands there. The right one is named before any swap.
    shown_at, listed_at = (
        dict(zip(SIDES, each, strict=True)) if view.second else {} for each in (pictures, listed)
    )
    answer = view.right_answer()
    timed = not view.keys or view.answer_after
    return PlannedView(
        number=number,
        phase="practice" if view.practice else "main",
        question=task.task_of(name, view),
        pictures=pictures,
        placements=placements,
        exposure_s=view.exposure_s or (task.exposure_s if timed else None),
        choices=tuple((shown_at.get(each, each), key) for each, key in (view.keys or {}).items()),
        answer=listed_at.get(answer or "", answer),
        target=_target(state, view, placements[0], block),
        view=view,
        block=block,
        block_name=name,
        block_number=place,
    )


def _target(state: SessionState, view: View, placement: Placement, block: Block) -> Box | None:
    if view.target_box is None:
        return None
    width, height = file_size(state.pictures[view.picture]) if view.picture else placement.size
    left, top, right, bottom = view.target_box
    if left >= width or top >= height or right <= 1 or bottom <= 1:
        raise GazemixError(
            f"{f'{block.table}, row {view.row}' if view.row else 'study.toml'}: the target does not lie on "
            f"{view.picture}. Give it in the pixels of that file ({width} x {height}), from its top left."
        )
    across, down = placement.width_px / width, placement.height_px / height
    return round(left * across, 2), round(top * down, 2), round(right * across, 2), round(bottom * down, 2)


def made_name(settings: Settings, block: Block, view: View) -> str:
    """Name the picture that a plug-in would make for a trial. It depends on all that the plug-in is told."""
    if view.plugin is None:
        return ""
    assert settings.viewing is not None
    told = (sorted(view.conditions.items()), block.size_deg or settings.viewing.size_deg, settings.screen.ppd)
    return f"{view.picture or 'plain'}@{view.plugin}-{hashlib.sha256(repr(told).encode()).hexdigest()[:6]}"


def outline_viewing(state: SessionState) -> Outline:
    """Plan the session, which refuses pictures that cannot be shown, and say what it holds."""
    plan = plan_viewing(state)
    sizes = {
        (name, at.size) for each in plan for name, at in zip(each.pictures, each.placements, strict=True)
    }
    needed = {
        name for each in plan for name in (*each.pictures, each.view.picture, each.view.cue_picture) if name
    }
    return Outline(len(plan), tuple(sorted(needed)), frozenset(sizes))
