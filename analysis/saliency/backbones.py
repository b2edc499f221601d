"""Pretrained networks, from Hugging Face by name or from a folder. They need the `learned` extra."""

import inspect
import math
import threading
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazemix.protocols.errors import GazemixError
from gazemix.stimuli.pictures import Picture, resize

VISION_BACKBONE = "facebook/dinov2-small"
TEXT_BACKBONE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_SD = np.array([0.229, 0.224, 0.225], np.float32)
_DEPTHS = (6 / 12, 8 / 12, 10 / 12, 1)  # The blocks that are read, as shares of all blocks.
_ONE_AT_A_TIME = threading.Lock()  # PyTorch spreads each picture over all cores by itself.


def require_extra() -> None:
    """Say how to get PyTorch and transformers if either is missing."""
    if not (find_spec("torch") and find_spec("transformers")):
        raise GazemixError('This needs the `learned` extra. In the gazemix folder: pip install ".[learned]"')


def patch_grid(shape: Sequence[int], patches: int) -> tuple[int, int]:
    """Return the rows and columns that cut a picture of this shape into about so many square patches."""
    rows = min(max(round(math.sqrt(patches * shape[0] / shape[1])), 1), patches)
    return rows, round(patches / rows)


class VisionBackbone:
    """A vision transformer that describes each patch of a picture."""

    def __init__(self, name: str) -> None:
        # A readout records this name, and may be used from another folder.
        self.name = str(Path(name).resolve()) if Path(name).is_dir() else name
        self._model = _load("AutoModel", self.name)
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
        levels = (
            resize(picture, (columns * side, rows * side)) / np.float32(255) - _IMAGENET_MEAN
        ) / _IMAGENET_SD
        with _ONE_AT_A_TIME, torch.inference_mode():
            states = self._model(
                torch.from_numpy(levels).permute(2, 0, 1)[None], **self._options
            ).hidden_states
            blocks = [states[round(depth * (len(states) - 1))][0, -rows * columns :] for depth in _DEPTHS]
            tokens = torch.nn.functional.layer_norm(torch.stack(blocks, 1), blocks[0].shape[1:])
        return tokens.unflatten(0, grid).numpy()


def embed(texts: Sequence[str], name: str) -> NDArray[np.float32]:
    """Return a unit vector for each text: the mean of its tokens, as sentence-transformers' models expect."""
    model = _load("AutoModel", name)
    if model.main_input_name != "input_ids":
        raise GazemixError(f"{name}: this is not a model of text. Use one like {TEXT_BACKBONE}.")
    import torch

    tokenizer, vectors = _load("AutoTokenizer", name), []
    for start in range(0, len(texts), 256):
        batch = tokenizer(
            list(texts[start : start + 256]), padding=True, truncation=True, return_tensors="pt"
        )
        with torch.inference_mode():
            vectors.append((model(**batch).last_hidden_state * batch["attention_mask"][..., None]).sum(1))
    return torch.nn.functional.normalize(torch.cat(vectors)).numpy()


@cache
def _load(kind: str, name: str) -> Any:
    require_extra()
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        loaded = getattr(transformers, kind).from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError) as error:
        raise GazemixError(
            f"{name}: this model cannot be loaded ({str(error).splitlines()[0]}). Give --backbone a model's "
            "name on Hugging Face, or without a network the folder that holds its files."
        ) from None
    return loaded.float() if kind == "AutoModel" else loaded
