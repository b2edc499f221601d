from collections import Counter

import numpy as np
import pytest

from gazemix.experiments.simulation.display import Reply, SimulatedDisplay
from gazemix.experiments.tasks.bubbles_stimulus import Stimulus
from gazemix.experiments.tasks.bubbles_task import run_bubbles
from gazemix.experiments.tasks.session import SessionState
from gazemix.protocols.records import BubblesTrial
from gazemix.protocols.study.loading import load_study
from gazemix.stimuli.bands import apply_band_masks, band_counts, low_passes
from gazemix.workflows.lab.session_setup import new_stage
from support.studies import configure


class Person:
    """Is right when `knows(stimulus)`, and remembers what was on the screen."""

    def __init__(self, knows=lambda stimulus: stimulus.number % 4, delay_s=0.8):
        self.knows, self.delay_s, self.texts = knows, delay_s, []

    def see(self, scene, time_s):
        self.texts += [label.text for label in scene.labels]
        if not isinstance(scene.subject, Stimulus):
            return None
        planned, right = scene.subject.planned, bool(self.knows(scene.subject))
        return Reply(
            next(k for k, v in planned.choices.items() if (v == planned.answer) == right), self.delay_s
        )


def sit(folder, person, **settings):
    configure(folder, "bubbles", **settings)
    study = load_study(folder)
    state = SessionState(study.settings, study.pictures, 7, "A")
    run_bubbles(state, new_stage(SimulatedDisplay(person, 60), study.settings, "bubbles"))
    return state.select(BubblesTrial)


def test_a_session_has_exactly_its_scored_trials_and_balanced_sides(folder):
    person = Person()
    trials = sit(folder, person)
    assert [trial.phase for trial in trials] == ["unmasked"] * 4 + ["practice"] * 6 + ["main"] * 320
    assert [trial.trial for trial in trials] == list(range(1, 331))
    assert not any(trial.centres for trial in trials[:4])
    assert {len(trial.centres) for trial in trials[4:11]} == {25}  # Practice does not move the staircase.
    assert set(Counter(trial.pictures for trial in trials[10:]).values()) == {160}
    assert all(trial.correct == (trial.response == "hatchback-sport") for trial in trials)
    assert not {"Right", "Wrong"} & set(person.texts)


def test_interleaved_conditions_have_their_own_staircases(folder):
    both = '[{ pair = "hatchback", question = "sport" }, { pair = "saloon", question = "luxury" }]'
    configure(folder, "bubbles.groups", A=both)
    trials = sit(folder, Person(lambda stimulus: stimulus.planned.condition.pair == "saloon"), trials=90)
    last = {trial.pair: (len(trial.centres), trial.limit) for trial in trials}
    assert last == {"saloon": (1, "floor"), "hatchback": (150, "ceiling")}
    assert len({trial.pair for trial in trials[-20:]}) == 2


def test_feedback_follows_masked_trials_only(folder):
    person = Person()
    trials = sit(folder, person, trials=10, feedback="true")
    said = [text for text in person.texts if text in ("Right", "Wrong")]
    assert said == ["Right" if trial.correct else "Wrong" for trial in trials[4:]]


def test_an_answer_may_come_after_the_exposure(folder):
    trial = sit(folder, Person(delay_s=1.2), trials=2, exposure_s=0.5)[-1]
    assert (trial.duration_s, trial.rt_s) == pytest.approx((0.5, 1.2), abs=0.01)


def test_an_answer_after_the_deadline_is_wrong_but_unmasked_trials_wait(folder):
    person = Person(lambda stimulus: True, delay_s=3)
    trials = sit(folder, person, trials=5, deadline_s=2)
    assert all(trial.correct for trial in trials[:4])
    assert {(trial.response, trial.correct, trial.rt_s) for trial in trials[4:]} == {(None, False, None)}
    assert len(trials[-1].centres) > 25
    assert "Too slow" in person.texts


def test_the_bands_add_up_to_the_picture_and_each_holds_its_octave():
    picture = np.random.default_rng(0).integers(256, size=(101, 150, 3), dtype=np.uint8)
    clear = np.ones((101, 150), np.float32)
    np.testing.assert_array_equal(apply_band_masks(low_passes(picture), [clear] * 5), picture)
    for band in range(5):
        stripes = np.rint(128 + 100 * np.cos(np.arange(512) * 2 * np.pi / (5 * 2**band))).astype(np.uint8)
        copies = low_passes(np.tile(stripes[None, :, None], (64, 1, 3)))
        masks = np.eye(5, dtype=np.float32)[:, :, None, None] * np.ones((64, 512), np.float32)
        assert np.argmax([apply_band_masks(copies, list(own))[:, 128:-128].std() for own in masks]) == band


def test_each_band_reveals_the_same_area_on_average():
    rng = np.random.default_rng(0)
    counts = np.mean([band_counts(100, rng) for _ in range(4000)], axis=0)
    assert counts * 4 ** np.arange(5) == pytest.approx([100] * 5, rel=0.06)
