"""What the readers of exported tables share."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazemix.analysis.gaze.recording import Trial, message_table, take
from gazemix.analysis.gaze.trace import Flags, Floats
from gazemix.analysis.io.tables import MISSING, Sheet
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.text import key

MS_PER = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6}
_UNIT_WORDS = {
    "s": "s|secs?|seconds?",
    "ms": "ms|msec|milliseconds?",
    "us": "[uμ]s|microseconds?",
    "ns": "ns|nanoseconds?",
}

Labels = dict[str, NDArray]


def column(sheet: Sheet, *patterns: str) -> str | None:
    """Return the first column whose name, in lower case and with no punctuation, matches a pattern."""
    return _matching(tuple(sheet.columns), patterns)


@lru_cache(1024)
def _matching(columns: tuple[str, ...], patterns: tuple[str, ...]) -> str | None:
    names = {name: key(name).replace("_", "") for name in columns}
    return next((name for each in patterns for name, bare in names.items() if re.fullmatch(each, bare)), None)


def numbers(sheet: Sheet, name: str | None) -> Floats:
    """Return a column's numbers, with NaN for empty cells, or for all if there is no such column."""
    return sheet.numbers(name, missing=True) if name else np.full(len(sheet), np.nan)


def texts(sheet: Sheet, name: str | None) -> NDArray:
    """Return a column's text, all empty if there is no such column."""
    return sheet.text(name, missing=True) if name else np.full(len(sheet), "", object)


def named_unit(name: str) -> str | None:
    """Return the unit of time with which a name ends."""
    return next((u for u, words in _UNIT_WORDS.items() if re.search(f"(^|_)({words})$", key(name))), None)


def time_unit(sheet: Sheet, name: str, times: Floats) -> str:
    """Return the unit that a column's name states, or else the only one that gives a tracker's rate."""
    if unit := named_unit(name):
        return unit
    steps = np.diff(times)
    step = np.median(steps[steps > 0]) if (steps > 0).any() else 1
    for unit, ms in MS_PER.items():
        if 0.2 <= step * ms < 200:
            return unit
    raise GazemixError(f"{sheet.source}: the unit of {name!r} is not clear. Give it with --time-unit.")


def to_ms(times: Floats, unit: str) -> Floats:
    return (
        times if unit == "ms" else (times * MS_PER[unit]).round(6)
    )  # 0.017 s is 17 ms, not 17.000000000000004.


def changes(columns: Iterable[NDArray], length: int) -> Flags:
    """Tell which rows differ from the row above in any of the columns. The first row does."""
    changed = np.arange(length) == 0
    for values in columns:
        changed[1:] |= values[1:] != values[:-1]
    return changed


def spans(begins: Flags) -> list[tuple[int, int]]:
    """Return the start and stop of the stretch of rows that each flag begins."""
    return list(pairwise([*np.flatnonzero(begins).tolist(), len(begins)]))


def labels_of(sheet: Sheet, **names: str | None) -> Labels:
    """Read the columns that tell participants, sessions or trials apart, of those that the sheet has."""
    return {label: texts(sheet, name) for label, name in names.items() if name}


def row_of(labels: Mapping[str, NDArray], row: int) -> dict[str, str]:
    return {name: values[row] for name, values in labels.items()}


def messages_in(t_ms: Floats, text: NDArray, labels: Labels) -> pd.DataFrame:
    """Return the cells of a column that hold a message."""
    rows = ~pd.Series(text, dtype=object).isin(MISSING).to_numpy()
    return message_table(t_ms[rows], text[rows]).assign(**take(labels, rows))


def trials_in(
    sheet: Sheet, labels: Labels, starts: Floats, ends: Floats, columns: Iterable[str]
) -> tuple[Trial, ...]:
    """Make a trial of the rows that share their labels. Its variables are the `columns` that no trial changes."""
    times = pd.DataFrame({"start": starts, "end": ends}).groupby(list(labels.values()), sort=False)
    numbers = times.ngroup().to_numpy()
    firsts = np.unique(numbers, return_index=True)[1]
    variables = {}
    for name in columns:
        codes, _ = sheet.distinct(name)
        if (codes[firsts][numbers] == codes).all():
            variables[name] = texts(sheet, name)
    return tuple(
        Trial(labels["trial"][row], start, end, row_of(labels, row), variables=row_of(variables, row))
        for row, start, end in zip(firsts, times["start"].min(), times["end"].max(), strict=True)
    )


def count_trials(participants: Flags, trials: Flags) -> NDArray:
    """Number each participant's trials from 1, given the rows at which either begins."""
    number, whose = np.cumsum(participants | trials), np.cumsum(participants)
    return np.asarray(number - number[np.searchsorted(whose, whose)] + 1).astype(str).astype(object)
