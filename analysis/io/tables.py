"""The one reader of tables: CSV, TSV and .xlsx, as people really save them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from gazemix.analysis.io.decimals import decimal_marks, readings
from gazemix.analysis.io.delimited import HeaderRow, filler_rows, find_header, split_rows
from gazemix.analysis.io.files import as_utf8, read_bytes, require_text
from gazemix.analysis.io.workbooks import worksheets
from gazemix.protocols.errors import GazemixError, suggest
from gazemix.protocols.text import canonical, key

if TYPE_CHECKING:
    import pandas as pd

MISSING: tuple[str, ...] = (
    "",
    ".",
    "-",
    "NA",
    "na",
    "N/A",
    "n/a",
    "#N/A",
    "NaN",
    "nan",
    "NAN",
    "None",
    "null",
    "NULL",
)
# Programs for Windows, such as E-Prime, write these where a sum has no answer.
MISSING += tuple(
    f"{sign}1{mark}#{word}{zeros}"
    for sign, mark, word, zeros in product(("", "-"), ".,", ("INF", "IND", "QNAN"), ("", "0", "00"))
)
WORKBOOK = b"PK\x03\x04"  # The first bytes of an .xlsx file.
_SAMPLE_ROWS = 300  # These show how the table writes its numbers.


@dataclass(frozen=True)
class Sheet:
    """A table's cells, still as text. Columns are asked for by name, whatever their case and punctuation."""

    source: str
    cells: pa.Table
    rows: NDArray[np.intp]  # Each row's number, as a spreadsheet shows it.
    preamble: tuple[str, ...] = ()  # The lines above the header.
    international: bool = True  # False for a format in which "1.500" may be fifteen hundred.
    marks: set[str] = field(default_factory=set)  # The decimal marks that the file's earlier rows showed.

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def columns(self) -> list[str]:
        """The names as the file spells them."""
        return list(self.cells.column_names)

    def find(self, *names: str) -> str | None:
        """Return the file's spelling of the first of `names` that it has."""
        return next((self._spellings[key(name)][0] for name in names if key(name) in self._spellings), None)

    def require(self, *names: str) -> str:
        """Like `find`, but a table with none of `names` is an error."""
        if found := self.find(*names):
            return found
        cure = "Add a first row of names." if self.columns[:1] == ["1"] else suggest(names[0], self.columns)
        raise GazemixError(f"{self.source}: there is no column {names[0]!r}. {cure}")

    def where(self, keep: NDArray[np.bool_]) -> "Sheet":
        """Return some of the rows, with their numbers."""
        return self if keep.all() else replace(self, cells=self.cells.filter(keep), rows=self.rows[keep])

    def take(self, positions: NDArray[np.intp]) -> "Sheet":
        """Return the rows at these positions."""
        return replace(self, cells=self.cells.take(positions), rows=self.rows[positions])

    def error(self, position: int, column: str, problem: str) -> GazemixError:
        """Return an error about the cell at `position`, counted from 0 among this sheet's rows."""
        return GazemixError(f"{self.source}, row {self.rows[position]}, column {column}: {problem}")

    def text(self, name: str, *, missing: bool = False) -> NDArray[np.object_]:
        """Return a column as trimmed text, so that 007 stays 007. With `missing`, cells may be empty."""
        codes, words = self.distinct(name)
        words = list(map(as_typed, words))
        if not missing and "" in words:
            raise self.error(int(np.argmax(codes == words.index(""))), name, "the cell is empty. Fill it in.")
        return np.array(words, object)[codes]

    def labels(self, name: str, *, missing: bool = False) -> NDArray[np.object_]:
        """Like `text`, for ids and conditions: free, Free and FREE, or p1 and P1, take their commonest spelling."""
        cells = self.text(name, missing=missing)
        spellings: dict[str, str] = {}
        for word, _ in Counter(cells).most_common():
            # Short codes such as a and A, or Ab and aB, may well differ.
            plain = word in (word.lower(), word.upper(), word.capitalize()) and re.search(r"\d|\w{3}", word)
            if plain and (usual := spellings.setdefault(word.lower(), word)) != word:
                cells[cells == word] = usual
        return cells

    def numbers(self, name: str, *, missing: bool = False) -> NDArray[np.float64]:
        """Return a column as finite numbers. With `missing`, an empty cell, `.` or `NA` is NaN."""
        column = self._column(name)
        numeric = pa.types.is_primitive(column.type)
        values = np.asarray(column.to_numpy(), float) if numeric else self._parse(name)
        if (bad := np.isinf(values) if missing else ~np.isfinite(values)).any():
            position = int(bad.argmax())
            found = repr(column[position].as_py()) if column[position].as_py() else "an empty cell"
            raise self.error(
                position, name, f"found {found}, but a number is needed. Mend or remove the row."
            )
        return values

    def small_numbers(self, name: str) -> NDArray[np.float64]:
        """Return measurements such as a pupil's, in which 3,125 is about three, and an odd cell is just NaN."""
        column = self._column(name)
        numeric = pa.types.is_primitive(column.type)
        return np.asarray(column.to_numpy(), float) if numeric else self._parse(name, lenient=True)

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings: dict[str, list[str]] = {}
        for name in self.columns:
            spellings.setdefault(key(name), []).append(name)
        return spellings

    def _column(self, name: str) -> pa.ChunkedArray:
        rivals = [spelling for spelling in self.columns if spelling == name]
        rivals = rivals or self._spellings[key(self.require(name))]
        first, *others = (self.cells[i] for i, spelling in enumerate(self.columns) if spelling in rivals)
        if not all(first.equals(other) for other in others):
            raise GazemixError(f"{self.source}: two different columns are named {name!r}. Rename one.")
        return first

    def distinct(self, name: str) -> tuple[NDArray[np.intp], list[str]]:
        """Return each row's position in a list of the column's distinct cells, and that list."""
        if name not in self._distinct:
            column = self._column(name)
            if not pa.types.is_dictionary(column.type):
                column = column.dictionary_encode()
            encoded = column.combine_chunks()
            words = [word.strip() for word in encoded.dictionary.cast(pa.string()).to_pylist()]
            codes = encoded.indices
            if codes.null_count:
                codes, words = codes.fill_null(len(words)), [*words, ""]
            self._distinct[name] = codes.to_numpy(), words
        return self._distinct[name]

    @cached_property
    def _distinct(self) -> dict[str, tuple[NDArray[np.intp], list[str]]]:
        return {}

    def _parse(self, name: str, lenient: bool = False) -> NDArray[np.float64]:
        if pa.types.is_dictionary(self._column(name).type):
            return self._parse_each(name, self._marks, lenient)
        column = self._column(name).cast(pa.string())
        column = pc.if_else(pc.is_in(column, pa.array(MISSING)), None, column)
        marks = marks_in([column]) or self._marks
        if not marks and not pc.any(pc.match_substring(column, ",")).as_py():
            marks = set() if not self.international and _looks_grouped(column) else {"."}
        try:
            if marks == {"."}:
                return column.cast(pa.float64()).to_numpy()
            if marks == {","} and not pc.any(pc.match_substring(column, ".")).as_py():
                return pc.replace_substring(column, ",", ".").cast(pa.float64()).to_numpy()
        except pa.ArrowInvalid:
            pass  # Some cell is unusual.
        return self._parse_each(name, marks, lenient)

    def _parse_each(self, name: str, marks: set[str], lenient: bool) -> NDArray[np.float64]:
        codes, words = self.distinct(name)
        marks = decimal_marks(words) or (set() if lenient else marks)
        values = np.full(len(words), np.nan)
        for code, word in enumerate(words):
            found = readings(word)
            meant = {found[mark] for mark in marks if mark in found} or set(found.values())
            if len(meant) == 1 or (meant and lenient):
                values[code] = min(meant)
            elif word not in MISSING and not lenient and (codes == code).any():
                problem = (
                    f"{word!r} may be {min(meant):g} or {max(meant):g}. Save numbers with a decimal point "
                    "and no thousands separator."
                    if meant
                    else f"found {word!r:.40}, but a number is needed. Mend or remove the row."
                )
                raise self.error(int(np.argmax(codes == code)), name, problem)
        return values[codes]

    @cached_property
    def _marks(self) -> set[str]:
        return self.marks or marks_in(self.cells.columns)


@lru_cache(2**14)
def as_typed(cell: str) -> str:
    """Undo a spreadsheet's two ways to keep text from being taken for a number or a formula."""
    return canonical(re.sub(r"""^'(?=[\d=+\-@])|^="(.*)"$""", r"\1", cell)).replace("\xa0", " ")


def marks_in(columns: Iterable[pa.ChunkedArray]) -> set[str]:
    """Return the decimal marks that the first rows show beyond doubt."""
    cells = {cell for column in columns for cell in column[:_SAMPLE_ROWS].unique().to_pylist()}
    return decimal_marks(cell for cell in cells if isinstance(cell, str) and ("." in cell or "," in cell))


def _looks_grouped(column: pa.ChunkedArray) -> bool:
    """Tell if numbers run like 26, 659, 1.508: whole ones, and points that may part thousands."""
    dotted = column.filter(pc.match_substring(column, "."))
    grouped = pc.all(pc.match_substring_regex(dotted, r"^-?[1-9]\d{0,2}(\.\d{3})+$")).as_py()
    return bool(grouped and pc.any(pc.match_substring_regex(column, r"^[1-9]\d{1,2}$")).as_py())


def read_table(
    source: "Path | pd.DataFrame", required: Sequence[str] = (), *, expected: Collection[str] = ()
) -> Sheet:
    """Read a table that has the `required` columns.

    The header is the line that holds most of the `required` and `expected` names. Blank rows and columns
    are passed over. A DataFrame is taken as it is, so that commands and functions share their checks.
    """
    if isinstance(source, Path):
        sheet = parse_table(read_bytes(source), source, expected=[*required, *expected])
    else:
        columns = [
            pa.array(column.values if column.dtype.kind in "fiub" else column.astype("str"), from_pandas=True)
            for _, column in source.items()
        ]
        sheet = Sheet("The table", pa.table(columns, list(map(str, source.columns))), np.arange(len(source)))
    for name in required:
        sheet.require(name)
    return sheet


def parse_table(raw: bytes, path: Path, *, expected: Collection[str] = ()) -> Sheet:
    """Read a table from the contents of the file at `path`."""
    header, text = best_header(raw, path, expected)
    return split_sheet(text, header, path, workbook=raw.startswith(WORKBOOK))


def best_header(raw: bytes, path: Path, expected: Collection[str]) -> tuple[HeaderRow, bytes]:
    """Return the header that holds most of the `expected` names, and the text in which it stands."""
    require_text(raw, path)
    texts = worksheets(raw, path) if raw.startswith(WORKBOOK) else [as_utf8(raw, path)]
    return max(((find_header(text, expected, path), text) for text in texts), key=lambda each: each[0].score)


def split_sheet(text: bytes, header: HeaderRow, path: Path, *, workbook: bool = False) -> Sheet:
    """Return the rows below a header."""
    cells = split_rows(text, header, path)
    rows = header.first_row + np.arange(len(cells))
    sheet = Sheet(str(path), cells, rows, header.preamble, workbook or header.delimiter == ",")
    return sheet.where(~filler_rows(cells))
