"""When, within a trial of another program, the picture was on the screen."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from gazemix.analysis.gaze.options import TRIAL_END, TRIAL_START, Hints
from gazemix.analysis.gaze.recording import RecordedTrial
from gazemix.analysis.io.importing.messages import PICTURE_FILE
from gazemix.analysis.io.importing.trials import CUT_SHORT, TOGETHER_MS, Found, marks
from gazemix.protocols.errors import GazemixError

Mark = tuple[float, str]  # A time, and what marked it.

_STARTS, _ENDS = "the trial's start", "the trial's end"
_THING = r"(?:image|picture|photo|scene|stim|stimulus|display)[_ ]?"
_OTHER = r"question|mask|blank|rating|feedback|isi|iti"
# E-Prime puts the name of an object in front, as in scenePicture_Onset.
_ONSET = re.compile(
    rf"(?i)SYNCTIME\b|StartMedia|{_THING}(?:on|onset|start)\b"
    rf"|(?!\w*(?:fix|cross|cue|instr|question|mask|blank|rating|feedback))\w*(?:image|picture|photo|scene)\d*_Onset\b"
)
_OFFSET = re.compile(
    rf"(?i)(?:blank[_ ]?screen|ENDBUTTON|TIME_?OUT|EndMedia|{_THING}(?:off|offset|end)|stop_trial(?:_\d+)?"
    rf"|\w*(?:image|picture|photo|scene)\d*_Offset|(?:{_OTHER})[a-z\d]*[_ ]on(?:set)?)\b"
)
_SOUNDS_LIKE_A_SCREEN = re.compile(
    rf"(?i)on_?set|off_?set|display|screen|slide|probe|(?<![a-z])(?:{_OTHER})|[_ ](?:on|off)\b|^\w*(?:object|phase)="
)
_HOUSEKEEPING = re.compile(
    r"(?i)!|var |TRIAL_?(?:ID|VAR|RESULT)|RECCFG|ELCL|GAZE_COORDS|THRESHOLDS|TRACKER_TIME|DRIFTCORRECT|ERROR|pygaze"
    r"|IMGLOAD|\w*(?:sacc|blink|aoi|sound|audio|tone|beep)|[^=]*=$"
)


@dataclass(frozen=True)
class PictureWindow:
    """A trial, narrowed to the time when its picture was up. `marks` says what showed that.

    `rivals` are the messages that might have shown it instead, with their times from the trial's start.
    """

    trial: RecordedTrial
    marks: str = ""
    rivals: tuple[tuple[str, float], ...] = ()


def exposure(found: Found, drawn_ms: float | None, hints: Hints) -> PictureWindow:
    """Find when a trial's picture, which a message says was drawn at `drawn_ms`, came and went."""
    trial = found.trial
    # Many programs name the picture before or after the recording, which tells nothing of its onset.
    if drawn_ms is not None and not trial.onset_ms - TOGETHER_MS <= drawn_ms < trial.offset_ms - TOGETHER_MS:
        drawn_ms = None
    if not (onset := _onset(found, drawn_ms, hints)):
        return PictureWindow(replace(trial, problem=trial.problem or f"no message {hints.start!r}"))
    endings = _endings(found, onset[0], drawn_ms, hints)
    if hints.end and not endings:
        return PictureWindow(replace(trial, problem=trial.problem or f"no message {hints.end!r}"))
    offset, problem = (trial.offset_ms, _ENDS), trial.problem
    if endings and min(endings)[0] <= trial.offset_ms:
        offset, problem = min(endings), "" if problem == CUT_SHORT and hints.end != TRIAL_END else problem
    if offset[0] <= onset[0]:
        problem = problem or "nothing was recorded after the picture appeared"
    narrowed = replace(trial, onset_ms=onset[0], offset_ms=offset[0], problem=problem)
    unsure = not hints.start and (onset[1] == _STARTS or onset[0] < trial.onset_ms)
    return PictureWindow(narrowed, f"{onset[1]} to {offset[1]}", _rivals(found, narrowed, unsure, hints))


def require_one_reading(exposures: Sequence[PictureWindow], path: Path) -> None:
    """Refuse to guess where most trials hold a message that may be the picture's coming or going."""
    usable, times = [each for each in exposures if not each.trial.problem], defaultdict(list)
    for name, t_ms in (rival for each in usable for rival in each.rivals):
        times[name].append(t_ms)
    usual = sorted((median(own), name) for name, own in times.items() if 2 * len(own) > len(usable))
    if usual:
        listed = ", ".join(f"{name!r} at {t_ms / 1000:.1f} s" for t_ms, name in usual[:8])
        seconds = median(each.trial.offset_ms - each.trial.onset_ms for each in usable) / 1000
        raise GazemixError(
            f"{path}: it is not clear when the picture was up. From {usable[0].marks} is {seconds:.1f} s, but most "
            f"trials also hold {listed}. Name the message at which the picture came with --start, and the one at which "
            f"it went with --end, or give --exposure-s. For the whole trial, give "
            f"--start {TRIAL_START} --end {TRIAL_END}."
        )


def _onset(found: Found, drawn_ms: float | None, hints: Hints) -> Mark | None:
    trial = found.trial
    if hints.start == TRIAL_START:
        return trial.onset_ms, _STARTS
    if hints.start:
        return next(((t, repr(hints.start)) for t, text in found.messages if marks(text, hints.start)), None)
    usual = [(t, repr(mark[0])) for t, mark in _matching(_ONSET, found) if t < trial.offset_ms]
    near_ms = trial.onset_ms if drawn_ms is None else drawn_ms
    nearest = min(usual, key=lambda mark: abs(mark[0] - near_ms), default=None)
    if drawn_ms is None or found.timed:
        return nearest or (trial.onset_ms, _STARTS)
    # After an earlier screen, such as a cross, an onset message that is not the picture's own is that screen's.
    after_another = any(t_ms < drawn_ms - TOGETHER_MS for t_ms in _screens(found))
    if nearest and not (after_another and nearest[0] < drawn_ms - TOGETHER_MS):
        return nearest
    return drawn_ms, "the picture's message"


def _endings(found: Found, onset_ms: float, drawn_ms: float | None, hints: Hints) -> list[Mark]:
    if hints.exposure_s:
        return [(onset_ms + 1000 * hints.exposure_s, f"{hints.exposure_s:g} s later")]
    if hints.end == TRIAL_END:
        return [(found.trial.offset_ms, _ENDS)]
    later = [(t_ms, text) for t_ms, text in found.messages if t_ms > onset_ms]
    if hints.end:
        return [(t_ms, repr(hints.end)) for t_ms, text in later if marks(text, hints.end)]
    endings = [(t_ms, repr(mark[0])) for t_ms, mark in _matching(_OFFSET, found) if t_ms > onset_ms]
    started = next(
        (text for t, text in found.messages if t == onset_ms and marks(text, hints.start or "\0")), ""
    )
    if "=" in started:  # The column that marked the onset marks the end too.
        column = started.partition("=")[0]
        endings += [(t_ms, f"the next {column!r}") for t_ms, text in later if text.startswith(f"{column}=")]
    settled_ms = max(onset_ms, drawn_ms or 0) + TOGETHER_MS
    return endings + [
        (t_ms, "the next screen") for t_ms in _screens(found) if t_ms > settled_ms and not found.timed
    ]


def _matching(pattern: re.Pattern[str], found: Found) -> list[tuple[float, re.Match[str]]]:
    """Return the messages of a usual kind. Where an export times its pictures, only iMotions's can refine that."""
    fitting = ((t_ms, pattern.match(text)) for t_ms, text in found.messages)
    return [(t_ms, mark) for t_ms, mark in fitting if mark and (not found.timed or mark[0].endswith("Media"))]


def _rivals(
    found: Found, narrowed: RecordedTrial, unsure: bool, hints: Hints
) -> tuple[tuple[str, float], ...]:
    """Return the messages that stand once, well within an exposure, and might be its true start or end.

    Where the start is `unsure`, any message might. Else only one that sounds like a change of the screen.
    """
    if found.timed or ((hints.end or hints.exposure_s) and not unsure):
        return ()
    told = hints.end or ""
    named = [
        (_name(text), t_ms)
        for t_ms, text in found.messages
        if narrowed.onset_ms + TOGETHER_MS < t_ms < narrowed.offset_ms - TOGETHER_MS
        if not (_HOUSEKEEPING.match(text) or PICTURE_FILE.search(text) or (told and marks(text, told)))
        if unsure or _SOUNDS_LIKE_A_SCREEN.search(text)
    ]
    counts = Counter(name for name, _ in named)
    return tuple((name, t_ms - found.trial.onset_ms) for name, t_ms in named if counts[name] == 1)


def _name(text: str) -> str:
    """Return a message as `--start` would take it, without what differs from trial to trial."""
    if "=" in text and " " not in text.partition("=")[0]:
        return text
    words = re.sub(r"(?<=[_\s])\d+(\.\d+)?", "*", text).split()[:2]
    return " ".join(words).removesuffix(" *")


def _screens(found: Found) -> list[float]:
    """Return the times at which something was drawn or the screen was cleared."""
    return [*(shown.t_ms for shown in found.trial.shown if shown.t_ms is not None), *found.cleared_ms]
