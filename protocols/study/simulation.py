"""The `[simulation]` section: the truth planted in simulated participants."""

from typing import Annotated, Literal

from pydantic import Field

from gazemix.protocols.base import Degrees, Frozen, Name

Share = Annotated[float, Field(ge=0, le=1)]
Part = Annotated[float, Field(gt=0, le=1000)]
Factor = Literal["random", "centrality", "saliency", "infomax", "semantic", "target"]


class OtherFactors(Frozen):
    """The proportions in which the other factors share what the semantic factor leaves."""

    random: Part = 0.12
    centrality: Part = 0.48
    saliency: Part = 0.16
    infomax: Part = 0.24


class Simulation(Frozen):
    """Simulated observers. A pair is local if it differs in under a third of the picture."""

    semantic_local: tuple[Share, ...] = Field(default=(0.45, 0.3), min_length=1)
    semantic_local_free: Share = 0.2
    semantic_diffuse: Share = 0.05
    own_regions: bool = True
    semantic_blur_deg: Degrees = 1.0
    others: OtherFactors = OtherFactors()
    target: float = Field(default=0.3, gt=0, lt=1)
    effects: dict[Name, dict[Factor, Part]] = Field(default_factory=dict)
    d_prime: float = Field(default=1.5, ge=0, le=10)
    answer_s: float = Field(default=1.5, ge=0.3, le=60)
    cascade: Share = 0.85
    variation: float = Field(default=0.15, ge=0, le=2)
    visible_needed: float = Field(default=0.12, gt=0, le=1)
    sample_rate_hz: float = Field(default=250, ge=30, le=2000)
    offset_deg: float = Field(default=0.3, ge=0, le=10)
    noise_deg: float = Field(default=0.04, ge=0, le=2)
    blinks_per_minute: float = Field(default=10, ge=0, le=60)
