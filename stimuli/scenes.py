"""Example stimuli: car interiors, drawn by code as seen from the driver's seat."""

from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from gazemix.stimuli.canvas import Canvas, Ink, shade

_WIDTH, _HEIGHT = 1200, 900
_BLACK: Ink = (16, 16, 18)
_METAL: Ink = (214, 219, 226)
_RED: Ink = (226, 34, 40)


@dataclass(frozen=True)
class Interior:
    """`sporty` changes the wheel, the pedals and the console, and nothing else."""

    trim: Ink
    seats: Ink
    inlay: Ink
    sporty: bool = False
    saloon: bool = False


_HATCHBACK = Interior(trim=(74, 78, 86), seats=(70, 80, 104), inlay=(128, 134, 142))
_SALOON = Interior(trim=(226, 217, 198), seats=(238, 231, 214), inlay=(120, 68, 36), saloon=True)
SCENES = {
    "hatchback-sport": replace(_HATCHBACK, sporty=True),
    "hatchback-standard": _HATCHBACK,
    "saloon-white": _SALOON,
    "saloon-black": replace(_SALOON, trim=(50, 49, 52), seats=(44, 43, 46)),
    "warm-up-1": Interior(trim=(120, 92, 70), seats=(150, 104, 66), inlay=(190, 190, 184)),
    "warm-up-2": Interior(trim=(62, 84, 104), seats=(150, 160, 168), inlay=(30, 34, 40), saloon=True),
}


def draw_scene(name: str) -> Image.Image:
    """Draw one of `SCENES`, 1200 x 900 px."""
    canvas, style = Canvas(_WIDTH, _HEIGHT), SCENES[name]
    for part in (_road, _cabin, _dashboard, _pedals, _console, _seats, _wheel):
        part(canvas, style)
    x, y = (
        np.linspace(-1, 1, _WIDTH, dtype=np.float32),
        np.linspace(-1, 1, _HEIGHT, dtype=np.float32)[:, None],
    )
    light = 1.02 - 0.10 * y - 0.10 * x**2
    pixels = np.asarray(canvas.finished()) * light[..., None]
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def _road(canvas: Canvas, _: Interior) -> None:
    for y in range(0, 240, 4):
        canvas.box(0, y, _WIDTH, 5, (140 + y // 4, 178 + y // 6, 216 + y // 14), 0)
    canvas.shape(
        [(-200, 300), (150, 150), (420, 230), (800, 165), (1400, 210), (1400, 330)], (150, 172, 178), 3
    )
    canvas.box(0, 232, _WIDTH, 200, (140, 166, 126), 0)
    canvas.shape([(520, 232), (560, 232), (900, 340), (120, 340)], (138, 140, 144))
    for y, length in ((238, 8), (256, 14), (282, 22)):
        canvas.line(
            [(540 - (y - 232) / 4, y), (540 - (y + length - 232) / 4, y + length)], 3, (226, 226, 220)
        )


def _cabin(canvas: Canvas, style: Interior) -> None:
    canvas.box(0, 480, _WIDTH, 420, shade(style.trim, 0.42), 0)
    canvas.shape([(0, 0), (1200, 0), (1200, 74), (900, 52), (300, 52), (0, 74)], shade(style.trim, 1.05))
    for edge, side in ((0, 1), (_WIDTH, -1)):
        pillar = [(150, 40), (215, 40), (85, 340), (0, 360), (0, 330)]
        door = [(0, 340), (70, 340), (95, 600), (40, 900), (0, 900)]
        canvas.shape([(edge + side * x, y) for x, y in pillar], shade(style.trim, 0.92))
        canvas.shape([(edge + side * x, y) for x, y in door], shade(style.trim, 0.8))
        canvas.line([(edge + side * 12, 640), (edge + side * 56, 590)], 12, style.inlay)
    canvas.box(592, 46, 16, 40, _BLACK)
    canvas.box(515, 78, 170, 50, _BLACK, 20)
    canvas.box(523, 85, 154, 36, (122, 140, 156), 15)


def _dashboard(canvas: Canvas, style: Interior) -> None:
    canvas.shape(
        [(20, 335), (200, 296), (1000, 296), (1180, 335), (1170, 420), (30, 420)], shade(style.trim, 0.8), 2
    )
    canvas.shape([(40, 362), (1160, 362), (1160, 470), (1130, 610), (70, 610), (40, 470)], style.trim, 2)
    canvas.box(760, 452, 380, 26 if style.saloon else 10, style.inlay)
    canvas.box(800, 500, 290, 84, shade(style.trim, 0.88), 14)
    canvas.box(910, 512, 70, 12, shade(style.trim, 0.55))
    for x, width in ((72, 74), (566, 80), (654, 80), (1050, 74)):
        canvas.box(x, 384, width, 50, _BLACK, 6 if style.saloon else 20)
        for y in range(395, 430, 9):
            canvas.line([(x + 9, y), (x + width - 9, y)], 2, (96, 100, 106))
    canvas.box(580, 306, 140, 56, _BLACK, 10)
    canvas.box(590, 314, 120, 40, (58, 96, 124))
    canvas.shape([(190, 430), (205, 292), (455, 292), (470, 430)], shade(style.trim, 0.62), 3)
    if style.saloon:
        canvas.box(236, 338, 188, 62, _BLACK, 10)
        for bar in range(10):
            canvas.box(252 + 16 * bar, 380 - 3 * bar, 10, 8 + 3 * bar, (140, 190, 196), 1)
        return
    for x in (278, 382):
        canvas.disc(x, 374, 46, (120, 124, 130))
        canvas.disc(x, 374, 42, _BLACK)
        for angle in np.radians(np.linspace(140, 400, 10)):
            canvas.line(
                [(x + r * np.cos(angle), 374 + r * np.sin(angle)) for r in (31, 39)], 2, (200, 200, 200)
            )
        canvas.line([(x, 374), (x - 22, 354)], 3, (230, 140, 60))


def _pedals(canvas: Canvas, style: Interior) -> None:
    for x, width, height in ((262, 44, 54), (322, 44, 54), (384, 32, 72)):
        canvas.line([(x + width / 2, 612), (x + width / 2, 720)], 7, _BLACK)
        canvas.box(x, 706, width, height, _METAL if style.sporty else (24, 24, 26), 8)
        for y in range(718, 700 + height, 15):
            if style.sporty:
                for share in (0.3, 0.7):
                    canvas.disc(x + width * share, y, 3.5, _BLACK)
            else:
                canvas.line([(x + 6, y), (x + width - 6, y)], 2, (52, 52, 56))


def _console(canvas: Canvas, style: Interior) -> None:
    canvas.shape([(560, 590), (740, 590), (790, 900), (520, 900)], shade(style.trim, 0.9))
    canvas.box(560, 446, 180, 190, shade(style.trim, 0.72), 16)
    canvas.box(580, 458, 140, 48, _BLACK)
    canvas.box(612, 467, 76, 16, (176, 122, 56), 2)
    for x in range(588, 712, 21):
        canvas.box(x, 490, 16, 9, (92, 94, 100), 2)
    canvas.box(
        584, 528, 132, 88, _METAL if style.sporty else style.inlay if style.saloon else (44, 46, 50), 12
    )
    for x in (610, 650, 690):
        canvas.disc(x, 556, 16, _RED if style.sporty else (84, 86, 92))
        canvas.disc(x, 556, 11, _BLACK)
        canvas.box(x - 14, 588, 28, 12, _BLACK, 3)
    canvas.box(596, 716, 112, 104, style.inlay, 22)
    canvas.shape([(610, 808), (636, 728), (668, 728), (694, 808)], (30, 30, 32), 2)
    canvas.line([(652, 756), (652, 700)], 12, (60, 62, 66))
    canvas.disc(652, 690, 23, _BLACK)
    canvas.disc(648, 685, 9, (70, 72, 78))


def _seats(canvas: Canvas, style: Interior) -> None:
    for left in (84, 776):
        outline = [(0, 990), (24, 812), (370, 812), (410, 990)]
        canvas.shape([(left + x, y) for x, y in outline], style.seats, 3)
        for x in (100, 168, 236, 304):
            canvas.line([(left + x, 822), (left + x + (x - 200) / 8, 900)], 3, shade(style.seats, 0.72))


def _wheel(canvas: Canvas, style: Interior) -> None:
    x, y = 330, 500
    rim = shade(style.trim, 0.78) if style.saloon else (28, 28, 31)
    canvas.line([(x - 196, y - 26), (x, y), (x + 196, y - 26)], 9, _BLACK)
    for end in ((x - 146, y + 6), (x + 146, y + 6), (x, y + 146)):
        canvas.line([(x, y + 10), end], 44, rim)
    canvas.ring(x, y, 166, 32, shade(rim, 0.6))
    canvas.ring(x, y, 163, 25, rim)
    canvas.ring(x, y, 156, 4, shade(rim, 1.35))
    if style.sporty:
        for end in ((x - 92, y + 8), (x + 92, y + 8), (x, y + 96)):
            canvas.line([(x, y + 10), end], 30, _METAL)
    canvas.disc(x, y + 10, 58, _METAL if style.sporty else shade(rim, 1.2))
    canvas.disc(x, y + 10, 42, _RED if style.sporty else shade(rim, 1.35))
    canvas.ring(x, y + 10, 17, 4, (190, 194, 200))
