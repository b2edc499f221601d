"""The things of an analysis as its factors, as its areas of interest, and as shares of gaze and of the pictures."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd

from gazemix.analysis.content.maps import PULL, Owners, Pull, thing_map
from gazemix.analysis.content.things import CONTENT_FACTORS, SAME_THING, Thing, corners_of, overlaps
from gazemix.analysis.dataset import FactorMap, FactorMaps, SeenPicture, split
from gazemix.analysis.gaze.areas import Shape
from gazemix.analysis.gaze.density import Density
from gazemix.analysis.gaze.trace import Flags, Floats

MARGIN_DEG = (
    0.5  # An area of interest is this much wider than its box on each side, for the error of eye and tracker.
)
ELSEWHERE = "elsewhere"
SHARES = ["factor", "pictures", "things", "fixations", "area", "ratio"]
_LEAST_PULL = 1e-3  # Less is left only of a thing that a face or text covers whole.
_MEASURES = ["number", "factor", "name", "looked", "count", "dwell_ms", "first_entry_ms"]


@dataclass(frozen=True)
class Sought:
    """A factor from words. `words` has them by picture, and then by the value of `column`, or by "" without one."""

    words: Mapping[str, Mapping[str, str]]
    column: str | None = None


@dataclass(frozen=True)
class Yardstick:
    """The learned model's map of each picture, and whether it was trained on any of them."""

    map_of: Callable[[str], Density]
    has_seen: bool


@dataclass(frozen=True)
class Content:
    """Each picture's `things`, in the pixels of its fixations.

    `general` tells whether the content factors were asked for, and `corrected` whether a user has had a hand in the
    table. `folder` is where that is kept.
    """

    things: Mapping[str, Sequence[Thing]]
    pictures: Mapping[str, SeenPicture]
    sought: Mapping[str, Sought]
    general: bool = True
    corrected: bool = False
    folder: Path | None = None
    pull: Pull = PULL
    yardstick: Callable[[], Yardstick | None] = lambda: None

    @cached_property
    def factors(self) -> list[str]:
        """The content factors, any of the user's own that the table names, and those from words."""
        own = sorted(
            {thing.factor for things in self.things.values() for thing in things} - self.sought.keys()
        )
        return list(dict.fromkeys([*CONTENT_FACTORS * self.general, *own, *self.sought]))

    def of(self, image: str, factor: str) -> dict[str, list[Thing]]:
        """Return the things that make a factor's maps on a picture, by the condition's value."""
        own = [thing for thing in self._distinct[image] if thing.factor == factor]
        words = self.sought[factor].words.get(image, {}) if factor in self.sought else {"": ""}
        found = {
            value: [thing for thing in own if thing.name == said or thing.name not in words.values()]
            for value, said in words.items()
        }
        return {value: things for value, things in found.items() if things}

    def sources(self) -> dict[str, FactorMaps]:
        """Return each factor's maps."""
        return {
            name: FactorMaps(
                partial(self._maps, name),
                column := self._column(name),
                {}
                if column
                else {(image, ""): "none was found" for image in self.things if not self.of(image, name)},
                scaled=True,
            )
            for name in self.factors
        }

    def areas(self) -> dict[str, list[Shape]]:
        """Return each picture's areas of interest: one for each factor, of all its things."""
        return {image: shapes for image in self.things if (shapes := self._shapes(image))}

    def shares(self, fixations: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
        """Return the share of the fixations that lie on each factor's things, and of the pictures that these cover.

        The pictures count by their fixations, so the ratio would be 1 if gaze fell anywhere alike.
        """
        hits, cover = np.zeros((2, len(fixations), len(self.factors) + 1))
        counts: dict[tuple[str, str], int] = {}
        for image, rows, shapes, (u, v) in self._views(fixations):
            cells = self.pictures[image].grid.cells
            masks = {shape.name: shape.mask(cells) for shape in shapes}
            for shape in shapes:
                column = self.factors.index(shape.name)
                hits[rows, column], cover[rows, column] = shape.holds(u, v), masks[shape.name].mean()
                counts[image, shape.name] = sum(
                    t.factor == shape.name and not t.faint for t in self._distinct[image]
                )
            cover[rows, -1] = 1 - np.any([np.zeros(cells[::-1], bool), *masks.values()], axis=0).mean()
        hits[:, -1] = ~hits.any(axis=1)
        table = []
        for labels, rows in split(fixations, by):
            images = fixations["image"].take(rows).unique()
            for name, share, area in zip(
                [*self.factors, ELSEWHERE], hits[rows].mean(0), cover[rows].mean(0), strict=True
            ):
                numbers = [counts[image, name] for image in images if (image, name) in counts]
                sizes = (None, None) if name == ELSEWHERE else (len(numbers), sum(numbers))
                table.append((*labels.values(), name, *sizes, share, area, share / area if area else np.nan))
        return pd.DataFrame(table, columns=[*by, *SHARES]).astype({"pictures": "Int64", "things": "Int64"})

    def measures(self, fixations: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
        """Return, for each single thing, the share of trials that looked at it, and their mean measures."""
        trials = (
            fixations.groupby([name for name in ("participant", "trial") if name in fixations])
            .ngroup()
            .to_numpy()
        )
        durations, onsets = fixations.reindex(columns=["duration_ms", "onset_ms"]).to_numpy(float).T
        xy, table = fixations[["x", "y"]].to_numpy(), []
        columns = list(dict.fromkeys(["image", *by, *self._columns]))
        for labels, rows in split(fixations, columns):
            count = len(set(trials[rows]))
            for owners in self._owners(labels["image"], labels):
                found = owners(*xy[rows].T)
                for position, thing in enumerate(owners.things):
                    own = rows[found == position]
                    firsts = own[np.unique(trials[own], return_index=True)[1]]
                    means = np.array([len(firsts), len(own), np.nansum(durations[own])]) / count
                    entry = onsets[firsts].mean() if len(own) else np.nan
                    table.append((*labels.values(), thing.number, thing.factor, thing.name, *means, entry))
        measured = pd.DataFrame(
            table, columns=[*columns, *(f"thing_{n}" if n in columns else n for n in _MEASURES)]
        )
        return measured if "duration_ms" in fixations else measured.assign(dwell_ms=np.nan)

    def _column(self, factor: str) -> str | None:
        return self.sought[factor].column if factor in self.sought else None

    @property
    def _columns(self) -> list[str]:
        return sorted({each.column for each in self.sought.values() if each.column})

    @cached_property
    def _distinct(self) -> dict[str, list[Thing]]:
        """Each picture's things, without those that were also found by the user's words, which have the first claim."""
        distinct = {}
        for image, things in self.things.items():
            boxes, named = (
                corners_of(things),
                np.array([thing.factor in self.sought for thing in things], bool),
            )
            kept = named | (overlaps(boxes, boxes[named]) <= SAME_THING).all(axis=1)
            distinct[image] = [thing for thing, keep in zip(things, kept, strict=True) if keep]
        return distinct

    def _maps(self, factor: str, image: str) -> dict[str, FactorMap]:
        found = {}
        for value, things in self.of(image, factor).items():
            values = thing_map(things, self._distinct[image], self.pictures[image].grid, self.pull)
            if (amount := float(values.sum())) > _LEAST_PULL:
                found[value] = FactorMap(values, amount=amount**self.pull.amount)
        return found

    def _definite(self, image: str) -> list[Thing]:
        """Return the things of the content that count as areas."""
        return [
            thing for thing in self._distinct[image] if thing.factor not in self.sought and not thing.faint
        ]

    def _owners(self, image: str, labels: Mapping[str, str]) -> list[Owners]:
        """Divide a picture among its content, and again among the things of each factor from words."""
        groups = [self._definite(image)]
        for name, each in self.sought.items():
            groups.append(self.of(image, name).get(labels[each.column] if each.column else "", []))
        return [Owners(things, MARGIN_DEG * self.pictures[image].ppd) for things in groups if things]

    def _shapes(self, image: str) -> list[Shape]:
        size, margin = self.pictures[image].size, MARGIN_DEG * self.pictures[image].ppd
        content = Owners(self._definite(image), margin)
        return [
            Shape(
                name,
                partial(_holds, Owners(things, margin) if name in self.sought else content, name, size),
                (column, value) if (column := self._column(name)) else None,
            )
            for name in self.factors
            for value, things in self.of(image, name).items()
            if not all(thing.faint for thing in things)
        ]

    def _views(self, fixations: pd.DataFrame) -> Iterator[tuple[str, np.ndarray, list[Shape], Floats]]:
        """Yield the fixations that have the same areas: their picture, rows, areas and places in shares."""
        xy = fixations[["x", "y"]].to_numpy()
        for labels, rows in split(fixations, ["image", *self._columns]):
            image = labels["image"]
            shapes = [shape for shape in self._shapes(image) if shape.serves(labels)]
            yield image, rows, shapes, (xy[rows] / self.pictures[image].size).T


def _holds(owners: Owners, factor: str, size: tuple[int, int], u: Floats, v: Floats) -> Flags:
    return np.array([*(thing.factor == factor for thing in owners.things), False])[
        owners(u * size[0], v * size[1])
    ]
