"""Score one map against the fixations on its picture."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from gazemix.analysis.gaze.density import fixation_map
from gazemix.analysis.io.maps import checked_map
from gazemix.analysis.saliency.metrics import Floats, Prediction, pixels
from gazemix.protocols.errors import GazemixError, public, suggest
from gazemix.protocols.resolution import require_ppd

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Scores:
    """A map's metrics. Higher is better, except for `kl`. One not asked for, or not possible, is NaN."""

    fixations: int
    auc: float
    auc_judd: float
    auc_borji: float
    auc_shuffled: float
    auc_thresholded: float
    nss: float
    nss_neighbourhood: float
    cc: float
    sim: float
    kl: float
    information_gain: float


@public
def score_map(
    saliency: ArrayLike,
    fixations: "ArrayLike | pd.DataFrame",
    ppd: float,
    *,
    other_fixations: "ArrayLike | pd.DataFrame | None" = None,
    baseline: ArrayLike | None = None,
    blur_deg: float = 1.0,
    radius_deg: float = 0.5,
    metrics: Collection[str] | None = None,
) -> Scores:
    """Score a saliency map by every metric.

    Parameters
    ----------
    saliency
        Height x width, at the picture's resolution.
    fixations
        n x 2 positions (x, y) in pixels from the top left, or a table with those columns. Any off the map
        are left out, and `Scores.fixations` counts the rest.
    ppd
        Pixels per degree.
    other_fixations
        Fixations on other pictures, in this one's pixels: the negatives of `auc_shuffled`.
    baseline
        The map over which `information_gain` is counted, in bits per fixation. By default a uniform one.
    blur_deg
        Standard deviation of the Gaussians that make the human map, for `cc`, `sim`, `kl` and
        `auc_thresholded`.
    radius_deg
        Radius of the discs of `nss_neighbourhood`.
    metrics
        The names of the only metrics to compute, which saves time. By default all.

    Returns
    -------
    Scores
        With an attribute for each metric.

    Examples
    --------
    >>> gazemix.score_map([[0, 0], [0, 1]], [(1.5, 1.5)], ppd=1).auc
    0.875
    """
    require_ppd(ppd)
    if not (0 <= blur_deg <= 90 and 0 <= radius_deg <= 90):
        raise GazemixError(f"The blur ({blur_deg}) and the radius ({radius_deg}) must be 0 to 90 degrees.")
    values = checked_map(saliency, "The saliency map")
    size = values.shape[1], values.shape[0]
    fixated = pixels(_on_picture(_positions(fixations), size))
    if not len(fixated[0]):
        raise GazemixError(f"No fixation lies on the {size[0]} x {size[1]} map. Give x and y in its pixels.")
    elsewhere = pixels(_on_picture(_positions([] if other_fixations is None else other_fixations), size))
    prediction = Prediction(values)
    human = cache(lambda: fixation_map(fixated, values.shape, blur_deg * ppd))
    base = 0 if baseline is None else _baseline(baseline, values.shape).information_gain(fixated)
    formulas: dict[str, Callable[[], float]] = {
        "auc": lambda: prediction.auc(fixated),
        "auc_judd": lambda: prediction.auc_judd(fixated),
        "auc_borji": lambda: prediction.auc_borji(fixated),
        "auc_shuffled": lambda: prediction.auc_shuffled(fixated, elsewhere),
        "auc_thresholded": lambda: prediction.auc_thresholded(human()),
        "nss": lambda: prediction.nss(fixated),
        "nss_neighbourhood": lambda: prediction.nss_neighbourhood(fixated, radius_deg * ppd),
        "cc": lambda: prediction.cc(human()),
        "sim": lambda: prediction.sim(human()),
        "kl": lambda: prediction.kl(human()),
        "information_gain": lambda: prediction.information_gain(fixated) - base,
    }
    scores = dict.fromkeys(formulas, np.nan)
    for name in [metrics] if isinstance(metrics, str) else metrics or formulas:
        if name not in formulas:
            raise GazemixError(f"There is no metric named {name!r}. {suggest(name, formulas)}")
        scores[name] = formulas[name]()
    return Scores(len(fixated[0]), **scores)


def _baseline(given: ArrayLike, shape: tuple[int, ...]) -> Prediction:
    values = checked_map(given, "The baseline")
    if values.shape != shape:
        raise GazemixError(f"The baseline is {values.shape}, but the map {shape}. Resize one.")
    return Prediction(values)


def _on_picture(xy: Floats, size: tuple[int, int]) -> Floats:
    """Keep the positions that lie on a picture of this width and height."""
    x, y = xy.T
    return xy.compress((x >= 0) & (x < size[0]) & (y >= 0) & (y < size[1]), axis=0)


def _positions(fixations: Any) -> Floats:
    try:
        xy = np.asarray(fixations[["x", "y"]] if hasattr(fixations, "columns") else fixations, float)
        return xy.reshape(len(xy), 2)
    except (KeyError, TypeError, ValueError):
        raise GazemixError("Fixations are n x 2 numbers (x, y), or a table with columns x and y.") from None
