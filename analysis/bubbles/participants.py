"""Whether participants agree on a map, and whether it would come out the same again."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazemix.analysis.bubbles.masks import MaskMatrix, Plane
from gazemix.analysis.bubbles.scores import Vector, members
from gazemix.analysis.bubbles.trials import Trials

_SPLITS = 50


@dataclass(frozen=True)
class Consensus:
    """Correlations between plain z maps, which no fit has shaped.

    `agreement` correlates each participant's map with that of all the others, and is NaN for a lone
    participant. `reliability` is the mean split-half correlation, stepped up to the whole (Spearman-Brown).
    """

    maps: Plane  # Each participant's z: participants x rows x columns.
    agreement: Vector
    reliability: float

    @property
    def consensus(self) -> float:
        return float(self.agreement.mean())


def sampling_units(trials: Trials) -> NDArray[np.intp]:
    """Return what each trial is resampled with: its participant, or a tenth of a lone participant's trials."""
    return trials.participant if len(trials.names) > 1 else np.arange(len(trials)) % 10


def project_groups(masks: MaskMatrix, scores: Vector, groups: NDArray[np.intp]) -> Plane:
    """Return each group's part of the projection: groups x rows x columns."""
    ordered = scores[masks.order].astype(np.float32)
    parts = [ordered[rows] @ masks.matrix[rows] for rows in members(groups[masks.order])]
    return np.reshape(parts, (-1, *masks.searched.shape))


def measure_consensus(
    masks: MaskMatrix, trials: Trials, scores: Vector, width: int, rng: np.random.Generator
) -> Consensus:
    """Compare maps at one blob width."""

    def z(groups: NDArray[np.intp]) -> Plane:
        parts = project_groups(masks, scores, groups)
        return masks.down[width] @ parts @ masks.across[width] / masks.norms[width] * masks.searched

    maps = z(trials.participant)
    own = maps[:, masks.searched]
    alone = len(own) == 1
    units = z(sampling_units(trials))[:, masks.searched] if alone else own
    halves = rng.permuted(np.tile(np.arange(len(units)) % 2, (_SPLITS, 1)), axis=1).astype(np.float32)
    half = float(_correlate(halves @ units, (1 - halves) @ units).mean())
    return Consensus(
        maps / np.sqrt(np.bincount(trials.participant) / len(trials), dtype=np.float32)[:, None, None],
        np.full(1, np.nan) if alone else _correlate(own, own.sum(0) - own),
        2 * half / (1 + abs(half)),
    )


def _correlate(first: Plane, second: Plane) -> Vector:
    first, second = (rows - rows.mean(1, keepdims=True) for rows in (first, second))
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return (np.vecdot(first, second) / np.maximum(lengths, 1e-12)).astype(np.float64)
