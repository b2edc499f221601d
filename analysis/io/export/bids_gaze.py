"""A viewing session as BIDS files: each run's events, and each eye's evenly spaced samples."""

import gzip
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from gazemix.analysis.gaze.trace import Floats, usual_step_ms
from gazemix.analysis.io.export.bids_files import presentation, write_json, write_tsv
from gazemix.analysis.io.formats.bids import PLACEMENT_COLUMNS
from gazemix.analysis.io.sessions import samples_in_order
from gazemix.protocols.log import Session
from gazemix.protocols.records import ViewingTrial
from gazemix.protocols.samples import Samples
from gazemix.protocols.study.material import FREE_VIEWING
from gazemix.protocols.study.participants import Share, shared
from gazemix.protocols.text import key

_LONGEST_PAUSE_MS = 120_000  # After a longer one, a new run begins.
_PIECE_ROWS = 2**16
_EYES = {"L": "left", "R": "right", "B": "cyclopean"}
_PHYSIO = {
    "timestamp": {"Description": "Time on the tracker's clock.", "Units": "ms"},
    "x_coordinate": {"Description": "Gaze, rightward from the screen's left edge.", "Units": "pixel"},
    "y_coordinate": {"Description": "Gaze, downward from the screen's top edge.", "Units": "pixel"},
    "pupil_size": {"Description": "Pupil area or diameter, as the tracker gave it.", "Units": "arbitrary"},
    "x_image": {
        "Description": "Gaze, rightward from the left edge of the picture on show.",
        "Units": "pixel",
    },
    "y_image": {"Description": "Gaze, downward from the top edge of the picture on show.", "Units": "pixel"},
}
_PLACE = ("left edge, from the screen's", "top edge, from the screen's", "width as shown", "height as shown")
_EVENTS: dict[str, dict[str, str]] = {
    "trial_type": {"Description": f"The question or condition, or '{FREE_VIEWING}' for free viewing."},
    "trial": {"Description": "The trial's number in the session."},
    "picture": {"Description": "The picture's name in the study."},
    "phase": {"Description": "'practice' or 'main'."},
    "rating": {"Description": "The judgment given after the picture, from 1 upward."},
    "already_seen": {"Description": "'true' if an earlier showing of the picture was interrupted."},
    "block": {"Description": "The block's name."},
    "cue": {"Description": "The words that were shown before the dot."},
    "cue_file": {"Description": "The picture under stimuli/ that was shown before the dot."},
    "second_file": {"Description": "The picture under stimuli/ that stood to the right of the first."},
    "second_box": {"Description": "Its left, top, right and bottom on the screen, as a JSON list of pixels."},
    "target_box": {
        "Description": "The target's left, top, right and bottom in the shown picture, as a JSON list of pixels."
    },
    "answer": {"Description": "The right answer."},
    "response": {"Description": "The answer that was given. response_time is its time from the onset."},
    "correct": {"Description": "1 if that was right, and 0 if it was wrong or came too late."},
    "click": {"Description": "Where the answer's click fell on the screen, as a JSON list of pixels."},
    "rating_time": {"Description": "From the scale's onset to the rating.", "Units": "s"},
} | {
    name: {"Description": f"The picture's {what}.", "Units": "pixel"}
    for name, what in zip(PLACEMENT_COLUMNS, _PLACE, strict=True)
}
_STANDARD = ("onset", "duration", "stim_file", "response_time", "hed", "channel", "sample", "value")


def write_viewing(session: Session, beginning: Path, stimuli: Mapping[str, str], share: Share) -> None:
    """Write the files of one session, whose names have this `beginning`. `stimuli` gives each picture's file name."""
    trials, run = session.select(ViewingTrial), 0
    for gaze_file in dict.fromkeys(trial.gaze_file for trial in trials):
        samples = samples_in_order(session.path.with_name(gaze_file))
        for own, shown in _runs(samples, [trial for trial in trials if trial.gaze_file == gaze_file]):
            run += 1
            stem = f"{beginning}_run-{run}"
            zero_ms = own["t_ms"][0] if len(own) else shown[0].onset_ms
            events = _events(shown, stimuli, share, zero_ms)
            about = {
                name: _EVENTS.get(name, {"Description": "A condition or measure of the trial."})
                for name in events
                if name not in _STANDARD
            }
            # Without samples there is no recording for events to refer to.
            suffix = "events" if len(own) else "beh"
            write_tsv(
                events if len(own) else events.drop(columns=["onset", "duration"]),
                Path(f"{stem}_{suffix}.tsv"),
            )
            write_json(about | presentation(session), Path(f"{stem}_{suffix}.json"))
            for number, eye in enumerate(np.unique(own["eye"]), 1):
                _write_eye(own[own["eye"] == eye], shown, zero_ms, f"{stem}_recording-eye{number}_physio")


def _runs(samples: Samples, trials: list[ViewingTrial]) -> list[tuple[Samples, list[ViewingTrial]]]:
    """Split a gaze file at its long pauses. A stretch without a trial is left out."""
    cuts = np.flatnonzero(np.diff(samples["t_ms"]) > _LONGEST_PAUSE_MS) + 1
    places = np.searchsorted(samples["t_ms"][cuts], [trial.offset_ms for trial in trials])
    stretches = np.split(samples, cuts)
    return [
        (stretches[place], [trial for trial, own in zip(trials, places, strict=True) if own == place])
        for place in np.unique(places)
    ]


def _events(
    trials: Sequence[ViewingTrial], stimuli: Mapping[str, str], share: Share, zero_ms: float
) -> pd.DataFrame:
    rows = []
    for trial in trials:
        place = trial.placement
        row: dict[str, Any] = {
            "onset": round((trial.onset_ms - zero_ms) / 1000, 6),
            "duration": round((trial.offset_ms - trial.onset_ms) / 1000, 6),
            "trial_type": trial.question or FREE_VIEWING,
            "stim_file": stimuli.get(trial.picture),
            "response_time": trial.response_s if trial.choices else trial.rt_s,
        }
        row |= trial.model_dump(include={"trial", "picture", "phase", "rating", "already_seen"})
        row |= dict(zip(PLACEMENT_COLUMNS, (place.left_px, place.top_px, *place.size), strict=True))
        row |= {name: value for name, value in _design(trial, stimuli).items() if value is not None}
        variables = {**shared(trial.variables, share.variables), **trial.conditions, **trial.measures}
        names = {
            name: f"var_{key(name)}" if key(name) in (*row, *_EVENTS, *_STANDARD, "") else key(name)
            for name in variables
        }
        rows.append(row | {names[name]: value for name, value in variables.items()})
    table = pd.DataFrame(rows)
    return table.astype({name: "Int64" for name in ("rating", "correct") if name in table}).sort_values(
        "onset", kind="stable"
    )


def _design(trial: ViewingTrial, stimuli: Mapping[str, str]) -> dict[str, Any]:
    """Return the columns that only some trials have."""
    at = trial.second_placement
    lists = {
        "second_box": at and (at.left_px, at.top_px, *at.to_screen(*at.size)),
        "target_box": trial.target,
        "click": trial.click,
    }
    return (
        trial.model_dump(include={"block", "cue", "answer", "response"})
        | {"correct": None if trial.correct is None else int(trial.correct)}
        | {"rating_time": trial.rt_s if trial.choices else None}
        | {"cue_file": stimuli.get(trial.cue_picture or ""), "second_file": stimuli.get(trial.second or "")}
        | {name: json.dumps(values) for name, values in lists.items() if values}
    )


def _write_eye(samples: Samples, trials: Sequence[ViewingTrial], zero_ms: float, stem: str) -> None:
    t_ms, rows, step_ms = _even_clock(samples["t_ms"])
    values = np.full((5, len(t_ms)), np.nan)
    values[:3, rows] = samples["x"], samples["y"], samples["pupil"]
    for trial in trials:
        span = slice(*np.searchsorted(t_ms, [trial.onset_ms, trial.offset_ms]))
        values[3:, span] = np.round(trial.placement.to_image(*values[:2, span]), 3)
    options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    # With no name or time in its header, the same data give the same file.
    with Path(f"{stem}.tsv.gz").open("wb") as file, gzip.GzipFile("", "wb", 2, file, mtime=0) as packed:
        for start in range(0, len(t_ms), _PIECE_ROWS):
            columns = (
                pa.array(each[start : start + _PIECE_ROWS], from_pandas=True) for each in (t_ms, *values)
            )
            texts = [column.cast(pa.string()).fill_null("n/a") for column in columns]
            csv.write_csv(pa.table(texts, list(_PHYSIO)), packed, options)
    about = {
        "SamplingFrequency": round(1000 / step_ms, 3),
        "StartTime": round((t_ms[0] - zero_ms) / 1000, 6),
        "Columns": list(_PHYSIO),
        "PhysioType": "eyetrack",
        "RecordedEye": _EYES[samples["eye"][0]],
        "SampleCoordinateSystem": "gaze-on-screen",
    }
    write_json(about | _PHYSIO, Path(f"{stem}.json"))


def _even_clock(t_ms: Floats) -> tuple[Floats, np.ndarray, float]:
    """Fill each gap with as many times as fit. Return all times, the rows of those given, and the step."""
    intervals = np.diff(t_ms)
    step_ms = usual_step_ms(intervals)
    rows = np.concatenate(
        [[0], np.cumsum(np.where(intervals < 1.75 * step_ms, 1, np.rint(intervals / step_ms)))]
    ).astype(np.intp)
    filled = np.interp(np.arange(rows[-1] + 1), rows, t_ms).round(3)
    filled[rows] = t_ms
    return filled, rows, (t_ms[-1] - t_ms[0]) / rows[-1] if rows[-1] and t_ms[-1] > t_ms[0] else step_ms
