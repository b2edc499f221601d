"""The terms in which a tabular format is described, and the search for its columns in a file.

A column is described by patterns with blanks between them, the most wanted first. Each must match the whole of a
name in lower case and without punctuation, so `gazex(px)?` finds "Gaze X [px]". In a pattern, `{axis}` stands
for x or y, `{side}` for left, right or both, and `{s}` for l, r or b.
"""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from gazemix.analysis.gaze.options import Origin, PositionUnit, TimeUnit
from gazemix.analysis.io.tables import Sheet
from gazemix.protocols.text import key

_SIDES = {"L": "left", "R": "right", "B": "(both|binocular|average)"}


@dataclass(frozen=True)
class Position:
    """Columns of x and y. A pattern without `{axis}` is one column of pairs."""

    columns: str
    unit: PositionUnit | None = "px"  # None where the numbers must tell.
    on_picture: bool = False  # Measured from the picture's corner, and not the screen's.


@dataclass(frozen=True)
class Flag:
    """A column that marks rows: those whose cell, in lower case, matches the pattern `cells`."""

    column: str
    cells: str
    eyes: str = "LRB"  # Whose gaze it concerns. If none, it concerns the pupil alone.


@dataclass(frozen=True, kw_only=True)
class FixationColumns:
    """How a table gives the tracker's fixations, each on a row of its own or repeated on the rows of its samples."""

    rows: tuple[Flag, ...] = ()  # Without such a column, the rows that have an index or a position.
    index: str = ""
    position: tuple[Position, ...] = ()  # Without these, the mean of the samples.
    start: str = ""
    end: str = ""
    duration: str = ""  # In the unit that its name gives, or else in `duration_unit`.
    duration_unit: TimeUnit | None = "ms"  # None where versions differ, and the numbers must tell.
    growing: bool = False  # Each row has the fixation so far.
    averaged: bool = False  # Each row has another estimate of its position.


@dataclass(frozen=True, kw_only=True)
class TableFormat:
    """A program's table of gaze."""

    name: str
    signs: tuple[str, ...]  # A file of this format has all these columns,
    title: str = ""  # and this pattern somewhere above its header.
    typical: tuple[str, ...] = ()  # Names as the program spells them, by which the header row is found.
    cure: str = "Export it again with the gaze positions."

    time: str = ""  # Empty for a table of fixations alone.
    time_units: tuple[TimeUnit, ...] = ()  # Those that it comes in. If none is listed, any.
    restarts: bool = True  # Whether a clock that starts again begins a new trial.
    from_zero: bool = False  # Times run from the start of each trial.
    unordered: bool = False
    whole_ms: bool = False  # At 2,000 Hz, two samples share a time.

    gaze: tuple[Position, ...] = ()
    origin: Origin | None = "top-left"  # None where the numbers must tell.
    pupil: str = ""
    eye: str = ""  # A column that names each row's eye.
    valid: tuple[Flag, ...] = ()  # Gaze is lost in the rows that one of these does not mark,
    lost: tuple[Flag, ...] = ()  # in those that one of these marks,
    confidence: str = ""  # and where this is low.
    unsure: str = ""  # A validity in which either 0 or 1 may be the good one.
    glasses: str = ""  # A column that shows that positions are a scene camera's.
    note: str = ""

    # Which rows are samples: those that `sensor` marks, or else all, those with a position or a validity, those
    # with a position, or those without a message.
    sensor: Flag | None = None
    samples: Literal["all", "measured", "placed", "unmarked"] = "all"
    fixations: FixationColumns | None = None

    messages: tuple[str, ...] = ()  # Columns whose cells, joined, are a row's message.
    held: bool = False  # A message stays in its column until the next, and 0 is none.
    aside: str = ""  # The pattern of the lines that are no rows, with \t for the delimiter.
    said: str = (
        ""  # That of those among them that are messages, with the groups `time`, `text` and perhaps `trial`.
    )

    participant: str = ""
    session: str = ""
    trial: str = ""
    splits: str = ""  # A change in this column begins a trial too.
    picture: str = ""  # Names what is on the screen in each row,
    carried: bool = False  # or only where that changes,
    blank: Flag | None = None  # unless this marks the row.
    anchor: Literal["fit"] | None = None  # How the program places pictures, if `box` does not say.
    box: tuple[str, ...] = ()  # The picture's left, top, width and height.
    variables: str = ""  # The columns that may describe trials.


def column(sheet: Sheet, patterns: str, eye: str = "", axis: str = "") -> str | None:
    """Return the first column that one of the patterns matches, as it stands for an eye and an axis."""
    return next(iter(columns(sheet, patterns, eye, axis)), None)


def columns(sheet: Sheet, patterns: str, eye: str = "", axis: str = "") -> tuple[str, ...]:
    """Return all columns that one of the patterns matches, the most wanted first."""
    for mark, word in (("{side}", _SIDES.get(eye, "(left|right)")), ("{s}", eye.lower() or "[lrb]")):
        patterns = patterns.replace(mark, word)
    return _matching(tuple(sheet.columns), patterns.replace("{axis}", axis or "x"))


def has_sides(patterns: str) -> bool:
    return "{s}" in patterns or "{side}" in patterns


@lru_cache(4096)
def _matching(names: tuple[str, ...], patterns: str) -> tuple[str, ...]:
    bare = {name: key(name).replace("_", "") for name in names}
    found = (name for each in patterns.split() for name in names if re.fullmatch(each, bare[name]))
    return tuple(dict.fromkeys(found))
