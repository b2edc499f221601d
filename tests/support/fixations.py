"""Pictures and fixation tables with planted weights."""

import numpy as np
import pandas as pd
from PIL import Image

from gazemix.analysis.dataset import SeenPicture
from gazemix.analysis.mixture.factors import picture_maps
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
