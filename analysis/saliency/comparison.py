"""Score maps on the same fixations, between the centre baseline and the ceiling of other observers."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtrit

from gazemix.analysis.dataset import Fixations
from gazemix.analysis.gaze.density import OBSERVER_BLURS_DEG, Density, normalise, other_observers
from gazemix.analysis.gaze.trace import Floats
from gazemix.analysis.saliency.filters import Map
from gazemix.analysis.saliency.metrics import Prediction, pixels
from gazemix.analysis.saliency.scoring import score_map
from gazemix.stimuli.pictures import resize

CENTRE, CEILING = "centre", "other observers"
_MOST_NEGATIVES = 120_000  # Past this they are thinned, or the work would grow as the square of the pictures.
_NARROWEST_CENTRE = 0.05
_BLENDED_PICTURES = 24


class Scorer:
    """Scores the maps of a dataset's pictures."""

    def __init__(self, data: Fixations) -> None:
        self._pictures, self._rows = data.pictures, data.table.groupby("image").indices
        self._xy, self._people = (
            data.table[["x", "y"]].to_numpy(float),
            pd.factorize(data.table["participant"])[0],
        )
        self._shares = self._xy / data.table[["width_px", "height_px"]].to_numpy()
        self._spread = np.sqrt(np.square(self._shares - 0.5).mean(axis=0)).clip(_NARROWEST_CENTRE)

    def centre(self, size: tuple[int, int]) -> Map:
        """Return the baseline: a central Gaussian with the spread of all the fixations."""
        across, down = (
            np.exp(-0.5 * (((np.arange(side) + 0.5) / side - 0.5) / spread) ** 2).astype(np.float32)
            for side, spread in zip(size, self._spread, strict=True)
        )
        return np.outer(down, across)

    def score(
        self, image: str, values: NDArray, blur_deg: float = 1.0, radius_deg: float = 0.5
    ) -> dict[str, object]:
        """Score a map of any resolution, as a row of a table."""
        picture, xy = self._pictures[image], self._xy[self._rows[image]]
        scores = score_map(
            values if values.shape == picture.size[::-1] else resize(values, picture.size),
            xy,
            picture.ppd,
            other_fixations=self._elsewhere(image),
            blur_deg=blur_deg,
            radius_deg=radius_deg,
        )
        over_centre = scores.information_gain - Prediction(self.centre(picture.size)).information_gain(
            pixels(xy)
        )
        return {"image": image, **asdict(scores), "information_gain_over_centre": over_centre}

    def observer_densities(self) -> Floats:
        """Return, for the fixations on some pictures, the densities that the ceiling blends."""
        images = list(self._pictures)[:: len(self._pictures) // _BLENDED_PICTURES + 1]
        parts = [
            self._pictures[image].grid.look_up(maps, xy).T
            for image in images
            for xy, maps in self._others(image)
        ]
        return np.vstack([np.empty((0, 2 + len(OBSERVER_BLURS_DEG))), *parts])

    def ceiling(self, image: str, blend: Floats) -> dict[str, object]:
        """Score each participant's fixations on the others', by the metrics that are means over fixations."""
        grid, scores, counts = self._pictures[image].grid, [], []
        elsewhere, centre = grid.cells_of(self._elsewhere(image)), Prediction(self.centre(grid.cells))
        for xy, maps in self._others(image) if len(blend) else ():
            others, own = Prediction(np.tensordot(blend, maps, 1) + 1e-3 * maps[0]), grid.cells_of(xy)
            gain = others.information_gain(own)
            areas = others.auc(own), others.auc_shuffled(own, elsewhere)
            scores.append([*areas, others.nss(own), gain, gain - centre.information_gain(own)])
            counts.append(len(xy))
        names = "auc", "auc_shuffled", "nss", "information_gain", "information_gain_over_centre"
        means = dict(zip(names, np.average(scores, axis=0, weights=counts), strict=True)) if counts else {}
        return {"image": image, "fixations": sum(counts), **means}

    def _others(self, image: str) -> Iterator[tuple[Floats, Density]]:
        """Yield each participant's fixations, and the uniform, the centre and the others' maps."""
        grid, xy = self._pictures[image].grid, self._xy[self._rows[image]]
        plain = [grid.uniform(), normalise(self.centre(grid.cells))]
        for own, maps in other_observers(grid, xy, self._people[self._rows[image]], np.ones(len(xy))):
            yield xy[own], np.array([*plain, *maps])

    def _elsewhere(self, image: str) -> Floats:
        """Return the fixations on all other pictures, scaled to this one."""
        step = -(-len(self._xy) // _MOST_NEGATIVES)
        others = np.ones(len(self._xy), bool)
        others[self._rows[image]] = False
        return self._shares[::step].compress(others[::step], axis=0) * self._pictures[image].size


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    """Return each model's mean and interval for each metric, the best first, and its distance from the best."""
    rows = []
    for metric in sorted(
        scores.columns.drop(["model", "image", "fixations"]), key=lambda name: name != "nss"
    ):
        values = scores.pivot(index="image", columns="model", values=metric).dropna(axis=1, how="all")
        ranked = values.mean().sort_values(ascending=metric == "kl").index
        for model in ranked:
            best = values[next(name for name in ranked if name != CEILING)]
            rows.append(
                (
                    metric,
                    model,
                    values[model].count(),
                    *_interval(values[model]),
                    *_interval(values[model] - best),
                )
            )
    estimates = ["mean", "ci_low", "ci_high", "from_best", "from_best_low", "from_best_high"]
    return pd.DataFrame(rows, columns=["metric", "model", "pictures", *estimates])


def _interval(values: pd.Series) -> tuple[float, float, float]:
    mean = values.mean()
    margin = stdtrit(values.count() - 1, 0.975) * values.sem() if values.count() >= 3 else np.nan
    return mean, mean - margin, mean + margin
