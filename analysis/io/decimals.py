"""Numbers as they are written in different countries."""

import re
from collections.abc import Iterable

_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?P<group>[., '’])\d{3}((?P=group)\d{3})*((?!(?P=group))[.,]\d*)?")
_SPELLING = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{NO-BREAK SPACE}": " ", "\N{NARROW NO-BREAK SPACE}": " "}
)
_ONES = str.maketrans("0123456789", "1" * 10)


def readings(cell: str) -> dict[str, float]:
    """Return what a cell means under each decimal mark that makes it a number.

    "1,5" has one reading, "12" two that agree, "1,234" two that differ, and a word none.
    """
    cell = cell.translate(_SPELLING).removeprefix("'")
    found = {}
    if _PLAIN.fullmatch(cell):
        value = float(cell.replace(",", "."))
        found = {mark: value for mark, other in (".,", ",.") if other not in cell}
    if grouped := _GROUPED.fullmatch(cell):
        digits = cell.replace(grouped["group"], "")
        for mark, other in (".,", ",."):
            if mark != grouped["group"] and other not in digits:
                found[mark] = float(digits.replace(",", "."))
    return found


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Return the decimal marks that some cell shows beyond doubt."""
    # Cells of one shape read alike. Of their digits, only a leading zero matters.
    shapes = {cell[:2] + cell[2:].translate(_ONES) for cell in cells}
    return {mark for cell in shapes if len(found := readings(cell)) == 1 for mark in found}
