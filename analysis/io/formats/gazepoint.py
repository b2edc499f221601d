"""Gazepoint Analysis exports and Open Gaze API logs: seconds, and fractions of the screen."""

from pathlib import Path

import numpy as np

from gazemix.analysis.gaze.recording import (
    Recording,
    Shown,
    Trial,
    fixation_table,
    no_samples,
    sample_table,
    take,
)
from gazemix.analysis.gaze.trace import Floats
from gazemix.analysis.io.formats import columns as c
from gazemix.analysis.io.tables import Sheet
from gazemix.protocols.errors import GazemixError

_POSITIONS = ("FPOGX", "BPOGX", "LPOGX", "RPOGX")
COLUMNS = (*_POSITIONS, "FPOGY", "BPOGY", "CNT", "MEDIA_NAME")


def recognise(sheet: Sheet) -> bool:
    return bool(sheet.find(*_POSITIONS))


def read(sheet: Sheet) -> Recording:
    """Read an export of all gaze, or of fixations alone."""
    if not (time := c.column(sheet, r"time\d*")):
        raise GazemixError(f"{sheet.source}: there is no column 'TIME'. Export the recording again with it.")
    t_ms = c.to_ms(sheet.numbers(time), "s")
    media = c.texts(sheet, sheet.find("MEDIA_NAME"))
    begins = c.changes([media, c.texts(sheet, sheet.find("MEDIA_ID"))], len(sheet))
    begins[1:] |= np.diff(t_ms) < -50  # The clock starts again with each picture.
    number = np.cumsum(begins).astype(str).astype(object)
    labels = {"trial": number} if begins.sum() > 1 else {}

    # Every row repeats the fixation so far, so the last valid row of each has it whole.
    x, y = _position(sheet, "F")
    start, duration = (c.to_ms(c.numbers(sheet, sheet.find(name)), "s") for name in ("FPOGS", "FPOGD"))
    ids = c.texts(sheet, sheet.find("FPOGID", "FPOGS"))
    valid = np.flatnonzero(np.isfinite(x) & (duration > 0))
    last = valid[np.roll(c.changes([ids[valid], number[valid]], len(valid)), -1)]
    fixations = fixation_table(
        "B", start[last], (start + duration)[last].round(6), duration[last], x[last], y[last]
    )

    sides = [side for side in "LR" if sheet.find(f"{side}POGX")]
    eyes = {side: (*_position(sheet, side), _pupil(sheet, side)) for side in sides}
    if not eyes:
        left, right = _pupil(sheet, "L"), _pupil(sheet, "R")
        pupil = (np.fmin(left, right) + np.fmax(left, right)) / 2
        eyes = {"B": (*_position(sheet, "B" if sheet.find("BPOGX") else "F"), pupil)}
    only_fixations = len(last) > 0 and len(set(zip(ids, number, strict=True))) == len(sheet)
    onsets = np.fmin(t_ms, start) if only_fixations else t_ms
    user = c.texts(sheet, sheet.find("USER"))  # A marker stays until the next one, and begins as 0.
    user = np.where(c.changes([user], len(sheet)) & (user != "0"), user, "")
    return Recording(
        Path(sheet.source),
        "Gazepoint export",
        no_samples() if only_fixations else sample_table(t_ms, eyes, labels),
        fixations.assign(**take(labels, last)),
        c.messages_in(t_ms, user, labels),
        trials=tuple(
            Trial(number[a], onsets[a], t_ms[b - 1], c.row_of(labels, a), (Shown(media[a], "fit"),))
            for a, b in c.spans(begins)
            if media[a]
        ),
        fractions=True,
    )


def _valid(sheet: Sheet, name: str, flag: str) -> Floats:
    return np.where(c.numbers(sheet, sheet.find(flag)) == 0, np.nan, c.numbers(sheet, sheet.find(name)))


def _position(sheet: Sheet, kind: str) -> tuple[Floats, Floats]:
    if sheet.find(f"{kind}POGX"):
        sheet.require(f"{kind}POGY")
    return _valid(sheet, f"{kind}POGX", f"{kind}POGV"), _valid(sheet, f"{kind}POGY", f"{kind}POGV")


def _pupil(sheet: Sheet, side: str) -> Floats:
    """Return the pupil's diameter in millimetres, or else in the camera's pixels."""
    if sheet.find(f"{side}PMM"):
        return _valid(sheet, f"{side}PMM", f"{side}PMMV")
    return _valid(sheet, f"{side}PD", f"{side}PV")
