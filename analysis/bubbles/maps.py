"""From trials to a tested classification map, by either method."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazemix.analysis.bubbles.estimates import classic_estimate, model_estimate, proportion_plane, spread
from gazemix.analysis.bubbles.masks import MaskGrid, MaskMatrix, Plane, mask_matrix
from gazemix.analysis.bubbles.participants import (
    Consensus,
    ParticipantMaps,
    fewest_people,
    flip_participants,
    measure_consensus,
    participant_maps,
    sign_flips,
)
from gazemix.analysis.bubbles.permutation import NullPeaks, permute
from gazemix.analysis.bubbles.regions import Region, ZWithNull, find_regions, surroundings
from gazemix.analysis.bubbles.scores import TrialScores, score_trials
from gazemix.analysis.bubbles.stat4ci import Stat4Ci, stat4ci
from gazemix.analysis.bubbles.trials import Trials
from gazemix.protocols.study.classification import Classification
from gazemix.stimuli.pictures import resize

if TYPE_CHECKING:
    import pandas as pd

Verdict = Literal["local", "diffuse", "no evidence"]

LOCAL_SPREAD = 0.3  # Of the area searched.
_UNUSED_SPEED_ALPHA = 0.01
_DENSITY_SIDE = 96
_CLUSTER_COLUMNS = ("x", "y", "area_px", "p", "z", "z_accuracy", "rests_on", "p_people", "people", "claimed")


@dataclass(frozen=True)
class BandMap:
    """The map of one spatial-frequency band, or of a task without bands.

    `map`, `accuracy_map`, `searched` and `labels` have the picture's size. The other planes lie on `grid`.
    """

    grid: MaskGrid
    map: Plane
    accuracy_map: Plane  # What `map` would be without response times.
    searched: NDArray[np.bool_]
    labels: NDArray[np.int16]  # Each pixel's place in `regions`, from 1; or 0.
    regions: tuple[Region, ...]  # The claimed ones come first.
    p: float  # Of the pooled trials.
    threshold_z: float
    spread: float  # The share of the searched area over which the effect is spread; NaN without one.
    density: Plane  # Where revealing the picture helps, around the decisive regions only; not negative.
    replicates: Plane  # The same, from resampled participants.
    trust: Consensus
    speed_weight: float
    speed_correlation: float | None
    unused_speed_peak: tuple[float, float] | None  # Where speed alone points, outside every region.
    proportion: Plane | None  # This and the next belong to the classic method.
    stat4ci: Stat4Ci | None

    @property
    def claimed(self) -> list[Region]:
        return [region for region in self.regions if region.claimed]

    @property
    def significant(self) -> NDArray[np.bool_]:
        """The pixels of the claimed regions."""
        return (self.labels > 0) & (self.labels <= len(self.claimed))

    @property
    def verdict(self) -> Verdict:
        return "no evidence" if not self.claimed else "local" if self.spread <= LOCAL_SPREAD else "diffuse"


@dataclass(frozen=True, repr=False, eq=False)
class BubblesMap:
    """The maps of all bands, and what they come to together. A task without bands has the one band 1."""

    trials: Trials
    settings: Classification
    bands: dict[int, BandMap]

    @cached_property
    def map(self) -> Plane:
        return np.sum([band.map for band in self.bands.values()], axis=0)

    @cached_property
    def semantic_map(self) -> Plane | None:
        """What a mixture should be given, at the picture's size: the map around the decisive regions only."""
        density, _ = semantic_densities(self)
        return None if density is None else (full := resize(density, self.trials.size)) / full.sum()

    @property
    def regions(self) -> list[Region]:
        """Those of all bands, in the order of `clusters`."""
        return [region for band in self.bands.values() for region in band.regions]

    @cached_property
    def clusters(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [[getattr(region, name) for name in _CLUSTER_COLUMNS] for region in self.regions]
        table = pd.DataFrame(rows, columns=_CLUSTER_COLUMNS).astype({"claimed": bool})
        bands = [number for number, band in self.bands.items() for _ in band.regions]
        return table.assign(band=bands) if self.has_bands else table

    @property
    def has_bands(self) -> bool:
        return self.trials.bands is not None

    @property
    def over_people(self) -> bool:
        """Whether the participants are enough to be tested as a sample."""
        return self.trials.sample_size >= fewest_people(self.settings.alpha)

    @property
    def leading(self) -> BandMap:
        """The band with the strongest evidence, which decides the verdict."""

        def strength(band: BandMap) -> tuple[object, float]:
            return max(((each.decisive, each.claimed, each.z) for each in band.regions), default=()), -band.p

        return max(self.bands.values(), key=strength)

    @property
    def verdict(self) -> Verdict:
        return self.leading.verdict

    @property
    def summary(self) -> dict[str, Any]:
        """One row of a table."""
        band = self.leading
        return {
            "verdict": self.verdict,
            "participants": len(self.trials.names),
            "trials": len(self.trials),
            "accuracy": float(self.trials.correct.mean()),
            "regions": sum(region.claimed for region in self.regions),
            "p": band.p,
            "p_people": min((region.p_people for region in self.regions), default=math.nan),
            "spread": band.spread,
            "consensus": band.trust.consensus,
            "reliability": band.trust.reliability,
            "speed_weight": band.speed_weight,
        }


def semantic_densities(result: BubblesMap) -> tuple[Plane, Plane] | tuple[None, None]:
    """Add up the bands that have a decisive region, for the map and its replicates."""
    width, height = result.trials.size
    scale = _DENSITY_SIDE / max(width, height)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    stacks = []
    for band in result.bands.values():
        if band.density.any():
            planes = np.concatenate([band.density[None], band.replicates])
            # The blur only smooths over the cells' edges.
            planes = band.grid.blur(planes, 0.6 * max(band.grid.cell_area_px**0.5, 1 / scale), size)
            stacks.append(planes / planes[0].sum() * max(each.z for each in band.regions if each.decisive))
    if not stacks:
        return None, None
    planes = np.sum(stacks, axis=0) + np.float32(1e-12)
    planes /= planes.sum((1, 2), keepdims=True)
    return planes[0], planes[1:]


class _ScoredBand(NamedTuple):
    trials: Trials
    scores: TrialScores
    own: ParticipantMaps


def map_trials(
    trials: Trials, settings: Classification, region: NDArray[np.bool_] | None = None, resamples: int = 0
) -> BubblesMap:
    """Map trials that have no `obstacle`. The error rates hold over all the bands together."""
    bands = {}
    for number, own in trials.by_band().items():
        masks = mask_matrix(own, region, model=settings.method == "model")
        scores = score_trials(own, masks.visible, use_speed=settings.uses_speed)
        bands[number] = _ScoredBand(own, scores, participant_maps(masks, scores.combined, own.participant))
    groups = _test_over_people(bands, trials, settings)
    maps = {
        number: _band_map(band, groups.get(number), settings, region, resamples, len(bands))
        for number, band in bands.items()
    }
    return BubblesMap(trials, settings, maps)


def _test_over_people(
    bands: dict[int, _ScoredBand], trials: Trials, settings: Classification
) -> dict[int, ZWithNull]:
    """All bands get the same signs and one null. Six people could not reach a fifth of alpha in each."""
    if trials.sample_size < fewest_people(settings.alpha):
        return {}
    signs = sign_flips(len(trials.names), settings.permutations, np.random.default_rng(settings.seed))
    flipped = {number: flip_participants(band.own, signs) for number, band in bands.items()}
    null = NullPeaks(np.sort(np.max([peaks for _, peaks in flipped.values()], axis=0)))
    return {number: ZWithNull(z, null) for number, (z, _) in flipped.items()}


def _band_map(
    band: _ScoredBand,
    group: ZWithNull | None,
    settings: Classification,
    region: NDArray[np.bool_] | None,
    resamples: int,
    tests: int,
) -> BandMap:
    (trials, scores, own), masks = band, band.own.masks
    rng = np.random.default_rng(settings.seed)
    model = settings.method == "model"
    estimate = model_estimate if model else classic_estimate
    timed = scores.speed_weight > 0
    combined, accuracy, speed = masks.project(np.stack([scores.combined, scores.accuracy, scores.speed]))
    z, parts = masks.z(combined), (masks.z(accuracy), masks.z(speed))
    peaks = z[:, masks.searched].max(1)
    null = NullPeaks(permute(masks, scores.combined, settings.permutations, rng), tests)
    p, found = null.p(peaks.max()), estimate(masks, combined)

    width, blobs = math.nan, found
    if p <= settings.alpha:
        if (
            not model
        ):  # Single pixels of a classic map cannot tell a small region from the top of a broad one.
            fitted = mask_matrix(trials, region)
            blobs = model_estimate(fitted, fitted.project(scores.accuracy))
        width = spread(masks, blobs.credible)
    allowed = masks.searched_px() if region is None else region
    regions, labels = find_regions(
        own,
        ZWithNull(z, null),
        group,
        parts if timed else None,
        settings.alpha,
        allowed,
        broad_first=width > LOCAL_SPREAD,
    )
    if (claimed := surroundings(masks, regions, [each.claimed for each in regions])).any():
        # A small region that a few people use must not make the group's broad one local.
        width = max(width, spread(masks, blobs.density * claimed))
    decisive = surroundings(masks, regions, [each.decisive for each in regions])
    plane = masks.grid.enlarge(found.z) * allowed
    # A lone participant is resampled in tenths of their trials.
    units = (
        own
        if len(trials.names) > 1
        else participant_maps(masks, scores.combined, np.arange(len(trials)) % 10)
    )
    draws = rng.integers(len(units.parts), size=(resamples if decisive.any() else 0, len(units.parts)))
    replicates = [estimate(masks, units.parts[drawn].sum(0)).density * decisive for drawn in draws]
    return BandMap(
        grid=masks.grid,
        map=plane,
        accuracy_map=masks.grid.enlarge(estimate(masks, accuracy).z) * allowed if timed else plane,
        searched=allowed,
        labels=labels,
        regions=tuple(regions),
        p=p,
        threshold_z=null.threshold(settings.alpha),
        spread=width,
        density=found.density * decisive,
        replicates=np.array(replicates, np.float32).reshape(-1, *decisive.shape),
        trust=measure_consensus(own, units, int(peaks.argmax()), rng),
        speed_weight=scores.speed_weight,
        speed_correlation=scores.speed_correlation,
        unused_speed_peak=_unused_peak(masks, parts[1], null, labels > 0),
        proportion=None if model else proportion_plane(masks, trials, scores),
        stat4ci=None if model else stat4ci(plane, allowed, masks.grid.sigma_px, settings.alpha / tests),
    )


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
