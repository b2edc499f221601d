"""Pretrained networks, from Hugging Face by name or from a folder. They need the `learned` extra.

Nothing in a model may run as code: its own programs are never trusted, and its weights must be safetensors.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from gazemix.protocols.errors import GazemixError
from gazemix.protocols.progress import notify

VISION_BACKBONE = "facebook/dinov2-small"
TEXT_BACKBONE = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
DETECTOR = "google/owlvit-base-patch32"
# A publisher may change what a name stands for. These commits are the ones that the manual's figures come from.
REVISIONS = {
    VISION_BACKBONE: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    TEXT_BACKBONE: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    DETECTOR: "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
}
_FILES = ["config.json", "model*.safetensors*", "*token*.json", "vocab.*", "merges.txt", "*piece*.model"]
_FEWEST_TOKENS = 100  # From a folder without a vocabulary, transformers makes a tokenizer that knows no word.
_ONE_AT_A_TIME = threading.Lock()


class Network(NamedTuple):
    """A model and, if it reads text, its tokenizer."""

    model: Any
    tokenizer: Any


def has_extra() -> bool:
    """Tell whether PyTorch and transformers are installed."""
    return bool(find_spec("torch") and find_spec("transformers"))


def require_extra() -> None:
    """Say how to get PyTorch and transformers if either is missing."""
    if not has_extra():
        raise GazemixError('This needs the `learned` extra. In the gazemix folder: pip install ".[learned]"')


@contextmanager
def inference() -> Iterator[None]:
    """Run a network on one input at a time, since PyTorch spreads each over the cores by itself."""
    import torch

    with _ONE_AT_A_TIME, torch.inference_mode():
        yield


@cache
def load_network(name: str, kind: str = "AutoModel", option: str = "--backbone") -> Network:
    """Load a model as transformers' class `kind`. One that was downloaded before needs no network.

    `option` is how the user can name a folder instead.
    """
    require_extra()
    from huggingface_hub import snapshot_download

    if Path(name).is_dir():
        return _read(name, name, kind)
    fetch = partial(snapshot_download, name, revision=REVISIONS.get(name), allow_patterns=_FILES)
    with suppress(OSError, ValueError, GazemixError):  # It is not there, or its download was cut short.
        return _read(name, fetch(local_files_only=True), kind)
    notify(f"Downloading {name} from Hugging Face. This is needed only once.")
    try:
        folder = fetch()
    except Exception as error:  # The kinds of error depend on the release of Hugging Face's client.
        raise GazemixError(
            f"{name}: this is no folder, and it cannot be downloaded from Hugging Face ({type(error).__name__}). "
            f"Check the name and connect to the internet once, or give {option} a folder with the model's files."
        ) from None
    return _read(name, folder, kind)


def _read(name: str, folder: str, kind: str) -> Network:
    import transformers
    from safetensors import SafetensorError

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    inert = {"local_files_only": True, "trust_remote_code": False}
    try:
        # A model's settings could otherwise name an implementation of attention that is fetched and run.
        model = getattr(transformers, kind).from_pretrained(
            folder, use_safetensors=True, attn_implementation=None, **inert
        )
        tokenizer = None
        if model.main_input_name == "input_ids" or hasattr(model.config, "text_config"):
            tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **inert)
            if len(tokenizer) < _FEWEST_TOKENS:
                raise OSError("it has no vocabulary")
    except (OSError, ValueError, TypeError, SafetensorError) as error:
        raise GazemixError(
            f"{name}: this model cannot be loaded ({str(error).splitlines()[0]}). It needs its config.json, its "
            "weights as model.safetensors and, if it reads words, its tokenizer's files."
        ) from None
    return Network(model.float(), tokenizer)
