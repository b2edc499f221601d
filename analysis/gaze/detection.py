"""Fixations, and the saccades between them, from a recording or a table of samples."""

import numpy as np
import pandas as pd

from gazemix.analysis.gaze import adaptive, classic
from gazemix.analysis.gaze.options import require_positive
from gazemix.analysis.gaze.recording import LABELS, Columns, Recording, as_columns, joined, rows_by, take
from gazemix.analysis.gaze.trace import Floats, Indices, Means, make_trace
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.study.gaze import Detection, Method

_COLUMNS = ("onset_ms", "offset_ms", "duration_ms", "x", "y")
_LONGEST_SACCADE_MS = 160  # With its wobble. A longer time between fixations holds a blink or a loss.


def method_for(recording: Recording, detection: Detection) -> Method:
    """Return the method to use. Without gaze samples, the default takes the tracker's own fixations."""
    events_only = len(recording.fixations) and not recording.has_gaze
    return "tracker" if events_only and detection.method == "adaptive" else detection.method


def find_fixations(recording: Recording, ppd: float, detection: Detection) -> pd.DataFrame:
    """Do the work of `detect_fixations`, for each participant and trial that the recording tells apart."""
    require_positive("ppd", ppd)
    detection = detection.model_copy(update={"method": method_for(recording, detection)})
    table = _usable(recording, detection.method)
    labels = [name for name in table.columns.tolist() if name in LABELS and len(table)]
    columns, groups, parts = as_columns(table), rows_by(table, labels), []
    for rows in groups.values():
        own = take(columns, rows)
        try:
            found = _own(own, detection) if detection.method == "tracker" else _detected(own, ppd, detection)
        except GazemixError as error:
            raise GazemixError(f"{recording.path}: {error}") from None
        parts.append(found | _amplitudes(found, ppd))
    names = np.repeat(np.array(list(groups), object), [len(part["x"]) for part in parts], axis=0)
    return pd.DataFrame(dict(zip(labels, names.T, strict=True)) | joined(parts), copy=False)


def _own(fixations: Columns, detection: Detection) -> Columns:
    once = count_once(fixations)
    return {name: once[name][~(once["duration_ms"] < detection.shortest_ms)] for name in _COLUMNS}


def _detected(samples: Columns, ppd: float, detection: Detection) -> Columns:
    trace = make_trace(samples["t_ms"], samples["eye"], samples["x"], samples["y"], ppd)
    if not len(trace.t_ms):
        starts = stops = np.arange(0)
    elif detection.method == "ivt":
        starts, stops = classic.by_velocity(trace, detection.velocity_deg_s)
    elif detection.method == "idt":
        starts, stops = classic.by_dispersion(trace, detection.dispersion_deg, detection.shortest_ms)
    else:
        starts, stops = adaptive.fixation_spans(trace)
    onsets, offsets = trace.t_ms[starts], trace.t_ms[stops - 1]
    durations = (offsets - onsets + trace.step_ms).round(3)
    keep = (stops - starts > 1) & (durations >= detection.shortest_ms - trace.step_ms / 100)
    x, y = Means(trace.xy).over(starts, stops)[0] * ppd
    return {name: each[keep] for name, each in zip(_COLUMNS, (onsets, offsets, durations, x, y), strict=True)}


def _amplitudes(fixations: Columns, ppd: float) -> Columns:
    """Return the lengths of the saccades into and out of each of a series of fixations."""
    between_ms = fixations["onset_ms"][1:] - fixations["offset_ms"][:-1]
    lengths = np.hypot(np.diff(fixations["x"]), np.diff(fixations["y"])) / ppd
    lengths[(between_ms < -1) | (between_ms > _LONGEST_SACCADE_MS)] = np.nan
    count = len(fixations["x"])
    return {
        "saccade_in_deg": np.append(np.nan, lengths)[:count],
        "saccade_out_deg": np.append(lengths, np.nan)[:count],
    }


def count_once(fixations: Columns) -> Columns:
    """Turn a tracker's fixations of two eyes into one series.

    The eye with more fixation time gives the times. Its positions are averaged with the other eye's,
    whose fixations are added only where the first eye has none.
    """
    if (fixations["eye"] == fixations["eye"][:1]).all():
        return fixations
    ordered = take(fixations, np.argsort(fixations["onset_ms"], kind="stable"))
    leads = ordered["eye"] == np.bincount(ordered["eye"], np.nan_to_num(ordered["duration_ms"]) + 1).argmax()
    first, second = take(ordered, leads), take(ordered, ~leads)
    middles = (first["onset_ms"] + first["offset_ms"]) / 2
    partners = _overlapping(middles, middles, second)
    for axis in "xy":
        first[axis] = np.where(partners < 0, first[axis], (first[axis] + second[axis][partners]) / 2)
    both = joined([first, take(second, _overlapping(second["onset_ms"], second["offset_ms"], first) < 0)])
    return take(both, np.argsort(both["onset_ms"], kind="stable"))


def _overlapping(starts: Floats, ends: Floats, fixations: Columns) -> Indices:
    """Return for each span the position of a fixation that overlaps it, or -1."""
    last = np.searchsorted(fixations["onset_ms"], ends, side="right") - 1
    return np.where(fixations["offset_ms"][last] >= starts, last, -1)


def _usable(recording: Recording, method: str) -> pd.DataFrame:
    """Return the table that `method` works on, or say why the recording has none."""
    recording.require_pixels()
    if method == "tracker":
        if recording.fixations.empty and len(recording.samples):
            raise GazemixError(f"{recording.path}: the tracker left no fixations here. Use another method.")
        return recording.fixations
    if len(recording.fixations) and not recording.has_gaze:
        raise GazemixError(
            f"{recording.path}: there are no samples of gaze on the screen, only the tracker's own fixations. "
            "To take those, use the method 'tracker'."
        )
    return recording.samples
