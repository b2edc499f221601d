"""Timing and keys: how long a scene stays, and which press answers it."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from gazemix.experiments.devices.display import Display, Label, Point, Press, Scene, footer
from gazemix.protocols.study.model import Settings

T = TypeVar("T")
_LONGEST_WAIT_S = 10.0
_LONGEST_SHOWING_S = 3600.0
_TENDING_S = 0.02  # While a still scene waits for a key, other work gets its turn this often.
READING_S = 0.3  # A text cannot be dismissed sooner, so a double press skips nothing.


class Stopped(Exception):
    """The operator pressed the stop key."""

    confirmed = False


@dataclass(frozen=True)
class Showing:
    """A scene as it really went. Onset and offset are flips; the response time runs from the onset."""

    onset_s: float
    offset_s: float
    dropped_frames: int
    key: str | None
    rt_s: float | None
    click: Point | None = None  # Screen pixels.

    @property
    def duration_s(self) -> float:
        return round(self.offset_s - self.onset_s, 5)


class Stage:
    """Puts scenes on a display. Every method raises `Stopped` when the stop key is pressed: see `retried`."""

    def __init__(self, display: Display, settings: Settings, background: tuple[int, int, int]) -> None:
        self.display = display
        self.blank = Scene(background)
        self.recalibration_wanted = self.pause_wanted = False
        self.watchers: list[Callable[[Scene, float], None]] = []  # Each is told of every flip, in this order.
        self._keys = settings.keys
        self._go_on = footer(settings.words.go_on)
        self._pause_key = None if settings.keys.pause in settings.answer_keys else settings.keys.pause
        # With the stop key among a scene's own, pressing it is an answer.
        self._stopping = Scene(
            background, labels=(Label(settings.words.stop),), keys=(self._keys.stop, self._keys.go_on)
        )

    def flip(self, scene: Scene) -> float:
        """Show a scene from the next refresh on, and return that moment. Tasks flip through this alone."""
        flip_s = self.display.flip(scene)
        for watcher in self.watchers:
            watcher(scene, flip_s)
        return flip_s

    def retried(self, action: Callable[[], T]) -> T:
        """Do something. If the stop key breaks it off, ask whether that was meant, and if not do it again."""
        while True:
            try:
                return action()
            except Stopped as stop:
                if not stop.confirmed:
                    with suppress(Stopped):  # A second press may come before the question is up.
                        if self.ask(self._stopping).key == self._keys.go_on:
                            continue
                stop.confirmed = True
                raise

    def ask(self, scene: Scene, reading_s: float = 0) -> Press:
        """Show a scene until one of its keys is pressed, no sooner than `reading_s` after its onset."""
        press = self.wait(scene.keys, self.flip(scene) + reading_s)
        assert press is not None
        return press

    def say(self, text: str, at_most_s: float = math.inf) -> None:
        """Show a text until the key to go on is pressed. An empty text is passed over."""
        scene = Scene(self.blank.background, labels=(Label(text), self._go_on), keys=(self._keys.go_on,))
        if text and at_most_s == math.inf:
            self.retried(lambda: self.ask(scene, READING_S))
        elif text:
            onset_s = self.flip(scene)
            self.wait(scene.keys, onset_s + READING_S, onset_s + at_most_s)

    def tell(self, text: str, seconds: float) -> None:
        """Show a word or two for a moment. An empty text is passed over."""
        if text:
            self.retried(
                lambda: self.pause(Scene(self.blank.background, labels=(Label(text, y=0.5),)), seconds)
            )

    def pause(self, scene: Scene, seconds: float, *, before: Scene | None = None) -> float:
        """Show a scene for a while, ignoring answers. Return how many seconds too long it stayed: normally 0.

        The scene that it comes `before` is prepared first, so that no slow picture can stretch the pause.
        """
        if before is not None:
            self.display.prepare(before)
        due_s = self.flip(scene) + seconds
        self.wait((), 0, due_s - self.display.frame_s / 2)
        return round(max(0.0, self.display.now() - due_s), 5) if seconds else 0.0

    def hold(self, scene: Scene, until: Callable[[float], bool]) -> None:
        """Show a scene until `until`, which is given the seconds since the onset at every frame, is true."""
        onset_s = flip_s = self.flip(scene)
        while not until(flip_s - onset_s):
            self._answer((), 0, 0)
            flip_s = self.flip(scene)

    def play(self, scenes: Iterable[Scene]) -> str | None:
        """Show one scene a frame, until they run out or one of their keys is pressed. Return that key."""
        from_s = self.display.now() + READING_S
        for scene in scenes:
            self.flip(scene)
            if press := self._answer(scene.keys, from_s, 0):
                return press.key
        return None

    def present(
        self,
        scene: Scene,
        *,
        exposure_s: float | None = None,
        deadline_s: float | None = None,
        after: Scene | None = None,
        at_onset: Callable[[float], None] = lambda flip_s: None,
        at_offset: Callable[[float], None] = lambda flip_s: None,
        each_frame: Callable[[], object] | None = None,
        frames: Iterator[Scene] | None = None,
    ) -> Showing:
        """Show a scene until one of its keys is pressed or its exposure ends, then a blank.

        An exposure is a whole number of frames, and a frame that is dropped still counts. An answer is
        awaited past the exposure, up to the deadline, with `after` on the screen. Keys pressed before the onset are
        ignored. With `frames`, each later frame shows the next of those, until they run out.
        """
        frame_s = self.display.frame_s
        self._answer((), 0, 0)
        onset_s = flip_s = self.flip(scene)
        at_onset(onset_s)
        self._answer((), 0, 0)  # These were pressed while the flip was awaited.
        last_s = onset_s + (math.inf if deadline_s is None else deadline_s)
        press, flips, timed = None, 1, exposure_s is not None or frames is not None
        if timed:
            count = max(1, round(min(exposure_s or _LONGEST_SHOWING_S, last_s - onset_s) / frame_s))
            while press is None and round((flip_s - onset_s) / frame_s) < count - 1:
                if each_frame:
                    each_frame()
                if (frame := scene if frames is None else next(frames, None)) is None:
                    break
                flip_s = self.flip(frame)
                flips += 1
                press = self._answer(scene.keys, onset_s, 0)
        else:
            press = self.wait(scene.keys, onset_s, last_s, each_frame)
        waiting = bool(scene.keys) and press is None and self.display.now() < last_s - frame_s
        offset_s = self.flip(after if after and (waiting or not after.keys) else self.blank)
        at_offset(offset_s)
        dropped = max(0, round((offset_s - onset_s) / frame_s) - flips) if timed else 0
        if scene.keys and press is None:
            press = self.wait(scene.keys, onset_s, last_s, each_frame)
        if press is None or press.time_s > last_s:
            return Showing(onset_s, offset_s, dropped, None, None)
        return Showing(onset_s, offset_s, dropped, press.key, round(press.time_s - onset_s, 4), press.at)

    def wait(
        self,
        keys: tuple[str, ...],
        from_s: float,
        until_s: float = math.inf,
        tend: Callable[[], object] | None = None,
    ) -> Press | None:
        """Return the first press of one of `keys` within a period, calling `tend` meanwhile."""
        while True:
            left_s = until_s - self.display.now()
            press = self._answer(keys, from_s, min(max(0.0, left_s), _TENDING_S if tend else _LONGEST_WAIT_S))
            if press or left_s < 1e-6:
                return press
            if tend:
                tend()

    def typing(self, keys: tuple[str, ...]) -> list[Press]:
        """Wait for presses of `keys`, and return them all. Of the operator's keys, only the stop key acts."""
        while True:
            presses = self.display.presses(_LONGEST_WAIT_S)
            if any(press.key == self._keys.stop for press in presses):
                raise Stopped
            if own := [press for press in presses if press.key in keys]:
                return own

    def _answer(self, keys: tuple[str, ...], from_s: float, wait_s: float) -> Press | None:
        answer = None
        for press in self.display.presses(wait_s):
            if press.key in keys and press.time_s >= from_s:
                answer = answer or press
            elif press.key == self._keys.stop:
                raise Stopped
            elif press.key == self._keys.recalibrate:
                self.recalibration_wanted = True
            elif press.key == self._pause_key:
                self.pause_wanted = True
        return answer
