"""Screen pixels, image pixels and degrees. Pixels run from the top left, and pixel i covers [i, i + 1)."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

from pydantic import Field

from gazemix.protocols.base import Frozen
from gazemix.protocols.limits import MAX_SIDE_PX

Side = Annotated[int, Field(ge=1, le=MAX_SIDE_PX)]
Coordinate = TypeVar("Coordinate", bound=Any)  # A number or an array of them.
Box = tuple[float, float, float, float]  # Left, top, right, bottom.
TARGET_MARGIN_DEG = 1.0  # Gaze or a click this near to a target is on it.


class Placement(Frozen):
    """Where a picture stands on the screen. It is shown pixel for pixel, so one `ppd` serves both."""

    left_px: int
    top_px: int
    width_px: Side
    height_px: Side
    ppd: float = Field(gt=0)

    @property
    def size(self) -> tuple[int, int]:
        return self.width_px, self.height_px

    def to_image(self, x: Coordinate, y: Coordinate) -> tuple[Coordinate, Coordinate]:
        """Convert screen pixels to image pixels."""
        return x - self.left_px, y - self.top_px

    def to_screen(self, x: Coordinate, y: Coordinate) -> tuple[Coordinate, Coordinate]:
        """Convert image pixels to screen pixels."""
        return x + self.left_px, y + self.top_px

    def to_degrees(self, length_px: Coordinate) -> Coordinate:
        """Convert a short length in pixels to degrees."""
        return length_px / self.ppd


def centre_of(placements: Sequence[Placement]) -> tuple[float, float]:
    """Return where the dot stands on the screen: in the middle of one picture, or of the gap between two."""
    first, last = placements[0], placements[-1]
    return (first.left_px + first.width_px + last.left_px) / 2, first.top_px + first.height_px / 2


def near(box: Box, x: Any, y: Any, ppd: float) -> Any:
    """Tell which positions lie on a target, or within its margin."""
    margin = TARGET_MARGIN_DEG * ppd
    return (x >= box[0] - margin) & (x <= box[2] + margin) & (y >= box[1] - margin) & (y <= box[3] + margin)


def inside(x: Any, y: Any, size: Any) -> Any:
    """Tell which image positions lie on a picture of `size` (width, height). NaN lies outside."""
    return (x >= 0) & (x < size[0]) & (y >= 0) & (y < size[1])


class Screen(Frozen):
    """The `[screen]` section: a flat screen with square pixels, seen from in front of its centre."""

    width_px: Side
    height_px: Side
    width_cm: float = Field(gt=0, le=2000)
    distance_cm: float = Field(ge=5, le=2000)
    refresh_hz: float = Field(default=60, ge=20, le=1000)
    number: int = Field(default=0, ge=0)

    @property
    def size(self) -> tuple[int, int]:
        return self.width_px, self.height_px

    @property
    def ppd(self) -> float:
        """Pixels per degree at the centre."""
        return self.extent_px(1.0)

    def extent_px(self, angle_deg: float) -> float:
        """Return the length of a centred line that subtends `angle_deg`."""
        return 2 * self.distance_cm * math.tan(math.radians(angle_deg) / 2) * self.width_px / self.width_cm

    def extent_deg(self, length_px: float) -> float:
        """Return the angle that a centred line subtends."""
        return 2 * math.degrees(math.atan(length_px * self.width_cm / self.width_px / 2 / self.distance_cm))

    def fit(self, size: tuple[int, int], box_deg: tuple[float, float]) -> tuple[int, int]:
        """Return the size at which a picture just fits a box given in degrees, keeping its shape."""
        scale = min(self.extent_px(box_deg[0]) / size[0], self.extent_px(box_deg[1]) / size[1])
        return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))

    def place(self, size: tuple[int, int], shift_px: int = 0) -> Placement:
        """Centre a picture on whole pixels, then move it `shift_px` to the right."""
        return Placement(
            left_px=(self.width_px - size[0]) // 2 + shift_px,
            top_px=(self.height_px - size[1]) // 2,
            width_px=size[0],
            height_px=size[1],
            ppd=self.ppd,
        )
