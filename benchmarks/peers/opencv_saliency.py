"""Time OpenCV's fine-grained saliency on the first ten pictures, and write all maps, at a quarter of their size."""

import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks.measure import best_time


def main(folder: Path, files: list[str]) -> None:
    compute = cv2.saliency.StaticSaliencyFineGrained_create().computeSaliency
    seconds = np.mean([best_time(partial(compute, cv2.imread(file))) for file in files[:10]])
    maps = [
        cv2.resize(compute(cv2.imread(file))[1], None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
        for file in files
    ]
    np.savez(folder / "opencv.npz", seconds=seconds, maps=maps)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
