"""Fit the learned model's readout to fixations, and judge it on pictures that it has not seen. Needs PyTorch."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray

from gazemix.analysis.dataset import Fixations, SeenPicture
from gazemix.analysis.pretrained import VISION_BACKBONE
from gazemix.analysis.saliency.backbones import VisionBackbone
from gazemix.analysis.saliency.comparison import Scorer
from gazemix.analysis.saliency.learned import SHIPPED_READOUT, is_drawing
from gazemix.analysis.saliency.metrics import Floats
from gazemix.analysis.saliency.readout import Readout, load_readout, sketch_of, tokens_of
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.progress import notify, track

SHIPPED, REFITTED = "shipped", "refitted"
_FOLDS = 5
_EPOCHS = 20
_LEARNING_RATES = (1e-3, 3e-2)  # Of the weights on the tokens, and of the rest.
_ENOUGH_DRAWINGS = 0.2
_REFIT_PACE = 0.3  # A readout that is already good takes smaller steps.


@dataclass(frozen=True)
class Example:
    """A picture's fixations, as shares of its size, and the files with its tokens and its mirror image's."""

    image: str
    shares: Floats
    width_deg: float
    files: tuple[Path, Path]
    sketch: NDArray[np.uint8]
    drawing: bool

    def tokens(self, mirrored: bool = False) -> list[torch.Tensor]:
        return torch.load(self.files[mirrored], mmap=True, weights_only=True)


def refit_readout(
    data: Fixations, scratch: Path, backbone: str | None = None, from_scratch: bool = False
) -> tuple[Readout, pd.DataFrame]:
    """Return a readout fitted to all pictures, and the cross-validated scores. The tokens are kept in `scratch`.

    The fit starts from the shipped readout, unless it is `from_scratch` or that readout does not suit.
    """
    if len(data.pictures) < 2:
        raise GazemixError(
            "The fixations lie on one picture, and a readout cannot be judged on that. Give many."
        )
    network = VisionBackbone(backbone or VISION_BACKBONE)
    scorer, views = Scorer(data), data.table.groupby("image")[["x", "y"]]
    examples = [
        _describe(image, data.pictures[image], xy.to_numpy(), network, scratch / str(number))
        for number, (image, xy) in enumerate(track(views, "Describing the pictures"))
    ]
    shipped = None if from_scratch else _shipped(network, examples)
    rows = _scores(SHIPPED, shipped, examples, data, scorer) if shipped else []
    # Shuffled, since pictures that are numbered in a cycle of conditions would fall into folds by condition.
    order = np.random.default_rng(0).permutation(len(examples))
    for fold in track(np.array_split(order, min(_FOLDS, len(order))), "Cross-validating"):
        readout = _fit([examples[i] for i in np.setdiff1d(order, fold)], network, shipped)
        rows += _scores(REFITTED, readout, [examples[i] for i in fold], data, scorer)
    return _fit(examples, network, shipped), pd.DataFrame(rows).sort_values(
        ["model", "image"], ignore_index=True
    )


def _shipped(network: VisionBackbone, examples: Sequence[Example]) -> Readout | None:
    """Return the shipped readout, unless it reads another backbone or would spoil the cross-validation."""
    readout = load_readout(SHIPPED_READOUT)
    if any(readout.has_seen(example.sketch) for example in examples):
        notify("The shipped readout has seen some of these pictures, so the fit starts from scratch.")
        return None
    return readout if readout.reads(network) else None


def _describe(image: str, seen: SeenPicture, xy: Floats, network: VisionBackbone, stem: Path) -> Example:
    """Keep the tokens on disk: they take 7 MB a picture."""
    picture, files = (
        seen.load(),
        (stem.with_suffix(".plain"), stem.with_suffix(".mirrored")),
    )
    for file, view in zip(files, (picture, picture[:, ::-1]), strict=True):
        torch.save([scale.half() for scale in tokens_of(view, network)], file)
    return Example(
        image, xy / seen.size, seen.size[0] / seen.ppd, files, sketch_of(picture), is_drawing(picture)
    )


def _fit(examples: Sequence[Example], network: VisionBackbone, start: Readout | None) -> Readout:
    """Maximise the likelihood of the fixations, one picture at a step, each mirrored in every second epoch."""
    with torch.random.fork_rng():
        torch.manual_seed(0)
        features = examples[0].tokens()[0][0, 0].numel()
        readout = copy.deepcopy(start) or Readout(features, network.name, network.fingerprint)
        readout.backbone = network.name
        readout.seen = np.vstack([readout.seen, *(example.sketch for example in examples)])
        readout.knows_drawings = sum(example.drawing for example in examples) >= _ENOUGH_DRAWINGS * len(
            examples
        )
        groups = [{"params": [readout.weights]}, {"params": [readout.bias, *readout.head.parameters()]}]
        optimiser = torch.optim.AdamW(groups, weight_decay=0.1, fused=True)
        rates = [rate * (_REFIT_PACE if start else 1) for rate in _LEARNING_RATES]
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimiser, rates, total_steps=_EPOCHS * len(examples), pct_start=0.1, cycle_momentum=False
        )
        readout.train()
        for epoch in range(_EPOCHS):
            for number in torch.randperm(len(examples)).tolist():
                optimiser.zero_grad()
                _loss(readout, examples[number], mirrored=(epoch + number) % 2 == 1).backward()
                optimiser.step()
                schedule.step()
    return readout.eval()


def _loss(readout: Readout, example: Example, mirrored: bool) -> torch.Tensor:
    densities = readout(example.tokens(mirrored), example.width_deg)
    columns, rows = (example.shares * densities.shape[:0:-1]).astype(np.intp).T
    fixated = (densities.flip(2) if mirrored else densities)[:, rows, columns]
    return -(fixated + 1e-9).log().mean(1).sum()


def _scores(
    name: str, readout: Readout, examples: Sequence[Example], data: Fixations, scorer: Scorer
) -> list[dict[str, object]]:
    maps = (
        readout.predict(e.tokens(), data.pictures[e.image].size[::-1], data.pictures[e.image].ppd, e.drawing)
        for e in examples
    )
    return [
        {"model": name, **scorer.score(e.image, values)} for e, values in zip(examples, maps, strict=True)
    ]
