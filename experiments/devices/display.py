"""What a task asks of a screen and a keyboard, whether a person or a simulated observer sits there."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from gazemix.protocols.geometry import Placement
from gazemix.stimuli.pictures import Picture

Point = tuple[float, float]
TEXT = "text"  # Among a scene's keys, this and `CLICK` ask for presses of those kinds.
EYE_COLOURS = {"L": (86, 180, 233), "R": (240, 228, 66)}


class Press(NamedTuple):
    """A key going down, on the display's clock. A `CLICK` has its place on the screen, and `TEXT` what was typed."""

    key: str
    time_s: float
    at: Point | None = None
    text: str = ""


class Panel(NamedTuple):
    """A picture on the screen. Its pixels are computed only by a display that needs them."""

    placement: Placement
    pixels: Callable[[], Picture]


class Label(NamedTuple):
    """Text, centred on `x` and `y` and fitted into `width` and `height`: all shares of the screen."""

    text: str
    x: float = 0.5
    y: float = 0.45
    width: float = 0.7
    height: float = 0.7
    size: float = 1.0  # Relative to ordinary text.


class Disc(NamedTuple):
    """A disc, or a ring if it is not `filled`, in screen pixels. Without a colour it has that of the text."""

    centre: Point
    radius_px: float
    colour: tuple[int, int, int] | None = None
    filled: bool = True


class Onset(NamedTuple):
    """What a scene is in its trial. Triggers and the photodiode's patch follow from this alone.

    Successive scenes with the same `Onset` are one showing, so a stimulus may change from frame to frame.
    """

    event: Literal["dot", "cue", "stimulus", "question"]
    trial: int


def ink_on(background: tuple[int, int, int]) -> tuple[int, int, int]:
    """Return the colour of texts and dots."""
    return (0, 0, 0) if sum(background) > 3 * 110 else (200, 200, 200)


def footer(text: str) -> Label:
    """Return a line in small letters at the foot of the screen."""
    return Label(text, y=0.9, height=0.12, size=0.75)


@dataclass(frozen=True, eq=False)
class Scene:
    """One still screen.

    A simulated observer reads no pixels: it is told the `subject`, and the `keys` that answer it.
    """

    background: tuple[int, int, int]
    panels: tuple[Panel, ...] = ()
    labels: tuple[Label, ...] = ()
    dot: Point | None = None  # Screen pixels.
    keys: tuple[str, ...] = ()
    subject: object = None
    discs: tuple[Disc, ...] = ()
    onset: Onset | None = None


class Display(Protocol):
    """A screen and its keyboard, on one clock in seconds."""

    frame_s: float

    def now(self) -> float: ...

    def prepare(self, scene: Scene) -> None:
        """Do all the work that would otherwise delay the scene's first flip."""

    def flip(self, scene: Scene) -> float:
        """Show a scene from the next refresh on, and return that moment."""

    def presses(self, wait_s: float) -> list[Press]:
        """Return the keys pressed since the last call, waiting up to `wait_s` for one."""
