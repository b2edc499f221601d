"""A simulated viewer and the tracker that watches it: raw samples, with saccades, blinks and noise."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazemix.experiments.devices.display import Scene
from gazemix.experiments.devices.tracking import NO_SAMPLES, HostedTracker
from gazemix.experiments.simulation.display import Reply
from gazemix.experiments.tasks.viewing_plan import PlannedView
from gazemix.protocols.geometry import centre_of, near
from gazemix.protocols.samples import SAMPLE, Samples
from gazemix.protocols.study.model import Settings
from gazemix.protocols.study.viewing import CLICK

_PACKET_MS = 250.0  # Samples are handed over in packets, which keeps a simulation quick.
_PATIENCE = 2.0  # A target that is there is sought this many times as long as an answer usually takes.
_CASCADE_MS = 1000.0  # How long before a choice gaze begins to drift to it.
_OFFERS = 160  # Places that a factor offers for each saccade.
_SACCADE_PROFILE = [(step / 4, (1 - np.cos(np.pi * step / 4)) / 2) for step in range(5)]  # Time, distance.


@dataclass(frozen=True)
class Interest:
    """How a viewer treats one picture in one trial."""

    maps: Sequence[NDArray[np.floating]]  # The factors, on any grid over the picture.
    weights: Sequence[float]
    liking: float  # The mean rating, from 0 (lowest) to 1.


def offers(interest: Interest, count: int, rng: np.random.Generator) -> NDArray[np.complex128]:
    """Choose a factor for each of `count` fixations, and draw places from its map: x + iy, each from 0 to 1."""
    factors = rng.choice(len(interest.maps), count, p=np.divide(interest.weights, sum(interest.weights)))
    places = np.empty((count, _OFFERS), complex)
    for factor in np.unique(factors):
        density, size = interest.maps[factor], (np.sum(factors == factor), _OFFERS)
        mass = density.cumsum(dtype=float)
        cells = np.searchsorted(mass, rng.random(size) * mass[-1])
        row, column = np.divmod(cells, density.shape[1]) + rng.random((2, *size))
        places[factors == factor] = column / density.shape[1] + 1j * row / density.shape[0]
    return places


def scanpath(
    start_deg: complex, offered_deg: NDArray[np.complex128], rng: np.random.Generator
) -> NDArray[np.complex128]:
    """Take one place from each row of offers, as far as a saccade favours it: about 6° long, and mostly horizontal.

    This is on purpose not the kernel that the analysis fits.
    """
    path = [start_deg]
    for places, luck in zip(offered_deg, rng.gumbel(size=offered_deg.shape), strict=True):
        lengths = np.abs(steps := places - path[-1]) + 0.01
        path.append(
            places[np.argmax(luck + 0.8 * np.log(lengths) - lengths / 2.6 + 2 * (steps.real / lengths) ** 2)]
        )
    return np.array(path[1:])


class Viewer:
    """Looks at dots, makes saccades to what interests it, and answers.

    It ends a search once it has looked at the target. Of two pictures, it looks ever more at the one it will choose.
    `interests` are by the trial's number and the picture.
    """

    def __init__(self, interests: Mapping[tuple[int, str], Interest], settings: Settings, seed: int) -> None:
        self._interests, self._settings = interests, settings.simulation
        self._ppd = settings.screen.ppd
        self._blinks_per_ms = settings.simulation.blinks_per_minute / 60_000
        self._rng = np.random.default_rng([seed, 0, 1])
        self._skill = self._rng.lognormal(0, settings.simulation.variation)
        self._times_ms = np.zeros(1)
        self._places = np.array([complex(*settings.screen.size) / 3])  # Screen pixels, as x + iy.
        self._blinks_ms: list[tuple[float, float]] = []
        self._decided: tuple[Reply, float] | None = None  # The answer, and when the picture appeared.

    def gaze(self, t_ms: NDArray[np.float64]) -> NDArray[np.complex128]:
        """Return the true gaze in screen pixels, as x + iy. It is NaN during a blink."""
        places = np.interp(t_ms, self._times_ms, self._places)
        for start_ms, end_ms in self._blinks_ms:
            places[(t_ms >= start_ms) & (t_ms < end_ms)] = complex(np.nan, np.nan)
        return places

    def see(self, scene: Scene, time_s: float) -> Reply | None:
        view = scene.subject
        if scene.dot is not None:
            self._plan(time_s * 1000, [complex(*scene.dot)], [0.0])
        if not isinstance(view, PlannedView):
            return None
        if scene.panels:
            reply = self._look_at(view, time_s * 1000)
            self._decided = reply and (reply, time_s)
            return reply
        if self._decided and scene.keys == view.keys:  # The picture has gone before the answer was given.
            (reply, onset_s), self._decided = self._decided, None
            return reply._replace(
                delay_s=max(reply.delay_s - (time_s - onset_s), self._rng.lognormal(-0.7, 0.2))
            )
        level = np.clip(self._rng.normal(self._interests[view.number, view.picture].liking, 0.15), 0, 1)
        return Reply(scene.keys[round(level * (len(scene.keys) - 1))], self._rng.lognormal(0.5, 0.3))

    def _look_at(self, view: PlannedView, now_ms: float) -> Reply | None:
        """Plan the gaze on a stimulus, and return the answer if there is one to give."""
        rng, settings = self._rng, self._settings
        delay_s = settings.answer_s * rng.lognormal(0, 0.3) * (_PATIENCE if view.target else 1)
        shown_ms = 1000 * (view.exposure_s or delay_s)
        choice = self._choose(view)
        fixations_ms = 90 + rng.gamma(3.5, 50, int(shown_ms / 200) + 5)  # More than will fit.
        sides = np.zeros(len(fixations_ms), int)
        if len(view.pictures) == 2:
            left_ms = min(1000 * delay_s, shown_ms) - np.cumsum(fixations_ms + 50) - 100
            chance = 0.5 + (settings.cascade - 0.5) * np.clip(1.25 - left_ms / _CASCADE_MS, 0, 1)
            chosen = view.pictures.index(choice) if choice in view.pictures else rng.integers(2)
            sides = np.where(rng.random(len(sides)) < (chance if choice else 0.5), chosen, 1 - chosen)
        places = self._draw(view, sides)
        arrivals_ms = self._plan(now_ms, places.tolist(), fixations_ms.tolist()) - now_ms
        starts = now_ms + rng.uniform(0, shown_ms, rng.poisson(self._blinks_per_ms * shown_ms))
        self._blinks_ms = [(start, start + rng.uniform(90, 220)) for start in starts]
        if choice is None:
            return None
        place, spot = view.placement, places[0]
        if view.target:
            on_target = near(view.target, *place.to_image(places.real, places.imag), 0)
            if len(hits := np.flatnonzero(on_target & (arrivals_ms < min(shown_ms, 1000 * delay_s)))):
                delay_s, spot = arrivals_ms[hits[0]] / 1000 + rng.lognormal(-1.1, 0.2), places[hits[0]]
            else:
                choice = next((name for name, _ in view.choices if name != view.answer), choice)
        elif choice in view.pictures:
            spot = complex(*centre_of([view.placements[view.pictures.index(choice)]]))
        key = dict(view.choices)[choice]
        return Reply(key, round(float(delay_s), 3), (spot.real, spot.imag) if key == CLICK else None)

    def _choose(self, view: PlannedView) -> str | None:
        """Take the answer that makes the strongest impression: the right one, or the picture that is liked more."""
        if not (names := [name for name, _ in view.choices]):
            return None
        # Between two answers, this much evidence for the right one gives the planted d'.
        right = self._skill * self._settings.d_prime / 2**0.5
        liked = {name: 8 * self._interests[view.number, name].liking for name in view.pictures}
        means = [right * (name == view.answer) if view.answer else liked.get(name, 0) for name in names]
        return names[int(np.argmax(self._rng.normal(means)))]

    def _draw(self, view: PlannedView, sides: NDArray[np.intp]) -> NDArray[np.complex128]:
        """Return the places of fixations on the screen. `sides` says on which of the trial's pictures each falls."""
        places = np.empty((len(sides), _OFFERS), complex)
        for side, (name, place) in enumerate(zip(view.pictures, view.placements, strict=True)):
            shares = offers(self._interests[view.number, name], int(np.sum(sides == side)), self._rng)
            x, y = place.to_screen(shares.real * place.width_px, shares.imag * place.height_px)
            places[sides == side] = x + 1j * y
        return (
            scanpath(complex(*centre_of(view.placements)) / self._ppd, places / self._ppd, self._rng)
            * self._ppd
        )

    def _plan(self, now_ms: float, targets: list[complex], fixations_ms: list[float]) -> NDArray[np.float64]:
        """From now on, look at the targets in turn. Saccades follow the main sequence. Return when each is reached."""
        past = (self._times_ms < now_ms) & (self._times_ms > now_ms - 4 * _PACKET_MS)
        here = complex(np.interp(now_ms, self._times_ms, self._places))
        times, places, arrivals = [*self._times_ms[past], now_ms], [*self._places[past], here], []
        start_ms = now_ms + self._rng.uniform(170, 280)
        for target, fixation_ms in zip(targets, fixations_ms, strict=True):
            saccade_ms = 21 + 2.2 * abs(target - here) / self._ppd
            times += [start_ms + saccade_ms * share for share, _ in _SACCADE_PROFILE]
            places += [here + (target - here) * share for _, share in _SACCADE_PROFILE]
            arrivals.append(start_ms + saccade_ms)
            here, start_ms = target, start_ms + saccade_ms + fixation_ms
        self._times_ms, self._places = np.array(times), np.array(places)
        return np.array(arrivals)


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
