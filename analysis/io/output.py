"""The one writer of results: whole or not at all, never over a user's file, and with text kept as text.

Beside its files, each command keeps a hidden list of their names and hashes. That is how it knows its own.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gazemix.protocols.changes import file_hash, listed
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.folders import scratch_folder
from gazemix.protocols.text import file_stem

if TYPE_CHECKING:
    import pandas as pd

Listing = Mapping[str, set[str]]  # The hashes that each file may have. Release 0.1.0 listed none, as "".
# What a spreadsheet would run as a formula. A signed number is harmless.
_FORMULA = r"^(?![+-]?\d+(?:\.\d+)?$)(?=\s*[=+\-@]|[\t\r])"


@contextmanager
def staged(
    out: Path,
    owner: str,
    *,
    inputs: Iterable[object] = (),
    expected: Iterable[str] = (),
    editable: Collection[str] = (),
    earlier: Collection[str] = (),
    sweep: bool = True,
) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `out` only if the block succeeds.

    A file is replaced only if `owner` wrote it and it is unchanged since. Any other that is in the way is refused.

    Parameters
    ----------
    owner
        The command's name.
    inputs
        The files that are being read. They are neither replaced nor removed. What is no path is passed over.
    expected
        Names that will be written, so that a refusal can come before the work.
    editable
        Names of files that users are meant to edit. An edited one is kept in place of the new one.
    earlier
        Names that release 0.1.0 wrote without listing them. They count as the owner's until it has a list.
    sweep
        Remove what the owner's last run wrote and this one did not, so that no old result passes for a new one.
    """
    home = next(folder for folder in (out.absolute(), *out.absolute().parents) if folder.exists())
    if not home.is_dir():
        raise GazemixError(f"{home}: this is a file, but a folder is needed. Choose another name.")
    read = {_identity(Path(path)) for path in inputs if isinstance(path, Path | str) and Path(path).is_file()}
    _require_room(out, _read_listing(out, owner, earlier), dict.fromkeys(expected, ""), read)
    with scratch_folder(home) as scratch:
        (stage := scratch / "files").mkdir()
        yield stage
        before = _read_listing(out, owner, earlier)
        fresh = {p.relative_to(stage).as_posix(): file_hash(p) for p in stage.rglob("*") if p.is_file()}
        edited = [n for n in editable if n in before and (out / n).exists() and not _is_own(out, n, before)]
        fresh = {name: digest for name, digest in fresh.items() if name not in edited}
        unchanged = _require_room(out, before, fresh, read)
        out.mkdir(parents=True, exist_ok=True)
        # Should the run be killed from here on, the old files and the new ones are both known as its own.
        meanwhile = {name: before.get(name, set()) | {digest} for name, digest in fresh.items()}
        _write_listing(out, owner, {**before, **meanwhile}, scratch)
        for name in sorted(fresh.keys() - unchanged):
            (out / name).parent.mkdir(parents=True, exist_ok=True)
            (stage / name).replace(out / name)
        kept = {name: hashes for name, hashes in before.items() if name in edited or not sweep}
        for name in before.keys() - fresh.keys() - kept.keys():
            if _is_own(out, name, before) and _identity(out / name) not in read:
                _remove(out, name)
        _write_listing(out, owner, kept | {name: {digest} for name, digest in fresh.items()}, scratch)


@contextmanager
def staged_file(out: Path, owner: str, *, inputs: Iterable[object] = ()) -> Iterator[Path]:
    """Like `staged`, for a single file. Yield the path at which to write it."""
    own = file_stem(owner, out.name)  # A list for each file, since a batch may write many side by side.
    with staged(out.parent, own, inputs=inputs, expected=[out.name]) as stage:
        yield stage / out.name


def owned_files(out: Path, owner: str) -> list[Path]:
    """Return the files that `owner` last wrote in `out`."""
    return [out / name for name in _read_listing(out, owner)]


def _require_room(
    out: Path, before: Listing, fresh: Mapping[str, str], read: set[tuple[int, int]]
) -> set[str]:
    """Refuse to write over anything but the owner's files. Return those that already have the new contents."""
    foreign, unchanged = [], set()
    for name, digest in fresh.items():
        if not (obstacle := _link_or_file_above(out, name)) and not (out / name).exists():
            continue
        if not obstacle and _identity(out / name) in read:
            raise GazemixError(f"{out / name} is an input, and would be replaced. Write somewhere else.")
        if digest and not obstacle and (out / name).is_file() and file_hash(out / name) == digest:
            unchanged.add(name)
        elif _is_own(out, name, {name: before.get(name, set()) | {digest or "unknown"}}):
            # On Windows a table that is open in a spreadsheet is locked. Find out before anything moves.
            os.close(os.open(out / name, os.O_WRONLY))
        else:
            foreign.append(str(obstacle or out / name))
    if foreign:
        raise GazemixError(
            f"{listed(dict.fromkeys(foreign), 4)}: in the way, and not as this command wrote it. Nothing was "
            "changed. Move it away, or write somewhere else."
        )
    return unchanged


def _is_own(out: Path, name: str, listing: Listing) -> bool:
    """Tell if a file is as it was written. A power cut can leave it empty."""
    path, hashes = out / name, listing.get(name, set())
    if not hashes or _link_or_file_above(out, name) or not path.is_file():
        return False
    return "" in hashes or not path.stat().st_size or file_hash(path) in hashes


def _link_or_file_above(out: Path, name: str) -> Path | None:
    """Return what keeps `name` from being a plain file below `out`. A link could lead anywhere."""
    folders = [out / folder for folder in Path(name).parents[:-1]]
    return next((p for p in (*folders, out / name) if p.is_symlink() or (p in folders and p.is_file())), None)


def _identity(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_dev, status.st_ino or hash(path.resolve())  # Some network drives number no files.


def _remove(out: Path, name: str) -> None:
    (out / name).unlink()
    with suppress(OSError):  # Up to the first folder that holds something else.
        for folder in Path(name).parents[:-1]:
            (out / folder).rmdir()


def _read_listing(out: Path, owner: str, earlier: Collection[str] = ()) -> Listing:
    """A list that came with someone else's study may name any path, so only those below `out` count."""
    file, listing = out / f".{owner}-files", defaultdict(set)
    text = file.read_text("utf-8", "replace") if file.is_file() else "\n".join(earlier)
    for line in text.split("\n"):
        name, _, digest = line.partition("\t")
        if name and "\0" not in name and not Path(name).anchor and ".." not in Path(name).parts:
            listing[name].add(digest)
    return dict(listing)


def _write_listing(out: Path, owner: str, listing: Listing, scratch: Path) -> None:
    lines = sorted(f"{name}\t{digest}\n" for name, hashes in listing.items() for digest in hashes)
    (draft := scratch / "listing").write_text("".join(lines), "utf-8", "replace")
    draft.replace(out / f".{owner}-files")


def write_csv(table: "pd.DataFrame", path: Path, digits: int | None = None) -> None:
    """Write a table as UTF-8, to `digits` significant digits."""
    path.parent.mkdir(parents=True, exist_ok=True)
    safe = as_text(table)
    for place, (_, column) in enumerate(safe.items()):
        if digits and column.dtype in (
            "float64",
            "float32",
        ):  # Several times quicker than pandas' `float_format`.
            safe.isetitem(
                place, [f"{value:.{digits}g}" if value == value else "" for value in column.tolist()]
            )
    safe.to_csv(path, index=False, lineterminator="\n")


def as_text(table: "pd.DataFrame") -> "pd.DataFrame":
    """Put an apostrophe before each cell and heading that a spreadsheet would run as a formula."""
    import pandas as pd

    safe = table.copy()
    for name, column in table.items():
        if not pd.api.types.is_numeric_dtype(column):
            safe[name] = column.astype("category").map(_guarded, na_action="ignore")
    safe.columns = [_guarded(name) for name in table.columns]
    return safe


def _guarded(value: object) -> str:
    return re.sub(_FORMULA, "'", str(value))
