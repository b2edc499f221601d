"""Tobii's tables: Pro Lab, Studio, ClearView, the SDKs and the extensions for E-Prime."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from gazemix.analysis.gaze.recording import (
    EyeSamples,
    Recording,
    Shown,
    Size,
    Trial,
    fixation_table,
    sample_table,
    take,
)
from gazemix.analysis.gaze.trace import Flags, Floats
from gazemix.analysis.io.formats import columns as c
from gazemix.analysis.io.tables import MISSING, Sheet
from gazemix.protocols.errors import GazemixError

COLUMNS = (
    *("Recording timestamp", "Recording timestamp [ms]", "Recording timestamp [μs]", "Participant name"),
    *("RecordingTimestamp", "ParticipantName", "ValidityLeft", "Validity left", "LValidity", "LGazePos2dx"),
    *("FixationIndex", "FixationDuration", "GazePointX", "GazePointXLeft", "MappedFixationPointX"),
)
# Names as `columns.column` compares them. {s} is "l" or "r", and {side} is "left" or "right".
_PX = "(dacspx|adcspx|rcspx|px)?"
_PIXELS = ("gazepoint{side}{axis}" + _PX, "gazepoint{axis}({side}|{s})")
_FRACTIONS = ("{s}gazepos2d{axis}", "{axis}gazepos{side}eye", "{side}gazepointondisplayarea{axis}")
_VALIDITY = ("validity({side}|{s})(eye)?", "{s}validity", "{side}gazepointvalid(ity)?")
_PUPIL = ("pupil(diameter)?({side}|{s})(mm)?", "{s}pupildm", "diameterpupil{side}eye", "{side}pupildiameter")
_UNIT = "(ms|[uμ]s|milliseconds|microseconds)?"
_TIME = tuple(
    name + _UNIT for name in ("recordingtimestamp", "tettime", "timestamp", "time", r"\w+timestamp")
)
_EVENTS = ("event", "studioevent", "externalevent", "keypressevent", "mouseevent")
_VALUES = ("eventvalue", "descriptor", "studioeventdata", "externaleventvalue")


def recognise(sheet: Sheet) -> bool:
    eye = [p.format(s="[lr]", side="(left|right)", axis="x") for p in (*_PIXELS, *_FRACTIONS)]
    others = ("gazepointx.*", "(mapped)?fixationpointx.*", "gazeeventtype", "eyemovementtype")
    return bool(c.column(sheet, *eye, *others)) and not (sheet.find("x") and sheet.find("y"))


def read(sheet: Sheet) -> Recording:
    """Read an export. Rows of other sensors and of events are not samples."""
    if not (time := c.column(sheet, *_TIME)):
        raise GazemixError(f"{sheet.source}: there is no timestamp. Export again with 'Recording timestamp'.")
    sensor = c.texts(sheet, sheet.find("Sensor"))
    events = [c.texts(sheet, name) for each in (*_EVENTS, *_VALUES) if (name := c.column(sheet, each))]
    text = np.full(len(sheet), "", object)
    for rows, values in ((~np.isin(values, MISSING), values) for values in events):
        text[rows] = [f"{old} {new}".strip() for old, new in zip(text[rows], values[rows], strict=True)]
    eyes, fractions, measured = _eyes(sheet)
    if (sensor != "").any():
        is_sample = sensor == "Eye Tracker"
    else:
        is_sample = measured | ((text == "") & (not c.column(sheet, r"validity.*")))
    times = sheet.numbers(time)
    t_ms = c.to_ms(times, _unit(time, times[is_sample] if is_sample.any() else times))
    labels = c.labels_of(
        sheet, participant=c.column(sheet, "participant(name)?"), session=c.column(sheet, "recordingname")
    )
    facts = dict(
        re.findall(r"(?m)^(\w[\w ]*):[\s;,]*(\S.*?)[\s;,]*$", "\n".join(sheet.preamble).replace('"', ""))
    )
    if (subject := facts.get("Participant") or facts.get("Subject")) and "participant" not in labels:
        labels["participant"] = np.full(len(sheet), subject, object)

    notes = []
    left, top = (np.nan_to_num(c.numbers(sheet, _media_column(sheet, f"pos(ition)?{a}"))) for a in "xy")
    fixations, one_a_row = _fixations(sheet, t_ms, labels, (left, top))
    is_sample &= bool(eyes) and not (one_a_row and "B" in eyes)
    if not is_sample.any() and fixations.empty:
        raise GazemixError(
            f"{sheet.source}: this Tobii export holds no gaze on the screen. Export it again with the gaze "
            "points in pixels, or with the fixation points."
        )
    if "Gyroscope" in sensor or c.column(sheet, "gyrox.*", "gazepoint3dx.*"):
        notes.append(
            "This is from glasses: it holds no screen gaze, and positions are the scene camera's pixels."
        )
    elif not is_sample.any():
        notes.append("There are no samples, only fixations.")
    kept = {
        eye: (x[is_sample], y[is_sample], p if p is None else p[is_sample]) for eye, (x, y, p) in eyes.items()
    }
    return Recording(
        Path(sheet.source),
        "Tobii export",
        sample_table(t_ms[is_sample], kept, take(labels, is_sample)),
        fixations,
        c.messages_in(t_ms, text, labels),
        trials=_trials(sheet, t_ms, labels, (left, top), fixations if one_a_row else None),
        screen_px=_screen(sheet, facts),
        fractions=fractions,
        notes=tuple(notes),
    )


def _unit(name: str, times: Floats) -> str:
    """Pro Lab writes milliseconds or microseconds under one name. Steps tell them apart."""
    steps = np.diff(times)
    step = np.median(steps[steps > 0]) if (steps > 0).any() else 0
    # In milliseconds, samples lie at most 50 apart, and fixations a few hundred, but never evenly.
    even = step > 200 and np.mean(abs(steps / step - 1) < 0.1) > 0.6 and len(steps) > 10
    return c.named_unit(name) or ("us" if even or step > 3000 else "ms")


def _eyes(sheet: Sheet) -> tuple[dict[str, EyeSamples], bool, Flags]:
    """Return each eye's gaze, whether it is in fractions of the screen, and which rows hold a measurement."""

    def find(patterns: tuple[str, ...], side: str, axis: str = "") -> str | None:
        return c.column(sheet, *(pattern.format(s=side[0], side=side, axis=axis) for pattern in patterns))

    eyes: dict[str, EyeSamples] = {}
    measured = np.zeros(len(sheet), bool)
    fractions = not any(find(_PIXELS, side, "x") for side in ("left", "right"))
    good, pupils = [], []
    for side in ("left", "right"):
        valid = np.ones(len(sheet), bool)
        if name := find(_VALIDITY, side):
            rows, words = sheet.distinct(name)
            # The SDK writes 1 for a valid sample. Elsewhere 0 and 1 are sure of the eye, and 2 to 4 are not.
            sure = ("1", "true") if "point" in name.lower() else ("0", "1", "valid")
            valid = np.array([re.sub(r"[.,]0+$", "", word.lower()) in sure for word in words], bool)[rows]
            measured |= np.array([word not in MISSING for word in words], bool)[rows]
            good.append(valid)
        pupils.append(np.where(valid, c.numbers(sheet, find(_PUPIL, side)), np.nan))
        names = [find(_FRACTIONS if fractions else _PIXELS, side, axis) for axis in "xy"]
        if all(names):
            eyes[side[0].upper()] = (*_positions(sheet, names, valid), pupils[-1])
    if not eyes and all(names := [c.column(sheet, f"gazepoint{axis}{_PX}") for axis in "xy"]):
        valid = np.any(good, axis=0) if good else np.ones(len(sheet), bool)
        eyes["B"] = (*_positions(sheet, names, valid), (np.fmin(*pupils) + np.fmax(*pupils)) / 2)
    for x, _, _ in eyes.values():
        measured |= np.isfinite(x)
    return eyes, fractions and bool(eyes) and "B" not in eyes, measured


def _positions(sheet: Sheet, names: list[str | None], valid: Flags) -> tuple[Floats, Floats]:
    x, y = (c.numbers(sheet, name) for name in names)
    return np.where(valid, x, np.nan), np.where(valid, y, np.nan)


def _media_column(sheet: Sheet, what: str) -> str | None:
    return c.column(sheet, f"(presented)?media{what}{_PX}")


def _fixations(
    sheet: Sheet, t_ms: Floats, labels: c.Labels, corner: tuple[Floats, Floats]
) -> tuple[pd.DataFrame, bool]:
    """Return the fixations, which most exports repeat on each of their rows, and whether this one does not."""
    index = c.texts(sheet, c.column(sheet, "eyemovementtypeindex", "fixationindex", "fixnumber"))
    kind = c.column(sheet, "eyemovementtype", "gazeeventtype")
    timed = c.column(sheet, f"(gazeevent|eyemovementevent|fixation)?duration{_UNIT}")
    on_screen = [c.column(sheet, f"fixationpoint{axis}{_PX}") for axis in "xy"]
    on_media = [c.column(sheet, f"fixationpoint{axis}mcspx", f"mappedfixationpoint{axis}") for axis in "xy"]
    gaze = [c.column(sheet, f"gazepoint{axis}{_PX}") for axis in "xy"]
    names = next((names for names in (on_screen, on_media, gaze) if all(names)), [None, None])
    x, y = (c.numbers(sheet, name) for name in names)
    rows = np.flatnonzero(c.texts(sheet, kind) == "Fixation" if kind else ~np.isin(index, MISSING))
    # Without an index, rows belong together while they are adjacent and give the same place.
    parts = [index[rows]] if (index != "").any() else [rows - np.arange(len(rows))]
    if not (index != "").any() and names is not gaze:
        parts += [np.nan_to_num(x[rows]), np.nan_to_num(y[rows])]
    begins = c.changes([*parts, *take(labels, rows).values()], len(rows))
    first, last = rows[begins], rows[np.roll(begins, -1)]
    lost = (x == -1) | (y == -1) | ((x == 0) & (y == 0))
    places = pd.DataFrame({"x": x, "y": y}) + (np.column_stack(corner) if names is on_media else 0)
    places = places.mask(np.column_stack([lost, lost])).iloc[rows].groupby(np.cumsum(begins))
    place = places.mean() if names is gaze else places.first()
    duration = c.to_ms(c.numbers(sheet, timed)[first], c.named_unit(timed or "") or "ms")
    duration = np.where(np.isnan(duration), t_ms[last] - t_ms[first], duration)
    offset = np.where(first == last, t_ms[first] + duration, t_ms[last])
    table = fixation_table("B", t_ms[first], offset, duration, place["x"], place["y"])
    return table.assign(**take(labels, first)), 0 < len(first) == len(rows) > 0.9 * len(sheet)


def _trials(
    sheet: Sheet,
    t_ms: Floats,
    labels: c.Labels,
    corner: tuple[Floats, Floats],
    fixations: pd.DataFrame | None,
) -> tuple[Trial, ...]:
    """Make a trial of each stretch of rows that name the same picture."""
    media = c.texts(sheet, c.column(sheet, "(presented)?medianame", "presentedstimulusname", "stimuliname"))
    stimulus = c.texts(sheet, c.column(sheet, "presentedstimulusname"))
    width, height = (c.numbers(sheet, _media_column(sheet, side)) for side in ("width", "height"))
    placed = _media_column(sheet, "pos(ition)?x") or c.column(
        sheet, "fixationpointxmcspx", "mappedfixationpointx"
    )
    rows = np.flatnonzero(~np.isin(media, (*MISSING, "No media")))
    begins = c.changes([media[rows], stimulus[rows], *take(labels, rows).values()], len(rows))
    if fixations is None:  # An event's row may lack the name, but a long stretch without it is a pause.
        begins[1:] |= (np.diff(rows) > 1) & (np.diff(t_ms[rows]) > 100)
    ends = t_ms if fixations is None or len(fixations) < len(sheet) else fixations["offset_ms"].to_numpy()
    trials = []
    for number, (start, stop) in enumerate(c.spans(begins), start=1):
        middle = rows[(start + stop) // 2]
        size = (width[middle], height[middle]) if width[middle] > 0 and height[middle] > 0 else None
        corner_px = (corner[0][middle], corner[1][middle])
        shown = (
            Shown(media[middle], "top_left", corner_px, size) if placed else Shown(media[middle], size=size)
        )
        variables = {"stimulus": stimulus[middle]} if stimulus[middle] else {}
        span = t_ms[rows[start]], ends[rows[stop - 1]]
        trials.append(Trial(str(number), *span, c.row_of(labels, middle), (shown,), variables))
    return tuple(trials)


def _screen(sheet: Sheet, facts: dict[str, str]) -> Size | None:
    names = [c.column(sheet, f"recordingresolution{part}") for part in ("(width)?(px)?", "height(px)?")]
    stated = " ".join(c.texts(sheet, name)[0] for name in names if name and len(sheet))
    stated = stated or facts.get("Screen resolution") or facts.get("Recording resolution") or ""
    found = re.fullmatch(r"([1-9]\d{1,4})\D+([1-9]\d{1,4})", stated)
    return (int(found[1]), int(found[2])) if found else None
