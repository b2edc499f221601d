"""Pictures and fixation tables with planted weights."""

import numpy as np
import pandas as pd
from PIL import Image

from gazemix.analysis.dataset import SeenPicture
from gazemix.analysis.mixture.factors import picture_maps
from gazemix.analysis.mixture.weights import Sample, Units
from gazemix.protocols.study.mixture import Mixture
from gazemix.stimuli.scenes import draw_scene

SIZE = (400, 300)
PPD = 14.0


def blob(x, y, sd, size=SIZE):
    across, down = np.arange(size[0]) + 0.5, np.arange(size[1])[:, None] + 0.5
    return np.exp(-((across - x) ** 2 + (down - y) ** 2) / (2 * sd**2))


def draw_points(density, count, rng):
    cells = rng.choice(density.size, count, p=density.ravel() / density.sum())
    return np.column_stack(np.unravel_index(cells, density.shape)[::-1]) + rng.random((count, 2))


def planted(maps, weights, rng, people=10, each=60, image="car", prefix="p", **columns):
    density = sum(weight * values / values.sum() for values, weight in zip(maps, weights, strict=True))
    x, y = draw_points(density, people * each, rng).T
    who = np.repeat([f"{prefix}{number}" for number in range(people)], each)
    return pd.DataFrame({"image": image, "participant": who, "x": x, "y": y, **columns})


def write_pictures(folder, names=("car",)):
    folder.mkdir(parents=True, exist_ok=True)
    picture = draw_scene("hatchback-standard").resize(SIZE, Image.Resampling.BOX)
    for name in names:
        picture.save(folder / f"{name}.png")
    return folder


def by_factor(weights, column="weight"):
    return weights.set_index("factor")[column]


def built_in_maps(picture, ppd=PPD):
    seen = SeenPicture(np.asarray(picture), np.shape(picture)[1::-1], ppd)
    return picture_maps(Mixture(), seen).factors(seen.grid, Mixture())


class Population:
    """People whose own weights scatter around `mean`, as a Dirichlet distribution.

    The higher the `concentration`, the more alike they are: a weight w has the standard deviation
    sqrt(w (1 - w) / (concentration + 1)). The `maps` share one grid.
    """

    def __init__(self, maps, mean, concentration):
        cells = np.column_stack([density.ravel() for density in maps]).astype(np.float64)
        self._densities = cells / cells.mean(axis=0)
        self._cumulative = np.cumsum(cells / cells.sum(axis=0), axis=0)[:-1].T.copy()
        self._alpha = concentration * np.asarray(mean)

    def people(self, count, rng):
        """Draw participants x factors of weights."""
        return rng.dirichlet(self._alpha, count)

    def look(self, people, fixations, rng):
        """Draw about `fixations` fixations from each participant."""
        counts = rng.multinomial(rng.poisson(fixations, len(people)) + 1, people)
        cells = [
            np.searchsorted(c, rng.random(n))
            for c, n in zip(self._cumulative, counts.sum(axis=0), strict=True)
        ]
        who = np.concatenate([np.repeat(np.arange(len(people)), column) for column in counts.T])
        return Sample(self._densities[np.concatenate(cells)], Units(who, 0 * who, np.ones(len(who))))
