"""When, within a trial of another program, the picture was on the screen."""

import re
from dataclasses import replace

from gazemix.analysis.gaze.options import Hints
from gazemix.analysis.gaze.recording import Trial
from gazemix.analysis.io.importing.trials import CUT_SHORT, TOGETHER_MS, Found, matches

Mark = tuple[float, str]  # A time, and what marked it.

_THING = r"(?:image|picture|scene|stim|stimulus|display)[_ ]?"
_ONSET = re.compile(rf"(?i)SYNCTIME\b|{_THING}(?:on|onset|start)\b")
_OFFSET = re.compile(rf"(?i)(?:blank[_ ]?screen|ENDBUTTON|TIME_?OUT|{_THING}(?:off|offset|end)|stop_trial)\b")


def exposure(found: Found, drawn_ms: float | None, hints: Hints) -> tuple[Trial, str]:
    """Narrow a trial to the time when its picture, drawn at `drawn_ms`, was up. Also say what marked that."""
    trial = found.trial
    # Many programs name the picture before or after the recording, which tells nothing of its onset.
    if drawn_ms is not None and not trial.onset_ms - TOGETHER_MS <= drawn_ms < trial.offset_ms - TOGETHER_MS:
        drawn_ms = None
    if not (onset := _onset(found, drawn_ms, hints)):
        return replace(trial, problem=trial.problem or f"no message {hints.start!r}"), ""
    endings = _endings(found, onset[0], drawn_ms, hints)
    if hints.end and not endings:
        return replace(trial, problem=trial.problem or f"no message {hints.end!r}"), ""
    offset, problem = (trial.offset_ms, "the trial's end"), trial.problem
    if endings and min(endings)[0] <= trial.offset_ms:
        offset, problem = min(endings), "" if problem == CUT_SHORT else problem
    if offset[0] <= onset[0]:
        problem = problem or "nothing was recorded after the picture appeared"
    return replace(
        trial, onset_ms=onset[0], offset_ms=offset[0], problem=problem
    ), f"{onset[1]} to {offset[1]}"


def _onset(found: Found, drawn_ms: float | None, hints: Hints) -> Mark | None:
    trial = found.trial
    if hints.start:
        return next(
            ((t, repr(hints.start)) for t, text in found.messages if matches(text, hints.start)), None
        )
    if found.timed:
        return trial.onset_ms, "the trial's start"
    usual = [
        (t, repr(mark[0]))
        for t, text in found.messages
        if (mark := _ONSET.match(text)) and t < trial.offset_ms
    ]
    near_ms = trial.onset_ms if drawn_ms is None else drawn_ms
    nearest = min(usual, key=lambda mark: abs(mark[0] - near_ms), default=None)
    if drawn_ms is None:
        return nearest or (trial.onset_ms, "the trial's start")
    # After an earlier screen, such as a cross, an onset message that is not the picture's own is that screen's.
    after_another = any(t_ms < drawn_ms - TOGETHER_MS for t_ms in _screens(found))
    if nearest and not (after_another and nearest[0] < drawn_ms - TOGETHER_MS):
        return nearest
    return drawn_ms, "the picture's message"


def _endings(found: Found, onset_ms: float, drawn_ms: float | None, hints: Hints) -> list[Mark]:
    if hints.exposure_s:
        return [(onset_ms + 1000 * hints.exposure_s, f"{hints.exposure_s:g} s later")]
    later = [(t_ms, text) for t_ms, text in found.messages if t_ms > onset_ms]
    if hints.end:
        return [(t_ms, repr(hints.end)) for t_ms, text in later if matches(text, hints.end)]
    if found.timed:
        return []
    settled_ms = max(onset_ms, drawn_ms or 0) + TOGETHER_MS
    endings = [(t_ms, repr(mark[0])) for t_ms, text in later if (mark := _OFFSET.match(text))]
    return endings + [(t_ms, "the next screen") for t_ms in _screens(found) if t_ms > settled_ms]


def _screens(found: Found) -> list[float]:
    """Return the times at which something was drawn or the screen was cleared."""
    return [*(shown.t_ms for shown in found.trial.shown if shown.t_ms is not None), *found.cleared_ms]
