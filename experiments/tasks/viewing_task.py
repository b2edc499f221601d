"""The viewing task: a gaze-gated dot, one picture for a fixed time, and perhaps a rating."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from gazemix.experiments.devices.display import Label, Panel, Scene, footer
from gazemix.experiments.devices.tracking import Recorder
from gazemix.experiments.tasks.gaze_checks import Gate, calibrate, decide
from gazemix.experiments.tasks.session import SessionState, announce
from gazemix.experiments.tasks.stage import Showing, Stage
from gazemix.experiments.tasks.viewing_plan import PlannedView, plan_viewing
from gazemix.protocols import quality
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.records import Calibration, Exposure, ViewingTrial
from gazemix.protocols.study.words import fill
from gazemix.stimuli.pictures import load_picture

OFFSET_MESSAGE = "picture_offset"
_MARGIN_S = 0.1  # Recorded on either side of a picture, so that the tracker's filters see whole events.


def run_viewing(
    state: SessionState, stage: Stage, recorder: Recorder, viewer_path: Callable[[str], str] = str
) -> None:
    """Run the trials that the session's records still lack.

    `viewer_path` gives the file under which Data Viewer will find a picture.
    """
    settings, task = state.settings, state.settings.viewing
    assert task is not None
    plan, done = plan_viewing(state), len(state.select(ViewingTrial))
    practice = sum(view.phase != "main" for view in plan)
    stage.say(settings.words.resume if done else "")
    stage.say(settings.words.viewing)
    stage.recalibration_wanted = True
    for index in range(done, len(plan)):
        view = plan[index]
        if stage.recalibration_wanted:
            calibrate(state, stage, recorder, view.number)
        paused = announce(stage, state, index, practice, len(plan), task.break_every)
        if paused or index == done or view.question != plan[index - 1].question:
            if view.question is None:
                stage.say(settings.words.before_free)
            else:
                stage.say(fill(settings.words.before_rating, question=settings.questions[view.question].rate))
        _Trial(state, stage, recorder, view, viewer_path(view.picture)).run()


class _Trial:
    def __init__(
        self, state: SessionState, stage: Stage, recorder: Recorder, view: PlannedView, file: str
    ) -> None:
        settings = state.settings
        assert settings.viewing is not None
        self.state, self.stage, self.recorder, self.view, self.file = state, stage, recorder, view, file
        self.settings, self.task, self.tracker = settings, settings.viewing, recorder.tracker
        self.centre = view.placement.to_screen(view.placement.width_px / 2, view.placement.height_px / 2)
        pixels = partial(
            load_picture, state.pictures[view.picture], view.placement.size, settings.pictures.background
        )
        self.scene = Scene(self.task.background, (Panel(view.placement, pixels),), subject=view)
        self.dot_onset_ms = self.onset_ms = self.offset_ms = 0.0
        self.shown = False

    def run(self) -> None:
        view = self.view
        seen = self._already_seen()
        self.stage.display.prepare(self.scene)
        try:
            showing = self._view()
            rating, rt_s = self._rate()
        except BaseException:
            if self.shown:
                with suppress(GazemixError):  # The first failure is the one to report.
                    self.state.write(Exposure(type="interrupted", trial=view.number, picture=view.picture))
                    self._close("interrupted")
            raise
        self.state.write(
            ViewingTrial(
                trial=view.number,
                phase=view.phase,
                picture=view.picture,
                question=view.question,
                placement=view.placement,
                gaze_file=self.recorder.file_name,
                dot_onset_ms=self.dot_onset_ms,
                onset_ms=self.onset_ms,
                offset_ms=self.offset_ms,
                rating=rating,
                rt_s=rt_s,
                already_seen=seen,
                duration_s=showing.duration_s,
                dropped_frames=showing.dropped_frames,
                calibration=len(self.state.select(Calibration)) if self.tracker.tracks_eyes else None,
                loss=round(quality.loss(self.recorder.samples(), self.onset_ms, self.offset_ms), 4),
            )
        )
        self._close("finished", rating)

    def _already_seen(self) -> bool:
        return any(record.trial == self.view.number for record in self.state.select(Exposure))

    def _view(self) -> Showing:
        """Repeat the checks until they pass or are skipped, then show the picture."""
        every, number = self.settings.tracker.drift_check_every, self.view.number
        mouse = not self.tracker.tracks_eyes
        gated = True
        while True:
            if self.stage.recalibration_wanted:
                calibrate(self.state, self.stage, self.recorder, number)
            self.tracker.message(f"TRIALID {number}")
            drifted = (
                gated and every and (number - 1) % every == 0 and not self.tracker.check_drift(self.centre)
            )
            if drifted and decide(self.state, self.stage, number, "drift check") == "recalibrate":
                self.stage.recalibration_wanted = True
            else:
                with self.recorder.recording():
                    if self._dot(gated):
                        return self._expose()
            self._close("abandoned")
            if not self.stage.recalibration_wanted:
                gated = decide(self.state, self.stage, number, "dot", mouse=mouse) == "recalibrate"
                self.stage.recalibration_wanted = gated

    def _dot(self, gated: bool) -> bool:
        """Show the dot. Tell whether the picture may follow."""
        task, stage = self.task, self.stage
        hold_s = max(task.dot_s, _MARGIN_S)
        gate = Gate(self.centre, task.dot_radius_deg * self.settings.screen.ppd, hold_s * 1000)
        ready = False

        def over(elapsed_s: float) -> bool:
            nonlocal ready
            if elapsed_s == 0:
                self.dot_onset_ms = self.recorder.tracker_ms(stage.display.now())
            ready = (gate.feed(self.recorder.drain()) or not gated) and elapsed_s >= hold_s
            return ready or stage.recalibration_wanted or elapsed_s > hold_s + task.dot_timeout_s

        hint = () if self.tracker.tracks_eyes else (footer(self.settings.words.mouse),)
        stage.hold(Scene(task.background, labels=hint, dot=self.centre), over)
        return ready and not stage.recalibration_wanted

    def _expose(self) -> Showing:
        view, recorder = self.view, self.recorder
        # On the disk first: after a pulled plug, this alone tells that the picture was seen.
        self.state.write(Exposure(type="showing", trial=view.number, picture=view.picture))
        self.shown = True

        def at_onset(flip_s: float) -> None:
            self.onset_ms = recorder.tracker_ms(flip_s)
            width, height = view.placement.size
            x, y = view.placement.to_screen(width // 2, height // 2)
            self.tracker.message("picture_onset", self.onset_ms)
            self.tracker.message(f"!V IMGLOAD CENTER {self.file} {x} {y} {width} {height}", self.onset_ms)

        def over(elapsed_s: float) -> bool:
            recorder.drain()
            return elapsed_s >= _MARGIN_S

        showing = self.stage.present(
            self.scene, exposure_s=self.task.exposure_s, at_onset=at_onset, each_frame=recorder.drain
        )
        self.offset_ms = recorder.tracker_ms(showing.offset_s)
        self.tracker.message(OFFSET_MESSAGE, self.offset_ms)
        self.tracker.message("!V CLEAR {} {} {}".format(*self.task.background), self.offset_ms)
        self.stage.hold(self.stage.blank, over)
        return showing

    def _rate(self) -> tuple[int | None, float | None]:
        if self.view.question is None:
            return None, None
        question = self.settings.questions[self.view.question]
        keys = tuple(str(point) for point in range(1, question.points + 1))
        step = max(0.07, 0.36 / (len(keys) - 1))
        places = [0.5 + step * (index - (len(keys) - 1) / 2) for index in range(len(keys))]
        anchor_width = min(0.3, 0.9 * (places[-1] - places[0]))
        labels = (
            Label(question.rate, y=0.3, height=0.3),
            *(Label(key, x, 0.52, 0.07, 0.1, size=1.4) for key, x in zip(keys, places, strict=True)),
            Label(question.low, places[0], 0.62, anchor_width, 0.12, size=0.75),
            Label(question.high, places[-1], 0.62, anchor_width, 0.12, size=0.75),
            footer(self.settings.words.rate),
        )
        showing = self.stage.present(Scene(self.task.background, labels=labels, keys=keys, subject=self.view))
        assert showing.key is not None
        return int(showing.key), showing.rt_s

    def _close(self, outcome: str, rating: int | None = None) -> None:
        """End the trial in the tracker's file, with the variables that Data Viewer shows."""
        view = self.view
        variables = {
            "trial": view.number,
            "phase": view.phase,
            "group": self.state.group,
            "picture": view.picture,
            "question": view.question or "free",
            "rating": rating or ".",
            "outcome": outcome,
        }
        for name, value in variables.items():
            self.tracker.message(f"!V TRIAL_VAR {name} {value}")
        self.tracker.message(f"TRIAL_RESULT {0 if outcome == 'finished' else 1}")
