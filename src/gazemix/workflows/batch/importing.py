"""Bring recordings made with other software into a study, as sessions like its own."""

import hashlib
import secrets
import shutil
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from gazemix.analysis.gaze.recording import session_name
from gazemix.analysis.io.importing.intake import Intake, TakenIn, take_in
from gazemix.analysis.io.sessions import events_file
from gazemix.analysis.workers import in_processes
from gazemix.experiments.tasks.session import software
from gazemix.protocols.changes import file_hash, listed
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.folders import scratch_folder
from gazemix.protocols.locks import locked
from gazemix.protocols.log import (
    SPARE,
    LogWriter,
    first_line,
    read_header,
    read_session,
    restored,
    saving,
    spare_name,
    start_log,
)
from gazemix.protocols.progress import notify
from gazemix.protocols.records import Ended, Header, Imported, Record, ViewingTrial, timestamp
from gazemix.protocols.register import Entry, list_sessions, open_roster
from gazemix.protocols.roster import Assigned, Remark, Roster
from gazemix.protocols.study.model import Study
from gazemix.protocols.summary import summarise
from gazemix.workflows.batch.import_study import Target

_REPLACED = ".replaced"
_LOG = "viewing.jsonl"


@dataclass
class Outcome:
    """The parts that came in, the participants who were there already, and why any file was refused."""

    parts: list[TakenIn] = field(default_factory=list)
    present: list[str] = field(default_factory=list)
    refusals: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class _Earlier:
    """A viewing session that the study has already, with the hashes of the files that it came from."""

    entry: Entry
    hashes: set[str]
    recordings: set[str]
    gaze_files: list[Path]

    @property
    def ids(self) -> set[str]:
        typed = self.entry.header.participant if self.entry.header else self.entry.participant
        return {typed.casefold(), self.entry.participant.casefold()}


def add_sessions(
    target: Target, files: Sequence[Path], intake: Intake, *, again: bool = False, workers: int | None = None
) -> Outcome:
    """Import each recording that can be. With `again`, earlier imports of the same people are set aside.

    What the roster says of an earlier import, such as its exclusion, passes to the one that takes its place.
    """
    study, outcome, hash_of = target.study, Outcome(), cache(file_hash)
    with scratch_folder(
        next(f for f in (study.data, *study.data.absolute().parents) if f.is_dir())
    ) as scratch:
        tasks = [(twins, scratch / str(number)) for number, twins in enumerate(_twins(files))]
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
        earlier = [
            _look_at(entry) for entry in list_sessions(study, "participants") if entry.task == "viewing"
        ]
        prints = {
            name: [_fingerprint(p.sha256, Path(p.gaze_file)) for p in own] for name, own in people.items()
        }
        same = _same_recordings(earlier, people, prints)
        roster = open_roster(study, "participants")
        firsts: dict[str, Path] = {}
        for name, own in people.items():
            try:
                _require_one_person(own, intake)
                _require_no_copy(own, firsts)
                # An id may have passed to another recording, as when a table of ids was put right.
                moved = {each for others in same.values() for each in others} if again else set()
                before = same[name] or [each for each in earlier if name in each.ids and each not in moved]
                if _is_present(before, own, again):
                    restored(before[0].entry.path, "viewing")
                    outcome.present.append(before[0].entry.participant)
                    continue
                target.save({trial.picture for part in own for trial in part.trials})
                target = replace(target, text="")
                log = _draft_session(study, own, prints[name], hash_of)
                _install(study, log, before, roster)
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


def _look_at(entry: Entry) -> _Earlier:
    """Find out which files a session came from. A damaged log is in no analysis."""
    earlier = _Earlier(entry, set(), set(), [])
    with suppress(GazemixError):
        for record in read_session(entry.path).records if entry.header else ():
            if isinstance(record, Imported):
                earlier.hashes.add(digest := record.sha256)
            elif isinstance(record, ViewingTrial) and earlier.hashes:
                if (file := entry.path.with_name(record.gaze_file)) in earlier.gaze_files:
                    continue
                earlier.gaze_files.append(file)
                assert entry.header is not None
                earlier.recordings.update(entry.header.recordings or [_fingerprint(digest, file)])
    return earlier


def _fingerprint(file_digest: str, gaze_file: Path) -> str:
    """Tell one person's recording from any other, whatever id it is given. A file may hold several people's."""
    digests = [file_hash(file) for file in (gaze_file, events_file(gaze_file)) if file.exists()]
    return hashlib.sha256("/".join([file_digest, *digests]).encode()).hexdigest()[:16]


def _same_recordings(
    earlier: list[_Earlier], people: dict[str, list[TakenIn]], prints: dict[str, list[str]]
) -> dict[str, list[_Earlier]]:
    """Find each person's earlier imports among those of the same files: by their gaze, or else by their id.

    One that matches nobody in either way may be anyone's who has no match.
    """
    found: dict[str, list[_Earlier]] = {name: [] for name in people}
    of_files = {
        name: [each for each in earlier if any(part.sha256 in each.hashes for part in own)]
        for name, own in people.items()
    }
    tests: list[Callable[[str, _Earlier], object]] = [
        lambda name, each: each.recordings.intersection(prints[name]),
        lambda name, each: name in each.ids,
        lambda name, each: not found[name],
    ]
    for matches in tests:
        claimed = {each for own in found.values() for each in own}
        for name in people:
            found[name] += [each for each in of_files[name] if each not in claimed and matches(name, each)]
    return found


def _spans(part: TakenIn) -> list[tuple[str, float, float]] | Path:
    """Return what tells an EyeLink recording from any other: its trials' times on the tracker's clock."""
    spans = [(trial.picture, trial.onset_ms, trial.offset_ms) for trial in part.trials]
    return spans if spans and part.format.startswith("EyeLink") else part.file


def _is_present(before: list[_Earlier], parts: list[TakenIn], again: bool) -> bool:
    """Tell if these very files were imported before. Any other session of that name is in the way."""
    for each in before:
        taken = f"{parts[0].file}: the study has a viewing session of {each.entry.participant} already"
        if each.entry.header is None:
            raise GazemixError(each.entry.problem)
        if each.entry.header.source != "imported":
            raise GazemixError(f"{taken}, which was run with gazemix. Give this participant another id.")
        known = each.hashes & {part.sha256 for part in parts}
        if not known and each.entry.participant.casefold() != parts[0].participant.casefold():
            raise GazemixError(
                f"{parts[0].file}: the id {parts[0].participant} was corrected to {each.entry.participant}. Import "
                "this file under that id if it is the same person's. If not, import it under a new id."
            )
        if again:
            continue
        if parts[0].participant.casefold() not in each.ids:
            raise GazemixError(
                f"{parts[0].file}: it was imported before, as {each.entry.participant}. See --replace."
            )
        if not {part.sha256 for part in parts} <= each.hashes:
            raise GazemixError(
                f"{taken}, from other files. Import all of this person's files together, with --replace."
            )
    return bool(before) and not again


def _draft_session(
    study: Study, parts: list[TakenIn], prints: list[str], hash_of: Callable[[Path], str]
) -> Path:
    """Write a session's files in a folder beside its first gaze file, and return its log."""
    token = secrets.token_hex(4)  # Another computer may import other recordings under the same id.
    names = [f"imported-{number}-{token}.csv" for number in range(1, len(parts) + 1)]
    records = _records(parts, names)
    pictures = sorted({trial.picture for part in parts for trial in part.trials})
    header = Header(
        task="viewing",
        source="imported",
        participant=parts[0].participant,
        group=parts[0].group,
        started=timestamp(),
        seed=0,
        planned_trials=sum(len(part.trials) for part in parts),
        settings=study.settings.model_dump(mode="json"),
        software=software(),
        images={name: hash_of(study.pictures[name]) for name in pictures},
        recordings=tuple(prints),
    )
    start_log(log := Path(parts[0].gaze_file).with_name(token) / _LOG, header, durable=False)
    with LogWriter(log, durable=False) as writer:
        for record in (*records, Ended(time=timestamp(), reason="completed", summary=summarise(records))):
            writer.write(record)
    with saving(log):
        shutil.copyfile(log, log.with_name(spare_name(_LOG)))
        for part, name in zip(parts, names, strict=True):
            source = Path(part.gaze_file)
            source.replace(log.with_name(name))
            if events_file(source).exists():
                events_file(source).replace(events_file(log.with_name(name)))
    return log


def _install(study: Study, log: Path, before: list[_Earlier], roster: Roster) -> None:
    """Move a drafted session into place. It counts, in place of those `before`, from the moment its spare is in."""
    header = read_header(log, first_line(log))
    name, folder = header.participant, study.data / header.participant
    about: dict[str, Any] = {"task": "viewing", "participant": name}
    with (
        locked(study.data, "participant", name),
        locked(study.data, "roster", "file", wait_s=60),
        saving(folder),
    ):
        line = Assigned(**about, folder=name, session=header.session, group=header.group, order=0, answers={})
        roster.add(line, folder)
        for old in (each.entry for each in before):
            assert old.header is not None
            # An import under another id is itself the latest correction of the id.
            corrections = () if old.header.participant == name else old.standing.corrections
            remark = Remark(
                **about,
                type="replaced",
                folder=old.path.parent.relative_to(study.data).as_posix(),
                session=old.header.session,
                by=header.session,
                reason="imported again",
                overrides=tuple(each.time for each in corrections),
            )
            roster.add(remark, folder)
        for file in sorted(set(log.parent.iterdir()) - {log}, key=lambda file: file.suffix == SPARE):
            file.replace(folder / file.name)
        for each in before:
            _set_aside(study, each)
        if not (folder / _LOG).exists():
            log.replace(folder / _LOG)
    if excluded := [each.entry.participant for each in before if each.entry.excluded]:
        notify(f"{name} stays excluded, as the same recording was under {listed(excluded)}.")


def _records(parts: list[TakenIn], gaze_files: list[str]) -> list[Record]:
    """Number the trials through all of a person's recordings."""
    records: list[Record] = []
    count = 0
    for part, gaze_file in zip(parts, gaze_files, strict=True):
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
            trial.model_copy(update={"trial": count + trial.trial, "gaze_file": gaze_file})
            for trial in part.trials
        ]
        count += len(part.trials) + len(part.left_out)
    return records


def _set_aside(study: Study, earlier: _Earlier) -> None:
    """Move the files of an earlier import out of the way. Nothing under data/ is ever deleted."""
    entry = earlier.entry
    assert entry.header is not None
    folder = study.own(study.data / _REPLACED / f"{entry.folder}-{secrets.token_hex(4)}")
    # A copy's name may have passed to a new import since it was listed.
    logs = [path for path in entry.copies if path.exists() and path.parent == entry.path.parent]
    logs = [path for path in logs if read_header(path, first_line(path)).session == entry.header.session]
    for file in (*logs, *earlier.gaze_files, *map(events_file, earlier.gaze_files)):
        if file.exists():
            folder.mkdir(parents=True, exist_ok=True)
            file.replace(folder / file.name)
