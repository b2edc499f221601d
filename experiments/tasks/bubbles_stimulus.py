"""What one Bubbles trial shows."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from gazemix.experiments.tasks.bubbles_plan import PlannedTrial
from gazemix.experiments.tasks.session import SessionState
from gazemix.stimuli.bands import BANDS, apply_band_masks, band_counts, band_masks, low_passes
from gazemix.stimuli.masks import apply_mask
from gazemix.stimuli.pictures import Picture, load_picture

_CACHED_PICTURES = 8
_MOST_CELLS_ACROSS = 96


@dataclass(frozen=True)
class Stimulus:
    """A planned trial with its bubbles. Masks, one for each band, are computed when they are first needed."""

    number: int
    planned: PlannedTrial
    centres: NDArray[np.float64]
    bands: NDArray[np.intp] | None
    sigma_px: float

    @property
    def size(self) -> tuple[int, int]:
        return self.planned.placements[0].size

    @cached_property
    def masks(self) -> list[NDArray[np.float32]]:
        return band_masks(self.centres, self.bands, self.size, self.sigma_px)

    @cached_property
    def coarse_masks(self) -> NDArray[np.float32]:
        """The masks in cells of at least half a standard deviation, which is enough for sums over them."""
        cell_px = max(1, self.sigma_px / 2, min(self.sigma_px, max(self.size) / _MOST_CELLS_ACROSS))
        columns, rows = (math.ceil(side / cell_px) for side in self.size)
        masks = np.stack(band_masks(self.centres, self.bands, self.size, self.sigma_px, (columns, rows)))
        return np.ones_like(masks) if self.planned.phase == "unmasked" else masks


def scatter_bubbles(state: SessionState, number: int, planned: PlannedTrial, count: int) -> Stimulus:
    """Place the bubbles of trial `number` uniformly. With bands, `count` is the finest band's."""
    task = state.settings.bubbles
    assert task is not None
    rng = np.random.default_rng([state.seed, number])
    count = 0 if planned.phase == "unmasked" else count
    bands = np.repeat(BANDS, band_counts(count, rng)) if task.bands else None
    places = rng.random((count if bands is None else len(bands), 2))
    centres = np.floor(places * planned.placements[0].size * 100) / 100  # As the log will have them.
    return Stimulus(number, planned, centres, bands, state.settings.screen.ppd * task.sigma_deg)


def painter(state: SessionState) -> Callable[[Stimulus, str], Picture]:
    """Return a function that gives a picture's pixels as a stimulus shows them. It keeps the last pictures."""
    background = state.settings.pictures.background

    @lru_cache(_CACHED_PICTURES)
    def copies(name: str, size: tuple[int, int], in_bands: bool) -> list[Picture]:
        picture = load_picture(state.pictures[name], size, background)
        return low_passes(picture) if in_bands else [picture]

    def paint(stimulus: Stimulus, name: str) -> Picture:
        pictures = copies(name, stimulus.size, stimulus.bands is not None)
        if stimulus.planned.phase == "unmasked":
            return pictures[0]
        if stimulus.bands is None:
            return apply_mask(pictures[0], stimulus.masks[0], background)
        return apply_band_masks(pictures, stimulus.masks)

    return paint
