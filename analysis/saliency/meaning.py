"""Named regions, weighted by how near their names are in meaning to the words of the task.

The review proposes latent semantic analysis for this. A sentence-embedding model does the same job.
"""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from gazemix.analysis.content.things import CONTENT, HEAD, corners_of
from gazemix.analysis.content.vocabulary import KINDS
from gazemix.analysis.io.boxes import Boxes
from gazemix.analysis.pretrained import TEXT_BACKBONE, require_extra
from gazemix.analysis.saliency.backbones import embed
from gazemix.analysis.saliency.filters import Map, blur
from gazemix.protocols.errors import GazemixError, suggest
from gazemix.stimuli.pictures import Picture

Region = tuple[str, Sequence[int], float]  # A name, a box's corners, and how sure both are.
_TEMPERATURE = 0.1  # A cosine this much lower divides a region's weight by e.
_BLUR_DEG = 0.5
_SEARCH = re.compile(r"(?i)(?:find|locate|(?:look|search) for|where is)((?: [\w'-]+){1,6})[.?!]?")
_SURE_OF_TARGET = 0.25


class Meaning:
    """Holds the cosine between the task and each name that a region may have.

    Without a table of `regions`, they are the things found in each picture, and what the task says to find.
    """

    def __init__(self, task: str, regions: Boxes | None = None, backbone: str | None = None) -> None:
        if not task.strip():
            raise GazemixError(
                '--task is empty. Say what people are to do, such as "find something to drink".'
            )
        self._regions, self._searches = regions, [CONTENT]
        if regions:
            self._names = regions.sheet.text("name")
        else:
            require_extra()
            from gazemix.analysis.content.networks import shipped_networks

            targets = [found[1].strip()] if (found := _SEARCH.fullmatch(task.strip())) else []
            self._searches += [("target", words) for words in targets]
            self._networks = shipped_networks()
            self._networks.prepare(targets)
            self._names = np.array(
                [HEAD, *targets, *(k.name or word for k in KINDS for word in k.words)], object
            )
        names = sorted(set(self._names))
        vectors = embed([task, *(name.replace("_", " ") for name in names)], backbone or TEXT_BACKBONE)
        self._cosines = dict(zip(names, (vectors[1:] @ vectors[0]).tolist(), strict=True))

    def relevance(self, picture: Picture, image: str, ppd: float) -> Map:
        """Return 1 on a picture's most relevant region, less on the others, and 0 outside all."""
        regions = self._listed(self._regions, image, picture.shape) if self._regions else self._found(picture)
        weights = np.zeros(picture.shape[:2], np.float32)
        for name, (left, top, right, bottom), confidence in regions:
            region = weights[top:bottom, left:right]
            np.maximum(region, confidence * np.exp(self._cosines[name] / _TEMPERATURE), out=region)
        return blur(weights / (weights.max() or 1), _BLUR_DEG * ppd)

    def _listed(self, regions: Boxes, image: str, shape: Sequence[int]) -> Iterable[Region]:
        if not image:
            raise GazemixError(
                "Regions are looked up by a picture's name. Give its file instead of an array."
            )
        if not (boxes := regions.on(image, shape)):
            raise GazemixError(
                f"{regions.sheet.source}: no region is listed for the picture {image!r}. "
                f"{suggest(image, sorted(set(regions.images)))}"
            )
        return [(self._names[position], box.tolist(), 1) for position, box in boxes.items()]

    def _found(self, picture: Picture) -> Iterable[Region]:
        things = [
            thing
            for search, found in self._networks.search(picture, self._searches).items()
            for thing in found
            if search == CONTENT or thing.confidence >= _SURE_OF_TARGET
        ]
        boxes = corners_of(things).astype(int).tolist()
        return [(thing.name, box, thing.confidence) for thing, box in zip(things, boxes, strict=True)]
