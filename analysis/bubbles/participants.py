"""Participants as the sample: their own maps, the test over them, and how far they agree."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazemix.analysis.bubbles.masks import MaskMatrix, Plane, chunks
from gazemix.analysis.bubbles.scores import Vector, members

_FEWEST_PEOPLE = 6
# People's z vary by chance alone with a variance near 1. Only one above this counts against their pooled z.
_CHANCE_VARIANCE = 2.0
_SPLITS = 50


def fewest_people(alpha: float) -> int:
    """Return how many participants a test over them needs. With n of them, no p is below 1 in 2 to the n."""
    return max(_FEWEST_PEOPLE, math.ceil(-math.log2(alpha)))


@dataclass(frozen=True)
class ParticipantMaps:
    """Each participant's part of the projection of the scores, and their share of its variance."""

    masks: MaskMatrix
    parts: Plane  # Participants x rows x columns.
    shares: Plane

    def z(self, width: int) -> Plane:
        """Return everyone's own z at one blob width: participants x rows x columns."""
        blobs = self.masks.down[width] @ self.parts @ self.masks.across[width]
        return blobs / self.masks.norms[width] / np.sqrt(self.shares)[:, None, None]


def participant_maps(masks: MaskMatrix, scores: Vector, groups: NDArray[np.intp]) -> ParticipantMaps:
    """Split the projection of the scores by `groups`, which numbers each trial's participant."""
    ordered, owners = scores[masks.order].astype(np.float32), groups[masks.order]
    parts = np.reshape(
        [ordered[rows] @ masks.matrix[rows] for rows in members(owners)], (-1, *masks.searched.shape)
    )
    variances = np.bincount(owners, ordered**2 * np.vecdot(masks.matrix, masks.matrix))
    return ParticipantMaps(masks, parts, (variances / variances.sum()).clip(1e-6).astype(np.float32))


def group_z(pooled: NDArray, between: NDArray) -> Plane:
    """Shrink a pooled z where the variance `between` participants' own z is more than chance gives.

    One or two people with a high z raise that variance as much as the pooled z, so they gain nothing. A plain t
    would do that too, but among thousands of places some have a tiny variance by luck, which costs it much power.
    """
    return pooled / np.sqrt(np.maximum(between, _CHANCE_VARIANCE))


def sign_flips(people: int, permutations: int, rng: np.random.Generator) -> Plane:
    """Return patterns x people of 1 and -1, the first all 1. Each stands for its opposite too."""
    if 2 ** (people - 1) <= permutations:
        flipped = np.arange(2 ** (people - 1))[:, None] >> np.arange(people) & 1
    else:
        flipped = rng.integers(2, size=(permutations // 2 + 1, people))
        flipped[0] = 0
    return (1 - 2 * flipped).astype(np.float32)


def flip_participants(own: ParticipantMaps, signs: Plane) -> tuple[Plane, Plane]:
    """Return the group's z (widths x rows x columns), and its peak under each other pattern of signs.

    Where a place helps people no more than it hinders them, each one's map is as likely as its negative.
    """
    # A short session counts for less than the usual one, but a long one for no more.
    shares = np.minimum(own.shares, np.median(own.shares))
    weighted, searched = signs * np.sqrt(shares / shares.sum()), own.masks.searched
    observed, peaks = np.zeros_like(own.masks.norms), np.full((2, len(signs)), -np.inf, np.float32)
    for width, plane in enumerate(observed):
        z = own.z(width)[:, searched]
        squares = np.vecdot(z.T, z.T)
        for rows in chunks(len(signs), len(squares)):
            pooled = weighted[rows] @ z
            group = group_z(pooled, (squares - pooled**2) / (len(z) - 1))
            np.maximum(peaks[:, rows], [group.max(1), -group.min(1)], out=peaks[:, rows])
            if rows.start == 0:
                plane[searched] = group[0]
    return observed, peaks.ravel()[1:]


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


def measure_consensus(
    own: ParticipantMaps, units: ParticipantMaps, width: int, rng: np.random.Generator
) -> Consensus:
    """Compare maps at one blob width. Reliability comes from halves of the sampling `units`."""
    searched = own.masks.searched
    people, parts = (each.z(width)[:, searched] * np.sqrt(each.shares)[:, None] for each in (own, units))
    halves = rng.permuted(np.tile(np.arange(len(parts)) % 2, (_SPLITS, 1)), axis=1).astype(np.float32)
    half = float(_correlate(halves @ parts, (1 - halves) @ parts).mean())
    agreement = _correlate(people, people.sum(0) - people) if len(people) > 1 else np.full(1, np.nan)
    return Consensus(own.z(width) * searched, agreement, 2 * half / (1 + abs(half)))


def _correlate(first: Plane, second: Plane) -> Vector:
    first, second = (rows - rows.mean(1, keepdims=True) for rows in (first, second))
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    return (np.vecdot(first, second) / np.maximum(lengths, 1e-12)).astype(np.float64)
