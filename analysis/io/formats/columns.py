"""What the readers of tables do with whole columns: times, flags, and labels kept as codes."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazemix.analysis.gaze.trace import Flags, Floats, Indices
from gazemix.analysis.io.tables import MISSING, Sheet, as_typed
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.text import key

MS_PER = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6}
RESTART_MS = 50  # A clock that goes back by less was merely stamped late.
_UNIT_WORDS = {
    "s": "s|secs?|seconds?",
    "ms": "ms|msec|milliseconds?",
    "us": "[uμ]s|microseconds?",
    "ns": "ns|nanoseconds?",
}
_EYE_WORDS = (  # In the order of `EYES`. The numbers are ioHub's.
    r"(fixation )?l|left|21",
    r"(fixation )?r|right|22",
    r"(fixation )?b|both|binocular|cyclopean|average|fixation|2[3-9]|",
)
_MISSING = frozenset(MISSING)
_LARGEST_BUNCH = 20

Labels = dict[str, pd.Categorical]


def numbers(sheet: Sheet, name: str | None) -> Floats:
    """Return a column's numbers, with NaN for empty cells, or for all if there is no such column."""
    return sheet.numbers(name, missing=True) if name else np.full(len(sheet), np.nan)


def texts(sheet: Sheet, name: str | None) -> NDArray:
    """Return a column's text, all empty if there is no such column."""
    return sheet.text(name, missing=True) if name else np.full(len(sheet), "", object)


def coded(sheet: Sheet, name: str, blank: Sequence[str] = ()) -> pd.Categorical:
    """Return a column's text as codes, which is quick for millions of rows. The words in `blank` become empty."""
    codes, words = sheet.distinct(name)
    words = [word[:-2] if word.endswith(".0") and word[:-2].isdigit() else word for word in words]
    merged = pd.Categorical(["" if word in blank else as_typed(word) for word in words])
    if len(words) == 1:
        return merged.repeat(len(codes))
    return pd.Categorical.from_codes(merged.codes.take(codes), dtype=merged.dtype, validate=False)


def marked(sheet: Sheet, name: str, pattern: str) -> Flags:
    """Tell which cells match a pattern, in lower case, with 1.0 as 1 and with any mark of a missing value as empty."""
    codes, words = sheet.distinct(name)
    plain = (
        "" if word in _MISSING else re.sub(r"[.,]0+$", "", word.lower().replace("\xa0", " "))
        for word in words
    )
    fits = np.array([bool(re.fullmatch(pattern, word)) for word in plain], bool)
    return np.full(len(codes), fits[0]) if len(set(fits)) == 1 else fits.take(codes)


def eye_codes(sheet: Sheet, name: str) -> NDArray[np.int8]:
    """Return the position in `EYES` of the eye that each row names."""
    which = np.select([marked(sheet, name, words) for words in _EYE_WORDS], [0, 1, 2], -1).astype(np.int8)
    if (unknown := np.flatnonzero(which < 0)).size:
        found = sheet.take(unknown[:1]).text(name)[0]
        raise sheet.error(unknown[0], name, f"found {found!r}. Use L, R or B (both).")
    return which


def named_unit(name: str) -> str | None:
    """Return the unit of time with which a name ends."""
    return next((u for u, words in _UNIT_WORDS.items() if re.search(f"(^|_)({words})$", key(name))), None)


def time_unit(sheet: Sheet, name: str, times: Floats, choices: Sequence[str] = ()) -> str:
    """Return the unit that a column's name states, or else the only one that gives a tracker's rate."""
    steps = np.diff(times[:20_000])
    steps = np.sort(steps[steps > 0])
    # The mean, without pauses. Where samples come in bunches, most steps are far too short.
    step = steps[steps <= 3 * steps[len(steps) * 9 // 10]].mean() if len(steps) else 1
    if unit := named_unit(name) or (len(choices) == 1 and choices[0]):
        if len(steps) > 10 and step * MS_PER[unit] < 0.1:
            raise GazemixError(
                f"{sheet.source}: if {name!r} is in {unit}, there are {1000 / step / MS_PER[unit]:,.0f} samples a "
                "second. Give its unit with --time-unit, or save it without thousands separators."
            )
        return unit
    if choices:  # Fixations lie a few hundred milliseconds apart, but never evenly.
        even = step > 200 and len(steps) > 10 and np.mean(abs(steps / np.median(steps) - 1) < 0.1) > 0.6
        return "us" if even or step > 3000 else "ms"
    for unit, ms in MS_PER.items():
        if 0.2 <= step * ms < 200:
            return unit
    raise GazemixError(f"{sheet.source}: the unit of {name!r} is not clear. Give it with --time-unit.")


def to_ms(times: Floats, unit: str) -> Floats:
    if unit == "ms":
        return times
    scaled = times * MS_PER[unit]
    return scaled.round(6, out=scaled)  # 0.017 s is 17 ms, not 17.000000000000004.


def evened(t_ms: Floats) -> Floats | None:
    """Space out samples that were stamped as they arrived, several at a time. None if the clock is even."""
    for start in range(0, len(t_ms), 50_000):
        steps = np.diff(t_ms[start : start + 2000])
        usual = steps[(steps >= 0) & (steps < 200)]
        if len(usual) > 20 and np.mean((usual > 0) & (usual < usual.mean() / 4)) > 0.1:
            break
    else:
        return None
    steps, step = np.diff(t_ms), usual.mean()
    lasts = np.flatnonzero(np.append(abs(steps) >= step / 4, True))
    sizes = np.diff(lasts, prepend=-1)
    if np.median(sizes) > _LARGEST_BUNCH:  # These are even stretches with gaps between them.
        return None
    # The last of a bunch is the freshest, so it keeps its time.
    room = np.diff(t_ms[lasts], prepend=-np.inf) / sizes
    spacing = np.where((room > 0) & (room < 2 * step), room, step)
    before = np.repeat(lasts, sizes) - np.arange(len(t_ms))
    return (np.repeat(t_ms[lasts], sizes) - before * np.repeat(spacing, sizes)).round(3)


def changes(columns: Iterable[NDArray | pd.Categorical], length: int) -> Flags:
    """Tell which rows differ from the row above in any of the columns. The first row does."""
    changed = np.zeros(length, bool)
    changed[:1] = True
    for column in columns:
        values = column.codes if isinstance(column, pd.Categorical) else column
        changed[1:] |= values[1:] != values[:-1]
    return changed


def at(labels: Mapping[str, pd.Categorical], rows: Indices) -> dict[str, NDArray]:
    """Return the text of some rows."""
    return {name: np.asarray(column[rows], object) for name, column in labels.items()}


def of(labels: Labels, rows: Indices | Flags | slice) -> Labels:
    """Return the labels of some rows."""
    return {name: column[rows] for name, column in labels.items()}


def row_of(labels: Mapping[str, NDArray], row: int) -> dict[str, str]:
    return {name: values[row] for name, values in labels.items()}


def count_trials(people: Flags, trials: Flags) -> pd.Categorical:
    """Number each participant's trials from 1, given the rows at which either begins."""
    firsts = np.flatnonzero(people | trials)
    whose = np.cumsum(people[firsts])
    number = np.arange(len(firsts)) - np.searchsorted(whose, whose) + 1
    return pd.Categorical(number.astype(str)).repeat(np.diff(firsts, append=len(people)))
