"""Pretrained networks, from Hugging Face by name or from a folder. They need the `learned` extra.

Nothing in a model may run as code: its own programs are never trusted, and its weights must be safetensors.
"""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from gazemix.protocols.errors import GazemixError
from gazemix.protocols.progress import notify
from gazemix.stimuli.pictures import Picture, resize

VISION_BACKBONE = "facebook/dinov2-small"
TEXT_BACKBONE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DETECTOR = "google/owlvit-base-patch32"
# A publisher may change what a name stands for. These commits are the ones that the manual's figures come from.
REVISIONS = {
    VISION_BACKBONE: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    TEXT_BACKBONE: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    DETECTOR: "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
}
MODELS_VARIABLE = "GAZEMIX_MODELS"  # Names a folder that holds a folder for each model.
_FILES = ["config.json", "model*.safetensors*", "*token*.json", "vocab.*", "merges.txt", "*piece*.model"]
_FEWEST_TOKENS = 100  # From a folder without a vocabulary, transformers makes a tokenizer that knows no word.


class Network(NamedTuple):
    """A model and, if it reads text, its tokenizer."""

    model: Any
    tokenizer: Any


def has_extra() -> bool:
    """Tell whether PyTorch and transformers are installed."""
    return bool(find_spec("torch") and find_spec("transformers"))


def require_extra(work: str = "This", other_cure: str = "") -> None:
    """Say how to get PyTorch and transformers if either is missing."""
    if not has_extra():
        raise GazemixError(
            f'{work} needs the `learned` extra. In the gazemix folder: pip install ".[learned]".{other_cure}'
        )


@contextmanager
def inference() -> Iterator[None]:
    """Run a network. Among workers, each keeps to one thread, as the other array libraries do."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(min(before, cv2.getNumThreads()))
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.set_num_threads(before)


def quickly() -> AbstractContextManager[Any]:
    """Multiply in bfloat16 on a processor that is made for it, which is two or three times as fast."""
    import torch

    can: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    return torch.autocast("cpu", torch.bfloat16, enabled=bool(can.get("avx512_bf16")), cache_enabled=False)


def patch_grid(shape: Sequence[int], patches: int) -> tuple[int, int]:
    """Return the rows and columns that cut a picture of this shape into about so many square patches."""
    rows = min(max(round(math.sqrt(patches * shape[0] / shape[1])), 1), patches)
    return rows, round(patches / rows)


def network_input(
    picture: Picture,
    size: tuple[int, int],
    mean: Sequence[float] = (0.485, 0.456, 0.406),
    sd: Sequence[float] = (0.229, 0.224, 0.225),
) -> Any:
    """Return a batch of one picture at `size`, standardised as in a network's training: by default, ImageNet's."""
    import torch

    levels = (resize(picture, size) / np.float32(255) - np.array(mean, np.float32)) / np.array(sd, np.float32)
    return torch.from_numpy(levels).permute(2, 0, 1)[None]


@cache
def load_network(name: str, kind: str = "AutoModel", attention: str | None = None) -> Network:
    """Load a model as transformers' class `kind`. One that was downloaded before needs no network."""
    require_extra()
    from huggingface_hub import snapshot_download

    read, short_name = partial(_read, kind=kind, attention=attention), name.rpartition("/")[2]
    if Path(name).is_dir():
        return read(name)
    if (own := os.environ.get(MODELS_VARIABLE)) and Path(own, short_name).is_dir():
        return read(str(Path(own, short_name)))
    fetch = partial(snapshot_download, name, revision=REVISIONS.get(name), allow_patterns=_FILES)
    with suppress(OSError, ValueError, GazemixError):  # It is not there, or its download was cut short.
        return read(fetch(local_files_only=True))
    notify(f"Downloading {name} from Hugging Face. This is needed only once.")
    try:
        folder = fetch()
    except Exception as error:  # The kinds of error depend on the release of Hugging Face's client.
        raise GazemixError(
            f"{name} cannot be downloaded from Hugging Face ({type(error).__name__}). Connect to the internet once, "
            f"or copy its files into a folder {short_name}, and set {MODELS_VARIABLE} to the folder above that."
        ) from None
    return read(folder)


def _read(folder: str, kind: str, attention: str | None) -> Network:
    import transformers
    from safetensors import SafetensorError

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    inert = {"local_files_only": True, "trust_remote_code": False}
    try:
        # A model's settings could otherwise name an implementation of attention that is fetched and run.
        model = getattr(transformers, kind).from_pretrained(
            folder, use_safetensors=True, attn_implementation=attention, **inert
        )
        tokenizer = None
        if model.main_input_name == "input_ids" or hasattr(model.config, "text_config"):
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **inert)
            if len(tokenizer) < _FEWEST_TOKENS:
                raise OSError("it has no vocabulary")
    except (OSError, ValueError, TypeError, SafetensorError) as error:
        raise GazemixError(
            f"{folder}: this model cannot be loaded ({str(error).splitlines()[0]}). It needs its config.json, its "
            "weights as model.safetensors and, if it reads words, its tokenizer's files."
        ) from None
    return Network(model.float(), tokenizer)
