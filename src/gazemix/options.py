"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from gazemix.analysis.io.table_options import TableOptions
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.progress import notify

if TYPE_CHECKING:
    from gazemix.analysis.dataset import Fixations

Several = Annotated[list[str] | None, Parameter(consume_multiple=True)]
TableGroup = Annotated[TableOptions | None, Parameter(name="*", group="The table")]


def named_folders(maps: list[str] | None) -> dict[str, Path]:
    """Read the values of `--map NAME=DIR`."""
    folders: dict[str, Path] = {}
    for given in maps or []:
        name, _, folder = given.partition("=")
        if not name or not folder or name in folders:
            raise GazemixError(
                f"--map {given}: write NAME=DIR, with a name of its own, as in --map faces=maps/faces."
            )
        folders[name] = Path(folder).expanduser()
    return folders


def read_data(
    fixations: Path, images: Path, ppd: float | None, table: TableOptions | None, *, are_maps: bool = False
) -> "Fixations":
    """Read a command's fixations. With `are_maps`, `images` holds maps in their place."""
    from gazemix.analysis.io.fixations import load_fixations
    from gazemix.analysis.io.maps import blank_pictures
    from gazemix.protocols.picture_files import find_pictures

    pictures = blank_pictures(images) if are_maps else find_pictures(images)
    return load_fixations(fixations, pictures, ppd, table or TableOptions(), are_maps=are_maps)


def say_dropped(data: "Fixations") -> None:
    for reason, count in data.dropped["reason"].value_counts().items():
        notify(f"Fixations left out ({reason}): {count:,}")
