"""The viewing task: a gaze-gated dot, one picture for a fixed time, and perhaps a rating."""

from contextlib import suppress
from functools import partial

from gazemix.experiments.devices.display import Label, Onset, Panel, Scene, footer
from gazemix.experiments.devices.tracking import Recorder
from gazemix.experiments.tasks.gaze_checks import GazeChecks
from gazemix.experiments.tasks.session import SessionState, announce
from gazemix.experiments.tasks.stage import Showing, Stage
from gazemix.experiments.tasks.viewing_plan import PlannedView, plan_viewing
from gazemix.protocols import quality
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.records import Exposure, ViewingTrial
from gazemix.protocols.study.words import fill
from gazemix.stimuli.pictures import load_picture


def run_viewing(state: SessionState, stage: Stage, recorder: Recorder) -> None:
    """Run the trials that the session's records still lack."""
    settings, task = state.settings, state.settings.viewing
    assert task is not None
    plan, done = plan_viewing(state), len(state.select(ViewingTrial))
    practice = sum(view.phase != "main" for view in plan)
    stage.say(settings.words.resume if done else "")
    stage.say(settings.words.viewing)
    checks = GazeChecks(state, stage, recorder)
    for index in range(done, len(plan)):
        view = plan[index]
        checks.calibrate_if_due(view.number)
        paused = announce(stage, state, index, practice, len(plan), task.break_every)
        if paused or index == done or view.question != plan[index - 1].question:
            if view.question is None:
                stage.say(settings.words.before_free)
            else:
                stage.say(fill(settings.words.before_rating, question=settings.questions[view.question].rate))
        _Trial(state, stage, recorder, checks, view).run()


class _Trial:
    def __init__(
        self, state: SessionState, stage: Stage, recorder: Recorder, checks: GazeChecks, view: PlannedView
    ) -> None:
        settings = state.settings
        assert settings.viewing is not None
        self.state, self.stage, self.recorder, self.checks, self.view = state, stage, recorder, checks, view
        self.settings, self.task = settings, settings.viewing
        self.centre = view.placement.to_screen(view.placement.width_px / 2, view.placement.height_px / 2)
        pixels = partial(
            load_picture, state.pictures[view.picture], view.placement.size, settings.pictures.background
        )
        self.scene = Scene(
            self.task.background,
            (Panel(view.placement, pixels),),
            subject=view,
            onset=Onset("stimulus", view.number),
        )
        self.onset_ms = self.offset_ms = 0.0
        self.shown = False

    def run(self) -> None:
        view = self.view
        seen = self._already_seen()
        self.stage.display.prepare(self.scene)
        try:
            pictures = [(self.state.pictures[view.picture], view.placement)]
            with self.checks.on_dot(
                view.number, self.centre, pictures, partial(self._close, "abandoned")
            ) as start:
                showing = self._expose()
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
                onset_ms=self.onset_ms,
                offset_ms=self.offset_ms,
                rating=rating,
                rt_s=rt_s,
                already_seen=seen,
                duration_s=showing.duration_s,
                dropped_frames=showing.dropped_frames,
                **start._asdict(),
                loss=round(quality.loss(self.recorder.samples(), self.onset_ms, self.offset_ms), 4),
            )
        )
        self._close("finished", rating)

    def _already_seen(self) -> bool:
        return any(record.trial == self.view.number for record in self.state.select(Exposure))

    def _expose(self) -> Showing:
        view, recorder = self.view, self.recorder
        # On the disk first: after a pulled plug, this alone tells that the picture was seen.
        self.state.write(Exposure(type="showing", trial=view.number, picture=view.picture))
        self.shown = True

        def at_onset(flip_s: float) -> None:
            self.onset_ms = recorder.tracker_ms(flip_s)
            recorder.file.onset(self.onset_ms)

        showing = self.stage.present(
            self.scene, exposure_s=self.task.exposure_s, at_onset=at_onset, each_frame=recorder.drain
        )
        self.offset_ms = recorder.tracker_ms(showing.offset_s)
        recorder.file.offset(self.offset_ms)
        self.checks.record_on(self.offset_ms)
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
        onset = Onset("question", self.view.number)
        showing = self.stage.present(
            Scene(self.task.background, labels=labels, keys=keys, subject=self.view, onset=onset)
        )
        assert showing.key is not None
        return int(showing.key), showing.rt_s

    def _close(self, outcome: str, rating: int | None = None) -> None:
        """End the trial in the tracker's file, with its variables."""
        view = self.view
        variables = {
            "trial": view.number,
            "phase": view.phase,
            "group": self.state.group,
            "picture": view.picture,
            "question": view.question or "free",
            "rating": rating,
        }
        self.recorder.file.end_trial(variables, outcome)
