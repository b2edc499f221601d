"""Calibration: seating the participant, the tracker's dots, our own five dots, and a picture of the result."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from statistics import fmean
from typing import Literal

import numpy as np

from gazemix.experiments.devices.display import EYE_COLOURS, Disc, Label, Point, Scene, footer
from gazemix.experiments.devices.tracking import CalibrationFailed, Eye, HostedTracker, Recorder
from gazemix.experiments.tasks.session import SessionState
from gazemix.experiments.tasks.stage import Stage, Stopped
from gazemix.protocols import quality
from gazemix.protocols.records import Calibration, Check, Decision, timestamp
from gazemix.protocols.samples import Samples
from gazemix.protocols.study.words import fill

_CORNERS = ((-1, -1), (1, -1), (1, 1), (-1, 1))
_GRID = ((0, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0))
_DOTS = {
    "HV5": ((0, 0), *_CORNERS),
    "HV9": _GRID,
    "HV13": (*_GRID, *((x / 2, y / 2) for x, y in _CORNERS)),
}
_REACH = 0.4  # From the centre to the outer dots, as a share of the screen or picture.
_TARGET_S, _SETTLING_MS = 1.4, 800.0
_RING_DEG, _SHRINKING_S = 1.2, 0.6
_WELL_SEATED = 0.22  # How far from the middle of the tracker's space the head may be.
_BLINK_S = 0.4
_MOST_SPECKS = 25  # Of one eye at one target, in the picture of the result.
_GOOD, _POOR = (0, 158, 115), (213, 94, 0)


class Calibrator:
    """Takes a participant through calibration, and asks the operator what to do whenever a check fails.

    A rehearsal with the mouse gets the same screens, and the key to go on cuts each of them short.
    """

    def __init__(self, state: SessionState, stage: Stage, recorder: Recorder) -> None:
        self._state, self._stage, self._recorder, self._tracker = state, stage, recorder, recorder.tracker
        settings = state.settings
        self._screen, self._words, self._keys = settings.screen, settings.words, settings.keys
        self._background = stage.blank.background
        self._rehearsal = not self._tracker.tracks_eyes
        self._shortcut = (self._keys.go_on,) if self._rehearsal else ()
        self._hint = (Label(self._words.mouse_dots, y=0.3, height=0.1, size=0.75),) if self._rehearsal else ()

    def run(self, trial: int) -> None:
        """Calibrate and validate until the operator accepts the result, or goes on regardless."""
        while not self._attempt(trial):
            pass
        self._stage.recalibration_wanted = False

    def wants_another(self, trial: int, failed: Check, figures: str = "") -> bool:
        """Tell the participant to wait, and return whether the operator chooses to calibrate again."""
        labels = (Label(self._words.trouble), Label(figures, y=0.72, height=0.16, size=0.75))
        return self._decide(trial, failed, labels)

    def _attempt(self, trial: int) -> bool:
        stage, tracker, message = self._stage, self._tracker, ""
        stage.say(self._words.calibration)
        set_up = (footer(self._words.setup),)
        if isinstance(tracker, HostedTracker):
            # The tracker's set-up draws nothing until it gets its first key.
            stage.flip(Scene(self._background, labels=set_up))
            message = tracker.set_up()
        else:
            if self._rehearsal and self._state.settings.tracker.kind == "eyelink":
                stand_in = (Label(self._words.mouse_setup), *set_up)
                stage.present(Scene(self._background, labels=stand_in, keys=(*self._shortcut, "escape")))
            with self._recorder.recording():
                stage.play(self._seating())
            try:
                self._show_dots()
            except CalibrationFailed as failure:
                if self.wants_another(trial, "calibration", message := str(failure)):
                    return False
        stage.say(self._words.validation)
        gaze = self._validate()
        self._state.write(result := self._judge(gaze, message))
        if result.passed and isinstance(tracker, HostedTracker):  # The operator has accepted it on the host.
            return True
        labels, discs = self._picture(result, gaze)
        if not result.passed:
            return not self._decide(trial, "validation", labels, discs)
        keys = (self._keys.go_on, self._keys.recalibrate)
        scene = Scene(self._background, labels=(*labels, footer(self._words.accept)), keys=keys, discs=discs)
        return self._choice(scene) == self._keys.go_on

    def _decide(
        self, trial: int, failed: Check, labels: tuple[Label, ...], discs: tuple[Disc, ...] = ()
    ) -> bool:
        """Log the operator's choice, and tell whether it is to calibrate again. Quitting raises `Stopped`."""
        keys = (self._keys.skip, self._keys.recalibrate, *self._shortcut)
        scene = Scene(self._background, labels=(*labels, footer(self._words.choices)), keys=keys, discs=discs)
        choice: Literal["recalibrate", "skip", "quit"] = "quit"
        try:
            choice = "recalibrate" if self._choice(scene) == self._keys.recalibrate else "skip"
        except Stopped:
            self._state.write(Decision(trial=trial, failed=failed, choice=choice))
            raise
        self._state.write(Decision(trial=trial, failed=failed, choice=choice))
        return choice == "recalibrate"

    def _choice(self, scene: Scene) -> str | None:
        """The stop key asks first, and the choice is offered again if it was not meant."""
        return self._stage.retried(lambda: self._stage.present(scene)).key

    def _seating(self) -> Iterator[Scene]:
        """Mirror the eyes until the key to go on is pressed. A blink changes nothing."""
        shown: tuple[Eye, ...] = ()
        scene, seen_s = self._mirror(shown), -math.inf
        while (eyes := self._tracker.eyes()) is not None:
            self._recorder.drain()
            now_s = self._stage.display.now()
            if len(eyes) >= len(shown) or now_s - seen_s > _BLINK_S:
                seen_s = now_s
                if tuple(eyes) != shown:
                    scene = self._mirror(shown := tuple(eyes))
            yield scene

    def _mirror(self, eyes: Sequence[Eye]) -> Scene:
        """Draw the head as a ring that should cover a fixed one. It grows as the head comes nearer."""
        words, (width, height) = self._words, self._screen.size
        box_px, radius_px = 0.5 * height, 0.16 * height

        def place(x: float, y: float) -> Point:
            return width / 2 + (x - 0.5) * box_px, height / 2 + (y - 0.5) * box_px

        discs, hint = [Disc(place(0.5, 0.5), radius_px, filled=False)], words.no_eyes
        if eyes:
            x, y, distance = np.clip(np.mean(eyes, axis=0), 0, 1).tolist()
            hints = (
                (words.come_closer, distance - 0.5 > _WELL_SEATED),
                (words.move_back, 0.5 - distance > _WELL_SEATED),
                (words.one_eye, len(eyes) == 1),
                (words.move_to_middle, math.dist((x, y), (0.5, 0.5)) > _WELL_SEATED),
            )
            hint = next((text for text, due in hints if due), words.well_seated)
            colour, size = _POOR if any(due for _, due in hints) else _GOOD, 1.4 - 0.8 * distance
            discs.append(Disc(place(x, y), radius_px * size, colour, filled=False))
            discs += [Disc(place(eye.x, eye.y), 0.12 * radius_px * size, colour) for eye in eyes]
        labels = (
            Label(words.seating, y=0.08, height=0.12),
            Label(hint, y=0.82, height=0.06),
            footer(words.go_on),
        )
        return Scene(self._background, labels=labels, keys=(self._keys.go_on,), discs=tuple(discs))

    def _show_dots(self) -> None:
        size = self._screen.size
        dots = self._spread(_DOTS[self._state.settings.tracker.calibration], size)
        with closing(self._tracker.calibrate(dots)) as shown:
            self._stage.play(self._drawn(shown))

    def _spread(self, layout: Sequence[Point], size: Sequence[float]) -> list[Point]:
        width, height = self._screen.size
        return [(width / 2 + x * _REACH * size[0], height / 2 + y * _REACH * size[1]) for x, y in layout]

    def _drawn(self, dots: Iterator[Point]) -> Iterator[Scene]:
        """A ring closes in on each new dot, and draws the eye to its middle."""
        now, scene, since_s = self._stage.display.now, self._stage.blank, 0.0
        for dot in dots:
            if moved := dot != scene.dot:
                since_s = now()
            if moved or scene.discs:
                radius_px = _RING_DEG * self._screen.ppd * (1 - (now() - since_s) / _SHRINKING_S)
                ring = (Disc(dot, radius_px, filled=False),) if radius_px > 0 else ()
                scene = Scene(self._background, labels=self._hint, dot=dot, keys=self._shortcut, discs=ring)
            yield scene

    def _validate(self) -> list[tuple[Point, Samples, float]]:
        """Show the centre and four dots towards the pictures' corners. Return each with its gaze and its loss."""
        stage, recorder, task = self._stage, self._recorder, self._state.settings.viewing
        assert task is not None
        size = np.minimum(self._screen.size, [self._screen.extent_px(deg) for deg in task.size_deg]).tolist()
        periods = dict.fromkeys(self._spread(_DOTS["HV5"], size), (0.0, 0.0))

        def scenes() -> Iterator[Scene]:
            for dot in periods:
                scene = Scene(self._background, labels=self._hint, dot=dot, keys=self._shortcut)
                start_ms = self._tracker.now_ms()
                while (now_ms := self._tracker.now_ms()) < start_ms + _TARGET_S * 1000:
                    yield scene
                    recorder.drain()
                periods[dot] = (start_ms + _SETTLING_MS, now_ms)
            while not recorder.has_reached(now_ms):
                yield scene

        recorder.file.begin_validation()
        with recorder.recording():
            stage.play(scenes())
        samples = recorder.samples()
        return [
            (dot, quality.between(samples, *period), quality.loss(samples, *period))
            for dot, period in periods.items()
        ]

    def _judge(self, gaze: list[tuple[Point, Samples, float]], message: str) -> Calibration:
        limits = self._state.settings.tracker
        targets = [quality.fixing(samples, dot, self._screen.ppd) for dot, samples, _ in gaze]
        errors = [target.offset_deg for target in targets if target is not None]
        whole = len(errors) == len(targets)
        return Calibration(
            number=len(self._state.select(Calibration)) + 1,
            time=timestamp(),
            targets=tuple(targets),
            mean_error_deg=round(fmean(errors), 4) if whole else None,
            max_error_deg=max(errors) if whole else None,
            loss=round(fmean(loss for *_, loss in gaze), 4),
            passed=whole and fmean(errors) <= limits.mean_error_deg and max(errors) <= limits.max_error_deg,
            tracker_message=message,
        )

    def _picture(
        self, result: Calibration, gaze: list[tuple[Point, Samples, float]]
    ) -> tuple[tuple[Label, ...], tuple[Disc, ...]]:
        """Draw each target with its limit as a ring, its error, and each eye's gaze as specks.

        The targets are drawn well apart and the rings at one size, however small the pictures and the limit are.
        """
        limits, screen, words = self._state.settings.tracker, self._screen, self._words
        radius_px = 0.07 * screen.height_px
        zoom = radius_px / (limits.max_error_deg * screen.ppd)
        places = self._spread(_DOTS["HV5"], (0.8 * screen.width_px, 0.7 * screen.height_px))
        figures = fill(
            words.accuracy,
            mean=_degrees(result.mean_error_deg),
            worst=_degrees(result.max_error_deg),
            mean_limit=_degrees(limits.mean_error_deg),
            worst_limit=_degrees(limits.max_error_deg),
        )
        labels = [
            Label(words.calibrated if result.passed else words.trouble, y=0.35, width=0.5, height=0.12),
            Label(figures, y=0.65, width=0.5, height=0.12, size=0.75),
        ]
        discs = []
        for (dot, samples, _), target, (x, y) in zip(gaze, result.targets, places, strict=True):
            good = target is not None and target.offset_deg <= limits.max_error_deg
            discs += [Disc((x, y), radius_px, _GOOD if good else _POOR, False), Disc((x, y), radius_px / 15)]
            text, beside = _degrees(target.offset_deg if target else None), (x + radius_px) / screen.width_px
            labels.append(Label(text, beside + 0.025, y / screen.height_px, 0.05, 0.05, size=0.75))
            for eye, colour in EYE_COLOURS.items():
                seen = samples[(samples["eye"] == eye) & np.isfinite(samples["x"])]
                for across, down in seen[:: len(seen) // _MOST_SPECKS + 1][["x", "y"]].tolist():
                    speck = (x + zoom * (across - dot[0]), y + zoom * (down - dot[1]))
                    discs.append(Disc(speck, radius_px / 25, colour))
        return tuple(labels), tuple(discs)


def _degrees(value: float | None) -> str:
    return "?" if value is None else f"{value:.1f}°"
