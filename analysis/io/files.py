"""The bytes of a user's data file, unpacked and within the size limit."""

import gzip
import zlib
from pathlib import Path

from gazemix.protocols.errors import GazemixError
from gazemix.protocols.limits import MAX_DATA_FILE_BYTES, MAX_PACKING, require_file
from gazemix.protocols.text import decode

_PIECE_BYTES = 2**22
_KEPT_PIECES = 64  # A file that unpacks to more is measured before it is held in memory.
_ALWAYS_ALLOWED_BYTES = 2**25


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


def require_unpacked(path: Path, size_bytes: int, packed_bytes: int) -> None:
    """Refuse compressed data that unpack to more than any real data would."""
    if size_bytes > min(MAX_DATA_FILE_BYTES, max(_ALWAYS_ALLOWED_BYTES, MAX_PACKING * packed_bytes)):
        raise GazemixError(
            f"{path}: this unpacks to over the limit of {MAX_DATA_FILE_BYTES / 2**20:,.0f} MB, or of "
            f"{MAX_PACKING} times its size. Check that it is the right file, or split it."
        )


def as_utf8(raw: bytes, source: Path) -> bytes:
    """Return a text file as UTF-8 with no byte-order mark, and with each line ending in a line feed."""
    text = raw if raw.isascii() else decode(raw, source).lstrip("\ufeff").encode()
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text
