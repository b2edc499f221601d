"""BIDS eye tracking: one eye's `_physio.tsv.gz`, with the sidecars and events that belong to it."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gazemix.analysis.gaze.recording import (
    NamedPicture,
    RecordedTrial,
    Recording,
    fixation_table,
    message_table,
    sample_table,
)
from gazemix.analysis.gaze.trace import Floats, Means
from gazemix.analysis.io.files import as_utf8, read_bytes
from gazemix.analysis.io.formats import columns as c
from gazemix.analysis.io.tables import MISSING, Sheet, parse_table, read_table
from gazemix.protocols.errors import GazemixError

PLACEMENT_COLUMNS = ("stim_left", "stim_top", "stim_width", "stim_height")
_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}


def is_headerless(raw: bytes) -> bool:
    return bool(re.match(rb"(\xef\xbb\xbf)?\s*([-\d.]|n/a|$)", raw))


def read(raw: bytes, path: Path, as_written: bool = False) -> Recording:
    """Read one eye's gaze. Times are its timestamps, in milliseconds. `as_written` ignores the origin."""
    try:
        return _read(raw, path, as_written)
    except (KeyError, TypeError, ValueError, IndexError, AttributeError, ZeroDivisionError) as error:
        raise GazemixError(
            f"{path}: its .json sidecars lack a key or hold a wrong value ({error}). Check them with the BIDS "
            "validator."
        ) from None


def _read(raw: bytes, path: Path, as_written: bool) -> Recording:
    about = _sidecar(path, "physio")
    if not about:
        raise GazemixError(f"{path}: its _physio.json is missing, and with it the names of the columns.")
    if "x_coordinate" not in about["Columns"]:
        raise GazemixError(f"{path}: this physiological recording holds no gaze. Give a recording-eye file.")
    sheet = _headerless(raw, path, about["Columns"])
    unit = c.named_unit(about.get("timestamp", {}).get("Units", ""))
    if sheet.find("timestamp") and np.isfinite(stamps := c.numbers(sheet, "timestamp")).all():
        unit = unit or c.time_unit(sheet, "timestamp", stamps)
        t_ms = c.to_ms(stamps, unit)
    else:
        unit, t_ms = "s", 1000 * (about["StartTime"] + np.arange(len(sheet)) / about["SamplingFrequency"])
    screen = _sidecar(path, "events").get("StimulusPresentation", {})
    notes: list[str] = []
    x, y = _pixels(sheet, about, screen | ({"ScreenOrigin": ["top", "left"]} if as_written else {}), notes)
    eye = {"left": "L", "right": "R"}.get(str(about.get("RecordedEye")).lower(), "B")
    samples = sample_table(t_ms, {eye: (x, y, c.numbers(sheet, sheet.find("pupil_size")))})
    recording = Recording(path, "BIDS", samples, notes=tuple(notes))
    if isinstance(size := screen.get("ScreenResolution"), list):
        recording = replace(recording, screen_px=(int(size[0]), int(size[1])))
    if not len(t_ms):
        return recording
    return _with_trials(_with_events(recording, eye, unit), t_ms[0] - 1000 * about.get("StartTime", 0))


def _sidecar(path: Path, suffix: str) -> dict[str, Any]:
    """Merge the JSON files that apply to `path`, from the dataset's root down to its own folder."""
    entities = set(path.name.split("_")[:-1])
    merged: dict[str, Any] = {}
    for folder in path.absolute().parents[:4]:
        found = [file for file in folder.glob(f"*{suffix}.json") if file.stem.split("_")[-1] == suffix]
        for file in sorted(found, key=lambda file: -len(file.name)):
            if set(file.name.split("_")[:-1]) <= entities:
                merged = json.loads(as_utf8(read_bytes(file), file)) | merged
        if (folder / "dataset_description.json").exists():
            break
    return merged


def _headerless(raw: bytes, path: Path, names: list[str]) -> Sheet:
    sheet = parse_table("\t".join(names).encode() + b"\n" + as_utf8(raw, path), path, expected=names)
    return replace(sheet, rows=sheet.rows - 1)


def _pixels(sheet: Sheet, about: dict[str, Any], screen: dict[str, Any], notes: list[str]) -> list[Floats]:
    """Return x and y in pixels from the top left, or NaN where they are not positions on the screen."""
    positions = [c.numbers(sheet, f"{axis}_coordinate") for axis in "xy"]
    unit = about.get("x_coordinate", {}).get("Units", "pixel")
    space = about.get("SampleCoordinateSystem", "gaze-on-screen")
    if space != "gaze-on-screen" or not (unit in _METRES or re.match("pi?x", unit.lower())):
        notes.append(f"The samples are {space} in {unit}, not gaze on the screen, so x and y are left empty.")
        return [values * np.nan for values in positions]
    lost = (positions[0] == 0) & (positions[1] == 0)
    vertical, horizontal = (
        word.lower().replace("centre", "center") for word in screen.get("ScreenOrigin", ["top", "left"])
    )
    if vertical in ("left", "right") or horizontal in ("top", "bottom"):  # The words come in either order.
        vertical, horizontal = horizontal, vertical
    if vertical not in ("top", "center", "bottom") or horizontal not in ("left", "center", "right"):
        raise ValueError(f"ScreenOrigin is {screen['ScreenOrigin']}")
    for i, origin in enumerate((horizontal, vertical)):
        if unit in _METRES:
            positions[i] = (
                positions[i] * _METRES[unit] / screen["ScreenSize"][i] * screen["ScreenResolution"][i]
            )
        if origin == "center":  # BIDS leaves the direction open. Programs with this origin have y run upward.
            positions[i] = screen["ScreenResolution"][i] / 2 + positions[i] * (-1 if i else 1)
        elif origin in ("bottom", "right"):
            positions[i] = screen["ScreenResolution"][i] - positions[i]
    return [np.where(lost, np.nan, values) for values in positions]


def _with_events(recording: Recording, eye: str, unit: str) -> Recording:
    """Add the tracker's fixations and messages. BIDS gives a fixation no place, so the samples do."""
    path = recording.path.with_name(recording.path.name.replace("_physio.", "_physioevents."))
    if not path.is_file():
        return recording
    about = _sidecar(path, "physioevents")
    sheet = _headerless(read_bytes(path), path, about["Columns"])
    t_ms, onsets = recording.samples["t_ms"].to_numpy(), sheet.numbers(sheet.require("onset", "timestamp"))
    if about.get("OnsetSource", about.get("ForeignIndexColumn", "n/a")) == "n/a":  # Rows, counted from 1.
        onsets = np.interp(onsets - 1, np.arange(len(t_ms)), t_ms)
    else:
        onsets = c.to_ms(onsets, unit)
    lasting = c.numbers(sheet, sheet.find("duration"))
    stated = c.named_unit(about.get("duration", {}).get("Units", ""))
    lasting = c.to_ms(lasting, stated or _duration_unit(onsets, lasting, unit))
    rows = c.texts(sheet, sheet.find("trial_type")) == "fixation"
    starts, durations = onsets[rows], lasting[rows]
    first, stop = np.searchsorted(t_ms, [starts, starts + durations])
    (x, y), _ = Means(recording.samples[["x", "y"]].to_numpy().T).over(first, stop)
    fixations = fixation_table(eye, starts, np.maximum(starts, t_ms[stop - 1]), durations, x, y)
    texts = c.texts(sheet, sheet.find("message"))
    said = ~np.isin(texts, MISSING)
    return replace(recording, fixations=fixations, messages=message_table(onsets[said], texts[said]))


def _duration_unit(onsets_ms: Floats, durations: Floats, clock_unit: str) -> str:
    """BIDS prescribes seconds, but its own example has the clock's unit. An event must end before the next begins."""
    onsets_ms, durations = onsets_ms[durations > 0], durations[durations > 0]
    room = np.diff(onsets_ms) / durations[:-1]
    ms_per_unit = np.median(room[room > 0]) if (room > 0).any() else 1000 if (durations < 20).all() else 1
    return "s" if ms_per_unit > 300 else "ms" if clock_unit == "s" else clock_unit


def _with_trials(recording: Recording, zero_ms: float) -> Recording:
    """Add the task's events as messages, and those that show a picture as trials."""
    path = recording.path.with_name(
        re.sub(r"(_recording-\w+?)?_physio\..*", "_events.tsv", recording.path.name)
    )
    if not path.is_file():
        return recording
    sheet = read_table(path, ["onset", "duration"])
    starts = zero_ms + c.to_ms(c.numbers(sheet, "onset"), "s")
    ends = starts + c.to_ms(c.numbers(sheet, "duration"), "s")
    files = c.texts(sheet, sheet.find("stim_file"))
    left, top, width, height = (c.numbers(sheet, sheet.find(name)) for name in PLACEMENT_COLUMNS)
    variables = {name: c.texts(sheet, name) for name in sheet.columns}
    trials: list[RecordedTrial] = []
    for i in np.flatnonzero((files != "") & (files != "n/a") & (ends > starts)).tolist():
        shown = NamedPicture(files[i], "top_left", (left[i], top[i]), (width[i], height[i]))
        shown = shown if width[i] > 0 else NamedPicture(files[i])
        trials.append(
            RecordedTrial(str(len(trials) + 1), starts[i], ends[i], {}, (shown,), c.row_of(variables, i))
        )
    events = message_table(starts, c.texts(sheet, sheet.find("trial_type", "value")))
    messages = pd.concat([recording.messages, events.dropna()]).sort_values(
        "t_ms", kind="stable", ignore_index=True
    )
    return replace(recording, messages=messages, trials=tuple(trials))
