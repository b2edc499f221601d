"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
    return {
        name: Path(folder).expanduser()
        for name, folder in _named(maps, "--map", "DIR", "eyes=maps/eyes").items()
    }


def named_words(find: list[str] | None) -> dict[str, Any]:
    """Read the values of `--find NAME="words"`. `NAME/TASK="words"` gives the words for one value of a condition."""
    words: dict[str, Any] = {}
    for given, own in _named(find, "--find", '"words"', 'wheel="a steering wheel"').items():
        name, _, value = given.partition("/")
        if name in words and not (value and isinstance(words[name], dict)):
            raise GazemixError(
                f"--find {name} is given both for all trials and for some. Keep one of the two."
            )
        words[name] = {**words.get(name, {}), value: own} if value else own
    return words


def _named(values: list[str] | None, option: str, form: str, example: str) -> dict[str, str]:
    named: dict[str, str] = {}
    for given in values or []:
        name, _, value = given.partition("=")
        if not name or not value or name in named:
            raise GazemixError(
                f"{option} {given}: write NAME={form}, with a name of its own, as in {option} {example}."
            )
        named[name] = value
    return named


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
