"""What an EyeLink measured of its own accuracy before each trial."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from gazemix.analysis.gaze.trace import Floats
from gazemix.protocols.records import ViewingTrial

_VALIDATION = re.compile(r"!CAL VALIDATION .*ERROR\s+(\d+\.\d+) avg")
_DRIFT_CHECK = re.compile(r"DRIFTCORRECT .*OFFSET\s+(\d+\.\d+) deg")
_EYES_APART_MS = 50  # Each eye has a message of its own.


def with_checks(trials: Sequence[ViewingTrial], messages: pd.DataFrame) -> Iterator[ViewingTrial]:
    """Give each trial the last validation's mean error, and the offset at a drift check since the last trial."""
    validations, drift_checks = (_figures(messages, pattern) for pattern in (_VALIDATION, _DRIFT_CHECK))
    since_ms = 0.0
    for trial in trials:
        validation, drift = (
            _latest(validations, 0, trial.onset_ms),
            _latest(drift_checks, since_ms, trial.onset_ms),
        )
        yield trial.model_copy(update={"validation_deg": validation, "drift_check_deg": drift})
        since_ms = trial.offset_ms


def _figures(messages: pd.DataFrame, pattern: re.Pattern[str]) -> Floats:
    """Return the times and figures (2 x n) of the messages that match."""
    pairs = zip(messages["t_ms"].tolist(), messages["text"].tolist(), strict=True)
    return (
        np.array([(t_ms, found[1]) for t_ms, text in pairs if (found := pattern.match(text))], float)
        .reshape(-1, 2)
        .T
    )


def _latest(figures: Floats, since_ms: float, until_ms: float) -> float | None:
    t_ms, values = figures[:, (figures[0] >= since_ms) & (figures[0] <= until_ms)]
    return round(float(values[t_ms >= t_ms.max() - _EYES_APART_MS].mean()), 3) if len(t_ms) else None
