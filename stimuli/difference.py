"""Where the two pictures of a pair differ."""

import cv2
import numpy as np
from numpy.typing import NDArray

from gazemix.stimuli.pictures import Picture


def difference_map(first: Picture, second: Picture) -> NDArray[np.float32]:
    """Return the root mean square difference over the colour channels, from 0 to 1: height x width."""
    difference = (first.astype(np.float32) - second) / 255
    return np.sqrt(np.einsum("yxc,yxc->yx", difference, difference) / 3)


def is_local(difference: NDArray[np.float32]) -> bool:
    """Tell if an even difference of this sum and energy would cover under a third of the picture."""
    return bool(difference.mean() ** 2 <= np.mean(difference**2) / 3)


def share_of_parts(difference: NDArray[np.float32], turn: int, turns: int) -> NDArray[np.float32]:
    """Deal the separate parts in which a local pair differs into `turns` shares, from the left. Return one as a mask.

    Where there are too few parts, or the pair differs all over, each share is the whole picture.
    """
    smooth = cv2.GaussianBlur(difference, (0, 0), max(difference.shape) / 100)
    count, parts, _, middles = cv2.connectedComponentsWithStats(
        (smooth > 0.1 * smooth.max()).astype(np.uint8)
    )
    order = 1 + np.argsort(middles[1:, 0])
    masses = np.bincount(parts.ravel(), difference.ravel(), count)[order]
    turn_of = ((masses.cumsum() - masses / 2) / (masses.sum() or 1) * turns).astype(int)
    if not is_local(difference) or len(set(turn_of)) < turns or turns < 2:
        return np.ones_like(difference)
    return np.isin(parts, order[turn_of == turn]).astype(np.float32)
