"""The test that every tracker's adapter must pass, ours and a lab's own."""

from collections.abc import Iterator
from contextlib import closing
from statistics import median
from time import perf_counter, sleep

import numpy as np

from gazemix.experiments.devices.tracking import CalibrationFailed, Eye, Tracker
from gazemix.protocols.samples import SAMPLE, Samples

_FRAME_S = 1 / 60
_RECORDING_S, _GAP_S = 0.6, 0.6
_LATEST_MS, _EARLIEST_MS = 400.0, 20.0  # How long after its date a sample may arrive, and how long before.
_SLOWEST_CALL_S = 0.004
_LONGEST_DOT_S = 20.0
_DOTS = ((0.5, 0.5), (0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9))


def check_tracker(tracker: Tracker, *, calibrate: bool = True) -> list[str]:
    """Put a connected tracker through what a session will ask of it, and say what it does wrong.

    It makes two short recordings. Nobody need sit there, but positions can be judged only if somebody does.

    Parameters
    ----------
    tracker
        The adapter, connected to its device or to a stand-in for it.
    calibrate
        Also run a calibration, and break off another. No dots are shown, so this spoils the one in force.

    Returns
    -------
    list of str
        One sentence for each fault. An adapter conforms if there is none.

    Examples
    --------
    >>> class Mute(Tracker):
    ...     name = "mute"
    ...     def now_ms(self): return perf_counter() * 1000
    ...     def start(self): pass
    ...     def read(self): return np.empty(0, SAMPLE)
    ...     stop = read
    >>> check_tracker(Mute(None), calibrate=False)
    ['It sent under two samples in 0.6 s.']
    """
    lacking = [name for name in ("now_ms", "start", "read", "stop") if _inherited(tracker, name)]
    if not getattr(tracker, "name", ""):
        lacking.append("name")
    if lacking:
        return [f"It lacks {', '.join(lacking)}."]
    faults = list(_recording(tracker))
    if calibrate and not _inherited(tracker, "calibrate"):
        faults += _calibration(tracker)
    sleep(_GAP_S)
    return list(dict.fromkeys([*faults, *_recording(tracker)]))


def _inherited(tracker: Tracker, method: str) -> bool:
    return getattr(type(tracker), method) is getattr(Tracker, method)


def _recording(tracker: Tracker) -> Iterator[str]:
    tracker.start()
    start_s, start_ms = perf_counter(), tracker.now_ms()
    chunks, calls_s, ages_ms = [], [], []
    eyes: list[Eye] = []
    try:
        while perf_counter() - start_s < _RECORDING_S:
            sleep(_FRAME_S)
            before_s = perf_counter()
            chunks.append(tracker.read())
            now_ms = tracker.now_ms()
            eyes += tracker.eyes() or ()
            calls_s.append(perf_counter() - before_s)
            if _well_formed(chunks[-1]) and len(chunks[-1]):
                ages_ms.append(now_ms - chunks[-1]["t_ms"].max())
        pace = (tracker.now_ms() - start_ms) / (perf_counter() - start_s) / 1000
    finally:
        chunks.append(tracker.stop())
    if abs(pace - 1) > 0.2:
        yield "`now_ms` must count milliseconds."
    if median(calls_s) > _SLOWEST_CALL_S:
        yield "`read`, `now_ms` and `eyes` must not wait: they are called between frames."
    if not all(-1 <= value <= 2 for eye in eyes for value in eye):
        yield "`eyes` must give shares of the tracker's space, from 0 to 1."
    if not all(map(_well_formed, chunks)):
        yield "`read` and `stop` must return what `make_samples` does, even when there is no sample."
    elif len(np.unique((samples := np.concatenate(chunks))["t_ms"])) < 2 or not ages_ms:
        yield f"It sent under two samples in {_RECORDING_S:g} s."
    elif not -_EARLIEST_MS <= min(ages_ms) <= _LATEST_MS:
        yield "The samples' times must be on the clock of `now_ms`, in milliseconds."
    else:
        yield from _contents(samples, start_ms)


def _well_formed(samples: object) -> bool:
    return isinstance(samples, np.ndarray) and samples.dtype == SAMPLE and samples.ndim == 1


def _contents(samples: Samples, start_ms: float) -> Iterator[str]:
    if samples["t_ms"].min() < start_ms - _LATEST_MS:
        yield "`start` must drop the samples from before it."
    if not set(samples["eye"]) <= {"L", "R"}:
        yield 'Each sample\'s eye must be "L" or "R".'
    steps = [np.diff(samples["t_ms"][samples["eye"] == eye]) for eye in "LR"]
    if not ((np.diff(samples["t_ms"]) >= 0).all() and (np.concatenate(steps) > 0).all()):
        yield "Each sample must come once, in the order of time."
    places = np.column_stack([samples["x"], samples["y"]])
    seen = places[~np.isnan(places).all(axis=1)]
    if not (np.abs(seen) < 30_000).all() or (seen == 0).all(axis=1).any():
        yield "Lost gaze must be NaN in both x and y, and never 0 or another number."
    elif len(seen) and np.median(np.abs(seen)) < 2:
        yield "Positions must be screen pixels, not shares of the screen."


def _calibration(tracker: Tracker) -> Iterator[str]:
    width, height = tracker.settings.screen.size
    dots = [(x * width, y * height) for x, y in _DOTS]
    with closing(tracker.calibrate(dots)) as broken_off:
        next(broken_off, None)
    shown, calls_s = [], [0.0]
    start_s = before_s = perf_counter()
    try:
        with closing(tracker.calibrate(dots)) as calibration:
            for dot in calibration:
                calls_s.append(perf_counter() - before_s)
                shown.append(tuple(dot))
                if perf_counter() - start_s > _LONGEST_DOT_S * len(dots):
                    yield "`calibrate` must come to an end."
                    return
                sleep(_FRAME_S)
                before_s = perf_counter()
    except CalibrationFailed:
        pass  # As it should, if nobody sits there.
    if set(shown) != set(dots):
        yield "`calibrate` must yield each of the dots that it is given, and no other."
    elif len(shown) < 5 * len(dots) or median(calls_s) > _SLOWEST_CALL_S:
        yield "`calibrate` must not wait, but yield its dot again at every frame."
