"""Many recordings at once: finding them in folders, and their fixations."""

import glob
import re
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from gazemix.analysis.gaze.detection import find_fixations, method_for
from gazemix.analysis.gaze.options import Reading
from gazemix.analysis.gaze.recording import recording_name
from gazemix.analysis.io.recordings import read_recording
from gazemix.analysis.workers import in_processes
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.progress import notify
from gazemix.protocols.study.gaze import Detection

# A folder's recordings are those of the first kind that it holds. Logs and trial lists lie beside them.
_KINDS = (
    r".*(\.edf|\.asc|_recording-eye\w+_physio\.tsv)(\.gz)?",
    r"(.*\.(hdf5|gazedata)|.*[ _]samples\.txt|.* events\.txt|(gaze_positions|fixations)_on_surface_.*\.csv)(\.gz)?",
    r".*\.(tsv|csv|txt|xlsx?)(\.gz)?",
    r".*\.json(\.gz)?",
)


def find_recordings(paths: Sequence[Path], passing_over: Sequence[Path] = ()) -> list[Path]:
    """Replace each folder by the recordings in and below it, and each pattern by what it matches."""
    found: list[Path] = []
    for path in paths:
        if path.is_dir():
            found += _in_folder(path, [other.resolve() for other in passing_over])
        elif path.exists():
            found.append(path)
        else:  # The shells of Windows leave patterns to the program.
            found += sorted(map(Path, glob.glob(str(path)))) or [path]  # noqa: PTH207
    if not found:
        raise GazemixError(f"{', '.join(map(str, paths))}: there are no recordings here. Check the folder.")
    return list({file.resolve(): file for file in found}.values())


def fixations_of(
    files: Sequence[Path], ppd: float, detection: Detection, reading: Reading, workers: int | None = None
) -> pd.DataFrame:
    """Return all files' fixations. `recording` is a file's stem, or its path where two files share one."""
    work = partial(_one_file, ppd=ppd, detection=detection, reading=reading)
    results = list(in_processes(work, files, "Fixations", workers))
    stems = Counter(map(recording_name, files))
    for file, (table, notes) in zip(files, results, strict=True):
        table.insert(
            0, "recording", recording_name(file) if stems[recording_name(file)] == 1 else file.as_posix()
        )
        for note in notes:
            notify(f"{file}: {note}")
    return pd.concat([table for table, _ in results], ignore_index=True)


def _one_file(
    file: Path, ppd: float, detection: Detection, reading: Reading
) -> tuple[pd.DataFrame, list[str]]:
    recording = read_recording(file, reading)
    table, notes = find_fixations(recording, ppd, detection), list(recording.notes)
    if method_for(recording, detection) != detection.method:
        notes.append("With no samples of gaze on the screen, the tracker's own fixations are taken.")
    elif table.empty:
        notes.append(f"No fixation was found. {recording.summary()}")
    return table, notes


def _in_folder(folder: Path, passing_over: list[Path]) -> list[Path]:
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if file.is_file() and not any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
        if not any(map(file.resolve().is_relative_to, passing_over))
    ]
    kinds = ([file for file in files if re.fullmatch(kind, file.name.lower())] for kind in _KINDS)
    return next(filter(None, kinds), [])
