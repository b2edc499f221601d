"""The chance of finding a region, without running hundreds of studies.

A study's z map is the expected map, which grows with the root of its trials, plus noise that does not. Both are
taken from one large rehearsal, so a curve serves any number of participants and trials.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazemix.analysis.bubbles.masks import MaskMatrix, mask_matrix
from gazemix.analysis.bubbles.permutation import NullPeaks, permute, z_maps
from gazemix.analysis.bubbles.scores import Vector, score_trials
from gazemix.analysis.bubbles.trials import Trials
from gazemix.protocols.study.classification import Classification
from gazemix.stimuli.pictures import resize

_PERMUTATIONS = 2000
_DRAWS = 1000
_SMALL_STUDY = 160  # Trials.
_PEAK_Z = np.linspace(0, 7, 15)  # The expected peaks at which a curve is computed.


@dataclass(frozen=True)
class PowerCurve:
    """Power at rising numbers of trials, over all participants."""

    trials: Vector
    powers: Vector

    def power(self, trials: ArrayLike) -> Vector:
        return np.interp(np.sqrt(trials), np.sqrt(self.trials), self.powers)

    def trials_needed(self, power: float) -> float:
        """Return the trials that reach `power`. They may be infinite."""
        return float(np.interp(power, self.powers, np.sqrt(self.trials), right=math.inf)) ** 2


def power_curves(cases: Sequence[Sequence[Trials]], settings: Classification) -> list[PowerCurve]:
    """Return a curve for each case: a kind of observer, who has answered the same masks many times over."""
    rng = np.random.default_rng(settings.seed)
    bands = cases[0][0].by_band().values()
    searches = [_search(own, settings, len(bands), rng) for own in bands]
    return [_curve(searches, repeats, settings, rng) for repeats in cases]


class _SearchedBand(NamedTuple):
    masks: MaskMatrix
    thresholds: tuple[float, float]  # Of the whole rehearsal, and of a small study.


def _search(trials: Trials, settings: Classification, tests: int, rng: np.random.Generator) -> _SearchedBand:
    """Few trials have a lower threshold: a rare wrong answer pulls a z down further than a right one lifts it."""
    both = trials, trials.where(np.cumsum(trials.counts > 0) <= _SMALL_STUDY)
    matrices = [mask_matrix(own, model=settings.method == "model") for own in both]
    whole, small = (
        NullPeaks(permute(masks, _scores(masks, own, settings), _PERMUTATIONS, rng), tests).threshold(
            settings.alpha
        )
        for masks, own in zip(matrices, both, strict=True)
    )
    return _SearchedBand(matrices[0], (whole, small))


def _curve(
    searches: list[_SearchedBand],
    repeats: Sequence[Trials],
    settings: Classification,
    rng: np.random.Generator,
) -> PowerCurve:
    rehearsed, matrices = len(repeats[0]), [search.masks for search in searches]
    scores = [
        np.array([_scores(masks, each, settings) for each in repeats], np.float32) for masks in matrices
    ]
    expected = [
        masks.z(masks.project(own.mean(0)))[:, masks.searched] / math.sqrt(rehearsed)
        for masks, own in zip(matrices, scores, strict=True)
    ]
    roots = _PEAK_Z / max(1e-9, *(float(r.max()) for r in expected))  # Of the numbers of trials.
    missed = np.ones(len(roots))
    for (masks, thresholds), own, correlations in zip(searches, scores, expected, strict=True):
        # Random signs keep each score with its mask. Answers vary less where the evidence is in sight.
        noise = own[np.arange(_DRAWS) % len(own)][:, masks.order]
        noise *= rng.choice(np.array([-1, 1], np.float32), noise.shape)
        peaks = []
        for z, r in zip(z_maps(masks, noise), correlations[..., None], strict=True):
            z *= 1 - r**2  # The standard error of a correlation.
            peaks.append([(z + root * r).max(0) for root in roots.tolist()])
        threshold = np.interp(1 / roots.clip(1), np.power([rehearsed, _SMALL_STUDY], -0.5), thresholds)
        missed *= (np.max(peaks, axis=0) <= threshold[:, None]).mean(1)
    return PowerCurve(roots**2, np.maximum.accumulate(1 - missed))


def effect_size(repeats: Sequence[Trials], template: NDArray[np.float32], settings: Classification) -> float:
    """Return how strongly answers follow a template (bands x h x w): a z over the root of the number of trials."""
    along, length = 0.0, 0.0
    for band, own in repeats[0].by_band().items():
        masks = mask_matrix(own, model=settings.method == "model")
        cells = resize(template[min(band, len(template)) - 1], masks.searched.shape[::-1])
        revealed = masks.matrix @ cells.ravel() / cells.size
        scores = np.mean([_scores(masks, each, settings) for each in repeats], axis=0)
        along += float(revealed @ scores[masks.order])
        length += float(revealed @ revealed)
    return along / math.sqrt(length * len(repeats[0])) if length else 0.0


def _scores(masks: MaskMatrix, trials: Trials, settings: Classification) -> Vector:
    return score_trials(trials, masks.visible, use_speed=settings.uses_speed).combined
