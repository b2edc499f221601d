"""A long table, read piece by piece, of which only the wanted columns are kept, as numbers or as codes.

A regular piece goes straight through Arrow's parser. The first piece, and any that Arrow rejects, is read as
every other table is, so both ways give the same numbers and the same errors.
"""

import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import mode

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import csv

from gazemix.analysis.io.files import as_utf8, in_pieces, parse_ahead
from gazemix.analysis.io.tables import MISSING, WORKBOOK, Sheet, best_header, marks_in, split_sheet
from gazemix.protocols.errors import GazemixError

Line = tuple[int, str]  # A line's number, and its text with tabs between the cells.

_CODES = pa.dictionary(pa.int32(), pa.string())
_BRACKETS = bytes.maketrans(b")]", b"\n\n")
_VERY_LONG = 1_500_000
_MOST_CHANGES = 0.25  # A column that changes in a larger share of the rows holds measurements.


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """The columns to keep, by how they are read."""

    numbers: Collection[str] = ()
    small: Collection[str] = ()  # As `Sheet.small_numbers` reads them.
    pairs: Collection[str] = ()  # Cells such as "(0.4, 0.5)", which become the columns "NAME x" and "NAME y".
    texts: Collection[str] = ()
    steady: Collection[str] = ()  # Text too, but kept only if it seldom changes in the first rows.
    by_program: bool = False  # As in `HeaderRow`.
    timed: bool = False  # Each row that counts has a time.
    aside: str = ""  # In a log, the pattern of the lines that stand between the rows.


@dataclass(frozen=True)
class _ParsedPiece:
    """The wanted cells of some lines."""

    cells: pa.Table
    rows: NDArray[np.intp]
    asides: list[Line]
    length: int  # In lines.

    def after(self, lines: int) -> "_ParsedPiece":
        return replace(
            self, rows=self.rows + lines, asides=[(row + lines, text) for row, text in self.asides]
        )


class LongTable:
    """A table whose header has been found, and whose rows can be read once."""

    def __init__(self, pieces: Iterator[bytes], path: Path, expected: Collection[str]) -> None:
        first = next(pieces, b"")
        self._workbook = first.startswith(WORKBOOK)
        if self._workbook:
            first = b"".join([first, *pieces])
        self._header, text = best_header(first, path, expected)
        if not any(self._header.names):
            raise GazemixError(f"{path}: the file is empty. Check that it is the right one.")
        self._path, self._marks = path, set[str]()
        self._pieces = chain(in_pieces(io.BytesIO(text[self._header.end :])), pieces)
        names = list(filter(None, self._header.names))
        nothing = pa.table([pa.array([], pa.string())] * len(names), names)
        self.heading = Sheet(str(path), nothing, np.arange(0), self._header.preamble)

    def whole(self) -> Sheet:
        """Return every cell, as text."""
        text = as_utf8(b"".join(self._pieces), self._path)
        return split_sheet(text, replace(self._header, end=0), self._path, workbook=self._workbook)

    def load(self, wanted: Wanted) -> tuple[Sheet, list[Line]]:
        """Return the wanted columns, and the lines that are no rows."""
        first = self._carefully(next(self._pieces, b""), self._header.first_row, wanted)
        parts = [first]
        wanted = replace(
            wanted,
            texts=[n for n in (*wanted.texts, *wanted.steady) if n in first.cells.column_names],
            steady=(),
        )
        row = self._header.first_row + first.length
        for piece, part in parse_ahead(partial(self._quickly, wanted=wanted), self._pieces):
            parts.append(part.after(row - 1) if part else self._carefully(piece, row, wanted))
            row += parts[-1].length
        cells = pa.concat_tables([part.cells for part in parts])
        rows: NDArray = np.concatenate([part.rows for part in parts], dtype=np.int32)
        asides = [line for part in parts for line in part.asides]
        return replace(self.heading, cells=cells, rows=rows, marks=self._marks), asides

    def _quickly(self, piece: bytes, wanted: Wanted) -> _ParsedPiece | None:
        """Parse a regular piece, whose lines are numbered from 1. None if it is not regular."""
        header, asides = self._header, list[Line]()
        length = int(np.count_nonzero(np.frombuffer(piece, "u1") == 10))
        regular = header.delimiter != " " and piece.endswith(b"\n") and len(self._marks) < 2
        if not regular or length * len(header.names) > 2 * len(piece):
            return None
        plain = self._marks or self._workbook or header.delimiter == ","
        numbers = [*wanted.numbers, *wanted.small]
        types = dict.fromkeys(numbers, pa.float64() if plain else pa.int64())
        types |= dict.fromkeys(wanted.pairs, pa.string()) | dict.fromkeys(wanted.texts, _CODES)
        # Some programs end each row with a delimiter, but not the header. Others leave out the last, empty cells.
        some = piece[:4096].splitlines()[:-1] if b'"' not in piece[:4096] else []
        count = mode([line.count(header.delimiter.encode()) + 1 for line in some] or [0])
        blank = [f"blank {number}" for number in range(count - len(header.names))]
        names = [*header.names, *blank][: count if 2 * count > len(header.names) else None]

        def set_aside(row: csv.InvalidRow) -> str:
            asides.append((row.number, row.text.replace(header.delimiter, "\t")))
            return "skip" if re.match(wanted.aside, asides[-1][1]) else "error"

        try:
            table = csv.read_csv(
                pa.py_buffer(piece if not wanted.aside or piece.isascii() else as_utf8(piece, self._path)),
                csv.ReadOptions(column_names=names, use_threads=False),
                csv.ParseOptions(
                    delimiter=header.delimiter,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside if wanted.aside else None,
                ),
                csv.ConvertOptions(
                    column_types=types | dict.fromkeys(blank, pa.null()),
                    include_columns=[*types, *blank],
                    include_missing_columns=True,
                    null_values=[*MISSING, *numbers],  # The header may come again.
                    decimal_point=min(self._marks, default="."),
                ),
            )
            columns = {name: table[name].cast(pa.float64(), safe=False) for name in numbers}
            for name in wanted.pairs:
                columns |= _pair(table[name], name)
        except pa.ArrowInvalid:
            return None
        if len(table) + len(asides) != length:  # A quotation mark is open.
            return None
        cells, rows = (
            pa.table(columns | {name: table[name] for name in wanted.texts}),
            _row_numbers(1, len(table), asides),
        )
        if numbers and all(table[name].null_count for name in numbers):
            filled = np.logical_or.reduce([table[name].is_valid().to_numpy() for name in numbers])
            if not filled.all():
                # A blank row or a header is passed over. In a table of events, such a row may still count.
                return (
                    _ParsedPiece(cells.filter(filled), rows[filled], asides, length) if wanted.timed else None
                )
        return _ParsedPiece(cells, rows, asides, length)

    def _carefully(self, piece: bytes, row: int, wanted: Wanted) -> _ParsedPiece:
        """Read a piece that begins at line `row` as any table is read."""
        piece = as_utf8(piece, self._path)
        body, asides = _without_asides(piece, row, wanted.aside, self._header.delimiter)
        header = replace(self._header, end=0, first_row=row, by_program=wanted.by_program)
        sheet = split_sheet(body, header, self._path, workbook=self._workbook)
        rows = _row_numbers(row, body.count(b"\n") + 1, asides)[sheet.rows - row]
        sheet = replace(sheet, rows=rows, marks=self._marks)
        cells = _narrowed(sheet, _without_measurements(sheet, wanted))
        self._marks = self._marks or _marks(sheet, wanted)
        return _ParsedPiece(cells, rows, asides, piece.count(b"\n"))


def _without_asides(piece: bytes, row: int, aside: str, delimiter: str) -> tuple[bytes, list[Line]]:
    """Take the lines that are no rows out of a piece of a log, and also those with an odd count of cells."""
    if not aside:
        return piece, []
    lines, pattern = piece.decode().split("\n"), re.compile(aside)
    ending, lines = (b"", lines) if lines[-1] else (b"\n", lines[:-1])
    cells = [line.replace(delimiter, "\t") for line in lines]
    counts = [-1 if pattern.match(line) else line.count("\t") for line in cells]
    usual = mode([count for count in counts if count >= 0] or [0])
    kept = "\n".join(line for line, count in zip(lines, counts, strict=True) if count == usual).encode()
    asides = [(row + i, cells[i]) for i, count in enumerate(counts) if count != usual]
    return kept and kept + (ending if counts[-1] == usual else b"\n"), asides


def load(table: LongTable | Sheet, wanted: Wanted) -> tuple[Sheet, list[Line]]:
    """Return at least the wanted columns of a file, or of a table that is already in memory."""
    if isinstance(table, LongTable):
        return table.load(wanted)
    kept = _without_measurements(table.take(np.arange(min(len(table), 2000))), wanted).texts
    cells = table.cells.drop_columns([name for name in wanted.steady if name not in kept])
    for name, values in (item for pair in wanted.pairs for item in _careful_pair(table, pair).items()):
        cells = cells.append_column(name, values)
    return replace(table, cells=cells), []


def release_memory(rows: int) -> None:
    """Give back what the cells of a very long table took. After a shorter one, the next file can use it again."""
    if rows > _VERY_LONG:
        pa.default_memory_pool().release_unused()


def _narrowed(sheet: Sheet, wanted: Wanted) -> pa.Table:
    columns = {name: pa.array(sheet.numbers(name, missing=True)) for name in wanted.numbers}
    columns |= {name: pa.array(sheet.small_numbers(name)) for name in wanted.small}
    for name in wanted.pairs:
        columns |= _careful_pair(sheet, name)
    for name in wanted.texts:
        codes, words = sheet.distinct(name)
        columns[name] = pa.DictionaryArray.from_arrays(
            pa.array(codes, pa.int32()), pa.array(words, pa.string())
        )
    return pa.table(columns)


def _without_measurements(sheet: Sheet, wanted: Wanted) -> Wanted:
    most = max(20, _MOST_CHANGES * len(sheet))
    steady = [name for name in wanted.steady if np.count_nonzero(np.diff(sheet.distinct(name)[0])) <= most]
    return replace(wanted, texts=[*wanted.texts, *steady], steady=())


def _marks(sheet: Sheet, wanted: Wanted) -> set[str]:
    """Return the decimal marks that the numbers show. In a small number, any mark is one."""
    some = sheet.take(np.arange(0, len(sheet), len(sheet) // 200 + 1))
    small = "".join(word for name in wanted.small for word in some.distinct(name)[1] if word not in MISSING)
    cells = [pa.chunked_array([some.distinct(name)[1]], pa.string()) for name in wanted.numbers]
    return marks_in(cells) or set(".,") & set(small)


def _row_numbers(first: int, count: int, asides: list[Line]) -> NDArray[np.intp]:
    return np.delete(np.arange(first, first + count + len(asides)), [number - first for number, _ in asides])


def _pair(cells: pa.ChunkedArray, name: str) -> dict[str, pa.ChunkedArray]:
    """Read cells such as "(0.4, 0.5)". End to end, and with line breaks for brackets, they are a table themselves."""
    text = cells.combine_chunks().buffers()[2].to_pybytes().translate(_BRACKETS, b"([")
    names = [f"{name} x", f"{name} y"]
    table = csv.read_csv(
        pa.py_buffer(text),
        csv.ReadOptions(column_names=names, use_threads=False),
        convert_options=csv.ConvertOptions(column_types=dict.fromkeys(names, pa.float64())),
    )
    if len(table) != len(cells):
        raise pa.ArrowInvalid
    return dict(zip(names, table.columns, strict=True))


def _careful_pair(sheet: Sheet, name: str) -> dict[str, pa.Array]:
    codes, words = sheet.distinct(name)
    values = np.full((len(words), 2), np.nan)
    for code, word in enumerate(words):
        try:
            if word not in MISSING:
                x, y = re.split(r"[,;\s]+", word.strip("()[] "))
                values[code] = float(x), float(y)
        except ValueError:
            problem = f"found {word!r:.40}, but a pair such as (0.4, 0.5) is needed. Mend or remove the row."
            raise sheet.error(int(np.argmax(codes == code)), name, problem) from None
    return {f"{name} {axis}": pa.array(column[codes]) for axis, column in zip("xy", values.T, strict=True)}
