"""The sample lines of EyeLink's text format, read in bulk."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path
from statistics import mode

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from gazemix.analysis.gaze.recording import no_samples, sample_table
from gazemix.analysis.gaze.trace import Floats, Indices
from gazemix.analysis.io.files import parse_ahead
from gazemix.protocols.errors import GazemixError

_PIECE_LINES = 2**16
_PIECE_BYTES = 2**22
_VALUE = rb"(?:-?\d+(?:\.\d+)?(?:e[+-]?\d+)?|\.|[Nn][Aa][Nn])"
_VALUES = re.compile(rb"(?:%b(?:\s+|$))*" % _VALUE)
_DOTS = [".".rjust(width) for width in range(1, 9)]
_MISSING = 1e7  # Some converters write 1e8 for a missing position, and some -32768.


@dataclass
class AscBlock:
    """A stretch of recording, from the line that starts it. `settings` are the words of its SAMPLES line."""

    line: int
    start_ms: float
    end_ms: float = math.nan
    end_line: int | None = None
    eyes: str = ""
    settings: list[bytes] = field(default_factory=list)
    prescaler: int = 1


class Lines:
    """A file's lines, numbered from 0. Those that begin with a digit are samples."""

    def __init__(self, raw: bytes, path: Path) -> None:
        self.raw, self.path = raw if b"\n" in raw[:4096] else raw.replace(b"\r", b"\n"), path
        data = np.frombuffer(self.raw, np.uint8)
        ends = [
            np.flatnonzero(data[i : i + _PIECE_BYTES] == 10) + i + 1
            for i in range(0, len(data), _PIECE_BYTES)
        ]
        self._open_end = not self.raw.endswith(b"\n")
        self.starts = np.concatenate([[0], *ends, [len(data)][: self._open_end]]).astype(np.int64)
        self.is_sample = data[self.starts[:-1]] - np.uint8(ord("0")) < 10

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, number: int) -> bytes:
        return self.raw[self.starts[number] : self.starts[number + 1]]

    def others(self) -> Iterator[tuple[int, bytes]]:
        numbers = np.flatnonzero(~self.is_sample & (np.diff(self.starts) > 2))
        spans = zip(
            numbers.tolist(), self.starts[numbers].tolist(), self.starts[numbers + 1].tolist(), strict=True
        )
        return ((number, self.raw[start:end]) for number, start, end in spans)

    def take(self, numbers: Indices) -> pa.Array:
        buffers = [None, pa.py_buffer(self.starts), pa.py_buffer(self.raw)]
        return pa.Array.from_buffers(pa.large_string(), len(self), buffers).take(numbers)

    def is_cut(self, number: int) -> bool:
        return self._open_end and number == len(self) - 1 and not re.match(rb"END\s+\S+\s", self[number])

    def damaged(self, number: int) -> GazemixError:
        shown = " ".join(self[number][:80].decode(errors="replace").split())
        return GazemixError(
            f"{self.path}, line {number + 1}: {shown!r} is damaged. Mend or remove it, or give the EDF."
        )


@dataclass(frozen=True)
class _Layout:
    eyes: str
    words: int  # In a usual line,
    values: int  # and how many of them come before the flags.
    on_screen: bool
    prescaler: int


def read_samples(lines: Lines, blocks: list[AscBlock], event_eyes: str, notes: list[str]) -> pd.DataFrame:
    """Read each block's samples with its own eyes. Add to `notes` what a user should know."""
    numbers = np.flatnonzero(lines.is_sample)
    if (
        len(numbers) > 1
        and lines.is_cut(last := numbers[-1])
        and len(lines[last]) < len(lines[numbers[-2]].rstrip())
    ):
        numbers = numbers[:-1]
    blocks = [AscBlock(-1, math.nan), *blocks]
    parts = []
    for block, own in zip(
        blocks, np.split(numbers, np.searchsorted(numbers, [b.line for b in blocks[1:]])), strict=True
    ):
        # Outside a block, a line that begins with a digit may be the rest of a message.
        outside = own > (block.end_line or np.inf) if block.line >= 0 else np.full(len(own), len(blocks) > 1)
        outside[outside] = [
            _count_values(lines[number]) < 4 or b"." not in lines[number] for number in own[outside]
        ]
        if len(own := own[~outside]):
            parts.append((_layout(lines, own, block, event_eyes, notes), own))
    tables = []
    for layout, group in groupby(parts, key=lambda part: part[0]):
        spans = [own for _, own in group]
        own = np.concatenate(spans)
        values = np.empty((1 + 3 * len(layout.eyes), len(own)))
        pieces = [slice(i, i + _PIECE_LINES) for i in range(0, len(own), _PIECE_LINES)]
        list(parse_ahead(partial(_fill, values, lines, own, layout), pieces))
        _check_clock(values[0], own, lines)
        for t_ms in np.split(values[0], np.cumsum([len(span) for span in spans[:-1]], dtype=int)):
            _add_halves(t_ms)
        for row in (row for row in range(1, len(values)) if row % 3):
            values[row][(abs(values[row]) > _MISSING) | (values[row] == -32768) | (not layout.on_screen)] = (
                np.nan
            )
            if layout.prescaler != 1:
                values[row] /= layout.prescaler
        eyes = {
            eye: (values[3 * i + 1], values[3 * i + 2], values[3 * i + 3])
            for i, eye in enumerate(layout.eyes)
        }
        tables.append(sample_table(values[0], eyes))
    notes[:] = dict.fromkeys(notes)
    return tables[0] if len(tables) == 1 else pd.concat(tables or [no_samples()], ignore_index=True)


def _count_values(line: bytes) -> int:
    return len(_VALUES.match(line)[0].split())  # type: ignore[index]


def _layout(lines: Lines, numbers: Indices, block: AscBlock, event_eyes: str, notes: list[str]) -> _Layout:
    """Work out a block's columns from its header and its usual line, which do not always agree."""
    some = [lines[number] for number in numbers[:: len(numbers) // 5 + 1]]
    usual = mode(len(line.split()) for line in some)
    line = next(line for line in some if len(line.split()) == usual)
    values, words = _count_values(line), line.split()
    flags = len(words[values]) if values < usual else 0  # Three for one eye, and five for two.
    two = values >= 7 and (flags == 5 or len(block.eyes) == 2 or (not block.eyes and flags != 3))
    eyes = "LR" if two else next((each for each in (block.eyes, event_eyes) if len(each) == 1), "B")
    if values < 4 or (len(block.eyes) == 2 and not two and flags != 3):
        raise lines.damaged(next(number for number in numbers if lines[number] == line))
    if not block.eyes:
        notes.append(f"No header names the eyes. The columns show {'both' if two else 'one'}.")
    if b"HTARGET" in block.settings and usual < 3 * len(eyes) + 4:
        notes.append("The header promises head-target columns, which the samples lack. Gaze is unaffected.")
    if not (on_screen := not {b"HREF", b"PUPIL"} & set(block.settings[:2])):
        notes.append(
            f"The samples hold {block.settings[1].decode()} values, not gaze on the screen, so x and y are left "
            "empty. Read the EDF instead, or convert it again with gaze positions."
        )
    return _Layout(eyes, usual, values, on_screen, block.prescaler)


def _fill(values: Floats, lines: Lines, numbers: Indices, layout: _Layout, piece: slice) -> None:
    """Read some lines into `values`. Those with tabs at the usual places, as nearly all are, are read as a table."""
    some, names = lines.take(numbers[piece]), [f"f{column}" for column in range(len(values))]
    try:
        table = csv.read_csv(
            some.buffers()[2],
            csv.ReadOptions(autogenerate_column_names=True, use_threads=False),
            csv.ParseOptions(delimiter="\t", quote_char=False),
            csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.float64()), include_columns=names, null_values=_DOTS
            ),
        )
        if len(table) == len(some) and len(lines[numbers[piece][0]].split()) == layout.words:
            for row, column in zip(values, table.columns, strict=True):
                row[piece] = column.to_numpy()
            return
    except pa.ArrowException:
        pass
    values[:, piece] = _parse(lines, numbers[piece], layout)


def _parse(lines: Lines, numbers: Indices, layout: _Layout) -> Floats:
    split = pc.ascii_split_whitespace(lines.take(numbers))
    firsts = split.offsets.to_numpy()
    needed = 1 + 3 * len(layout.eyes)
    # The line break leaves an empty word. Flags and head columns come and go, but values do not.
    for number in numbers[np.diff(firsts) != layout.words + 1]:
        line = lines[number]
        values = _count_values(line)
        if values < needed or (values != layout.values and line.split()[1] != b"."):
            raise lines.damaged(number)
    words = split.values.take((firsts[:-1] + np.arange(needed)[:, None]).ravel())
    try:
        parsed = pc.if_else(pc.equal(words, "."), None, words).cast(pa.float64())
    except pa.ArrowInvalid:
        raise lines.damaged(
            next((n for n in numbers if _count_values(lines[n]) < needed), numbers[0])
        ) from None
    return parsed.to_numpy(zero_copy_only=False).reshape(needed, -1)


def _check_clock(t_ms: Floats, numbers: Indices, lines: Lines) -> None:
    """Refuse a time that lies outside those on the lines around it."""
    before, own, after = t_ms[:-2], t_ms[1:-1], t_ms[2:]
    if (stray := (before <= after) & ((own < before - 50) | (own > after + 50))).any():
        raise lines.damaged(numbers[stray.argmax() + 1])


def _add_halves(t_ms: Floats) -> None:
    """At 2,000 Hz each whole millisecond is written twice. Give the second sample its half."""
    twice = t_ms[1:] == t_ms[:-1]
    if twice.sum() * 4 >= len(t_ms):
        t_ms[1:] += twice / 2
        if not twice[0] and t_ms[1] - t_ms[0] == 1:  # The block began on a half.
            t_ms[0] += 0.5
