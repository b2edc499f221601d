"""The factors that users and studies bring: from folders, dictionaries, functions, areas and Bubbles maps."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gazemix.analysis.dataset import FactorMap, FactorMaps, Fixations, MapSource
from gazemix.analysis.io.maps import checked_map, find_maps, read_map
from gazemix.protocols.changes import listed
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.geometry import Box
from gazemix.protocols.picture_files import is_picture
from gazemix.protocols.study.material import FREE_VIEWING
from gazemix.protocols.text import canonical, key
from gazemix.stimuli.masks import box_density
from gazemix.stimuli.pictures import load_picture, resize

if TYPE_CHECKING:
    from gazemix.analysis.report.study_map import StudyMap


def factor_maps(name: str, source: MapSource | FactorMaps, data: Fixations) -> FactorMaps:
    """Find a factor's map for each picture, and for each value of a condition where the source has a level for that."""
    if isinstance(source, FactorMaps):
        return source
    levels = _by_value(source, data)
    column, values = condition_of(f"The maps {name!r}", levels.keys() - {""}, data)
    found = {values.get(level, level): _by_picture(name, each, data) for level, each in levels.items()}
    for image, value in set(
        zip(data.table["image"], data.table[column] if column else [""] * len(data), strict=True)
    ):
        if image not in found.get(value, ()) and image not in found.get("", ()):
            where = f"{source}: the map" if isinstance(source, Path | str) else "The map"
            cure = (
                f"Add {value and value + '/'}{image}.npy, or an image of that name."
                if where != "The map"
                else "Add it."
            )
            raise GazemixError(
                f"{where} {name!r} is missing for the picture {image!r}{value and f' under {value!r}'}. {cure} "
                "A map of zeros says that a picture lacks the factor."
            )

    def load(image: str) -> dict[str, FactorMap]:
        seen, maps = data.pictures[image], {}
        for value, own in ((value, each[image]) for value, each in found.items() if image in each):
            given = own(load_picture(seen.source)) if callable(own) else own
            maps[value] = FactorMap(
                read_map(given, seen.size)
                if isinstance(given, Path)
                else checked_map(given, f"The map {name!r} of {image}", seen.size)
            )
        return maps

    return FactorMaps(
        load, column, files=[own for each in found.values() for own in each.values() if isinstance(own, Path)]
    )


def area_maps(name: str, data: Fixations) -> FactorMaps:
    """Return an area of interest as a factor, on the pictures that have it."""

    def load(image: str) -> dict[str, FactorMap]:
        masks = [
            shape.mask(data.pictures[image].size) for shape in data.areas.get(image, ()) if shape.name == name
        ]
        return {"": FactorMap(np.any(masks, axis=0).astype(np.float32))} if masks else {}

    return FactorMaps(load)


def target_maps(targets: Mapping[str, Mapping[str, Box]], column: str, data: Fixations) -> FactorMaps:
    """Return the search targets as a factor. Each is a box in shares of its picture, by a value of `column`."""

    def load(image: str) -> dict[str, FactorMap]:
        width, height = data.pictures[image].size
        return {
            value: FactorMap(box_density(box, (1, 1), (height, width)).astype(np.float32))
            for value, box in targets.get(image, {}).items()
        }

    return FactorMaps(load, column)


def semantic_maps(maps: "Sequence[StudyMap]", data: Fixations, free_viewing_map: str | None) -> FactorMaps:
    """Give each picture and question its classification map. One without evidence gives its reason instead."""

    def chosen(image: str, question: str) -> "list[StudyMap]":
        wanted = free_viewing_map if question == FREE_VIEWING else question
        return [each for each in maps if image in each.pictures and wanted in (None, each.question)]

    def load(image: str) -> dict[str, FactorMap]:
        found = {}
        for question in {FREE_VIEWING, *(each.question for each in maps)}:
            if evident := [each for each in chosen(image, question) if each.density is not None]:
                stacks = [np.concatenate([e.density[None], e.replicates]) for e in evident]  # type: ignore[index]
                mean = np.mean(
                    [[resize(plane, stacks[0].shape[:0:-1]) for plane in stack] for stack in stacks], axis=0
                )
                parts = tuple(each.question for each in evident) if question == FREE_VIEWING else ()
                found[question] = FactorMap(mean[0], mean[1:], parts)
        return found

    notes = {}
    for view in set(zip(data.table["image"], data.table["question"], strict=True)):
        if all(each.density is None for each in chosen(*view)):
            reasons = " ".join(dict.fromkeys(each.finding for each in chosen(*view)))
            notes[view] = reasons or "there are no Bubbles trials for this picture and question"
    return FactorMaps(load, "question", notes)


def _by_value(source: MapSource, data: Fixations) -> dict[str, MapSource]:
    """Split a source by the condition's values that its folders or keys name. The key "" serves all."""
    if isinstance(source, Path | str) and Path(source).is_dir():
        values = {
            key(value)
            for _, cells in data.table.select_dtypes(exclude="number").items()
            for value in cells.unique()
            if isinstance(value, str)
        }
        below = {
            canonical(path.name): path
            for path in sorted(Path(source).iterdir())
            if path.is_dir() and key(path.name) in values
        }
        return {"": source, **below}
    if not isinstance(source, Mapping):
        return {"": source}
    if all(isinstance(each, tuple) for each in source):
        return {
            str(v): {image: own for (image, value), own in source.items() if value == v} for _, v in source
        }
    nested = all(
        isinstance(each, Mapping) or callable(each) or (isinstance(each, Path | str) and Path(each).is_dir())
        for each in source.values()
    )
    return {str(value): each for value, each in source.items()} if nested else {"": source}


def condition_of(what: str, levels: Collection[str], data: Fixations) -> tuple[str | None, dict[str, str]]:
    """Return the column that has these values, and its spelling of each."""
    if not levels:
        return None, {}
    spellings = {
        column: {
            level: value
            for value in cells.dropna().unique()
            for level in levels
            if key(str(value)) == key(level)
        }
        for column, cells in data.table.select_dtypes(exclude=["number", "bool"])
        .drop(columns="image")
        .items()
    }
    best = max(map(len, spellings.values()))
    rivals = [column for column, found in spellings.items() if len(found) == best]
    if not best or any(not data.table[rivals[0]].equals(data.table[other]) for other in rivals[1:]):
        problem = f"they could be values of {' or '.join(rivals)}" if best else "no condition has such values"
        raise GazemixError(f"{what} are given for {listed(sorted(levels))}, but {problem}. Rename them.")
    return rivals[0], spellings[rivals[0]]


def _by_picture(name: str, source: MapSource, data: Fixations) -> Mapping[str, Any]:
    if isinstance(source, Path | str):
        return find_maps(Path(source))
    if isinstance(source, Mapping):
        names = {each: canonical(str(each)) for each in source}
        own = {
            each: Path(text).stem if text not in data.pictures and is_picture(Path(text)) else text
            for each, text in names.items()
        }
        return {
            own[each]: Path(values) if isinstance(values, str) else values for each, values in source.items()
        }
    if not callable(source):
        raise GazemixError(
            f"The map {name!r} must be a folder, a dictionary of arrays by picture, or a function."
        )
    return dict.fromkeys(data.pictures, source)
