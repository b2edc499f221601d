"""The table of things, and the folder in which it is kept with a record of what was searched for."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import count, takewhile
from pathlib import Path
from unicodedata import normalize

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from gazemix.analysis.content.things import CONTENT, CONTENT_FACTORS, PEOPLE, Search, Thing
from gazemix.analysis.io.boxes import Boxes
from gazemix.protocols.changes import file_hash
from gazemix.protocols.errors import GazemixError, suggest
from gazemix.protocols.text import key

TABLE, RECORD = "things.csv", "searched.json"
COLUMNS = ["image", "number", *Thing._fields[:-1]]
Size = tuple[int, int]
_SPELLINGS = {name.removesuffix("s"): name for name in CONTENT_FACTORS} | {"person": PEOPLE}
_RANGES = {
    "confidence": (0.001, 1),
    "prominence": (0.001, 1000),
    "focus_x": (0, 1),
    "focus_y": (0, 1),
    "number": (0, 1e9),
}
_MOST_BEYOND = 0.5  # The share of a box that may lie off its picture.


class Searched(BaseModel):
    """What one picture was searched for. The hashes are of the picture, and of the things drawn on its preview."""

    picture: str
    searches: list[Search] = []
    preview: str = ""


class Record(BaseModel):
    """The searches, whose tables cannot tell of one that found nothing, and the hash of each table as written."""

    pictures: dict[str, Searched] = {}
    tables: dict[str, str] = {}


@dataclass
class Kept:
    """The things in a folder. Those that are found after its table was corrected go into a further table."""

    record: Record = field(default_factory=Record)
    tables: dict[str, dict[str, list[Thing]]] = field(default_factory=dict)
    corrected: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)  # The tables that are still to be written.

    def on(self, image: str) -> list[Thing]:
        """Return a picture's things, from all tables."""
        return [thing for table in self.tables.values() for thing in table.get(image, ())]

    def lacks(self, image: str, searches: Collection[Search]) -> list[Search]:
        """Return the searches that are still to be made in a picture."""
        return [search for search in searches if search not in self.made(image)]

    def answers(self, image: str, searches: Collection[Search]) -> list[Thing]:
        """Return the things of some searches. A row that a user added goes with its factor."""
        factors, others = {factor for factor, _ in searches}, set(self.made(image)) - set(searches)
        sought = {factor for factor, _ in self.made(image)}
        return [
            thing
            for thing in self.on(image)
            if (thing.factor if thing.factor in sought | factors else CONTENT[0]) in factors
            and (thing.factor, thing.name) not in others
        ]

    def add(
        self, image: str, picture_hash: str, searches: Collection[Search], found: Sequence[Thing]
    ) -> None:
        """Number what some searches found, and put it into the first table that is as it was written."""
        table = next(name for name in map(_table_name, count(1)) if name not in self.corrected)
        numbers = count(max((thing.number for thing in self.on(image)), default=0) + 1)
        rows = self.tables.setdefault(table, {}).setdefault(image, [])
        rows += [thing._replace(number=next(numbers)) for thing in found]
        self.record.pictures.setdefault(image, Searched(picture=picture_hash)).searches += searches
        self.changed.add(table)

    def forget(self, image: str) -> None:
        """Remove a picture's things and searches."""
        del self.record.pictures[image]
        self.changed |= {name for name, table in self.tables.items() if table.pop(image, None)}

    def made(self, image: str) -> list[Search]:
        """Return the searches that were made in a picture."""
        return self.record.pictures[image].searches if image in self.record.pictures else []


def read_kept(source: Path | pd.DataFrame, sizes: Mapping[str, Size]) -> Kept:
    """Read a folder of things, or one table. `sizes` are the pictures that are wanted, whose boxes are checked."""
    if isinstance(source, pd.DataFrame):
        return Kept(Record(), {TABLE: read_things(source, sizes)}, {TABLE})
    folder = source if source.is_dir() else source.parent
    files = (
        [source] if source != folder and source != folder / TABLE else table_files(folder) or [folder / TABLE]
    )
    record = _read_record(folder / RECORD)
    tables = {file.name: read_things(file, sizes, record.pictures) for file in files}
    return Kept(
        record, tables, {file.name for file in files if file_hash(file) != record.tables.get(file.name)}
    )


def table_files(folder: Path) -> list[Path]:
    """List things.csv, things-2.csv and so on."""
    return list(takewhile(Path.is_file, (folder / _table_name(number) for number in count(1))))


def read_things(
    source: Path | pd.DataFrame, sizes: Mapping[str, Size], searched: Collection[str] = ()
) -> dict[str, list[Thing]]:
    """Return each picture's things. Where `searched` pictures are known, the table may list no others."""
    boxes = Boxes(source, ["factor"])
    spelled = {_plain(name): name for name in (*searched, *sizes)}
    known = {*searched, *sizes}
    boxes.images[:] = [name if name in known else spelled.get(_plain(name), name) for name in boxes.images]
    sheet, images = boxes.sheet, boxes.images
    for position, image in enumerate(images if searched or known.isdisjoint(images) else ()):
        if image not in known:
            raise sheet.error(position, "image", f"there is no picture {image!r}. {suggest(image, sizes)}")
    _require_on_pictures(boxes, sizes)
    factors = _factors(boxes)
    names = sheet.text("name", missing=True) if sheet.find("name") else factors
    measures = np.column_stack([_measure(boxes, column) for column in _RANGES]).tolist()
    things: dict[str, list[Thing]] = {}
    for image, factor, name, box, (*rest, number) in zip(
        images, factors, names, boxes.boxes.tolist(), measures, strict=True
    ):
        things.setdefault(image, []).append(
            Thing(factor, name or factor, *box, *rest)._replace(number=int(number))
        )
    return things


def things_table(things: Mapping[str, Sequence[Thing]]) -> pd.DataFrame:
    """Return a row for each thing."""
    rows = [(image, thing.number, *thing[:-1]) for image, own in things.items() for thing in own]
    return pd.DataFrame(rows, columns=COLUMNS)


def _plain(name: str) -> str:
    """A name that was typed or went through a spreadsheet may differ in case, or lack its leading zeros."""
    return name.casefold().lstrip("0")


def _table_name(number: int) -> str:
    return TABLE if number == 1 else f"things-{number}.csv"


def _read_record(path: Path) -> Record:
    try:
        return Record.model_validate_json(path.read_bytes()) if path.is_file() else Record()
    except ValidationError:
        raise GazemixError(
            f"{path}: this record of searches is damaged. Delete it. The table beside it is then taken as it is."
        ) from None


def _factors(boxes: Boxes) -> list[str]:
    """Return the factors as gazemix spells them. A name of the user's own is a further factor."""
    cells = boxes.sheet.labels("factor").tolist()
    spelled = {}
    for cell in dict.fromkeys(cells):
        spelled[cell] = _SPELLINGS.get(key(normalize("NFKC", cell)).removesuffix("s"), cell)
        near = get_close_matches(cell.casefold(), CONTENT_FACTORS, n=1, cutoff=0.82)
        if near and spelled[cell] not in CONTENT_FACTORS and near[0] not in cell.casefold():
            raise boxes.sheet.error(cells.index(cell), "factor", f"found {cell!r}. Did you mean {near[0]!r}?")
    return [spelled[cell] for cell in cells]


def _measure(boxes: Boxes, column: str) -> np.ndarray:
    """Return a column that may be left out, and whose cells may be empty."""
    sheet, (least, most) = boxes.sheet, _RANGES[column]
    values = sheet.numbers(column, missing=True) if sheet.find(column) else np.full(len(sheet), np.nan)
    if (wrong := (values < least) | (values > most)).any():
        problem = f"found {values[wrong][0]:g}, but it must lie from {least:g} to {most:g}. Mend it, or empty the cell."
        raise sheet.error(int(wrong.argmax()), column, problem)
    return np.nan_to_num(values, nan=Thing._field_defaults[column])


def _require_on_pictures(boxes: Boxes, sizes: Mapping[str, Size]) -> None:
    """Refuse boxes that were measured on a picture of another size, or in shares of it."""
    whole = np.reshape([sizes.get(image, (np.inf, np.inf)) for image in boxes.images], (-1, 2))
    starts, sides = boxes.boxes[:, :2], boxes.boxes[:, 2:]
    shown = (starts + sides).clip(0, whole) - starts.clip(0, whole)
    if (wrong := (shown < (1 - _MOST_BEYOND) * sides) | (sides < 1)).any():
        position, axis = np.argwhere(wrong)[0]
        problem = (
            "is under a pixel"
            if sides[position, axis] < 1
            else "lies off its {:g} x {:g} picture".format(*whole[position])
        )
        raise boxes.sheet.error(
            position,
            ("left", "top")[axis],
            f"this box {problem}. Give pixels of the picture's file, from its top left.",
        )
