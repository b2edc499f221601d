"""The staircase on bubble count. Its state follows from the answers alone, so a resumed session rebuilds it."""

import math
from abc import ABC, abstractmethod
from typing import Literal

import numpy as np

from gazemix.protocols.study.bubbles import Staircase

_NO_BUBBLES = 0.4  # A count that rounds to 0 and still has a logarithm.


class Rule(ABC):
    """A level, log10 of the count, that stays within the limits."""

    def __init__(self, settings: Staircase) -> None:
        self._settings = settings
        self._level = math.log10(settings.start)
        self._lowest, self._highest = (
            math.log10(max(settings.minimum, _NO_BUBBLES)),
            math.log10(settings.maximum),
        )

    @property
    def count(self) -> int:
        return round(10**self._level)

    @property
    def limit(self) -> Literal["floor", "ceiling"] | None:
        """The limit that the count stands at, if any. The target may then be out of reach."""
        if self.count == self._settings.maximum:
            return "ceiling"
        return "floor" if self.count == self._settings.minimum else None

    def update(self, correct: bool) -> None:
        self._level = min(self._highest, max(self._lowest, self._next_level(correct)))

    @abstractmethod
    def _next_level(self, correct: bool) -> float: ...


class UpDown(Rule):
    """Weighted up/down (Kaernbach, 1991): the steps balance at the target."""

    def _next_level(self, correct: bool) -> float:
        step, target = self._settings.step, self._settings.target
        return self._level + (-step if correct else step * target / (1 - target))


class Quest(Rule):
    """QUEST (Watson & Pelli, 1983), with a threshold that may drift: plain QUEST falls behind a learner."""

    _PRIOR_SD = 0.4
    _DRIFT_SD = 0.03  # In each trial. It is also the spacing of the thresholds that are considered.
    _SLOPE = 1.3  # Of a Weibull curve, where sensitivity grows in proportion to the count.
    _LAPSES = 0.02

    def __init__(self, settings: Staircase, chance: float) -> None:
        super().__init__(settings)
        self._chance = chance
        self._thresholds = np.arange(self._lowest - 0.3, self._highest + 0.3, self._DRIFT_SD)
        self._belief = np.exp(-0.5 * ((self._thresholds - self._level) / self._PRIOR_SD) ** 2)

    def _next_level(self, correct: bool) -> float:
        span = 1 - self._LAPSES - self._chance
        missed_at_threshold = 1 - (self._settings.target - self._chance) / span
        strength = (max(self.count, _NO_BUBBLES) / 10**self._thresholds) ** self._SLOPE
        right = self._chance + span * (1 - missed_at_threshold**strength)
        belief = np.convolve(self._belief * (right if correct else 1 - right), [0.5, 0, 0.5], "same")
        self._belief = belief / belief.sum()
        return float(self._belief @ self._thresholds)


def new_staircase(settings: Staircase, answers: int = 2) -> Rule:
    """Start the rule that the settings name, for a task with so many possible answers."""
    return Quest(settings, 1 / answers) if settings.rule == "quest" else UpDown(settings)
