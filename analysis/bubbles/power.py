"""The chance of claiming a region, without running hundreds of studies.

A study's z map is the expected map, which grows with the root of its trials, plus noise that does not. Both are
taken from one large rehearsal, so a curve serves any number of participants and trials.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazemix.analysis.bubbles.masks import MaskMatrix, Plane, mask_matrix
from gazemix.analysis.bubbles.participants import fewest_people, group_z, sign_flips
from gazemix.analysis.bubbles.permutation import NullPeaks, permute, z_maps
from gazemix.analysis.bubbles.scores import Vector, score_trials
from gazemix.analysis.bubbles.trials import Trials
from gazemix.protocols.study.classification import Classification
from gazemix.stimuli.pictures import resize

# The standard deviation of people's effects, over their mean. Real people who judged emotion differ this much.
VARIATION = 0.4
MOST_PEOPLE = 200
_PERMUTATIONS = 2000
_DRAWS = 1000
_FLIPS = 10  # Over alpha.
_SMALL_STUDY = 160  # Trials.
_PEAK_Z = np.array(
    [0, 1, 2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 9, 12]
)  # The expected peaks at which power is computed.
_MOST_BLOBS = 400  # Of those with at least half of the highest expected z. The others add next to nothing.


@dataclass(frozen=True)
class PowerCurve:
    """Power for rising numbers of `people` (rows), and of `trials` over all of them (columns).

    From `fewest` people on, a region must hold over participants. Below that it is claimed for those people only.
    """

    people: tuple[int, ...]
    trials: Vector
    powers: NDArray[np.float64]
    fewest: int

    def power(self, people: int, trials_each: float) -> float:
        at_trials = [
            np.interp(math.sqrt(people * trials_each), np.sqrt(self.trials), row) for row in self.powers
        ]
        return float(np.interp(-1 / people, -1 / np.array(self.people), at_trials))

    def people_needed(self, power: float, trials_each: float) -> float:
        """Return the fewest people who give a claim about the group that power. They may be infinite."""
        counts = range(self.fewest, MOST_PEOPLE + 1)
        return next((count for count in counts if self.power(count, trials_each) >= power), math.inf)


def power_curves(
    cases: Sequence[Sequence[Trials]], settings: Classification, variation: float = VARIATION
) -> list[PowerCurve]:
    """Return a curve for each case: a kind of observer, who has answered the same masks many times over."""
    rng = np.random.default_rng(settings.seed)
    bands = cases[0][0].by_band().values()
    searches = [_search(own, settings, len(bands), rng) for own in bands]
    fewest = fewest_people(settings.alpha)
    people = (1, 2, fewest - 1, fewest, fewest + 3, 2 * fewest + 4, MOST_PEOPLE)
    return [_curve(searches, repeats, settings, people, variation, rng) for repeats in cases]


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
    people: tuple[int, ...],
    variation: float,
    rng: np.random.Generator,
) -> PowerCurve:
    rehearsed, fewest = len(repeats[0]), fewest_people(settings.alpha)
    groups = [count for count in people if count >= fewest]
    r, noise, limits, null_peaks = _expected_and_noise(searches, repeats, settings, groups, rng)
    roots = _PEAK_Z / max(1e-9, float(r.max()))  # Of the numbers of trials.
    # How far each number of trials lies from the whole rehearsal (0) towards the small study (1).
    towards = np.interp(1 / roots.clip(1), np.power([rehearsed, _SMALL_STUDY], -0.5), [0, 1]).astype(
        np.float32
    )
    powers = np.zeros((len(people), len(roots)))
    for row, count in enumerate(people):
        strengths = rng.gamma(1 / max(variation, 1e-3) ** 2, max(variation, 1e-3) ** 2, (count, _DRAWS))
        for column, (root, share) in enumerate(zip(roots.tolist(), towards, strict=True)):
            z = noise + root * r * strengths.mean(0, np.float32)
            margin = z - (limits[:, :1] * (1 - share) + limits[:, 1:] * share)
            best, passed = margin.argmax(0), margin.max(0) > 0
            if count >= fewest:
                own = root * r[best, 0] * strengths / math.sqrt(count) + rng.normal(size=strengths.shape)
                own += z[best, np.arange(_DRAWS)] / math.sqrt(count) - own.mean(
                    0
                )  # They add up to the peak's z.
                passed &= (
                    _p_people(own, null_peaks[groups.index(count)], settings.alpha, rng) <= settings.alpha
                )
            powers[row, column] = passed.mean()
    return PowerCurve(people, roots**2, np.maximum.accumulate(powers, 1), fewest)


def _p_people(own: NDArray, null_peaks: Plane, alpha: float, rng: np.random.Generator) -> Vector:
    """Test people x draws of z at a peak. A flipped map's highest place is that one, or else one of the noise's."""
    half = sign_flips(len(own), round(_FLIPS / alpha), rng)
    pooled = np.vstack([half, -half]) @ own.astype(np.float32) / math.sqrt(len(own))
    group = group_z(pooled, ((own**2).sum(0, np.float32) - pooled**2) / (len(own) - 1))
    return (np.maximum(group, rng.choice(null_peaks, group.shape)) >= group[0]).mean(0)


def _expected_and_noise(
    searches: list[_SearchedBand],
    repeats: Sequence[Trials],
    settings: Classification,
    groups: Sequence[int],
    rng: np.random.Generator,
) -> tuple[Plane, Plane, Plane, Plane]:
    """Return the promising blobs' correlations with the scores (blobs x 1), noise (x draws) and thresholds (x 2).

    Last come the peaks that noise alone gives the z of a group of each size, over all blobs: sizes x draws.
    """
    scores = [
        np.array([_scores(each.masks, own, settings) for own in repeats], np.float32) for each in searches
    ]
    expected = [
        masks.z(masks.project(own.mean(0)))[:, masks.searched] / math.sqrt(len(repeats[0]))
        for (masks, _), own in zip(searches, scores, strict=True)
    ]
    everywhere = np.concatenate(expected, axis=None)
    promising = np.argsort(-everywhere)[: max(1, (everywhere > everywhere.max() / 2).sum())]
    chosen = np.isin(np.arange(len(everywhere)), promising[:: math.ceil(len(promising) / _MOST_BLOBS)])
    noises, limits, peaks, start = [], [], np.zeros((len(groups), _DRAWS), np.float32), 0
    for (masks, thresholds), own in zip(searches, scores, strict=True):
        # Random signs keep each score with its mask. Answers vary less where the evidence is in sight.
        signed = own[np.arange(_DRAWS) % len(own)][:, masks.order]
        signed *= rng.choice(np.array([-1, 1], np.float32), signed.shape)
        for z in z_maps(masks, signed):
            for peak, count in zip(peaks, groups, strict=True):
                np.maximum(peak, group_z(z, _sums_of_squares(z, count - 1) / (count - 1)).max(0), out=peak)
            noises.append(z[chosen[start : start + len(z)]])
            limits += [thresholds] * len(noises[-1])
            start += len(z)
    r = everywhere[chosen, None]
    # The standard error of a correlation falls as it rises.
    return r, np.concatenate(noises) * (1 - r**2), np.array(limits, np.float32), peaks


def _sums_of_squares(noise: Plane, count: int) -> Plane:
    """Return, for each draw of blobs x draws, the summed squares of the `count` draws before it."""
    totals = np.cumsum(np.hstack([noise[:, -count - 1 :], noise[:, :-1]]) ** 2, axis=1)
    return totals[:, count:] - totals[:, : noise.shape[1]]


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
