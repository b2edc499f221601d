"""The `[gaze]` section: fixation detection, exclusion rules and areas of interest."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from gazemix.protocols.base import Degrees, Frozen, Name
from gazemix.protocols.study.material import Material, match_pictures

Method = Literal["adaptive", "ivt", "idt", "tracker"]
Polygon = Annotated[tuple[tuple[float, float], ...], Field(min_length=3, max_length=10_000)]
Share = Annotated[float, Field(ge=0, le=1)]


class Area(Frozen):
    """An area of interest that came with a trial, in the pixels of the picture as it was shown."""

    name: str
    polygon: Polygon


class DrawnArea(Frozen):
    """An area of interest of the study file, in the pixels of the picture's own file."""

    name: Name
    picture: Name
    rectangle: tuple[float, float, float, float] | None = None
    polygon: Polygon | None = None
    mask: str | None = None

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if [self.rectangle, self.polygon, self.mask].count(None) != 2:
            raise ValueError("give exactly one of rectangle, polygon and mask.")
        if (box := self.rectangle) and not (box[0] < box[2] and box[1] < box[3]):
            raise ValueError("a rectangle is [left, top, right, bottom], with right and bottom the larger.")
        return self


class Detection(Frozen):
    """How fixations are found.

    Parameters
    ----------
    method
        `adaptive` sets itself from the recording's rate and noise. `ivt` and `idt` are fixed thresholds on
        velocity and dispersion. `tracker` takes the events in the file.
    velocity_deg_s
        The threshold of `ivt`.
    dispersion_deg
        The threshold of `idt`: a fixation's width plus its height.
    min_fixation_ms
        The shortest fixation: by default 40 for `adaptive`, 100 for `ivt` and `idt`, and 0 for `tracker`.
    """

    method: Method = "adaptive"
    velocity_deg_s: float = Field(default=30.0, gt=0)
    dispersion_deg: Degrees = 1.0
    min_fixation_ms: float | None = Field(default=None, ge=0)

    @property
    def shortest_ms(self) -> float:
        usual = {"adaptive": 40, "tracker": 0}.get(self.method, 100)
        return usual if self.min_fixation_ms is None else self.min_fixation_ms


class Gaze(Detection):
    """From samples to fixations, and from those to measures."""

    correct_offset: bool = True
    keep_carried_over: bool = False
    keep_already_seen: bool = False
    max_loss: Share = 0.5
    max_precision_deg: Degrees = 2.0
    max_offset_deg: Degrees = 4.0
    max_dropped_trials: Share = 1.0

    map_sigma_deg: Degrees = 1.0
    map_by_duration: bool = False
    coverage_level: float = Field(default=0.25, gt=0, lt=1)
    ambient_saccade_deg: Degrees = 5.0
    areas: tuple[DrawnArea, ...] = ()

    def check(self, material: Material) -> None:
        """Raise `Mistake` where an area names a picture that the study lacks."""
        for area in self.areas:
            match_pictures(area.picture, material.pictures, f"[[gaze.areas]] {area.name}")
