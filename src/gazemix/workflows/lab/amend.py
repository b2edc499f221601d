"""Exclude a participant, correct an id or add a note: each is a line in the roster, and rewrites nothing."""

from contextlib import nullcontext
from pathlib import Path
from typing import Literal

from gazemix.protocols.errors import GazemixError, suggest
from gazemix.protocols.locks import locked
from gazemix.protocols.records import Task
from gazemix.protocols.register import Pool, list_sessions, open_roster, pool_folder
from gazemix.protocols.roster import Remark, participant_id
from gazemix.protocols.study.loading import load_study
from gazemix.protocols.text import canonical


def amend(
    study_folder: Path,
    kind: Literal["excluded", "included", "renamed", "note"],
    participant: str,
    reason: str,
    task: Task | None,
    *,
    pilot: bool,
    visit: int | None = None,
    new_id: str | None = None,
) -> str:
    """Add a remark to a person's sessions, of one task or of both. Return the tasks' names."""
    if not reason.strip():
        raise GazemixError("The text is empty. Say in a few words what happened.")
    study, participant = load_study(study_folder), canonical(participant.strip())
    pool: Pool = "pilot" if pilot else "participants"
    folder, name = pool_folder(study, pool), participant if new_id is None else participant_id(new_id)
    with locked(folder, "roster", "file", wait_s=60):
        entries = [entry for entry in list_sessions(study, pool) if task in (None, entry.task)]
        own = [
            entry for entry in entries if entry.participant == participant and visit in (None, entry.visit)
        ]
        if not own:
            known = dict.fromkeys(entry.participant for entry in entries)
            raise GazemixError(
                f"{folder}: {participant!r} has no such session. {suggest(participant, known)}"
            )
        if kind == "included" and not (own := [e for e in own if e.excluded or not e.standing.listed]):
            raise GazemixError(f"--undo: {participant} is not excluded.")
        if kind == "renamed" and name == participant:
            raise GazemixError(
                f"{participant} has this id already. Give the right id after the mistyped one."
            )
        tasks = list(dict.fromkeys(entry.task for entry in own))
        slots = {(entry.task, entry.visit) for entry in own}
        for other in entries if kind == "renamed" else ():
            if (
                other not in own
                and (other.task, other.visit) in slots
                and other.participant.casefold() == name.casefold()
            ):
                raise GazemixError(
                    f"{folder}: {other.participant} already has a {other.task} session. Correct that id first."
                )
        roster = open_roster(study, pool)
        # A session that is running must not change its id, or a second run could join it.
        with locked(folder, "participant", participant) if kind == "renamed" else nullcontext():
            for entry in own:
                known_of = {"included": entry.standing.exclusions, "renamed": entry.standing.corrections}
                remark = Remark(
                    type=kind,
                    task=entry.task,
                    folder=entry.path.parent.relative_to(folder).as_posix(),
                    session=entry.header.session if entry.header else None,
                    participant=name,
                    reason=reason,
                    overrides=tuple(line.time for line in known_of.get(kind, ())),
                )
                roster.add(remark, entry.path.parent)
    return " and ".join(tasks)
