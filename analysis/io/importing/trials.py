"""Find the trials of a recording made with other software, and what was said in each."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from functools import cached_property

import numpy as np
import pandas as pd

from gazemix.analysis.gaze.options import TRIAL_START, Hints
from gazemix.analysis.gaze.recording import LABELS, NamedPicture, RecordedTrial, Recording, rows_by
from gazemix.analysis.gaze.trace import Floats
from gazemix.analysis.io.importing.messages import PICTURE_FILE, Begin, Message, Said, share_out
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.text import key

State = tuple[float, str, str]  # A time, the value that a column then takes, and the column.

_TRIAL_MARKS = (
    re.compile(r"\bTRIALID\b\s*(.*)"),
    re.compile(r"(?i)^(?:start[_ ]trial|trial[_ ]start)(?:\b|_(?=\d))\s*(.*)"),
)
_BROKEN_OFF = re.compile(r"(?i)TRIAL[_ ](?:ABORTED|REPEATED|SKIPPED|ERROR|RECYCLED)\s*$|TRIAL_RESULT\s+-1\b")
_LOST = re.compile(r"ERROR MESSAGES LOST (\d{1,9})")
CUT_SHORT = "the recording ends in this trial"
TOGETHER_MS = 200  # Messages as close as this describe one change of the screen.


@dataclass(frozen=True)
class Found:
    """A trial from its first to its last moment, with all that was said in it.

    A `timed` one is already just the time for which its picture was shown. A change in an export's column stands
    among the messages as COLUMN=VALUE.
    """

    trial: RecordedTrial
    messages: list[Message]
    cleared_ms: tuple[float, ...] = ()
    timed: bool = False


def find_trials(recording: Recording, hints: Hints | None, notes: list[str]) -> list[Found]:
    """Take the trials from an export's columns, or else from TRIALID, the `start` message, pictures or the blocks."""
    search = _TrialSearch(recording, hints or Hints())
    found = [each for span in search.spans for each in search.within(span)]
    if missing := search.missing_files:
        notes.append(f"{len(set(missing))} files that its messages name are missing, such as {missing[0]}.")
    return found


class _TrialSearch:
    """Looks for trials within spans: the trials that columns mark, or else each person's whole recording."""

    def __init__(self, recording: Recording, hints: Hints) -> None:
        self.recording, self.hints = recording, hints
        self.missing_files: list[str] = []
        self._gaze = recording.samples if len(recording.samples) else recording.fixations
        self._labels = [name for name in LABELS if name in self._gaze]
        self._said = [_by_labels(table, self._labels) for table in (recording.messages, recording.states)]
        self._counts: Counter[str | None] = Counter()

    @cached_property
    def spans(self) -> Sequence[RecordedTrial]:
        if self.recording.trials or not self._labels:
            return self.recording.trials or [RecordedTrial("", *self.recording.span_ms)]
        named = (dict(zip(self._labels, names, strict=True)) for names in self._rows)
        return [
            RecordedTrial("", (times := self._times(labels)).min(), times.max(), labels) for labels in named
        ]

    def within(self, span: RecordedTrial) -> Iterator[Found]:
        labels = tuple(span.labels.values())
        messages, states = (groups.get(labels, []) for groups in self._said)
        if span.shown or self._sharing[labels] > 1:
            messages = [m for m in messages if span.onset_ms - TOGETHER_MS <= m[0] <= span.offset_ms]
            states = [state for state in states if span.onset_ms <= state[0] <= span.offset_ms]
        begins = self._begins(span, messages, states)
        if span.name and len(begins) < 2:
            yield self._heard(span, messages, states, Said(self.recording.path.parent, []))
            return
        try:
            before, *shared = share_out(messages, begins, self.recording.blocks, self.hints.variables)
        except GazemixError as error:
            raise GazemixError(f"{self.recording.path}: {error}") from None
        session = Said(self.recording.path.parent, [])
        for message in before:
            session.hear(*message)
        # What is logged once, before any trial, holds for them all.
        later = {name for own in shared for _, text in own if (name := Said.variable_in(text))}
        variables = dict(span.variables) | {n: v for n, v in session.variables.items() if n not in later}
        for number, (own, (_, first_ms, name)) in enumerate(zip(shared, begins, strict=True), 1):
            next_ms = begins[number][1] if number < len(begins) and begins[number][1] > first_ms else math.inf
            onset_ms, offset_ms, problem = _recorded(self.recording.blocks, first_ms, next_ms, span.offset_ms)
            if not self.recording.blocks and offset_ms == next_ms:
                offset_ms = self._last_before(span, first_ms, next_ms)
            self._counts[person := span.labels.get("participant")] += 1
            trial = replace(span, name=str(self._counts[person]), onset_ms=onset_ms, offset_ms=offset_ms)
            trial = replace(trial, variables=({"TRIALID": name} if name else {}) | variables, problem=problem)
            so_far = [state for state in states if state[0] < next_ms]
            yield replace(self._heard(trial, own, so_far, Said(session.folder, session.labels)), timed=False)

    def _begins(self, span: RecordedTrial, messages: list[Message], states: list[State]) -> list[Begin]:
        for mark in _TRIAL_MARKS:
            if marked := [
                (i, t, found[1]) for i, (t, text) in enumerate(messages) if (found := mark.search(text))
            ]:
                return list(marked)
        start = self.hints.start if self.hints.start != TRIAL_START else None
        said = _with_states(messages, states)
        times = [t_ms for t_ms, value, name in states if value and self._names_pictures(name)]
        times = times or [t_ms for t_ms, text in said if start and marks(text, start)]
        times = times or [block_start for block_start, _ in self.recording.blocks]
        if not times and not span.shown and self._trials_of[span.labels.get("participant")] == 1:
            pictures = [(t_ms, found[0]) for t_ms, text in said if (found := PICTURE_FILE.search(text))]
            times = [t for i, (t, file) in enumerate(pictures) if not i or file != pictures[i - 1][1]]
        return [(None, t_ms, "") for t_ms in sorted(set(times)) or [span.onset_ms]]

    def _heard(self, trial: RecordedTrial, messages: list[Message], states: list[State], said: Said) -> Found:
        """Add to a trial what its messages say, and the values that the columns had in it."""
        for message in messages:
            said.hear(*message)
        self.missing_files += said.missing_files
        standing = {state[2]: state for state in states if state[0] <= trial.onset_ms}
        states = [*standing.values(), *(state for state in states if state[0] > trial.onset_ms)]
        values: dict[str, set[str]] = {}
        pictured = set()
        for t_ms, value, name in states:
            values.setdefault(name, set()).update(filter(None, [value]))
            if name in pictured:
                said.cleared_ms.append(t_ms)
            if value and (self._names_pictures(name) or PICTURE_FILE.search(value)):
                said.shown.append(NamedPicture(value, t_ms=t_ms))
                pictured.add(name)
        steady = {name: own.pop() for name, own in values.items() if len(own) == 1}
        problem = trial.problem
        if any(_BROKEN_OFF.match(text) for _, text in messages):
            problem = "broken off"
        lost = sum(int(found[1]) for _, text in messages if (found := _LOST.match(text)))
        if lost and not self.hints.keep_incomplete:
            problem = problem or f"the tracker lost {lost} of its messages (see --keep-incomplete)"
        variables = steady | dict(trial.variables) | said.variables
        heard = replace(
            trial, shown=trial.shown or tuple(said.shown), variables=variables, areas=tuple(said.areas)
        )
        during = _with_states(messages, [state for state in states if state[0] >= trial.onset_ms])
        return Found(replace(heard, problem=problem), during, tuple(said.cleared_ms), timed=bool(trial.shown))

    def _names_pictures(self, column: str) -> bool:
        return key(column) == key(self.hints.picture or "")

    def _last_before(self, span: RecordedTrial, first_ms: float, next_ms: float) -> float:
        """Return where a trial's gaze ends, if the recording paused before the next trial."""
        times = self._times(dict(span.labels))
        last_ms = float(times[max(0, int(np.searchsorted(times, next_ms)) - 1)])
        return last_ms if first_ms < last_ms < next_ms - TOGETHER_MS else next_ms

    def _times(self, labels: dict[str, str]) -> Floats:
        rows = self._rows.get(tuple(labels.values()), slice(None))
        if "t_ms" in self._gaze:
            return self._gaze["t_ms"].to_numpy()[rows]
        return np.sort(self._gaze[["onset_ms", "offset_ms"]].to_numpy()[rows], axis=None)

    @cached_property
    def _rows(self) -> dict:
        return rows_by(self._gaze, self._labels)

    @cached_property
    def _sharing(self) -> Counter[tuple[str, ...]]:
        return Counter(tuple(span.labels.values()) for span in self.spans)

    @cached_property
    def _trials_of(self) -> Counter[str | None]:
        return Counter(span.labels.get("participant") for span in self.spans)


def _by_labels(table: pd.DataFrame, labels: list[str]) -> dict[tuple[str, ...], list]:
    """Return the messages or the states that bear each set of labels."""
    if table.empty:
        return {}
    if "name" in table:
        table = table.sort_values("t_ms", kind="stable")
    rows = np.empty(len(table), object)
    rows[:] = list(
        zip(*(table[name].tolist() for name in ("t_ms", "text", "name") if name in table), strict=True)
    )
    return {names: rows[own].tolist() for names, own in rows_by(table, labels).items()}


def _with_states(messages: list[Message], states: list[State]) -> list[Message]:
    if not states:
        return messages
    known = set(messages)
    changes = [(t_ms, f"{name}={value}") for t_ms, value, name in states if (t_ms, value) not in known]
    return sorted([*messages, *changes], key=lambda message: message[0])


def _recorded(
    blocks: Sequence[tuple[float, float]], first_ms: float, next_ms: float, last_ms: float
) -> tuple[float, float, str]:
    """Return the part of a trial in which the tracker recorded, and what is wrong with it."""
    own = [(start, end) for start, end in blocks if start < next_ms and not end <= first_ms]
    # The last trial's block may run on for a moment into this one.
    own = [(start, end) for start, end in own if start >= first_ms or not end < first_ms + 1000] or own
    # And the next trial's block may begin a moment before its mark.
    own = [(start, end) for start, end in own if end <= next_ms or start < next_ms - 1000] or own
    if not own:
        return first_ms, min(next_ms, last_ms), "nothing was recorded" if blocks else ""
    unended = math.isnan(end_ms := own[-1][1])
    problem = CUT_SHORT if unended and next_ms == math.inf else ""
    return max(first_ms, own[0][0]), min(next_ms, last_ms if unended else end_ms), problem


def matches(text: str, pattern: str) -> bool:
    """Tell if a message is `pattern`, or begins with it as a word. In the pattern, * is anything."""
    text, pattern = text.casefold(), pattern.casefold()
    return text == pattern or fnmatchcase(text, pattern) or fnmatchcase(text, f"{pattern}[ \t:=]*")


def marks(text: str, pattern: str) -> bool:
    """Like `matches`, but the value of COLUMN=VALUE will do."""
    return matches(text, pattern) or ("=" in text and matches(text.partition("=")[2], pattern))


def messages_during(recording: Recording, trial: RecordedTrial) -> list[Message]:
    """Return the messages that bear a trial's labels and fall in its time."""
    own = recording.messages
    own = own[own["t_ms"].between(trial.onset_ms - TOGETHER_MS, trial.offset_ms)]
    return _by_labels(own, list(trial.labels)).get(tuple(trial.labels.values()), [])
