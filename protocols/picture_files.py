"""Which files of a folder are pictures, and the names that they go by."""

from collections.abc import Collection
from functools import cache
from pathlib import Path

from gazemix.protocols.errors import GazemixError
from gazemix.protocols.limits import MAX_PICTURES
from gazemix.protocols.text import canonical

PICTURE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".webp"})  # The usual ones.
# Pillow reads none of these. They are listed all the same, so that their use is refused by name.
_UNREADABLE = frozenset(
    {
        ".heic",
        ".heif",
        ".hif",
        ".jxl",
        ".svg",
        ".xcf",
        ".exr",
        ".dng",
        ".cr2",
        ".cr3",
        ".nef",
        ".arw",
        ".raf",
        ".orf",
    }
)
_NO_PICTURES = (
    "BUFR",
    "GRIB",
    "HDF5",
    "MPEG",
    "PDF",
    "IPTC",
)  # Pillow knows these formats, but not as pictures.


def is_picture(path: Path) -> bool:
    """Tell by its ending whether a file holds a picture."""
    suffix = path.suffix.lower()
    return suffix in PICTURE_SUFFIXES or suffix in _UNREADABLE or suffix in _readable()


def find_pictures(folder: Path, suffixes: Collection[str] | None = None) -> dict[str, Path]:
    """List a folder's pictures by name, in alphabetical order. Hidden files are passed over.

    Beside a picture in a usual format, one of the same name in another, such as its camera's original, is too.
    """
    if not folder.is_dir():
        raise GazemixError(f"{folder}: there is no such folder. Create it and put the pictures in it.")
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir(), key=_rarity):
        wanted = is_picture(path) if suffixes is None else path.suffix.lower() in suffixes
        if not wanted or path.name.startswith("."):
            continue
        first = found.setdefault(canonical(path.stem), path)
        if first != path and _rarity(first) == _rarity(path) < 2:
            raise GazemixError(f"{folder}: {first.name} and {path.name} share a name. Remove or rename one.")
        if len(found) > MAX_PICTURES:
            raise GazemixError(
                f"{folder}: more than {MAX_PICTURES:,} pictures. Split them over several folders."
            )
    return dict(sorted(found.items()))


def _rarity(path: Path) -> int:
    return 0 if path.suffix.lower() in PICTURE_SUFFIXES else 1 + (path.suffix.lower() in _UNREADABLE)


@cache
def _readable() -> set[str]:
    from PIL import Image

    return {suffix for suffix, kind in Image.registered_extensions().items() if kind not in _NO_PICTURES}
