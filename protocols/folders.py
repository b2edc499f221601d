"""Folders in which files are prepared before they move into place."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = ".gazemix-scratch-"
_LOCK = "in-use.lock"


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield an empty folder on the disk of `parent`, and remove it afterwards with any that a killed run left.

    It takes the permissions of `parent`. On Windows, files made in a folder of `tempfile` stay closed to other
    accounts even after they have moved out.
    """
    for work in parent.glob(f"{_PREFIX}*/work"):
        with suppress(OSError):  # A lock that is held raises a kind of OSError too.
            if not any(path.is_symlink() for path in (work.parent, work.parent / _LOCK)):
                with FileLock(work.parent / _LOCK, blocking=False):
                    shutil.rmtree(work)
                shutil.rmtree(work.parent)
    (home := parent / f"{_PREFIX}{secrets.token_hex(6)}").mkdir()
    try:
        with FileLock(home / _LOCK):
            (home / "work").mkdir()
            yield home / "work"
    finally:
        shutil.rmtree(home, ignore_errors=True)
