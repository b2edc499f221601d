"""From trials to a tested classification map, by either method."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from gazemix.analysis.bubbles.estimates import classic_estimate, model_estimate, proportion_plane, spread
from gazemix.analysis.bubbles.masks import MaskGrid, MaskMatrix, Plane, mask_matrix
from gazemix.analysis.bubbles.participants import Consensus, measure_consensus, project_groups, sampling_units
from gazemix.analysis.bubbles.permutation import NullPeaks, permute
from gazemix.analysis.bubbles.regions import Region, find_regions
from gazemix.analysis.bubbles.scores import TrialScores, score_trials
from gazemix.analysis.bubbles.stat4ci import Stat4Ci, stat4ci
from gazemix.analysis.bubbles.trials import Trials
from gazemix.protocols.study.classification import Classification

Verdict = Literal["local", "diffuse", "no evidence"]

LOCAL_SPREAD = 0.3  # Of the area searched.
_UNUSED_SPEED_ALPHA = 0.01


@dataclass(frozen=True)
class BandMap:
    """The map of one spatial-frequency band, or of a task without bands.

    `map`, `accuracy_map`, `searched` and `significant` have the picture's size. The other planes lie on `grid`.
    """

    grid: MaskGrid
    map: Plane
    accuracy_map: Plane  # What `map` would be without response times.
    searched: NDArray[np.bool_]
    significant: NDArray[np.bool_]
    regions: tuple[Region, ...]
    p: float
    threshold_z: float
    spread: float  # The share of the searched area over which the effect is spread; NaN without one.
    density: Plane  # Where revealing the picture helps; not negative.
    replicates: Plane  # The same, from resampled participants.
    trust: Consensus
    speed_weight: float
    speed_correlation: float | None
    unused_speed_peak: tuple[float, float] | None  # Where speed alone points, outside every region.
    proportion: Plane | None  # This and the next belong to the classic method.
    stat4ci: Stat4Ci | None

    @cached_property
    def verdict(self) -> Verdict:
        return "no evidence" if not self.regions else "local" if self.spread <= LOCAL_SPREAD else "diffuse"


def band_maps(
    trials: Trials, settings: Classification, region: NDArray[np.bool_] | None = None, resamples: int = 0
) -> dict[int, BandMap]:
    """Map each band of trials that have no `obstacle`. The error rate holds over all the bands together."""
    bands = trials.by_band()
    return {band: _band_map(own, settings, region, resamples, len(bands)) for band, own in bands.items()}


def _band_map(
    trials: Trials, settings: Classification, region: NDArray[np.bool_] | None, resamples: int, tests: int
) -> BandMap:
    rng = np.random.default_rng(settings.seed)
    model = settings.method == "model"
    estimate = model_estimate if model else classic_estimate
    masks = mask_matrix(trials, region, model=model)
    scores = score_trials(trials, masks.visible, use_speed=settings.uses_speed)
    timed = scores.speed_weight > 0
    combined, accuracy, speed = masks.project(np.stack([scores.combined, scores.accuracy, scores.speed]))
    z, parts = masks.z(combined), (masks.z(accuracy), masks.z(speed))
    peaks = z[:, masks.searched].max(1)
    null = NullPeaks(permute(masks, scores.combined, settings.permutations, rng), tests)
    p, found = null.p(peaks.max()), estimate(masks, combined)

    width = math.nan
    if p <= settings.alpha:
        # Single pixels of a classic map cannot tell a small region from the top of a broad one.
        fitted = masks if model else mask_matrix(trials, region)
        width = spread(
            fitted, (found if model else model_estimate(fitted, fitted.project(scores.accuracy))).density
        )
    allowed = masks.searched_px() if region is None else region
    regions, significant = find_regions(
        masks, z, parts if timed else None, null, settings.alpha, allowed, broad_first=width > LOCAL_SPREAD
    )
    plane = masks.grid.enlarge(found.z) * allowed
    resampled = _resampled(masks, trials, scores, resamples if regions else 0, rng)
    return BandMap(
        grid=masks.grid,
        map=plane,
        accuracy_map=masks.grid.enlarge(estimate(masks, accuracy).z) * allowed if timed else plane,
        searched=allowed,
        significant=significant,
        regions=tuple(regions),
        p=p,
        threshold_z=null.threshold(settings.alpha),
        spread=width,
        density=found.density,
        replicates=np.array([estimate(masks, each).density for each in resampled], np.float32),
        trust=measure_consensus(masks, trials, scores.combined, int(peaks.argmax()), rng),
        speed_weight=scores.speed_weight,
        speed_correlation=scores.speed_correlation,
        unused_speed_peak=_unused_peak(masks, parts[1], null, significant),
        proportion=None if model else proportion_plane(masks, trials, scores),
        stat4ci=None if model else stat4ci(plane, allowed, masks.grid.sigma_px, settings.alpha / tests),
    )


def _resampled(
    masks: MaskMatrix, trials: Trials, scores: TrialScores, resamples: int, rng: np.random.Generator
) -> list[Plane]:
    parts = project_groups(masks, scores.combined, sampling_units(trials))
    return [parts[drawn].sum(0) for drawn in rng.integers(len(parts), size=(resamples, len(parts)))]


def _unused_peak(
    masks: MaskMatrix, z: Plane, null: NullPeaks, covered: NDArray[np.bool_]
) -> tuple[float, float] | None:
    z = (z * masks.searched).max(0)
    row, column = np.unravel_index(z.argmax(), z.shape)
    x, y = (column + 0.5) * covered.shape[1] / z.shape[1], (row + 0.5) * covered.shape[0] / z.shape[0]
    return (
        (float(x), float(y))
        if null.p(z.max()) <= _UNUSED_SPEED_ALPHA and not covered[int(y), int(x)]
        else None
    )
