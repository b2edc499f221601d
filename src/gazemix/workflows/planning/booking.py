"""How long a study's sessions last, whatever their design, and whom to book for them."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazemix.experiments.tasks.bubbles_plan import plan_bubbles
from gazemix.experiments.tasks.session import SessionState
from gazemix.experiments.tasks.viewing_plan import plan_viewing
from gazemix.experiments.tasks.viewing_task import FEEDBACK_S
from gazemix.protocols.design import task_section
from gazemix.protocols.log import Session
from gazemix.protocols.records import TASKS, BubblesTrial, Task, ViewingTrial
from gazemix.protocols.study.model import Study
from gazemix.workflows.lab.session_setup import OUTLINES, every_session

Span = NDArray[np.float64]  # Seconds for a quick and for a slow participant.

_ANSWER_S = np.array([1.0, 3.0])
_OPEN_ANSWER_S = np.array([1.5, 5.0])  # To a picture that stays until then.
_CLOSING_S, _TYPING_S = np.array([5.0, 15.0]), np.array([20.0, 90.0])
_WORDS_PER_S = np.array([4.0, 2.0])
_CALIBRATION_S, _RECALIBRATION_S = np.array([180.0, 480.0]), np.array([0.0, 120.0])
_TO_THE_DOT_S, _DRIFT_CHECK_S = np.array([0.5, 1.0]), np.array([1.0, 2.0])
_BREAK_S, _INSTRUCTIONS_S, _BETWEEN_MIN = 45, 180, 10
ASSUMPTIONS = (
    f"Minutes, with {_INSTRUCTIONS_S // 60} for the welcome, {_BREAK_S} s for each break, and the time to read every "
    "page. With an eye tracker, {:.0f} to {:.0f} minutes go to setting it up. ".format(*_CALIBRATION_S / 60)
    + "Answers take as long as in the pilot. Without one they take {:g} to {:g} s, or {:g} to {:g} s in viewing trials "
    "whose picture waits for them.".format(*_ANSWER_S, *_OPEN_ANSWER_S)
)


def session_lengths(study: Study, piloted: Sequence[Session]) -> pd.DataFrame:
    """Return the trials of each task, group and visit, and its minutes for quick and for slow participants."""
    pages, rows = study.settings.pages, []
    around = _INSTRUCTIONS_S + _reading([*pages.consent, *pages.instructions])
    around += sum(
        _CLOSING_S if each.choices or each.points else _TYPING_S for each in pages.questionnaire.values()
    )
    for task in (task for task in TASKS if getattr(study.settings, task)):
        for state in every_session(study, task):
            trials = list((_bubbles_trials if task == "bubbles" else _viewing_trials)(state, piloted))
            breaks = max(0, sum(main for main, _ in trials) - 1) // task_section(study, task).break_every
            total = around + sum(span for _, span in trials) + breaks * _BREAK_S
            total += (_CALIBRATION_S + breaks * _RECALIBRATION_S) * (task == "viewing")
            rows.append((task, state.group, state.visit, len(trials), *total / 60))
    return pd.DataFrame(rows, columns=["task", "group", "visit", "trials", "least_min", "most_min"])


def bookings(study: Study, lengths: pd.DataFrame, wanted: Mapping[str, int]) -> pd.DataFrame:
    """Add the people of each session and their hours. `wanted` raises the planned size of some Bubbles groups."""
    people = [
        max(task_section(study, task).participants_per_group, wanted.get(group, 0) * (task == "bubbles"))
        for task, group in zip(lengths["task"], lengths["group"], strict=True)
    ]
    hours = {
        f"{end}_hours": people * (lengths[f"{end}_min"] + _BETWEEN_MIN) / 60 for end in ("least", "most")
    }
    return lengths.assign(people=people, **hours)


def booking_advice(study: Study, booked: pd.DataFrame) -> Iterator[str]:
    """Say whom to book for each task, and what that comes to."""
    totals = {}
    for task, own in booked.groupby("task"):
        groups, visits = own.drop_duplicates("group"), own["visit"].max()
        totals[task], sizes = groups["people"].sum(), groups["people"].unique()
        each = ", ".join(f"{row.people} in {row.group}" for row in groups.itertuples())
        each = f"{sizes[0]} in each of {len(groups)} groups" if len(sizes) == 1 else each
        planned = task_section(study, task).participants_per_group
        yield (
            f"Book {totals[task]} people for {'Bubbles' if task == 'bubbles' else task}"
            f"{f' ({each})' * (len(groups) > 1)}{f', {visits} times each' * int(visits > 1)}. A session takes about "
            f"{_span(own['least_min'].min(), own['most_min'].max())} minutes."
            + f" That is more than the {planned} of participants_per_group."
            * int(sizes.max() > planned)
        )
    # Whoever has done Bubbles on a picture knows where to look in it.
    apart = len(totals) == 2 and bool(_pictures(study, "bubbles") & _pictures(study, "viewing"))
    who = ", since nobody can do both tasks on the same pictures" if apart else " if each does both tasks"
    yield (
        f"In all, that is {sum(totals.values()) if apart else max(totals.values())} people{who * (len(totals) == 2)}: "
        f"{booked['people'].sum()} sessions, and "
        f"{_span(booked['least_hours'].sum(), booked['most_hours'].sum())} hours "
        f"in the lab with {_BETWEEN_MIN} minutes between them. Plan for a few more, to replace any who are excluded."
    )


def _span(least: float, most: float) -> str:
    return " to ".join(dict.fromkeys((f"{least:.0f}", f"{most:.0f}")))


def _pictures(study: Study, task: Task) -> set[str]:
    return {name for state in every_session(study, task) for name in OUTLINES[task](state).pictures}


def _reading(pages: Sequence[str]) -> Span:
    return sum(len(page.split()) for page in pages) / _WORDS_PER_S


def _measured(waits: Sequence[Sequence[float]], assumed: Span) -> Span:
    """Return the mean wait of the quickest and the slowest pilot participant, if there are any."""
    means = [np.mean(own) for own in waits if len(own)]
    return np.array([min(means), max(means)]) if means else assumed


def _bubbles_trials(state: SessionState, piloted: Sequence[Session]) -> Iterator[tuple[bool, Span]]:
    """Yield whether each trial is a main one, and how long it takes."""
    task = state.settings.bubbles
    assert task is not None
    spans = {}
    for condition in task.conditions_of(state.group):
        waits = [
            [
                t.rt_s or task.deadline_s or 0
                for t in each.select(BubblesTrial)
                if (t.pair, t.question) == (condition.pair, condition.question)
            ]
            for each in piloted
        ]
        answer = np.minimum(_measured(waits, _ANSWER_S), task.deadline_s or np.inf)
        spans[condition] = task.dot_s + answer + task.feedback * task.feedback_s
    return ((trial.phase == "main", spans[trial.condition]) for trial in plan_bubbles(state))


def _viewing_trials(state: SessionState, piloted: Sequence[Session]) -> Iterator[tuple[bool, Span]]:
    settings, task = state.settings, state.settings.viewing
    assert task is not None
    logged, plan = [each.select(ViewingTrial) for each in piloted], plan_viewing(state)
    answers = {
        question: [[t.response_s for t in own if t.response_s and t.question == question] for own in logged]
        for question in {each.question for each in plan}
    }
    rating = (
        _measured([[t.rt_s for t in own if t.rt_s] for own in logged], _ANSWER_S) + settings.pages.confirm_s
    )
    every = settings.tracker.drift_check_every if settings.tracker.kind == "eyelink" else 0
    opened = set()
    for each in plan:
        view, shown_s = each.view, each.exposure_s or 0
        span = task.dot_s + _TO_THE_DOT_S + (_DRIFT_CHECK_S / every if every else 0)
        span += (view.cue_s or task.cue_s) * bool(view.cue or view.cue_picture)
        if view.answer_after:
            span += _measured(
                answers[each.question], shown_s + np.minimum(_ANSWER_S, view.deadline_s or np.inf)
            )
        else:
            answer = np.minimum(_measured(answers[each.question], _OPEN_ANSWER_S), view.deadline_s or np.inf)
            span += answer if view.keys else shown_s
        span += rating * bool(view.question) + FEEDBACK_S * bool(each.block.feedback)
        span += _reading(each.block.instructions) * (each.block_number not in opened)
        opened.add(each.block_number)
        yield each.phase == "main", span
