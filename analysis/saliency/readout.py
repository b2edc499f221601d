"""The small network that turns a backbone's tokens into a density of gaze. Importing it needs PyTorch."""

import math
import zipfile
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

from gazemix.analysis.pretrained import patch_grid
from gazemix.analysis.saliency.backbones import VisionBackbone
from gazemix.analysis.saliency.filters import Map, resized
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.limits import require_file
from gazemix.stimuli.pictures import Picture, resize

# The patches in which a picture is seen, by the number of scales. At 4:3, 1,200 make it 560 pixels wide. The readouts
# of release 0.1.0 have two scales.
_PATCHES = {1: (1200,), 2: (768, 1728)}
_MEMBERS = 8
_HIDDEN = 8
_DROPOUT = 0.6
_BLUR_DEG = 0.35
_SKETCH_PX = (8, 8)
_MAX_FILE_BYTES = 64 * 2**20


class Readout(nn.Module):
    """Eight networks of one hidden layer, fitted side by side. The prediction is the mean of their densities.

    `backbone` and `fingerprint` tell which network's tokens they read. `seen` holds a sketch of each picture that
    they were fitted to, and `knows_drawings` tells whether those were drawings in good part.
    """

    def __init__(self, features: int, backbone: str, fingerprint: float, scales: int = 1) -> None:
        super().__init__()
        self.backbone, self.fingerprint = backbone, fingerprint
        self.patches, self.knows_drawings = _PATCHES[scales], False
        self.seen = np.empty((0, math.prod(_SKETCH_PX)), np.uint8)
        self.weights = nn.Parameter(0.003 * torch.randn(scales, features, _MEMBERS, _HIDDEN))
        self.bias = nn.Parameter(torch.zeros(_MEMBERS * _HIDDEN, 1, 1))
        self.head = nn.Conv2d(
            _MEMBERS * _HIDDEN, _MEMBERS, 3, padding=1, padding_mode="replicate", groups=_MEMBERS
        )

    def forward(self, tokens: Sequence[torch.Tensor], width_deg: float) -> torch.Tensor:
        """Return each member's density, on a grid twice as fine as the finer scale's patches."""
        rows, columns = tokens[-1].shape[:2]
        kept = functional.dropout(torch.ones(*self.weights.shape[:3], 1), _DROPOUT, self.training)
        hidden = self.bias
        for scale, weights in zip(tokens, (self.weights * kept).flatten(2), strict=True):
            projected = (scale.flatten(2).float() @ weights).permute(2, 0, 1)[None]
            hidden = hidden + functional.interpolate(projected, (rows, columns), mode="bilinear")
        logits = functional.interpolate(self.head(functional.gelu(hidden)), scale_factor=2, mode="bicubic")[0]
        densities = logits.flatten(1).softmax(1).view_as(logits)
        sigma = min(_BLUR_DEG / width_deg, 1) * 2 * columns
        return _blurring(2 * rows, sigma) @ densities @ _blurring(2 * columns, sigma).T

    def predict(
        self, tokens: Sequence[torch.Tensor], shape: Sequence[int], ppd: float, drawing: bool = False
    ) -> Map:
        """Return the map of a picture of this shape, as a multiple of the uniform density.

        On a `drawing`, a readout that knows none leaves half of its map uniform.
        """
        with torch.inference_mode():
            density = self(tokens, shape[1] / ppd).mean(0).numpy()
        doubt = 0.5 * (drawing and not self.knows_drawings)
        return resized((1 - doubt) * density * density.size + doubt, shape)

    def reads(self, backbone: VisionBackbone) -> bool:
        """Tell whether this is the backbone that the readout was fitted on."""
        return math.isclose(self.fingerprint, backbone.fingerprint, rel_tol=1e-4)

    def has_seen(self, sketch: NDArray[np.uint8]) -> bool:
        """Tell whether the readout was fitted to this picture, at any size or compression."""
        return bool((np.abs(self.seen - sketch.astype(np.int16)) <= 2).all(axis=1).any())

    def save(self, path: Path) -> None:
        arrays = {name: values.half().numpy() for name, values in self.state_dict().items()}
        about = {name: getattr(self, name) for name in ("backbone", "fingerprint", "seen", "knows_drawings")}
        np.savez(path, **about, **arrays)


def tokens_of(
    picture: Picture, backbone: VisionBackbone, patches: Sequence[int] = _PATCHES[1]
) -> list[torch.Tensor]:
    """Describe a picture at each scale."""
    return [torch.from_numpy(backbone.describe(picture, patch_grid(picture.shape, n))) for n in patches]


def sketch_of(picture: Picture) -> NDArray[np.uint8]:
    """Return a few grey levels by which a picture is known again."""
    return resize(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), _SKETCH_PX).ravel()


def load_readout(path: Path) -> Readout:
    """Read what `Readout.save` wrote."""
    require_file(path, _MAX_FILE_BYTES)
    try:
        with np.load(path, allow_pickle=False) as file:
            scales, features = file["weights"].shape[:2]
            readout = Readout(features, str(file["backbone"]), float(file["fingerprint"]), scales)
            readout.seen, readout.knows_drawings = file["seen"], bool(file.get("knows_drawings", True))
            readout.load_state_dict({name: torch.from_numpy(file[name]) for name in readout.state_dict()})
    except (EOFError, LookupError, RuntimeError, TypeError, ValueError, zipfile.BadZipFile):
        raise GazemixError(
            f"{path}: this is not a readout. Give the readout.npz of `gazemix refit`."
        ) from None
    return readout.eval()


def _blurring(length: int, sigma: float) -> torch.Tensor:
    """Return the matrix that blurs along one axis."""
    identity = np.eye(length, dtype=np.float32)
    return torch.from_numpy(
        cv2.GaussianBlur(identity, (1, 0), sigmaX=1, sigmaY=sigma, borderType=cv2.BORDER_REFLECT)
    )
