"""The one reader of tabular formats: their columns, samples and messages, as a `TableFormat` describes them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from gazemix.analysis.gaze.options import Reading
from gazemix.analysis.gaze.recording import (
    Coordinates,
    EyeSamples,
    Recording,
    Size,
    eye_column,
    message_table,
    no_samples,
    sample_table,
)
from gazemix.analysis.gaze.trace import Flags, Floats, Indices, spread_ties
from gazemix.analysis.io.files import parse_ahead
from gazemix.analysis.io.formats import columns as c
from gazemix.analysis.io.formats.coordinates import GLASSES
from gazemix.analysis.io.formats.description import Flag, Position, TableFormat, column, columns
from gazemix.analysis.io.formats.tabular_events import (
    Rows,
    fixations_in,
    from_picture,
    position_columns,
    trial_labels,
    trials_in,
)
from gazemix.analysis.io.long_tables import Line, LongTable, Wanted, load, release_memory
from gazemix.analysis.io.tables import Sheet, as_typed
from gazemix.protocols.changes import listed
from gazemix.protocols.errors import GazemixError

_CONFIDENCE = 0.6  # Pupil Labs' own advice.
_SCREEN = re.compile(r"(?i)(?:resolution|calibration area)\W+([1-9]\d{2,4})(?:\.0)?\D{1,3}([1-9]\d{2,4})")
_PERSON = re.compile(r"(?m)^\W*(?:Participant:|Subject:|Respondent Name)[\t ;,]+([^\t;,\n]*[^\s;,])")
_PSYCHOPY_UNITS = re.compile(r"PsychoPy units:\W+(pix|height|norm)\b")


@dataclass(frozen=True)
class _Chosen:
    """The columns of the samples, as the format and the user's options name them."""

    time: str | None
    position: Position | None
    gaze: dict[str, tuple[str, ...]]  # Each eye's x and y, or its one column of pairs.
    pupils: dict[str, list[str]]  # Where there are two, their mean counts.


def read(table: LongTable | Sheet, form: TableFormat, reading: Reading) -> Recording:
    """Read a table. Positions keep their own unit and origin, for `on_screen` to turn into pixels."""
    heading = table.heading if isinstance(table, LongTable) else table
    chosen = _choose(heading, form, reading)
    if reading.x and chosen.position and not chosen.position.columns:  # Columns of the user's own.
        form = replace(form, origin=None, glasses="", fixations=None, note="")
    sheet, lines = load(table, _wanted(heading, form, chosen))
    clock = chosen.time or (column(sheet, form.fixations.start) if form.fixations else None)
    if form.unordered and clock and (np.diff(times := c.numbers(sheet, clock)) < 0).any():
        sheet = sheet.take(np.argsort(times, kind="stable"))
    notes = [form.note] * bool(form.note)
    rows, unit = _rows(sheet, form, chosen, reading, notes)
    del sheet
    release_memory(len(rows.sheet))
    about = "\n".join([*heading.preamble, *(text for _, text in lines[:200])]).replace('"', "")
    if "participant" not in rows.labels and (person := _PERSON.search(about)):
        everyone = pd.Categorical([person[1]]).repeat(len(rows.sheet))
        rows = replace(rows, labels={"participant": everyone} | rows.labels)
    rows = replace(rows, labels=trial_labels(rows))

    fixations, rows = fixations_in(rows, reading.time_unit)
    messages = _messages(rows, lines, unit, notes)
    trials, states = trials_in(rows, messages)
    if rows.position and rows.position.on_picture and rows.unit == "fraction":
        notes.append(
            "It gives positions on the pictures, but not their size, so they are taken to have filled the screen."
        )
    if form.time and not rows.is_sample.any() and len(fixations):
        notes.append("There are no samples, only fixations.")
    return Recording(
        Path(heading.source),
        form.name,
        _samples(rows, reading, notes),
        fixations,
        messages,
        states=states,
        trials=trials,
        screen_px=_screen(rows.sheet, about),
        coordinates=_coordinates(rows, heading, about),
        notes=tuple(notes),
    )


def _choose(sheet: Sheet, form: TableFormat, reading: Reading) -> _Chosen:
    time = (
        None
        if reading.rate
        else (_named(sheet, reading.time)[0] if reading.time else column(sheet, form.time))
    )
    position, gaze = position_columns(sheet, form.gaze)
    if reading.x or reading.y:
        xs, ys = (
            _named(sheet, given) if given else [names[-1 if axis == "y" else 0] for names in gaze.values()]
            for axis, given in (("x", reading.x), ("y", reading.y))
        )
        if len(xs) != len(ys) or len(xs) > 2:
            raise GazemixError(
                f"{sheet.source}: give --x and --y one column each, or two each (left eye, right eye)."
            )
        own = (each for each in form.gaze if xs[0] in columns(sheet, each.columns))
        position = next(own, Position("", None))
        sided = [eye for eye in "LR" if len(xs) == 1 and xs[0] in columns(sheet, position.columns, eye)]
        eyes = "LR" if len(xs) == 2 else sided if len(sided) == 1 else "B"
        gaze = dict(zip(eyes, zip(xs, ys, strict=True), strict=True))
    placed = form.fixations and position_columns(sheet, form.fixations.position)[0]
    if not (gaze or placed) and (form.signs or not form.time):
        raise GazemixError(f"{sheet.source}: this {form.name} holds no gaze on the screen. {form.cure}")
    if form.time and not (time or reading.rate) and form.signs:
        raise GazemixError(
            f"{sheet.source}: this {form.name} has no times. Name them with --time, or give --rate."
        )
    if form.time and not form.signs and not (gaze and (time or reading.rate)):
        has = f"It has: {', '.join(sheet.columns):.300}."
        if sheet.columns[0] == "1":
            has = f"Its {len(sheet.columns)} columns have no names, so give their numbers: --time 1 --x 2 --y 3."
        raise GazemixError(
            f"{sheet.source}: this is no tracker's export that gazemix knows, and it lacks one of the columns t_ms, "
            f"x and y. Name its columns with --time (or --rate), --x and --y. {has}"
        )
    if not form.time and (reading.x or reading.y or reading.pupil or reading.rate or reading.time):
        raise GazemixError(
            f"{sheet.source}: this {form.name} has no samples, so leave out the options for them."
        )
    pupils = {eye: _for_eye(sheet, form.pupil, eye) for eye in gaze}
    if reading.pupil:
        given = _named(sheet, reading.pupil)
        pupils = {eye: [given[i]] if len(given) == len(gaze) else given for i, eye in enumerate(gaze)}
    if reading.min_confidence is not None and not column(sheet, form.confidence):
        raise GazemixError(
            f"{sheet.source}: there is no column of confidence, so leave out --min-confidence."
        )
    return _Chosen(time, position, gaze, pupils)


def _named(sheet: Sheet, given: str) -> list[str]:
    """Return the columns that an option gives, by name or by number."""
    given = str(given)
    names = [given] if sheet.find(given) else [name.strip() for name in given.split(",")]
    numbered = {str(number): name for number, name in enumerate(sheet.columns, 1)}
    return [sheet.find(name) or numbered.get(name) or sheet.require(name) for name in names]


def _for_eye(sheet: Sheet, patterns: str, eye: str) -> list[str]:
    """Return an eye's column. For both eyes together, that may be the left eye's and the right eye's."""
    if own := column(sheet, patterns, eye):
        return [own]
    return [name for side in "LR" if eye == "B" and (name := column(sheet, patterns, side))]


def _wanted(sheet: Sheet, form: TableFormat, chosen: _Chosen) -> Wanted:
    def found(*patterns: str) -> dict[str, None]:
        return {name: None for each in patterns for eye in "LRB" if (name := column(sheet, each, eye))}

    positions, flags = list(chosen.gaze.values()), [*form.valid, *form.lost, form.sensor, form.blank]
    numbers, texts = found(form.confidence), found(form.eye, form.unsure, "recordingresolution.*")
    if events := form.fixations:
        positions += position_columns(sheet, events.position)[1].values()
        numbers |= found(events.start, events.end, events.duration, events.index)
        flags += events.rows
    numbers |= dict.fromkeys(
        name for names in [*positions, (chosen.time,) * 2] if len(names) == 2 for name in names if name
    )
    texts |= found(*(flag.column for flag in flags if flag), *form.messages, *form.box, form.splits)
    texts |= found(form.participant, form.session, form.trial, form.picture, "recordingresolutionwidth.*")
    texts |= found("recordingresolutionheight.*")
    small = dict.fromkeys(name for names in chosen.pupils.values() for name in names if name not in numbers)
    pairs = [names[0] for names in positions if len(names) == 1]
    taken = {*numbers, *small, *pairs}
    others = [n for n in columns(sheet, form.variables) if n not in texts and sheet.columns.count(n) == 1]
    return Wanted(
        numbers=list(numbers),
        small=list(small),
        pairs=pairs,
        texts=[name for name in (*texts, *(() if form.time else others)) if name not in taken],
        steady=[name for name in others if form.time and name not in taken],
        by_program=bool(form.signs),
        timed=bool(chosen.time),
        aside=form.aside,
    )


def _rows(
    sheet: Sheet, form: TableFormat, chosen: _Chosen, reading: Reading, notes: list[str]
) -> tuple[Rows, str]:
    """Return each row's time and gaze, and the unit of the file's times."""
    gaze = {
        eye: names if len(names) == 2 else (f"{names[0]} x", f"{names[0]} y")
        for eye, names in chosen.gaze.items()
    }
    joined = dict(parse_ahead(partial(c.numbers, sheet), [name for names in gaze.values() for name in names]))
    places = {
        eye: [np.require(joined[name], requirements="W") for name in names] for eye, names in gaze.items()
    }
    del joined
    is_sample = _are_samples(sheet, form, [x for x, _ in places.values()])
    times, unit = c.numbers(sheet, chosen.time), "ms"
    if reading.rate:
        times = (np.cumsum(is_sample) - 1).clip(0) * 1000 / reading.rate
    elif chosen.time:
        if (untimed := np.isnan(times)).any():  # These are other sensors' rows, or blank ones.
            if (
                wrong := untimed & is_sample & np.any([np.isfinite(x) for x, _ in places.values()], axis=0)
            ).any():
                raise sheet.error(
                    int(wrong.argmax()), chosen.time, "the time is missing. Mend or remove the row."
                )
            return _rows(sheet.where(~untimed), form, chosen, reading, notes)
        some = times[:100_000][is_sample[:100_000]]
        units = () if reading.time and not form.signs else form.time_units
        unit = reading.time_unit or c.time_unit(sheet, chosen.time, some if len(some) else times, units)
        if not (form.signs or reading.time_unit or c.named_unit(chosen.time)):
            notes.append(
                f"The column {chosen.time!r} was taken to be in {unit}. If it is not, give --time-unit."
            )
    elif form.time_units:
        unit = reading.time_unit or form.time_units[0]

    untracked = [eye for eye, (x, _) in places.items() if np.isnan(x[:1]).all() and np.isnan(x).all()]
    if len(untracked) < len(places) and not any(column(sheet, flag.column) for flag in form.valid):
        places = {eye: xy for eye, xy in places.items() if eye not in untracked}
    eyes: dict[str, EyeSamples] = {}
    for eye, (x, y) in places.items():
        lost = _lost(sheet, form, eye, reading.min_confidence) | _unsure(sheet, form, eye, x, notes)
        if not form.signs and reading.lost is None and reading.origin != "centre":
            lost |= _in_corner(x, y)
        sizes = [_pupil(sheet, form, name, eye) for name in chosen.pupils[eye]]
        pupil = sizes[0] if len(sizes) == 1 else (np.fmin(*sizes) + np.fmax(*sizes)) / 2 if sizes else None
        x[gone := np.flatnonzero(lost)] = np.nan
        if pupil is not None and form.valid:
            pupil[gone] = np.nan
        eyes[eye] = (*from_picture(sheet, form, chosen.position, x, y), pupil)

    used = {name for names in (*gaze.values(), *chosen.pupils.values(), [chosen.time]) for name in names}
    if events := form.fixations:
        used -= {name for names in position_columns(sheet, events.position)[1].values() for name in names}
    kept = [place for place, name in enumerate(sheet.columns) if name not in used]
    sheet = replace(sheet, cells=sheet.cells.select(kept))
    named = {"participant": form.participant, "session": form.session, "trial": form.trial}
    labels = {
        label: c.coded(sheet, name) for label, patterns in named.items() if (name := column(sheet, patterns))
    }
    t_ms = c.to_ms(times, unit)
    return Rows(sheet, form, t_ms, t_ms, is_sample, eyes, chosen.position, labels), unit


def _are_samples(sheet: Sheet, form: TableFormat, xs: list[Floats]) -> Flags:
    if not xs:
        return np.zeros(len(sheet), bool)
    if form.sensor and (name := column(sheet, form.sensor.column)) and not c.marked(sheet, name, "").all():
        return c.marked(sheet, name, form.sensor.cells)
    if form.samples == "all":
        return np.ones(len(sheet), bool)
    silent = np.ones(len(sheet), bool)
    silent[[row for rows, _ in _said(sheet, form) for row in rows]] = False
    if form.samples == "unmarked":
        return silent
    signs = [np.isfinite(x) for x in xs]
    if form.samples == "measured":
        validities = [name for flag in form.valid for name in _for_eye(sheet, flag.column, "B")]
        signs += [~c.marked(sheet, name, "") for name in validities] or [silent]
    return np.logical_or.reduce(signs)


def _lost(sheet: Sheet, form: TableFormat, eye: str, least: float | None) -> Flags:
    """Tell where a column of validity, blinks or confidence says that an eye's gaze is lost."""
    lost = np.zeros(len(sheet), bool)
    for flags, good in ((form.valid, True), (form.lost, False)):
        for flag in (flag for flag in flags if eye in flag.eyes):
            if names := _for_eye(sheet, flag.column, eye):
                lost |= np.logical_and.reduce([c.marked(sheet, name, flag.cells) != good for name in names])
    if names := _for_eye(sheet, form.confidence, eye):
        lost |= np.fmax.reduce([c.numbers(sheet, name) for name in names]) < (
            _CONFIDENCE if least is None else least
        )
    return lost


def _unsure(sheet: Sheet, form: TableFormat, eye: str, x: Floats, notes: list[str]) -> Flags:
    """Read a validity of 0 and 1. Makers differ in which is the good one, so the rows without gaze tell."""
    if name := column(sheet, form.unsure, eye):
        zero, one = (c.marked(sheet, name, digit) for digit in "01")
        if zero.any() and one.any() and not c.marked(sheet, name, "[234]").any():
            empty = ~(x > 0)
            bad = int(empty[one].mean() > empty[zero].mean())
            notes.append(f"Gaze counts as lost where {name!r} is {bad}.")
            return (zero, one)[bad]
    return np.zeros(len(sheet), bool)


def _in_corner(x: Floats, y: Floats) -> Flags | bool:
    """Find one position, again and again, that is beyond all others on both axes: a code such as (-999, -999)."""
    if not (least := np.fmin.reduce(x, initial=0)):
        return False
    corner = (x == least) & (y == np.fmin.reduce(y, initial=0))
    return corner if np.count_nonzero(corner) > 1 else False


def _pupil(sheet: Sheet, form: TableFormat, name: str, eye: str) -> Floats:
    sizes = np.require(sheet.small_numbers(name), requirements="W")
    side = next((side for side in "LR" if name == column(sheet, form.pupil, side)), eye)
    flags: list[tuple[Flag, bool]] = [(flag, False) for flag in form.lost if not flag.eyes]
    for flag, good in flags + [(flag, True) for flag in form.valid if side != eye]:
        if validity := column(sheet, flag.column, side):
            sizes[c.marked(sheet, validity, flag.cells) != good] = np.nan
    if side != eye:  # A code such as -1 must not enter the mean of two eyes.
        sizes[sizes <= 0] = np.nan
    return sizes


def _samples(rows: Rows, reading: Reading, notes: list[str]) -> pd.DataFrame:
    if not rows.is_sample.any():
        return no_samples()
    keep = slice(None) if rows.is_sample.all() else rows.is_sample
    t_ms, eye = rows.t_ms[keep], len(rows.eyes) == 1 and column(rows.sheet, rows.form.eye)
    which = c.eye_codes(rows.sheet, eye)[keep] if eye else None
    if (which is None or (which == which[0]).all()) and (even := c.evened(t_ms)) is not None:
        t_ms = even
        notes.append(
            "Its clock is uneven: samples were stamped in bunches. Their times were spaced out evenly."
        )
    elif rows.form.whole_ms:
        t_ms = spread_ties(t_ms)
    for name, values in rows.eyes.items():  # One eye at a time, so that no second copy of all is held.
        x, y, pupil = (None if each is None else each[keep] for each in values)
        rows.eyes[name] = x, y, pupil  # type: ignore[assignment]
    # In the middle of the screen, (0, 0) is a place like any other if a column tells of loss.
    centred = (reading.origin or rows.form.origin) == "centre"
    flagged = any(column(rows.sheet, flag.column) for flag in (*rows.form.valid, *rows.form.lost))
    labels = c.of(rows.labels, keep)
    samples = sample_table(t_ms, rows.eyes, labels, codes=not (centred and flagged))
    if which is not None:
        samples["eye"] = eye_column(which)
    return samples


def _said(sheet: Sheet, form: TableFormat) -> Iterator[tuple[Indices, list[str]]]:
    """Yield the rows in which each column of messages has one, and their text."""
    for name in dict.fromkeys(filter(None, (column(sheet, each) for each in form.messages))):
        rows = np.flatnonzero(~c.marked(sheet, name, "0|" if form.held else ""))
        if form.held:
            codes = sheet.distinct(name)[0]
            rows = rows[(rows == 0) | (codes[rows] != codes[rows - 1])]
        codes, words = sheet.distinct(name)
        yield rows, [as_typed(words[code]) for code in codes[rows].tolist()]


def _messages(rows: Rows, lines: list[Line], unit: str, notes: list[str]) -> pd.DataFrame:
    """Return the messages in columns and those on lines of their own, in the file's order."""
    sheet, joined = rows.sheet, dict[int, str]()
    for places, texts in _said(sheet, rows.form):
        for row, text in zip(places.tolist(), texts, strict=True):
            joined[row] = f"{joined.get(row, '')} {text}".strip()
    found = [(sheet.rows[row], row, rows.t_ms[row], text, "") for row, text in joined.items()]
    logged = list(_logged(sheet, rows.form, lines, notes)) if rows.form.aside and len(sheet) else []
    afters = np.searchsorted(sheet.rows, np.array([number for number, _ in logged], sheet.rows.dtype))
    for (number, said), after in zip(logged, afters.tolist(), strict=True):
        before, after = max(after - 1, 0), min(after, len(sheet) - 1)
        t_ms = round(float(said["time"].replace(",", ".") or "nan") * c.MS_PER[unit], 6)
        # A message goes with the nearer row, but with the one above where the clock starts again.
        early, late = rows.t_ms[before], rows.t_ms[after]
        row = after if early <= late and late - t_ms < t_ms - early else before
        t_ms = rows.t_ms[row] if np.isnan(t_ms) else t_ms
        found.append(
            (
                number,
                row,
                t_ms,
                said["text"].strip().replace("\t", "," if sheet.international else " "),
                said.groupdict().get("trial") or "",
            )
        )
    _, owners, times, words, trials = zip(*sorted(found), strict=True) if found else [()] * 5
    labels = c.at(rows.labels, np.array(owners, np.intp))
    if "trial" in labels:
        labels["trial"] = np.array(
            [own or near for own, near in zip(trials, labels["trial"], strict=True)], object
        )
    return message_table(times, words).assign(**labels)


def _logged(
    sheet: Sheet, form: TableFormat, lines: list[Line], notes: list[str]
) -> Iterator[tuple[int, re.Match]]:
    """Yield the messages among a log's other lines. Note the lines in which two were written over each other."""
    garbled, aside, message = [], re.compile(form.aside), re.compile(form.said)
    for number, text in (*enumerate(sheet.preamble, 1), *lines):
        if number > len(sheet.preamble) and not aside.match(text):
            garbled.append(number)
            digits = len(re.split(r"\D", text)[0])  # The sample's time runs on from the message.
            text = re.sub(rf"(?<=\t)([^\t]+?)\d{{{digits}}}(\.\d*)?\t\t.*", r"\1", text)
        if said := message.match(text):
            yield number, said
    if len(garbled) > max(5, len(sheet) / 100):
        raise GazemixError(
            f"{sheet.source}, line {garbled[0]}: this and {len(garbled) - 1:,} more have too many or too few cells. "
            "Copy the file again."
        )
    if garbled:
        notes.append(f"Left out as cut short or run together: line {listed(map(str, garbled))}.")


def _screen(sheet: Sheet, about: str) -> Size | None:
    names = [column(sheet, f"recordingresolution{part}") for part in ("(width)?(px)?", "height(px)?")]
    stated = [sheet.take(np.arange(1)).text(name, missing=True)[0] for name in names if name and len(sheet)]
    found = _SCREEN.search(f"resolution {' '.join(stated)}\n{about}")
    return (int(found[1]), int(found[2])) if found else None


def _coordinates(rows: Rows, heading: Sheet, about: str) -> Coordinates:
    unit = rows.unit
    if stated := _PSYCHOPY_UNITS.search(about):
        unit = stated[1].replace("pix", "px")  # type: ignore[assignment]
    sensor = column(rows.sheet, "sensor")
    worn = column(heading, rows.form.glasses) or (sensor and "Gyroscope" in rows.sheet.distinct(sensor)[1])
    return Coordinates(unit, rows.form.origin, GLASSES if worn else "")
