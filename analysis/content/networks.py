"""The networks that look at a picture for its things. None was trained on gaze. Importing this needs PyTorch."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

from gazemix.analysis.content.detection import Sight, content_in, phrases_for, sought_in
from gazemix.analysis.content.things import CONTENT, Search, Thing
from gazemix.analysis.pretrained import (
    DETECTOR,
    VISION_BACKBONE,
    inference,
    load_network,
    network_input,
    patch_grid,
    quickly,
)
from gazemix.protocols.errors import GazemixError
from gazemix.stimuli.pictures import Picture

TEXT_DETECTORS = Path(__file__).parent / "parameters" / "text.npz"
_CLIP_LEVELS = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_OWL_BLOCKS, _DINO_BLOCKS = (3, 6, 9, 12), (6, 8, 10, 12)  # Those that the text detectors read.
_DINO_PATCHES = 640


class TextDetector(nn.Module):
    """Tells from a network's tokens where there is writing, in `cells` x `cells` parts of each patch."""

    def __init__(self, features: int, cells: int) -> None:
        super().__init__()
        self.project = nn.Linear(features, 48)
        self.head = nn.Conv2d(48, cells**2, 3, padding=1, padding_mode="replicate")
        self.cells = cells

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        kept = functional.dropout(torch.ones(tokens.shape[-1]), 0.4, self.training)
        hidden = functional.gelu(self.project(tokens * kept)).permute(2, 0, 1)
        return functional.pixel_shuffle(self.head(hidden), self.cells)[0]


def text_detectors() -> nn.ModuleList:
    """Return one untrained detector for OWL-ViT's tokens and one for DINOv2's. They seldom make the same mistake."""
    return nn.ModuleList([TextDetector(768 * len(_OWL_BLOCKS), 4), TextDetector(384 * len(_DINO_BLOCKS), 2)])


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

    def __init__(self, weights: Path | None = TEXT_DETECTORS) -> None:
        self._detector, self._tokenizer = load_network(DETECTOR, "OwlViTForObjectDetection")
        self._attender = load_network(VISION_BACKBONE, attention="eager").model
        self._text = text_detectors().eval()
        if weights:
            with np.load(weights, allow_pickle=False) as file:
                self._text.load_state_dict({name: torch.from_numpy(file[name]) for name in file})
        self._queries: dict[str, NDArray[np.float32]] = {}

    def prepare(self, words: Collection[str]) -> None:
        """Read all the words that will be sought. After that, threads may search side by side."""
        self.queries(phrases_for(sorted(words)))

    def search(self, picture: Picture, searches: Sequence[Search]) -> dict[Search, list[Thing]]:
        """Return the things that each search finds in a picture."""
        sought, size = [search for search in searches if search != CONTENT], picture.shape[1::-1]
        sight = self.look(picture, phrases_for([words for _, words in sought]))
        found = {CONTENT: content_in(sight, size)} if CONTENT in searches else {}
        return found | {search: sought_in(sight, size, *search, n) for n, search in enumerate(sought)}

    def look(self, picture: Picture, phrases: Sequence[str]) -> Sight:
        """Look for each phrase, and for writing."""
        patches, (attention, tokens) = self.patches(picture), self.attend(picture)
        with inference():
            first, second = (
                read(own).sigmoid().numpy()
                for read, own in zip(self._text, (patches.tokens, tokens), strict=True)
            )
        return Sight(patches.boxes, patches.scores(self.queries(phrases)), first, second, attention)

    def patches(self, picture: Picture) -> Patches:
        """Run the object detector, which sees every picture as a square."""
        model, side = self._detector, self._detector.config.vision_config.image_size
        with inference():
            levels = network_input(picture, (side, side), *_CLIP_LEVELS)
            with quickly():
                grid, seen = model.image_embedder(levels, output_hidden_states=True)
            features, head = grid.float().flatten(1, 2), model.class_head
            middles, sides = model.box_predictor(features, grid)[0].chunk(2, 1)
            scale = functional.elu(head.logit_scale(features[0])) + 1
            return Patches(
                torch.cat([middles - sides / 2, middles + sides / 2], 1).clip(0, 1).numpy(),
                (functional.normalize(head.dense0(features[0])) * scale).numpy(),
                (head.logit_shift(features[0]) * scale).numpy(),
                _tokens(seen, _OWL_BLOCKS, grid.shape[1:3]),
            )

    def queries(self, phrases: Sequence[str]) -> NDArray[np.float32]:
        """Return a unit vector for each phrase."""
        if new := [phrase for phrase in phrases if phrase not in self._queries]:
            model = self._detector.owlvit
            batch = self._tokenizer(new, padding=True, return_tensors="pt")
            if (
                lengths := batch["attention_mask"].sum(1)
            ).max() > model.config.text_config.max_position_embeddings:
                raise GazemixError(
                    f"{new[lengths.argmax()]!r} is more than the detector can read. Name the thing in a few words."
                )
            with inference():
                vectors = model.text_projection(model.text_model(**batch).pooler_output)
                self._queries.update(zip(new, functional.normalize(vectors).numpy(), strict=True))
        return np.array([self._queries[phrase] for phrase in phrases])

    def attend(self, picture: Picture) -> tuple[NDArray[np.float32], torch.Tensor]:
        """Return how much DINOv2's summary of the picture draws on each patch, with a mean of 1, and its tokens."""
        (rows, columns), side = patch_grid(picture.shape, _DINO_PATCHES), self._attender.config.patch_size
        with inference():
            levels = network_input(picture, (columns * side, rows * side))
            with quickly():
                seen = self._attender(levels, output_attentions=True, output_hidden_states=True)
            drawn = seen.attentions[-1][0, :, 0, 1:].float().mean(0)
            return (drawn / drawn.mean()).view(rows, columns).numpy(), _tokens(
                seen, _DINO_BLOCKS, (rows, columns)
            )


def _tokens(seen: Any, blocks: Sequence[int], grid: Sequence[int]) -> torch.Tensor:
    """Return rows x columns x the normalised features of some blocks."""
    tokens = torch.stack([seen.hidden_states[block][0, 1:] for block in blocks], 1).float()
    return functional.layer_norm(tokens, tokens.shape[2:]).reshape(*grid, -1)


@cache
def shipped_networks() -> Networks:
    """Load the networks once."""
    return Networks()
