"""A picture with its things drawn on it, so that they can be checked and corrected."""

from collections.abc import Sequence

import cv2
import numpy as np

from gazemix.analysis.content.things import CONTENT_FACTORS, Thing, corners_of
from gazemix.analysis.plot.overlays import thumbnail
from gazemix.stimuli.pictures import Picture

# Okabe and Ito's lighter colours, on which black lettering can be read. Factors of the user's own are white.
_COLOURS = dict(
    zip(
        CONTENT_FACTORS,
        [(230, 140, 190), (86, 180, 233), (40, 200, 150), (230, 159, 0), (240, 228, 66)],
        strict=True,
    )
)
_BLACK, _WHITE = (0, 0, 0), (255, 255, 255)
_FONT, _FONT_SIZE = cv2.FONT_HERSHEY_SIMPLEX, 0.42
_RULER_PX = (38, 18)


def boxed(picture: Picture, things: Sequence[Thing], longer_side_px: int = 1000) -> Picture:
    """Draw each thing's box, number and name in its factor's colour. A faint one gets a thin line and no name."""
    drawn = thumbnail(picture, longer_side_px).copy()
    things = sorted(things, key=lambda thing: -thing.width * thing.height)
    corners = np.rint(corners_of(things) * np.tile(np.divide(drawn.shape[1::-1], picture.shape[1::-1]), 2))
    labels = []
    for thing, (left, top, right, bottom) in zip(things, corners.astype(int).tolist(), strict=True):
        colour = _COLOURS.get(thing.factor, _WHITE)
        faint = thing.faint
        for shade, thickness in [(colour, 1)] if faint else [(_BLACK, 3), (colour, 2)]:
            cv2.rectangle(drawn, (left, top), (right - 1, bottom - 1), shade, thickness)
        label = f"{thing.number or ''} {'' if faint else thing.name[:30]}".strip()
        labels.append((faint, label, left, top, colour))
    for _, label, left, top, colour in sorted(labels, key=lambda each: not each[0]):
        _write(drawn, label, left, top, colour)
    return drawn


def with_rulers(drawn: Picture, size: tuple[int, int]) -> Picture:
    """Add scales above and to the left, in the pixels of a picture of `size`."""
    ruled = cv2.copyMakeBorder(drawn, _RULER_PX[1], 0, _RULER_PX[0], 0, cv2.BORDER_CONSTANT, value=_WHITE)
    step = min(n * 10**power for power in range(6) for n in (1, 2, 5) if n * 10**power >= max(size) / 16)
    for value in range(0, size[0], step):
        x = _RULER_PX[0] + round(value * drawn.shape[1] / size[0])
        cv2.line(ruled, (x, 4), (x, _RULER_PX[1]), _BLACK)
        _write(ruled, str(value), x + 1, 0, _WHITE)
    for value in range(0, size[1], step):
        y = _RULER_PX[1] + round(value * drawn.shape[0] / size[1])
        cv2.line(ruled, (4, y), (_RULER_PX[0], y), _BLACK)
        _write(ruled, str(value), 0, y + 16, _WHITE)
    return ruled


def _write(drawn: Picture, label: str, left: int, bottom: int, ground: tuple[int, int, int]) -> None:
    if label:
        (width, _), _ = cv2.getTextSize(label, _FONT, _FONT_SIZE, 1)
        left, bottom = max(min(left, drawn.shape[1] - width - 4), 0), max(bottom, 14)
        cv2.rectangle(drawn, (left, bottom - 14), (left + width + 3, bottom), ground, cv2.FILLED)
        cv2.putText(drawn, label, (left + 2, bottom - 3), _FONT, _FONT_SIZE, _BLACK, 1, cv2.LINE_AA)
