"""A block's table of trials. Columns that are named like a trial's settings set them, and all others are conditions."""

import math
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from gazemix.protocols.errors import GazemixError, suggest
from gazemix.protocols.limits import MAX_TRIALS
from gazemix.protocols.picture_files import is_picture
from gazemix.protocols.study.material import Mistake
from gazemix.protocols.study.viewing import Block, View, Viewing
from gazemix.protocols.text import key

if TYPE_CHECKING:
    from gazemix.analysis.io.tables import Sheet

_BOX = ("target_left", "target_top", "target_right", "target_bottom")
_SYNONYMS = {
    "picture": ("image", "left_picture", "left_image", "stimulus", "file"),
    "second": ("right_picture", "right_image"),
    "cue_picture": ("cue_image",),
    "exposure_s": ("duration_s", "exposure", "duration"),
    "answer": ("right_answer", "correct_answer", "correct", "corrans"),
    "keys": ("key",),
}
_COLUMNS = {
    name: (name, *_SYNONYMS.get(name, ()))
    for name in (*View.model_fields, *_BOX, "block")
    if name not in ("conditions", "target_box", "row")
}
_NUMBERS = ("cue_s", "exposure_s", "deadline_s", "visit", *_BOX)
_PICTURES = ("picture", "second", "cue_picture")


def with_tables(viewing: Viewing, folder: Path, pictures: Collection[str]) -> Viewing:
    """Return the section with the rows of each block's table as its trials."""
    blocks: dict[str, Block] = {}
    tables: dict[str, list[tuple[str | None, View]]] = {}
    for name, block in viewing.blocks.items():
        if block.table is not None:
            path = folder / block.table.replace("\\", "/")
            if block.trials:
                raise Mistake(f"[viewing.blocks.{name}]", "give either `trials` or a `table`, not both.")
            if not path.resolve().is_relative_to(folder.resolve()):  # Its cells go into logs and exports.
                raise Mistake(f"[viewing.blocks.{name}] table", "put the table in the study's folder.")
            if block.table not in tables:
                users = [each for each, other in viewing.blocks.items() if other.table == block.table]
                tables[block.table] = list(_read_trials(path, users, viewing.groups, pictures))
            trials = tuple(view for owner, view in tables[block.table] if owner in (None, name))
            block = block.model_copy(update={"trials": trials})
        blocks[name] = block
    return viewing.model_copy(update={"blocks": blocks})


def _read_trials(
    path: Path, blocks: Collection[str], groups: Collection[str], pictures: Collection[str]
) -> Iterator[tuple[str | None, View]]:
    """Yield each row's trial, and the block that it is for if it says so."""
    from gazemix.analysis.io.tables import read_table

    sheet = read_table(path, expected=[each for names in _COLUMNS.values() for each in names])
    if len(sheet) > MAX_TRIALS:
        raise GazemixError(
            f"{path}: over the limit of {MAX_TRIALS:,} trials. Check that it is the right file."
        )
    columns = {name: found for name, names in _COLUMNS.items() if (found := sheet.find(*names))}
    conditions = {key(name): sheet.labels(name, missing=True) for name in _condition_columns(sheet, columns)}
    cells = {
        name: (sheet.numbers if name in _NUMBERS else sheet.labels if name == "task" else sheet.text)(
            column, missing=True
        ).tolist()
        for name, column in columns.items()
    }
    spellings = {name: _by_case(known) for name, known in (("block", blocks), ("group", groups))}
    spellings |= dict.fromkeys(_PICTURES, _by_case(pictures))
    for position, row in enumerate(sheet.rows.tolist()):
        values: dict[str, Any] = {
            name: own[position] for name, own in cells.items() if _filled(own[position])
        }
        for name in values.keys() & spellings.keys():
            if name in _PICTURES and values[name] not in pictures:
                file = PurePosixPath(values[name].replace("\\", "/"))
                values[name] = file.stem if is_picture(Path(file.name)) else file.name
            values[name] = spellings[name].get(values[name].casefold(), values[name])
        if (block := values.pop("block", None)) not in (None, *blocks):
            problem = f"no block named {block!r} has this table. {suggest(block, blocks)}"
            raise sheet.error(position, columns["block"], problem)
        if box := [values.pop(name) for name in _BOX if name in values]:
            if len(box) < len(_BOX):
                raise GazemixError(f"{path}, row {row}: a target needs all of {', '.join(_BOX)}.")
            values["target_box"] = box
        labels = {name: own[position] for name, own in conditions.items() if own[position]}
        try:
            yield block, View.model_validate(values | {"conditions": labels, "row": row})
        except ValidationError as error:
            name, message = str(error.errors()[0]["loc"][0]), error.errors()[0]["msg"]
            problem = message.removeprefix("Value error, ").replace(
                "Input", f"found {values.get(name)!r}, but it"
            )
            raise sheet.error(position, columns.get(name, _BOX[0]), problem.rstrip(".?") + ".") from None


def _condition_columns(sheet: "Sheet", columns: dict[str, str]) -> Iterator[str]:
    """Yield the other columns. One that is nearly a setting's name would be ignored as a setting, so it is refused."""
    if not columns.keys() & {"picture", "plugin"}:
        sheet.require("picture")
    absent = {spelling: name for name, names in _COLUMNS.items() if name not in columns for spelling in names}
    for column in dict.fromkeys(sheet.columns):
        if key(column) in map(key, columns.values()) or not key(column):
            continue
        if close := get_close_matches(key(column), absent, n=1, cutoff=0.83):
            raise GazemixError(
                f"{sheet.source}: the column {column!r} is nearly `{absent[close[0]]}`, a setting of a trial. Call "
                "it that (times are in seconds), or give it a clearly different name if it is a condition."
            )
        yield column


def _by_case(names: Collection[str]) -> dict[str, str]:
    """Map each name in small letters to its spelling, unless two differ in case alone."""
    folded = {name.casefold(): name for name in names}
    return folded if len(folded) == len(names) else {}


def _filled(cell: str | float) -> bool:
    """Tell whether a cell says something. R and spreadsheets have their own words for an empty one."""
    return (
        not math.isnan(cell)
        if isinstance(cell, float)
        else cell not in ("", "NA", "NaN", "n/a", "N/A", "#N/A")
    )
