"""The mouse pointer as a stand-in for gaze, in pilots."""

from collections.abc import Generator, Sequence

import numpy as np

from gazemix.experiments.devices.display import Point
from gazemix.experiments.devices.tracking import Eye, Tracker, make_samples
from gazemix.experiments.devices.window import Window
from gazemix.protocols.samples import Samples
from gazemix.protocols.study.model import Settings

_STEP_MS = 1000 / 60
_DOT_MS = 1000.0


class MouseTracker(Tracker):
    """Gives the pointer's position 60 times a second, and goes through the motions of a calibration."""

    name = "mouse"
    tracks_eyes = False

    def __init__(self, settings: Settings, window: Window) -> None:
        super().__init__(settings)
        self._window = window
        self._zero_s = window.now()
        self._next = 0
        window.show_pointer()

    def now_ms(self) -> float:
        return (self._window.now() - self._zero_s) * 1000

    def start(self) -> None:
        self._next = int(self.now_ms() / _STEP_MS)

    def read(self) -> Samples:
        ticks = np.arange(self._next, int(self.now_ms() / _STEP_MS) + 1)
        self._next += len(ticks)
        return make_samples(ticks * _STEP_MS, right=(*self._window.pointer, np.nan))

    def stop(self) -> Samples:
        return self.read()

    def eyes(self) -> list[Eye]:
        """The pointer moves the head. Higher is also further away, so that every hint can be seen."""
        x, y = (at / side for at, side in zip(self._window.pointer, self.settings.screen.size, strict=True))
        return [Eye(x + apart, y, 1 - y) for apart in (-0.12, 0.12) if 0 <= x + apart <= 1]

    def calibrate(self, dots: Sequence[Point]) -> Generator[Point, None, None]:
        for dot in dots:
            until_ms = self.now_ms() + _DOT_MS
            while self.now_ms() < until_ms:
                yield dot
