"""Read any tracker's file. The format is told from the contents, whatever the file's name."""

import re
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from gazemix.analysis.gaze.detection import find_fixations
from gazemix.analysis.gaze.options import Reading
from gazemix.analysis.gaze.recording import SAMPLE_COLUMNS, Recording, Size
from gazemix.analysis.io.files import as_utf8, read_bytes, read_pieces
from gazemix.analysis.io.formats import asc, bids, edf, iohub, known, tabular, webgazer
from gazemix.analysis.io.formats.coordinates import on_screen as on_screen
from gazemix.analysis.io.formats.description import column
from gazemix.analysis.io.long_tables import LongTable, release_memory
from gazemix.analysis.io.output import as_text
from gazemix.analysis.io.tables import Sheet, read_table
from gazemix.protocols.errors import GazemixError, public, suggest
from gazemix.protocols.study.gaze import Detection
from gazemix.protocols.study.loading import checked

_TABLE_OPTIONS = ("time", "x", "y", "pupil", "time_unit", "rate", "min_confidence")


@public
def read_gaze(path: Path | str | pd.DataFrame, **options: Any) -> Recording:
    """Read an eye tracker's file, whatever its format, or a table of samples.

    Parameters
    ----------
    path
        The file, which may be gzipped, or a DataFrame. Of BIDS data, give an eye's `_physio.tsv.gz`.
    **options
        What the file does not say, or says wrongly: `screen=(width, height)` in pixels; the columns `time`, `x`,
        `y` and `pupil`, by name or number; `time_unit` or `rate`; `position_unit` or `scale`; `origin`; `lost`;
        and `min_confidence`. `gazemix convert --help` describes each. An option wins over what is detected.

    Returns
    -------
    Recording
        With the tables `.samples`, `.fixations` (the tracker's own) and `.messages`, and `.notes` on anything odd.

    Examples
    --------
    >>> import gazemix, pandas as pd
    >>> table = pd.DataFrame({"clock": [0.00, 0.01, 0.02], "h": [-100, -99, None], "v": [50, 51, None]})
    >>> recording = gazemix.read_gaze(table, time="clock", x="h", y="v", origin="centre", screen=(1920, 1080))
    >>> recording.samples[["t_ms", "x", "y"]]
       t_ms      x      y
    0   0.0  860.0  490.0
    1  10.0  861.0  489.0
    2  20.0    NaN    NaN
    """
    if unknown := next((name for name in options if name not in Reading.__annotations__), None):
        raise GazemixError(f"{unknown}: there is no such option. {suggest(unknown, Reading.__annotations__)}")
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

    Examples
    --------
    >>> import gazemix, pandas as pd
    >>> samples = pd.DataFrame({"t_ms": range(0, 600, 10), "x": [400] * 30 + [750] * 30, "y": 300})
    >>> gazemix.detect_fixations(samples, ppd=35)[["x", "y", "saccade_in_deg"]]
           x      y  saccade_in_deg
    0  400.0  300.0             NaN
    1  750.0  300.0            10.0
    """
    detection = checked(Detection, **settings)
    if not isinstance(gaze, Recording):
        # Fixations come in a table's own coordinates, wherever its origin is.
        gaze = read_recording(gaze, Reading(origin="top-left" if _is_plain(gaze) else None))
    return find_fixations(gaze, ppd, detection)


def _is_plain(gaze: object) -> bool:
    return isinstance(gaze, pd.DataFrame) and {"x", "y"} <= set(gaze.columns)


def read_recording(
    path: Path | str | pd.DataFrame, reading: Reading, screen: Size | None = None
) -> Recording:
    """Do the work of `read_gaze`. `screen` serves where neither the options nor the file give one."""
    named = [name for names in (reading.time, reading.x, reading.y) for name in str(names or "").split(",")]
    if isinstance(path, pd.DataFrame):
        source: Recording | LongTable | Sheet = read_table(path)
    else:
        source = _open(Path(path), [*known.PLAIN.typical, *filter(None, named)], reading)
    if not isinstance(source, Recording):
        source = read_export(source, reading) or _read_plain(source, reading)
        release_memory(len(source.samples))
    return on_screen(source, screen, reading)


def open_file(path: Path, columns: list[str]) -> Recording | Sheet:
    """Read a tracker's file, or else a plain table whose header may hold `columns`."""
    source = _open(path, columns, Reading())
    return (read_export(source) or source.whole()) if isinstance(source, LongTable) else source


def read_export(table: LongTable | Sheet, reading: Reading | None = None) -> Recording | None:
    """Read a table that a tracker's software wrote. None for any other."""
    heading, reading = table.heading if isinstance(table, LongTable) else table, reading or Reading()
    if heading.find(webgazer.GAZE):
        _refuse_table_options(heading.source, "jsPsych's data", reading)
        return webgazer.read(table.whole() if isinstance(table, LongTable) else table)
    form = known.export_format(heading)
    return tabular.read(table, form, reading) if form and (form.time or not reading.x) else None


def write_samples(samples: pd.DataFrame, path: Path) -> None:
    """Write samples as CSV, twenty times faster than pandas would. Lost gaze leaves its cells empty."""
    labels = samples.columns[len(SAMPLE_COLUMNS) :]  # Only a user's labels can need quotes.
    samples = samples.assign(**dict(as_text(samples[labels]).items()))
    options = csv.WriteOptions(include_header=False, quoting_style="needed" if len(labels) else "none")
    with path.open("wb") as file:
        file.write(f"{','.join(samples.columns)}\n".encode())
        csv.write_csv(pa.Table.from_pandas(samples, preserve_index=False, nthreads=1), file, options)


def _open(path: Path, columns: list[str], reading: Reading) -> Recording | LongTable:
    """Read a format that has no header row, or else find a table's header."""
    if path.is_dir():
        raise GazemixError(f"{path}: this is a folder. Give a recording in it.")
    if path.name.startswith("sub-") and re.search(
        r"_(physio|(physio)?events)\.json$|_(physio)?events\.tsv", path.name
    ):
        raise GazemixError(f"{path}: this holds no screen gaze. Of BIDS data, give an eye's _physio.tsv.gz.")
    pieces = read_pieces(path)
    start = next(pieces, b"")
    as_written = bool(reading.origin)
    if start.startswith(iohub.MAGIC):
        return iohub.read(path, reading)
    if webgazer.is_json(start):
        _refuse_table_options(path, "jsPsych's data", reading)
        return webgazer.read_json(read_bytes(path), path)
    if start.startswith(b"SR_RESEARCH"):
        _refuse_table_options(path, "an EyeLink recording", reading)
        return edf.read(read_bytes(path), path, as_written)
    if re.search(r"_physio\.tsv(\.gz)?$", path.name) and bids.is_headerless(start) and not reading.x:
        _refuse_table_options(path, "BIDS", reading)
        return bids.read(read_bytes(path), path, as_written)
    if asc.recognise(start, bare=not reading.x):
        _refuse_table_options(path, "an EyeLink recording", reading)
        raw = read_bytes(path)
        return asc.read(
            as_utf8(raw, path) if raw.startswith((b"\xff\xfe", b"\xfe\xff")) else raw, path, as_written
        )
    return LongTable(chain([start], pieces), path, [*columns, *known.TYPICAL, webgazer.GAZE])


def _read_plain(table: LongTable | Sheet, reading: Reading) -> Recording:
    heading = table.heading if isinstance(table, LongTable) else table
    timed = reading.time or reading.rate or column(heading, known.PLAIN.time)
    return tabular.read(
        table, known.PLAIN if timed or not heading.find("duration_ms") else known.PLAIN_FIXATIONS, reading
    )


def _refuse_table_options(source: object, what: str, reading: Reading) -> None:
    if given := next((name for name in _TABLE_OPTIONS if getattr(reading, name) is not None), None):
        raise GazemixError(
            f"{source}: this is {what}, whose columns are fixed, so leave out --{given.replace('_', '-')}."
        )
