"""The EyeLink's own recording: its name, its messages for Data Viewer, and fetching it from the Host PC."""

import os
import re
import secrets
import shutil
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from string import ascii_uppercase, digits

from gazemix.experiments.devices.tracking import TrackerError, TrackerFile
from gazemix.experiments.tasks.session import SessionState
from gazemix.protocols.changes import file_hash
from gazemix.protocols.folders import scratch_folder
from gazemix.protocols.geometry import Placement
from gazemix.protocols.log import saving
from gazemix.protocols.records import Rig, Transfer, ViewingTrial, timestamp
from gazemix.protocols.summary import unfetched

Receive = Callable[
    [str, Path], int
]  # Copies a recording into a folder, and returns the size that it should have.
_SIGNATURE = b"SR_RESEARCH"
_OFFSET_MESSAGE = "picture_offset"
_LONGEST_MESSAGE = 119


class Edf(TrackerFile):
    """Words the events of a session as Data Viewer wants them. `send` takes a message, and perhaps its time."""

    def __init__(
        self, name: str, send: Callable[..., None], state: SessionState, folder: Path, copies: Path
    ) -> None:
        assert state.settings.viewing is not None
        self.name, self._send, self._folder, self._copies = name, send, folder, copies
        self._background = state.settings.viewing.background
        self._backdrops: list[str] = []

    def begin_validation(self) -> None:
        self._send("VALIDATION_BY_GAZEMIX")

    def begin_trial(self, number: int, pictures: Sequence[tuple[Path, Placement]]) -> None:
        self._backdrops = [
            "!V IMGLOAD CENTER {} {} {} {} {}".format(
                _viewer_path(path, self._folder, self._copies),
                *place.to_screen(place.width_px // 2, place.height_px // 2),
                *place.size,
            )
            for path, place in pictures
        ]
        self._send(f"TRIALID {number}")

    def onset(self, at_ms: float) -> None:
        for text in ("picture_onset", *self._backdrops):
            self._send(text, at_ms)

    def offset(self, at_ms: float) -> None:
        self._send(_OFFSET_MESSAGE, at_ms)
        self._send("!V CLEAR {} {} {}".format(*self._background), at_ms)

    def end_trial(self, variables: Mapping[str, object], outcome: str) -> None:
        for name, value in {**variables, "outcome": outcome}.items():
            self._send(f"!V TRIAL_VAR {name} {'.' if value is None else value}")
        self._send(f"TRIAL_RESULT {0 if outcome == 'finished' else 1}")


def tracker_text(text: str) -> str:
    """Make one short line of ASCII. Accents are dropped, and other letters become `_`."""
    bare = "".join(
        letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter)
    )
    return re.sub(r"[^ -~]|%", "_", bare)[:_LONGEST_MESSAGE]


def edf_name(participant: str) -> str:
    """Name one run's recording. Most of it is random, since the Host PC overwrites a file of the same name."""
    hint = re.sub(r"[^A-Z0-9]", "", tracker_text(participant).upper())[-2:]
    return hint + "".join(secrets.choice(ascii_uppercase + digits) for _ in range(8 - len(hint))) + ".EDF"


def fetch_recordings(receive: Receive, state: SessionState, folder: Path) -> None:
    """Try to fetch each recording that has no whole copy in `folder`, and log how it went."""
    for name in unfetched(state.records):
        with saving(folder):
            problem = _fetch(receive, folder / name, _trials_in(state, name))
        state.write(Transfer(time=timestamp(), tracker_file=name, problem=problem))


def adopt_copies(state: SessionState, folder: Path) -> None:
    """Log as fetched each whole recording that was copied into `folder` by hand."""
    for name in unfetched(state.records):
        if (folder / name).is_file() and _fault(folder / name, _trials_in(state, name)) is None:
            state.write(Transfer(time=timestamp(), tracker_file=name, problem=None))


def _viewer_path(picture: Path, folder: Path, copies: Path) -> str:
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
            current = record.tracker_file
        count += isinstance(record, ViewingTrial) and current == name
    return count


def _fetch(receive: Receive, target: Path, trials: int) -> str | None:
    """Return what went wrong, if anything. A part is kept too, since it may be all that the Host PC has."""
    part = target.with_name(f"{target.name}.part")
    with scratch_folder(target.parent) as scratch:
        copy = Path(scratch, target.name)
        try:
            reported = receive(copy.name, copy.parent)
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
    if (found := content.count(_OFFSET_MESSAGE.encode())) < trials:
        return f"the file holds {found} of the run's {trials} trials"
    return None
