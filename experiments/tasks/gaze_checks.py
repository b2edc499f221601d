"""Make sure of the gaze before a picture is shown: a calibration if one is due, the drift check and the dot."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazemix.experiments.devices.display import Onset, Point, Scene, footer
from gazemix.experiments.devices.tracking import HostedTracker, Recorder
from gazemix.experiments.tasks.calibration import Calibrator
from gazemix.experiments.tasks.session import SessionState
from gazemix.experiments.tasks.stage import Stage
from gazemix.protocols import quality
from gazemix.protocols.geometry import Placement
from gazemix.protocols.records import Calibration, Check
from gazemix.protocols.samples import Samples

_MARGIN_S = 0.1  # Recorded on either side of a picture, so that the tracker's filters see whole events.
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


class Start(NamedTuple):
    """How a trial began. These are fields of its record."""

    dot_onset_ms: float
    calibration: int  # The number of the calibration in force.
    dot_offset_deg: float | None


class GazeChecks:
    """All that stands between a session's trials and their tracker. A run begins with a calibration."""

    def __init__(self, state: SessionState, stage: Stage, recorder: Recorder) -> None:
        self._state, self._stage, self._recorder, self._tracker = state, stage, recorder, recorder.tracker
        self._calibrator = Calibrator(state, stage, recorder)
        self._trouble_to_rehearse = not self._tracker.tracks_eyes
        stage.recalibration_wanted = True

    def calibrate_if_due(self, trial: int) -> None:
        while self._stage.recalibration_wanted:
            self._calibrator.run(trial)
            if self._trouble_to_rehearse:
                self._trouble_to_rehearse = False
                self._ask(trial, "drift check", self._state.settings.words.mouse_trouble)

    @contextmanager
    def on_dot(
        self,
        trial: int,
        dot: Point,
        pictures: Sequence[tuple[Path, Placement]],
        abandon: Callable[[], None],
        cue: Callable[[], None],
    ) -> Iterator[Start]:
        """Repeat the checks until they pass or are skipped, then run the block while the dot's recording goes on.

        `abandon` ends an attempt that came to nothing, in the tracker's own file. `cue` comes just before the dot.
        """
        every, tracker, stage = self._state.settings.tracker.drift_check_every, self._tracker, self._stage
        checking = True
        while True:
            self.calibrate_if_due(trial)
            self._recorder.file.begin_trial(trial, pictures)
            drift_due = checking and every > 0 and (trial - 1) % every == 0
            if drift_due and isinstance(tracker, HostedTracker):
                drift_due = False
                if not tracker.check_drift(dot) and self._ask(trial, "drift check"):
                    abandon()
                    continue
            cue()
            with self._recorder.recording():
                ready, onset_ms, offset_deg = self._dot(trial, dot, checking, drift_due)
                if ready:
                    yield Start(onset_ms, len(self._state.select(Calibration)), offset_deg)
                    return
            abandon()
            if not stage.recalibration_wanted:
                figures = "" if offset_deg is None else f"{offset_deg:.1f}°"
                hint = "" if tracker.tracks_eyes else f"\n{self._state.settings.words.mouse}"
                checking = self._ask(trial, "drift check" if drift_due and figures else "dot", figures + hint)

    def record_on(self, offset_ms: float) -> None:
        """Keep recording over a blank screen, until the samples from just after a picture's end have come."""
        self._stage.hold(
            self._stage.blank,
            lambda elapsed_s: (
                self._recorder.has_reached(offset_ms + _MARGIN_S * 500) and elapsed_s >= _MARGIN_S
            ),
        )

    def _ask(self, trial: int, failed: Check, figures: str = "") -> bool:
        self._stage.recalibration_wanted = self._calibrator.wants_another(trial, failed, figures)
        return self._stage.recalibration_wanted

    def _dot(self, trial: int, dot: Point, gated: bool, drift_due: bool) -> tuple[bool, float, float | None]:
        """Show the dot. Return whether the picture may follow, the dot's onset, and the gaze's offset."""
        settings, stage, recorder = self._state.settings, self._stage, self._recorder
        task, ppd = settings.viewing, settings.screen.ppd
        assert task is not None
        hold_s = max(task.dot_s, _MARGIN_S)
        gate = Gate(dot, task.dot_radius_deg * ppd, hold_s * 1000)
        ready, onset_ms, offset_deg = False, 0.0, None

        def offset() -> float | None:
            fixing = quality.fixing(recorder.samples(min(quality.DOT_WINDOW_MS, hold_s * 1000)), dot, ppd)
            return None if fixing is None else fixing.offset_deg

        def over(elapsed_s: float) -> bool:
            nonlocal ready, onset_ms, offset_deg
            if elapsed_s == 0:
                onset_ms = recorder.tracker_ms(stage.display.now())
            ready = (gate.feed(recorder.drain()) or not gated) and elapsed_s >= hold_s
            timed_out = elapsed_s > hold_s + task.dot_timeout_s
            if ready or timed_out:
                offset_deg = offset()
            if ready and drift_due:  # The dot stays, so that the participant may look at it more exactly.
                ready = offset_deg is not None and offset_deg <= settings.tracker.max_error_deg
            return ready or timed_out or stage.recalibration_wanted

        hint = () if self._tracker.tracks_eyes else (footer(settings.words.mouse),)
        stage.hold(Scene(stage.blank.background, labels=hint, dot=dot, onset=Onset("dot", trial)), over)
        return ready and not stage.recalibration_wanted, onset_ms, offset_deg
