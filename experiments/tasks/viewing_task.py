"""The viewing task: a gaze-gated dot and one picture or two, perhaps with a cue, an answer and a rating."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gazemix.experiments.devices.display import Label, Onset, Panel, Point, Scene
from gazemix.experiments.devices.tracking import Recorder
from gazemix.experiments.tasks.gaze_checks import GazeChecks
from gazemix.experiments.tasks.layout import file_size
from gazemix.experiments.tasks.pages import announce, close_session, rate, welcome
from gazemix.experiments.tasks.plugins import Trial, frames_of
from gazemix.experiments.tasks.session import SessionState
from gazemix.experiments.tasks.stage import Showing, Stage
from gazemix.experiments.tasks.viewing_plan import PlannedView, plan_viewing
from gazemix.protocols import quality
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.geometry import Placement, centre_of, near
from gazemix.protocols.records import Exposure, ViewingTrial
from gazemix.protocols.study.material import FREE_VIEWING
from gazemix.protocols.study.words import fill
from gazemix.protocols.text import key
from gazemix.stimuli.pictures import load_picture

FEEDBACK_S = 0.8


def run_viewing(state: SessionState, stage: Stage, recorder: Recorder) -> None:
    """Run the trials that the session's records still lack."""
    task = state.settings.viewing
    assert task is not None
    plan, done = plan_viewing(state), len(state.select(ViewingTrial))
    phases = [view.phase for view in plan]
    if done < len(plan):
        welcome(state, stage, resumed=done > 0)
        stage.say(state.settings.words.viewing)
    checks = GazeChecks(state, stage, recorder)
    for index, view in enumerate(plan[done:], start=done):
        stage.retried(partial(checks.calibrate_if_due, view.number))
        before = plan[index - 1] if index > done else None
        if opens := before is None or before.block_number != view.block_number:
            for page in view.block.instructions:
                stage.say(page)
        paused = announce(state, stage, phases, index, task.break_every)
        opens = opens and view.block_name is not None
        if paused or opens or before is None or before.view.question != view.view.question:
            stage.say(_reminder(state, view))
        trial = stage.retried(_Trial(state, stage, recorder, checks, view).run)
        if view.block.feedback and trial.correct is not None:
            stage.tell(view.block.feedback[not trial.correct], FEEDBACK_S)
    close_session(state, stage)


def _reminder(state: SessionState, planned: PlannedView) -> str:
    """Say what a trial asks for, unless its block's instructions or its cue do."""
    view, words = planned.view, state.settings.words
    if planned.block.instructions or view.cue or view.cue_picture:
        return ""
    if view.question is not None:
        return fill(words.before_rating, question=state.settings.questions[view.question].rate)
    return (view.prompt or "") if view.keys else words.before_free


class _Trial:
    def __init__(
        self, state: SessionState, stage: Stage, recorder: Recorder, checks: GazeChecks, planned: PlannedView
    ) -> None:
        settings = state.settings
        assert settings.viewing is not None
        self.state, self.stage, self.recorder, self.checks = state, stage, recorder, checks
        self.settings, self.task, self.planned, self.view = settings, settings.viewing, planned, planned.view
        self.background = self.task.background
        self.onset_ms = self.offset_ms = 0.0
        self.shown = False
        self.own: Trial | None = None  # What a plug-in's trial type sees.

    def run(self) -> ViewingTrial:
        planned, view = self.planned, self.view
        seen = any(record.trial == planned.number for record in self.state.select(Exposure))
        self.shown = False
        scene, frames = self._stimulus()
        cue = self._cue()
        for each in filter(None, (cue, scene, self._prompt())):
            self.stage.display.prepare(each)
        pictures = [
            (self.state.pictures[n], at) for n, at in zip(planned.pictures, planned.placements, strict=True)
        ]
        abandon = partial(self._close, "abandoned", {})

        def show_cue() -> None:
            if cue:
                self.stage.pause(cue, view.cue_s or self.task.cue_s)

        try:
            with self.checks.on_dot(
                planned.number, centre_of(planned.placements), pictures, abandon, show_cue
            ) as start:
                showing = self._expose(scene, frames)
            loss = round(quality.loss(self.recorder.samples(), self.onset_ms, self.offset_ms), 4)
            answered = self._answer(showing) | self._rating()
        except BaseException:
            if self.shown:
                with suppress(GazemixError):  # The first failure is the one to report.
                    self.state.write(
                        Exposure(type="interrupted", trial=planned.number, picture=planned.picture)
                    )
                    self._close("interrupted", {})
            raise
        paired = len(planned.pictures) == 2
        trial = ViewingTrial(
            trial=planned.number,
            phase=planned.phase,
            block=planned.block_name,
            question=planned.question,
            conditions=view.conditions,
            cue=view.cue,
            cue_picture=view.cue_picture,
            picture=planned.picture,
            placement=planned.placement,
            second=planned.pictures[1] if paired else None,
            second_placement=planned.placements[1] if paired else None,
            target=planned.target,
            plugin=view.plugin,
            measures={str(name): _plain(each) for name, each in self.own.measures.items()}
            if self.own
            else {},
            gaze_file=self.recorder.file_name,
            onset_ms=self.onset_ms,
            offset_ms=self.offset_ms,
            already_seen=seen,
            duration_s=showing.duration_s,
            dropped_frames=showing.dropped_frames,
            loss=loss,
            **start._asdict(),
            **answered,
        )
        self.state.write(trial)
        self._close("finished", answered)
        return trial

    def _panel(self, name: str, placement: Placement) -> Panel:
        path, background = self.state.pictures[name], self.settings.pictures.background
        return Panel(placement, partial(load_picture, path, placement.size, background))

    def _stimulus(self) -> tuple[Scene, Iterator[Scene] | None]:
        """Return the first frame and, for a plug-in's trial type, those that follow."""
        planned, view = self.planned, self.view
        scene = Scene(
            self.background,
            tuple(map(self._panel, planned.pictures, planned.placements)),
            keys=() if view.answer_after else planned.keys,
            subject=planned,
            onset=Onset("stimulus", planned.number),
        )
        if view.plugin is None or not (source := self.state.plugins[view.plugin]).runs_frames:
            return scene, None
        rng, place = np.random.default_rng([self.state.seed, planned.number, 2]), planned.placement
        middle = place.to_image(*centre_of([place]))  # The dot's gate has just found the gaze there.
        self.own = Trial(scene.panels[0].pixels().copy(), view.conditions, place.ppd, rng, gaze=middle)
        frames = frames_of(source, view.plugin, self.own, scene)
        if (first := next(frames, None)) is None:
            raise GazemixError(f"The plug-in {view.plugin} ended before it had yielded a picture.")
        return first, frames

    def _cue(self) -> Scene | None:
        view, screen = self.view, self.settings.screen
        if not (view.cue or view.cue_picture):
            return None
        panels: tuple[Panel, ...] = ()
        words = Label(view.cue or "", y=0.5)
        if view.cue_picture:
            size = screen.fit(file_size(self.state.pictures[view.cue_picture]), (self.task.cue_size_deg,) * 2)
            panels = (self._panel(view.cue_picture, place := screen.place(size)),)
            words = Label(words.text, y=max(0.06, place.top_px / screen.height_px - 0.08), height=0.12)
        return Scene(self.background, panels, (words,), onset=Onset("cue", self.planned.number))

    def _prompt(self) -> Scene | None:
        """Return what is on the screen while an answer is awaited after the picture."""
        if not self.planned.keys:
            return None
        labels, onset = (Label(self.view.prompt or "?", y=0.5),), Onset("question", self.planned.number)
        return Scene(
            self.background, labels=labels, keys=self.planned.keys, subject=self.planned, onset=onset
        )

    def _expose(self, scene: Scene, frames: Iterator[Scene] | None) -> Showing:
        planned, recorder, stage = self.planned, self.recorder, self.stage
        # On the disk first: after a pulled plug, this alone tells that the picture was seen.
        self.state.write(Exposure(type="showing", trial=planned.number, picture=planned.picture))
        self.shown, onset_s = True, 0.0

        def at_onset(flip_s: float) -> None:
            nonlocal onset_s
            onset_s, self.onset_ms = flip_s, recorder.tracker_ms(flip_s)
            recorder.file.onset(self.onset_ms)

        def at_offset(flip_s: float) -> None:
            self.offset_ms = recorder.tracker_ms(flip_s)
            recorder.file.offset(self.offset_ms)

        def each_frame() -> None:
            samples = recorder.drain()
            if self.own:
                self.own.elapsed_s = stage.display.now() - onset_s
                if len(samples):
                    x, y = (float(axis[-1]) for axis in quality.merge_eyes(samples[-2:])[1:])
                    self.own.gaze = None if math.isnan(x) else planned.placement.to_image(x, y)

        showing = stage.present(
            scene,
            exposure_s=planned.exposure_s,
            deadline_s=None if self.view.answer_after else self.view.deadline_s,
            after=self._prompt() if scene.keys else None,
            at_onset=at_onset,
            at_offset=at_offset,
            each_frame=each_frame,
            frames=frames,
        )
        self.checks.record_on(self.offset_ms)
        return showing

    def _answer(self, showing: Showing) -> dict[str, Any]:
        """Return the fields of the trial's record that tell of the answer, asking for it first if it comes after."""
        planned, stage = self.planned, self.stage
        if (prompt := self._prompt()) is None:
            return {}
        if self.view.answer_after:
            asked = stage.retried(partial(stage.present, prompt, deadline_s=self.view.deadline_s))
            since_s = asked.onset_s - showing.onset_s
            showing = replace(asked, rt_s=None if asked.rt_s is None else round(since_s + asked.rt_s, 4))
        response = self._response(showing.key, showing.click)
        click = showing.click and planned.placement.to_image(*showing.click)
        missed = click and planned.target and not near(planned.target, *click, planned.placement.ppd)
        return {
            "response": response,
            "response_s": showing.rt_s,
            "click": showing.click,
            "choices": tuple(name for name, _ in planned.choices),
            "answer": planned.answer,
            "correct": None if planned.answer is None else response == planned.answer and not missed,
        }

    def _response(self, pressed: str | None, click: Point | None) -> str | None:
        planned = self.planned
        given = [name for name, own in planned.choices if own == pressed]
        if click and len(given) == 2:
            return planned.pictures[click[0] > centre_of(planned.placements)[0]]
        return given[0] if given else None

    def _rating(self) -> dict[str, Any]:
        if (name := self.view.question) is None:
            return {}
        onset = Onset("question", self.planned.number)
        picked = rate(self.state, self.stage, self.settings.questions[name], self.planned, onset)
        return {"scale": name, "rating": picked.number, "rt_s": picked.rt_s, "first_rating": picked.first}

    def _close(self, outcome: str, answered: dict[str, Any]) -> None:
        """End the trial in the tracker's file, with its variables."""
        planned = self.planned
        variables = {
            "trial": planned.number,
            "phase": planned.phase,
            "group": self.state.group,
            "picture": planned.picture,
            "question": planned.question or FREE_VIEWING,
            "rating": answered.get("rating"),
        }
        more = {"block": planned.block_name, "second": planned.pictures[1] if planned.view.second else None}
        more |= {name: answered.get(name) for name in ("response", "correct")}
        more |= {f"condition_{key(name)}": value for name, value in self.view.conditions.items()}
        given = {name: value for name, value in more.items() if value is not None}
        self.recorder.file.end_trial(variables | given, outcome)


def _plain(measure: object) -> float | str:
    """Return a plug-in's measure as the log can hold it."""
    finite = isinstance(measure, int | float | np.number | np.bool_) and math.isfinite(measure)
    return float(measure) if finite else str(measure)  # type: ignore[arg-type]
