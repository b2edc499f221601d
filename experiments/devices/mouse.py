"""The mouse pointer as a stand-in for gaze, in pilots."""

import numpy as np

from gazemix.experiments.devices.tracking import Tracker
from gazemix.experiments.devices.window import Window
from gazemix.protocols.samples import SAMPLE, Samples

_STEP_MS = 1000 / 60


class MouseTracker(Tracker):
    """Gives the pointer's position 60 times a second."""

    name = "mouse"
    tracks_eyes = False

    def __init__(self, window: Window) -> None:
        self._window = window
        self._zero_s = window.now()
        self._next = 0
        window.show_pointer()

    def now_ms(self) -> float:
        return (self._window.now() - self._zero_s) * 1000

    def start(self) -> None:
        self._next = int(self.now_ms() / _STEP_MS)

    def read(self) -> Samples:
        ticks = range(self._next, int(self.now_ms() / _STEP_MS) + 1)
        self._next += len(ticks)
        return np.array([(tick * _STEP_MS, "R", *self._window.pointer, np.nan) for tick in ticks], SAMPLE)

    def stop(self) -> Samples:
        return self.read()
