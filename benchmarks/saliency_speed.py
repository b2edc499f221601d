"""The bottom-up models beside OpenCV's fine-grained saliency, and the metrics beside pysaliency, on real scenes."""

import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import REFERENCE_DATA, Comparison, best_time, print_comparisons
from benchmarks.peers import run_peer
from gazemix import saliency_map, score_map
from gazemix.analysis.saliency.filters import pool, resized
from gazemix.analysis.saliency.models import BOTTOM_UP
from gazemix.stimuli.pictures import load_picture

OSIE, PPD = REFERENCE_DATA / "osie", 24
_SCENES = 10  # That are timed.
_SIX = ["auc", "auc_shuffled", "nss", "cc", "sim", "kl"]
_OPENCV = ["opencv-contrib-python-headless>=4.12,<5"]
_PYSALIENCY = ["pysaliency==0.2.22", "numpy==2.3.*", "setuptools==65.*", "pandas"]


def _models(files: list[Path], gaze: list[np.ndarray], folder: Path) -> Iterator[Comparison]:
    """The peer is another model, so what can agree is how well the maps predict gaze.

    Our models' blurs and exponents were chosen on these scenes, so the peer gets its best ones too.
    """

    def nss(maps: Iterable[np.ndarray]) -> float:
        scores = (score_map(values, xy, PPD, metrics=["nss"]) for values, xy in zip(maps, gaze, strict=True))
        return np.mean([each.nss for each in scores])

    run_peer("opencv_saliency", _OPENCV, folder, *files)
    peer = dict(np.load(folder / "opencv.npz"))
    peer_nss = max(
        nss(resized(pool(small, blur_deg * PPD / 4) ** exponent, (600, 800)) for small in peer["maps"])
        for blur_deg, exponent in product((1, 1.5, 2, 3), (1, 2, 3, 4))
    )
    pictures = [load_picture(file) for file in files[:_SCENES]]
    for model in BOTTOM_UP:
        calls = [partial(saliency_map, picture, PPD, model) for picture in pictures]
        yield Comparison(
            f"`{model}` saliency, 800 x 600",
            "OpenCV's fine-grained saliency",
            np.mean([best_time(call) for call in calls]),
            float(peer["seconds"]),
            2 if model == "retina" else 0.5,
            f"NSS {nss(saliency_map(file, PPD, model).values for file in files):.2f} beside its {peer_nss:.2f}",
        )


def _metrics(maps: list[np.ndarray], gaze: list[np.ndarray], folder: Path) -> Iterator[Comparison]:
    """The peer is timed on six metrics, and compared on eight."""
    xy, numbers = np.concatenate(gaze), np.repeat(range(len(gaze)), list(map(len, gaze)))

    def score(metrics: list[str] | None = None) -> list[dict[str, float]]:
        return [
            vars(score_map(values, xy[numbers == n], PPD, other_fixations=xy[numbers != n], metrics=metrics))
            for n, values in enumerate(maps)
        ]

    np.savez(folder / "scenes.npz", maps=maps, xy=xy, numbers=numbers, sigma_px=PPD)
    run_peer("pysaliency_metrics", _PYSALIENCY, folder)
    theirs = dict(np.load(folder / "pysaliency.npz"))
    peer_s = float(theirs.pop("seconds"))
    gaps = (pd.DataFrame(score())[list(theirs)] - pd.DataFrame(theirs)).abs().max(skipna=False)
    assert (gaps < 1e-6).all(), gaps
    for work, peer, metrics, compared in (
        ("Six saliency metrics", "pysaliency", _SIX, gaps[_SIX]),
        ("All eleven saliency metrics", "pysaliency's six", None, gaps),
    ):
        ours_s = best_time(partial(score, metrics), 3) / len(maps)
        yield Comparison(
            work,
            peer,
            ours_s,
            peer_s,
            3 if metrics else 2,
            f"{len(compared)} metrics within {compared.max():.0e}",
        )


def comparisons() -> Iterator[Comparison]:
    scenes = list(pd.read_csv(OSIE / "fixations.csv").query("index > 0").groupby("image"))
    files = [OSIE / "images" / name for name, _ in scenes]
    gaze = [rows[["x", "y"]].to_numpy() for _, rows in scenes]
    with tempfile.TemporaryDirectory() as folder:
        yield from _models(files, gaze, Path(folder))
        yield from _metrics(
            [saliency_map(file, PPD).values for file in files[-_SCENES:]], gaze[-_SCENES:], Path(folder)
        )


if __name__ == "__main__":
    print_comparisons(comparisons())
