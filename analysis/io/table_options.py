"""What a user can say of a table of fixations. Commands import this, so it imports nothing heavy."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal, get_args

from gazemix.analysis.gaze.options import Hints
from gazemix.protocols.errors import GazemixError, suggest

FirstFixation = Literal["auto", "keep", "drop"]
TableUnit = Literal["px", "fraction", "percent", "degrees"]
TableOrigin = Literal["top-left", "bottom-left", "centre", "centre-down"]


@dataclass(frozen=True, kw_only=True)
class TableOptions(Hints):
    """What a table of fixations, or a tracker's report, does not say of itself.

    Parameters
    ----------
    x
        The column of horizontal positions, if it is not found by itself.
    y
        Likewise, for vertical positions.
    trial
        Likewise, for the trial.
    index
        Likewise, for a fixation's number in its trial.
    onset
        Likewise, for the time at which it began.
    duration
        Likewise, for its duration.
    screen
        The screen's width and height in pixels, if positions are on the screen and the pictures were centred on it.
    shown
        The width and height at which the pictures were shown, if that was not their files' size.
    unit
        What positions are in. A fraction or percent is of the screen, or else of the picture.
    origin
        Where (0, 0) is. From `bottom-left` and `centre`, y runs upward.
    insist
        Take the positions as they are, although they would fit the pictures better in another frame.
    first
        Each trial's first fixation. With `auto` it is left out if the first ones lie on a starting dot. A mixture
        always leaves it out, unless it is to `keep` it, since no saccade is known to lead to it.
    areas
        A table of areas of interest: image, area, left, top, right, bottom, in the pictures' pixels.
    """

    x: str | None = None
    y: str | None = None
    trial: str | None = None
    index: str | None = None
    onset: str | None = None
    duration: str | None = None
    screen: tuple[int, int] | None = None
    shown: tuple[int, int] | None = None
    unit: TableUnit = "px"
    origin: TableOrigin = "top-left"
    insist: bool = False
    first: FirstFixation = "auto"
    areas: Path | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        for name, kind in (("unit", TableUnit), ("origin", TableOrigin), ("first", FirstFixation)):
            if (value := getattr(self, name)) not in get_args(kind):
                raise GazemixError(f"--{name}: there is no {value!r}. {suggest(str(value), get_args(kind))}")
        for name in ("screen", "shown"):
            if (size := getattr(self, name)) is not None and (len(size) != 2 or min(size) < 1):
                raise GazemixError(f"--{name}: found {size}, but a width and a height in pixels are needed.")
        if self.shown and self.layout:
            raise GazemixError("--shown and --layout both give the pictures' size. Keep one.")
        if isinstance(self.areas, list | tuple):
            raise GazemixError(
                "--areas: give a table of areas. Their names make factors only in a study file."
            )

    def refuse(self, names: str, why: str) -> None:
        """Refuse those of some options that were given, since they would have no effect."""
        for field in fields(self):
            if field.name in names.split() and getattr(self, field.name) != field.default:
                raise GazemixError(
                    f"--{field.name.replace('_', '-')} has no effect, since {why}. Leave it out."
                )
