"""Find the trials of a recording made with other software, and what was said in each."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from gazemix.analysis.gaze.recording import Recording, Trial
from gazemix.analysis.io.importing.messages import Said

Message = tuple[float, str]

_TRIAL_MARKS = (
    re.compile(r"\bTRIALID\b\s*(.*)"),
    re.compile(r"(?i)^(?:start[_ ]trial|trial[_ ]start)\b\s*(.*)"),
)
_BROKEN_OFF = re.compile(r"(?i)TRIAL[_ ](?:ABORTED|REPEATED|SKIPPED|ERROR|RECYCLED)\s*$|TRIAL_RESULT\s+-1\b")
CUT_SHORT = "the recording ends in this trial"
TOGETHER_MS = 200  # Messages as close as this describe one change of the screen.


@dataclass(frozen=True)
class Found:
    """A trial from its first to its last moment, with all that was said in it.

    A `timed` one is already just the time for which its picture was shown.
    """

    trial: Trial
    messages: list[Message]
    cleared_ms: tuple[float, ...] = ()
    timed: bool = False


def find_trials(recording: Recording, start: str | None, notes: list[str]) -> list[Found]:
    """Take the trials from an export's columns, or else from TRIALID, the `start` message or the blocks."""
    if recording.trials:
        return [
            Found(trial, messages_during(recording, trial), timed=bool(trial.shown))
            for trial in recording.trials
        ]
    messages = _pairs(recording.messages)
    begins = _begins(messages, recording, start)
    last_ms = recording.span_ms[1]
    labels: list[str] = []
    found, missing = [], []
    for number, own in enumerate(_share(messages, begins)):
        said = Said(recording.path.parent, labels)
        for message in own:
            said.hear(*message)
        if not number:
            continue
        missing += said.missing_files
        _, first_ms, name = begins[number - 1]
        next_ms = begins[number][1] if number < len(begins) and begins[number][1] > first_ms else math.inf
        onset_ms, offset_ms, problem = _recorded(recording.blocks, first_ms, next_ms, last_ms)
        if any(_BROKEN_OFF.match(text) for _, text in own):
            problem = "broken off"
        variables = ({"TRIALID": name} if name else {}) | said.variables
        trial = Trial(
            str(number), onset_ms, offset_ms, {}, tuple(said.shown), variables, tuple(said.areas), problem
        )
        found.append(Found(trial, own, tuple(said.cleared_ms)))
    if missing:
        notes.append(f"{len(set(missing))} files that its messages name are missing, such as {missing[0]}.")
    return found


def _recorded(
    blocks: Sequence[tuple[float, float]], first_ms: float, next_ms: float, last_ms: float
) -> tuple[float, float, str]:
    """Return the part of a trial in which the tracker recorded, and what is wrong with it."""
    own = [(start, end) for start, end in blocks if start < next_ms and not end <= first_ms]
    # The last trial's block may run on for a moment into this one.
    own = [(start, end) for start, end in own if start >= first_ms or not end < first_ms + 1000] or own
    if not own:
        return first_ms, min(next_ms, last_ms), "nothing was recorded" if blocks else ""
    unended = math.isnan(end_ms := own[-1][1])
    problem = CUT_SHORT if unended and next_ms == math.inf else ""
    return max(first_ms, own[0][0]), min(next_ms, last_ms if unended else end_ms), problem


def matches(text: str, pattern: str) -> bool:
    """Tell if a message is `pattern`, or begins with it as a word. In the pattern, * is anything."""
    text, pattern = text.casefold(), pattern.casefold()
    return text == pattern or fnmatchcase(text, pattern) or fnmatchcase(text, f"{pattern}[ \t:=]*")


def messages_during(recording: Recording, trial: Trial) -> list[Message]:
    """Return the messages that bear a trial's labels and fall in its time."""
    own = recording.messages
    if own.empty:
        return []
    own = own[own["t_ms"].between(trial.onset_ms - TOGETHER_MS, trial.offset_ms)]
    for name in trial.labels.keys() & set(own):
        own = own[own[name] == trial.labels[name]]
    return _pairs(own)


def _pairs(messages: pd.DataFrame) -> list[Message]:
    return list(zip(messages["t_ms"].tolist(), messages["text"].tolist(), strict=True))


def _begins(
    messages: list[Message], recording: Recording, start: str | None
) -> list[tuple[int | None, float, str]]:
    """Return each trial's first message if it has a mark of its own, its first time, and its name."""
    for mark in _TRIAL_MARKS:
        marked = [(i, t, found[1]) for i, (t, text) in enumerate(messages) if (found := mark.search(text))]
        if marked:
            return list(marked)
    times = [t_ms for t_ms, text in messages if start and matches(text, start)]
    times = times or [block_start for block_start, _ in recording.blocks]
    return [(None, t_ms, "") for t_ms in times or recording.span_ms[:1]]


def _share(messages: list[Message], begins: list[tuple[int | None, float, str]]) -> list[list[Message]]:
    """Share the messages out: first those before any trial, then each trial's."""
    if not begins:
        return []
    if begins[0][0] is not None:
        owners = np.searchsorted(
            [first for first, _, _ in begins if first is not None], range(len(messages)), "right"
        )
    else:
        owners = np.searchsorted([t_ms for _, t_ms, _ in begins], [t_ms for t_ms, _ in messages], "right")
        # A program that describes its first trial before starting it does so for every trial.
        kinds = [_kind(text) for _, text in messages]
        early = {kind for kind, owner in zip(kinds, owners, strict=True) if kind and not owner}
        owners = np.minimum(owners + np.array([kind in early for kind in kinds], int), len(begins))
    shared: list[list[Message]] = [[] for _ in range(len(begins) + 1)]
    for message, owner in zip(messages, owners, strict=True):
        shared[owner].append(message)
    return shared


def _kind(text: str) -> str:
    found = re.match(r"(?:!V\s+)?(IMGLOAD|IAREA|DRAW_LIST|TRIAL_VAR_DATA|(?:TRIAL_VAR|var)\s+\S+)", text)
    return found[1] if found else ""
