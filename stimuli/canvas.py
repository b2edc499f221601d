"""The canvas on which the example pictures are drawn."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

_OVERSAMPLING = 2
Ink = tuple[int, int, int]
Point = tuple[float, float]


class Canvas:
    """Shapes in picture pixels, drawn oversized so that their edges come out smooth."""

    def __init__(self, width: int, height: int, ink: Ink = (0, 0, 0)) -> None:
        self._image = Image.new("RGB", (width * _OVERSAMPLING, height * _OVERSAMPLING), ink)
        self._draw = ImageDraw.Draw(self._image)

    def shape(self, points: Sequence[Point], ink: Ink, rounding: int = 0) -> None:
        """Fill a polygon whose corners are cut `rounding` times (Chaikin's method)."""
        corners = np.array(points, float)
        for _ in range(rounding):
            following = np.roll(corners, -1, axis=0)
            corners = np.hstack([0.8 * corners + 0.2 * following, 0.2 * corners + 0.8 * following]).reshape(
                -1, 2
            )
        self._draw.polygon((corners * _OVERSAMPLING).ravel().tolist(), ink)

    def box(self, x: float, y: float, width: float, height: float, ink: Ink, radius: float = 6) -> None:
        corners = [value * _OVERSAMPLING for value in (x, y, x + width, y + height)]
        self._draw.rounded_rectangle(corners, radius * _OVERSAMPLING, ink)

    def disc(self, x: float, y: float, radius: float, ink: Ink) -> None:
        self._draw.circle((x * _OVERSAMPLING, y * _OVERSAMPLING), radius * _OVERSAMPLING, ink)

    def ring(self, x: float, y: float, radius: float, width: int, ink: Ink) -> None:
        centre = (x * _OVERSAMPLING, y * _OVERSAMPLING)
        self._draw.circle(centre, radius * _OVERSAMPLING, outline=ink, width=width * _OVERSAMPLING)

    def line(self, points: Sequence[Point], width: int, ink: Ink) -> None:
        self._draw.line(
            (np.array(points) * _OVERSAMPLING).ravel().tolist(), ink, width * _OVERSAMPLING, "curve"
        )

    def oval(self, x: float, y: float, across: float, down: float, ink: Ink) -> None:
        self._draw.ellipse(
            [side * _OVERSAMPLING for side in (x - across, y - down, x + across, y + down)], ink
        )

    def finished(self) -> Image.Image:
        return self._image.reduce(_OVERSAMPLING)


def shade(ink: Ink, factor: float) -> Ink:
    red, green, blue = (min(255, round(level * factor)) for level in ink)
    return red, green, blue
