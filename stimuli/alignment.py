"""Flaws of a pair: its pictures should differ in what is studied, not in framing or exposure."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from gazemix.stimuli.pictures import Picture, resize

_SHIFT_PX = 1.0
_SCALE = 0.004
_TURN_DEG = 0.2
_FEWEST_LANDMARKS = 12
_MEASURED_PX = 1600
# Of their edges. Unrelated photographs stay under 0.14, and two that are half the same lie above 0.35.
_LEAST_CORRELATION = 0.2
MOVED = ("is shifted", "is scaled", "is turned")
UNRELATED = "shows another scene altogether"


def pair_flaws(first: Picture, second: Picture) -> list[str]:
    """Say how the second picture is shifted, scaled, turned or exposed, compared with the first."""
    greys = [cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in (first, second)]
    if np.array_equal(first, second):
        return ["is the same picture"]
    flaws = []
    if (motion := _motion(*greys)) is None and _unrelated(*greys):
        return [UNRELATED]
    if motion is not None:
        height, width = greys[0].shape
        centre = np.array([width / 2, height / 2, 1])
        across, down = motion @ centre - centre[:2]
        stretch = complex(motion[0, 0], motion[1, 0])
        if np.hypot(across, down) >= _SHIFT_PX:
            flaws.append(f"is shifted by {across:z.0f} px to the right and {down:z.0f} px down")
        if abs(abs(stretch) - 1) >= _SCALE:
            flaws.append(f"is scaled to {100 * abs(stretch):.1f} %")
        if abs(turn_deg := np.degrees(np.angle(stretch))) >= _TURN_DEG:
            flaws.append(f"is turned by {turn_deg:.1f} degrees")
    if ratio := _exposure(*greys):
        flaws.append(
            f"is exposed differently: {100 * abs(ratio - 1):.0f} % {'brighter' if ratio > 1 else 'darker'} all over"
        )
    return flaws


def aligned(first: Picture, second: Picture) -> tuple[Picture, Picture] | None:
    """Lay the second picture on the first, and crop both to what they share. None if it is not moved.

    Each is resampled half of the way, so that neither is the sharper one, which would give the answer away.
    """
    height, width = first.shape[:2]
    scale = min(1.0, _MEASURED_PX / max(width, height))
    small = [resize(each, (round(width * scale), round(height * scale))) for each in (first, second)]
    if not any(flaw.startswith(MOVED) for flaw in pair_flaws(*small)):
        return None
    motion = _motion(*(cv2.cvtColor(each, cv2.COLOR_RGB2GRAY) for each in small))
    assert motion is not None
    # As complex numbers, the motion is z -> stretch z + shift, and half of it z -> root z + step.
    root = np.sqrt(complex(motion[0, 0], motion[1, 0]))
    step = (complex(*motion[:, 2]) + (1 - root**2) * (1 - scale) * (1 + 1j) / 2) / scale / (1 + root)
    ways = [(1 / root, -step / root), (root, step)]
    corners = np.array([0, width - 1, complex(width - 1, height - 1), complex(0, height - 1)])
    edges = np.array([(corners - shift) / stretch for stretch, shift in ways])
    left, top = math.ceil(max(0, edges[:, [0, 3]].real.max())), math.ceil(max(0, edges[:, :2].imag.max()))
    right, bottom = (
        int(min(width - 1, edges[:, 1:3].real.min())),
        int(min(height - 1, edges[:, 2:].imag.min())),
    )
    one, other = (
        cv2.warpAffine(
            picture,
            np.array([[stretch.real, -stretch.imag, shift.real], [stretch.imag, stretch.real, shift.imag]]),
            (width, height),
            flags=cv2.INTER_LANCZOS4 | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REPLICATE,
        )[top : bottom + 1, left : right + 1]
        for picture, (stretch, shift) in zip((first, second), ways, strict=True)
    )
    return one, other


def _motion(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> NDArray[np.float64] | None:
    """Follow corners from one picture's edges to the other's, which a change of colour leaves in place."""
    before, after = _edges(first), _edges(second)
    corners = cv2.goodFeaturesToTrack(before, 400, 0.01, 8)
    if corners is None:
        return None
    guess = corners + np.array(
        cv2.phaseCorrelate(before.astype(np.float32), after.astype(np.float32))[0], np.float32
    )
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before, after, corners, guess, winSize=(31, 31), maxLevel=4, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    kept = found.ravel() == 1
    if kept.sum() < _FEWEST_LANDMARKS:
        return None
    motion, agreeing = cv2.estimateAffinePartial2D(corners[kept], moved[kept], ransacReprojThreshold=1.0)
    return motion if motion is not None and agreeing.sum() >= max(_FEWEST_LANDMARKS, kept.sum() / 4) else None


def _unrelated(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> bool:
    """Tell whether two pictures are full of edges, and yet have them in different places."""
    small = [_edges(cv2.resize(grey, (200, 150), interpolation=cv2.INTER_AREA)) for grey in (first, second)]
    details = [(edges - cv2.GaussianBlur(edges.astype(np.float32), (0, 0), 12)).ravel() for edges in small]
    return all(each.std() > 10 for each in details) and np.corrcoef(details)[0, 1] < _LEAST_CORRELATION


def _edges(grey: NDArray[np.uint8]) -> NDArray[np.uint8]:
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1.5)
    strength = np.hypot(cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1))
    return (255 * strength / (strength + 20)).astype(np.uint8)


def _exposure(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> float | None:
    """Return the ratio of grey levels, if nine tenths of the picture have moved the same way."""
    before, after = (
        cv2.resize(grey.astype(np.float32), (32, 24), interpolation=cv2.INTER_AREA)
        for grey in (first, second)
    )
    unclipped = (np.minimum(before, after) > 10) & (np.maximum(before, after) < 250)
    if unclipped.sum() < 50:
        return None
    low, middle, high = np.quantile(after[unclipped] / before[unclipped], [0.1, 0.5, 0.9])
    return float(middle) if low > 1.015 or high < 1 / 1.015 else None
