"""The PsychoPy window: the only module that imports PsychoPy."""

import gc
import importlib.util
import math
import operator
import platform
import re
import sys
import textwrap
import time
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from PIL import Image

from gazemix.experiments.devices.display import TEXT, Disc, Label, Point, Press, Scene, ink_on
from gazemix.experiments.devices.keyboard import key_name, mend_keys
from gazemix.experiments.devices.rig import measure_refresh, refresh_fault, screen_faults
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.study.model import Settings
from gazemix.protocols.study.viewing import CLICK
from gazemix.stimuli.pictures import Picture

_SCRIPTS = {"left-to-right": "LTR", "right-to-left": "RTL", "arabic": "Arabic"}
_TEXT_HEIGHT = 1 / 30  # Of the screen's height.
_SMALLEST_LETTER_PX = 8
_DOT_DEG = 0.5
_POLL_S = 0.001


def require_psychopy() -> None:
    if importlib.util.find_spec("psychopy") is not None:
        return
    major, minor = sys.version_info[:2]
    if minor > (11 if platform.system() == "Windows" else 12):
        raise GazemixError(
            f"A window needs PsychoPy, which runs on Python 3.11 (outside Windows also on 3.12), but this is Python "
            f"{major}.{minor}. In the gazemix folder, `python -m pip install uv` and then "
            "`python -m uv run --python 3.11 --extra lab gazemix ...` fetch the right one. Analysis works as it is."
        )
    raise GazemixError('A window needs PsychoPy. In the gazemix folder: pip install ".[lab]"')


@contextmanager
def open_window(settings: Settings, background: tuple[int, int, int]) -> Iterator["Window"]:
    """Fill the study's monitor with a window, and measure it."""
    require_psychopy()
    try:
        from psychopy import logging

        logging.console.setLevel(logging.CRITICAL)
        from psychopy import visual

        native = visual.Window(
            fullscr=True,
            screen=settings.screen.number,
            units="pix",
            color=_hex(background),
            allowGUI=False,
            checkTiming=False,
            autoLog=False,
            gammaErrorPolicy="ignore",
        )
    except Exception as error:  # Each system's graphics library has exceptions of its own.
        raise GazemixError(
            f"No window could be opened ({type(error).__name__}: {error}). Sessions need a screen and OpenGL. "
            "`gazemix simulate` needs neither."
        ) from None
    gc.freeze()  # A full collection of all that the libraries have loaded would take several frames.
    try:
        yield Window(native, settings, background)
    finally:
        native.close()


class Window:
    """A `Display` in the pixels of the study's screen. A smaller window shows them scaled down.

    Keys are read from the window's own events, every millisecond while an answer is awaited. PsychoPy's
    keyboard would lose quick taps, or hold each key back until its release.
    """

    def __init__(self, native: Any, settings: Settings, background: tuple[int, int, int]) -> None:
        from psychopy import visual

        screen = settings.screen
        self._native, self._visual, self._screen, self._settings = native, visual, screen, settings
        self._background = background
        self._ink = _hex(ink_on(background))
        self.size_px = (int(native.clientSize[0]), int(native.clientSize[1]))
        self._scale = min(1.0, self.size_px[0] / screen.width_px, self.size_px[1] / screen.height_px)
        self._images: dict[Callable[[], Picture], tuple[Any, Picture]] = {}  # On the graphics card.
        self._showing = Scene(background)
        self._pointer_stays = False
        self.pixels: list[Picture] = []  # Those of the showing scene's panels.
        self._text = lru_cache(64)(self._new_text)
        radius = _DOT_DEG / 2 * screen.ppd * self._scale
        self._dot = [
            visual.Circle(native, radius=size, fillColor=colour, lineColor=None, units="pix")
            for size, colour in ((radius, self._ink), (radius / 3, _hex(background)))
        ]
        self._disc = visual.Circle(native, radius=0.5, lineWidth=2, units="pix")
        self._patches = self._new_patches()
        self._presses: list[Press] = []
        self._interrupted = False
        self.pointer: Point = (screen.width_px / 2, screen.height_px / 2)
        mend_keys(native.winHandle)
        native.winHandle.push_handlers(
            on_key_press=self._on_key,
            on_text=self._on_text,
            on_mouse_press=self._on_click,
            on_mouse_motion=self._on_motion,
            on_mouse_drag=self._on_motion,
            on_close=self._on_close,
        )
        native.mouseVisible = False
        self.refresh_hz = measure_refresh(self._swap)
        framebuffer_px = (int(native.frameBufferSize[0]), int(native.frameBufferSize[1]))
        self.monitors = len(native.winHandle.display.get_screens())
        self.corner_px = (int(native.winHandle.screen.x), int(native.winHandle.screen.y))  # On the desktop.
        self.faults = screen_faults(screen, self.size_px, framebuffer_px, self.refresh_hz, self.monitors)
        # Without the study's refresh, which only a pilot accepts, the clock stands in for it.
        self._paced = refresh_fault(screen, self.refresh_hz) is not None
        self.frame_s = 1 / (self.refresh_hz if self.refresh_hz and not self._paced else screen.refresh_hz)

    def now(self) -> float:
        return time.perf_counter()

    def prepare(self, scene: Scene) -> None:
        self._texts(scene)
        for place, pixels in scene.panels:
            image, array = (
                self._images.pop(pixels) if pixels in self._images else self._load(pixels, len(scene.panels))
            )
            self._images[pixels] = image, array  # The one that was used longest ago comes first.
            image.size = (place.width_px * self._scale, place.height_px * self._scale)
            image.pos = self._to_window(place.to_screen(place.width_px / 2, place.height_px / 2))

    def flip(self, scene: Scene) -> float:
        if scene is not self._showing:
            self.prepare(scene)
            self.pixels = [self._images[panel.pixels][1] for panel in scene.panels]
            clicks, clicked = (CLICK in each.keys for each in (scene, self._showing))
            if clicks != clicked and not self._pointer_stays:
                self._native.winHandle.set_mouse_position(self.size_px[0] // 2, self.size_px[1] // 2)
                self._native.mouseVisible = clicks
            self._showing = scene
        if scene.background != self._background:
            self._background, self._native.color = scene.background, _hex(scene.background)
            self._native.clearBuffer()
        for part in (*self._texts(scene), *(self._images[panel.pixels][0] for panel in scene.panels)):
            part.draw()
        for shape in scene.discs:
            self._draw_disc(shape)
        if scene.dot is not None:
            for disc in self._dot:
                disc.pos = self._to_window(scene.dot)
                disc.draw()
        if self._patches:
            self._patches[scene.onset is not None and scene.onset.event == "stimulus"].draw()
        if self._paced:
            time.sleep(-self.now() % self.frame_s)
        return self._swap()

    def presses(self, wait_s: float) -> list[Press]:
        until_s = self.now() + wait_s
        while True:
            self._native.winHandle.dispatch_events()
            if self._interrupted:
                raise KeyboardInterrupt
            if self._presses or self.now() >= until_s:
                presses, self._presses = self._presses, []
                return presses
            time.sleep(_POLL_S)

    def show_pointer(self) -> None:
        """Make the mouse pointer visible, at the centre."""
        self._native.mouseVisible = self._pointer_stays = True
        self._native.winHandle.set_mouse_position(self.size_px[0] // 2, self.size_px[1] // 2)

    def calibration_graphics(self, link: Any) -> Any:
        """Return SR Research's calibration screens, drawn in this window and in its colours."""
        try:
            from EyeLinkCoreGraphicsPsychoPy import EyeLinkCoreGraphicsPsychoPy
        except ImportError as error:
            raise GazemixError(
                f"psychopy-eyelink-coregraphics, which draws the calibration, cannot be loaded ({error}). "
                'In the gazemix folder: pip install ".[eyelink]"'
            ) from None
        graphics = EyeLinkCoreGraphicsPsychoPy(
            link, self._native, disableAudio=not self._settings.tracker.sounds
        )
        graphics.setCalibrationColors(self._ink, _hex(self._background))
        graphics.setTargetSize(_DOT_DEG * self._screen.ppd)
        return graphics

    @contextmanager
    def lent(self) -> Iterator[None]:
        """Leave the window to the tracker's screens. They get no earlier key, and we get none of theirs."""
        from psychopy.hardware import keyboard

        keyboard.Keyboard().getKeys(waitRelease=False)
        yield
        self._native.clearAutoDraw()  # Their texts would otherwise be drawn at every flip.
        self.presses(0)

    def _load(self, pixels: Callable[[], Picture], panels: int) -> tuple[Any, Picture]:
        """Put a picture on the graphics card, in place of one that is no longer needed."""
        if len(self._images) >= max(3, panels):  # A cue and two pictures may be ready at once.
            image, _ = self._images.pop(next(iter(self._images)))
        else:
            image = self._visual.ImageStim(self._native, units="pix", interpolate=self._scale < 1)
        image.image = Image.fromarray(array := pixels())
        return image, array

    def _swap(self) -> float:
        self._native.flip()
        return self.now()

    def _new_patches(self) -> list[Any]:
        """Return the photodiode's square in black and in white, if the study has one."""
        corner, side = self._settings.triggers.patch, self._settings.triggers.patch_px
        if corner is None:
            return []
        x, y = ((window - side) / 2 for window in self.size_px)
        place = (-x if "left" in corner else x, y if "top" in corner else -y)
        return [
            self._visual.Rect(
                self._native, side, side, pos=place, fillColor=colour, lineColor=None, units="pix"
            )
            for colour in ("black", "white")
        ]

    def _draw_disc(self, disc: Disc) -> None:
        colour = self._ink if disc.colour is None else _hex(disc.colour)
        self._disc.fillColor, self._disc.lineColor = (colour, None) if disc.filled else (None, colour)
        self._disc.pos, self._disc.size = self._to_window(disc.centre), 2 * disc.radius_px * self._scale
        self._disc.draw()

    def _to_window(self, point: Point) -> Point:
        """PsychoPy counts from the centre, upwards. The corner is put on a whole pixel."""
        x, y = (
            at * self._scale + (window - side * self._scale) // 2 - window / 2
            for at, side, window in zip(point, self._screen.size, self.size_px, strict=True)
        )
        return x, -y

    def _texts(self, scene: Scene) -> list[Any]:
        return [self._text(label) for label in scene.labels if label.text.strip()]

    def _new_text(self, label: Label) -> Any:
        """Set a label in the largest letters, up to its own size, at which it fits its room."""
        words, screen = self._settings.words, self._screen
        width, height = (side * self._scale for side in screen.size)
        room = (label.width * width, label.height * height)
        x, y = self._to_window((label.x * screen.width_px, label.y * screen.height_px))
        letter_px = max(_SMALLEST_LETTER_PX, round(label.size * _TEXT_HEIGHT * height))
        while True:
            text = self._visual.TextStim(
                self._native,
                _wrap(label.text, room[0] / letter_px),
                font=words.font,
                languageStyle=_SCRIPTS[words.script],
                color=self._ink,
                units="pix",
                pos=(round(x), round(y)),
                height=letter_px,
                wrapWidth=2 * round(width),
            )
            letter_px = math.floor(0.9 * letter_px)
            if letter_px < _SMALLEST_LETTER_PX or all(map(operator.le, text.boundingBox, room)):
                return text

    def _on_key(self, symbol: int, modifiers: int) -> None:
        from pyglet.window import key

        name = key_name(symbol)
        if name == "c" and modifiers & key.MOD_CTRL:  # The terminal lies behind the window, and gets no key.
            self._interrupted = True
        self._presses.append(Press(name, self.now()))

    def _on_text(self, text: str) -> None:
        if TEXT in self._showing.keys and text.isprintable():
            self._presses.append(Press(TEXT, self.now(), text=text))

    def _on_click(self, x: float, y: float, *_: object) -> None:
        self._on_motion(x, y)
        if CLICK in self._showing.keys:
            self._presses.append(
                Press(CLICK, self.now(), (round(self.pointer[0], 1), round(self.pointer[1], 1)))
            )

    def _on_motion(self, x: float, y: float, *_: object) -> None:
        left, top = self._to_window((0, 0))
        self.pointer = (
            (x + 0.5 - self.size_px[0] / 2 - left) / self._scale,
            (top - y - 0.5 + self.size_px[1] / 2) / self._scale,
        )

    def _on_close(self) -> bool:
        self._presses.append(Press(self._settings.keys.stop, self.now()))
        return True  # Handled: the window stays until the session has ended in order.


def _wrap(text: str, width_em: float) -> str:
    """Break lines here: PsychoPy would put right-to-left lines in reverse order, and not break Chinese."""
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text) / len(text)
    text = re.sub(r" (?=[?!:;»])|(?<=«) ", "\N{NO-BREAK SPACE}", text)  # As French punctuation needs.
    columns = max(1, int(width_em / (0.5 + 0.5 * wide)))
    return "\n".join(textwrap.fill(line, columns, break_long_words=wide > 0) for line in text.splitlines())


def _hex(colour: tuple[int, int, int]) -> str:
    return "#{:02x}{:02x}{:02x}".format(*colour)
