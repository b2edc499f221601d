"""Gaze quality: loss, offset and precision, defined once for the session, `status` and the report."""

import numpy as np
from numpy.typing import NDArray

from gazemix.protocols.geometry import centre_of
from gazemix.protocols.records import Fixing, ViewingTrial
from gazemix.protocols.samples import Samples

Floats = NDArray[np.float64]
DOT_WINDOW_MS = 300.0  # Before this, the eye may still be on its way to the dot.


def between(samples: Samples, start_ms: float, end_ms: float) -> Samples:
    """Return the samples from `start_ms` up to, but without, `end_ms`."""
    return samples[(samples["t_ms"] >= start_ms) & (samples["t_ms"] < end_ms)]


def merge_eyes(samples: Samples) -> tuple[Floats, Floats, Floats]:
    """Return the distinct times, and the eyes' mean x and y. Where no eye was seen, those are NaN."""
    times, moment = np.unique(samples["t_ms"], return_inverse=True)
    eyes = np.full((2, 2, len(times)), np.nan)
    eyes[(samples["eye"] == "R").astype(int), :, moment] = np.column_stack([samples["x"], samples["y"]])
    x, y = average_eyes(times, *eyes)
    return times, x, y


def average_eyes(t_ms: Floats, first: Floats, second: Floats) -> Floats:
    """Average two eyes (2 x n). Where one is lost, the other is shifted by half their distance, so nothing jumps."""
    mean = (first + second) / 2
    both = np.flatnonzero(np.isfinite(mean[0]))
    alone = np.flatnonzero(np.isnan(first[0]) != np.isnan(second[0]))
    half = np.zeros((2, len(alone)))
    if len(both) and len(alone):
        # The eyes' distance is the median of nearby samples, since those next to a loss are the least sure.
        reach = max(1, round(20 / max(0.1, float(np.median(np.diff(t_ms[:1000]))))))
        near = both.take(np.searchsorted(both, alone)[:, None] + reach * np.arange(-4, 5), mode="clip")
        half = np.median(first[:, near] - second[:, near], axis=2) / 2
    mean[:, alone] = np.fmax(first[:, alone] - half, second[:, alone] + half)
    return mean


def loss(samples: Samples, start_ms: float, end_ms: float) -> float:
    """Return the share of a period without gaze. Samples that never arrived count as lost."""
    times, x, _ = merge_eyes(between(samples, start_ms, end_ms))
    if len(times) < 2:
        return 1.0
    steps = np.diff(times)
    usual = np.median(steps)
    silences = np.append(steps, [times[0] - start_ms + usual, end_ms - times[-1]])
    missing = np.sum(silences[silences > 2.5 * usual] / usual - 1)
    return float((np.isnan(x).sum() + missing) / (len(times) + missing))


def fixing(samples: Samples, target: tuple[float, float], ppd: float) -> Fixing | None:
    """Measure gaze that is meant to rest on `target` (screen pixels). None if too little was seen."""
    _, x, y = merge_eyes(samples)
    points = (np.column_stack([x, y]) - target) / ppd
    steps = np.sum(np.diff(points, axis=0) ** 2, axis=1)
    steps, points = steps[np.isfinite(steps)], points[np.isfinite(x)]
    if len(steps) < 2:
        return None
    return Fixing(
        offset_deg=round(float(np.hypot(*np.median(points, axis=0))), 4),
        precision_rms_deg=round(float(np.sqrt(steps.mean())), 4),
        precision_sd_deg=round(float(np.sqrt(points.var(axis=0, ddof=1).mean())), 4),
    )


def at_dot(samples: Samples, trial: ViewingTrial) -> Fixing | None:
    """Measure gaze on the centre dot, just before the picture. None without a dot or without gaze."""
    if trial.dot_onset_ms is None:
        return None
    start_ms = max(trial.dot_onset_ms, trial.onset_ms - DOT_WINDOW_MS)
    return fixing(
        between(samples, start_ms, trial.onset_ms), centre_of(trial.placements), trial.placement.ppd
    )
