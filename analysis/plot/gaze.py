"""The gaze report's pictures: fixation maps, scanpaths, areas of interest and the course of viewing."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazemix.analysis.dataset import describe, split
from gazemix.analysis.gaze.areas import Shape
from gazemix.analysis.gaze.measures import COURSE
from gazemix.analysis.plot import overlays
from gazemix.analysis.plot.style import Chart, Image, chart
from gazemix.stimuli.pictures import Picture, resize

MOST_DRAWN = 24  # Conditions, or pictures with areas.
_SCANPATHS = 3
_AXES = (
    "Fixation duration (ms)",
    "Next saccade (°)",
    "Share of ambient fixations",
    "Coefficient K (focal > 0)",
)


def looking(picture: Picture, heights: NDArray, level: float, fixations: pd.DataFrame) -> list[Image]:
    """Draw a condition's fixation map with the part above `level`, and its first trials' scanpaths."""
    mapped = overlays.outline(overlays.heat(picture, heights), resize(heights, picture.shape[1::-1]) > level)
    images = [overlays.encode(mapped, "The fixation map, and the part that is covered")]
    paths = fixations.groupby(["participant", "trial"]) if "index" in fixations else ()
    for (participant, trial), path in islice(paths, _SCANPATHS):
        shares = path[["x", "y"]].to_numpy() / path[["width_px", "height_px"]].to_numpy()
        drawn = overlays.scanpath(
            picture, shares, path["duration_ms"].to_numpy() if "duration_ms" in path else None
        )
        images.append(overlays.encode(drawn, f"Scanpath of {participant}, trial {trial}"))
    return images


def areas(drawn: Picture, picture: str, shapes: Sequence[Shape]) -> Image:
    """Outline and number a picture's areas."""
    numbers = {name: str(n) for n, name in enumerate(dict.fromkeys(shape.name for shape in shapes), 1)}
    for shape in shapes:
        if (mask := shape.mask((drawn.shape[1], drawn.shape[0]))).any():
            drawn = overlays.outline(drawn, mask)
            middle = np.argwhere(mask).mean(axis=0)[None, ::-1] / mask.shape[::-1]
            drawn = overlays.badges(drawn, middle, [numbers[shape.name]])
    names = ", ".join(f"{number} {name}" for name, number in numbers.items())
    return overlays.encode(drawn, f"{picture}: {names:.200}")


def course(table: pd.DataFrame) -> Chart:
    """Chart the `COURSE` measures, where at least half of a condition's participants give them."""
    shown = {name: label for name, label in zip(COURSE, _AXES, strict=True) if name in table}
    with chart(2.5 * len(shown), 2.8) as drawing:
        for axes, (name, label) in zip(
            drawing.figure.subplots(1, len(shown), squeeze=False)[0], shown.items(), strict=True
        ):
            lines = []
            for labels, rows in split(table, list(table.columns[: table.columns.get_loc("time_s")]))[:8]:
                own = table.take(rows).query("participants >= participants.max() / 2")
                lines += axes.plot(own["time_s"], own[name], marker=".", label=f" {describe(labels)}")
                low, high = own[name] - own[f"{name}_se"], own[name] + own[f"{name}_se"]
                axes.fill_between(own["time_s"], low, high, color=lines[-1].get_color(), alpha=0.15, lw=0)
            axes.set(xlabel="Viewing time (s)", ylabel=label)
        drawing.figure.legend(handles=lines, loc="outside upper center", ncols=4)
        return drawing.captioned("Viewing over time: participants' mean and standard error.")
