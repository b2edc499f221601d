"""A classification map as users get it, and its finding in words."""

from dataclasses import asdict, dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from gazemix.analysis.bubbles.maps import BandMap, Verdict
from gazemix.analysis.bubbles.masks import Plane
from gazemix.analysis.bubbles.regions import Region
from gazemix.analysis.bubbles.trials import Trials
from gazemix.protocols.study.classification import Classification

if TYPE_CHECKING:
    import pandas as pd

_DENSITY_SIDE = 96


@dataclass(frozen=True)
class ClassificationMap:
    """Where in a picture a decision is made.

    Attributes
    ----------
    map
        Height x width, in units of z. With spatial-frequency bands, the sum of their maps.
    clusters
        The significant regions: `x, y` of the peak, `area_px`, the corrected `p`, and what each `rests_on`.
    verdict
        `local`, `diffuse` or `no evidence`. `finding` says the same in a sentence.
    bands
        Everything measured, for each band. A task without bands has the one key 1.
    """

    trials: Trials
    settings: Classification
    bands: dict[int, BandMap]

    @cached_property
    def map(self) -> Plane:
        return np.sum([band.map for band in self.bands.values()], axis=0)

    @cached_property
    def clusters(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [
            asdict(region) | {"band": name} for name, band in self.bands.items() for region in band.regions
        ]
        columns = [field.name for field in fields(Region)] + (["band"] if self.has_bands else [])
        return pd.DataFrame(rows, columns=columns)

    @property
    def has_bands(self) -> bool:
        return self.trials.bands is not None

    @property
    def leading(self) -> BandMap:
        """The band with the strongest evidence, which decides the verdict."""
        return max(self.bands.values(), key=lambda band: (band.regions[0].z if band.regions else 0, -band.p))

    @property
    def verdict(self) -> Verdict:
        return self.leading.verdict

    @property
    def speed_alone(self) -> bool:
        """Whether there are regions, and none of them shows in accuracy."""
        return {region.rests_on for band in self.bands.values() for region in band.regions} == {"speed alone"}

    @property
    def finding(self) -> str:
        band = self.leading
        regions = [region for each in self.bands.values() for region in each.regions]
        text = {
            "no evidence": "No part of the picture helped more than the rest",
            "local": f"The decision rests on {len(regions)} local region{'s' * (len(regions) > 1)}",
            "diffuse": "Some parts of the picture helped more than others, but no local region stands out",
        }[band.verdict]
        if self.speed_alone:
            text = "Some parts of the picture made people quicker, but not measurably more accurate"
        text += f" (corrected p = {band.p:.3f}, {len(self.trials):,} trials)."
        for region in regions:
            if region.rests_on == "speed alone":
                text += f" The region at ({int(region.x)}, {int(region.y)}) rests on speed alone."
        if band.unused_speed_peak:
            x, y = map(int, band.unused_speed_peak)
            text += f" Answers came sooner when ({x}, {y}) was revealed. This rests on speed alone, and is no region."
        return text

    @property
    def summary(self) -> dict[str, Any]:
        """One row of a table."""
        band = self.leading
        return {
            "verdict": self.verdict,
            "participants": len(self.trials.names),
            "trials": len(self.trials),
            "accuracy": float(self.trials.correct.mean()),
            "regions": sum(len(each.regions) for each in self.bands.values()),
            "p": band.p,
            "spread": band.spread,
            "consensus": band.trust.consensus,
            "reliability": band.trust.reliability,
            "speed_weight": band.speed_weight,
        }


def semantic_densities(result: ClassificationMap) -> tuple[Plane, Plane] | tuple[None, None]:
    """Add up the bands that have evidence, for the map and its replicates."""
    width, height = result.trials.size
    scale = _DENSITY_SIDE / max(width, height)
    size = max(1, round(width * scale)), max(1, round(height * scale))
    stacks = []
    for band in result.bands.values():
        if band.regions:
            planes = np.concatenate([band.density[None], band.replicates])
            # The blur only smooths over the cells' edges.
            planes = band.grid.blur(planes, 0.6 * max(band.grid.cell_area_px**0.5, 1 / scale), size)
            stacks.append(planes / planes[0].sum() * band.regions[0].z)
    if not stacks:
        return None, None
    planes = np.sum(stacks, axis=0) + np.float32(1e-12)
    planes /= planes.sum((1, 2), keepdims=True)
    return planes[0], planes[1:]
