"""The gaze report's pictures: fixation maps, scanpaths, areas of interest and the course of viewing."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from gazemix.analysis.gaze.areas import Shape
from gazemix.analysis.gaze.measures import COURSE
from gazemix.analysis.gaze.trace import Floats
from gazemix.analysis.plot import overlays
from gazemix.analysis.plot.style import Image, chart
from gazemix.analysis.report.page import Gallery
from gazemix.protocols.study.model import Study
from gazemix.stimuli.pictures import Picture, load_picture, resize

MOST_DRAWN = 24  # Conditions, or pictures with areas.
_SCANPATHS = 3
_AXES = (
    "Fixation duration (ms)",
    "Next saccade (°)",
    "Share of ambient fixations",
    "Coefficient K (focal > 0)",
)


def looking(study: Study, picture: str, heights: Floats, fixations: pd.DataFrame) -> Gallery:
    """Draw a condition's fixation map with the part that counts as covered, and its first trials' scanpaths."""
    small = _thumbnail(study, picture)
    covered = resize(heights, small.shape[1::-1]) > study.settings.gaze.coverage_level
    mapped = overlays.outline(overlays.heat(small, heights), covered)
    images = [overlays.encode(mapped, "The fixation map, and the part that is covered")]
    for (participant, trial), path in islice(fixations.groupby(["participant", "trial"]), _SCANPATHS):
        shares = path[["x", "y"]].to_numpy() / path[["width_px", "height_px"]].to_numpy()
        drawn = overlays.scanpath(small, shares, path["duration_ms"].to_numpy())
        images.append(overlays.encode(drawn, f"Scanpath of {participant}, trial {trial}"))
    return Gallery(images)


def areas(study: Study, picture: str, shapes: Sequence[Shape]) -> Image:
    """Outline and number a picture's areas."""
    drawn = _thumbnail(study, picture)
    numbers = {name: str(n) for n, name in enumerate(dict.fromkeys(shape.name for shape in shapes), 1)}
    for shape in shapes:
        if (mask := shape.mask((drawn.shape[1], drawn.shape[0]))).any():
            drawn = overlays.outline(drawn, mask)
            middle = np.argwhere(mask).mean(axis=0)[None, ::-1] / mask.shape[::-1]
            drawn = overlays.badges(drawn, middle, [numbers[shape.name]])
    names = ", ".join(f"{number} {name}" for name, number in numbers.items())
    return overlays.encode(drawn, f"{picture}: {names:.200}")


def course(table: pd.DataFrame, file: Path) -> Image:
    """Chart the `COURSE` measures, where at least half of a question's participants give them."""
    most = table.groupby("question")["participants"].max()
    steady = table[table["participants"] >= table["question"].map(most) / 2]
    with chart(10, 2.8) as drawing:
        for axes, name, label in zip(drawing.figure.subplots(1, 4), COURSE, _AXES, strict=True):
            lines = []
            for question in most.nlargest(8).index.sort_values():
                own = steady[steady["question"] == question]
                lines += axes.plot(own["time_s"], own[name], marker=".", label=f" {question}")
                low, high = own[name] - own[f"{name}_se"], own[name] + own[f"{name}_se"]
                axes.fill_between(own["time_s"], low, high, color=lines[-1].get_color(), alpha=0.15, lw=0)
            axes.set(xlabel="Viewing time (s)", ylabel=label)
        drawing.figure.legend(handles=lines, loc="outside upper center", ncols=4)
        return drawing.image("Viewing over time, by question: participants' mean and standard error.", file)


def _thumbnail(study: Study, picture: str) -> Picture:
    return overlays.thumbnail(
        load_picture(study.pictures[picture], background=study.settings.pictures.background)
    )
