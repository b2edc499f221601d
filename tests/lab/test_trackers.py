"""Whole sessions on the fake Gazepoint and the fake Tobii, on simulated time, with all that can go wrong."""

import inspect
import json
import re
import socket
import subprocess
import sys

import numpy as np
import pytest

from gazemix import detect_fixations, read_gaze
from gazemix.experiments.devices import conformance
from gazemix.experiments.devices.adapters import connect
from gazemix.experiments.tasks.session import SessionState
from gazemix.protocols.records import Calibration, Decision, Ended, Rig, ViewingTrial
from gazemix.protocols.samples import read_samples
from gazemix.protocols.study.loading import load_study
from gazemix.protocols.study.words import Words
from gazemix.trackers import check_tracker
from gazemix.workflows.lab.acceptance import MARKS
from support import fake_rigs, fake_titta, needs
from support.lab import PPD, FakeWindow

WORDS = Words()


@pytest.fixture(params=fake_rigs.KINDS)
def rig(lab, monkeypatch, request):
    return fake_rigs.fit(lab, request.param, monkeypatch, request)


def only(kind):
    return pytest.mark.parametrize("rig", [kind], indirect=True)


def stimulus(number):
    return lambda scene: scene.onset == ("stimulus", number)


def setting(device, **values):
    return lambda: vars(device).update(values)


def note_onsets(rig):
    """Return a list that fills with the true time of each stimulus's flip, on the tracker's clock."""
    onsets, see = [], rig.person.see

    def noting(scene, time_s):
        if scene.panels:
            onsets.append(rig.device.clock_ms(time_s * 1000))
        return see(scene, time_s)

    rig.person.see = noting
    return onsets


def assert_true_to_the_person(rig, onsets_ms, eyes="LR"):
    """Each exposure has all of its samples, its onset within one, and the first mark within a pixel."""
    session, step_ms = rig.session("viewing"), 1000 / rig.device.rate_hz
    trials = session.select(ViewingTrial)
    assert [trial.onset_ms for trial in trials] == pytest.approx(onsets_ms, abs=step_ms)
    for trial in trials:
        samples = read_samples(session.path.with_name(trial.gaze_file))
        place, since_ms = trial.placement, samples["t_ms"] - trial.onset_ms
        mark = place.to_screen(0.25 * place.width_px, 0.3 * place.height_px)
        for eye in "LR":
            own = samples["eye"] == eye
            times = since_ms[own & (since_ms > -100) & (since_ms < 1040)]
            assert (
                np.diff([-100, *times, 1040]).max() < 1.1 * step_ms and np.diff(times).min() > 0.9 * step_ms
            )
            there = samples[own & (since_ms > 220) & (since_ms < 580)]
            if eye in eyes:
                assert np.hypot(there["x"] - mark[0], there["y"] - mark[1]).max() < 1
                assert there["pupil"] == pytest.approx(3.5)
            else:
                assert np.isnan(there[["x", "y", "pupil"]].tolist()).all()
        assert trial.loss == 0


@pytest.mark.parametrize("drift", [-4e-4, 4e-4])
def test_a_session_calibrates_and_is_true_although_the_clock_is_offset_and_drifts(rig, drift):
    rig.device.drift, onsets = drift, note_onsets(rig)
    rig.when(lambda scene: "7" in scene.keys, lambda: rig.window.stall(120))  # 48 ms of drift.
    assert "Complete" in rig.run("viewing").out
    assert_true_to_the_person(rig, onsets)
    session = rig.session("viewing")
    assert rig.device.calibrations == [[(0.5, 0.5), (0.1, 0.1), (0.9, 0.1), (0.9, 0.9), (0.1, 0.9)]]
    assert session.select(Calibration)[0].max_error_deg < 0.01 and not session.select(Decision)
    assert re.fullmatch(r"(Gazepoint|Tobii).*\d{9}.*150 Hz", session.select(Rig)[0].tracker)
    assert {WORDS.well_seated, WORDS.calibrated, WORDS.accept} <= set(rig.person.texts)


@only("gazepoint")
def test_lines_that_arrive_in_pieces_are_put_together(rig):
    rig.control.cutting, onsets = True, note_onsets(rig)
    assert rig.run("viewing").status == 0
    assert_true_to_the_person(rig, onsets)


@only("gazepoint")
def test_on_this_computers_clock_the_time_to_process_a_sample_is_no_error(rig):
    vars(rig.device).update(ahead_ms=0, drift=0, late_ms=40)
    onsets = note_onsets(rig)
    assert rig.run("viewing").status == 0
    assert_true_to_the_person(rig, onsets)


def test_late_samples_are_waited_for_and_move_no_onset(rig):
    onsets = note_onsets(rig)
    rig.when(stimulus(1), setting(rig.device, late_ms=600), after_s=0.3)
    assert rig.run("viewing").status == 0
    assert_true_to_the_person(rig, onsets)


@only("tobii")
def test_an_interruption_between_reading_the_two_clocks_moves_no_onset(rig):
    titta, onsets = sys.modules["TittaPy_v2"], note_onsets(rig)
    read = titta.get_system_timestamp

    def interrupted():
        titta.get_system_timestamp, stamp = read, read()
        rig.window.stall(0.03)
        return stamp

    rig.when(stimulus(1), setting(titta, get_system_timestamp=interrupted))
    assert rig.run("viewing").status == 0
    assert_true_to_the_person(rig, onsets)


@only("gazepoint")
def test_uneven_samples_at_60_hz_come_back_from_an_export(rig, tmp_path):
    vars(rig.device).update(rate_hz=60, jitter_ms=1.5)
    assert rig.run("viewing").status == 0
    assert rig.gazemix("export", "bids", rig.folder, tmp_path / "bids", "--workers", 1).status == 0
    place = rig.session("viewing").select(ViewingTrial)[-1].placement
    mark = place.to_screen(0.7 * place.width_px, 0.6 * place.height_px)
    found = detect_fixations(read_gaze(next(tmp_path.glob("bids/**/*eye1_physio.tsv.gz"))), ppd=PPD)
    assert np.hypot(found["x"] - mark[0], found["y"] - mark[1]).min() < 1


def test_one_eye_is_enough(rig):
    rig.device.eyes, onsets = "R", note_onsets(rig)
    assert rig.run("viewing").status == 0
    assert_true_to_the_person(rig, onsets, eyes="R")
    assert WORDS.one_eye in rig.person.texts


def test_a_failed_calibration_and_a_poor_one_go_to_the_operator(rig):
    rig.device.offsets_px, rig.person.choices = [None, 1.8 * PPD, 0.4 * PPD], ["c", "c"]
    assert rig.run("viewing").status == 0
    session = rig.session("viewing")
    assert [(each.failed, each.choice) for each in session.select(Decision)] == [
        ("calibration", "recalibrate"),
        ("validation", "recalibrate"),
    ]
    assert [each.mean_error_deg for each in session.select(Calibration)] == pytest.approx(
        [1.8, 0.4], abs=0.01
    )
    assert [trial.dot_offset_deg for trial in session.select(ViewingTrial)] == pytest.approx(
        [0.4] * 2, abs=0.01
    )
    assert "1.8°" in rig.person.texts


@only("tobii")
def test_the_operator_may_repeat_a_good_calibration_or_ask_for_one_at_any_time(rig):
    rig.person.choices = ["c"]
    rig.when(stimulus(1), lambda: rig.window.press("c"), after_s=0.5)
    assert rig.run("viewing").status == 0
    assert [trial.calibration for trial in rig.session("viewing").select(ViewingTrial)] == [2, 3]


@only("tobii")
@pytest.mark.parametrize(("every", "decisions"), [(1, [(2, "drift check")]), (0, [])])
def test_drift_within_the_dots_radius_fails_the_drift_check(rig, every, decisions):
    rig.configure("tracker", drift_check_every=every)
    rig.when(stimulus(1), setting(rig.device, offset_px=1.7j * PPD), after_s=0.9)
    assert rig.run("viewing").status == 0
    session = rig.session("viewing")
    assert [(each.trial, each.failed) for each in session.select(Decision)] == decisions
    assert session.select(ViewingTrial)[1].dot_offset_deg == pytest.approx(1.7, abs=0.01)


@only("tobii")
@pytest.mark.parametrize(
    ("values", "hint"),
    [
        ({"distance": 0.9}, WORDS.come_closer),
        ({"distance": 0.1}, WORDS.move_back),
        ({"eyes": ""}, WORDS.no_eyes),
    ],
)
def test_the_seating_screen_says_what_to_do(rig, values, hint):
    vars(rig.device).update(values)
    rig.when(lambda scene: scene.dot, rig.escape)
    rig.run("viewing")
    assert hint in rig.person.texts and WORDS.well_seated not in rig.person.texts


@pytest.mark.parametrize("link", ["silent", "closed"])
@pytest.mark.parametrize("during", ["calibration", "trial"])
def test_a_tracker_that_fails_halts_the_run_and_the_session_resumes(rig, link, during):
    moment = stimulus(2) if during == "trial" else lambda scene: scene.dot
    rig.when(moment, setting(rig.device, link=link))
    rig.configure("viewing", exposure_s=2.5 if during == "trial" else 0.2)
    outcome = rig.run("viewing")
    assert outcome.status == 1 and re.match(r"gazemix: The eye tracker .* run the same command", outcome.err)
    session = rig.session("viewing")
    finished = session.select(ViewingTrial)
    assert len(finished) == (during == "trial") and session.select(Ended)[-1].reason == "failed"

    rig.device.link = "up"
    assert "Complete" in rig.run("viewing").out
    trials = rig.session("viewing").select(ViewingTrial)
    assert trials[: len(finished)] == finished and [trial.loss for trial in trials] == [0, 0]


@only("gazepoint")
def test_a_stop_in_mid_calibration_ends_that_too(rig):
    rig.when(lambda scene: scene.dot, rig.escape)
    assert "Stopped" in rig.run("viewing").out
    assert rig.control.calibrating is None


@only("gazepoint")
@pytest.mark.parametrize(
    ("line", "status"),
    [('<REC TIME_TICK="x" />\r\n', 1), ("x" * 200_000, 1), ('\r\n<NEW A="1" />\r\n', 0)],
    ids=["garbled", "endless", "unknown"],
)
def test_a_broken_record_halts_the_run_and_an_unknown_one_does_not(rig, line, status):
    rig.when(stimulus(2), lambda: rig.control.send(line))
    outcome = rig.run("viewing")
    assert outcome.status == status and ("cannot be read" in outcome.err) == bool(status)


def test_a_tracker_that_is_set_up_for_another_screen_stops_all_but_a_pilot(rig):
    vars(rig.device).update(screen_px=(1280, 1024), width_cm=34)
    assert re.search(r"1280 x 1024|34\.0 cm", rig.run("viewing").err) and not list(
        rig.folder.rglob("*.jsonl")
    )
    rig.when(lambda scene: True, rig.escape)
    assert "The pilot goes on" in rig.run("viewing", "p1", "--pilot").err


@only("tobii")
def test_a_tobii_takes_its_own_rates_and_its_older_library(rig, monkeypatch):
    rig.configure("tracker", sample_rate_hz=500)
    assert "has only 60, 120" in rig.run("viewing").err
    rig.configure("tracker", sample_rate_hz=60, tobii_sdk=1)
    monkeypatch.setitem(sys.modules, "TittaPy_v1", None)
    assert '".[tobii]"' in rig.run("viewing").err
    fake_titta.install(rig.device, monkeypatch, "TittaPy_v1")
    onsets = note_onsets(rig)
    assert rig.run("viewing").status == 0 and rig.device.rate_hz == 60
    assert_true_to_the_person(rig, onsets)


@only("gazepoint")
def test_a_gazepoint_that_refuses_or_is_gone_is_named_before_anything_is_written(rig):
    rig.control.refused = {"ENABLE_SEND_POG_LEFT"}
    assert "refused ENABLE_SEND_POG_LEFT" in rig.run("viewing").err
    rig.control.refused = set()
    rig.configure("tracker", sample_rate_hz=60)
    assert "samples at 150 Hz" in rig.run("viewing").err
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # The port is ours, and nothing listens on it.
        rig.configure("tracker", address=f'"127.0.0.1:{deaf.getsockname()[1]}"')
        assert "No Gazepoint answers at 127.0.0.1" in rig.run("viewing").err
    assert not list(rig.folder.rglob("*.jsonl"))


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"kind": '"gazepoint"', "address": '"lab-pc"'}, "HOST:PORT"),
        ({"kind": '"Tobii"', "address": '"TPSP1-01"'}, "Eye Tracker Manager"),
        ({"kind": '"tobi"'}, "Did you mean 'tobii'"),
        ({"kind": '"os:system"'}, "[tracker] kind"),
        ({"kind": '"gazepoint"'}, "[tracker] address: this is missing"),
        ({"kind": '"tobii"'}, "[tracker] address: this is missing"),
        ({"kind": '"tobii"', "sounds": "true"}, "only an EyeLink"),
        ({"tobii_sdk": 1}, "has no effect"),
        ({"sample_rate_hz": 60}, "250, 500"),
    ],
)
def test_a_mistake_in_the_trackers_settings_is_named(lab, values, words):
    lab.unplug()
    lab.configure("tracker", **values)
    assert words in lab.run("viewing").err


def on_simulated_time(lab, monkeypatch):
    lab.window = FakeWindow(lab, load_study(lab.folder).settings)
    monkeypatch.setattr(conformance, "perf_counter", lambda: lab.window.now())
    monkeypatch.setattr(conformance, "sleep", lambda seconds: lab.window.presses(seconds))


def test_our_adapters_conform_and_check_says_so(rig, monkeypatch):
    on_simulated_time(rig, monkeypatch)
    with connect(load_study(rig.folder).settings) as tracker:
        assert check_tracker(tracker) == []
    assert len(rig.device.calibrations) == 1
    outcome = rig.command("check")
    assert outcome.status == 0 and re.search(r"ok +The tracker answers: .*150 Hz", outcome.out)


def test_the_eyelinks_adapter_conforms(lab, monkeypatch, tmp_path):
    on_simulated_time(lab, monkeypatch)
    lab.host.offset_px = 500 + 300j
    state = SessionState(load_study(lab.folder).settings, {}, 0, "A")
    with connect(state.settings) as tracker, tracker.keeping_file(state, "p1", tmp_path, tmp_path):
        assert check_tracker(tracker) == []


def test_the_first_days_test_passes(rig):
    rig.person.marks, rig.person.dwell_ms = MARKS, 2450
    outcome = rig.command("acceptance")
    assert outcome.status == 0 and "150 samples came each second" in outcome.out
    assert "not checked" not in outcome.out and outcome.out.count("deg from ring") == 4


_REAL_TITTA = """
import json, TittaPy_v1, TittaPy_v2
for titta in (TittaPy_v1, TittaPy_v2):
    members = {name: getattr(titta.EyeTracker, name) for name in dir(titta.EyeTracker)}
    described = {name: bool(m.fset) if isinstance(m, property) else m.__doc__ for name, m in members.items()}
    print(json.dumps([dir(titta), described, int(titta.calibration_status.failure)]))
"""


def test_the_fake_has_only_what_tittapy_has(monkeypatch):
    """The real library is only read, and in a process without a network. No tracker is made."""
    needs.package("TittaPy_v2")
    ways = ([needs.program("unshare"), option] for option in ("-n", "-rn"))
    isolated = next((way for way in ways if subprocess.run([*way, "true"]).returncode == 0), None)
    if isolated is None:
        pytest.skip("needs the right to leave the network")
    printed = subprocess.run([*isolated, sys.executable, "-c", _REAL_TITTA], capture_output=True, check=True)
    assert len(printed.stdout.splitlines()) == 2
    for names, real, failure in map(json.loads, printed.stdout.splitlines()):
        assert {name for name in vars(fake_titta.install(None, monkeypatch)) if name[0] != "_"} <= set(names)
        assert failure == 0
        for name, member in vars(fake_titta.EyeTracker).items():
            if inspect.isfunction(member) and (name[0] != "_" or name == "__init__"):
                first = re.search(rf"{name}\((self: .*)\) ->", real[name])[1]
                theirs = [
                    (word, " = " in rest) for word, rest in re.findall(r"(\w+): (.*?)(?=, \w+: |$)", first)
                ]
                ours = inspect.signature(member).parameters.values()
                assert [(each.name, each.default is not each.empty) for each in ours] == theirs, name
            elif name[0] != "_":
                assert real[name] is (getattr(member, "fset", None) is not None) or name == "display_area", (
                    name
                )
