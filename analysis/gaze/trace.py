"""One evenly spaced gaze trace from samples of one or two eyes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazemix.protocols.errors import GazemixError
from gazemix.protocols.quality import average_eyes

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Flags = NDArray[np.bool_]

_PAUSE_MS = 500  # A longer pause in the recording is shortened to this.


@dataclass(frozen=True)
class Trace:
    """Gaze in degrees, one value every `step_ms`, with NaN where it was lost or not recorded.

    `t_ms` is each value's time as the input gave it, or the last such time where no sample was recorded.
    """

    t_ms: Floats
    xy: Floats  # 2 x n
    step_ms: float


def make_trace(t_ms: Floats, eye: NDArray, x: Floats, y: Floats, ppd: float) -> Trace:
    """Average the eyes, mark loss, and fill the places of samples that were never written.

    `eye` tells the eyes apart by any code. Exactly (0, 0), and EyeLink's -32768, count as loss.
    """
    codes = np.unique(eye) if len(eye) and (eye != eye[0]).any() else eye[:1]
    if len(codes) > 2:
        raise GazemixError("The samples name more than two eyes. Use L and R, or leave the column out.")
    rows = [eye == code for code in codes] if len(codes) == 2 else [slice(None)]
    eyes = [(t_ms[own], _in_degrees(x[own], y[own], ppd)) for own in rows]
    t_ms, times, parts, xy = _both_eyes(*eyes) if len(eyes) == 2 else (t_ms, *_clock(t_ms), eyes[0][1])
    del eyes  # An hour of them takes 170 MB.
    if len(times) < 2:
        return Trace(t_ms, xy, 1.0)
    intervals = np.diff(times)
    step_ms = usual_step_ms(intervals)
    steps = np.where(np.diff(parts) > 0, _PAUSE_MS, np.minimum(intervals, _PAUSE_MS)) / step_ms
    if (steps < 1.75).all():
        return Trace(t_ms, xy, step_ms)
    steps = np.where(steps < 1.75, 1, np.rint(steps)).astype(np.intp)
    places = np.concatenate([[0], np.cumsum(steps)])
    source = np.repeat(np.arange(len(times)), np.append(steps, 1))
    spaced = np.full((2, len(source)), np.nan)
    spaced[:, places] = xy
    return Trace(t_ms[source], spaced, step_ms)


def runs(flags: Flags) -> tuple[Indices, Indices]:
    """Return where each run of true values starts, and where it stops (exclusive)."""
    padded = np.zeros(len(flags) + 2, bool)
    padded[1:-1] = flags
    edges = np.flatnonzero(padded[1:] != padded[:-1])
    return edges[::2], edges[1::2]


def bridged(seen: Flags, longest: float) -> Flags:
    """Return `seen` with its inner gaps of up to `longest` samples closed."""
    starts, stops = runs(seen)
    short = starts[1:] - stops[:-1] <= longest
    return seen | paint(stops[:-1][short], starts[1:][short], len(seen))


def paint(starts: Indices, stops: Indices, length: int) -> Flags:
    """Return flags that are true within any of the spans."""
    rises, falls = (np.bincount(np.maximum(ends, 0), minlength=length)[:length] for ends in (starts, stops))
    return (rises - falls).cumsum() > 0


class Means:
    """The mean position over any spans of a trace, leaving out lost samples."""

    def __init__(self, xy: Floats) -> None:
        seen = np.isfinite(xy[0])
        self._sums = np.zeros((3, len(seen) + 1))
        np.cumsum(np.where(seen, xy, 0), axis=1, out=self._sums[:2, 1:])
        np.cumsum(seen, out=self._sums[2, 1:])

    def over(self, starts: Indices, stops: Indices) -> tuple[Floats, Floats]:
        """Return the means (2 x n, NaN for an empty span) and the numbers of samples behind them."""
        totals = self._sums.take(stops, axis=1, mode="clip") - self._sums.take(starts, axis=1, mode="clip")
        with np.errstate(invalid="ignore", divide="ignore"):
            return totals[:2] / totals[2], totals[2]

    def steps(self, width: int, skip: int = 0) -> tuple[Floats, Floats]:
        """Compare the `width` samples before each sample with those from it on, the first `skip` left out.

        Returns the difference of their means, and the factor by which it scales one sample's noise.
        """
        length = self._sums.shape[1] - 1
        ends = self._sums[:, :1].repeat(width, 1), self._sums[:, -1:].repeat(width + skip, 1)
        sums = np.concatenate([ends[0], self._sums, ends[1]], axis=1)  # np.pad costs more than the sums.
        totals = sums[:, width:] - sums[:, :-width]
        with np.errstate(invalid="ignore", divide="ignore"):
            share = 1 / totals[2]
            means = np.where(totals[2] > 0, totals[:2] * share, np.nan)
        later = slice(width + skip, width + skip + length)
        return means[:, later] - means[:, :length], np.sqrt(share[later] + share[:length])


def running_max(values: Floats, width: int) -> Floats:
    """Return the greatest value in each whole window of `width`, or NaN if it holds one."""
    done = 1
    while shift := min(done, width - done):
        values, done = np.maximum(values[shift:], values[:-shift]), done + shift
    return values


def running_median(xy: Floats, half: int) -> Floats:
    """Replace each value by the median of itself and `half` values on either side."""
    before, after = np.arange(half, 0, -1), np.maximum(xy.shape[1] - 2 - np.arange(half), 0)
    padded = np.concatenate([xy.take(before, 1, mode="clip"), xy, xy.take(after, 1)], axis=1)  # Reflected.
    rows = [padded[:, shift : shift + xy.shape[1]] for shift in range(2 * half + 1)]
    # A partial bubble sort of whole rows is several times quicker than sorting each short window.
    for last in range(2 * half, half - 1, -1):
        for i in range(last):
            rows[i], rows[i + 1] = np.minimum(rows[i], rows[i + 1]), np.maximum(rows[i], rows[i + 1])
    return rows[half]


def spread_ties(t_ms: Floats) -> Floats:
    """Space out samples that share a time, as when 2,000 Hz is stamped in whole milliseconds."""
    ties = np.diff(t_ms) == 0
    if not ties.any():
        return t_ms
    firsts = np.flatnonzero(np.append(True, ~ties))
    sizes = np.diff(firsts, append=len(t_ms))
    ticks = abs(np.diff(t_ms[firsts]))
    tick = float(np.median(ticks)) if len(ticks) else 1.0
    room = np.minimum(np.append(ticks, tick), tick)
    return t_ms + (np.arange(len(t_ms)) - np.repeat(firsts, sizes)) * np.repeat(room / sizes, sizes)


def _in_degrees(x: Floats, y: Floats, ppd: float) -> Floats:
    xy = np.stack([x, y]) / ppd
    xy[:, ~((abs(x) < 32767) & (abs(y) < 32767)) | ((x == 0) & (y == 0))] = np.nan
    return xy


def _clock(t_ms: Floats) -> tuple[Floats, NDArray]:
    """Return one eye's times, and a number that rises wherever they start again."""
    back = np.diff(t_ms, prepend=t_ms[:1])
    if np.count_nonzero(back < 0) > max(1, len(t_ms) / 10):
        raise GazemixError("The samples are not in the order of their times. Sort them by time.")
    # A sample that was merely stamped a little late starts nothing new.
    return spread_ties(t_ms), np.cumsum(back < -50, dtype=np.int32)


def usual_step_ms(intervals: Floats) -> float:
    """Return the usual interval. Rounded stamps (3, 3, 4, ...) make the median alone too coarse."""
    some = intervals[:: len(intervals) // 100_003 + 1]
    if not len(some := np.sort(some[some > 0])):
        return 1.0
    usual = some[np.searchsorted(some, 4 * some[len(some) // 4]) // 2]
    return max(0.1, float(some[some < 1.75 * usual].mean()))


def _both_eyes(
    one: tuple[Floats, Floats], other: tuple[Floats, Floats]
) -> tuple[Floats, Floats, NDArray, Floats]:
    """Average two eyes' times and positions. Return the times as given, their `_clock`, and the positions."""
    (t_ms, first), (other_ms, second) = one, other
    if np.array_equal(t_ms, other_ms):
        times, parts = _clock(t_ms)
    else:
        times, parts = (np.concatenate(each) for each in zip(_clock(t_ms), _clock(other_ms), strict=True))
        _, chosen, places = np.unique(parts + 1j * times, return_index=True, return_inverse=True)
        first, second = np.full((2, 2, len(chosen)), np.nan)
        first[:, places[: len(t_ms)]], second[:, places[len(t_ms) :]] = one[1], other[1]
        t_ms, times, parts = np.append(t_ms, other_ms)[chosen], times[chosen], parts[chosen]
    return t_ms, times, parts, average_eyes(times, first, second)
