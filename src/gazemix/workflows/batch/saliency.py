"""Run a model on picture files, and write its maps or scanpaths."""

import glob
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gazemix.analysis.io.output import staged, write_csv
from gazemix.analysis.plot.overlays import encode, heat, scanpath, thumbnail
from gazemix.analysis.saliency.models import Model
from gazemix.analysis.saliency.scanpath import winner_take_all
from gazemix.analysis.workers import in_threads
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.picture_files import find_pictures
from gazemix.protocols.text import canonical
from gazemix.stimuli.pictures import Picture, load_picture

_PREVIEW_PX = 800


def name_pictures(sources: Sequence[Path]) -> dict[str, Path]:
    """Name the pictures among files, folders and patterns. Windows leaves patterns to the program."""
    found: dict[str, Path] = {}
    for source in sources:
        if source.is_dir():
            paths = list(find_pictures(source).values())
        else:
            paths = [source] if source.exists() else [Path(p) for p in sorted(glob.glob(str(source)))]  # noqa: PTH207
        if not paths:
            raise GazemixError(f"{source}: no picture was found. Check the name and the folder.")
        for path in paths:
            # Names that differ only in case would overwrite one another's results on Windows and macOS.
            if not (rival := found.setdefault(canonical(path.stem).casefold(), path)).samefile(path):
                raise GazemixError(
                    f"{rival} and {path} share a name, and so would their results. Rename one."
                )
    return {canonical(path.stem): path for path in found.values()}


def write_maps(pictures: dict[str, Path], model: Model, ppd: float, out: Path, workers: int | None) -> None:
    """Write NAME.npy and NAME.jpg, the map laid on its picture."""
    keep_apart(pictures, out)
    names = [name + suffix for name in pictures for suffix in (".npy", ".jpg")]
    with staged(out, "saliency", inputs=pictures.values(), expected=names, sweep=False) as stage:

        def write(name: str) -> None:
            picture = load_picture(pictures[name])
            values = model(picture, ppd, name)
            np.save(stage / f"{name}.npy", values)
            (stage / f"{name}.jpg").write_bytes(encode(heat(preview(picture), values), name).data)

        list(in_threads(write, list(pictures), "Saliency maps", workers))


def keep_apart(pictures: dict[str, Path], out: Path) -> None:
    """Refuse a folder in which a preview would replace a picture, or be taken for one."""
    if out.is_dir() and any(path.parent.samefile(out) for path in pictures.values()):
        raise GazemixError(
            f"{out}: this folder holds the pictures themselves. Give --out a folder of its own."
        )


def preview(picture: Picture) -> Picture:
    """Scale a picture to the size at which results are drawn on it."""
    return thumbnail(picture, _PREVIEW_PX)


def write_scanpaths(
    pictures: dict[str, Path], model: Model, ppd: float, out: Path, workers: int | None, **rule: Any
) -> None:
    """Write scanpaths.csv, and NAME.jpg with each path numbered on its picture. `rule` goes to `winner_take_all`."""
    import pandas as pd

    keep_apart(pictures, out)
    with staged(out, "scanpath", inputs=pictures.values()) as stage:

        def follow(name: str) -> list[tuple[str, int, float, float]]:
            picture = load_picture(pictures[name])
            path = winner_take_all(model(picture, ppd, name), ppd, **rule)
            (stage / f"{name}.jpg").write_bytes(
                encode(scanpath(preview(picture), path / picture.shape[1::-1]), name).data
            )
            return [(name, index, x, y) for index, (x, y) in enumerate(path)]

        rows = [row for path in in_threads(follow, list(pictures), "Scanpaths", workers) for row in path]
        table = pd.DataFrame(rows, columns=["image", "index", "x", "y"])
        table.insert(1, "participant", "model")
        write_csv(table, stage / "scanpaths.csv", digits=6)
