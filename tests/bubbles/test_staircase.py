import numpy as np
import pytest
from scipy.special import ndtr

from gazemix.experiments.tasks.staircase import new_staircase
from gazemix.protocols.study.bubbles import Staircase
from support.studies import configure

RULES = pytest.mark.parametrize("rule", ["up-down", "quest"])


@RULES
@pytest.mark.parametrize("minimum", [0, 1, 5])
@pytest.mark.parametrize("correct", [True, False])
def test_one_sided_answers_end_flagged_at_a_limit(rule, minimum, correct):
    staircase = new_staircase(Staircase(rule=rule, minimum=minimum))
    assert (staircase.count, staircase.limit) == (25, None)
    for _ in range(320):
        staircase.update(correct)
        assert type(staircase.count) is int and minimum <= staircase.count <= 150
    assert (staircase.count, staircase.limit) == ((minimum, "floor") if correct else (150, "ceiling"))
    for _ in range(40):  # It has not wound up beyond the limit.
        staircase.update(not correct)
    assert staircase.limit != ("floor" if correct else "ceiling")


def late_accuracy(settings, needed, answers=2):
    """Run 20 observers, who are 75 % right between two answers with `needed[trial]` bubbles."""
    rng, right = np.random.default_rng(0), np.zeros((20, len(needed)), bool)
    for own in right:
        staircase = new_staircase(settings, answers)
        for trial, count in enumerate(needed):
            seen = 2 * ndtr(0.6745 * staircase.count / count) - 1
            own[trial] = rng.random() < seen + (1 - seen) / answers
            staircase.update(own[trial])
    return right[:, len(needed) // 2 :].mean()


@RULES
@pytest.mark.parametrize(
    "needed", [np.full(320, 8), np.full(320, 70), np.geomspace(60, 15, 320)], ids=["keen", "poor", "learning"]
)
def test_stable_and_learning_observers_end_at_the_target(rule, needed):
    assert 0.72 < late_accuracy(Staircase(rule=rule), needed) < 0.79


@RULES
@pytest.mark.parametrize(("target", "answers"), [(0.85, 2), (0.6, 4)])
def test_other_targets_and_more_answers(rule, target, answers):
    reached = late_accuracy(Staircase(rule=rule, target=target), np.full(320, 20), answers)
    assert reached == pytest.approx(target, abs=0.025)


@pytest.mark.parametrize(
    ("key", "value"), [("step", -0.02), ("step", 0), ("target", 0.4), ("start", 200), ("rule", '"psi"')]
)
def test_a_bad_setting_is_refused_by_name(gazemix, folder, key, value):
    configure(folder, "bubbles.staircase", **{key: value})
    done = gazemix("simulate", folder)
    assert done.status == 1 and "staircase" in done.err and key in done.err
