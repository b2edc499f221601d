"""Pictures whose things are patches of colour at known places, and viewers who are drawn to them."""

from pathlib import Path

import numpy as np
import pandas as pd

from support.displays import save

SIZE, PPD = (400, 300), 12
PAINTS = {"face": (230, 170, 140), "text": (20, 20, 20), "cup": (40, 90, 200), "key": (220, 200, 30)}
_SIDES = {"face": (36, 44), "text": (80, 20), "cup": (30, 30), "key": (30, 16)}
_FACTORS = {"face": "faces", "text": "text", "cup": "objects", "key": "objects"}


def painted_scenes(folder, contents, seed=0):
    """Write a picture for each list of paints, by name. Return the table of their things."""
    rng, rows = np.random.default_rng(seed), []
    for image, paints in contents.items():
        picture = np.full((*SIZE[::-1], 3), 128, np.uint8)
        for name, cell in zip(paints, rng.permutation(12), strict=False):
            (width, height), (row, column) = _SIDES[name], divmod(cell, 4)
            left, top = 100 * column + 50 - width // 2, 100 * row + 50 - height // 2
            picture[top : top + height, left : left + width] = PAINTS[name]
            rows.append((image, _FACTORS[name], name, left, top, width, height))
        save(picture, Path(folder, f"{image}.png"))
    return pd.DataFrame(rows, columns=["image", "factor", "name", "left", "top", "width", "height"])


def drawn_gaze(things, pulls, rng, people=8, each=15, **columns):
    """Return fixations of which each name in `pulls` draws its share, and the name that drew each.

    Unlike the model, these viewers take all things of a name alike, look anywhere in a box, and miss it by 0.6°.
    The rest of their gaze is central.
    """
    parts = []
    for image, own in things.groupby("image"):
        count = people * each
        xy, cause = rng.normal(np.divide(SIZE, 2), np.divide(SIZE, 5), (count, 2)), np.full(count, "", object)
        chosen = rng.choice([*pulls, ""], count, p=[*pulls.values(), 1 - sum(pulls.values())])
        for name, boxes in own.groupby("name"):
            rows = np.flatnonzero(chosen == name)
            box = boxes[["left", "top", "width", "height"]].to_numpy()[
                rng.integers(len(boxes), size=len(rows))
            ]
            xy[rows] = rng.normal(box[:, :2] + box[:, 2:] * rng.random((len(rows), 2)), 0.6 * PPD)
            cause[rows] = name
        x, y = xy.clip(1, np.subtract(SIZE, 1)).T
        who = np.repeat([f"p{number}" for number in range(people)], each)
        parts.append(
            pd.DataFrame({"image": image, "participant": who, "x": x, "y": y, "cause": cause, **columns})
        )
    return pd.concat(parts, ignore_index=True)
