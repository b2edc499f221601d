"""What a user can tell the readers. Commands import this, so it imports nothing heavy."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

from gazemix.protocols.errors import GazemixError, suggest

TimeUnit = Literal["s", "ms", "us", "ns"]
PositionUnit = Literal["px", "fraction", "height", "norm"]
Origin = Literal["top-left", "bottom-left", "centre"]
Layout = Literal["centre", "fit", "fill"]
TRIAL_START, TRIAL_END = "trial-start", "trial-end"
_CHOICES = {
    "time_unit": get_args(TimeUnit),
    "position_unit": get_args(PositionUnit),
    "origin": get_args(Origin),
}


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What a file does not say of itself, or says wrongly. Each of these wins over what is detected.

    Parameters
    ----------
    screen
        The screen's width and height in pixels.
    time
        The column of times. Columns may be given by name, or by number from 1.
    x
        The column of horizontal positions, or the left eye's and the right eye's with a comma between.
    y
        Likewise, for vertical positions.
    pupil
        Likewise, for pupil sizes.
    time_unit
        By default, what the format or the column's name says, or else the unit that gives a rate of 5 to 5,000 Hz.
    rate
        Samples per second, for a table without times or with a clock that cannot be trusted.
    position_unit
        `px`, `fraction` of the screen, or PsychoPy's `height` and `norm` units, which run from the centre.
    scale
        Pixels per unit, for positions in degrees or centimetres.
    origin
        Where (0, 0) is. From `centre` and `bottom-left`, y runs upward.
    lost
        A number that stands for lost gaze, besides empty cells, NaN, (0, 0) and a code such as (-1, -1).
    min_confidence
        In a table with a column of confidence, gaze below this is lost. By default 0.6.
    """

    screen: tuple[int, int] | None = None
    time: str | None = None
    x: str | None = None
    y: str | None = None
    pupil: str | None = None
    time_unit: TimeUnit | None = None
    rate: float | None = None
    position_unit: PositionUnit | None = None
    scale: float | None = None
    origin: Origin | None = None
    lost: float | None = None
    min_confidence: float | None = None

    def __post_init__(self) -> None:
        if self.screen and (len(self.screen) != 2 or min(self.screen) < 1):
            raise GazemixError(f"screen: found {self.screen}, but a width and a height in pixels are needed.")
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) is not None and value not in choices:
                raise GazemixError(f"{name}: there is no {value!r}. {suggest(value, choices)}")
        for name in ("scale", "rate"):
            if (value := getattr(self, name)) is not None:
                require_positive(name, value)
        if self.scale and self.position_unit not in (None, "px"):
            raise GazemixError("--scale and --position-unit both say how long a unit is. Give one of them.")
        if self.rate and self.time_unit:
            raise GazemixError("--rate takes the place of the file's times, so leave out --time-unit.")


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
        The message at which the picture appears, or `trial-start`. In a message, * stands
        for anything. In an export, COLUMN=VALUE is the moment at which a column takes that value.
    end
        The message at which the picture goes, or `trial-end`.
    exposure_s
        How long the picture stayed, in place of `--end`.
    layout
        How the pictures stood, whatever the files say: at the `centre` pixel for pixel, scaled to `fit` the
        screen, or stretched to `fill` it.
    leave_out
        NAME=VALUE leaves out the trials with that value of a variable. It may be given several times.
    keep_practice
        Also take the trials that are marked as practice or as recycled.
    keep_incomplete
        Also take the trials in which the tracker lost messages.
    variables
        Whether variables that are logged between two trials belong to the one `before` or `after` them.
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
    keep_incomplete: bool = False
    variables: Literal["before", "after"] | None = None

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
