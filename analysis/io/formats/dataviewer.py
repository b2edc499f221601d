"""The fixation and sample reports of EyeLink Data Viewer."""

import re
from pathlib import Path

import numpy as np

from gazemix.analysis.gaze.recording import EyeSamples, Recording, Trial, fixation_table, sample_table
from gazemix.analysis.gaze.trace import Floats, spread_ties
from gazemix.analysis.io.formats import columns as c
from gazemix.analysis.io.tables import Sheet
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.text import key

_POSITIONS = ("CURRENT_FIX_X", "LEFT_GAZE_X", "RIGHT_GAZE_X", "AVERAGE_GAZE_X")
COLUMNS = (*_POSITIONS, "CURRENT_FIX_Y", "CURRENT_FIX_DURATION", "RECORDING_SESSION_LABEL", "TRIAL_INDEX")
_MEASURE = re.compile(
    r"(current|previous|next|last)_(fix|sac)|(left|right|average|htarget|resolution)_|sample_"
)


def recognise(sheet: Sheet) -> bool:
    reports = (
        "CURRENT_FIX_X",
        "CURRENT_FIX_DURATION",
        "CURRENT_SAC_AMPLITUDE",
        "CURRENT_MSG_TEXT",
        "IA_LABEL",
    )
    if sheet.find("x") and sheet.find("y"):  # Someone has made it a plain table.
        return False
    return bool(sheet.find(*reports, "RECORDING_SESSION_LABEL")) or any(
        n in sheet.columns for n in _POSITIONS
    )


def read(sheet: Sheet) -> Recording:
    """Read a report. In a fixation report, times run from the start of each trial."""
    path = Path(sheet.source)
    if not sheet.find(*_POSITIONS):
        raise GazemixError(
            f"{path}: this Data Viewer report holds no gaze positions on the screen. Export a Fixation Report "
            "with CURRENT_FIX_X and CURRENT_FIX_Y, or a Sample Report with GAZE_X and GAZE_Y."
        )
    if not sheet.find("CURRENT_FIX_X"):
        t_ms = sheet.numbers("TIMESTAMP")
        labels, trials = _trials(sheet, t_ms, t_ms, t_ms)
        eyes: dict[str, EyeSamples] = {}
        for eye, side in (("L", "LEFT"), ("R", "RIGHT"), ("B", "AVERAGE")):
            x, y, pupil = (
                c.numbers(sheet, sheet.find(f"{side}_{n}")) for n in ("GAZE_X", "GAZE_Y", "PUPIL_SIZE")
            )
            if np.isfinite(x).any() and not (eye == "B" and eyes):
                sheet.require(f"{side}_GAZE_Y")
                eyes[eye] = x, y, pupil
        samples = sample_table(spread_ties(t_ms), eyes or {"B": (x, y, pupil)}, labels)
        messages = c.messages_in(t_ms, c.texts(sheet, sheet.find("SAMPLE_MESSAGE")), labels)
        return Recording(path, "Data Viewer sample report", samples, messages=messages, trials=trials)
    x, y = (c.numbers(sheet, sheet.require(f"CURRENT_FIX_{axis}")) for axis in "XY")
    start, end, duration, index = (
        c.numbers(sheet, sheet.find(f"CURRENT_FIX_{name}")) for name in ("START", "END", "DURATION", "INDEX")
    )
    start = np.where(np.isnan(start), end - duration, start)
    end = np.where(np.isnan(end), start + duration, end)
    duration = np.where(np.isnan(duration), end - start, duration)
    used = c.texts(sheet, sheet.find("EYE_USED"))
    which = np.select([used == "LEFT", used == "RIGHT"], ["L", "R"], "B")
    labels, trials = _trials(sheet, start if np.isfinite(start).any() else index, start * 0, end)
    fixations = fixation_table(which, start, end, duration, x, y).assign(**labels)
    # A trial without a fixation still has its row.
    fixations = fixations[np.isfinite(x) | np.isfinite(duration)].reset_index(drop=True)
    return Recording(path, "Data Viewer fixation report", fixations=fixations, trials=trials)


def _trials(sheet: Sheet, clock: Floats, starts: Floats, ends: Floats) -> tuple[c.Labels, tuple[Trial, ...]]:
    """Split the rows into trials. Without an index, a trial begins where the clock is set back."""
    labels = c.labels_of(
        sheet,
        participant=sheet.find("RECORDING_SESSION_LABEL", "DATA_FILE"),
        trial=sheet.find("TRIAL_INDEX", "TRIAL_LABEL"),
    )
    others = [name for name in sheet.columns if not _MEASURE.match(key(name)) and key(name) != "timestamp"]
    if "trial" not in labels:
        begins = np.diff(clock, prepend=np.inf) < 0
        if np.isnan(clock).all():
            begins = c.changes((sheet.distinct(name)[0] for name in others), len(sheet))
        labels["trial"] = c.count_trials(c.changes(labels.values(), len(sheet)), begins)
    return labels, c.trials_in(sheet, labels, starts, ends, others)
