"""`gazemix exclude`."""

from pathlib import Path
from typing import Literal


def command(
    study: Path,
    participant: str,
    /,
    *,
    reason: str,
    undo: bool = False,
    task: Literal["bubbles", "viewing"] | None = None,
    visit: int | None = None,
    pilot: bool = False,
) -> None:
    """Leave a participant out of the analysis and reopen their cell. Their data stay as they are.

    Example: `gazemix exclude my-study P07 --reason "fell asleep"`

    Parameters
    ----------
    study
        The study's folder.
    participant
        The person's id.
    reason
        Why. It stands in the roster, and in results only if `[share] reasons` says so.
    undo
        Take in a participant who is excluded, or whom the roster does not list.
    task
        Only the session of this task. By default, both.
    visit
        Only this visit. By default, all.
    pilot
        The session is a pilot.
    """
    from gazemix.workflows.lab.amend import amend

    tasks = amend(
        study, "included" if undo else "excluded", participant, reason, task, pilot=pilot, visit=visit
    )
    print(f"{participant} is {'included again in' if undo else 'excluded from'} {tasks}.")
