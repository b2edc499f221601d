"""What pretrained networks make of a picture's patches, and of words."""

import inspect
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gazemix.analysis.pretrained import (
    TEXT_BACKBONE,
    VISION_BACKBONE,
    inference,
    load_network,
    network_input,
    quickly,
)
from gazemix.protocols.errors import GazemixError
from gazemix.stimuli.pictures import Picture

_DEPTHS = (6 / 12, 8 / 12, 10 / 12, 1)  # The blocks that are read, as shares of all blocks.


class VisionBackbone:
    """A vision transformer that describes each patch of a picture."""

    def __init__(self, name: str) -> None:
        # A readout records this name, and may be used from another folder.
        self.name = str(Path(name).resolve()) if Path(name).is_dir() else name
        self._model = load_network(self.name).model
        if not isinstance(getattr(self._model.config, "patch_size", None), int):
            raise GazemixError(f"{name}: this is not a vision transformer. Use one like {VISION_BACKBONE}.")
        self._options = {"output_hidden_states": True}
        if "interpolate_pos_encoding" in inspect.signature(self._model.forward).parameters:
            self._options["interpolate_pos_encoding"] = True

    @property
    def fingerprint(self) -> float:
        """A number that tells these weights from others, wherever they were loaded from."""
        return sum(float(weights.detach().abs().mean()) for weights in self._model.parameters())

    def describe(self, picture: Picture, grid: tuple[int, int]) -> NDArray[np.float32]:
        """Return the layer-normalised tokens of four blocks: rows x columns x blocks x features."""
        import torch

        (rows, columns), side = grid, self._model.config.patch_size
        with inference():
            levels = network_input(picture, (columns * side, rows * side))
            with quickly():
                states = self._model(levels, **self._options).hidden_states
            blocks = [states[round(depth * (len(states) - 1))][0, -rows * columns :] for depth in _DEPTHS]
            tokens = torch.nn.functional.layer_norm(torch.stack(blocks, 1).float(), blocks[0].shape[1:])
        return tokens.unflatten(0, grid).numpy()


def embed(texts: Sequence[str], name: str) -> NDArray[np.float32]:
    """Return a unit vector for each text: the mean of its tokens, as sentence-transformers' models expect."""
    model, tokenizer = load_network(name)
    if tokenizer is None or hasattr(model.config, "vision_config"):
        raise GazemixError(f"{name}: this is not a model of text. Use one like {TEXT_BACKBONE}.")
    import torch

    vectors = []
    for start in range(0, len(texts), 256):
        batch = tokenizer(
            list(texts[start : start + 256]), padding=True, truncation=True, return_tensors="pt"
        )
        with inference():
            vectors.append((model(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1))
    return torch.nn.functional.normalize(torch.cat(vectors)).numpy()
