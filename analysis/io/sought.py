"""The words of `--find`: the same for all, from a column of the table, or listed for each value of a condition."""

import re
from collections.abc import Mapping
from typing import Any

from gazemix.analysis.content.factors import Sought
from gazemix.analysis.content.things import checked_search
from gazemix.analysis.dataset import Fixations
from gazemix.analysis.io.conditions import NO_VALUE
from gazemix.analysis.io.factor_maps import condition_of
from gazemix.protocols.changes import listed
from gazemix.protocols.errors import GazemixError

_COLUMN = re.compile(r"\{([^{}]*)\}")


def sought(name: str, given: str | Mapping[Any, str], data: Fixations) -> Sought:
    """Work out the words for each picture, and for each value of a condition where they differ on a picture."""
    column, words = _by_value(name, given, data)
    found: dict[str, dict[str, str]] = {image: {} for image in data.pictures}
    values = data.table[column].astype("str") if column else [""] * len(data)
    views = set(zip(data.table["image"], values, strict=True))
    for image, value in sorted(view for view in views if view[1] in words):
        found[image][value] = checked_search(name, words[value])[1]
    if all(found[image].get(value) == next(iter(found[image].values()), None) for image, value in views):
        return Sought({image: dict(zip([""], own.values(), strict=False)) for image, own in found.items()})
    return Sought(found, column)


def _by_value(
    name: str, given: str | Mapping[Any, str], data: Fixations
) -> tuple[str | None, dict[str, str]]:
    if isinstance(given, Mapping):
        words = {str(value): said for value, said in given.items()}
        if words.keys() <= data.pictures.keys():
            return "image", words
        column, values = condition_of(f"The words for {name!r}", words, data)
        if unknown := words.keys() - values.keys():
            raise GazemixError(
                f"--find: {name!r} has words for {listed(sorted(unknown))}, which no {column} is."
            )
        return column, {values[value]: said for value, said in words.items()}
    if not (columns := _COLUMN.findall(checked_search(name, given)[1])):
        return None, {"": given}
    if len(columns) > 1:
        raise GazemixError(
            f"--find: the words for {name!r} may take one column. Join them into one in the table."
        )
    (column,) = data.columns(columns)
    start, _, end = _COLUMN.split(given)
    cells = {str(value) for value in data.table[column].dropna().unique()} - {"", NO_VALUE}
    return column, {value: f"{start}{value.replace('_', ' ')}{end}" for value in cells}
