"""The commands and functions of the attention models, on drawn pictures and simulated gaze.

`learned`, `refit` and the content factors are timed only where the `learned` extra is installed.
"""

import math
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

import gazemix
from benchmarks.entry_points import EntryPoint
from gazemix.analysis.pretrained import has_extra

_PPD = 30
_SIZE = (1024, 768)
_PEOPLE, _FIXATIONS = 12, 20
_KILOPIXELS = (80, 800, 8000)
_DATA = ("--fixations", "fixations.csv", "--ppd", str(_PPD))


def _scene(rng: np.random.Generator, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Draw discs on a cloudy ground, and return their centres too."""
    picture = cv2.resize(rng.integers(60, 200, (24, 32, 3), np.uint8), size, interpolation=cv2.INTER_CUBIC)
    centres = rng.uniform(0.1, 0.9, (12, 2)) * size
    for centre in centres.astype(int).tolist():
        cv2.circle(
            picture, centre, int(rng.uniform(0.01, 0.05) * size[0]), rng.integers(0, 256, 3).tolist(), -1
        )
    return picture, centres


def _gaze(rng: np.random.Generator, centres: np.ndarray, count: int) -> np.ndarray:
    return rng.normal(rng.choice(centres, count), _PPD / 2)


def _size(kilopixels: int) -> tuple[int, int]:
    height = round(math.sqrt(750 * kilopixels))
    return 4 * height // 3, height


def _viewed_pictures(folder: Path, count: int) -> None:
    rng, rows = np.random.default_rng(count), ["image,participant,x,y"]
    (folder / "images").mkdir()
    for number in range(count):
        picture, centres = _scene(rng, _SIZE)
        cv2.imwrite(str(folder / "images" / f"{number}.jpg"), picture)
        for person in range(_PEOPLE):
            rows += [f"{number}.jpg,p{person},{x:.1f},{y:.1f}" for x, y in _gaze(rng, centres, _FIXATIONS)]
    (folder / "fixations.csv").write_text("\n".join(rows))


def _viewed_maps(folder: Path, count: int) -> None:
    _viewed_pictures(folder, count)
    (folder / "maps").mkdir()
    for path in (folder / "images").iterdir():
        np.save(folder / "maps" / path.stem, gazemix.saliency_map(path, _PPD))


def _two_pictures(folder: Path, kilopixels: int) -> None:
    rng = np.random.default_rng(kilopixels)
    for name in "coarse", "fine":
        cv2.imwrite(str(folder / f"{name}.jpg"), _scene(rng, _size(kilopixels))[0])


def _arrays(folder: Path, kilopixels: int) -> None:
    """The picture spans the same angle at each size, as it would on a screen."""
    rng, size = np.random.default_rng(kilopixels), _size(kilopixels)
    picture, centres = _scene(rng, size)
    ppd = _PPD * size[0] / _SIZE[0]
    values, gaze = gazemix.saliency_map(picture, ppd), _gaze(rng, centres, _PEOPLE * _FIXATIONS)
    np.savez(folder / "arrays.npz", picture=picture, values=values, gaze=gaze, ppd=ppd)


def _function(name: str, *inputs: str) -> Callable[[Path], Callable[[], object]]:
    def use(folder: Path) -> Callable[[], object]:
        with np.load(folder / "arrays.npz") as file:
            given = [*map(file.get, inputs), float(file["ppd"])]
        return lambda: getattr(gazemix, name)(*given)

    return use


def _prepared_model(folder: Path) -> Callable[[], object]:
    with np.load(folder / "arrays.npz") as file:
        picture, ppd = file["picture"], float(file["ppd"])
    example = picture[: round(3 * ppd), : round(3 * ppd)]
    return lambda: gazemix.build_model("target", example=example)(picture, ppd)


def _command(
    name: str, sizes: tuple[int, int, int], make: Callable[[Path, int], None], *arguments: str
) -> EntryPoint:
    return EntryPoint(name, "pictures", sizes, make, lambda _: [*name.split(), *arguments])


def entries() -> list[EntryPoint]:
    pictures, viewed = (
        ("images", "--ppd", str(_PPD), "--out", "out"),
        ("--images", "images", *_DATA, "--out", "out"),
    )
    pair = ["hybrid", "coarse.jpg", "fine.jpg", "--ppd", str(_PPD), "--out", "hybrid.png"]
    found = [
        _command("saliency", (1, 20, 200), _viewed_pictures, *pictures),
        _command("scanpath", (1, 20, 200), _viewed_pictures, *pictures),
        _command("score", (1, 20, 200), _viewed_maps, "--maps", "maps", *_DATA, "--out", "scores.csv"),
        _command("compare", (1, 4, 40), _viewed_pictures, *viewed),
        EntryPoint("hybrid", "kilopixels", _KILOPIXELS, _two_pictures, lambda _: pair),
        EntryPoint(
            "saliency_map()", "kilopixels", _KILOPIXELS, _arrays, _function("saliency_map", "picture")
        ),
        EntryPoint("build_model()", "kilopixels", _KILOPIXELS, _arrays, _prepared_model),
        EntryPoint(
            "score_map()", "kilopixels", _KILOPIXELS, _arrays, _function("score_map", "values", "gaze")
        ),
        EntryPoint(
            "winner_take_all()", "kilopixels", _KILOPIXELS, _arrays, _function("winner_take_all", "values")
        ),
    ]
    if has_extra():
        found += [
            _command("saliency --model learned", (1, 1, 10), _viewed_pictures, *pictures),
            _command("refit", (2, 2, 20), _viewed_pictures, *viewed),
            _command("content", (1, 2, 20), _viewed_pictures, "images", "--out", "out"),
            _command("fit --content", (1, 2, 20), _viewed_pictures, *viewed),
            EntryPoint(
                "find_things()",
                "pictures",
                (1, 2, 20),
                _viewed_pictures,
                lambda _: lambda: gazemix.find_things("images"),
            ),
        ]
    return found
