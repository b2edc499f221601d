"""Run an attention model on pictures, from Python or for a command, and write its maps or scanpaths."""

import glob
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from gazemix.analysis.io.output import staged, write_csv
from gazemix.analysis.plot.overlays import encode, heat, scanpath, thumbnail
from gazemix.analysis.plot.style import picture_chart
from gazemix.analysis.saliency.filters import Map
from gazemix.analysis.saliency.models import Model, PictureSource, prepare
from gazemix.analysis.saliency.scanpath import winner_take_all
from gazemix.analysis.workers import in_threads
from gazemix.protocols.errors import GazemixError, public
from gazemix.protocols.picture_files import find_pictures
from gazemix.protocols.resolution import require_ppd
from gazemix.protocols.text import canonical
from gazemix.stimuli.pictures import Picture, as_picture, load_picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PREVIEW_PX = 800


@dataclass(frozen=True, repr=False, eq=False)
class Saliency:
    """A model's map of one picture, as `saliency_map` returns it. NumPy takes it as an array.

    Attributes
    ----------
    values
        Height x width, finite and not negative, in the model's own units.
    model, ppd
        The model's name, and the pixels per degree that it was given.
    picture
        Height x width x 3, `uint8`, RGB.
    source
        The picture's file, if it came from one.

    Examples
    --------
    >>> result = gazemix.saliency_map("scenes/car.png", 14)
    >>> result.values.shape
    """

    values: Map
    model: str
    ppd: float
    picture: Picture
    source: Path | None = None

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray:
        return np.array(self.values, dtype, copy=copy)

    def __repr__(self) -> str:
        (height, width), (y, x) = self.values.shape, np.unravel_index(self.values.argmax(), self.values.shape)
        peak = f"highest at x {x}, y {y}" if np.ptp(self.values) else "flat"
        return f"<Saliency by {self.model!r}: {width} x {height} pixels, {peak}>"

    @public
    def plot(self) -> "Figure":
        """Draw the map on its picture. Yellow is high.

        Returns
        -------
        Figure
            Its axes are in the picture's pixels.

        Examples
        --------
        >>> gazemix.saliency_map("scenes/car.png", 14).plot()
        """
        drawn = heat(preview(self.picture), self.values)
        return picture_chart(drawn, self.picture.shape[1::-1], self.model).on_screen()

    @public
    def save(self, out: Path | str, name: str | None = None) -> Path:
        """Write `NAME.npy`, and `NAME.jpg` with the map laid on its picture, as `gazemix saliency` does.

        Parameters
        ----------
        out
            A folder, which `fit` takes as a factor's maps. No file is replaced but one that was saved so before.
        name
            By default, that of the picture's file. An array needs one.

        Returns
        -------
        Path
            The `.npy` file.

        Examples
        --------
        >>> gazemix.saliency_map("scenes/car.png", 14).save("maps")
        """
        name = name or (canonical(self.source.stem) if self.source else "")
        if not name or Path(name).name != name:
            raise GazemixError('Give the map the name of its picture, as in save("maps", name="car").')
        with _staged_maps({name: self.source}, Path(out)) as stage:
            _write_map(self.picture, self.values, stage, name)
        return Path(out, f"{name}.npy")


@public
def saliency_map(image: PictureSource, ppd: float, model: str = "retina", **options: Any) -> Saliency:
    """Predict where a picture draws gaze.

    Parameters
    ----------
    image
        A file, or an array (grey, RGB or RGBA) of 8 or 16 bits, or of floats from 0 to 1.
    ppd
        The picture's pixels per degree.
    model
        Any name that `gazemix saliency --model` takes.
    **options
        That command's options: `example`, `scenes`, `targets`, `regions`, `task`, `readout`, `backbone`.
        Tables may be DataFrames. For many pictures, `build_model` does a model's preparation only once.

    Returns
    -------
    Saliency
        With the map as `.values`, and `.plot()` and `.save(out)`.

    Examples
    --------
    >>> gazemix.saliency_map("scenes/car.png", 14, "itti").values.max()
    """
    return build_model(model, **options)(image, ppd)


@public
def build_model(model: str, **options: Any) -> Callable[[PictureSource, float], Saliency]:
    """Prepare a model once, to use it on many pictures.

    Parameters
    ----------
    model, **options
        As for `saliency_map`.

    Returns
    -------
    function
        It takes a picture and its `ppd`, and returns what `saliency_map` would.

    Examples
    --------
    >>> like_a_car = gazemix.build_model("target", example="scenes/car.png")
    >>> like_a_car("scenes/car.png", 14)
    """
    prepared = prepare(model, **options)

    @public
    def run(image: PictureSource, ppd: float) -> Saliency:
        require_ppd(ppd)
        picture, source = as_picture(image), Path(image) if isinstance(image, Path | str) else None
        return Saliency(
            prepared(picture, ppd, canonical(source.stem) if source else ""), model, ppd, picture, source
        )

    return run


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
    with _staged_maps(pictures, out) as stage:

        def write(name: str) -> None:
            picture = load_picture(pictures[name])
            _write_map(picture, model(picture, ppd, name), stage, name)

        list(in_threads(write, list(pictures), "Saliency maps", workers))


def _staged_maps(pictures: Mapping[str, Path | None], out: Path) -> AbstractContextManager[Path]:
    keep_apart({name: path for name, path in pictures.items() if path}, out)
    names = [name + suffix for name in pictures for suffix in (".npy", ".jpg")]
    return staged(out, "saliency", inputs=pictures.values(), expected=names, sweep=False)


def _write_map(picture: Picture, values: Map, folder: Path, name: str) -> None:
    np.save(folder / f"{name}.npy", values)
    (folder / f"{name}.jpg").write_bytes(encode(heat(preview(picture), values), name).data)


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
