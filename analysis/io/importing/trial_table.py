"""A user's own tables of trials and of interest areas, for recordings whose messages do not tell all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

import numpy as np

from gazemix.analysis.gaze.options import Hints
from gazemix.analysis.gaze.recording import NamedPicture, RecordedTrial, Recording, session_name
from gazemix.analysis.gaze.trace import Floats
from gazemix.analysis.io.importing.messages import rectangle
from gazemix.analysis.io.importing.placing import Catalogue
from gazemix.analysis.io.importing.trials import CUT_SHORT, Found, messages_during
from gazemix.analysis.io.importing.viewed import own_name
from gazemix.analysis.io.tables import read_table
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.text import key

_PLACE = ("left", "top", "width", "height")
_TIMES = ("onset_ms", "offset_ms")
_TEXTS = ("file", "participant", "trial", "TRIALID", "image", "condition", "group")
_SLACK_MS = 100

Areas = Mapping[str, Sequence[tuple[str, Floats]]]


@dataclass(frozen=True)
class _Row:
    number: int
    texts: dict[str, str]
    place: tuple[float, ...]
    times: tuple[float, ...]


@dataclass(frozen=True)
class TrialTable:
    """What a lab noted of its trials. `file` or `participant` picks a row's recording, and `trial` its trial."""

    path: Path
    rows: tuple[_Row, ...]

    def has(self, column: str) -> bool:
        return column in self.rows[0].texts

    def adjust(self, hints: Hints) -> Hints:
        """Let the table's participants and pictures stand before the files' own."""
        named = "participant" if self.has("participant") and self.has("file") else None
        picture = "image" if self.has("image") else None
        return replace(hints, participant=hints.participant or named, picture=hints.picture or picture)

    def complete(self, recording: Recording, found: list[Found], catalogue: Catalogue) -> list[Found]:
        """Add the table's facts to a recording's trials, and mark each trial on which the two disagree."""
        own = own_name(recording)
        people = dict.fromkeys(each.trial.labels.get("participant", own) for each in found) or {own: None}
        completed = []
        for person in people:
            rows = [row for row in self.rows if self._concerns(row, recording.path, person)]
            trials = [each for each in found if each.trial.labels.get("participant", own) == person]
            if not rows:
                raise GazemixError(f"{recording.path}: {self.path} has no row for {person}. Add its trials.")
            if rows[0].times:
                completed += [_timed(row, number, recording, trials) for number, row in enumerate(rows, 1)]
            else:
                completed += self._paired(rows, trials, catalogue)
        return completed

    def _concerns(self, row: _Row, path: Path, person: str) -> bool:
        if not self.has("file"):
            return row.texts.get("participant", person).casefold() == person.casefold()
        named = PureWindowsPath(row.texts["file"].casefold())
        stems = {named.name, session_name(Path(named.name))}
        folders = PureWindowsPath(str(path.absolute().parent).casefold()).parts
        in_folder = not named.parent.name or named.parent.name == folders[-1]
        return in_folder and session_name(path).casefold() in stems

    def _paired(self, rows: list[_Row], trials: list[Found], catalogue: Catalogue) -> list[Found]:
        column = next(filter(self.has, ("trial", "TRIALID")), None)
        if not column and len(rows) == 1:
            return [_with_row(each, rows[0], catalogue) for each in trials]
        waiting = {row.texts[column] if column else str(number): row for number, row in enumerate(rows, 1)}
        if len(waiting) < len(rows):
            again = next(row for row in rows if row not in waiting.values())
            raise GazemixError(f"{self.path}, row {again.number}: this trial is listed again. Keep one row.")
        if not column and len(rows) != len(trials):
            raise GazemixError(
                f"{self.path}: {len(rows)} rows from row {rows[0].number} stand for {len(trials)} recorded "
                "trials. Add a column 'trial' that counts them from 1."
            )
        paired, seen = [], set()
        labelled = len({each.trial.labels.get("trial") for each in trials}) == len(trials)
        for number, each in enumerate(trials, 1):
            name = (
                each.trial.variables.get("TRIALID", "")
                if column == "TRIALID"
                else (labelled and each.trial.labels.get("trial")) or str(number)
            )
            seen.add(name)
            absent = replace(each, trial=replace(each.trial, problem=f"not in {self.path.name}"))
            paired.append(_with_row(each, waiting[name], catalogue) if name in waiting else absent)
        labels = trials[0].trial.labels if trials else {}
        return paired + [
            Found(
                RecordedTrial(
                    name, 0, 0, labels, (), row.texts, (), f"in {self.path.name}, but not recorded"
                ),
                [],
            )
            for name, row in waiting.items()
            if name not in seen
        ]


def read_trial_table(path: Path) -> TrialTable:
    sheet = read_table(path, expected=[*_TEXTS, *_PLACE, *_TIMES])
    if not len(sheet):
        raise GazemixError(f"{path}: there are no rows under the header. Check that it is the right file.")
    numbers = [
        np.column_stack(
            [sheet.numbers(name) for name in names]
            if any(map(sheet.find, names))
            else [np.empty((len(sheet), 0))]
        )
        for names in (_PLACE, _TIMES)
    ]
    if (flat := (numbers[0][:, 2:] <= 0).any(axis=1)).any():
        raise sheet.error(int(flat.argmax()), "width", "a picture's width and height must be above 0.")
    if numbers[0].size:
        sheet.require("image")
    spelling = {key(name): name for name in _TEXTS}
    texts = {
        spelling.get(key(name), name): sheet.labels(name, missing=key(name) not in ("file", "participant"))
        for name in sheet.columns
        if key(name) not in (*_PLACE, *_TIMES)
    }
    if "trial" in texts:
        texts["trial"] = np.array([cell.removesuffix(".0") for cell in texts["trial"]], object)
    rows = (
        _Row(
            int(number),
            {name: cells[i] for name, cells in texts.items()},
            *(tuple(each[i]) for each in numbers),
        )
        for i, number in enumerate(sheet.rows)
    )
    return TrialTable(path, tuple(rows))


def read_areas(path: Path, catalogue: Catalogue) -> Areas:
    """Read rectangles by picture, from a table of `image, area, left, top, right, bottom` in screen pixels."""
    sides = ("left", "top", "right", "bottom")
    sheet = read_table(path, ["image", "area", *sides])
    boxes = np.column_stack([sheet.numbers(side) for side in sides])
    areas: dict[str, list[tuple[str, Floats]]] = {}
    for i, (image, name) in enumerate(zip(sheet.text("image"), sheet.text("area"), strict=True)):
        if not (picture := catalogue.find(image)):
            raise sheet.error(i, "image", catalogue.missing(image))
        areas.setdefault(picture, []).append((name, rectangle(boxes[i].reshape(2, 2))))
    return areas


def _timed(row: _Row, number: int, recording: Recording, trials: list[Found]) -> Found:
    """Make the trial whose times a row gives."""
    onset_ms, offset_ms = row.times
    first_ms, last_ms = recording.span_ms
    problem = CUT_SHORT if offset_ms > last_ms + _SLACK_MS else ""
    if onset_ms >= last_ms or offset_ms <= first_ms:
        problem = f"not recorded: the file runs from {first_ms:.0f} to {last_ms:.0f} ms"
    named = [
        each.trial for each in trials if each.trial.labels.get("trial") in (None, row.texts.get("trial"))
    ]
    labels = named[0].labels if named else {}
    trial = RecordedTrial(str(number), onset_ms, offset_ms, labels, _shown(row, None), row.texts, (), problem)
    return Found(trial, messages_during(recording, trial), timed=True)


def _with_row(found: Found, row: _Row, catalogue: Catalogue) -> Found:
    trial, listed = found.trial, catalogue.find(row.texts.get("image", ""))
    drawn = {name: shown for shown in reversed(trial.shown) if (name := catalogue.find(shown.file))}
    problem = trial.problem
    if listed and drawn and listed not in drawn:
        problem = f"the table's row {row.number} names {listed}, but the file shows {min(drawn)}"
    shown = (*_shown(row, drawn[listed].t_ms if listed in drawn else None), *trial.shown)
    others = {name: value for name, value in trial.variables.items() if key(name) not in map(key, row.texts)}
    return replace(found, trial=replace(trial, shown=shown, variables=others | row.texts, problem=problem))


def _shown(row: _Row, t_ms: float | None) -> tuple[NamedPicture, ...]:
    if not row.place:
        return ()
    left, top, width, height = row.place
    return (NamedPicture(row.texts["image"], "top_left", (left, top), (width, height), t_ms),)
