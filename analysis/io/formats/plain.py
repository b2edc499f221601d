"""Any table of samples, and the tables of samples and fixations that gazemix itself writes."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from gazemix.analysis.gaze.options import Reading
from gazemix.analysis.gaze.recording import (
    EYES,
    LABELS,
    SAMPLE_COLUMNS,
    Recording,
    eye_column,
    fixation_table,
    sample_table,
)
from gazemix.analysis.gaze.trace import Floats
from gazemix.analysis.io.formats import columns as c
from gazemix.analysis.io.output import as_text
from gazemix.analysis.io.tables import Sheet
from gazemix.protocols.errors import GazemixError

COLUMNS = ("t_ms", "t", "time", "timestamp", "eye", "x", "y", "pupil", "onset_ms", "duration_ms")
_TIME = ("tms", "(t|time|timestamps?)(s|secs?|seconds|ms|msec|[uμ]s|ns)?")
_PICTURE = ("image", "picture")
_EYE_WORDS = {"L": ("l", "left"), "R": ("r", "right"), "B": ("b", "both", "cyclopean", "average", "")}


def read(sheet: Sheet, reading: Reading) -> Recording:
    """Read samples, as `reading` describes them."""
    path = Path(sheet.source)
    labels = c.labels_of(sheet, **{label: sheet.find(label) for label in LABELS})
    if not (reading.time or reading.rate or c.column(sheet, *_TIME)) and sheet.find("duration_ms"):
        onset, offset, duration = (
            c.numbers(sheet, sheet.find(n)) for n in ("onset_ms", "offset_ms", "duration_ms")
        )
        x, y = (c.numbers(sheet, sheet.require(axis)) for axis in "xy")
        offset = np.where(np.isnan(offset), onset + duration, offset)
        fixations = fixation_table(np.asarray(_eyes(sheet)), onset, offset, duration, x, y).assign(**labels)
        return Recording(path, "table of fixations", fixations=fixations)
    if (picture := sheet.find(*_PICTURE)) and "trial" not in labels:
        begins = (c.changes(each, len(sheet)) for each in (labels.values(), [sheet.distinct(picture)[0]]))
        labels["trial"] = c.count_trials(*begins)
    notes: list[str] = []
    t_ms = _times(sheet, reading, notes)
    xs, ys = _names(sheet, reading.x, "x"), _names(sheet, reading.y, "y")
    pupils = _names(sheet, reading.pupil, "pupil")
    if len(xs) != len(ys) or len(xs) > 2:
        raise GazemixError(f"{path}: give --x and --y one column each, or two each (left eye, right eye).")
    eyes, tiny = {}, False
    for i, eye in enumerate("LR" if len(xs) == 2 else "B"):
        x, y = _positions(c.numbers(sheet, xs[i]), c.numbers(sheet, ys[i]), reading, path)
        tiny |= _tiny(x, y)
        eyes[eye] = x, y, c.numbers(sheet, pupils[i]) if len(pupils) == len(xs) else None
    samples = sample_table(t_ms, eyes, labels)
    if len(xs) == 1 and sheet.find("eye"):
        samples["eye"] = _eyes(sheet)
    others = [name for name in sheet.columns if name not in (*xs, *ys, *pupils)]
    trials = c.trials_in(sheet, labels, t_ms, t_ms, others) if "trial" in labels else ()
    fractions = reading.position_unit == "fraction" or (reading.origin == "top-left" and tiny)
    return Recording(
        path, "table of samples", samples, trials=trials, fractions=fractions, notes=tuple(notes)
    )


def write_samples(samples: pd.DataFrame, path: Path) -> None:
    """Write samples as CSV, twenty times faster than pandas would. Lost gaze leaves its cells empty."""
    labelled = len(samples.columns) > len(SAMPLE_COLUMNS)  # Only a user's labels can need quotes.
    table = pa.Table.from_pandas(as_text(samples) if labelled else samples, preserve_index=False, nthreads=1)
    options = csv.WriteOptions(include_header=False, quoting_style="needed" if labelled else "none")
    with path.open("wb") as file:
        file.write(f"{','.join(samples.columns)}\n".encode())
        csv.write_csv(table, file, options)


def _times(sheet: Sheet, reading: Reading, notes: list[str]) -> Floats:
    if reading.rate is not None:
        return np.arange(len(sheet)) * 1000 / reading.rate
    if not (name := sheet.require(reading.time) if reading.time else c.column(sheet, *_TIME)):
        raise GazemixError(
            f"{sheet.source}: this is no tracker's export that gazemix knows, and it has no column 't_ms'. Name "
            f"its columns with --time (or --rate), --x and --y. It has: {', '.join(sheet.columns):.300}."
        )
    times = sheet.numbers(name)
    unit = reading.time_unit or c.time_unit(sheet, name, times)
    if not (reading.time_unit or c.named_unit(name)):
        notes.append(f"The column {name!r} was taken to be in {unit}. If it is not, give --time-unit.")
    return c.to_ms(times, unit)


def _names(sheet: Sheet, given: str | None, what: str) -> list[str]:
    """Return the column of one eye, or the left eye's and the right eye's."""
    if given:
        return [sheet.require(name.strip()) for name in ([given] if sheet.find(given) else given.split(","))]
    stem = f"(gaze)?{what}(px|pix|pixels?|size)?"
    sides = [c.column(sheet, f"({side})(eye)?{stem}", f"{stem}({side})") for side in ("l|left", "r|right")]
    if single := c.column(sheet, what, stem):
        return [single]
    if found := [name for name in sides if name]:
        return found
    return [] if what == "pupil" else [sheet.require(what)]


def _positions(x: Floats, y: Floats, reading: Reading, path: Path) -> tuple[Floats, Floats]:
    lost = (x == reading.lost) | (y == reading.lost) | ((x == 0) & (y == 0))
    # One position, again and again, that is beyond all others on both axes is a code such as (-1, -1).
    corner = (x == np.fmin.reduce(x, initial=0)) & (y == np.fmin.reduce(y, initial=0))
    if reading.lost is None and reading.origin != "centre" and corner.sum() > 1:
        lost |= corner
    x, y = (np.where(lost, np.nan, axis * reading.scale) for axis in (x, y))
    if reading.origin == "top-left":
        return x, y
    if reading.position_unit == "px" and _tiny(x, y):
        raise GazemixError(
            f"{path}: its positions are too small for pixels. Give --scale or --position-unit."
        )
    if not (size := (1, 1) if reading.position_unit == "fraction" else reading.screen):
        raise GazemixError(
            f"{path}: with the origin at the {reading.origin}, give --screen WIDTH HEIGHT too."
        )
    return (x + size[0] / 2, size[1] / 2 - y) if reading.origin == "centre" else (x, size[1] - y)


def _tiny(x: Floats, y: Floats) -> bool:
    """Tell if positions cannot be pixels, since no eye keeps within one or two of the origin."""
    reach = np.maximum(abs(x), abs(y))
    return bool(len(x) > 20 and np.count_nonzero(reach <= 1.5) > 0.9 * np.count_nonzero(reach > 0) > 0)


def _eyes(sheet: Sheet) -> pd.Categorical:
    if not sheet.find("eye"):
        return eye_column(np.full(len(sheet), EYES.index("B"), np.int8))
    rows, words = sheet.distinct("eye")
    known = {word: EYES.index(eye) for eye, spellings in _EYE_WORDS.items() for word in spellings}
    for code, word in enumerate(words):
        if word.casefold() not in known:
            raise sheet.error(int(np.argmax(rows == code)), "eye", f"found {word!r}. Use L, R or B (both).")
    return eye_column(np.array([known[word.casefold()] for word in words], np.int8)[rows])
