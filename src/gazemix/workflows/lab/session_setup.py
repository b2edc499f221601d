"""What real and simulated sessions share: the header, the stage and the gaze file."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from gazemix.experiments.devices.display import Display
from gazemix.experiments.tasks.bubbles_plan import outline_bubbles
from gazemix.experiments.tasks.session import Outline, SessionState
from gazemix.experiments.tasks.stage import Stage
from gazemix.experiments.tasks.viewing_plan import outline_viewing
from gazemix.protocols.changes import file_hash
from gazemix.protocols.design import task_section
from gazemix.protocols.records import Header, Source, Task, timestamp
from gazemix.protocols.study.model import Settings, Study

OUTLINES: dict[Task, Callable[[SessionState], Outline]] = {
    "bubbles": outline_bubbles,
    "viewing": outline_viewing,
}


def every_session(study: Study, task: Task) -> list[SessionState]:
    """Return an example of the session of each group, at each planned visit."""
    visits = range(1, study.settings.participants.visits + 1)
    groups = task_section(study, task).groups
    return [
        SessionState(study.settings, study.pictures, 0, group, visit=n) for group in groups for n in visits
    ]


def new_header(
    state: SessionState,
    task: Task,
    source: Source,
    participant: str,
    hash_of: Callable[[Path], str] = file_hash,
    truth: dict[str, Any] | None = None,
) -> Header:
    """Describe a session that is about to begin."""
    outline = OUTLINES[task](state)
    # A pilot that is cut short still lists all of its group's pictures, from which its order follows.
    whole = outline if state.main_trials is None else OUTLINES[task](replace(state, main_trials=None))
    return Header(
        task=task,
        source=source,
        participant=participant,
        group=state.group,
        order=state.order,
        visit=state.visit,
        main_trials=state.main_trials,
        started=timestamp(),
        seed=state.seed,
        planned_trials=outline.trials,
        settings=state.settings.model_dump(mode="json"),
        software=state.versions(),
        images={name: hash_of(state.pictures[name]) for name in whole.pictures},
        truth=truth,
    )


def background(settings: Settings, task: Task) -> tuple[int, int, int]:
    """Return the colour of all of a task's screens, so that the pupil need not adapt between them."""
    return (
        settings.viewing.background
        if task == "viewing" and settings.viewing
        else settings.pictures.background
    )


def new_stage(display: Display, settings: Settings, task: Task) -> Stage:
    return Stage(display, settings, background(settings, task))


def next_gaze_file(folder: Path) -> Path:
    """Name the gaze file of a new run. Part of it is random, since another computer may use the same id."""
    return folder / f"gaze-{len(list(folder.glob('gaze-*.csv'))) + 1}-{secrets.token_hex(4)}.csv"
