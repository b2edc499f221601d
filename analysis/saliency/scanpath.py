"""Winner-take-all with inhibition of return (Koch & Ullman, 1985; Itti, Koch & Niebur, 1998)."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from gazemix.analysis.output import staged, write_csv
from gazemix.analysis.report.overlays import encode, lines
from gazemix.analysis.saliency.batch import keep_apart, preview
from gazemix.analysis.saliency.map_files import checked_map
from gazemix.analysis.saliency.metrics import Floats
from gazemix.analysis.saliency.models import Model
from gazemix.analysis.threads import for_each
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.resolution import require_ppd
from gazemix.stimuli.pictures import Picture, load_picture

_MOST_FIXATIONS = 1000


def winner_take_all(
    saliency: ArrayLike, ppd: float, fixations: int = 10, radius_deg: float = 2.5, memory: int = 10
) -> Floats:
    """Visit a map's peaks from the highest down, and return their x and y: fixations x 2.

    Each visit inhibits a disc of `radius_deg` for the next `memory` fixations, after which gaze may return.
    If every peak is inhibited, the oldest inhibition ends early. The path ends when there is nowhere else to
    go, so a map with one peak gives one fixation, and a flat map none.
    """
    require_ppd(ppd)
    if not (1 <= fixations <= _MOST_FIXATIONS and radius_deg > 0 and memory >= 1):
        raise GazemixError(
            f"A scanpath needs 1 to {_MOST_FIXATIONS} fixations, a radius above 0 and a memory of 1 or more."
        )
    peaks = _peaks(checked_map(saliency, "The saliency map"))
    visited = np.full(len(peaks), -np.inf)  # When each peak was last inhibited.
    path = []
    for step in range(fixations if len(peaks) else 0):
        # Peaks stand from the highest down, so the first of those that are free wins.
        winner = np.maximum(visited, step - memory - 1).argmin()
        if visited[winner] == step - 1:
            break
        path.append(peaks[winner])
        visited[np.hypot(*(peaks - peaks[winner]).T) <= radius_deg * ppd] = step
    return np.reshape(path, (-1, 2))


def _peaks(values: np.ndarray) -> Floats:
    """Return the local maxima, from the highest down. A level top counts once, at its middle."""
    neighbours, lowest = np.ones((3, 3), np.uint8), values.min()
    # Below a millionth of the range lie only ripples of rounding.
    tops = (values >= cv2.dilate(values, neighbours)) & (values > lowest + 1e-6 * (values.max() - lowest))
    count, labels, _, middles = cv2.connectedComponentsWithStats(tops.astype(np.uint8))
    heights = np.zeros(count)
    heights[labels[tops]] = values[tops]
    return middles[1:][np.argsort(-heights[1:], kind="stable")] + 0.5


def write_scanpaths(
    pictures: dict[str, Path], model: Model, ppd: float, out: Path, workers: int | None, **rule: Any
) -> None:
    """Write scanpaths.csv, and NAME.jpg with each path numbered on its picture. `rule` goes to `winner_take_all`."""
    import pandas as pd

    keep_apart(pictures, out)
    with staged(out, "scanpath", inputs=pictures.values()) as stage:

        def follow(name: str) -> list[tuple[str, int, float, float]]:
            picture = load_picture(pictures[name])
            path = winner_take_all(model(picture, ppd, name), ppd, **rule)
            (stage / f"{name}.jpg").write_bytes(encode(_drawn(picture, path), name).data)
            return [(name, index, x, y) for index, (x, y) in enumerate(path)]

        rows = [row for path in for_each(follow, pictures, "Scanpaths", workers) for row in path]
        table = pd.DataFrame(rows, columns=["image", "index", "x", "y"])
        table.insert(1, "participant", "model")
        write_csv(table, stage / "scanpaths.csv", digits=6)


def _drawn(picture: Picture, path: Floats) -> Picture:
    small = preview(picture)
    points = path * (np.array(small.shape[1::-1]) / picture.shape[1::-1])
    drawn = lines(small, [points] if len(points) else [], closed=False)
    for index, (x, y) in reversed(list(enumerate(points.astype(int).tolist()))):
        cv2.circle(drawn, (x, y), 13, (0, 0, 0), cv2.FILLED, cv2.LINE_AA)
        (width, height), _ = cv2.getTextSize(str(index), cv2.FONT_HERSHEY_SIMPLEX, 0.5, 1)
        corner = x - width // 2, y + height // 3
        cv2.putText(drawn, str(index), corner, cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255), 1, cv2.LINE_AA)
    return drawn
