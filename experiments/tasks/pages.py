"""The screens around the trials: consent, instructions, breaks, ratings and the closing questionnaire."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from gazemix.experiments.devices.display import TEXT, Disc, Label, Onset, Scene, footer
from gazemix.experiments.tasks.session import SessionState
from gazemix.experiments.tasks.stage import READING_S, Stage
from gazemix.protocols.records import Answer, Paused, timestamp
from gazemix.protocols.study.material import Question
from gazemix.protocols.study.model import Settings
from gazemix.protocols.study.pages import ClosingQuestion
from gazemix.protocols.study.words import fill

_LONGEST_ANSWER = 2000  # Letters.


class Picked(NamedTuple):
    """An answer on a scale or list, from 1, with its time. `first` is the answer that it corrected, if any."""

    number: int
    rt_s: float
    first: int | None


def ask_consent(stage: Stage, settings: Settings) -> bool:
    """Show the pages of consent, and tell whether it is given."""
    *pages, last = settings.pages.consent
    for page in pages:
        stage.say(page)
    keys = (settings.keys.agree, settings.keys.decline)
    scene = Scene(stage.blank.background, labels=(Label(last), footer(settings.words.consent)), keys=keys)
    return stage.retried(lambda: stage.ask(scene, READING_S)).key == settings.keys.agree


def welcome(state: SessionState, stage: Stage, resumed: bool) -> None:
    """Open a run that has trials ahead of it."""
    for page in (state.settings.words.resume if resumed else "", *state.settings.pages.instructions):
        stage.say(page)


def announce(state: SessionState, stage: Stage, phases: Sequence[str], done: int, break_every: int) -> bool:
    """Show the pause or text that is due after `done` of the trials with these phases. Tell if one was."""
    words, main, main_done = state.settings.words, phases[done] == "main", phases[:done].count("main")
    after_main = phases[done - 1] == "main" if done else True
    if paused := stage.pause_wanted:
        since_s, time = stage.display.now(), timestamp()
        stage.say(words.paused or words.go_on)
        stage.pause_wanted = False
        state.write(Paused(time=time, trial=done + 1, duration_s=round(stage.display.now() - since_s, 1)))
    if main != after_main:
        stage.say(words.begin if main else words.practice)
    elif main and main_done and main_done % break_every == 0:
        stage.say(fill(words.rest, done=main_done, total=phases.count("main")))
    else:
        return paused
    return True


def rate(
    state: SessionState, stage: Stage, question: Question, subject: object = None, onset: Onset | None = None
) -> Picked:
    """Ask for a point on a scale."""
    step = max(0.07, 0.36 / (question.points - 1))
    places = [(0.5 + step * (index - (question.points - 1) / 2), 0.52) for index in range(question.points)]
    anchor_width = min(0.3, 0.9 * (places[-1][0] - places[0][0]))
    labels = (
        Label(question.rate, y=0.3, height=0.3),
        Label(question.low, places[0][0], 0.63, anchor_width, 0.12, size=0.75),
        Label(question.high, places[-1][0], 0.63, anchor_width, 0.12, size=0.75),
    )
    scene = Scene(stage.blank.background, labels=labels, subject=subject, onset=onset)
    return stage.retried(partial(_pick, state, stage, scene, places, 1.4))


def close_session(state: SessionState, stage: Stage) -> None:
    """Ask those of the closing questions that have no answer in the log yet."""
    answered = {answer.name for answer in state.select(Answer)}
    for name, question in state.settings.pages.questionnaire.items():
        if name not in answered:
            state.write(Answer(name=name, answer=_closing_answer(state, stage, question)))


def _closing_answer(state: SessionState, stage: Stage, question: ClosingQuestion) -> str:
    if question.points:
        scale = Question(rate=question.ask, points=question.points, low=question.low, high=question.high)
        return str(rate(state, stage, scale).number)
    asked = Label(question.ask, y=0.17, height=0.24)
    if not question.choices:
        return _typed(state, stage, asked)
    step = min(0.08, 0.5 / len(question.choices))
    rows = [0.36 + step * index for index in range(len(question.choices))]
    labels = (Label(text, 0.52, y, 0.3, step) for text, y in zip(question.choices, rows, strict=True))
    scene = Scene(stage.blank.background, labels=(asked, *labels))
    picked = stage.retried(partial(_pick, state, stage, scene, [(0.34, y) for y in rows], 1.0))
    return question.choices[picked.number - 1]


def _pick(
    state: SessionState, stage: Stage, scene: Scene, places: Sequence[tuple[float, float]], size: float
) -> Picked:
    """Put numbers at these places, and ring the one that is pressed. For a moment, another can correct it."""
    settings, (width, height) = state.settings, state.settings.screen.size
    keys = tuple(str(number) for number in range(1, len(places) + 1))
    numbers = (Label(key, x, y, 0.07, 0.1, size) for key, (x, y) in zip(keys, places, strict=True))
    scene = replace(scene, labels=(*scene.labels, *numbers, footer(settings.words.rate)), keys=keys)
    stage.display.prepare(scene)
    onset_s = stage.flip(scene)
    first = last = press = stage.wait(keys, onset_s)
    while press and press.key in keys:
        last, (x, y) = press, places[keys.index(press.key)]
        ring = Disc((x * width, y * height), 0.027 * size * height, filled=False)
        others = (settings.keys.go_on, *(key for key in keys if key != press.key))
        echo_s = stage.flip(replace(scene, discs=(ring,), keys=others, subject=None))
        press = stage.wait(others, press.time_s, echo_s + settings.pages.confirm_s)
    assert first and last
    stage.flip(stage.blank)
    return Picked(
        int(last.key), round(last.time_s - onset_s, 4), int(first.key) if first.key != last.key else None
    )


def _typed(state: SessionState, stage: Stage, asked: Label) -> str:
    letters: list[str] = []

    def type_in() -> None:
        keys, from_s = ("return", "backspace", TEXT), stage.display.now() + READING_S
        while True:
            labels = (
                asked,
                Label("".join(letters) + "_", y=0.55, height=0.5),
                footer(state.settings.words.typing),
            )
            stage.flip(Scene(stage.blank.background, labels=labels, keys=keys))
            for press in stage.typing(keys):
                if press.key == "return" and press.time_s >= from_s:
                    return
                letters[:] = (
                    letters[:-1] if press.key == "backspace" else [*letters, *press.text][:_LONGEST_ANSWER]
                )

    stage.retried(type_in)
    return "".join(letters).strip()
