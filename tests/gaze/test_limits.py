"""Files that would fill the memory are refused, in a process with a cap on memory and time."""

import gzip
import io
import subprocess
import sys
import zipfile

import pytest
from openpyxl import Workbook

from gazemix import GazemixError
from gazemix.analysis.io import files

_CAPPED = """
import resource, sys
from gazemix import GazemixError, read_gaze
import openpyxl
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**29, -1))
resource.setrlimit(resource.RLIMIT_CPU, (30, -1))
for path in sys.argv[1:]:
    try:
        read_gaze(path)
    except GazemixError as error:
        print(error)
"""


def workbook(path, rows, stated_bytes=None):
    """Write a workbook with these rows of XML."""
    book = Workbook()
    book.active["A1"] = "t_ms"
    book.save(plain := io.BytesIO())
    with zipfile.ZipFile(plain) as parts, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as packed:
        for name in parts.namelist():
            packed.writestr(name, parts.read(name).replace(b"</sheetData>", rows.encode() + b"</sheetData>"))
        if stated_bytes:
            packed.getinfo("xl/worksheets/sheet1.xml").file_size = stated_bytes


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory as Linux does")
def test_small_files_that_unpack_to_gigabytes(tmp_path):
    (tmp_path / "a.asc.gz").write_bytes(gzip.compress(b"1\t2.0\t3.0\t4.0\n" * 2**20) * 400)
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(b"t_ms,x,y" + b"\n" * 2**24))
    (tmp_path / "c.csv").write_text(",".join(["t_ms,x,y", *(f"c{i}" for i in range(5000))]) + "\n1" * 2**19)
    workbook(tmp_path / "d.xlsx", "<row/>" * 2**23)
    workbook(tmp_path / "e.xlsx", "", 3 * 2**30)
    workbook(tmp_path / "f.xlsx", '<row><c r="XFD1"><v>1</v></c></row>' * 10**5)
    workbook(tmp_path / "g.xlsx", '<row r="2000000000"><c><v>1</v></c></row>')
    with (tmp_path / "h.asc").open("wb") as sparse:
        sparse.truncate(3 * 2**30)
    paths = sorted(tmp_path.iterdir())
    done = subprocess.run([sys.executable, "-c", _CAPPED, *paths], capture_output=True, text=True, check=True)
    for path, line in zip(paths, done.stdout.splitlines(), strict=True):
        assert line.startswith(str(path))
        assert "over the limit" in line or "nearly all empty" in line


def test_a_large_gzip_file_is_measured_and_then_read_whole(tmp_path, monkeypatch):
    content = bytes(range(256)) * 40
    (path := tmp_path / "a.gz").write_bytes(gzip.compress(content))
    monkeypatch.setattr(files, "_PIECE_BYTES", 100)
    assert files.read_bytes(path) == content
    monkeypatch.setattr(files, "MAX_DATA_FILE_BYTES", 10_000)
    with pytest.raises(GazemixError, match="over the limit"):
        files.read_bytes(path)
