"""How well each trial went, once the participant's skill and the amount revealed are taken out."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, ndtri

from gazemix.analysis.bubbles.masks import orthonormal
from gazemix.analysis.bubbles.trials import Trials

Vector = NDArray[np.float64]

_DRIFT_TRIALS = 10  # The pace of a participant drifts over about this many trials.
_SPEED_ODDS = 4.0  # That speed predicts accuracy, before the data are seen.
_USUAL_CORRELATION = 0.12, 0.07  # The mean and standard deviation of their correlation, where it does.
_SPEED_WHEN_WRONG = 0.5  # The speed of a wrong answer says less about what was seen.


@dataclass(frozen=True)
class TrialScores:
    """A value for each trial, of mean 0 and variance 1. `combined` adds speed to accuracy, by `speed_weight`.

    `speed_correlation` is that of speed with accuracy, or None without response times.
    """

    accuracy: Vector
    speed: Vector
    combined: Vector
    speed_weight: float
    speed_correlation: float | None


def score_trials(trials: Trials, visible: NDArray[np.float32], *, use_speed: bool = True) -> TrialScores:
    """Score the trials. Nothing here knows where the bubbles lay, so the permutation test stays exact."""
    amounts = [np.log1p(trials.counts), np.sqrt(visible, dtype=np.float64)]
    basis = orthonormal(np.column_stack([_centred(amount, trials.participant) for amount in amounts]))

    def unexplained(values: Vector) -> Vector:
        values = _centred(values, trials.participant)
        return _unit(values - basis @ (basis.T @ values))

    accuracy = unexplained(trials.correct.astype(np.float64))
    speed = unexplained(_speed(trials)) if use_speed else np.zeros(len(trials))
    if not speed.any():
        return TrialScores(accuracy, speed, accuracy, 0.0, None)
    correlation = float(np.mean(accuracy * speed))
    weight = _speed_weight(correlation, len(trials))
    combined = unexplained(accuracy + weight * speed * np.where(trials.correct, 1, _SPEED_WHEN_WRONG))
    return TrialScores(accuracy, speed, combined if weight else accuracy, weight, correlation)


def _centred(values: Vector, groups: NDArray[np.intp]) -> Vector:
    return values - (np.bincount(groups, values) / np.bincount(groups))[groups]


def _unit(values: Vector) -> Vector:
    return values / spread if (spread := values.std()) > 1e-9 else np.zeros_like(values)


def members(groups: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    """Return the positions of each group's members, in order."""
    order = np.argsort(groups, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(groups[order])) + 1)


def _speed(trials: Trials) -> Vector:
    """Return normal scores of each participant's speed, less their pace in the neighbouring trials."""
    speed = np.zeros(len(trials))
    timed = np.isfinite(trials.rt_s)
    for own in members(trials.participant):
        own = own[timed[own]]
        _, level, ties = np.unique(trials.rt_s[own], return_inverse=True, return_counts=True)
        speed[own] = -ndtri((np.cumsum(ties) - ties / 2)[level] / max(len(own), 1))
    reach = 5 * _DRIFT_TRIALS
    nearness = np.exp(-np.abs(np.arange(-reach, reach + 1)) / _DRIFT_TRIALS)
    nearness[reach] = 0
    for run in members(trials.participant * (trials.block.max() + 1) + trials.block):
        total, count = (np.convolve(values[run], nearness)[reach:-reach] for values in (speed, timed))
        speed[run] -= timed[run] * total / (count + _DRIFT_TRIALS / 2)  # Few neighbours say little.
    return speed


def _speed_weight(correlation: float, trials: int) -> float:
    """Return the probability that speed predicts accuracy, or 0 where the data speak against it."""
    usual, spread = _USUAL_CORRELATION
    variance = spread**2 + 1 / trials
    log_ratio = correlation**2 * trials - (correlation - usual) ** 2 / variance - math.log(variance * trials)
    probability = float(expit(log_ratio / 2 + math.log(_SPEED_ODDS)))
    return probability if correlation > 0 and probability > 0.5 else 0.0
