"""`gazemix note`."""

from pathlib import Path
from typing import Literal


def command(
    study: Path,
    participant: str,
    text: str,
    /,
    *,
    task: Literal["bubbles", "viewing"] | None = None,
    visit: int | None = None,
    pilot: bool = False,
) -> None:
    """Add an operator's note to a session. `status` shows it.

    Example: `gazemix note my-study P07 "fire alarm during block 3"`

    Parameters
    ----------
    study
        The study's folder.
    participant
        The person's id.
    text
        The note.
    task
        Only the session of this task. By default, both.
    visit
        Only this visit. By default, all.
    pilot
        The session is a pilot.
    """
    from gazemix.workflows.lab.amend import amend

    print(
        f"Noted for {participant} in {amend(study, 'note', participant, text, task, pilot=pilot, visit=visit)}."
    )
