"""The Bubbles task: a choice between two pictures behind one random mask, or the category of one picture."""

from collections.abc import Callable
from functools import partial

from gazemix.experiments.devices.display import Label, Onset, Panel, Scene
from gazemix.experiments.tasks.bubbles_plan import plan_bubbles
from gazemix.experiments.tasks.bubbles_stimulus import Stimulus, painter, scatter_bubbles
from gazemix.experiments.tasks.pages import announce, close_session, welcome
from gazemix.experiments.tasks.session import SessionState
from gazemix.experiments.tasks.stage import Stage
from gazemix.experiments.tasks.staircase import Rule, new_staircase
from gazemix.protocols.records import BubblesTrial, is_too_fast
from gazemix.protocols.study.bubbles import Bubbles
from gazemix.protocols.study.words import fill
from gazemix.stimuli.pictures import Picture


def run_bubbles(state: SessionState, stage: Stage) -> None:
    """Run the trials that the session's records still lack."""
    task = state.settings.bubbles
    assert task is not None
    plan, done, paint = plan_bubbles(state), state.select(BubblesTrial), painter(state)
    phases = [planned.phase for planned in plan]
    opening = len(plan) - phases.count("main")
    answers = {planned.condition: len(planned.choices) for planned in plan}
    staircases = {condition: new_staircase(task.staircase, count) for condition, count in answers.items()}

    if len(done) < len(plan):
        welcome(state, stage, resumed=bool(done))
        _instruct(state, stage, task)
    for index, planned in enumerate(plan):
        staircase = staircases[planned.condition]
        if index < len(done):
            trial = done[index]
        else:
            announce(state, stage, phases, index, task.break_every)
            stage.say(task.words.unmasked if index == 0 and planned.phase == "unmasked" else "")
            stimulus = scatter_bubbles(state, index + 1, planned, staircase.count)
            block = 0 if index < opening else (index - opening) // task.break_every + 1
            trial = stage.retried(partial(_run_trial, state, stage, stimulus, paint, staircase, block))
            state.write(trial)
            stage.tell(_feedback(task, trial), task.feedback_s)
        if trial.phase == "main" and not trial.ignored:
            staircase.update(trial.correct)
    close_session(state, stage)


def _instruct(state: SessionState, stage: Stage, task: Bubbles) -> None:
    for text, single in ((state.settings.words.bubbles, False), (task.words.single, True)):
        questions = dict.fromkeys(
            state.settings.questions[condition.question].compare
            for condition in task.groups[state.group]
            if bool(task.set_of(condition.pair)) == single
        )
        stage.say(fill(text, question="\n".join(questions)) if questions else "")


def _feedback(task: Bubbles, trial: BubblesTrial) -> str:
    if trial.response is None:
        return task.words.late
    if not task.feedback or trial.phase == "unmasked":  # Those ask for the participant's own opinion.
        return ""
    return task.words.right if trial.correct else task.words.wrong


def _run_trial(
    state: SessionState,
    stage: Stage,
    stimulus: Stimulus,
    paint: Callable[[Stimulus, str], Picture],
    staircase: Rule,
    block: int,
) -> BubblesTrial:
    settings, task, planned = state.settings, state.settings.bubbles, stimulus.planned
    assert task is not None
    screen, background, masked = settings.screen, settings.pictures.background, planned.phase != "unmasked"
    margin = max(0.06, planned.placements[0].top_px / screen.height_px)
    wording = settings.questions[planned.condition.question].compare
    question = (Label(wording, y=margin / 2, width=0.9, height=margin),)
    panels = tuple(
        Panel(placement, partial(paint, stimulus, name))
        for name, placement in zip(planned.pictures, planned.placements, strict=True)
    )
    scene = Scene(
        background,
        panels,
        question,
        keys=tuple(planned.choices),
        subject=stimulus,
        onset=Onset("stimulus", stimulus.number),
    )
    dot = Scene(
        background,
        labels=question,
        dot=(screen.width_px / 2, screen.height_px / 2),
        onset=Onset("dot", stimulus.number),
    )
    late_s = stage.pause(dot, task.dot_s, before=scene)
    showing = stage.present(
        scene,
        exposure_s=task.exposure_s if masked else None,
        deadline_s=task.deadline_s if masked else None,
        after=Scene(background, labels=question),
    )
    response = None if showing.key is None else planned.choices[showing.key]
    return BubblesTrial(
        trial=stimulus.number,
        phase=planned.phase,
        block=block,
        pair=planned.condition.pair,
        question=planned.condition.question,
        pictures=planned.pictures,
        placements=planned.placements,
        sigma_px=stimulus.sigma_px,
        centres=stimulus.centres.tolist(),
        bands=None if stimulus.bands is None else stimulus.bands.tolist(),
        visible=round(float(stimulus.coarse_masks.mean()), 4),
        limit=staircase.limit if planned.phase == "main" else None,
        category=planned.answer if len(planned.pictures) == 1 else None,
        response=response,
        correct=response == planned.answer,
        rt_s=showing.rt_s,
        duration_s=showing.duration_s,
        dropped_frames=showing.dropped_frames,
        ignored=is_too_fast(showing.rt_s),
        late_s=late_s,
    )
