"""The networks that look at a picture for its things. None was trained on gaze. Importing this needs PyTorch."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

from gazemix.analysis.content.detection import Sight
from gazemix.analysis.pretrained import (
    DETECTOR,
    VISION_BACKBONE,
    inference,
    load_network,
    network_input,
    patch_grid,
)
from gazemix.stimuli.pictures import Picture

TEXT_DETECTOR = Path(__file__).parent / "parameters" / "text.npz"
_CLIP_LEVELS = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_TEXT_BLOCKS = (3, 6, 9, 12)
_ATTENDED_PATCHES = 352


class TextDetector(nn.Module):
    """Tells from the object detector's tokens where there is writing, in cells of a quarter of a patch's side."""

    def __init__(self, features: int = 768 * len(_TEXT_BLOCKS), hidden: int = 48) -> None:
        super().__init__()
        self.project = nn.Linear(features, hidden)
        self.head = nn.Conv2d(hidden, 16, 3, padding=1, padding_mode="replicate")

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        kept = functional.dropout(torch.ones(tokens.shape[-1]), 0.4, self.training)
        hidden = functional.gelu(self.project(tokens * kept)).permute(2, 0, 1)
        return functional.pixel_shuffle(self.head(hidden), 4)[0]


@dataclass(frozen=True)
class Patches:
    """What the object detector makes of each patch. A phrase's logit is `queries @ vector + offset`."""

    boxes: NDArray[np.float32]
    vectors: NDArray[np.float32]
    offsets: NDArray[np.float32]
    tokens: torch.Tensor

    def scores(self, queries: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return patches x phrases, from 0 to 1."""
        return 1 / (1 + np.exp(-(self.vectors @ queries.T + self.offsets).clip(-50, 50)))


class Networks:
    """OWL-ViT (Minderer et al., 2022) finds things by name, and DINOv2 (Oquab et al., 2024) their prominence."""

    def __init__(self, text_detector: Path | None = TEXT_DETECTOR) -> None:
        self._detector, self._tokenizer = load_network(DETECTOR, "OwlViTForObjectDetection")
        self._attender = load_network(VISION_BACKBONE, attention="eager").model
        self._text = TextDetector().eval()
        if text_detector:
            with np.load(text_detector, allow_pickle=False) as file:
                self._text.load_state_dict({name: torch.from_numpy(file[name]) for name in file})
        self._queries: dict[str, NDArray[np.float32]] = {}

    def look(self, picture: Picture, phrases: Sequence[str]) -> Sight:
        """Look for each phrase, and for writing."""
        patches = self.patches(picture)
        with inference():
            writing = self._text(patches.tokens).sigmoid().numpy()
        return Sight(patches.boxes, patches.scores(self.queries(phrases)), writing, self._attention(picture))

    def patches(self, picture: Picture) -> Patches:
        """Run the object detector, which sees every picture as a square."""
        model, side = self._detector, self._detector.config.vision_config.image_size
        with inference():
            grid, seen = model.image_embedder(
                network_input(picture, (side, side), *_CLIP_LEVELS), output_hidden_states=True
            )
            features, head = grid.flatten(1, 2), model.class_head
            middles, sides = model.box_predictor(features, grid)[0].float().chunk(2, 1)
            scale = functional.elu(head.logit_scale(features[0])) + 1
            blocks = torch.stack([seen.hidden_states[block][0, 1:] for block in _TEXT_BLOCKS], 1)
            return Patches(
                torch.cat([middles - sides / 2, middles + sides / 2], 1).clip(0, 1).numpy(),
                (functional.normalize(head.dense0(features[0])) * scale).float().numpy(),
                (head.logit_shift(features[0]) * scale).float().numpy(),
                functional.layer_norm(blocks, blocks.shape[2:]).reshape(*grid.shape[1:3], -1),
            )

    def queries(self, phrases: Sequence[str]) -> NDArray[np.float32]:
        """Return a unit vector for each phrase."""
        if new := [phrase for phrase in phrases if phrase not in self._queries]:
            model = self._detector.owlvit
            longest = model.config.text_config.max_position_embeddings
            batch = self._tokenizer(
                new, padding=True, truncation=True, max_length=longest, return_tensors="pt"
            )
            with inference():
                vectors = model.text_projection(model.text_model(**batch).pooler_output)
                self._queries.update(zip(new, functional.normalize(vectors).float().numpy(), strict=True))
        return np.array([self._queries[phrase] for phrase in phrases])

    def _attention(self, picture: Picture) -> NDArray[np.float32]:
        """Return how much the last block's summary of the picture draws on each patch, with a mean of 1."""
        (rows, columns), side = patch_grid(picture.shape, _ATTENDED_PATCHES), self._attender.config.patch_size
        with inference():
            seen = self._attender(
                network_input(picture, (columns * side, rows * side)), output_attentions=True
            )
            drawn = seen.attentions[-1][0, :, 0, 1:].mean(0)
            return (drawn / drawn.mean()).view(rows, columns).numpy()
