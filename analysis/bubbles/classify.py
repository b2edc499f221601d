"""Classification maps from the tables of any Bubbles study."""

from pathlib import Path
from typing import TYPE_CHECKING

from numpy.typing import NDArray

from gazemix.analysis.bubbles.maps import band_maps
from gazemix.analysis.bubbles.result import ClassificationMap
from gazemix.analysis.io.bubbles import read_region, read_trials
from gazemix.protocols.errors import public
from gazemix.protocols.study.classification import Classification, Method
from gazemix.protocols.study.loading import checked

if TYPE_CHECKING:
    import pandas as pd


@public
def classification_map(
    trials: "Path | str | pd.DataFrame",
    bubbles: "Path | str | pd.DataFrame",
    size: tuple[int, int],
    sigma: float,
    *,
    region: Path | str | NDArray | None = None,
    method: Method = "model",
    response_times: bool = True,
    alpha: float = 0.05,
    permutations: int = 1000,
    seed: int = 1,
) -> ClassificationMap:
    """Find where in a picture a decision is made, from the trials of a Bubbles task.

    Parameters
    ----------
    trials
        A table, in running order: `trial_id, participant, correct`, and optionally `rt_s, block`.
    bubbles
        A table of centres in image pixels: `trial_id, x, y`, and optionally `band` (1, the finest, to 5).
    size
        The picture's width and height.
    sigma
        A bubble's standard deviation in pixels. With bands it is the finest one's, and doubles with each.
    region
        An image or a height x width array that is bright where the map is wanted.
    method
        `model`, a regularised fit, or `classic`, the z map of Chauvin et al. (2005).
    response_times
        Whether the model may use them, as far as they predict accuracy.
    alpha
        The chance of any false region in the map.
    permutations, seed
        Of the significance test.
    """
    settings = checked(
        Classification,
        method=method,
        response_times=response_times,
        alpha=alpha,
        permutations=permutations,
        seed=seed,
    )
    trials, bubbles, region = (Path(s) if isinstance(s, str) else s for s in (trials, bubbles, region))
    size = int(size[0]), int(size[1])
    (own,) = read_trials(trials, bubbles, size, sigma).values()
    mask = None if region is None else read_region(region, size)
    return ClassificationMap(own, settings, band_maps(own, settings, mask))
