"""One participant's session: its header, the records so far, and an orderly end to every run."""

import hashlib
import platform
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TypeVar

from gazemix.experiments.tasks.stage import Stage, Stopped
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.records import Ended, Ending, Record, Task, timestamp
from gazemix.protocols.study.model import Settings
from gazemix.protocols.study.words import fill
from gazemix.protocols.summary import summarise

R = TypeVar("R")
_PACKAGES = (
    "gazemix",
    "numpy",
    "pillow",
    "opencv-python-headless",
    "psychopy-lib",
    "sr-research-pylink",
    "TittaPy",
)


@dataclass(frozen=True)
class SessionState:
    """All that a task needs to know. Given the `records` of earlier runs, the task goes on from there.

    `main_trials` cuts a pilot short. `sink` is a log's `write`; without one, records stay in memory.
    """

    settings: Settings
    pictures: Mapping[str, Path]
    seed: int
    group: str
    order: int = 0
    main_trials: int | None = None
    records: list[Record] = field(default_factory=list)
    sink: Callable[[Record], None] = lambda record: None

    def write(self, record: Record) -> None:
        self.sink(record)
        self.records.append(record)

    def select(self, kind: type[R]) -> list[R]:
        """Return the records of one class, in order."""
        return [record for record in self.records if isinstance(record, kind)]

    def end(self, reason: Ending, detail: str = "") -> None:
        self.write(Ended(time=timestamp(), reason=reason, detail=detail, summary=summarise(self.records)))


@dataclass(frozen=True)
class Outline:
    """What a session will hold: how many trials, practice included, and which pictures."""

    trials: int
    pictures: tuple[str, ...]


def session_seed(study_seed: int, task: Task, participant: str) -> int:
    """Derive a participant's seed, the same on every system."""
    return int.from_bytes(hashlib.sha256(f"{study_seed}/{task}/{participant}".encode()).digest()[:6])


@cache
def software() -> dict[str, str]:
    """Return the versions on which a stimulus or a recording can depend."""
    versions = {"system": platform.platform(), "python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


@contextmanager
def logged_ending(state: SessionState) -> Iterator[None]:
    """Log how a run ends. The stop key and Ctrl-C end it quietly; any other exception goes on."""
    try:
        yield
    except (Stopped, KeyboardInterrupt) as stop:
        state.end("stopped", "Ctrl-C" if isinstance(stop, KeyboardInterrupt) else "")
    except Exception as error:
        with suppress(GazemixError):  # The first failure is the one to report.
            state.end("failed", f"{type(error).__name__}: {error}"[:500])
        raise
    else:
        state.end("completed")


def announce(
    stage: Stage, state: SessionState, done: int, practice: int, total: int, break_every: int
) -> bool:
    """Show the text that is due after `done` trials, the first `practice` of `total`. Tell if one was."""
    words, main = state.settings.words, done - practice
    if practice and done == 0:
        stage.say(words.practice)
    elif practice and main == 0:
        stage.say(words.begin)
    elif main > 0 and main % break_every == 0:
        stage.say(fill(words.rest, done=main, total=total - practice))
    else:
        return False
    return True
