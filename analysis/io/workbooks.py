"""An .xlsx workbook's sheets as tab-separated text, which is then read like any other table."""

import csv
import io
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

from gazemix.analysis.io.files import require_unpacked
from gazemix.protocols.errors import GazemixError

_ROW_BYTES = 32  # What a row counts for against the size limit, even if it is empty.


def worksheets(raw: bytes, path: Path) -> list[bytes]:
    """Return each visible worksheet."""
    from openpyxl import load_workbook

    texts, size = [], 0
    try:
        for part in zipfile.ZipFile(io.BytesIO(raw)).infolist():
            require_unpacked(path, part.file_size, part.compress_size)
        # The warnings concern styles and other parts that are not read.
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(io.BytesIO(raw), read_only=True, data_only=True)
            for worksheet in (each for each in book.worksheets if each.sheet_state == "visible"):
                worksheet.reset_dimensions()  # Some programs state them wrongly.
                text = io.StringIO()
                writer = csv.writer(text, delimiter="\t", lineterminator="\n")
                for row in worksheet.iter_rows():
                    cells = [_shown(cell) for cell in row]
                    # One far cell, or one long text that many cells refer to, takes little room in the file.
                    size += _ROW_BYTES + 4 * len(cells) + sum(map(len, cells))
                    require_unpacked(path, size, len(raw))
                    writer.writerow(cells)
                texts.append(text.getvalue().encode())
    except (GazemixError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets the errors of zip, XML and its own models through.
        raise GazemixError(
            f"{path}: this workbook cannot be read ({error}). Save it again as .xlsx."
        ) from None
    return texts or [b""]


def _shown(cell: Any) -> str:
    if cell.value is None:
        return ""
    if isinstance(cell.value, int) and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))  # An id that the sheet shows as 007.
    return " ".join(str(cell.value).splitlines())
