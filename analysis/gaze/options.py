"""What a user can tell the readers. Commands import this, so it imports nothing heavy."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from gazemix.protocols.errors import GazemixError, suggest

TimeUnit = Literal["s", "ms", "us", "ns"]
PositionUnit = Literal["px", "fraction"]
Origin = Literal["top-left", "bottom-left", "centre"]
Layout = Literal["centre", "fit", "fill"]
_CHOICES = {
    "time_unit": get_args(TimeUnit),
    "position_unit": get_args(PositionUnit),
    "origin": get_args(Origin),
}


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What a file does not say of itself. All but `screen` concern plain tables of samples.

    Parameters
    ----------
    screen
        The screen's width and height in pixels, for files whose positions run from 0 to 1.
    time
        The column of times.
    x
        The column of horizontal positions, or the left eye's and the right eye's with a comma between.
    y
        Likewise, for vertical positions.
    pupil
        Likewise, for pupil sizes.
    time_unit
        By default, what the column's name says, or else the unit that gives a rate of 5 to 5,000 Hz.
    rate
        Samples per second, for a table without times.
    position_unit
        `px`, or `fraction` of the screen.
    scale
        Pixels per unit, for positions in degrees, centimetres or PsychoPy's screen heights.
    origin
        Where (0, 0) is. From `centre` and `bottom-left`, y runs upward, and `screen` is needed.
    lost
        A number that stands for lost gaze, besides empty cells, NaN, (0, 0) and a code such as (-1, -1).
    """

    screen: tuple[int, int] | None = None
    time: str | None = None
    x: str | None = None
    y: str | None = None
    pupil: str | None = None
    time_unit: TimeUnit | None = None
    rate: float | None = None
    position_unit: PositionUnit = "px"
    scale: float = 1
    origin: Origin = "top-left"
    lost: float | None = None

    def __post_init__(self) -> None:
        if self.screen and (len(self.screen) != 2 or min(self.screen) < 1):
            raise GazemixError(f"screen: found {self.screen}, but a width and a height in pixels are needed.")
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) is not None and value not in choices:
                raise GazemixError(f"{name}: there is no {value!r}. {suggest(value, choices)}")
        require_positive("scale", self.scale)
        if self.rate is not None:
            require_positive("rate", self.rate)


@dataclass(frozen=True, kw_only=True)
class Hints:
    """What a user says of the trials in another program's recordings.

    Parameters
    ----------
    participant
        The trial variable that names the participant, or `file` or `folder` for those names. By default a
        variable such as `subject`, or else the file's name.
    picture
        The trial variable that names the picture, where the files name several.
    condition
        The trial variable that gives the condition, or several with commas between. By default one named
        `condition`, `task`, `question` or `trial_type`.
    group
        The trial variable that gives the participant's group. By default one named `group`.
    start
        The message at which the picture appears. In it, * stands for anything.
    end
        The message at which the picture goes.
    exposure_s
        How long the picture stayed, in place of `--end`.
    layout
        How the pictures stood, whatever the files say: at the `centre` pixel for pixel, scaled to `fit` the
        screen, or stretched to `fill` it.
    leave_out
        NAME=VALUE leaves out the trials with that value of a variable. It may be given several times.
    keep_practice
        Also take the trials that are marked as practice or as recycled.
    """

    participant: str | None = None
    picture: str | None = None
    condition: str | None = None
    group: str | None = None
    start: str | None = None
    end: str | None = None
    exposure_s: float | None = None
    layout: Layout | None = None
    leave_out: tuple[str, ...] = ()
    keep_practice: bool = False

    def __post_init__(self) -> None:
        if self.exposure_s is not None:
            require_positive("--exposure-s", self.exposure_s)
            if self.end:
                raise GazemixError("--end and --exposure-s both say when a picture goes. Give one of them.")
        if wrong := next((rule for rule in self.leave_out if "=" not in rule), None):
            raise GazemixError(f"--leave-out {wrong}: write NAME=VALUE, as in --leave-out block=0.")


def require_positive(name: str, value: float) -> None:
    if not 0 < value < math.inf:
        raise GazemixError(f"{name}: found {value}, but a number above 0 is needed.")
