"""The one reader and the one writer of session logs: JSON, a record a line, append-only.

Each run also writes a spare copy of its log under a random name. So a log outlives being overwritten by another
computer's file of the same name: an older copy of itself, or the log of someone who was given the same id.
"""

import json
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from types import TracebackType
from typing import Any, BinaryIO, Self, TypeVar

from pydantic import BaseModel, TypeAdapter, ValidationError

from gazemix.protocols.errors import GazemixError
from gazemix.protocols.geometry import Screen
from gazemix.protocols.limits import require_file
from gazemix.protocols.records import (
    FORMAT_VERSION,
    BubblesRecord,
    Ended,
    Header,
    Record,
    Resumed,
    Task,
    ViewingRecord,
    ViewingTrial,
)

R = TypeVar("R")
MAX_HEADER_BYTES = 64 * 2**20
SPARE = ".spare"
_TAIL_BYTES = 4096


@dataclass(frozen=True)
class Session:
    """One participant's log of one task. `participant` is the id after any correction in the roster."""

    path: Path
    participant: str
    header: Header
    records: tuple[Record, ...]
    answers: dict[str, str] = field(default_factory=dict)  # To the participant questions.

    def select(self, kind: type[R]) -> list[R]:
        """Return the records of one class, in order."""
        return [record for record in self.records if isinstance(record, kind)]

    def trial_number(self, trial: int) -> int:
        """Return the number under which a trial stands in the results. Trial 5 of a second visit is 2005."""
        visit = self.header.visit
        return (
            trial if visit == 1 else visit * (1000 if self.header.planned_trials < 1000 else 100_000) + trial
        )

    def on_screen(self, screen: Screen) -> "Session":
        """Return an imported session as it would be, had it been imported with these measures of the screen."""

        def measured(trial: ViewingTrial) -> ViewingTrial:
            return trial.model_copy(
                update={"placement": trial.placement.model_copy(update={"ppd": screen.ppd})}
            )

        settings = self.header.settings | {"screen": screen.model_dump(mode="json")}
        records = tuple(measured(each) if isinstance(each, ViewingTrial) else each for each in self.records)
        return replace(self, header=self.header.model_copy(update={"settings": settings}), records=records)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker reads the log again, which is several times quicker than unpickling its records."""
        return _reread, (self.path, self.participant, self.header, len(self.records), self.answers)


def _reread(path: Path, participant: str, header: Header, count: int, answers: dict[str, str]) -> Session:
    logged = read_session(path)
    if header.settings["screen"] != logged.header.settings["screen"]:
        logged = logged.on_screen(Screen.model_validate(header.settings["screen"]))
    return Session(path, participant, header, logged.records[:count], answers)


@contextmanager
def saving(path: Path) -> Iterator[None]:
    """Report a full disk or an unwritable folder in the operator's terms."""
    try:
        yield
    except OSError as error:
        raise GazemixError(
            f"{path}: cannot be written ({error.strerror}). What was saved so far is safe. "
            "Free some disk space or make the folder writable, then run the same command again."
        ) from None


def append(file: BinaryIO, data: bytes) -> None:
    """Write all of `data` to an unbuffered file, which may take less than it is given."""
    while data:
        data = data[file.write(data) :]


class LogWriter:
    """Appends records. With `durable`, each is on the disk when `write` returns."""

    def __init__(self, path: Path, *, durable: bool = True) -> None:
        self.path = path
        self._durable = durable
        self.torn = False
        with saving(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            self._file = path.open("a+b", buffering=0)
            self._file.seek(max(0, self._file.tell() - 1))
            # Close a line that a crash cut short.
            self._lead = b"" if self._file.read(1) in (b"", b"\n") else b"\n"

    def write(self, record: BaseModel) -> None:
        """Append one record. After a failed write nothing more is added, so a cut line stays the last."""
        if self.torn:
            return
        line = self._lead + record.model_dump_json().encode() + b"\n"
        with saving(self.path):
            try:
                append(self._file, line)
            except OSError:
                self.torn = True
                raise
            self._lead = b""
            if self._durable:
                os.fsync(self._file.fileno())

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._file.close()


def spare_name(name: str) -> str:
    """Name a spare copy of a log or roster, as no other run on any computer will."""
    return f"{Path(name).stem}.{secrets.token_hex(5)}{SPARE}"


@contextmanager
def continued(path: Path, task: Task) -> Iterator[Callable[[Record], None]]:
    """Yield the function with which a run adds a record to a log, and to the run's spare."""
    with saving(path):
        content, path = path.read_bytes(), restored(path, task)
        spare = path.with_name(spare_name(f"{task}.jsonl"))
        spare.write_bytes(content)
    with LogWriter(path) as log, LogWriter(spare, durable=False) as copy:

        def write(record: Record) -> None:
            log.write(record)
            if not log.torn:
                copy.write(record)

        yield write


def restored(copy: Path, task: Task) -> Path:
    """Return the log to go on with. One that is only the beginning of a fuller `copy` gets the rest first."""
    log = copy.with_name(f"{task}.jsonl")
    if log != copy:
        whole, beginning = copy.read_bytes(), log.read_bytes() if log.exists() else b""
        if not whole.startswith(beginning):
            return copy
        with log.open("ab") as file:
            file.write(whole[len(beginning) :])
    return log


def start_log(path: Path, header: Header, *, durable: bool = True) -> None:
    """Create a log. It appears with its whole header or not at all."""
    draft = path.with_name(f".{path.stem}.new")
    with saving(path):
        draft.unlink(missing_ok=True)
        with LogWriter(draft, durable=durable) as log:
            log.write(header)
        draft.replace(path)


def read_session(path: Path) -> Session:
    """Read a log. A cut line is passed over where a crash explains it: at the end, or before a resumption."""
    require_file(path)
    first, *lines = path.read_bytes().splitlines() or [b""]
    header = read_header(path, first)
    adapter = _adapter(header.task)
    records: list[Record] = []
    cut_line = None
    for number, line in enumerate(lines, start=2):
        if not line.strip():
            continue
        try:
            record = adapter.validate_json(line)
        except ValidationError as error:
            if error.errors()[0]["type"] != "json_invalid":
                raise damaged(path, number) from None
            cut_line = cut_line or number
            continue
        if cut_line and not isinstance(record, Resumed):
            raise damaged(path, cut_line)
        cut_line = None
        records.append(record)
    return Session(path, header.participant, header, tuple(records))


def first_line(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.readline(MAX_HEADER_BYTES)


def read_ended(path: Path) -> Ended | None:
    """Read only a log's last line, if that is an `ended` record."""
    with path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        last = file.read().rstrip().rpartition(b"\n")[2]
    try:
        return Ended.model_validate_json(last)
    except ValidationError:
        return None


def read_header(path: Path, line: bytes) -> Header:
    try:
        fields = json.loads(line)
        if fields["format"] > FORMAT_VERSION:
            raise GazemixError(f"{path}: log format {fields['format']} needs a newer gazemix. Upgrade it.")
        return Header.model_validate(fields)
    except (ValueError, KeyError, TypeError):
        raise damaged(path, 1) from None


def damaged(path: Path, number: int) -> GazemixError:
    return GazemixError(f"{path}, line {number}: this record is damaged. Restore the file from a backup.")


@cache
def _adapter(task: Task) -> TypeAdapter[Any]:
    return TypeAdapter(BubblesRecord if task == "bubbles" else ViewingRecord)
