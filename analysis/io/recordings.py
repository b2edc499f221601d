"""Read any tracker's file. The format is told from the contents, whatever the file's name."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from gazemix.analysis.gaze.detection import find_fixations
from gazemix.analysis.gaze.options import Reading
from gazemix.analysis.gaze.recording import Recording, Size
from gazemix.analysis.io.files import as_utf8, read_bytes
from gazemix.analysis.io.formats import asc, bids, dataviewer, edf, gazepoint, plain, tobii
from gazemix.analysis.io.tables import Sheet, parse_table, read_table
from gazemix.protocols.errors import GazemixError, public
from gazemix.protocols.study.gaze import Detection
from gazemix.protocols.study.loading import checked

_EXPORTS = (dataviewer, gazepoint, tobii)
EXPORT_COLUMNS = tuple(name for export in _EXPORTS for name in export.COLUMNS)


@public
def read_gaze(path: Path | str | pd.DataFrame, **options: Any) -> Recording:
    """Read EyeLink ASC or EDF, a Data Viewer report, a Tobii or Gazepoint export, BIDS, or a plain table.

    Parameters
    ----------
    path
        The file, which may be gzipped, or a DataFrame. Of BIDS data, give an eye's `_physio.tsv.gz`.
    **options
        `screen=(width, height)` turns positions from 0 to 1 into pixels. A plain table needs no options if
        its columns are `t_ms, x, y`; else see `gazemix convert --help`, as in `time="t", time_unit="s"`.

    Returns
    -------
    Recording
        With `.samples`, `.fixations`, `.messages`, and `.notes` on anything odd.
    """
    return read_recording(path, Reading(**options))


@public
def detect_fixations(
    gaze: Recording | pd.DataFrame | Path | str, ppd: float, **settings: Any
) -> pd.DataFrame:
    """Find fixations. Two eyes give one fixation, at their mean position.

    Parameters
    ----------
    gaze
        A file, what `read_gaze` made of it, or a table of `t_ms, x, y` and optionally `eye`.
        Lost gaze is NaN or (0, 0).
    ppd
        Pixels per degree.
    **settings
        `method`, `velocity_deg_s`, `dispersion_deg` and `min_fixation_ms`, as in the `[gaze]` section of a
        study file. The default method sets itself from the recording's rate and noise.

    Returns
    -------
    DataFrame
        `onset_ms, offset_ms` (the first and last samples' times), `duration_ms` (one sample more than their
        difference), `x, y` in pixels, and the amplitudes `saccade_in_deg, saccade_out_deg`, which are NaN
        across a blink or a loss.
    """
    recording = gaze if isinstance(gaze, Recording) else read_recording(gaze, Reading())
    return find_fixations(recording, ppd, checked(Detection, **settings))


def read_recording(path: Path | str | pd.DataFrame, reading: Reading) -> Recording:
    """Do the work of `read_gaze`."""
    named = [name for names in (reading.time, reading.x, reading.y) for name in (names or "").split(",")]
    if isinstance(path, pd.DataFrame):
        source: Recording | Sheet = read_table(path)
    else:
        source = open_file(Path(path), [*plain.COLUMNS, *filter(None, named)])
    if isinstance(source, Sheet):
        source = (None if reading.x else read_export(source)) or plain.read(source, reading)
        pa.default_memory_pool().release_unused()  # The cells took more memory than the samples do.
    return on_screen(source, reading.screen)


def open_file(path: Path, columns: list[str]) -> Recording | Sheet:
    """Read a format that needs no header row, or else a table whose header may hold `columns`."""
    if path.is_dir():
        raise GazemixError(f"{path}: this is a folder. Give a recording in it.")
    if path.suffix.lower() == ".json" or (
        re.search(r"_(physio)?events\.tsv(\.gz)?$", path.name) and path.name.startswith("sub-")
    ):
        raise GazemixError(f"{path}: this holds no screen gaze. Of BIDS data, give an eye's _physio.tsv.gz.")
    raw = read_bytes(path)
    if raw.startswith(b"SR_RESEARCH"):
        return edf.read(raw, path)
    if raw.startswith(b"0       "):
        raise GazemixError(
            f"{path}: this EDF is the European Data Format, for EEG. Give the eye tracker's file."
        )
    if re.search(r"_physio\.tsv(\.gz)?$", path.name) and bids.is_headerless(raw):
        return bids.read(raw, path)
    if raw.startswith((b"\xff\xfe", b"\xfe\xff")):
        raw = as_utf8(raw, path)
    if asc.recognise(raw):
        return asc.read(raw, path)
    return parse_table(raw, path, expected=[*columns, *EXPORT_COLUMNS])


def read_export(sheet: Sheet) -> Recording | None:
    """Read a table that a tracker's software wrote. None for any other."""
    return next((export.read(sheet) for export in _EXPORTS if export.recognise(sheet)), None)


def on_screen(recording: Recording, screen: Size | None) -> Recording:
    """Turn fractions of the screen into pixels where its size is known, and note a size that conflicts."""
    notes, own = recording.notes, recording.screen_px
    if screen and own and tuple(screen) != own:
        notes += (
            f"The file says that the screen had {own[0]} x {own[1]} pixels, not {screen[0]} x {screen[1]}.",
        )
    if not (size := own or screen):
        unknown = (
            "Positions run from 0 to 1 across the screen. For pixels, give its size: --screen 1920 1080."
        )
        return replace(recording, notes=(*notes, unknown)) if recording.fractions else recording
    if recording.fractions:
        samples, fixations = (
            table.assign(x=table["x"] * size[0], y=table["y"] * size[1])
            for table in (recording.samples, recording.fixations)
        )
        recording = replace(recording, samples=samples, fixations=fixations)
    return replace(recording, screen_px=(size[0], size[1]), fractions=False, notes=notes)
