"""The schedule of a viewing session. It follows from the cell and the seed."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from gazemix.experiments.tasks.layout import place_pictures
from gazemix.experiments.tasks.session import Outline, SessionState
from gazemix.protocols.design import count_orders, latin_row
from gazemix.protocols.geometry import Placement
from gazemix.protocols.study.viewing import View, expand


@dataclass(frozen=True)
class PlannedView:
    """One picture, where it stands, and the question about it. None means free viewing."""

    number: int
    phase: Literal["practice", "main"]
    picture: str
    question: str | None
    placement: Placement


def plan_viewing(state: SessionState) -> list[PlannedView]:
    """Return the warm-up views, then the group's: in the cell's order, or shuffled if they are many."""
    task = state.settings.viewing
    assert task is not None
    warm_up, views = (expand(each, state.pictures) for each in (task.warm_up, task.groups[state.group]))
    if count_orders(len(views), task.participants_per_group) > 1:
        order = latin_row(len(views), state.order)
    else:
        order = np.random.default_rng([state.seed, 0]).permutation(len(views)).tolist()

    def plan(number: int, view: View) -> PlannedView:
        path = state.pictures[view.picture]
        (placement,) = place_pictures([path], state.settings.screen, task.size_deg, "viewing")
        phase: Literal["practice", "main"] = "practice" if number <= len(warm_up) else "main"
        return PlannedView(number, phase, view.picture, view.question, placement)

    shown = warm_up + [views[index] for index in order[: state.main_trials]]
    return [plan(number, view) for number, view in enumerate(shown, start=1)]


def outline_viewing(state: SessionState) -> Outline:
    """Plan the session, which refuses pictures that cannot be shown, and say what it holds."""
    plan = plan_viewing(state)
    return Outline(len(plan), tuple(sorted({view.picture for view in plan})))
