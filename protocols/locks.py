"""Locks that the operating system frees when a process dies, however it dies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from gazemix.protocols.errors import GazemixError
from gazemix.protocols.log import saving
from gazemix.protocols.text import file_stem


@contextmanager
def locked(folder: Path, kind: str, name: str, wait_s: float = 0) -> Iterator[None]:
    """Hold the lock on one thing, such as a participant, among those of a data folder."""
    path = folder / ".locks" / f"{file_stem(kind, name.casefold())}.lock"
    if path.is_symlink() or path.parent.is_symlink():
        raise GazemixError(f"{path}: a link stands where a lock should be. Delete {path.parent}.")
    lock = FileLock(path)
    with saving(folder):
        try:
            lock.acquire(wait_s)
        except Timeout:
            raise GazemixError(
                f"{folder}: another gazemix is using the {kind} {name}. Let it finish, or close it."
            ) from None
    try:
        yield
    finally:
        if not wait_s:  # Nobody waits on such a file, and its name would outlast a consent that was declined.
            with suppress(OSError):
                path.unlink()
        lock.release()
