"""What a picture costs the content factors and the learned model, on one core. This needs the `learned` extra.

Each is timed as this processor runs it, and in single precision, as on a processor without bfloat16.
"""

import os
import tempfile
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

from benchmarks.measure import REFERENCE_DATA
from benchmarks.processes import run_gazemix
from gazemix.analysis.content.networks import shipped_networks
from gazemix.analysis.content.things import CONTENT
from gazemix.analysis.saliency.learned import Learned
from gazemix.analysis.saliency.readout import Readout, tokens_of
from gazemix.analysis.workers import one_thread
from gazemix.stimuli.pictures import Picture, load_picture

_FILES = sorted((REFERENCE_DATA / "osie" / "images").iterdir())[-10:]


def _seconds(work: Callable[[Picture], object]) -> float:
    first, *pictures = map(load_picture, _FILES[:5])
    with one_thread():
        work(first)
        start = time.process_time()
        for picture in pictures:
            work(picture)
        return (time.process_time() - start) / len(pictures)


def main() -> None:
    networks, learned = shipped_networks(), Learned(quiet=True)
    two_scales = Readout(learned.readout.weights.shape[1], "", 0, scales=2).eval()
    for label, precision in (
        ("This processor", nullcontext()),
        ("Single precision", patch("torch.cpu.get_capabilities", dict, create=True)),
    ):
        with precision:
            content = _seconds(lambda picture: networks.search(picture, [CONTENT]))
            print(
                f"{label}: content {content:.2f} s a picture, learned {_seconds(lambda p: learned(p, 24)):.2f} s"
            )
    with patch("torch.cpu.get_capabilities", dict, create=True):
        before = _seconds(
            lambda p: two_scales.predict(tokens_of(p, learned.backbone, two_scales.patches), p.shape, 24)
        )
        print(f"The learned model of release 0.1.0: {before:.2f} s")
    os.environ["OMP_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as folder:
        for label in "first run", "rerun":
            cost = run_gazemix("content", *_FILES, "--workers", 1, "--out", Path(folder, "things"))
            print(
                f"`gazemix content`, {len(_FILES)} pictures, {label}: {cost.seconds:.1f} s, {cost.peak_mb:,.0f} MB"
            )


if __name__ == "__main__":
    main()
