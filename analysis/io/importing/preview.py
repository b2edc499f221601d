"""A picture where it stood on the screen, with the gaze and the interest areas of one imported trial."""

from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from gazemix.analysis.gaze.recording import Size
from gazemix.analysis.gaze.trace import Floats
from gazemix.analysis.plot import overlays
from gazemix.analysis.plot.style import Image
from gazemix.protocols.records import ViewingTrial
from gazemix.stimuli.pictures import Picture, load_picture

_WIDTH_PX = 480
_MOST_POINTS = 600
_SCREEN = (60, 60, 60)


def preview_trial(trial: ViewingTrial, xy: Floats, picture: Path, screen: Size) -> Image:
    """Draw the whole screen. `xy` (2 x n) is the trial's gaze, in screen pixels."""
    place, scale = trial.placement, _WIDTH_PX / screen[0]
    small = _thumbnail(picture, picture.stat().st_mtime_ns)
    across, down = place.width_px / small.shape[1], place.height_px / small.shape[0]
    to_screen = scale * np.array([[across, 0, place.left_px], [0, down, place.top_px]])
    drawn = cv2.warpAffine(
        small, to_screen, (_WIDTH_PX, max(1, round(screen[1] * scale))), borderValue=_SCREEN
    )
    corner = (place.left_px, place.top_px)
    drawn = overlays.lines(drawn, [(np.array(area.polygon) + corner) * scale for area in trial.areas])
    drawn = overlays.dots(drawn, xy[:, :: xy.shape[1] // _MOST_POINTS + 1].T / screen)
    condition = f", {trial.question}" if trial.question else ""
    return overlays.encode(
        drawn, f"Trial {trial.trial}: {trial.picture}{condition}, {trial.duration_s:.1f} s"
    )


@lru_cache(64)
def _thumbnail(picture: Path, _changed: int) -> Picture:
    return overlays.thumbnail(load_picture(picture), _WIDTH_PX)
