"""Where a study's sessions lie, and what the roster says of each.

A session is known by its header, not by its file. So data folders can be copied together, and a session that then
lies there twice, under whatever names, still counts once. As a rule only the ends of the logs are read.
"""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, Literal

from gazemix.protocols.errors import GazemixError
from gazemix.protocols.log import SPARE, first_line, read_ended, read_header
from gazemix.protocols.records import TASKS, Ended, Header, Task
from gazemix.protocols.roster import Assigned, Roster, Standing
from gazemix.protocols.study.model import Study
from gazemix.protocols.text import canonical

Pool = Literal["participants", "pilot", "simulated"]
POOLS: tuple[Pool, ...] = ("participants", "pilot", "simulated")


@dataclass(frozen=True)
class Entry:
    """One session. `participant` is its id after corrections. Without a `header`, see the `problem`.

    `path` is the fullest of the log's `copies`. Of several sessions with one id, the later ones are `ID~2` and so on.
    """

    path: Path
    task: Task
    participant: str
    header: Header | None = None
    ended: Ended | None = None
    problem: str = ""
    standing: Standing = field(default_factory=Standing)
    copies: tuple[Path, ...] = ()
    forked: bool = False  # Two copies went on differently.
    held: str = ""  # Why the operator must look at it before it is analysed.

    @property
    def folder(self) -> str:
        return canonical(self.path.parent.name)

    @property
    def visit(self) -> int:
        return self.header.visit if self.header else 1

    @property
    def excluded(self) -> bool:
        return bool(self.standing.exclusions)

    @property
    def begun(self) -> datetime:
        assert self.header is not None
        return datetime.fromisoformat(self.header.started)


def pool_folder(study: Study, pool: Pool) -> Path:
    """Return the folder that holds a pool's roster, and one folder for each participant."""
    return study.data if pool == "participants" else study.own(study.data / pool)


def visit_folder(participant: str, visit: int) -> str:
    """Name the folder of a session, below its pool's."""
    return participant if visit == 1 else f"{participant}/visit-{visit}"


def open_roster(study: Study, pool: Pool) -> Roster:
    """Read a pool's roster from all of its copies."""
    return Roster(pool_folder(study, pool), _files(study, pool))


def list_sessions(study: Study, pool: Pool) -> list[Entry]:
    """List a pool's sessions by task and folder, each once."""
    files = _files(study, pool)
    roster = Roster(pool_folder(study, pool), files)
    entries = [entry for task in TASKS for entry in _distinct(files, task, pool)]
    forerunners = _forerunners(entries, roster)
    replaced = set().union(*forerunners.values())
    folders = {e.header.session: {path.parent for path in e.copies} for e in entries if e.header}
    current = []
    for entry in entries:
        header = entry.header
        if header is None or header.session not in replaced:
            earlier = forerunners[header.session] if header else set()
            own = {path.parent for path in entry.copies}.union(*(folders.get(key, ()) for key in earlier))
            standing = roster.standing(entry.task, header, own, earlier)
            current.append(replace(entry, standing=standing, participant=standing.name or entry.participant))
    return _held(current, pool)


def lost_sessions(study: Study, pool: Pool, entries: list[Entry]) -> list[Assigned]:
    """Return the sessions that the roster knows, but whose logs are not here."""
    roster, sessions = open_roster(study, pool), {entry.header.session for entry in entries if entry.header}
    present = {
        (entry.task, canonical("/".join(path.parts[-1 - depth : -1])))
        for entry in entries
        for path in entry.copies
        for depth in (1, 2)
    }
    gone = {line.session for line in roster.lines if line.type == "replaced"}
    return [
        line
        for line in roster.lines
        if isinstance(line, Assigned)
        and line.session not in sessions
        and (line.task, line.folder) not in present
        and not (line.session and line.session in gone)
    ]


def met_in_bubbles(entries: Iterable[Entry], participant: str, before: str | None = None) -> set[str]:
    """Return the pictures of someone's Bubbles session, if it began `before` the given time."""
    return {
        name
        for entry in entries
        if entry.task == "bubbles" and entry.participant == participant and entry.header
        if before is None or entry.begun <= datetime.fromisoformat(before)
        for name in entry.header.images
    }


def _files(study: Study, pool: Pool) -> list[Path]:
    """List the logs, rosters and spares in and below a pool's folder. A link that leads out is refused."""
    found, folders = [], [pool_folder(study, pool)] if pool_folder(study, pool).is_dir() else []
    linked: set[Path] = set()
    while folders:
        for each in os.scandir(folders.pop()):
            if each.is_symlink():
                if (target := study.own(Path(each.path)).resolve()) in linked:
                    continue
                linked.add(target)
            if each.name.startswith((".", "_")) or each.name in POOLS[1:]:
                continue
            if each.is_dir():
                folders.append(Path(each.path))
            elif each.name.endswith((".jsonl", SPARE)) and each.is_file():
                found.append(Path(each.path))
    return sorted(found, key=lambda path: canonical(str(path)).split(os.sep))  # noqa: PTH206


def _distinct(files: list[Path], task: Task, pool: Pool) -> Iterator[Entry]:
    """Gather the copies of each session. A sync service puts its own words before or after a file's name."""
    known: dict[int, Header] = {}
    sessions: dict[str, dict[Path, Header]] = defaultdict(dict)
    settings: dict[str, Any] = {}
    for path in (path for path in files if fnmatch(path.name, f"*{task}*")):
        line = first_line(path)
        try:
            header = known.get(hash(line)) or read_header(path, line)
        except GazemixError as error:
            if path.suffix != SPARE:
                yield Entry(path, task, canonical(path.parent.name), problem=str(error), copies=(path,))
            continue
        # Most sessions have the same settings, which are most of a header. They share one copy.
        settings = settings if header.settings == settings else header.settings
        header = known[hash(line)] = header.model_copy(update={"settings": settings})
        if header.task == task and not (header.source == "pilot" and pool == "participants"):
            sessions[header.session][path] = header
    for copies in sessions.values():
        path, forked = _fullest(list(copies), task)
        header = copies[path]
        yield Entry(
            path, task, header.participant, header, read_ended(path), copies=(*copies,), forked=forked
        )


def _fullest(copies: list[Path], task: Task) -> tuple[Path, bool]:
    """Return the copy with the most trials, and tell whether another has a trial that this one lacks."""
    copies.sort(key=lambda path: (path.name != f"{task}.jsonl", len(str(path))))
    if len(copies) <= 2 and len({(path.parent, path.stat().st_size) for path in copies}) == 1:
        return copies[0], False  # As nearly always: the log and the spare of its only run.
    lines = {path: path.read_bytes().splitlines() for path in copies}
    trials = {
        path: {line for line in own if line.startswith(b'{"type":"trial"') and line.endswith(b"}")}
        for path, own in lines.items()
    }
    best = max(copies, key=lambda path: (len(trials[path]), len(lines[path]), lines[path][-1]))
    return best, any(own - trials[best] for own in trials.values())


def _forerunners(entries: list[Entry], roster: Roster) -> dict[str, set[str]]:
    """Return for each session those whose place it has taken: the earlier imports of its recordings."""
    direct: dict[str, set[str]] = defaultdict(set)
    for line in roster.lines:
        if line.type == "replaced" and line.by and line.session:
            direct[line.by].add(line.session)

    def closure(key: str) -> set[str]:
        found, fresh = {key}, {key}
        while fresh := set().union(*(direct[each] for each in fresh)) - found:
            found |= fresh
        return found - {key}

    imports = [entry.header for entry in entries if entry.header and entry.header.recordings]
    replaced = set().union(*(closure(header.session) for header in imports))
    latest: dict[str, str] = {}
    # Two computers may each have imported a recording. The one that was replaced, or else came first, gives way.
    for header in sorted(
        imports, key=lambda h: (h.session not in replaced, datetime.fromisoformat(h.started))
    ):
        for recording in header.recordings:
            if latest.setdefault(recording, header.session) != header.session:
                direct[header.session].add(latest[recording])
            latest[recording] = header.session
    return {entry.header.session: closure(entry.header.session) for entry in entries if entry.header}


def _held(entries: list[Entry], pool: Pool) -> list[Entry]:
    """Tell namesakes apart, and hold back what might bring an excluded person back or count someone twice."""
    numbers: Counter[tuple[Task, str, int]] = Counter()
    analysed: dict[tuple[Task, str, int], str] = {}
    readable = [entry for entry in entries if entry.header]
    # Before format 2 the gaze files of every session had the same names.
    sharing = Counter(
        e.path.parent for e in readable if e.header and e.header.format == 1 and e.task == "viewing"
    )
    judged = {}
    for entry in sorted(readable, key=lambda entry: (not entry.standing.listed, entry.begun)):
        assert entry.header is not None
        person = (entry.task, entry.participant.casefold(), entry.visit)
        numbers[person] += 1
        name, held = entry.participant + f"~{numbers[person]}" * (numbers[person] > 1), ""
        if not entry.standing.listed and pool != "simulated":
            held = (
                "It is not in the roster, so an exclusion may have been lost. If it belongs to the study, run "
                f"`gazemix exclude STUDY {name} --undo --reason TEXT{' --pilot' * (pool == 'pilot')}`."
            )
        elif entry.task == "viewing" and entry.header.format == 1 and sharing[entry.path.parent] > 1:
            held = (
                f"The folder {entry.folder} holds the logs of two sessions, whose gaze files have the same names. "
                "Copy each computer's data into a folder of its own under data/ instead."
            )
        elif not entry.excluded and analysed.setdefault(person, name) != name:
            held = (
                f"Another session has the id {analysed[person]}. If they are two people, give {name} another id "
                "with `gazemix rename`. If they are one, use `gazemix exclude` on one of the sessions."
            )
        judged[entry.path] = replace(entry, participant=name, held=held)
    return [judged.get(entry.path, entry) for entry in entries]
