"""The mixture paper's model: a retina, then cortical filters (Ho-Phuoc, Guyader & Guérin-Dugué, 2009)."""

import cv2
import numpy as np

from gazemix.analysis.saliency.filters import (
    PPD,
    Map,
    blur,
    colour_channels,
    gabor,
    halve,
    normalise,
    pyramid,
    resized,
    total,
)

_ADAPTATION_DEG = 1.0
_HORIZONTAL_CELLS_DEG = 0.12
_COLOUR_WEIGHT = 0.5


def retina(scene: Map) -> Map:
    """Add the cortical maps of luminance and colour, each weighted by how much one place stands out in it."""
    photoreceptors = _compress(scene.mean(axis=0))
    parvocellular = photoreceptors - blur(photoreceptors, _HORIZONTAL_CELLS_DEG * PPD)
    maps = _interact([gabor(level, 8) for level in pyramid(parvocellular, 4)])
    colours = [halve(channel) for channel in colour_channels(scene)]
    for colour in colours:
        maps += _interact([gabor(level, 4) for level in pyramid(_COLOUR_WEIGHT * colour, 2)])
    return total((normalise(values) for values in maps), colours[0].shape)


def _compress(luminance: Map) -> Map:
    """Compress luminance around its local mean, which lifts contrast in the shadows."""
    level = 255 * luminance
    local = blur(level, _ADAPTATION_DEG * PPD)
    half_saturation = 0.1 + 410 * local / (local + 105)
    return (255 + half_saturation) * luminance / (level + half_saturation)


def _interact(bands: list[Map]) -> list[Map]:
    """Let neighbouring bands excite an orientation, and neighbouring orientations inhibit it."""
    result = []
    for index, band in enumerate(bands):
        neighbours = bands[max(index - 1, 0) : index] + bands[index + 1 : index + 2]
        inhibition = -0.25 * len(neighbours)
        for turn, values in enumerate(band):
            net = cv2.scaleAdd(band[turn - 1] + band[(turn + 1) % len(band)], inhibition, values)
            for other in neighbours:
                net = cv2.scaleAdd(resized(other[turn], net.shape), 0.5, net)
            result.append(np.maximum(net, 0, out=net))
    return result
