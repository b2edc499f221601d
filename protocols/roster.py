"""The roster: who was assigned where, and every exclusion, correction and note. It is append-only.

Each line also goes into a spare file with a name of its own, in its session's folder. The roster is all lines of
all copies, so it stays whole when one computer's `participants.jsonl` is copied over another's.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError

from gazemix.protocols.base import Frozen, Time
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.limits import require_file
from gazemix.protocols.log import SPARE, LogWriter, damaged, spare_name
from gazemix.protocols.records import Header, Task, timestamp
from gazemix.protocols.text import canonical

ROSTER_FILE = "participants.jsonl"
# Windows keeps some names for devices, and gazemix some for its own folders.
_RESERVED = re.compile(
    r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?|pilot|simulated|participants\..*", re.IGNORECASE
)


class _Line(Frozen):
    """A line is about the `session` of that key. In format 1 it is about the one of that task and `folder`."""

    type: str
    time: Time = Field(default_factory=timestamp)
    task: Task
    folder: str
    participant: str
    session: str | None = None

    @property
    def moment(self) -> datetime:
        return datetime.fromisoformat(self.time)


class Assigned(_Line):
    """A session begins in a cell. `answers` are those to the participant questions."""

    type: Literal["assigned"] = "assigned"
    group: str
    order: int
    answers: dict[str, str]


class Remark(_Line):
    """A session is excluded, included again, given the id `participant`, commented on, or replaced `by` another.

    `overrides` holds the times of the exclusions or corrections that it takes back. One that was made on another
    computer, and that this operator could not know of, therefore stays in force.
    """

    type: Literal["excluded", "included", "renamed", "note", "replaced"]
    reason: str
    overrides: tuple[str, ...] | None = None  # In format 1: all earlier ones.
    by: str | None = None


RosterLine = Assigned | Remark


@dataclass(frozen=True)
class Standing:
    """What the roster says of one session. Two computers can leave it with two `corrections`."""

    listed: bool = False
    answers: dict[str, str] = field(default_factory=dict)
    exclusions: tuple[Remark, ...] = ()
    corrections: tuple[Remark, ...] = ()
    notes: tuple[str, ...] = ()

    @property
    def name(self) -> str | None:
        """The corrected id, if there is one."""
        return self.corrections[-1].participant if self.corrections else None

    @property
    def reason(self) -> str:
        """Why the session is excluded."""
        return "; ".join(dict.fromkeys(line.reason for line in self.exclusions))


class Roster:
    """The roster of the pool in `folder`, read from those of its `files` that are copies of it."""

    def __init__(self, folder: Path, files: Iterable[Path]) -> None:
        self._folder = folder
        self._by_session: dict[str, dict[str, RosterLine]] = defaultdict(dict)
        self._by_folder: dict[str, dict[str, RosterLine]] = defaultdict(dict)
        self._folders: dict[str, Path] = {}
        self._spared: set[str] = set()
        for path in files:
            self._folders[_place(path.parent)] = path.parent
            if not fnmatch(path.name, "*participants*"):
                continue
            for line in read_roster(path):
                text, spare = line.model_dump_json(), path.suffix == SPARE
                if line.session:
                    self._by_session[line.session][text] = line
                else:
                    self._by_folder[_place(path.parent if spare else path.parent / line.folder)][text] = line
                    self._spared.update([text] * spare)

    @property
    def lines(self) -> list[RosterLine]:
        return [
            line for own in (*self._by_session.values(), *self._by_folder.values()) for line in own.values()
        ]

    def standing(
        self, task: Task, header: Header | None, folders: Iterable[Path], forerunners: Collection[str]
    ) -> Standing:
        """Sum up the lines about a session that lies in `folders`, and about those whose place it has taken."""
        key = header.session if header else ""
        lines = {
            t: line for each in (key, *forerunners) for t, line in self._by_session.get(each, {}).items()
        }
        places = [
            *folders,
            *(self._folder / line.folder for line in lines.values() if line.type == "replaced"),
        ]
        old = {
            t: x for at in places for t, x in self._by_folder.get(_place(at), {}).items() if x.task == task
        }
        if header and header.source != "imported":
            old = _since(old, header)
        ordered = [
            line for _, line in sorted((lines | old).items(), key=lambda pair: (pair[1].moment, pair[0]))
        ]
        assigned = [line for line in ordered if isinstance(line, Assigned)]
        remarks = [line for line in ordered if isinstance(line, Remark)]
        return Standing(
            listed=bool(assigned)
            or any(line.type == "included" for line in remarks)
            or bool(header and header.format == 1 and header.source == "imported"),
            answers=assigned[0].answers if assigned else {},
            exclusions=_in_force(remarks, "excluded", {"included"}),
            corrections=_in_force(remarks, "renamed", {"renamed", "replaced"}),
            notes=tuple(line.reason for line in remarks if line.type == "note"),
        )

    def add(self, line: RosterLine, folder: Path) -> None:
        """Write a line about the session in `folder`. Lines of format 1 get their spares now too."""
        for place, own in self._by_folder.items():
            if place in self._folders and (
                unspared := [own[text] for text in own if text not in self._spared]
            ):
                _write(self._folders[place] / spare_name(ROSTER_FILE), unspared)
                self._spared.update(own)
        _write(folder / spare_name(ROSTER_FILE), [line])
        _write(self._folder / ROSTER_FILE, [line])


def _place(folder: Path) -> str:
    return canonical(str(folder)).casefold()


def _write(path: Path, lines: Sequence[RosterLine]) -> None:
    with LogWriter(path) as file:
        for line in lines:
            file.write(line)


def _since(lines: dict[str, RosterLine], header: Header) -> dict[str, RosterLine]:
    """Drop those lines of format 1 that were about another session in the same folder."""
    begun = datetime.fromisoformat(header.started)
    assigned = [line for line in lines.values() if isinstance(line, Assigned) and header.format == 1]
    own = min(assigned, key=lambda line: abs(line.moment - begun), default=None)
    since = own.moment if own else begun
    return {t: x for t, x in lines.items() if x is own or (isinstance(x, Remark) and x.moment >= since)}


def _in_force(remarks: list[Remark], kind: str, overriding: Collection[str]) -> tuple[Remark, ...]:
    """Return the remarks of one kind that no other has taken back."""
    taken_back = {
        time
        for index, line in enumerate(remarks)
        if line.type in overriding
        for time in (line.overrides if line.overrides is not None else [x.time for x in remarks[:index]])
    }
    return tuple(line for line in remarks if line.type == kind and line.time not in taken_back)


def participant_id(typed: str) -> str:
    """Return an id as it is stored. It must serve as a folder's name on every system."""
    name = canonical(typed.strip())
    if not re.fullmatch(r"[^\W_][\w .-]{0,39}", name) or name.endswith("."):
        raise GazemixError(
            f"{typed!r} cannot be a participant's id. Start with a letter or a digit, and use up to 40 "
            "letters, digits, - and _."
        )
    if _RESERVED.fullmatch(name):
        raise GazemixError(
            f"{typed!r} cannot be a participant's id, as the name is reserved. Try {name[0]}1."
        )
    return name


def read_roster(path: Path) -> list[RosterLine]:
    """Read one copy of a roster. A line that a crash cut short is passed over."""
    require_file(path)
    lines = []
    for number, line in enumerate(path.read_bytes().splitlines(), start=1):
        try:
            lines.append(_adapter().validate_json(line.rstrip(b"\0")))
        except ValidationError as error:
            if "EOF while parsing" not in error.errors()[0]["msg"]:
                raise damaged(path, number) from None
    return lines


@cache
def _adapter() -> TypeAdapter[RosterLine]:
    return TypeAdapter(Annotated[RosterLine, Field(discriminator="type")])
