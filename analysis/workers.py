"""Spread work over cores or a cluster, with the same numbers for any number of workers."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cache, partial
from typing import Any, TypeVar

import cv2
from threadpoolctl import ThreadpoolController

from gazemix.protocols.errors import GazemixError
from gazemix.protocols.progress import track

S = TypeVar("S")
T = TypeVar("T")
_MOST_THREADS = 8  # Each holds a picture or a study, and its maps.
_WORTH_PROCESSES_S = 5.0  # Starting them takes two seconds, and they save at most half on two cores.
_IMPORTS_S = 1.5  # What the first piece of work may spend on loading code.
_CLUSTER_TIMEOUT_S = 10


def in_threads(work: Callable[[S], T], items: Sequence[S], label: str, workers: int | None) -> Iterator[T]:
    """Yield the result for each item, in order. For work that is spent in array libraries."""
    _require_workers(workers)
    # Unlike os.cpu_count, OpenCV's count heeds a cluster job's share of the cores.
    count = min(workers or min(cv2.getNumberOfCPUs(), _MOST_THREADS), len(items))
    with one_thread():
        results = _parallel(work, items, backend="threading", n_jobs=count) if count > 1 else map(work, items)
        yield from track(results, label, len(items))


def in_processes(
    work: Callable[[S], T], items: Sequence[S], label: str, workers: int | None, cluster: str | None = None
) -> Iterator[T]:
    """Like `in_threads`, for work that is spent in Python, or that goes to the Dask scheduler at `cluster`.

    Unless `workers` are asked for, they start only once the rest of the work looks long enough to repay them.
    """
    _require_workers(workers)

    def results() -> Iterator[T]:
        times: list[float] = []
        while len(times) < len(items) and not cluster and (workers or 1) == 1:
            start = time.perf_counter()
            result = _alone(work, items[len(times)])
            times.append(time.perf_counter() - start)
            yield result
            usual = sum(times[1:]) / len(times[1:]) if times[1:] else times[0] - _IMPORTS_S
            if not workers and usual * (len(items) - len(times)) > _WORTH_PROCESSES_S:
                break
        if rest := items[len(times) :]:
            with _connected(cluster) if cluster else nullcontext():
                backend = "dask" if cluster else "loky"
                yield from _parallel(partial(_alone, work), rest, backend=backend, n_jobs=workers or -1)

    return track(results(), label, len(items))


@contextmanager
def one_thread() -> Iterator[None]:
    """Hold the array libraries to one thread. Sums then run in one order, whatever the number of workers."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with _thread_pools().limit(limits=1):
            yield
    finally:
        cv2.setNumThreads(before)


def _parallel(work: Callable[[S], T], items: Iterable[S], **backend: Any) -> Iterator[T]:
    from joblib import Parallel, delayed, parallel_config

    with parallel_config(**backend):
        return Parallel(return_as="generator", max_nbytes=None)(map(delayed(work), items))


def _alone(work: Callable[[S], T], item: S) -> T:
    with one_thread():
        return work(item)


def _connected(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise GazemixError('--cluster needs Dask. In the gazemix folder: pip install ".[cluster]"') from None
    try:
        return Client(address, timeout=_CLUSTER_TIMEOUT_S)
    except (OSError, ValueError) as error:
        raise GazemixError(f"--cluster: no Dask scheduler answers at {address} ({error}).") from None


def _require_workers(workers: int | None) -> None:
    if workers is not None and workers < 1:
        raise GazemixError(
            f"--workers: {workers} is too few. Give 1 or more, or leave it out to use all cores."
        )


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
