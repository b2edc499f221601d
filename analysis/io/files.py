"""The bytes of a user's data file, unpacked and within the size limit, and what they are if not text."""

import codecs
import gzip
import io
import re
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa

from gazemix.protocols.errors import GazemixError
from gazemix.protocols.limits import MAX_DATA_FILE_BYTES, MAX_PACKING, require_file
from gazemix.protocols.text import decode

S = TypeVar("S")
T = TypeVar("T")
_MOST_THREADS = 8
_PIECE_BYTES = 2**22
_KEPT_PIECES = 64  # A file that unpacks to more is measured before it is held in memory.
_ALWAYS_ALLOWED_BYTES = 2**25
_FIRST_PIECE_BYTES = 2**16

_EXPORT = "Export its data as a table from the program that made it."
# What people give in place of a table, by its first bytes or its ending.
_OTHER_KINDS = (
    (rb"\x89HDF", "", "an HDF5 file. Of these, only PsychoPy's ioHub files are read, as recordings."),
    (rb"MATLAB \d", "", "a MATLAB file. Save its samples with writetable, and give that table."),
    (rb"", ".idf", "SMI's binary IDF. Give the Samples or Events text that the IDF Converter makes of it."),
    (rb"", ".pldata", "Pupil Labs' raw data. Export a surface from Pupil Player, and give its gaze."),
    (rb"", ".edat .edat2 .edat3", "E-Prime's table of responses. Gaze is in the .gazedata or the EDF."),
    (
        rb"(\xff\xfe)?\*\0?\*\0?\*\0? \0?H",
        "",
        "E-Prime's log of responses. Gaze is in the .gazedata or the EDF.",
    ),
    (rb"", ".psydat", "PsychoPy's own copy of the responses. Gaze is in the .hdf5 file beside it."),
    (rb"\x80[\x02-\x05]", "", "a Python pickle, which could run code. Save its samples as a CSV table."),
    (rb"\x93NUMPY", "", "a NumPy array. Save it as a CSV table."),
    (rb"XDF:", "", "a Lab Streaming Layer recording (XDF). Save its gaze stream as a CSV table."),
    (rb"0 {7}", ".edf", "an EDF in the European Data Format, for EEG. Give the eye tracker's file."),
    (rb"SR_RESEARCH", "", "an EyeLink recording, not a table."),
    (rb"\xd0\xcf\x11\xe0", "", "Excel's old format, or has a password. Save it as .xlsx or CSV."),
    (rb"PK\x03\x04", ".zip", "a zip archive. Unpack it, and give the files in it."),
    (rb"7z\xbc|Rar!|BZh\d|\xfd7zXZ", "", "an archive. Unpack it, and give the files in it."),
    (
        rb"PAR1|ARROW1|RD[XA]\d|X\n\0\0|\$FL[23]",
        "",
        "a Parquet, Arrow, R or SPSS file. Save it as a CSV table.",
    ),
    (rb"SQLite format", "", f"a database. {_EXPORT}"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8|II\*\0|RIFF|%PDF|....ftyp", "", "a picture, a film or a PDF, not data."),
    (rb"(\xef\xbb\xbf)?\s*<[?!a-zA-Z]", "", f"XML or a web page. {_EXPORT}"),
    (rb'{"type": ?"gaze"|{"ts":', "", "raw data from Tobii's glasses, which give no screen gaze."),
    (rb'(\xef\xbb\xbf)?[\[\s]*{\s*"', "", "JSON. Of this, only jsPsych's data with WebGazer are read."),
)
_BINARY = f"a binary file of an unknown kind, or a damaged one, and not a table. {_EXPORT}"


def read_bytes(path: Path) -> bytes:
    """Return a file's contents, unpacked if it is gzipped."""
    require_file(path)
    with path.open("rb") as file:
        if not file.peek(2).startswith(b"\x1f\x8b"):
            return path.read_bytes()
        unpacked, size = gzip.GzipFile(fileobj=file), 0
        pieces: list[bytes] = []
        try:
            while piece := unpacked.read(_PIECE_BYTES):
                require_unpacked(path, size := size + len(piece), file.tell())
                if len(pieces) < _KEPT_PIECES:
                    pieces.append(piece)
            if len(pieces) == _KEPT_PIECES:
                unpacked.seek(sum(map(len, pieces)))
            return b"".join([*pieces, unpacked.read()])
        except (OSError, EOFError, zlib.error) as error:
            raise GazemixError(
                f"{path}: this gzip file is cut or damaged ({error}). Copy it again."
            ) from None


def read_pieces(path: Path) -> Iterator[bytes]:
    """Yield a file's contents, unpacked, as a short piece and then long ones. Each ends with a whole row."""
    require_file(path)
    with path.open("rb") as file:
        yield from in_pieces(io.BytesIO(read_bytes(path)) if file.peek(2).startswith(b"\x1f\x8b") else file)


def in_pieces(file: io.BufferedIOBase) -> Iterator[bytes]:
    """Do the work of `read_pieces`. UTF-16 comes as UTF-8, so that its lines can be told apart."""
    start = file.read(_FIRST_PIECE_BYTES)
    file.seek(0)
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = io.TextIOWrapper(file, "utf-16", "replace")  # type: ignore[type-var]
        yield text.read(_FIRST_PIECE_BYTES).encode() + text.readline().encode()
        yield from iter(lambda: (text.read(_PIECE_BYTES) + text.readline()).encode(), b"")
        return
    size = _FIRST_PIECE_BYTES
    while piece := _whole_lines(file, size):
        if b'"' in piece:  # A quoted cell may hold line breaks.
            more, quotes = [piece], np.count_nonzero(np.frombuffer(piece, "u1") == ord('"'))
            while quotes % 2 and len(more) < 1000 and (line := file.readline()):
                more.append(line)
                quotes += line.count(b'"')
            piece = b"".join(more)
        yield piece
        size = _PIECE_BYTES


def _whole_lines(file: io.BufferedIOBase, size: int) -> bytes:
    """Read `size` bytes and the rest of the line. Looking for its end first spares a copy."""
    start = file.tell()
    file.seek(start + size)
    size += len(file.readline())
    file.seek(start)
    return file.read(size)


def parse_ahead(parse: Callable[[S], T], pieces: Iterable[S]) -> Iterator[tuple[S, T]]:
    """Yield each piece with what `parse` makes of it. A few are parsed at once, and no more are held in memory."""
    threads = min(pa.cpu_count(), _MOST_THREADS)
    with ThreadPoolExecutor(threads) as pool:
        started = ((piece, pool.submit(parse, piece)) for piece in pieces)
        waiting = deque(islice(started, threads + 1))
        while waiting:
            piece, future = waiting.popleft()
            waiting.extend(islice(started, 1))
            yield piece, future.result()


def require_text(start: bytes, path: Path) -> None:
    """Refuse a file that is no table by its first bytes, and say what it is."""
    for magic, endings, what in _OTHER_KINDS:
        if re.match(magic, start) and (not endings or path.suffix.lower() in endings.split()):
            raise GazemixError(f"{path}: this is {what}")
    if b"\0" in start[:4096] and not start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        if not any(start[1:200:2]) or not any(start[:200:2]):
            raise GazemixError(f"{path}: this is blank, or UTF-16 without its mark. Save it again as CSV.")
        if not start.startswith(b"PK\x03\x04"):
            raise GazemixError(f"{path}: this is {_BINARY}")


def require_unpacked(path: Path, size_bytes: int, packed_bytes: int) -> None:
    """Refuse compressed data that unpack to more than any real data would."""
    if size_bytes > min(MAX_DATA_FILE_BYTES, max(_ALWAYS_ALLOWED_BYTES, MAX_PACKING * packed_bytes)):
        raise GazemixError(
            f"{path}: this unpacks to over the limit of {MAX_DATA_FILE_BYTES / 2**20:,.0f} MB, or of "
            f"{MAX_PACKING} times its size. Check that it is the right file, or split it."
        )


def as_utf8(raw: bytes, source: Path) -> bytes:
    """Return a text file as UTF-8 with no byte-order mark, and with each line ending in a line feed."""
    try:
        text = raw if raw.isascii() else decode(raw, source).lstrip("\ufeff").encode()
    except GazemixError:
        raise GazemixError(f"{source}: this is {_BINARY}") from None
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
