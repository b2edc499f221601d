"""Make the worked example of docs/content.md: its photographs, its simulated gaze and its pictures.

    python scripts/draw_content_example.py FOLDER

It needs the `learned` extra, and scikit-image for the photographs, which are in the public domain.
"""

import shutil
from pathlib import Path

import cyclopts
import numpy as np
import pandas as pd
import skimage.data
from PIL import Image, ImageDraw, ImageFont

import gazemix
from gazemix.analysis.plot import overlays
from gazemix.stimuli.pictures import load_picture

_IMAGES = Path(__file__).parents[1] / "docs" / "images"
_PPD, _VIEWERS, _FIXATIONS = 20, 12, 10
# Where the simulated viewers look in each photograph: x, y and spread in pixels, and the share of their gaze.
_LOOKS = {
    "astronaut": [(225, 118, 14, 0.45), (420, 110, 30, 0.15), (305, 353, 12, 0.1), (380, 430, 35, 0.1)],
    "coffee": [(290, 140, 35, 0.35), (360, 280, 20, 0.15), (90, 360, 14, 0.3)],
}


def main(folder: Path, /) -> None:
    """Write the example's input and results in `folder`, and its pictures among the manual's."""
    (folder / "scenes").mkdir(parents=True, exist_ok=True)
    rng, parts, count = np.random.default_rng(0), [], _VIEWERS * _FIXATIONS
    for name, looks in _LOOKS.items():
        picture = Image.fromarray(getattr(skimage.data, name)())
        if name == "coffee":
            ImageDraw.Draw(picture).text((90, 360), "Espresso", "white", ImageFont.load_default(34), "mm")
        picture.save(folder / "scenes" / f"{name}.png")
        middle = (
            picture.width / 2,
            picture.height / 2,
            picture.height / 5,
            1 - sum(look[3] for look in looks),
        )
        places = np.array([*looks, middle])
        chosen = places[rng.choice(len(places), count, p=places[:, 3])]
        x, y = rng.normal(chosen[:, :2], chosen[:, 2:3]).clip(1, np.subtract(picture.size, 1)).round(1).T
        parts.append(
            pd.DataFrame({"image": name, "participant": np.arange(count) % _VIEWERS, "x": x, "y": y})
        )
    pd.concat(parts).to_csv(folder / "fixations.csv", index=False)
    results = gazemix.fit_factors(
        folder / "scenes", folder / "fixations.csv", _PPD, content=True, out=folder / "results"
    )
    print(*results.findings, sep="\n")
    previews = [
        load_picture(folder / "results" / "things" / "pictures" / f"{name}.jpg")
        for name in ("astronaut", "coffee")
    ]
    _side_by_side(previews, 620, "content-things.jpg")
    photograph, maps = load_picture(folder / "scenes" / "astronaut.png"), results.maps["astronaut"]
    shown = ("fixations", "factor_saliency", "factor_faces", "factor_objects")
    _side_by_side([overlays.heat(photograph, maps[name]) for name in shown], 300, "content-maps.jpg")
    shutil.copyfile(folder / "results" / "figures" / "content.svg", _IMAGES / "content-shares.svg")


def _side_by_side(pictures: list[np.ndarray], height: int, name: str) -> None:
    scaled = [
        Image.fromarray(p).resize((round(p.shape[1] * height / p.shape[0]), height), Image.Resampling.LANCZOS)
        for p in pictures
    ]
    row = np.hstack([np.pad(each, ((0, 0), (0, 8), (0, 0)), constant_values=255) for each in scaled])
    Image.fromarray(row[:, :-8]).save(_IMAGES / name, quality=82)


if __name__ == "__main__":
    cyclopts.run(main)
