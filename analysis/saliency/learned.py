"""Models on a pretrained vision backbone: where people look, and what is like an example."""

import math
from pathlib import Path

import cv2
import numpy as np

from gazemix.analysis.pretrained import VISION_BACKBONE, patch_grid, require_extra
from gazemix.analysis.saliency.backbones import VisionBackbone
from gazemix.analysis.saliency.filters import Map, blur, resized
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.progress import notify
from gazemix.stimuli.pictures import Picture, resize

SHIPPED_READOUT = Path(__file__).parent / "parameters" / "readout.npz"
_SEARCH_PATCHES = 1728
_EVEN_SHARE = 0.3
_EXAMPLE_PATCHES = (16, 256)


class Learned:
    """Predicts free viewing, or whatever its readout was refitted to. Its maps have a mean of about 1."""

    def __init__(self, readout: Path | None = None, backbone: str | None = None, quiet: bool = False) -> None:
        require_extra()
        from gazemix.analysis.saliency.readout import load_readout

        self.readout = load_readout(readout or SHIPPED_READOUT)
        self.backbone = VisionBackbone(backbone or self.readout.backbone)
        self._quiet = quiet
        self._said: set[str] = set()
        if not self.readout.reads(self.backbone):
            raise GazemixError(
                f"{self.backbone.name}: the readout was fitted on other weights, those of {self.readout.backbone}. "
                "Use those, or fit a readout for these with `gazemix refit`."
            )

    def __call__(self, picture: Picture, ppd: float) -> Map:
        from gazemix.analysis.saliency.readout import tokens_of

        if self.has_seen(picture):
            self._say_once(
                "The readout was fitted to gaze on a picture given here. It predicts that gaze too well."
            )
        if (drawing := is_drawing(picture)) and not self.readout.knows_drawings:
            self._say_once(
                "Some pictures look like charts, pages or drawings. `learned` was fitted on photographs, and on such "
                "pictures it can do worse than the centre alone, so half of their map is left uniform. `gazemix refit` "
                "fits it to your own gaze."
            )
        tokens = tokens_of(picture, self.backbone, self.readout.patches)
        return self.readout.predict(tokens, picture.shape, ppd, drawing)

    def has_seen(self, picture: Picture) -> bool:
        """Tell whether the readout was fitted to gaze on this picture."""
        from gazemix.analysis.saliency.readout import sketch_of

        return self.readout.has_seen(sketch_of(picture))

    def _say_once(self, message: str) -> None:
        if not self._quiet and message not in self._said:
            self._said.add(message)
            notify(message)


def is_drawing(picture: Picture) -> bool:
    """Tell whether much of a picture is of perfectly even colour, which a camera seldom gives."""
    grey = cv2.cvtColor(resize(picture, (400, 300)), cv2.COLOR_RGB2GRAY)
    return bool((cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((3, 3))) == 0).mean() > _EVEN_SHARE)


class Similar:
    """Finds things like an example, which need not share its colour, size or pose."""

    def __init__(self, example: Picture, backbone: str | None = None) -> None:
        self.example, self.backbone = example, VisionBackbone(backbone or VISION_BACKBONE)
        self._templates: dict[tuple[int, int], Map] = {}

    def __call__(self, picture: Picture, ppd: float) -> Map:
        tokens = self._describe(picture, patch_grid(picture.shape, _SEARCH_PATCHES))
        template = self._template(_SEARCH_PATCHES * self.example.size / picture.size)
        # What all of a picture's patches have in common says nothing about which of them is meant.
        common = tokens.mean(axis=(0, 1))
        cosine = _unit(tokens - common) @ _unit(template - common)
        return resized(blur(np.maximum(cosine, 0) ** 3, 0.7), picture.shape)

    def _template(self, patches: float) -> Map:
        """Describe the example at the scale at which the picture is seen, stressing its middle."""
        grid = patch_grid(self.example.shape, round(np.clip(patches, *_EXAMPLE_PATCHES)))
        if grid not in self._templates:
            down, across = (
                np.sin(math.pi * (np.arange(side, dtype=np.float32) + 0.5) / side) ** 2 for side in grid
            )
            self._templates[grid] = np.average(
                self._describe(self.example, grid), (0, 1), np.outer(down, across)
            )
        return self._templates[grid]

    def _describe(self, picture: Picture, grid: tuple[int, int]) -> Map:
        return self.backbone.describe(picture, grid).reshape(*grid, -1)


def _unit(vectors: Map) -> Map:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-6))
