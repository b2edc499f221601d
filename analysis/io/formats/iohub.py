"""PsychoPy's ioHub: an HDF5 file with a table for each kind of event, in seconds and from the window's centre."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gazemix.analysis.gaze.options import Reading
from gazemix.analysis.gaze.recording import EYES, RecordedTrial, Recording, fixation_table, message_table
from gazemix.analysis.gaze.trace import Means
from gazemix.analysis.io.files import require_unpacked
from gazemix.analysis.io.formats import columns as c
from gazemix.analysis.io.formats import tabular
from gazemix.analysis.io.formats.known import IOHUB
from gazemix.analysis.io.tables import Sheet
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.text import canonical, key

MAGIC = b"\x89HDF"
_SAMPLES = ("BinocularEyeSampleEvent", "GazepointSampleEvent", "MonocularEyeSampleEvent", "EyeSampleEvent")
_WANTED = r"session_id|time|eye|status|(left_|right_)?(gaze_[xy]|pupil_measure1)|x|y|pupil"
_RENAMED = {"x": "gaze_x", "y": "gaze_y", "pupil": "pupil_measure1"}

Fields = dict[str, np.ndarray]


def read(path: Path, reading: Reading) -> Recording:
    """Read the samples, the tracker's fixations, the messages, and the trials of a table of conditions."""
    import h5py

    try:
        with h5py.File(path, "r") as file:
            if "data_collection/events" not in file:
                raise GazemixError(
                    f"{path}: this HDF5 file is not from PsychoPy's ioHub. It holds: {', '.join(map(str, file)):.200}. "
                    "Save its gaze as a CSV table, and give that."
                )
            return _read(file["data_collection"], path, reading)
    except (OSError, KeyError, ValueError, TypeError, RuntimeError, OverflowError, AttributeError) as error:
        raise GazemixError(
            f"{path}: this HDF5 file is cut short or damaged, or PsychoPy still has it open ({error!s:.100}). "
            "Copy it again."
        ) from None


def _read(data: Any, path: Path, reading: Reading) -> Recording:
    found = (_fields(data, f"events/eyetracker/{name}", path, _WANTED) for name in _SAMPLES)
    if not (samples := next(filter(None, found), None)):
        raise GazemixError(
            f"{path}: this ioHub file holds no samples of gaze. Check that the tracker was recording."
        )
    sessions = _fields(data, "session_meta_data", path)
    codes = (
        dict(zip(sessions["session_id"].tolist(), _texts(sessions["code"]), strict=True)) if sessions else {}
    )
    several = len(np.unique(samples.get("session_id", 0))) > 1

    def labels(fields: Fields) -> dict[str, Any]:
        """Name the sessions of a file that holds several. Each has a clock of its own."""
        if not several:
            return {}
        rows, ids = pd.factorize(fields["session_id"])
        return {"participant": pd.Categorical([codes.get(each) or str(each) for each in ids.tolist()])[rows]}

    columns = {_RENAMED.get(name, name): values for name, values in samples.items()} | labels(samples)
    sheet = Sheet(str(path), pa.table(columns), np.arange(1, len(samples["time"]) + 1))
    del samples, columns
    form = replace(IOHUB, name="PsychoPy ioHub", participant="participant", variables="")
    recording = tabular.read(sheet, form, reading)
    if said := _fields(data, "events/experiment/MessageEvent", path):
        t_ms = c.to_ms(said["time"] + said.get("msg_offset", 0), "s").round(3)
        recording = replace(
            recording, messages=message_table(t_ms, _texts(said["text"])).assign(**labels(said))
        )
    if ends := _fields(data, "events/eyetracker/FixationEndEvent", path):
        recording = replace(
            recording, fixations=_fixations(ends, recording, not several).assign(**labels(ends))
        )
    tables = (
        _fields(data, f"condition_variables/{name}", path) for name in data.get("condition_variables", ())
    )
    conditions = {key(name): values for name, values in next(filter(None, tables), {}).items()}
    return replace(recording, trials=_trials(conditions, labels(conditions)) if conditions else ())


def _fields(data: Any, name: str, path: Path, wanted: str = ".*") -> Fields:
    """Return the columns of a table, or nothing if it is absent or empty."""
    if name not in data or not len(table := data[name]):
        return {}
    names = [
        each for each in table.dtype.names if re.fullmatch(wanted, each) and not table.dtype[each].hasobject
    ]
    require_unpacked(
        path, len(table) * sum(table.dtype[each].itemsize for each in names), path.stat().st_size
    )
    rows = table.fields(names)[:]
    return {each: np.ascontiguousarray(rows[each]) for each in names}


def _texts(values: np.ndarray) -> list[str]:
    return [
        canonical(v.decode(errors="replace")) if isinstance(v, bytes) else str(v) for v in values.tolist()
    ]


def _fixations(ends: Fields, recording: Recording, one_clock: bool) -> pd.DataFrame:
    """Each event is stamped at a fixation's end. Some trackers leave its position at zero."""
    offsets, durations = (c.to_ms(ends[name].astype(float), "s").round(3) for name in ("time", "duration"))
    xy = np.stack([ends["average_gaze_x"], ends["average_gaze_y"]]).astype(float)
    if (unplaced := ~xy.any(axis=0)).any():
        spans = np.searchsorted(recording.samples["t_ms"], [offsets - durations, offsets])
        means = Means(recording.samples[["x", "y"]].to_numpy().T).over(*spans)[0]
        xy[:, unplaced] = means[:, unplaced] if one_clock else np.nan
    eyes = np.select([ends["eye"] == 21, ends["eye"] == 22], EYES[:2], "B")
    return fixation_table(eyes, offsets - durations, offsets, durations, *xy)


def _trials(conditions: Fields, labels: dict[str, Any]) -> tuple[RecordedTrial, ...]:
    """Make trials of the rows of conditions, if they hold each trial's times."""
    start, end = (
        next((n for n in conditions if re.fullmatch(f"trial_?({w})(_time)?", n)), "")
        for w in ("start", "end|stop")
    )
    if not (start and end):
        return ()
    onsets, offsets = (c.to_ms(conditions[name].astype(float), "s").round(3) for name in (start, end))
    variables = {
        name: np.array(_texts(values)) for name, values in conditions.items() if name not in (start, end)
    }
    return tuple(
        RecordedTrial(
            str(i + 1),
            onsets[i],
            offsets[i],
            c.row_of(labels, i),
            (),
            {n: str(v[i]) for n, v in variables.items()},
        )
        for i in range(len(onsets))
    )
