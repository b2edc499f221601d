"""Run pieces of an analysis side by side, and keep their results so that only what changed is redone."""

import pickle
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

import joblib

from gazemix.analysis.stamps import code_stamp
from gazemix.analysis.workers import _require_workers as require_workers
from gazemix.analysis.workers import one_thread
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.progress import track

T = TypeVar("T")
Call = tuple[Any, ...]
OUT = "<the job's own empty folder>"  # An argument that stands for where a job writes its files.
_CLUSTER_TIMEOUT_S = 10
_WORTH_WORKERS_S = 5.0  # Starting them takes two seconds, and they save at most half on two cores.
_IMPORTS_S = 1.5  # What the first job of a kind may spend on loading code.


@dataclass(frozen=True)
class Stored(Generic[T]):
    """A job's result on disk. Its name depends on all that went into it, so it can be another job's input."""

    path: Path

    @property
    def files(self) -> Path:
        return self.path.with_suffix("")

    def load(self) -> T:
        return pickle.loads(self.path.read_bytes())

    def save(self, value: object) -> None:
        with tempfile.NamedTemporaryFile(dir=self.path.parent, delete=False) as file:
            pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
        Path(file.name).replace(self.path)

    def copy_files(self, folder: Path) -> None:
        shutil.copytree(self.files, folder, copy_function=shutil.copyfile, dirs_exist_ok=True)


@dataclass
class Jobs:
    """Runs functions whose results are kept in `folder`."""

    folder: Path
    parallel: bool
    used: set[str] = field(default_factory=set)

    def entry(self, *key: object) -> Stored[Any]:
        """Return the place of the result that `key` describes."""
        name = joblib.hash((code_stamp(), key))
        self.used.add(name)
        return Stored(self.folder / f"{name}.pickle")

    def run(
        self,
        label: str,
        function: Callable[..., T],
        calls: Iterable[Call],
        keys: Iterable[object] | None = None,
    ) -> list[Stored[T]]:
        """Call `function` with each tuple of arguments, unless that was done before.

        `keys` describe the calls where the arguments are slow to hash, or are files that may have changed.
        """
        calls = list(calls)
        stored = [self.entry(function.__qualname__, key) for key in (calls if keys is None else keys)]
        missing = {place: call for place, call in zip(stored, calls, strict=True) if not place.path.exists()}
        if missing:
            for _ in track(self._spread(function, list(missing.items())), label, total=len(missing)):
                pass
        return stored

    def _spread(
        self, function: Callable[..., object], pending: list[tuple[Stored[Any], Call]]
    ) -> Iterator[None]:
        """Work in this process until what is left looks worth starting workers for. Yield once for each job."""
        times = []
        while pending and not self.parallel:
            start = time.perf_counter()
            _work(function, *pending.pop())
            times.append(time.perf_counter() - start)
            yield
            usual = sum(times[1:]) / len(times[1:]) if times[1:] else times[0] - _IMPORTS_S
            self.parallel = usual * len(pending) > _WORTH_WORKERS_S
        if pending:
            run = joblib.Parallel(return_as="generator_unordered", max_nbytes=None)
            yield from run(joblib.delayed(_work)(function, place, call) for place, call in pending)

    def keep(self, value: T) -> Stored[T]:
        """Put a value on disk, for jobs to load."""
        place = self.entry(value)
        if not place.path.exists():
            place.save(value)
        return place

    def forget_unused(self) -> None:
        for path in self.folder.iterdir():
            if path.stem not in self.used:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


@contextmanager
def open_jobs(folder: Path | None, workers: int | None = None, cluster: str | None = None) -> Iterator[Jobs]:
    """Yield jobs that run on `workers` processes (all cores by default), or on a Dask `cluster`.

    Without a `folder`, results are kept only until the block ends.
    """
    require_workers(workers)
    with ExitStack() as stack:
        folder = folder or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="gazemix-")))
        folder.mkdir(parents=True, exist_ok=True)
        if cluster:
            stack.enter_context(_connect(cluster))
        stack.enter_context(joblib.parallel_config("dask" if cluster else "loky", n_jobs=workers or -1))
        stack.enter_context(one_thread())
        yield Jobs(folder.resolve(), parallel=bool(cluster or workers))


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise GazemixError('--cluster needs Dask. In the gazemix folder: pip install ".[cluster]"') from None
    try:
        return Client(address, timeout=_CLUSTER_TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise GazemixError(f"--cluster: no Dask scheduler answers at {address} ({error}).") from None


def _work(function: Callable[..., object], place: Stored[Any], call: Call) -> None:
    if not place.path.parent.is_dir():
        raise GazemixError(
            f"A worker cannot see {place.path.parent}. Put the study on a disk that all share."
        )
    if any(outs := [isinstance(argument, str) and argument == OUT for argument in call]):
        shutil.rmtree(place.files, ignore_errors=True)
        place.files.mkdir()
        call = tuple(place.files if out else argument for out, argument in zip(outs, call, strict=True))
    with one_thread():
        place.save(function(*call))
