"""The frame in which a table gives its positions, and the test that it is the right one.

A fit to gaze in the wrong frame looks fine and is wrong. So other plausible frames are tried, and one is preferred
if it lays the gaze on what stands out in each picture, and not just on what all the pictures have in common.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from itertools import product

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazemix.analysis.gaze.trace import Floats
from gazemix.protocols.geometry import inside
from gazemix.stimuli.pictures import resize

Size = tuple[int, int]
_SCREENS = (
    *(
        (1920, 1080),
        (1024, 768),
        (1280, 1024),
        (1680, 1050),
        (1920, 1200),
        (1280, 960),
        (1280, 800),
        (1280, 720),
    ),
    *(
        (1366, 768),
        (1440, 900),
        (1600, 900),
        (1600, 1200),
        (800, 600),
        (1152, 864),
        (2560, 1440),
        (3840, 2160),
    ),
)
_MOST_OFF = 1 / 3  # No right frame has more of the gaze off the pictures.
_CELLS = 48
_BATCH, _MOST_PICTURES, _MOST_FIXATIONS = 8, 32, 300  # The last is for each picture.
_SURE = 0.002  # The p-value, over pictures, from which another frame is better.
_CLEAR = 0.15  # In standard deviations of a saliency map: the least gain that counts.


@dataclass(frozen=True)
class Frame:
    """How positions were recorded. `TableOptions` describes each field. The default is the picture file's pixels."""

    screen: Size | None = None
    layout: str | None = None
    shown: Size | None = None
    unit: str = "px"
    origin: str = "top-left"

    def to_picture(self, xy: Floats, sizes: Floats, ppd: float | Floats) -> Floats:
        """Convert n x 2 positions to the pixels of pictures of these n x 2 `sizes`."""
        shown = sizes if self.shown is None else np.broadcast_to(self.shown, sizes.shape)
        if self.screen and not self.shown:
            fitting = (self.screen / sizes).min(axis=1, keepdims=True)
            scales = {"centre": 1, "fit": fitting, "fill": self.screen / sizes, None: np.minimum(fitting, 1)}
            shown = sizes * scales[self.layout]
        whole = shown if self.screen is None else np.broadcast_to(self.screen, sizes.shape)
        per_degree = np.reshape(ppd, (-1, 1)) * shown / sizes
        xy = xy * {"px": 1, "fraction": whole, "percent": whole / 100, "degrees": per_degree}[self.unit]
        xy = xy * (1, -1 if self.origin in ("bottom-left", "centre") else 1)
        xy = xy + whole * {"top-left": (0, 0), "bottom-left": (0, 1)}.get(self.origin, (0.5, 0.5))
        return (xy - (whole - shown) / 2) * (sizes / shown)

    @property
    def options(self) -> str:
        """The options that give this frame."""
        changed = {name: value for name, value in asdict(self).items() if value != getattr(Frame, name)}
        return " ".join(f"--{name} {' '.join(map(str, np.ravel(value)))}" for name, value in changed.items())


@dataclass(frozen=True)
class Doubt:
    """Why a frame seems wrong. `better` is the frame that fits best, if any, and `image` shows the difference well."""

    reason: str
    better: Frame | None = None
    image: str = ""


def doubt_frame(
    table: pd.DataFrame,
    frame: Frame,
    sizes: Mapping[str, Size],
    ppd: float,
    saliency: Callable[[str], NDArray] | None,
) -> Doubt | None:
    """Say what speaks against `frame` for a table of `image, x, y`. `saliency` gives a picture's map."""
    table = table.dropna(subset=["x", "y"]).sort_values(["image", "x", "y"])
    images = list(dict.fromkeys(table["image"]))
    images = images[:: -(-len(images) // _MOST_PICTURES) or 1]
    groups = table.groupby("image").indices
    rows = [groups[image][:: -(-len(groups[image]) // _MOST_FIXATIONS)] for image in images]
    if sum(map(len, rows)) < 10:
        return None
    xy, picture = (
        table[["x", "y"]].to_numpy()[np.concatenate(rows)],
        np.repeat(range(len(rows)), list(map(len, rows))),
    )
    size = np.array([sizes[image] for image in images], float)[picture]
    given = frame.to_picture(xy, size, ppd) / size
    others = {each: each.to_picture(xy, size, ppd) / size for each in _frames(xy, size)}
    others = {
        each: shares
        for each, shares in others.items()
        if _plausible(shares) and np.median(np.abs(shares - given).max(axis=1)) > 0.06
    }
    reason = _impossible(given, others)
    if saliency is None or len(images) < 3 or not others:
        return Doubt(reason, next(iter(others), None), images[0]) if reason else None
    maps: list[NDArray] = []
    while len(maps) < len(images):
        maps += [_standard(saliency(image)) for image in images[len(maps) : len(maps) + _BATCH]]
        scores = np.array([_agreement(shares, picture, maps) for shares in (given, *others.values())])
        gains = scores[1:] - scores[0]
        if not reason and gains.mean(axis=1).max() < -_CLEAR:
            return None
    best = int(gains.mean(axis=1).argmax())
    if not reason and _clearly_better(scores[1 + best], scores[0]):
        reason = "the gaze lies on the pictures far better in another frame"
    return Doubt(reason, list(others)[best], images[gains[best].argmax()]) if reason else None


def _frames(xy: Floats, sizes: Floats) -> Iterator[Frame]:
    """Yield the frames that labs' tables come in, the usual ones first."""
    for unit, origin in product(
        ("px", "fraction", "percent", "degrees"), ("top-left", "bottom-left", "centre", "centre-down")
    ):
        yield Frame(unit=unit, origin=origin)
    for origin, screen, layout in product(("top-left", "bottom-left"), _SCREENS, (None, "fit", "fill")):
        yield Frame(screen, layout, origin=origin)
    if (sizes == sizes[0]).all():
        reach = (np.quantile(xy, 0.998, axis=0) / sizes[0]).max()
        for scale in (*(width / sizes[0, 0] for width, _ in _SCREENS), 0.5, 0.75, 1.5, 2, reach):
            width, height = np.rint(scale * sizes[0]).clip(1).astype(int).tolist()
            yield Frame(shown=(width, height))
            yield from (
                Frame(screen, shown=(width, height))
                for screen in _SCREENS[:5]
                if width < screen[0] and height < screen[1]
            )


def _on(shares: Floats) -> NDArray[np.bool_]:
    return inside(shares[:, 0], shares[:, 1], (1, 1))


def _plausible(shares: Floats) -> bool:
    """Tell if gaze, as shares of the pictures' sizes, lies on them, around their middle and over much of them."""
    if _on(shares).mean() < 0.9 or np.abs(shares.mean(axis=0) - 0.5).max() > 0.16:
        return False
    return bool(shares.std(axis=0).min() > 0.1)


def _impossible(given: Floats, others: Mapping[Frame, Floats]) -> str:
    """Say what no right frame gives, whatever the pictures show."""
    if (off := ~_on(given)).mean() > _MOST_OFF and off.sum() >= 10:
        return f"{off.mean():.0%} of the fixations lie off their pictures"
    corner = np.quantile(np.abs(given), 0.98)
    if corner < 0.005 or (corner < 0.3 and any(frame.unit != "px" for frame in others)):
        return "all the gaze lies in one corner, as if it were in shares of the screen, percent or degrees"
    return ""


def _standard(values: NDArray) -> NDArray:
    small = np.sqrt(resize(values, (_CELLS, _CELLS)).clip(0))
    return (small - small.mean()) / (small.std() + 1e-12)


def _agreement(shares: Floats, picture: NDArray, maps: list[NDArray]) -> Floats:
    """Return, for each picture with a map, how much higher that map is at its gaze than the other pictures' are."""
    own = (np.array(maps) - np.mean(maps, axis=0)) * len(maps) / (len(maps) - 1)
    used = (picture < len(maps)) & _on(shares)
    column, row = (shares[used] * _CELLS).astype(np.intp).T
    return (
        np.bincount(picture[used], own[picture[used], row, column], len(maps))
        / np.bincount(picture)[: len(maps)]
    )


def _clearly_better(other: Floats, given: Floats) -> bool:
    from scipy.special import stdtr

    def p(values: Floats) -> float:
        return stdtr(len(values) - 1, -values.mean() / (values.std(ddof=1) + 1e-12) * np.sqrt(len(values)))

    return bool(
        other.mean() > max(1.5 * given.mean(), given.mean() + _CLEAR)
        and p(other) < _SURE
        and p(other - given) < 0.05
    )
