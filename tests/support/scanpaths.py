"""Different pictures of discs, and viewers whose saccades are not those of the fitted kernel."""

import cv2
import numpy as np
import pandas as pd

from gazemix.experiments.simulation.viewer import Interest, offers, scanpath
from support.fixations import PPD, SIZE, blob

FLAT, CENTRE = np.ones(SIZE[::-1]), blob(200, 150, 58)


def discs(count, rng):
    """Return pictures by name, each with four discs, and a map of where those are."""
    pictures, maps = {}, {}
    for number in range(count):
        picture, places = (
            rng.integers(118, 138, (*SIZE[::-1], 3), np.uint8),
            rng.uniform(40, np.subtract(SIZE, 40), (4, 2)),
        )
        for place in places.astype(int).tolist():
            cv2.circle(picture, place, 12, rng.choice([0, 255], 3).tolist(), -1)
        pictures[f"s{number:02}"], maps[f"s{number:02}"] = picture, sum(blob(*place, 12) for place in places)
    return pictures, maps


def view(maps, weights, rng, people=8, each=12, reach=1.0, prefix="p", **columns):
    """`maps` gives each picture's factors. `reach` scales the saccades."""
    tables, scale = [], PPD * reach
    for image, own in maps.items():
        small = [values[2::4, 2::4] for values in own]
        for person in range(people):
            shares = offers(Interest(small, weights, 0), each + 1, rng)
            path = scale * scanpath(
                complex(*SIZE) / 2 / scale, (shares.real * SIZE[0] + 1j * shares.imag * SIZE[1]) / scale, rng
            )
            tables.append(
                pd.DataFrame(
                    {
                        "image": image,
                        "participant": f"{prefix}{person}",
                        "index": range(each + 1),
                        "x": path.real,
                        "y": path.imag,
                    }
                )
            )
    return pd.concat(tables, ignore_index=True).assign(**columns)
