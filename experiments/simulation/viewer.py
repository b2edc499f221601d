"""A simulated viewer and the tracker that watches it: raw samples, with saccades, blinks and noise."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazemix.experiments.devices.display import Scene
from gazemix.experiments.devices.tracking import NO_SAMPLES, HostedTracker
from gazemix.experiments.simulation.display import Reply
from gazemix.experiments.tasks.viewing_plan import PlannedView
from gazemix.protocols.samples import SAMPLE, Samples
from gazemix.protocols.study.model import Settings

_PACKET_MS = 250.0  # Samples are handed over in packets, which keeps a simulation quick.
_SACCADE_PROFILE = [(step / 4, (1 - np.cos(np.pi * step / 4)) / 2) for step in range(5)]  # Time, distance.


@dataclass(frozen=True)
class Interest:
    """How a viewer treats one picture under one question."""

    density: NDArray[np.float64]  # Of fixations, on any grid over the picture.
    liking: float  # The mean rating, from 0 (lowest) to 1.


class Viewer:
    """Looks at dots, and draws each fixation on a picture from its density."""

    def __init__(
        self, interests: Mapping[tuple[str, str | None], Interest], settings: Settings, seed: int
    ) -> None:
        assert settings.viewing is not None
        self._interests = interests
        self._exposure_ms = settings.viewing.exposure_s * 1000
        self._ppd = settings.screen.ppd
        self._blinks_per_ms = settings.simulation.blinks_per_minute / 60_000
        self._rng = np.random.default_rng([seed, 0, 1])
        self._times_ms = np.zeros(1)
        self._places = np.array([complex(*settings.screen.size) / 3])  # Screen pixels, as x + iy.
        self._blinks_ms: list[tuple[float, float]] = []

    def gaze(self, t_ms: NDArray[np.float64]) -> NDArray[np.complex128]:
        """Return the true gaze in screen pixels, as x + iy. It is NaN during a blink."""
        places = np.interp(t_ms, self._times_ms, self._places)
        for start_ms, end_ms in self._blinks_ms:
            places[(t_ms >= start_ms) & (t_ms < end_ms)] = complex(np.nan, np.nan)
        return places

    def see(self, scene: Scene, time_s: float) -> Reply | None:
        view, now_ms = scene.subject, time_s * 1000
        if scene.dot is not None:
            self._plan(now_ms, [complex(*scene.dot)])
        elif isinstance(view, PlannedView):
            interest = self._interests[view.picture, view.question]
            if scene.keys:
                level = np.clip(self._rng.normal(interest.liking, 0.15), 0, 1)
                return Reply(scene.keys[round(level * (len(scene.keys) - 1))], self._rng.lognormal(0.5, 0.3))
            self._plan(now_ms, self._draw(interest.density, view))
            starts = now_ms + self._rng.uniform(
                0, self._exposure_ms, self._rng.poisson(self._blinks_per_ms * self._exposure_ms)
            )
            self._blinks_ms = [(start, start + self._rng.uniform(90, 220)) for start in starts]
        return None

    def _draw(self, density: NDArray[np.float64], view: PlannedView) -> list[complex]:
        count = int(self._exposure_ms / 200) + 5  # More than will fit.
        cells = self._rng.choice(density.size, count, p=density.ravel() / density.sum())
        row, column = np.divmod(cells, density.shape[1]) + self._rng.random((2, count))
        place = view.placement
        x, y = place.to_screen(
            column / density.shape[1] * place.width_px, row / density.shape[0] * place.height_px
        )
        return list((x + 1j * y).tolist())

    def _plan(self, now_ms: float, targets: list[complex]) -> None:
        """From now on, look at the targets in turn. Saccades follow the main sequence."""
        past = (self._times_ms < now_ms) & (self._times_ms > now_ms - 4 * _PACKET_MS)
        here = complex(np.interp(now_ms, self._times_ms, self._places))
        times, places = [*self._times_ms[past], now_ms], [*self._places[past], here]
        start_ms = now_ms + self._rng.uniform(170, 280)
        for target, fixation_ms in zip(targets, 90 + self._rng.gamma(3.5, 50, len(targets)), strict=True):
            saccade_ms = 21 + 2.2 * abs(target - here) / self._ppd
            times += [start_ms + saccade_ms * share for share, _ in _SACCADE_PROFILE]
            places += [here + (target - here) * share for _, share in _SACCADE_PROFILE]
            here, start_ms = target, start_ms + saccade_ms + fixation_ms
        self._times_ms, self._places = np.array(times), np.array(places)


class SimulatedTracker(HostedTracker):
    """Samples a viewer's right eye, with an offset that changes at each calibration."""

    name = "simulated"

    def __init__(self, viewer: Viewer, now_s: Callable[[], float], settings: Settings, seed: int) -> None:
        super().__init__(settings)
        self._viewer = viewer
        self._now_s = now_s
        self._step_ms = 1000 / settings.simulation.sample_rate_hz
        self._noise_px = settings.simulation.noise_deg * settings.screen.ppd
        self._offset_px = complex(settings.simulation.offset_deg * settings.screen.ppd)
        self._rng = np.random.default_rng([seed, 0, 2])
        self._next = 0

    def now_ms(self) -> float:
        return self._now_s() * 1000

    def set_up(self) -> str:
        self._offset_px *= np.exp(2j * np.pi * self._rng.random())
        return ""

    def start(self) -> None:
        self._next = int(self.now_ms() / self._step_ms) + 1

    def read(self) -> Samples:
        return NO_SAMPLES if self._now_s() * 1000 < self._next * self._step_ms + _PACKET_MS else self.stop()

    def stop(self) -> Samples:
        t_ms = np.arange(self._next, int(self.now_ms() / self._step_ms) + 1) * self._step_ms
        self._next += len(t_ms)
        gaze = self._viewer.gaze(t_ms) + self._offset_px
        noise = self._rng.standard_normal((3, len(t_ms)))
        samples = np.empty(len(t_ms), SAMPLE)
        samples["t_ms"], samples["eye"] = t_ms, "R"
        samples["x"], samples["y"] = (
            gaze.real + self._noise_px * noise[0],
            gaze.imag + self._noise_px * noise[1],
        )
        samples["pupil"] = np.rint(1000 + 3 * noise[2]) + 0 * gaze.real
        return samples
