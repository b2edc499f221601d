"""Winner-take-all with inhibition of return (Koch & Ullman, 1985; Itti, Koch & Niebur, 1998)."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from gazemix.analysis.io.maps import checked_map
from gazemix.analysis.saliency.metrics import Floats
from gazemix.protocols.errors import GazemixError, public
from gazemix.protocols.resolution import require_ppd

_MOST_FIXATIONS = 1000


@public
def winner_take_all(
    saliency: ArrayLike, ppd: float, fixations: int = 10, radius_deg: float = 2.5, memory: int = 10
) -> Floats:
    """Visit a map's peaks from the highest down, as a model of the order of fixations.

    Each visit inhibits a disc of `radius_deg` for the next `memory` fixations, after which gaze may return.
    If every peak is inhibited, the oldest inhibition ends early. The path ends when there is nowhere else to
    go, so a map with one peak gives one fixation, and a flat map none.

    Parameters
    ----------
    saliency
        A map of height x width, such as `saliency_map` returns.
    ppd
        The map's pixels per degree.
    fixations
        How many to predict, at most.
    radius_deg, memory
        The radius of the disc that a fixation inhibits, and for how many fixations it does so.

    Returns
    -------
    array
        Fixations x 2: x and y in the map's pixels, from its top left.

    Examples
    --------
    >>> gazemix.winner_take_all(gazemix.saliency_map("scenes/car.png", 14), 14, fixations=5)
    """
    require_ppd(ppd)
    if not (1 <= fixations <= _MOST_FIXATIONS and radius_deg > 0 and memory >= 1):
        raise GazemixError(
            f"A scanpath needs 1 to {_MOST_FIXATIONS} fixations, a radius above 0 and a memory of 1 or more."
        )
    peaks = _peaks(checked_map(saliency, "The saliency map"))
    visited = np.full(len(peaks), -np.inf)  # When each peak was last inhibited.
    path = []
    for step in range(fixations if len(peaks) else 0):
        # Peaks stand from the highest down, so the first of those that are free wins.
        winner = np.maximum(visited, step - memory - 1).argmin()
        if visited[winner] == step - 1:
            break
        path.append(peaks[winner])
        visited[np.hypot(*(peaks - peaks[winner]).T) <= radius_deg * ppd] = step
    return np.reshape(path, (-1, 2))


def _peaks(values: np.ndarray) -> Floats:
    """Return the local maxima, from the highest down. A level top counts once, at its middle."""
    neighbours, lowest = np.ones((3, 3), np.uint8), values.min()
    # Below a millionth of the range lie only ripples of rounding.
    tops = (values >= cv2.dilate(values, neighbours)) & (values > lowest + 1e-6 * (values.max() - lowest))
    count, labels, _, middles = cv2.connectedComponentsWithStats(tops.astype(np.uint8))
    heights = np.zeros(count)
    heights[labels[tops]] = values[tops]
    return middles[1:][np.argsort(-heights[1:], kind="stable")] + 0.5
