"""Draw made-up words on pictures, for training the text detector."""

import string
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from gazemix.stimuli.pictures import Picture

_DRAWN_PX = 40
_COMMON_LETTERS = list("eeeetttaaaoooiiinnnssshhrrddllccuumwfgypbvkjxqz")
_OTHER_SCRIPTS = ((0x4E00, 0x6000), (0x3042, 0x3093), (0xAC00, 0xB500), (0x0410, 0x044F))
_MANY_SCRIPTS = "wqy"  # The name of the font that has them.


def letter(
    picture: Picture, fonts: Sequence[Path], rng: np.random.Generator
) -> tuple[Picture, NDArray[np.float32], NDArray[np.float32]]:
    """Return the picture with words and decoys on it, where its words are, and where anything was pasted.

    Decoys are pasted just as words are, so that the pasting itself tells nothing.
    """
    canvas, (height, width) = picture.astype(np.float32), picture.shape[:2]
    words, pasted = np.zeros((2, height, width), np.float32)
    for is_text in rng.random(rng.integers(5, 14)) < 0.65:
        ink, lines = _words(fonts, rng) if is_text else _decoy(rng)
        scale = min(np.exp(rng.uniform(np.log(9), np.log(110))) / _DRAWN_PX, 0.7 * width / ink.shape[1])
        plate = np.full_like(ink, rng.random() < 0.5)
        layers = np.dstack([ink, lines, plate, np.ones_like(ink)])
        ink, lines, plate, extent = cv2.split(_placed(layers, scale, (width, height), rng))
        if not extent.any() or (extent * pasted).any():
            continue
        canvas += plate[..., None] * rng.uniform(0.8, 1) * (_colour(rng) - canvas)
        ground = np.average(canvas, (0, 1), extent)
        colour = max((_colour(rng) for _ in range(3)), key=lambda c: abs((c - ground) @ (3, 6, 1)))
        canvas += ink[..., None] * rng.uniform(0.75, 1) * (colour - canvas)
        words, pasted = np.maximum(words, lines), np.maximum(pasted, extent)
    canvas *= cv2.resize(rng.uniform(0.75, 1.1, (4, 5)), (width, height), interpolation=cv2.INTER_CUBIC)[
        ..., None
    ]
    canvas = cv2.GaussianBlur(canvas, (0, 0), rng.uniform(0.2, 1)) + rng.normal(
        0, 4 * rng.random(), canvas.shape
    )
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 100))]
    _, compressed = cv2.imencode(".jpg", canvas.clip(0, 255).astype(np.uint8), quality)
    return cv2.imdecode(compressed, cv2.IMREAD_COLOR), words, pasted


def texture(size: tuple[int, int], rng: np.random.Generator) -> Picture:
    """Return a ground without words: a blank page, noise of any grain, or a repeating pattern."""
    if rng.random() < 0.3:
        return np.full((size[1], size[0], 3), 255 - rng.exponential(15, 3).clip(0, 255), np.uint8)
    channels, cell = rng.choice([1, 3]), round(np.exp(rng.uniform(0, 4)))
    levels = rng.random((size[1] // cell, size[0] // cell, channels), np.float32)
    if rng.random() < 0.4:
        tile = levels[: rng.integers(1, 6), : rng.integers(2, 6)]
        levels = np.tile(tile, (*levels.shape[:2], 1))[: levels.shape[0], : levels.shape[1]]
    levels = np.atleast_3d(
        cv2.resize(levels, size, interpolation=rng.choice([cv2.INTER_NEAREST, cv2.INTER_CUBIC]))
    )
    levels = levels > 0.5 if rng.random() < 0.3 else levels
    dark, light = _colour(rng), _colour(rng)
    return (dark + levels * (light - dark)).clip(0, 255).astype(np.uint8)


def _colour(rng: np.random.Generator) -> NDArray[np.float64]:
    return np.full(3, 255 * rng.beta(0.4, 0.4)) if rng.random() < 0.55 else 255 * rng.beta(0.7, 0.7, 3)


def _words(fonts: Sequence[Path], rng: np.random.Generator) -> tuple[NDArray, NDArray]:
    """Return the ink of a few lines, and the boxes of those lines."""
    alphabet, file = _COMMON_LETTERS, fonts[rng.integers(len(fonts))]
    if (chance := rng.random()) < 0.15:
        alphabet = list(string.digits)
    elif chance < 0.25:
        alphabet = list(map(chr, range(*rng.choice(_OTHER_SCRIPTS))))
        file = next(font for font in fonts if _MANY_SCRIPTS in font.name)
    case, count = (
        rng.choice([str.upper, str.upper, str.title, str.lower]),
        rng.choice([1, 1, 1, 1, 2, 2, 3, 6]),
    )
    lengths = rng.integers(2, 4 if chance < 0.15 else 9, (count, rng.integers(1, 2 + min(count, 4))))
    texts = [case(" ".join("".join(rng.choice(alphabet, n)) for n in line)) for line in lengths]
    font, margin = ImageFont.truetype(file, _DRAWN_PX), int(rng.integers(6, 36))
    step, stroke = round(_DRAWN_PX * rng.uniform(1, 1.4)), int(rng.choice([0, 0, 0, 1, 2]))
    size = round(max(map(font.getlength, texts))) + 2 * margin, step * count + 2 * margin
    ink, lines = Image.new("L", size), Image.new("L", size)
    for row, text in enumerate(texts):
        middle = size[0] / 2, margin + step * (row + 0.5)
        pen = ImageDraw.Draw(ink)
        pen.text(middle, text, 255, font, "mm", stroke_width=stroke)
        ImageDraw.Draw(lines).rectangle(pen.textbbox(middle, text, font, "mm", stroke_width=3), 255)
    return np.asarray(ink, np.float32) / 255, np.asarray(lines, np.float32) / 255


def _decoy(rng: np.random.Generator) -> tuple[NDArray, NDArray]:
    """Return the ink of a row of bars, rings or blots, and no lines."""
    ink = np.zeros((rng.integers(50, 140), rng.integers(50, 260)), np.uint8)
    count, kind, thickness = rng.integers(1, 10), rng.integers(3), int(rng.choice([-1, -1, 2, 5]))
    step, (height, _) = ink.shape[1] // count, ink.shape
    for left in range(0, count * step, step):
        if kind == 0:
            top = int(rng.integers(height // 2 + 1))
            cv2.rectangle(ink, (left + step // 4, top), (left + 3 * step // 4, height - 5), 255, thickness)
        elif kind == 1:
            cv2.circle(
                ink, (left + step // 2, height // 2), min(step, height) // 3, 255, thickness, cv2.LINE_AA
            )
        else:
            cv2.fillPoly(ink, [rng.integers((left, 0), (left + step, height), (4, 2))], 255, cv2.LINE_AA)
    return ink / np.float32(255), np.zeros(ink.shape, np.float32)


def _placed(layers: NDArray, scale: float, size: tuple[int, int], rng: np.random.Generator) -> NDArray:
    """Scale, turn and slant layers, and put them somewhere on an empty picture."""
    stretch = np.exp(rng.normal(0, 0.15))
    shape = max(2, round(layers.shape[1] * scale * stretch)), max(2, round(layers.shape[0] * scale))
    layers = cv2.resize(layers, shape, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    angle = rng.normal(0, rng.choice([0, 5, 5, 12, 50]))
    matrix = cv2.getRotationMatrix2D((0, 0), angle, 1)
    matrix[:, :2] += rng.normal(0, 0.1, (2, 2)) * bool(angle)
    matrix[:, 2] = rng.uniform(0.05, 0.95, 2) * size - matrix[:, :2] @ shape / 2
    return cv2.warpAffine(layers, matrix, size)
