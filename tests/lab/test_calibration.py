import numpy as np
import pytest

from gazemix.experiments.tasks.gaze_checks import Gate
from gazemix.protocols import quality
from gazemix.protocols.records import Calibration, Decision, ViewingTrial
from gazemix.protocols.samples import SAMPLE, read_samples
from support.fake_eyelink import ESCAPE
from support.lab import PPD


def at_the_centre_dot(lab):
    return lambda scene: scene.dot and any("TRIALID" in message for message in lab.host.messages())


@pytest.mark.parametrize(
    ("key", "choice", "trials", "calibrations"),
    [("c", "recalibrate", 2, 2), ("s", "skip", 2, 1), ("escape", "quit", 0, 1)],
)
def test_a_dot_without_gaze_times_out_and_the_choice_is_logged(lab, key, choice, trials, calibrations):
    lab.when(at_the_centre_dot(lab), lambda: setattr(lab.person, "away", True))
    lab.when(lambda scene: "c" in scene.keys, lambda: setattr(lab.person, "away", False))
    lab.person.choices = [key]
    assert lab.run("viewing").status == 0
    session = lab.session("viewing")
    assert session.select(Decision) == [Decision(trial=1, failed="dot", choice=choice)]
    assert (len(session.select(ViewingTrial)), len(session.select(Calibration))) == (trials, calibrations)
    assert not any(trial.already_seen for trial in session.select(ViewingTrial))


def test_each_trial_names_the_calibration_in_force(lab):
    lab.host.offsets_px = [0.2 * PPD, 1.8 * PPD, 0.4 * PPD]
    lab.during_trial(1, lambda: lab.window.press("c"), after_s=0.5)
    lab.person.choices = ["c"]
    lab.run("viewing")
    session = lab.session("viewing")
    calibrations = session.select(Calibration)
    assert [(each.number, each.passed) for each in calibrations] == [(1, True), (2, False), (3, True)]
    assert [each.mean_error_deg for each in calibrations] == pytest.approx([0.2, 1.8, 0.4], abs=0.02)
    assert [(trial.calibration, trial.duration_s) for trial in session.select(ViewingTrial)] == [
        (1, 1),
        (3, 1),
    ]


def test_escape_at_the_drift_check_goes_to_the_operator(lab):
    lab.host.drift_errors, lab.person.choices = [None, ESCAPE], ["c"]
    assert lab.run("viewing").status == 0
    session = lab.session("viewing")
    assert session.select(Decision) == [Decision(trial=2, failed="drift check", choice="recalibrate")]
    assert [trial.calibration for trial in session.select(ViewingTrial)] == [1, 2]


def test_offset_noise_and_loss_come_back_under_their_own_names(lab):
    lab.host.offsets_px, lab.host.noise_px, lab.host.loss = [(0.3 + 0.4j) * PPD], 0.1 * PPD, 0.1
    lab.host.rate_hz = 1000
    lab.configure("viewing", exposure_s=3)
    lab.run("viewing")
    session = lab.session("viewing")
    (calibration,), trial = session.select(Calibration), session.select(ViewingTrial)[0]
    at_dot = quality.at_dot(read_samples(session.path.with_name(trial.gaze_file)), trial)
    for fixing in (*calibration.targets, at_dot):
        assert fixing.offset_deg == pytest.approx(0.5, abs=0.03)
        assert fixing.precision_sd_deg == pytest.approx(0.1, abs=0.01)
        assert fixing.precision_rms_deg == pytest.approx(0.2, abs=0.02)  # Two samples, two axes.
    assert (calibration.loss, trial.loss) == pytest.approx((0.1, 0.1), abs=0.015)
    row = next(line for line in lab.command("status").out.splitlines() if line.startswith("p1")).split()
    assert row[4] == "deg" and float(row[3]) == pytest.approx(0.5, abs=0.02)
    assert row[6] == "%" and float(row[5]) == pytest.approx(10, abs=1.5)


def samples_of(x):
    return np.array([(10.0 * i, "R", value, 0, 1) for i, value in enumerate(x)], SAMPLE)


@pytest.mark.parametrize(
    ("x", "opens"),
    [
        ([0] * 51, True),
        ([0] * 50, False),
        ([0] * 25 + [np.nan] + [0] * 25, True),
        ([0] * 40 + [99] * 15 + [0] * 40, False),
        ([0] * 60 + [99], False),
        ([0, 99, 99, 99, 99] * 30 + [0], False),
        ([np.nan] * 99, False),
    ],
)
def test_the_gate_needs_steady_gaze(x, opens):
    assert Gate((0, 0), radius_px=50, hold_ms=500).feed(samples_of(x)) == opens


def test_one_seen_eye_is_no_loss():
    rows = [(t, eye, np.nan if eye == "L" or t >= 80 else 5, 5, 1) for t in range(100) for eye in "LR"]
    assert quality.loss(np.array(rows, SAMPLE), 0, 100) == pytest.approx(0.2)
