"""The pyramids and filters that the attention models share.

A model sees the picture at a fixed resolution, so a size in degrees is the same number of pixels
whatever the picture's own. Borders are reflected: a taper would be a centre bias.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from gazemix.protocols.limits import MAX_SIDE_PX
from gazemix.stimuli.pictures import Picture

# Height x width. A stack of maps, or a scene's red, green and blue, lies on axis 0.
Map = NDArray[np.float32]

PPD = 8
_MAX_PIXELS = 2_000_000  # More than the whole visual field. Reached only with a mistaken `ppd`.
_GABOR_CYCLES_PER_PX = 0.25
_GABOR_SIGMA_PX = 1.95  # A bandwidth of 0.326 times the frequency.
_BORDER = cv2.BORDER_REFLECT
_PEAK_PX = 8  # Peaks this near the highest are its own flanks.
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def as_scene(picture: Picture, ppd: float, scene_ppd: float = PPD, min_side_px: int = 16) -> Map:
    """Resample a picture to `scene_ppd`, as 3 x height x width levels from 0 to 1."""
    height, width = picture.shape[:2]
    scale = min(scene_ppd / ppd, math.sqrt(_MAX_PIXELS / (height * width)), MAX_SIDE_PX / max(height, width))
    size = max(min_side_px, round(width * scale)), max(min_side_px, round(height * scale))
    while picture.shape[1] >= 2 * size[0] and picture.shape[0] >= 2 * size[1]:
        # Halving first is several times quicker than averaging over areas in one step.
        picture = cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2))
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    return np.array(cv2.split(small), np.float32) * np.float32(1 / 255)


def resized(values: Map, shape: Sequence[int]) -> Map:
    """Interpolate a map to `shape` (height, width)."""
    return cv2.resize(values, (shape[1], shape[0]))


def total(maps: Iterable[Map], shape: Sequence[int]) -> Map:
    """Add maps of any resolution, at `shape`."""
    sums: dict[tuple[int, ...], Map] = {tuple(shape): np.zeros(shape, np.float32)}
    for values in maps:
        sums[values.shape] = sums.get(values.shape, 0) + values
    return np.sum([resized(values, shape) for values in sums.values()], axis=0)


def blur(values: Map, sigma_px: float, border: int = _BORDER) -> Map:
    """Blur a map with a Gaussian. A wide one is applied further up the pyramid."""
    if sigma_px > 6 and min(values.shape) > 2:
        return resized(blur(halve(values), math.sqrt(sigma_px**2 - 2) / 2, border), values.shape)
    return cv2.GaussianBlur(values, (0, 0), sigma_px, borderType=border)


def pool(responses: Map, sigma_px: float) -> Map:
    """Average responses under a Gaussian, taking the map's mean for whatever lies beyond its border.

    Reflection would count a spot near the border twice, and one in a corner four times.
    """
    mean = responses.mean()
    return np.maximum(blur(responses - mean, sigma_px, cv2.BORDER_CONSTANT) + mean, 0)


def halve(values: Map) -> Map:
    """Go one level up a Gaussian pyramid. Unlike `cv2.pyrDown`, this does not shift the picture."""
    smooth = cv2.GaussianBlur(values, (5, 5), 0.9, borderType=_BORDER)
    return resized(smooth, [(side + 1) // 2 for side in values.shape])


def pyramid(values: Map, levels: int) -> list[Map]:
    """Return a Gaussian pyramid, whose level 0 is `values`."""
    stack = [values]
    for _ in range(levels - 1):
        stack.append(halve(stack[-1]))
    return stack


def opponents(scene: Map) -> tuple[Map, Map, Map]:
    """Return intensity, red minus green, and blue minus yellow."""
    red, green, blue = scene
    return (red + green + blue) / 3, red - green, blue - (red + green) / 2


def on_and_off(values: Map) -> tuple[Map, Map]:
    """Split a signed map into its two rectified halves."""
    return np.maximum(values, 0), np.maximum(-values, 0)


def colour_channels(scene: Map) -> list[Map]:
    """Return redness, greenness, blueness and yellowness. Unrectified, red would have green's energy."""
    return [half for axis in opponents(scene)[1:] for half in on_and_off(axis)]


def gabor(values: Map, orientations: int) -> Map:
    """Return the magnitudes of quadrature Gabor pairs of period 4 px: orientations x height x width.

    On pyramid level k that is 2 / 2**k cycles per degree. Orientation 0 answers to vertical bars.
    """

    def filtered(along_x: Map, along_y: Map) -> Map:
        return cv2.sepFilter2D(detail, -1, along_x, along_y, borderType=_BORDER)

    def store(index: int, even: Map, odd: Map) -> None:
        # The last bit of cv2.magnitude depends on where an array lies in memory.
        np.sqrt(even * even + odd * odd, out=magnitudes[index])

    detail = values - blur(values, _GABOR_SIGMA_PX)  # The cosine filters would pass a little of the mean.
    magnitudes = np.empty((orientations, *values.shape), np.float32)
    for index in range(orientations // 2 + 1):
        angle = math.pi * index / orientations
        (cos_x, sin_x), (cos_y, sin_y) = _gabor_taps(math.cos(angle)), _gabor_taps(math.sin(angle))
        if index == 0:
            store(0, filtered(cos_x, cos_y), filtered(sin_x, cos_y))
        elif 2 * index == orientations:
            store(index, filtered(cos_x, cos_y), filtered(cos_x, sin_y))
        else:
            # An orientation and its mirror image are made of the same four separable filters.
            cc, ss = filtered(cos_x, cos_y), filtered(sin_x, sin_y)
            sc, cs = filtered(sin_x, cos_y), filtered(cos_x, sin_y)
            store(index, cc - ss, sc + cs)
            store(-index, cc + ss, sc - cs)
    return magnitudes


@cache
def _gabor_taps(direction: float) -> tuple[Map, Map]:
    offsets = np.arange(-5, 6)
    envelope = np.exp(-0.5 * (offsets / _GABOR_SIGMA_PX) ** 2)
    wave = envelope / envelope.sum() * np.exp(2j * np.pi * _GABOR_CYCLES_PER_PX * direction * offsets)
    return wave.real.astype(np.float32), wave.imag.astype(np.float32)


def normalise(values: Map) -> Map:
    """Itti's operator N: keep a map with one peak, and erase a map with many equal ones.

    The map is not stretched first, since that would turn the noise of an empty map into peaks.
    """
    _, highest, _, (x, y) = cv2.minMaxLoc(values)
    if highest <= 0:
        return values
    is_peak = (values >= cv2.dilate(values, _NEIGHBOURS)) & (values > 0.1 * highest)
    is_peak[max(y - _PEAK_PX, 0) : y + _PEAK_PX + 1, max(x - _PEAK_PX, 0) : x + _PEAK_PX + 1] = False
    rivals = values[is_peak]
    # A few more rivals, of no height, keep two equal peaks from erasing each other.
    return values * (1 - float(rivals.sum()) / (len(rivals) + 3) / highest) ** 2


def mexican_hat(values: Map, sigma_px: float) -> Map:
    """Return a difference of two Gaussians, the surround 1.6 times as wide as the centre."""
    return blur(values, sigma_px) - blur(values, 1.6 * sigma_px)
