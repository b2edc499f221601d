"""The tracker's own recording: naming it, fetching it, and the pictures that Data Viewer lays under it."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from string import ascii_uppercase, digits

from gazemix.experiments.devices.eyelink import EyeLink, tracker_text
from gazemix.experiments.devices.tracking import TrackerError
from gazemix.experiments.tasks.session import SessionState
from gazemix.experiments.tasks.viewing_task import OFFSET_MESSAGE
from gazemix.protocols.changes import file_hash
from gazemix.protocols.folders import scratch_folder
from gazemix.protocols.log import saving
from gazemix.protocols.records import Rig, Transfer, ViewingTrial, timestamp
from gazemix.protocols.summary import unfetched

_SIGNATURE = b"SR_RESEARCH"


def edf_name(participant: str) -> str:
    """Name one run's recording. Most of it is random, since the Host PC overwrites a file of the same name."""
    hint = re.sub(r"[^A-Z0-9]", "", tracker_text(participant).upper())[-2:]
    return hint + "".join(secrets.choice(ascii_uppercase + digits) for _ in range(8 - len(hint))) + ".EDF"


@contextmanager
def fetched_afterwards(eyelink: EyeLink, state: SessionState, folder: Path) -> Iterator[None]:
    """Fetch the session's recordings when the block ends, however it ends."""
    try:
        yield
    finally:
        fetch_recordings(eyelink, state, folder)


def fetch_recordings(eyelink: EyeLink, state: SessionState, folder: Path) -> None:
    """Try to fetch each recording that has no whole copy in `folder`, and log how it went."""
    with suppress(TrackerError):  # The transfer will then fail too, and be logged.
        eyelink.close_file()
    for name in unfetched(state.records):
        with saving(folder):
            problem = _fetch(eyelink, folder / name, _trials_in(state, name))
        state.write(Transfer(time=timestamp(), edf=name, problem=problem))


def adopt_copies(state: SessionState, folder: Path) -> None:
    """Log as fetched each whole recording that was copied into `folder` by hand."""
    for name in unfetched(state.records):
        if (folder / name).is_file() and _fault(folder / name, _trials_in(state, name)) is None:
            state.write(Transfer(time=timestamp(), edf=name, problem=None))


def viewer_path(picture: Path, folder: Path, copies: Path) -> str:
    """Return a picture's path from the recording's `folder`, as a tracker message can carry it.

    A picture with accents or spaces in its path, or a long one, is copied to `copies` under a plain name.
    """
    with suppress(ValueError):  # On Windows the two may lie on different drives.
        if re.fullmatch(r"[\w./-]{1,64}", path := _relative(picture, folder), re.ASCII):
            return path
    copy = copies / f"{file_hash(picture)[:16]}{picture.suffix.lower()}"
    if not copy.exists():
        with saving(copy):
            copies.mkdir(exist_ok=True)
            shutil.copyfile(picture, copy.with_suffix(".part")).replace(copy)
    return _relative(copy, folder)


def _relative(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path, folder)).as_posix()


def _trials_in(state: SessionState, name: str) -> int:
    count, current = 0, None
    for record in state.records:
        if isinstance(record, Rig):
            current = record.edf
        count += isinstance(record, ViewingTrial) and current == name
    return count


def _fetch(eyelink: EyeLink, target: Path, trials: int) -> str | None:
    """Return what went wrong, if anything. A part is kept too, since it may be all that the Host PC has."""
    part = target.with_name(f"{target.name}.part")
    with scratch_folder(target.parent) as scratch:
        copy = Path(scratch, target.name)
        try:
            reported = eyelink.receive(copy.name, copy.parent)
            if (arrived := _size(copy)) and arrived == reported:
                problem = _fault(copy, trials)
            else:
                problem = f"{arrived:,} bytes arrived, but the tracker reported {reported:,}"
        except TrackerError as error:
            problem = f"the tracker {error.problem}"
        if problem is None:
            _keep(copy, target)
            part.unlink(missing_ok=True)
        elif _size(copy) > _size(part):
            _keep(copy, part)
    return problem


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _keep(copy: Path, target: Path) -> None:
    with copy.open("r+b") as file:
        os.fsync(file.fileno())
    copy.replace(target)


def _fault(copy: Path, trials: int) -> str | None:
    content = copy.read_bytes()
    if not content.startswith(_SIGNATURE):
        return "what arrived is not an EDF file"
    # An EDF holds its messages as plain text.
    if (found := content.count(OFFSET_MESSAGE.encode())) < trials:
        return f"the file holds {found} of the run's {trials} trials"
    return None
