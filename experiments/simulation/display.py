"""A display with a simulated observer in front of it. Time passes without waiting."""

import math
from typing import NamedTuple, Protocol

from gazemix.experiments.devices.display import Point, Press, Scene


class Reply(NamedTuple):
    """A key, pressed some time after a scene's onset."""

    key: str
    delay_s: float
    at: Point | None = None  # Of a click.


class Observer(Protocol):
    def see(self, scene: Scene, time_s: float) -> Reply | None:
        """React to a new scene. Without a reply, a scene that waits for a key gets its first one."""


class SimulatedDisplay:
    """A perfect screen: each flip falls on the next refresh."""

    def __init__(self, observer: Observer, refresh_hz: float) -> None:
        self.frame_s = 1 / refresh_hz
        self._observer = observer
        self._time_s = 0.0
        self._scene: Scene | None = None
        self._coming: Press | None = None

    def now(self) -> float:
        return self._time_s

    def prepare(self, scene: Scene) -> None:
        """Nothing is drawn."""

    def flip(self, scene: Scene) -> float:
        self._time_s = (math.floor(self._time_s / self.frame_s + 1e-6) + 1) * self.frame_s
        before, self._scene = self._scene, scene
        if scene is not before and not _goes_on(before, scene):
            reply = self._observer.see(scene, self._time_s)
            if scene.keys:
                key, delay_s, at = reply or Reply(scene.keys[0], 2.0)
                self._coming = Press(key, self._time_s + delay_s, at)
        return self._time_s

    def presses(self, wait_s: float) -> list[Press]:
        press = self._coming
        if press is None or press.time_s > self._time_s + wait_s:
            self._time_s += wait_s
            return []
        self._time_s, self._coming = max(self._time_s, press.time_s), None
        return [press]


def _goes_on(before: Scene | None, scene: Scene) -> bool:
    """Tell whether a scene is only a further frame of a stimulus."""
    return bool(before and scene.onset and scene.onset.event == "stimulus" and scene.onset == before.onset)
