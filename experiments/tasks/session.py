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

from gazemix.experiments.tasks.plugins import Plugin
from gazemix.experiments.tasks.stage import Stopped
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.records import Ended, Ending, Record, Task, timestamp
from gazemix.protocols.study.model import Settings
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
    visit: int = 1
    plugins: Mapping[str, Plugin] = field(default_factory=dict)

    def write(self, record: Record) -> None:
        self.sink(record)
        self.records.append(record)

    def select(self, kind: type[R]) -> list[R]:
        """Return the records of one class, in order."""
        return [record for record in self.records if isinstance(record, kind)]

    def versions(self) -> dict[str, str]:
        """Return the versions of the software, plug-ins included."""
        return software() | {f"plug-in {name}": each.version for name, each in self.plugins.items()}

    def end(self, reason: Ending, detail: str = "") -> None:
        self.write(Ended(time=timestamp(), reason=reason, detail=detail, summary=summarise(self.records)))


@dataclass(frozen=True)
class Outline:
    """What a session will hold: how many trials, practice included, which pictures, and at which sizes."""

    trials: int
    pictures: tuple[str, ...]
    sizes: frozenset[tuple[str, tuple[int, int]]]


def session_seed(study_seed: int, task: Task, participant: str, visit: int = 1) -> int:
    """Derive a participant's seed, the same on every system."""
    text = f"{study_seed}/{task}/{participant}" + f"/{visit}" * (visit > 1)
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:6])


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
