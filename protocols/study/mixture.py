"""The `[mixture]` section. Its descriptions are also the help of `fit` and the comments of a new study file."""

import json
import textwrap
from typing import Literal, Self

from pydantic import Field, model_validator

from gazemix.protocols.base import Degrees, Frozen, Name
from gazemix.protocols.study.material import Material, require

DensityRule = Literal["clip", "square", "half-peak"]
_CENTRE_WIDTH = 0.1667


class Mixture(Frozen):
    """The choices that the factor maps and their fit leave open."""

    sequence: bool = Field(
        default=True,
        description="Each fixation depends on the one before, wherever the order is known. Without it, the model is "
        "the paper's.",
    )
    content: bool = Field(
        default=False,
        description="Add the factors faces, text, people, animals and objects, which are found in each picture. The "
        "first search needs the `learned` extra.",
    )
    tune_maps: bool = Field(
        default=True, description="Choose each map's exponent and blur on held-out participants."
    )
    recentre: bool = Field(
        default=True, description="Correct a tracker's offset that shows in a participant's gaze."
    )
    centre: Literal["fixed", "fitted"] = Field(
        default="fixed",
        description='A "fixed" central Gaussian, or one "fitted" to the gaze (Vincent et al., 2009).',
    )
    centre_width: float = Field(
        default=_CENTRE_WIDTH,
        ge=0.02,
        le=1,
        description="The fixed centre's standard deviation, as a share of the width and the height.",
    )
    fovea_deg: Degrees = Field(
        default=1.0,
        description="Standard deviation of the Gaussian on each infomax cluster and each fixation.",
    )
    cluster_deg: Degrees = Field(
        default=3.0, description="Radius of the mean shift that gathers edges into clusters."
    )
    saliency_model: str = Field(default="retina", description="See `gazemix saliency --help`.")
    saliency_power: float = Field(
        default=1, ge=0.1, le=10, description="The saliency map's exponent. Any but 1 is kept, and not tuned."
    )
    to_density: DensityRule = Field(
        default="clip", description='Signed maps: "clip" at zero, then also "square", or cut at "half-peak".'
    )
    spread_deg: float | None = Field(
        default=None,
        ge=0,
        le=20,
        description="Blur the built-in maps by this much, in place of tuning them.",
        examples=[1.0],
    )
    silhouette: bool = Field(
        default=True, description="A single object on a plain ground gets its shape as a factor."
    )
    weight_by_duration: bool = Field(
        default=False, description="A fixation counts by its duration, and not once."
    )

    @model_validator(mode="after")
    def _one_centre(self) -> Self:
        if self.centre == "fitted" and self.centre_width != _CENTRE_WIDTH:
            raise ValueError("centre_width has no effect on a fitted centre. Leave it out.")
        return self


class StudyMixture(Mixture):
    """Those, and the choices that only a study has."""

    by_group: bool = Field(default=False, description="Fit each group apart, as for experts and novices.")
    free_viewing_map: Name | None = Field(
        default=None,
        description="Whose Bubbles map serves free viewing. By default, the mean of the picture's maps.",
        examples=["sport"],
    )
    areas: tuple[Name, ...] = Field(
        default=(),
        description="Further factors: areas of interest from [[gaze.areas]], by name.",
        examples=[["wheel"]],
    )
    maps: dict[Name, str] = Field(
        default_factory=dict,
        description="Further factors: a folder with PICTURE.npy or PICTURE.png, or with such a folder for "
        "each question.",
        examples=[{"eyes": "eyes"}],
    )
    find: dict[Name, str | dict[Name, str]] = Field(
        default_factory=dict,
        description='Further factors: things found by English words. "{target}" takes the words from the trials\' '
        "column of that name, and a table gives them for each question.",
        examples=[{"wheel": "a steering wheel"}],
    )

    def check(self, material: Material) -> None:
        """Raise `Mistake` where free viewing takes the map of a question that the study lacks."""
        if self.free_viewing_map:
            require(self.free_viewing_map, material.questions, "question", "[mixture] free_viewing_map")


def mixture_section() -> str:
    """Return the section for a new study file. A setting that is off by default stands in a comment."""
    lines = [
        f"{'[mixture]':<32}# The factor maps and their fit. The report shows how much these choices matter."
    ]
    for name, field in StudyMixture.model_fields.items():
        value = json.dumps(field.examples[0] if field.examples else field.default).replace('": ', '" = ')
        start = f"{'# ' * bool(field.examples)}{name} = {value}".ljust(31) + " # "
        lines += textwrap.wrap(
            str(field.description), 120, initial_indent=start, subsequent_indent=" " * 32 + "# "
        )
    return "\n".join([*lines, ""])
