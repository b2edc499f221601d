"""`gazemix rename`."""

from pathlib import Path
from typing import Literal


def command(
    study: Path,
    participant: str,
    new_id: str,
    /,
    *,
    reason: str,
    task: Literal["bubbles", "viewing"] | None = None,
    visit: int | None = None,
    pilot: bool = False,
) -> None:
    """Correct a mistyped id. The files stay as they are, and the old id is free again.

    Example: `gazemix rename my-study P12 P21 --reason "digits swapped"`

    Parameters
    ----------
    study
        The study's folder.
    participant
        The id as it was typed.
    new_id
        The right id.
    reason
        Why. It stands in the roster.
    task
        Only the session of this task. By default, both.
    visit
        Only this visit. By default, all.
    pilot
        The session is a pilot.
    """
    from gazemix.workflows.lab.amend import amend

    tasks = amend(study, "renamed", participant, reason, task, pilot=pilot, visit=visit, new_id=new_id)
    print(f"{participant} is now {new_id} in {tasks}.")
