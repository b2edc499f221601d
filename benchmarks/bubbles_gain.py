"""What a trial is worth, on real people: `python -m benchmarks.bubbles_gain [SPLITS [FIGURE.svg]]`.

Trials are drawn from five participants. Their maps are correlated with the classic map of all the trials of the
other six. The classic method gets the smoothing that serves it best at each number of trials.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from benchmarks.measure import REFERENCE_DATA
from gazemix.analysis.bubbles.estimates import model_estimate
from gazemix.analysis.bubbles.masks import mask_matrix
from gazemix.analysis.bubbles.scores import score_trials
from gazemix.analysis.bubbles.trials import Trials
from gazemix.analysis.io.bubbles import read_region, read_trials
from gazemix.analysis.plot.style import chart

FACES = REFERENCE_DATA / "bubbles-faces"
SIZE, SIGMA_PX = (497, 497), 8.49
SMOOTHINGS_PX = (8.49, 12, 15, 18, 22, 28, 35, 45)
REFERENCE_SMOOTHING_PX = 12
COUNTS = (200, 400, 800, 1600)
SIDE = 125  # Maps are compared at a quarter of their size.


def faces() -> tuple[dict[str, Trials], NDArray[np.bool_]]:
    """Return each task's trials, and the face's region."""
    tasks = read_trials(FACES / "trials.csv", FACES / "bubbles.csv.gz", SIZE, SIGMA_PX, ["task"]).trials
    return {task: trials for (task,), trials in tasks.items()}, read_region(FACES / "search_mask.png", SIZE)


def classic_maps(trials: Trials, smoothings_px: tuple[float, ...]) -> list[NDArray]:
    """Smooth the centres, weighted by accuracy less the participant's mean and the effect of the count."""

    def centred(values: NDArray) -> NDArray:
        return (
            values
            - (np.bincount(trials.participant, values) / np.bincount(trials.participant))[trials.participant]
        )

    right, counts = centred(trials.correct * 1.0), centred(trials.counts * 1.0)
    weights = right - counts * (counts @ right) / (counts @ counts)
    plane = np.histogram2d(
        *trials.centres.T[::-1], SIDE, [[0, SIZE[1]], [0, SIZE[0]]], weights=weights[trials.owner]
    )[0]
    return [cv2.GaussianBlur(plane, (0, 0), smoothing * SIDE / SIZE[0]) for smoothing in smoothings_px]


def model_map(trials: Trials, region: NDArray[np.bool_]) -> NDArray:
    """Return the default method's map, without the test."""
    masks = mask_matrix(trials, region)
    plane = model_estimate(masks, masks.project(score_trials(trials, masks.visible).combined)).z
    return cv2.resize(plane, (SIDE, SIDE), interpolation=cv2.INTER_LANCZOS4)


def one_split(trials: Trials, region: NDArray[np.bool_], rng: np.random.Generator) -> Iterator[tuple]:
    """Yield each method, N, smoothing and r. A larger sample holds the smaller ones."""
    tested = np.isin(trials.participant, rng.permutation(len(trials.names))[:5])
    inside = cv2.resize(region.astype(np.float32), (SIDE, SIDE), interpolation=cv2.INTER_AREA) > 0.5
    (reference,) = classic_maps(trials.where(~tested), (REFERENCE_SMOOTHING_PX,))
    drawn = rng.permutation(np.flatnonzero(tested))
    for count in sorted({*COUNTS, *(3 * count for count in COUNTS)}):
        own = trials.where(np.isin(np.arange(len(trials)), drawn[:count]))
        maps = dict(zip(product(["classic"], SMOOTHINGS_PX), classic_maps(own, SMOOTHINGS_PX), strict=True))
        if count in COUNTS:
            maps["model", 0] = model_map(own, region)
            maps["model, accuracy only", 0] = model_map(replace(own, rt_s=own.rt_s * np.nan), region)
        for (method, smoothing), each in maps.items():
            yield method, count, smoothing, np.corrcoef(each[inside], reference[inside])[0, 1]


def curves(trials: Trials, region: NDArray[np.bool_], splits: int) -> pd.DataFrame:
    """Return r for each method and N (rows) and each split (columns), at the best smoothing."""
    rng = np.random.default_rng(2005)
    rows = [(split, *row) for split in range(splits) for row in one_split(trials, region, rng)]
    r = pd.DataFrame(rows, columns=["split", "method", "N", "smoothing", "r"]).pivot_table(
        "r", ["method", "N", "smoothing"], "split"
    )
    return r.loc[r.mean(axis=1).groupby(["method", "N"]).idxmax()].droplevel("smoothing")


def draw(results: dict[str, pd.DataFrame], file: Path) -> None:
    with chart(8, 3) as drawing:
        for axes, (task, r) in zip(drawing.figure.subplots(1, 2), results.items(), strict=True):
            for method in r.index.unique("method"):
                axes.semilogx(r.loc[method].mean(axis=1), "o-", markersize=3, label=method)
            ticks = [*COUNTS, 3 * COUNTS[-1]]
            axes.set(
                title=task.capitalize(), xlabel="Trials", ylabel="r with other people's map", ylim=(0, None)
            )
            axes.set_xticks(ticks, map(str, ticks))
            axes.minorticks_off()
        axes.legend(loc="lower right")
        drawing.image("", file)


def main(splits: int, figure: Path | None) -> None:
    tasks, region = faces()
    results = {task: curves(trials, region, splits) for task, trials in tasks.items()}
    print("| Task | N | Classic, N | Classic, 3N | Model, N | Model less classic 3N | Accuracy only |")
    print("|---|---|---|---|---|---|---|")
    for (task, r), count in product(results.items(), COUNTS):
        few, many, model = r.loc["classic", count], r.loc["classic", 3 * count], r.loc["model", count]
        print(
            f"| {task} | {count:,} | {few.mean():.2f} | {many.mean():.2f} | {model.mean():.2f} | "
            f"{(model - many).mean():+.2f} ± {(model - many).sem():.2f} | "
            f"{r.loc['model, accuracy only', count].mean():.2f} |"
        )
    if figure:
        draw(results, figure)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100, Path(sys.argv[2]) if sys.argv[2:] else None)
