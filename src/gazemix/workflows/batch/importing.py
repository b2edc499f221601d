"""Bring recordings made with other software into a study, as sessions like its own."""

import shutil
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path

from gazemix.analysis.gaze.recording import session_name
from gazemix.analysis.io.importing.intake import Intake, TakenIn, take_in
from gazemix.analysis.io.sessions import events_file
from gazemix.analysis.workers import in_processes
from gazemix.experiments.tasks.session import software
from gazemix.protocols.changes import file_hash
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.locks import locked
from gazemix.protocols.log import LogWriter, Session, read_session, start_log
from gazemix.protocols.records import Ended, Header, Imported, Record, timestamp
from gazemix.protocols.register import find_logs
from gazemix.protocols.study.model import Study
from gazemix.protocols.summary import summarise
from gazemix.workflows.batch.import_study import Target

_REPLACED = ".replaced"


@dataclass
class Outcome:
    """The parts that came in, the participants who were there already, and why any file was refused."""

    parts: list[TakenIn] = field(default_factory=list)
    present: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)


def import_recordings(
    target: Target, files: Sequence[Path], intake: Intake, *, again: bool = False, workers: int | None = None
) -> Outcome:
    """Import each recording that can be. With `again`, earlier imports of the same people are set aside."""
    study, outcome, hash_of = target.study, Outcome(), cache(file_hash)
    with tempfile.TemporaryDirectory() as scratch:
        tasks = [(twins, Path(scratch, str(number))) for number, twins in enumerate(_twins(files))]
        people: dict[str, list[TakenIn]] = defaultdict(list)
        taken = in_processes(partial(_try, intake), tasks, "Importing", workers)
        for (_, folder), parts in zip(tasks, taken, strict=True):
            if isinstance(parts, str):
                outcome.refusals.append(parts)
                continue
            for part in parts:
                people[part.participant.casefold()].append(
                    replace(part, gaze_file=str(folder / part.gaze_file))
                )
        earlier = {log.parent.name.casefold(): log for log in find_logs(study, "participants", "viewing")}
        # What came in under another id, as before a change of --participant, must not count twice.
        others = {log: _hashes(log) for name, log in earlier.items() if name not in people}
        firsts: dict[str, Path] = {}
        for name, own in people.items():
            try:
                _require_one_person(own, intake)
                _require_no_copy(own, firsts)
                before = read_session(earlier[name]) if name in earlier else None
                if before and _is_present(before, own, again):
                    outcome.present.append(own[0].participant)
                    continue
                stale = [log for log, hashes in others.items() if hashes & {part.sha256 for part in own}]
                if stale and not again:
                    raise GazemixError(
                        f"{own[0].file}: it was imported before, as {stale[0].parent.name}. See --replace."
                    )
                target.save({trial.picture for part in own for trial in part.trials})
                target = replace(target, text="")
                _write_session(study, own, before, hash_of)
                for log in stale:
                    _set_aside(log)
                    del others[log]
                outcome.parts += own
            except GazemixError as error:
                outcome.refusals.append(str(error))
    return outcome


def _twins(files: Sequence[Path]) -> list[list[Path]]:
    """Group the files that hold one recording, such as an ASC and its EDF."""
    groups: dict[tuple[Path, str], list[Path]] = defaultdict(list)
    for file in sorted(files):
        groups[file.resolve().parent, session_name(file).casefold()].append(file)
    return list(groups.values())


def _try(intake: Intake, task: tuple[list[Path], Path]) -> list[TakenIn] | str:
    files, out = task
    out.mkdir()
    try:
        return take_in(files, intake, out)
    except (GazemixError, OSError) as error:
        return str(error)


def _require_one_person(parts: list[TakenIn], intake: Intake) -> None:
    """Refuse files that may be copies, or different people's, although they come under one name."""
    first, *others = parts
    for other in others:
        if _spans(other) == _spans(first):
            raise GazemixError(f"{first.file} and {other.file} hold the same recording. Remove one.")
        by_name = first.participant == session_name(first.file) and not (
            intake.hints.participant or intake.table
        )
        if by_name and session_name(other.file) == first.participant:
            raise GazemixError(
                f"{first.file} and {other.file} share a name. If they are one person's, give --participant file. "
                "If each folder is a person's, give --participant folder."
            )


def _require_no_copy(parts: list[TakenIn], firsts: dict[str, Path]) -> None:
    """Refuse a second file with the same bytes. `firsts` gathers the files so far, by their hashes."""
    for part in parts:
        if (first := firsts.setdefault(part.sha256, part.file)) != part.file:
            raise GazemixError(f"{first} and {part.file} hold the same recording. Remove one.")


def _hashes(log: Path) -> set[str]:
    """Return the hashes of the files that a session came from. A damaged log is in no analysis."""
    try:
        return {each.sha256 for each in read_session(log).select(Imported)}
    except GazemixError:
        return set()


def _spans(part: TakenIn) -> list[tuple[str, float, float]] | Path:
    """Return what tells an EyeLink recording from any other: its trials' times on the tracker's clock."""
    spans = [(trial.picture, trial.onset_ms, trial.offset_ms) for trial in part.trials]
    return spans if spans and part.format.startswith("EyeLink") else part.file


def _is_present(before: Session, parts: list[TakenIn], again: bool) -> bool:
    """Tell if these very files were imported before. Any other session of that name is in the way."""
    taken = f"{parts[0].file}: the study has a viewing session of {before.path.parent.name} already"
    if before.header.source != "imported":
        raise GazemixError(f"{taken}, which was run with gazemix. Give this participant another id.")
    if again:
        return False
    if {part.sha256 for part in parts} <= _hashes(before.path):
        return True
    raise GazemixError(
        f"{taken}, from other files. Import all of this person's files together, with --replace."
    )


def _write_session(
    study: Study, parts: list[TakenIn], before: Session | None, hash_of: Callable[[Path], str]
) -> None:
    """Write a session's files aside, and move its log into place last."""
    participant = before.path.parent.name if before else parts[0].participant
    records = _records(parts)
    pictures = sorted({trial.picture for part in parts for trial in part.trials})
    header = Header(
        task="viewing",
        source="imported",
        participant=participant,
        group=parts[0].group,
        started=timestamp(),
        seed=0,
        planned_trials=sum(len(part.trials) for part in parts),
        settings=study.settings.model_dump(mode="json"),
        software=software(),
        images={name: hash_of(study.pictures[name]) for name in pictures},
    )
    with (
        locked(study.data, "participant", participant),
        tempfile.TemporaryDirectory(dir=study.data / ".locks") as aside,
    ):
        log = Path(aside, "viewing.jsonl")
        start_log(log, header, durable=False)
        with LogWriter(log, durable=False) as writer:
            for record in (*records, Ended(time=timestamp(), reason="completed", summary=summarise(records))):
                writer.write(record)
        for number, part in enumerate(parts, 1):
            source, copy = Path(part.gaze_file), log.with_name(_gaze_name(number))
            shutil.move(source, copy)
            if events_file(source).exists():
                shutil.move(events_file(source), events_file(copy))
        if before:
            _set_aside(before.path)
        (folder := study.data / participant).mkdir(exist_ok=True)
        for file in sorted(log.parent.iterdir(), key=lambda file: file == log):
            file.replace(folder / file.name)


def _records(parts: list[TakenIn]) -> list[Record]:
    """Number the trials through all of a person's recordings."""
    records: list[Record] = []
    count = 0
    for number, part in enumerate(parts, 1):
        left_out = tuple((count + trial, picture, reason) for trial, picture, reason in part.left_out)
        records.append(
            Imported(
                file=part.file.name,
                sha256=part.sha256,
                format=part.format,
                notes=tuple(part.notes),
                left_out=left_out,
            )
        )
        records += [
            trial.model_copy(update={"trial": count + trial.trial, "gaze_file": _gaze_name(number)})
            for trial in part.trials
        ]
        count += len(part.trials) + len(part.left_out)
    return records


def _gaze_name(number: int) -> str:
    return f"imported-{number}.csv"


def _set_aside(log: Path) -> None:
    """Move an earlier import out of the analysis. Nothing under data/ is ever deleted."""
    (home := log.parents[1] / _REPLACED).mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"{log.parent.name}-", dir=home))
    for file in (log, *log.parent.glob("imported-*.csv")):
        file.replace(folder / file.name)
