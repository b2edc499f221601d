"""The permutation test, corrected over the picture and over blob widths by the largest z."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gazemix.analysis.bubbles.masks import MaskMatrix, Plane, blur_stack
from gazemix.protocols.progress import track

_STRATUM_TRIALS = 25
_BATCH = 250
_TIE_Z = 1e-4  # Rounding must not break a tie.
_WORTH_A_BAR = 2e11  # Multiplications: a few seconds.


@dataclass(frozen=True)
class NullPeaks:
    """The largest z of each permutation, sorted. `tests` is the number of maps that share the error rate."""

    peaks: Plane
    tests: int = 1

    def p(self, z: float) -> float:
        """Return the corrected p-value of a peak."""
        as_high = len(self.peaks) - int(np.searchsorted(self.peaks, z - _TIE_Z))
        return min(1.0, self.tests * (1 + as_high) / (1 + len(self.peaks)))

    def threshold(self, alpha: float) -> float:
        """Return the z above which `p` is at most `alpha`."""
        rank = math.floor(alpha / self.tests * (1 + len(self.peaks)) + 1e-9)
        return float(self.peaks[-rank]) + _TIE_Z if rank else math.inf


def shuffles(scores: Plane, permutations: int, rng: np.random.Generator) -> Iterator[Plane]:
    """Yield batches of permutations x trials, from scores in the mask matrix's order.

    A staircase ties the number of bubbles to earlier answers, but never their places. So scores are exchanged
    only within short runs of the mask matrix's rows, which have the same number of bubbles, or nearly. Each run is
    rotated. Rotations form a group, so the test stays exact, and they cost a tenth as much as full shuffles.
    """
    whole = len(scores) - len(scores) % _STRATUM_TRIALS
    strata = scores[:whole].reshape(-1, _STRATUM_TRIALS)
    rotations = sliding_window_view(np.tile(strata, 2), _STRATUM_TRIALS, axis=1)
    for done in range(0, permutations, _BATCH):
        steps = rng.integers(_STRATUM_TRIALS, size=(min(_BATCH, permutations - done), len(strata)))
        rest = rng.permuted(np.tile(scores[whole:], (len(steps), 1)), axis=1)
        yield np.hstack([rotations[np.arange(len(strata)), steps].reshape(len(steps), -1), rest])


def z_maps(masks: MaskMatrix, batch: Plane) -> Iterator[Plane]:
    """Yield z at each width, searched cells x n, for n x trials scores in the mask matrix's order."""
    planes = (masks.matrix.T @ batch.T).reshape(*masks.searched.shape, -1)
    cells = slice(None) if masks.searched.all() else masks.searched.ravel()  # A slice copies nothing.
    for blobs, norms in zip(blur_stack(planes, masks.down, masks.across), masks.norms, strict=True):
        z = blobs.reshape(norms.size, -1)[cells]
        yield np.divide(z, norms.reshape(-1, 1)[cells], out=None if blobs is planes else z)


def permute(masks: MaskMatrix, scores: NDArray, permutations: int, rng: np.random.Generator) -> Plane:
    """Return, sorted, the largest z of each permutation."""
    batches = shuffles(scores[masks.order].astype(np.float32), permutations, rng)
    if masks.matrix.size * permutations > _WORTH_A_BAR:
        batches = track(batches, "Permuting", math.ceil(permutations / _BATCH))
    peaks = [np.max([z.max(0) for z in z_maps(masks, batch)], axis=0) for batch in batches]
    return np.sort(np.concatenate(peaks))
