"""The fixations on a set of pictures, ready for scoring maps against them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazemix.analysis.io.fixations import read_fixations
from gazemix.analysis.io.maps import find_maps, read_map
from gazemix.analysis.mixture.grid import Grid
from gazemix.analysis.mixture.usable import FirstFixation, usable_fixations
from gazemix.analysis.saliency.filters import Map
from gazemix.analysis.saliency.metrics import Floats, Prediction, pixels
from gazemix.analysis.saliency.scoring import score_map
from gazemix.analysis.workers import in_threads
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.picture_files import find_pictures
from gazemix.protocols.progress import notify
from gazemix.protocols.resolution import require_ppd
from gazemix.stimuli.pictures import picture_size, resize

_MOST_NEGATIVES = 120_000  # Past this they are thinned, or the work would grow as the square of the pictures.
_NARROWEST_CENTRE = 0.05
_MOST_BEYOND_MAPS = 0.1


@dataclass(frozen=True)
class Viewings:
    """`fixations` has a row for each usable fixation. `sizes` gives each viewed picture's width and height."""

    fixations: pd.DataFrame
    files: Mapping[str, Path]
    sizes: dict[str, tuple[int, int]]
    ppd: float

    def on(self, image: str) -> Floats:
        """Return x and y of the fixations on a picture."""
        return self._xy[self._rows[image]]

    def participants(self, image: str) -> NDArray[np.intp]:
        """Number the participants of a picture's fixations from 0."""
        return pd.factorize(self.fixations["participant"].take(self._rows[image]))[0]

    def elsewhere(self, image: str) -> Floats:
        """Return the fixations on all other pictures, scaled to this one."""
        step = -(-len(self._xy) // _MOST_NEGATIVES)
        others = np.ones(len(self._xy), bool)
        others[self._rows[image]] = False
        scaled = self._xy[::step] * (self.sizes[image] / self._sizes[::step])
        return scaled.compress(others[::step], axis=0)

    def centre(self, size: tuple[int, int]) -> Map:
        """Return the baseline: a central Gaussian with the spread of all the fixations."""
        across, down = (
            np.exp(-0.5 * (((np.arange(side) + 0.5) / side - 0.5) / spread) ** 2).astype(np.float32)
            for side, spread in zip(size, self._spread, strict=True)
        )
        return np.outer(down, across)

    def score(
        self, image: str, values: NDArray, blur_deg: float = 1.0, radius_deg: float = 0.5
    ) -> dict[str, object]:
        """Score a map of any resolution, as a row of a table."""
        size, xy = self.sizes[image], self.on(image)
        scores = score_map(
            values if values.shape == size[::-1] else resize(values, size),
            xy,
            self.ppd,
            other_fixations=self.elsewhere(image),
            blur_deg=blur_deg,
            radius_deg=radius_deg,
        )
        over_centre = scores.information_gain - Prediction(self.centre(size)).information_gain(pixels(xy))
        return {"image": image, **asdict(scores), "information_gain_over_centre": over_centre}

    @cached_property
    def _rows(self) -> Mapping[str, NDArray[np.intp]]:
        return self.fixations.groupby("image").indices

    @cached_property
    def _xy(self) -> Floats:
        return np.ascontiguousarray(self.fixations[["x", "y"]], float)

    @cached_property
    def _sizes(self) -> Floats:
        return np.array([self.sizes[image] for image in self.fixations["image"]], float)

    @cached_property
    def _spread(self) -> Floats:
        return np.sqrt(np.square(self._xy / self._sizes - 0.5).mean(axis=0)).clip(_NARROWEST_CENTRE)


def read_viewings(
    table: Path,
    folder: Path,
    ppd: float,
    first: FirstFixation,
    screen: tuple[int, int] | None = None,
    *,
    of_maps: bool = False,
) -> Viewings:
    """Read a fixation table, and say what had to be left out.

    `folder` holds the pictures or, with `of_maps`, maps that are taken to have their pictures' sizes.
    """
    require_ppd(ppd)
    files = find_maps(folder) if of_maps else find_pictures(folder)
    fixations = read_fixations(table, files, screen=screen)
    sizes = {image: _size(files[image]) for image in fixations["image"].unique()}
    if of_maps:
        _require_full_size(fixations, sizes, folder)
    grids = {image: Grid(size, ppd) for image, size in sizes.items()}
    fixations, dropped = usable_fixations(fixations, grids, [], first, False, str(table))
    for reason, count in dropped.groupby("reason")["fixations"].sum().items():
        notify(f"Fixations left out ({reason}): {count:,}")
    return Viewings(fixations, files, {image: sizes[image] for image in sorted(set(fixations["image"]))}, ppd)


def score_folder(
    maps: Path, viewings: Viewings, blur_deg: float, radius_deg: float, workers: int | None
) -> pd.DataFrame:
    """Return a row of metrics for each picture."""
    files = find_maps(maps, viewings.sizes)

    def score(image: str) -> dict[str, object]:
        return viewings.score(image, read_map(files[image], viewings.sizes[image]), blur_deg, radius_deg)

    return pd.DataFrame(in_threads(score, list(viewings.sizes), "Scoring", workers))


def _require_full_size(fixations: pd.DataFrame, sizes: Mapping[str, tuple[int, int]], maps: Path) -> None:
    """Refuse maps that seem smaller than their pictures: their scores would look fine and be wrong."""
    beyond = (fixations[["x", "y"]] >= np.array([sizes[image] for image in fixations["image"]])).any(axis=1)
    if beyond.mean() > _MOST_BEYOND_MAPS and beyond.sum() >= 20:
        raise GazemixError(
            f"{maps}: {beyond.mean():.0%} of the fixations lie right of or below these maps, which may be smaller "
            "than their pictures. Give the pictures' folder as --images."
        )


def _size(path: Path) -> tuple[int, int]:
    if path.suffix.lower() != ".npy":
        return picture_size(path)
    height, width = read_map(path).shape
    return width, height
