"""Contextual guidance (Torralba et al., 2006): a scene's gist tells at what height a target is likely to be."""

from pathlib import Path

import cv2
import numpy as np

from gazemix.analysis.io.boxes import Boxes
from gazemix.analysis.saliency.filters import Map, blur, gabor, pyramid, resized
from gazemix.analysis.saliency.metrics import Floats
from gazemix.protocols.errors import GazemixError, suggest
from gazemix.protocols.picture_files import find_pictures
from gazemix.protocols.progress import track
from gazemix.stimuli.pictures import Picture, load_picture

_FEWEST_SCENES = 10
_COMPONENTS = 64
_ROWS = 200
_ELSEWHERE = 0.001  # Context makes a height unlikely, never impossible.
_NARROWEST_BAND = 0.03  # A standard deviation, as a share of the picture's height.


class Context:
    """A ridge regression from gist to the height of the targets, fitted on labelled scenes."""

    def __init__(self, scenes: Path, targets: Boxes) -> None:
        pictures = find_pictures(scenes)
        if len(names := sorted(set(targets.images))) < _FEWEST_SCENES:
            raise GazemixError(
                f"{targets.sheet.source}: targets are marked in {len(names)} scenes. Mark at least {_FEWEST_SCENES}."
            )
        gists, middles = [], []
        extents: list[float] = []
        for name in track(names, "Learning from the scenes"):
            if name not in pictures:
                problem = f"{scenes} has no picture {name!r}. {suggest(name, pictures)}"
                raise targets.sheet.error(int((targets.images == name).argmax()), "image", problem)
            picture = load_picture(pictures[name])
            _, tops, _, bottoms = np.array(list(targets.on(name, picture.shape).values())).T / len(picture)
            gists.append(gist(picture))
            middles.append((tops + bottoms) / 2)
            extents.extend(bottoms - tops)
        self._gists, self._heights = np.array(gists), np.array([scene.mean() for scene in middles])
        self._slopes, self._left_out = _ridge(self._gists, self._heights)
        # The band is the spread of real targets around their predictions, smoothed by Scott's rule.
        self._errors = np.concatenate([scene - at for scene, at in zip(middles, self._left_out, strict=True)])
        smoothing = np.hypot(self._errors.std() * len(names) ** -0.2, np.mean(extents) / 12**0.5)
        self._smoothing = max(float(smoothing), _NARROWEST_BAND)

    def band(self, picture: Picture) -> Map:
        """Return how likely each row is to hold the target, up to about 1, as a column."""
        own = gist(picture)
        if (same := (self._gists == own).all(axis=1)).any():
            height = self._left_out[same.argmax()]  # A labelled scene is not told its own answer.
        else:
            height = self._heights.mean() + (own - self._gists.mean(axis=0)) @ self._slopes
        counts, _ = np.histogram((height + self._errors).clip(0, 1), _ROWS, (0, 1))
        band = blur(counts.astype(np.float32)[:, None], self._smoothing * _ROWS)
        return resized(band / band.max() + _ELSEWHERE, (len(picture), 1))


def gist(picture: Picture) -> Floats:
    """Return oriented energy at four scales on a 4 x 4 grid, whatever the picture's size and contrast."""
    grey = cv2.resize(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), (128, 128), interpolation=cv2.INTER_AREA)
    energy = np.array([m for level in pyramid(grey.astype(np.float32), 4) for m in _cells(gabor(level, 6))])
    return np.sqrt(energy / (energy.mean() + 1e-3), dtype=float).ravel()


def _cells(maps: Map) -> Map:
    return maps.reshape(len(maps), 4, maps.shape[1] // 4, 4, -1).mean(axis=(2, 4))


def _ridge(gists: Floats, heights: Floats) -> tuple[Floats, Floats]:
    """Regress on principal components, with the penalty that predicts left-out scenes best.

    Return the slopes, and each scene's prediction from the other scenes.
    """
    u, s, vt = np.linalg.svd(gists - gists.mean(axis=0), full_matrices=False)
    u, s, vt = u[:, :_COMPONENTS], s[:_COMPONENTS], vt[:_COMPONENTS]
    centred = heights - heights.mean()
    fits = []
    for penalty in (np.mean(s**2) + 1e-9) * np.logspace(-2, 3, 11):
        shrinkage = s**2 / (s**2 + penalty)
        errors = (centred - u @ (shrinkage * (centred @ u))) / (1 - 1 / len(u) - u**2 @ shrinkage)
        fits.append((errors @ errors, (s / (s**2 + penalty) * (centred @ u)) @ vt, heights - errors))
    return min(fits, key=lambda fit: fit[0])[1:]
