"""Whether the content factors' names are true: faces and words at known places, gaze on them, and empty pictures.

Faces and words go into the last 50 scenes of OSIE, on which no detector was trained. This needs the `learned` extra.
"""

from collections.abc import Iterator
from pathlib import Path

import cv2
import matplotlib
import numpy as np
import pandas as pd
import skimage.data
from PIL import Image, ImageDraw, ImageFont

from benchmarks.measure import REFERENCE_DATA
from gazemix import find_things, read_fixations
from gazemix.stimuli.pictures import Picture, load_picture, resize

Places = dict[str, tuple[float, float]]
_SCENES = REFERENCE_DATA / "osie" / "images"
_SIZE = (800, 600)
_MATPLOTLIB = Path(matplotlib.get_data_path())
_FONTS = [
    "STIXGeneral.ttf",
    "STIXGeneralBol.ttf",
    "cmss10.ttf",
    "cmtt10.ttf",
    "cmb10.ttf",
]  # None was in training.
_WORDS = [
    "EXIT",
    "Bakery",
    "open today",
    "STATION",
    "Platform 4",
    "library",
    "SALE",
    "Hotel",
    "No entry",
    "coffee",
]
# Left, top and width of stretches of sea, sky, forest and lawn in the scenes.
_LANDSCAPES = {
    1003: (0, 0, 290),
    1046: (0, 20, 160),
    1069: (440, 0, 360),
    1115: (400, 0, 380),
    1123: (440, 20, 340),
    1165: (20, 0, 280),
    1175: (300, 0, 240),
    1081: (240, 380, 290),
}


def _pasted(rng: np.random.Generator) -> Iterator[tuple[Picture, Places]]:
    """Yield each scene with a face of 2° to 6° in one half and a word of 1° to 2.5° in the other, and their middles."""
    hopper = load_picture(_MATPLOTLIB / "sample_data" / "grace_hopper.jpg")
    faces = [hopper[100:350, 160:360], skimage.data.astronaut()[45:195, 165:285]]
    for number, file in enumerate(sorted(_SCENES.iterdir())[-50:]):
        scene, face = Image.fromarray(load_picture(file)), Image.fromarray(faces[number % 2])
        xs, ys = rng.permutation([rng.uniform(140, 260), rng.uniform(540, 660)]), rng.uniform(90, 510, 2)
        height = int(rng.integers(48, 145))
        face, oval = (
            face.resize((height * 4 // 5, height), Image.Resampling.LANCZOS),
            Image.new("L", (height * 4 // 5, height)),
        )
        ImageDraw.Draw(oval).ellipse((0, 0, *oval.size), 255)
        scene.paste(face, (int(xs[0] - face.width / 2), int(ys[0] - height / 2)), oval)
        font = ImageFont.truetype(
            _MATPLOTLIB / "fonts" / "ttf" / rng.choice(_FONTS), int(rng.integers(24, 61))
        )
        pen, middle, word = ImageDraw.Draw(scene), (xs[1], ys[1]), str(rng.choice(_WORDS))
        box = pen.textbbox(middle, word, font, "mm", stroke_width=6)
        if number % 4 < 2:
            pen.rectangle(box, "white")
        pen.text(middle, word, "black" if np.mean(scene.crop(box)) > 120 else "white", font, "mm")
        yield np.asarray(scene), {"faces": (xs[0], ys[0]), "text": middle}


def _empty(rng: np.random.Generator) -> Iterator[tuple[str, Picture]]:
    frequencies = np.hypot(np.fft.fftfreq(_SIZE[1])[:, None], np.fft.rfftfreq(_SIZE[0])) + 1e-3
    for slope in (0, 0.5, 1, 1.5, 2):
        for channels in (1, 3):
            noise = np.fft.irfft2(
                np.fft.rfft2(rng.normal(size=(channels, *_SIZE[::-1]))) / frequencies**slope
            )
            levels = 128 + 45 * (noise - noise.mean()) / noise.std()
            yield f"noise {slope} {channels}", levels.clip(0, 255).astype(np.uint8).transpose(1, 2, 0)
    for name in ("brick", "grass", "gravel", "moon", "checkerboard"):
        yield f"texture {name}", resize(getattr(skimage.data, name)(), _SIZE)
    yield (
        "texture grating",
        np.tile(128 + 100 * np.sin(np.arange(_SIZE[0]) / 5), (_SIZE[1], 1)).astype(np.uint8),
    )
    yield "texture blank", np.full(_SIZE[::-1], 128, np.uint8)
    for scene, (left, top, width) in _LANDSCAPES.items():
        part = load_picture(_SCENES / f"{scene}.jpg")[top : top + width * 3 // 4, left : left + width]
        yield f"landscape {scene}", cv2.resize(part, _SIZE, interpolation=cv2.INTER_CUBIC)


def _holds(things: pd.DataFrame, factor: str, x: float, y: float) -> bool:
    """Tell whether one of a factor's boxes, no larger than a tenth of the scene, comes within 0.5° of a place."""
    own = things[(things["factor"] == factor) & (things["width"] * things["height"] < np.prod(_SIZE) / 10)]
    away = np.abs(own[["left", "top"]].to_numpy() + own[["width", "height"]].to_numpy() / 2 - (x, y))
    return bool((away < own[["width", "height"]].to_numpy() / 2 + 12).all(axis=1).any())


def _planted(scenes: dict[int, tuple[Picture, Places]], rng: np.random.Generator) -> pd.Series:
    """Return the weights of viewers who give 0.3 of their gaze to the pasted face and 0.2 to the word.

    Unlike the model, they ignore a scene's other faces and words. The rest is central or falls anywhere.
    """
    parts, count = [], 15 * 9
    for number, (_, places) in scenes.items():
        causes = [
            rng.normal(places["faces"], 18, (count, 2)),
            rng.normal(places["text"], (35, 14), (count, 2)),
            rng.normal(np.divide(_SIZE, 2), np.divide(_SIZE, 6), (count, 2)),
            rng.random((count, 2)) * _SIZE,
        ]
        x, y = np.choose(rng.choice(4, (count, 1), p=[0.3, 0.2, 0.35, 0.15]), causes).T
        parts.append(
            pd.DataFrame({"image": str(number), "participant": np.arange(count) % 15, "x": x, "y": y})
        )
    data = read_fixations(
        pd.concat(parts), {str(number): picture for number, (picture, _) in scenes.items()}, 24
    )
    return data.fit(content=True).tables["overall_weights"].set_index("factor")["weight"].dropna()


def main() -> None:
    rng = np.random.default_rng(0)
    scenes = dict(enumerate(_pasted(rng)))
    table = find_things({number: picture for number, (picture, _) in scenes.items()}).table
    for factor in ("faces", "text"):
        found = [
            _holds(table[table["image"] == str(n)], factor, *places[factor])
            for n, (_, places) in scenes.items()
        ]
        print(f"Pasted {factor}: {sum(found)} of {len(found)} found")
    empty = dict(_empty(rng))
    print("Planted faces 0.3 and text 0.2:", _planted(scenes, rng).round(3).to_dict())
    table = find_things(empty).table
    print(f"Pictures of nothing: {table['image'].nunique()} of {len(empty)} have a thing")
    print(table[["image", "factor", "name", "width", "height", "confidence"]].to_string(index=False))


if __name__ == "__main__":
    main()
