"""Example stimuli: village greens with houses, trees, people and things to search for, drawn from a seed."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image

from gazemix.stimuli.canvas import Canvas, Ink, shade

_WIDTH, _HEIGHT = 1024, 768
_THING_PX = 30  # From a thing's centre to its edge.
_DARK: Ink = (48, 42, 40)
_WHITE: Ink = (240, 238, 230)
_PAINTS: tuple[Ink, ...] = (
    (196, 72, 60),
    (222, 170, 60),
    (70, 120, 186),
    (150, 96, 160),
    (214, 124, 70),
    (70, 150, 150),
)
_WALLS: tuple[Ink, ...] = ((230, 218, 190), (206, 150, 120), (190, 200, 206), (222, 196, 130), (170, 110, 90))
_SKINS: tuple[Ink, ...] = ((238, 200, 170), (198, 146, 108), (130, 88, 62))


class Village(NamedTuple):
    """A picture, and the left, top, right and bottom of each thing in it."""

    image: Image.Image
    things: dict[str, tuple[int, int, int, int]]


def draw_village(seed: int, things: Sequence[str] = ()) -> Village:
    """Draw a scene of 1024 x 768 px, with these of the `THINGS` lying about."""
    rng = np.random.default_rng([seed, 7])
    canvas, horizon = Canvas(_WIDTH, _HEIGHT), rng.uniform(250, 340)
    _land(canvas, rng, horizon)
    for x in rng.permutation(np.linspace(90, _WIDTH - 90, 6))[: rng.integers(3, 6)]:
        (_house if rng.random() < 0.6 else _tree)(
            canvas, rng, x + rng.uniform(-20, 20), horizon + rng.uniform(20, 60)
        )
    spots = [
        (x, y) for x in np.linspace(90, _WIDTH - 90, 7) for y in np.linspace(horizon + 150, _HEIGHT - 70, 3)
    ]
    spots = [(x + rng.uniform(-25, 25), y + rng.uniform(-14, 14)) for x, y in rng.permutation(spots)]
    for x, y in sorted(spots[len(things) :][: rng.integers(2, 5)], key=lambda spot: spot[1]):
        _person(canvas, rng, x, y + 40)
    boxes = {}
    for name, (x, y) in zip(things, spots, strict=False):
        THINGS[name](canvas, x, y, _THING_PX, _paint(name))
        boxes[name] = (round(x - _THING_PX), round(y - _THING_PX), round(x + _THING_PX), round(y + _THING_PX))
    return Village(canvas.finished(), boxes)


def draw_thing(name: str) -> Image.Image:
    """Draw one of the `THINGS` by itself, as a cue."""
    canvas = Canvas(200, 200, (128, 128, 128))
    THINGS[name](canvas, 100, 100, 80, _paint(name))
    return canvas.finished()


def _paint(thing: str) -> Ink:
    return _PAINTS[list(THINGS).index(thing) % len(_PAINTS)]


def _any(rng: np.random.Generator, inks: Sequence[Ink]) -> Ink:
    return inks[int(rng.integers(len(inks)))]


def _land(canvas: Canvas, rng: np.random.Generator, horizon: float) -> None:
    warmth, green = int(rng.integers(0, 45)), (int(rng.integers(105, 160)), int(rng.integers(150, 175)), 100)
    for y in range(0, int(horizon), 4):
        canvas.box(0, y, _WIDTH, 5, (130 + warmth + y // 6, 175 + y // 8, 222 - warmth // 2), 0)
    for x, y in rng.uniform((60, 30), (_WIDTH - 60, 130), (rng.integers(1, 4), 2)):
        for across, down in ((0, 0), (42, 10), (-40, 12)):
            canvas.oval(x + across, y + down, 46, 20, _WHITE)
    ridge = [(x, horizon - rng.uniform(10, 130)) for x in np.linspace(-200, _WIDTH + 200, 7)]
    canvas.shape([*ridge, (_WIDTH + 400, horizon + 90), (-400, horizon + 90)], (140, 164, 166), 3)
    for y in range(int(horizon), _HEIGHT, 4):
        canvas.box(0, y, _WIDTH, 5, shade(green, 1.08 - 0.25 * y / _HEIGHT), 0)
    far, near = rng.uniform(150, _WIDTH - 150, 2)
    canvas.shape(
        [(far - 12, horizon), (far + 12, horizon), (near + 130, _HEIGHT), (near - 130, _HEIGHT)],
        (196, 182, 150),
    )
    for x, y in rng.uniform((0, horizon + 60), (_WIDTH, _HEIGHT), (90, 2)):
        canvas.line([(x - 4, y - 9), (x, y), (x + 5, y - 11)], 2, shade(green, 0.72))


def _house(canvas: Canvas, rng: np.random.Generator, x: float, ground: float) -> None:
    half, storeys = rng.uniform(52, 78), int(rng.integers(1, 4))
    top = ground - 22 - 46 * storeys
    canvas.box(x - half, top, 2 * half, ground - top, _any(rng, _WALLS), 0)
    canvas.shape(
        [(x - half - 10, top), (x, top - rng.uniform(35, 65)), (x + half + 10, top)],
        shade(_any(rng, _PAINTS), 0.6),
    )
    for storey in range(storeys):
        for across in (-0.58, 0.58):
            canvas.box(x + across * half - 11, top + 14 + 46 * storey, 22, 26, (70, 88, 110), 2)
    canvas.box(x - 11, ground - 42, 22, 42, _any(rng, _PAINTS), 2)


def _tree(canvas: Canvas, rng: np.random.Generator, x: float, ground: float) -> None:
    height, leaves = rng.uniform(110, 190), (int(rng.integers(50, 150)), int(rng.integers(105, 135)), 62)
    canvas.box(x - 8, ground - height, 16, height, (104, 76, 54), 2)
    for across, down in rng.uniform(-34, 34, (6, 2)):
        canvas.disc(x + across, ground - height + down, 36, shade(leaves, rng.uniform(0.85, 1.15)))


def _person(canvas: Canvas, rng: np.random.Generator, x: float, ground: float) -> None:
    unit, coat, skin = rng.uniform(11, 17), _any(rng, _PAINTS), _any(rng, _SKINS)
    for side in (-1, 1):
        canvas.line(
            [(x + side * 0.4 * unit, ground - 3 * unit), (x + side * 0.7 * unit, ground)], 8, (60, 62, 80)
        )
        hand = (x + side * 1.9 * unit, ground - rng.uniform(2.8, 6.5) * unit)
        canvas.line([(x + side * 0.8 * unit, ground - 5.2 * unit), hand], 7, shade(coat, 0.85))
    canvas.box(x - unit, ground - 5.7 * unit, 2 * unit, 3 * unit, coat, 7)
    canvas.disc(x, ground - 6.8 * unit, 1.08 * unit, _any(rng, (_DARK, (150, 104, 60), (206, 206, 200))))
    canvas.disc(x, ground - 6.5 * unit, 0.92 * unit, skin)
    for side in (-1, 1):
        canvas.disc(x + side * 0.35 * unit, ground - 6.6 * unit, 1.6, _DARK)


def _ball(canvas: Canvas, x: float, y: float, size: float, ink: Ink) -> None:
    canvas.disc(x, y, 0.8 * size, ink)
    canvas.oval(x, y, 0.3 * size, 0.8 * size, _WHITE)


def _kite(canvas: Canvas, x: float, y: float, size: float, ink: Ink) -> None:
    canvas.shape(
        [(x, y - size), (x + 0.7 * size, y - 0.3 * size), (x, y + size), (x - 0.7 * size, y - 0.3 * size)],
        ink,
    )
    canvas.line([(x, y - size), (x, y + size)], 2, _DARK)
    canvas.line([(x - 0.7 * size, y - 0.3 * size), (x + 0.7 * size, y - 0.3 * size)], 2, _DARK)


def _bucket(canvas: Canvas, x: float, y: float, size: float, ink: Ink) -> None:
    canvas.ring(x, y - 0.3 * size, 0.62 * size, 3, _DARK)
    top, bottom = y - 0.3 * size, y + 0.9 * size
    canvas.shape(
        [(x - 0.7 * size, top), (x + 0.7 * size, top), (x + 0.5 * size, bottom), (x - 0.5 * size, bottom)],
        ink,
    )


def _umbrella(canvas: Canvas, x: float, y: float, size: float, ink: Ink) -> None:
    canvas.line([(x, y), (x, y + 0.9 * size), (x - 0.3 * size, y + 0.8 * size)], 3, _DARK)
    canvas.shape(
        [(x + size * np.cos(turn), y - 0.9 * size * np.sin(turn)) for turn in np.linspace(0, np.pi, 16)], ink
    )


def _flag(canvas: Canvas, x: float, y: float, size: float, ink: Ink) -> None:
    canvas.shape(
        [(x - 0.6 * size, y - size), (x + 0.9 * size, y - 0.45 * size), (x - 0.6 * size, y + 0.1 * size)], ink
    )
    canvas.line([(x - 0.6 * size, y - size), (x - 0.6 * size, y + size)], 3, _DARK)


def _suitcase(canvas: Canvas, x: float, y: float, size: float, ink: Ink) -> None:
    canvas.ring(x, y - 0.45 * size, 0.32 * size, 3, _DARK)
    canvas.box(x - 0.9 * size, y - 0.45 * size, 1.8 * size, 1.2 * size, ink, 4)
    for side in (-1, 1):
        canvas.line(
            [(x + side * 0.5 * size, y - 0.45 * size), (x + side * 0.5 * size, y + 0.75 * size)], 3, _WHITE
        )


def _mushroom(canvas: Canvas, x: float, y: float, size: float, ink: Ink) -> None:
    canvas.box(x - 0.25 * size, y - 0.1 * size, 0.5 * size, size, _WHITE, 4)
    canvas.oval(x, y - 0.3 * size, 0.85 * size, 0.5 * size, ink)
    for across in (-0.45, 0, 0.45):
        canvas.disc(x + across * size, y - (0.45 - abs(across) / 3) * size, 0.12 * size, _WHITE)


def _duck(canvas: Canvas, x: float, y: float, size: float, ink: Ink) -> None:
    canvas.shape(
        [(x + 0.6 * size, y - 0.6 * size), (x + size, y - 0.4 * size), (x + 0.6 * size, y - 0.25 * size)],
        _PAINTS[0],
    )
    canvas.oval(x - 0.15 * size, y + 0.3 * size, 0.8 * size, 0.5 * size, ink)
    canvas.disc(x + 0.35 * size, y - 0.45 * size, 0.38 * size, ink)
    canvas.disc(x + 0.45 * size, y - 0.52 * size, 0.07 * size, _DARK)


THINGS: dict[str, Callable[[Canvas, float, float, float, Ink], None]] = {
    draw.__name__[1:]: draw for draw in (_ball, _kite, _bucket, _umbrella, _flag, _suitcase, _mushroom, _duck)
}
