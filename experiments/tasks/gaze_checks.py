"""Make sure of the gaze before a picture is shown: validation, the dot's gate, and the operator's say."""

import math
from statistics import fmean
from typing import Literal

import numpy as np

from gazemix.experiments.devices.display import Label, Point, Scene, footer
from gazemix.experiments.devices.tracking import Recorder
from gazemix.experiments.tasks.session import SessionState
from gazemix.experiments.tasks.stage import Stage, Stopped
from gazemix.protocols import quality
from gazemix.protocols.records import Calibration, Decision, timestamp
from gazemix.protocols.samples import Samples

_TARGETS = ((0, 0), (-1, -1), (1, -1), (1, 1), (-1, 1))
_TARGET_S, _SETTLING_MS = 1.4, 800.0
_FORGIVEN_MS = 100.0


class Gate:
    """Opens once gaze has stayed near a target. A blink, or as long spent elsewhere, starts the count again."""

    def __init__(self, target: Point, radius_px: float, hold_ms: float) -> None:
        self._target = target
        self._radius_px = radius_px
        self._hold_ms = hold_ms
        self._since_ms = self._near_ms = self._previous_ms = -np.inf
        self._away_ms = 0.0

    def feed(self, samples: Samples) -> bool:
        """Take new samples, and tell whether the gate is open at the last of them."""
        if not len(samples):
            return False
        near = False
        for t_ms, x, y in np.column_stack(quality.merge_eyes(samples)).tolist():
            distance_px = math.dist((x, y), self._target)
            if near := distance_px <= self._radius_px:
                if max(t_ms - self._near_ms, self._away_ms) > _FORGIVEN_MS:
                    self._since_ms, self._away_ms = t_ms, 0.0
                self._near_ms = t_ms
            elif not math.isnan(distance_px):
                self._away_ms += t_ms - self._previous_ms
            self._previous_ms = t_ms
        return near and self._near_ms - self._since_ms >= self._hold_ms


def calibrate(state: SessionState, stage: Stage, recorder: Recorder, trial: int) -> None:
    """Calibrate and validate until the limits are met or the operator goes on regardless."""
    words = state.settings.words
    while recorder.tracker.tracks_eyes:
        stage.say(words.calibration)
        # The tracker's set-up draws nothing until it gets its first key.
        stage.flip(Scene(stage.blank.background, labels=(footer(words.setup),)))
        message = recorder.tracker.calibrate()
        stage.say(words.validation)
        result = _validate(state, stage, recorder, message)
        state.write(result)
        errors = "  ".join("?" if each is None else f"{each.offset_deg:.1f}°" for each in result.targets)
        if result.passed or decide(state, stage, trial, "validation", errors) == "skip":
            break
    stage.recalibration_wanted = False


def decide(
    state: SessionState,
    stage: Stage,
    trial: int,
    failed: Literal["validation", "drift check", "dot"],
    figures: str = "",
    *,
    mouse: bool = False,
) -> Literal["recalibrate", "skip"]:
    """Ask the operator what to do about a failed check, and log the choice. Quitting raises `Stopped`."""
    words, keys = state.settings.words, state.settings.keys
    labels = (
        Label(words.mouse if mouse else words.trouble),
        Label(figures, y=0.8, height=0.08, size=0.75),
        footer(words.go_on if mouse else words.choices),
    )
    choices = (keys.skip, keys.recalibrate, *([keys.go_on] if mouse else []))
    try:
        key = stage.present(Scene(stage.blank.background, labels=labels, keys=choices)).key
    except Stopped:
        state.write(Decision(trial=trial, failed=failed, choice="quit"))
        raise
    choice: Literal["recalibrate", "skip"] = "recalibrate" if key == keys.recalibrate else "skip"
    state.write(Decision(trial=trial, failed=failed, choice=choice))
    return choice


def _validate(state: SessionState, stage: Stage, recorder: Recorder, message: str) -> Calibration:
    """Show the centre and four dots towards the pictures' corners, and measure the gaze on each."""
    screen, limits, task = state.settings.screen, state.settings.tracker, state.settings.viewing
    assert task is not None
    reach = [
        0.4 * min(side, screen.extent_px(deg)) for side, deg in zip(screen.size, task.size_deg, strict=True)
    ]

    def over(elapsed_s: float) -> bool:
        recorder.drain()
        return elapsed_s >= _TARGET_S

    periods = []
    recorder.tracker.message("VALIDATION_BY_GAZEMIX")
    with recorder.recording():
        for across, down in _TARGETS:
            dot = (screen.width_px / 2 + across * reach[0], screen.height_px / 2 + down * reach[1])
            start_ms = recorder.tracker.now_ms() + _SETTLING_MS
            stage.hold(Scene(stage.blank.background, dot=dot), over)
            periods.append((dot, start_ms, recorder.tracker.now_ms()))
    samples = recorder.samples()
    targets = [quality.fixing(quality.between(samples, *period), dot, screen.ppd) for dot, *period in periods]
    errors = [target.offset_deg for target in targets if target is not None]
    whole = len(errors) == len(targets)
    return Calibration(
        number=len(state.select(Calibration)) + 1,
        time=timestamp(),
        targets=tuple(targets),
        mean_error_deg=round(fmean(errors), 4) if whole else None,
        max_error_deg=max(errors) if whole else None,
        loss=round(fmean(quality.loss(samples, *period) for _, *period in periods), 4),
        passed=whole and fmean(errors) <= limits.mean_error_deg and max(errors) <= limits.max_error_deg,
        tracker_message=message,
    )
