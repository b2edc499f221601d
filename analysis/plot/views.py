"""The pictures of one view: its fixations, maps and residual, and where two conditions differ."""

from collections.abc import Mapping

import numpy as np

from gazemix.analysis.gaze.density import Density
from gazemix.analysis.gaze.trace import Floats
from gazemix.analysis.mixture.differences import DifferenceMap
from gazemix.analysis.plot import overlays
from gazemix.protocols.text import file_stem
from gazemix.stimuli.pictures import Picture

FIXATIONS, DENSITY, MODEL, RESIDUAL = "fixations.jpg", "density.jpg", "model.jpg", "residual.jpg"


def factor_file(factor: str) -> str:
    return f"factor-{file_stem(factor)}.jpg"


def view_pictures(preview: Picture, shares: Floats, maps: Mapping[str, Density]) -> dict[str, Picture]:
    """Return a view's pictures by their files' names. `shares` are its fixations, from 0 to 1."""
    peak = float(maps["fixations"].max())
    return {
        FIXATIONS: overlays.dots(preview, shares),
        DENSITY: overlays.heat(preview, maps["fixations"]),
        MODEL: overlays.heat(preview, maps["model"], max(peak, float(maps["model"].max()))),
        RESIDUAL: overlays.signed(preview, maps["residual"], peak),
    } | {
        factor_file(name.removeprefix("factor_")): overlays.heat(preview, values)
        for name, values in maps.items()
        if name.startswith("factor_") and name != "factor_random"
    }


def difference_picture(preview: Picture, shown: DifferenceMap) -> Picture:
    return overlays.outline(overlays.signed(preview, shown.difference), np.asarray(shown.regions > 0))
