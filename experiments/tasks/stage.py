"""Timing and keys: how long a scene stays, and which press answers it."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from gazemix.experiments.devices.display import Display, Label, Press, Scene, footer
from gazemix.protocols.study.model import Settings

_LONGEST_WAIT_S = 10.0
_READING_S = 0.3  # A text cannot be dismissed sooner, so a double press skips nothing.


class Stopped(Exception):
    """The operator pressed the stop key."""


@dataclass(frozen=True)
class Showing:
    """A scene as it really went. Onset and offset are flips; the response time runs from the onset."""

    onset_s: float
    offset_s: float
    dropped_frames: int
    key: str | None
    rt_s: float | None

    @property
    def duration_s(self) -> float:
        return round(self.offset_s - self.onset_s, 5)


class Stage:
    """Puts scenes on a display. Every method raises `Stopped` when the stop key is pressed."""

    def __init__(self, display: Display, settings: Settings, background: tuple[int, int, int]) -> None:
        self.display = display
        self.blank = Scene(background)
        self.recalibration_wanted = False
        self.watchers: list[Callable[[Scene, float], None]] = []  # Each is told of every flip, in this order.
        self._keys = settings.keys
        self._go_on = footer(settings.words.go_on)

    def flip(self, scene: Scene) -> float:
        """Show a scene from the next refresh on, and return that moment. Tasks flip through this alone."""
        flip_s = self.display.flip(scene)
        for watcher in self.watchers:
            watcher(scene, flip_s)
        return flip_s

    def say(self, text: str, at_most_s: float = math.inf) -> None:
        """Show a text until the key to go on is pressed. An empty text is passed over."""
        if text:
            scene = Scene(self.blank.background, labels=(Label(text), self._go_on), keys=(self._keys.go_on,))
            onset_s = self.flip(scene)
            self._wait(scene.keys, onset_s + _READING_S, onset_s + at_most_s)

    def pause(self, scene: Scene, seconds: float, *, before: Scene | None = None) -> float:
        """Show a scene for a while, ignoring answers. Return how many seconds too long it stayed: normally 0.

        The scene that it comes `before` is prepared first, so that no slow picture can stretch the pause.
        """
        if before is not None:
            self.display.prepare(before)
        due_s = self.flip(scene) + seconds
        self._wait((), 0, due_s - self.display.frame_s / 2)
        return round(max(0.0, self.display.now() - due_s), 5) if seconds else 0.0

    def hold(self, scene: Scene, until: Callable[[float], bool]) -> None:
        """Show a scene until `until`, which is given the seconds since the onset at every frame, is true."""
        onset_s = flip_s = self.flip(scene)
        while not until(flip_s - onset_s):
            self._answer((), 0, 0)
            flip_s = self.flip(scene)

    def play(self, scenes: Iterable[Scene]) -> str | None:
        """Show one scene a frame, until they run out or one of their keys is pressed. Return that key."""
        from_s = self.display.now() + _READING_S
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
        each_frame: Callable[[], object] = lambda: None,
    ) -> Showing:
        """Show a scene until one of its keys is pressed or its exposure ends, then `after` (or a blank).

        An exposure is a whole number of frames, and a frame that is dropped still counts. An answer is
        awaited past the exposure, up to the deadline. Keys pressed before the onset are ignored.
        """
        frame_s = self.display.frame_s
        self._answer((), 0, 0)
        onset_s = flip_s = self.flip(scene)
        at_onset(onset_s)
        self._answer((), 0, 0)  # These were pressed while the flip was awaited.
        last_s = onset_s + (math.inf if deadline_s is None else deadline_s)
        press, flips = None, 1
        if exposure_s is None:
            press = self._wait(scene.keys, onset_s, last_s)
        else:
            frames = max(1, round(min(exposure_s, last_s - onset_s) / frame_s))
            while press is None and round((flip_s - onset_s) / frame_s) < frames - 1:
                each_frame()
                flip_s = self.flip(scene)
                flips += 1
                press = self._answer(scene.keys, onset_s, 0)
        offset_s = self.flip(after or self.blank)
        dropped = 0 if exposure_s is None else max(0, round((offset_s - onset_s) / frame_s) - flips)
        if scene.keys and press is None:
            press = self._wait(scene.keys, onset_s, last_s)
        if press is None or press.time_s > last_s:
            return Showing(onset_s, offset_s, dropped, None, None)
        return Showing(onset_s, offset_s, dropped, press.key, round(press.time_s - onset_s, 4))

    def _wait(self, keys: tuple[str, ...], from_s: float, until_s: float) -> Press | None:
        while True:
            left_s = until_s - self.display.now()
            press = self._answer(keys, from_s, min(max(0.0, left_s), _LONGEST_WAIT_S))
            if press or left_s < 1e-6:
                return press

    def _answer(self, keys: tuple[str, ...], from_s: float, wait_s: float) -> Press | None:
        answer = None
        for press in self.display.presses(wait_s):
            if press.key in keys and press.time_s >= from_s:
                answer = answer or press
            elif press.key == self._keys.stop:
                raise Stopped
            elif press.key == self._keys.recalibrate:
                self.recalibration_wanted = True
        return answer
