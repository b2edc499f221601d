"""Named regions, weighted by how near their names are in meaning to the words of the task.

The review proposes latent semantic analysis for this. A sentence-embedding model does the same job.
"""

import numpy as np

from gazemix.analysis.io.boxes import Boxes
from gazemix.analysis.pretrained import TEXT_BACKBONE
from gazemix.analysis.saliency.backbones import embed
from gazemix.analysis.saliency.filters import Map, blur
from gazemix.protocols.errors import GazemixError, suggest

_TEMPERATURE = 0.1  # A cosine this much lower divides a region's weight by e.
_BLUR_DEG = 0.5


class Meaning:
    """Holds the cosine between the task and the name of each region."""

    def __init__(self, regions: Boxes, task: str, backbone: str | None = None) -> None:
        if not task.strip():
            raise GazemixError(
                '--task is empty. Say what people are to do, such as "find something to drink".'
            )
        names, name_of = np.unique(regions.sheet.text("name"), return_inverse=True)
        vectors = embed([task, *(name.replace("_", " ") for name in names)], backbone or TEXT_BACKBONE)
        self._regions, self._cosines = regions, (vectors[1:] @ vectors[0])[name_of]

    def relevance(self, image: str, shape: tuple[int, ...], ppd: float) -> Map:
        """Return 1 on a picture's most relevant region, less on the others, and 0 outside all."""
        if not image:
            raise GazemixError(
                "Regions are looked up by a picture's name. Give its file instead of an array."
            )
        if not (boxes := self._regions.on(image, shape)):
            raise GazemixError(
                f"{self._regions.sheet.source}: no region is listed for the picture {image!r}. "
                f"{suggest(image, sorted(set(self._regions.images)))}"
            )
        best, weights = self._cosines[list(boxes)].max(), np.zeros(shape[:2], np.float32)
        for position, (left, top, right, bottom) in boxes.items():
            region = weights[top:bottom, left:right]
            np.maximum(region, np.exp((self._cosines[position] - best) / _TEMPERATURE), out=region)
        return blur(weights, _BLUR_DEG * ppd)
