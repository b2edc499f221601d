"""Example stimuli: aligned, schematic faces of any number of people, with six expressions."""

from typing import NamedTuple

import numpy as np
from PIL import Image

from gazemix.stimuli.canvas import Canvas, Ink, shade

_WIDTH, _HEIGHT = 360, 450
_DARK: Ink = (40, 32, 30)
_WHITE: Ink = (242, 240, 234)


class _Expression(NamedTuple):
    """In pixels, upward: the brows' height and inner slant, the eyes' opening, the mouth's curve and opening."""

    brows: float = 0
    slant: float = 0
    eyes: float = 11
    smile: float = 0
    gape: float = 0
    mouth: float = 44
    wrinkled: bool = False


EXPRESSIONS = {
    "happy": _Expression(eyes=10, smile=24, gape=16, mouth=56),
    "sad": _Expression(slant=15, eyes=8, smile=-17),
    "angry": _Expression(brows=-7, slant=-19, eyes=9, smile=-4, mouth=36),
    "afraid": _Expression(brows=9, slant=13, eyes=18, smile=-9, gape=15, mouth=50),
    "surprised": _Expression(brows=19, eyes=18, gape=38, mouth=24),
    "disgusted": _Expression(brows=-7, slant=-7, eyes=6, smile=-13, gape=11, wrinkled=True),
}


def draw_face(person: int, expression: str | None = None) -> Image.Image:
    """Draw a face of 360 x 450 px, with one of the `EXPRESSIONS` or none. Eyes and mouth stand alike in all."""
    rng, look = (
        np.random.default_rng([person, 11]),
        EXPRESSIONS[expression] if expression else _Expression(smile=4),
    )
    skin = shade((236, 194, 162), rng.uniform(0.62, 1.03))
    hair = shade(
        ((70, 48, 34), (150, 104, 56), (190, 160, 96), (110, 108, 106))[rng.integers(4)],
        rng.uniform(0.6, 1.1),
    )
    canvas, middle, cheek = Canvas(_WIDTH, _HEIGHT, (128, 128, 128)), _WIDTH / 2, rng.uniform(112, 132)
    canvas.box(middle - cheek - 20, 26, 2 * cheek + 40, rng.uniform(210, 380), hair, 105)
    canvas.box(middle - 48, 360, 96, 100, shade(skin, 0.88), 0)
    canvas.oval(middle, 236, cheek, rng.uniform(166, 180), skin)
    canvas.oval(middle + rng.uniform(-22, 22), 76, 0.75 * cheek, rng.uniform(28, 44), hair)
    apart, iris, brow_px = (
        rng.uniform(48, 54),
        shade((84, 110, 120), rng.uniform(0.5, 1.2)),
        int(rng.integers(6, 10)),
    )
    for side in (-1, 1):
        x = middle + side * apart
        canvas.oval(x, 200, 25, look.eyes + 2, shade(skin, 0.55))
        canvas.oval(x, 200, 23, look.eyes, _WHITE)
        canvas.oval(x, 200, 10, min(10, look.eyes), iris)
        canvas.disc(x, 200, 4.5, _DARK)
        level = 168 - look.brows
        canvas.line(
            [(x - side * 26, level - look.slant), (x, level - 6), (x + side * 28, level + look.slant / 4)],
            brow_px,
            _DARK,
        )
        for down in (222, 233, 244) if look.wrinkled else ():
            canvas.line([(middle + side * 5, down - 7), (middle + side * 24, down + 3)], 3, shade(skin, 0.55))
    nose = rng.uniform(15, 23)
    canvas.line([(middle - nose, 266), (middle, 276), (middle + nose, 266)], 4, shade(skin, 0.65))
    across = np.linspace(-1, 1, 17)
    line = 330 + look.smile * (0.5 - across**2)
    upper, lower = (
        list(
            zip(
                middle + look.mouth * across,
                line + side * look.gape / 2 * np.sqrt(1 - across**2),
                strict=True,
            )
        )
        for side in (-1, 1)
    )
    canvas.shape([*upper, *lower[::-1]], _DARK if look.gape > 20 else _WHITE)
    canvas.line([*upper, *lower[::-1], upper[1]], 6, (150, 66, 64))
    return canvas.finished()
