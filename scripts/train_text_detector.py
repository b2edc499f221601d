"""Train the two text detectors of the content factors, on photographs with made-up words drawn on them.

    python scripts/train_text_detector.py PHOTOGRAPHS FONTS

No gaze is used. The shipped ones were trained on the first 150 scenes of OSIE (Xu, Jiang, Wang, Kankanhalli & Zhao,
2014), with the fonts of Debian's packages fonts-breip, -comic-neue, -dancingscript, -dejavu-core, -league-spartan,
-liberation, -lobster, -oxygen, -urw-base35 (without its symbols) and -wqy-microhei. It needs the `learned` extra,
10 GB of memory, and 15 to 30 minutes of one core.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import cyclopts
import numpy as np
import torch
from lettering import letter, texture
from numpy.typing import NDArray
from torch.nn import functional

from gazemix.analysis.content.networks import TEXT_DETECTORS, Networks, TextDetector, text_detectors
from gazemix.protocols.picture_files import find_pictures
from gazemix.protocols.progress import track
from gazemix.stimuli.pictures import Picture, load_picture, resize

_SIZE, _CELLS = (800, 600), (96, 96)
_PHOTOGRAPHS, _EXAMPLES, _EPOCHS = 150, 900, 8
_WRITING = ["text", "word", "letters", "writing", "lettering", "number", "printed text"]
_WRITTEN_ON = [
    "logo",
    "label",
    "sign",
    "poster",
    "banner",
    "license plate",
    "book",
    "paper",
    "screen",
    "keyboard",
]
Example = tuple[torch.Tensor, torch.Tensor]  # Tokens, and two maps: where words are, and where that is known.


def main(photographs: Path, fonts: Path, /, *, out: Path = TEXT_DETECTORS) -> None:
    """Write the text detectors."""
    pictures = [
        load_picture(file, _SIZE) for file in list(find_pictures(photographs).values())[:_PHOTOGRAPHS]
    ]
    examples = list(_examples(pictures, sorted(fonts.rglob("*.[ot]t[fc]"))))
    torch.manual_seed(0)
    detectors = text_detectors()
    for detector, own in zip(detectors, zip(*examples, strict=True), strict=True):
        _fit(detector, own)
    np.savez(out, **{name: values.half().numpy() for name, values in detectors.state_dict().items()})


def _examples(pictures: Sequence[Picture], fonts: Sequence[Path]) -> Iterator[tuple[Example, Example]]:
    networks, rng = Networks(None), np.random.default_rng(0)
    own = [_own_writing(picture, networks) for picture in track(pictures, "Looking for real writing")]
    for number in track(range(_EXAMPLES), "Drawing words"):
        if number % 6 == 5:
            picture, marks = texture(_SIZE, rng), np.zeros((*_SIZE[::-1], 2), np.float32)
        else:
            chosen, (width, height) = (
                rng.integers(len(own)),
                (rng.uniform(0.5, 1) * np.array(_SIZE)).astype(int),
            )
            left, top = rng.integers(np.add(_SIZE, 1) - (width, height))
            picture, marks = (
                resize(whole[top : top + height, left : left + width], _SIZE)
                for whole in (pictures[chosen], own[chosen])
            )
        picture, words, pasted = letter(picture, fonts, rng)
        # The second detector learns from drawn words alone, so that it inherits no mistake of the object detector.
        yield (
            _example(
                networks.patches(picture).tokens,
                np.maximum(words, marks[..., 0] * (1 - pasted)),
                marks[..., 1],
            ),
            _example(networks.attend(picture)[1], words, marks[..., 1]),
        )


def _example(tokens: torch.Tensor, words: NDArray, doubtful: NDArray) -> Example:
    targets = np.stack([resize(values, _CELLS) for values in (words, np.maximum(1 - doubtful, words))])
    return tokens.half().clone(), torch.from_numpy(targets)


def _own_writing(picture: Picture, networks: Networks) -> NDArray[np.float32]:
    """Mark where the object detector is sure of writing, and where there may be some, which then teaches nothing."""
    patches, marks = networks.patches(picture), np.zeros((2, *picture.shape[:2]), np.float32)
    writing, written_on = (
        patches.scores(networks.queries([f"a photo of a {word}" for word in words])).max(axis=1)
        for words in (_WRITING, _WRITTEN_ON)
    )
    area = (patches.boxes[:, 2:] - patches.boxes[:, :2]).prod(axis=1)
    sure, possible = (writing > 0.03) & (area < 0.08), ((writing > 0.01) | (written_on > 0.05)) & (area < 0.3)
    for layer, chosen in zip(marks, (sure, possible), strict=True):
        for corners in (patches.boxes[chosen] * np.tile(_SIZE, 2)).astype(int).tolist():
            cv2.rectangle(layer, corners[:2], corners[2:], 1, cv2.FILLED)
    return np.dstack(marks)


def _fit(detector: TextDetector, examples: Sequence[Example]) -> None:
    optimiser = torch.optim.AdamW(detector.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1.5e-3, total_steps=_EPOCHS * len(examples))
    for _ in track(range(_EPOCHS), "Training"):
        for number in torch.randperm(len(examples)).tolist():
            tokens, targets = examples[number]
            logits = detector(tokens.float())
            words, known = functional.interpolate(targets[None], logits.shape, mode="area")[0]
            optimiser.zero_grad()
            functional.binary_cross_entropy_with_logits(logits, words, known).backward()
            optimiser.step()
            schedule.step()


if __name__ == "__main__":
    cyclopts.run(main)
