from itertools import accumulate

import numpy as np
import pytest

from gazemix.experiments.devices.rig import measure_refresh
from gazemix.protocols.records import BubblesTrial, Rig, ViewingTrial
from support.lab import FakeWindow


@pytest.mark.parametrize(("stated_hz", "real_hz"), [(60, 60), (60, 59.94), (144, 144)])
def test_an_exposure_is_right_within_a_frame_despite_a_stall(lab, stated_hz, real_hz):
    lab.configure("screen", refresh_hz=stated_hz)
    lab.configure("viewing", exposure_s=8)
    lab.refresh_hz = real_hz
    lab.during_trial(2, lambda: lab.window.stall(0.1), after_s=2)
    lab.run("viewing")
    session = lab.session("viewing")
    assert session.select(Rig)[0].refresh_hz == pytest.approx(real_hz)
    smooth, stalled = session.select(ViewingTrial)
    for trial in (smooth, stalled):
        assert trial.duration_s == pytest.approx(8, abs=1 / real_hz)
        assert trial.offset_ms - trial.onset_ms == pytest.approx(1000 * trial.duration_s, abs=1)
    assert (smooth.dropped_frames, stalled.dropped_frames) == (0, int(0.1 * real_hz + 1e-6))
    assert session.records[-1].summary.timing_faults == 1


@pytest.mark.parametrize(("real_hz", "said"), [(144, "refreshes at 144 Hz"), (2000, "cannot be measured")])
def test_a_wrong_refresh_is_refused_but_only_warned_of_in_a_pilot(lab, real_hz, said):
    lab.refresh_hz = real_hz
    outcome = lab.run("bubbles")
    assert outcome.status == 1 and said in outcome.err and not list(lab.folder.rglob("*.jsonl"))
    outcome = lab.run("bubbles", "p1", "--pilot")
    assert outcome.status == 0 and said in outcome.err


def test_erratic_flips_have_no_rate():
    flips = accumulate(np.random.default_rng(0).uniform(0.005, 0.03, 200))
    assert measure_refresh(flips.__next__) is None


@pytest.mark.parametrize(
    ("window", "framebuffer", "said"),
    [
        ((1536, 864), None, ["1536 x 864", "1920 x 1080", "125 %"]),
        ((1440, 900), (2880, 1800), ["1440 x 900", "2880 x 1800", "Retina"]),
        ((1920, 1080), (3840, 2160), ["3840 x 2160"]),
    ],
)
def test_a_wrong_window_stops_the_run_before_the_first_trial(lab, window, framebuffer, said):
    lab.window_px, lab.framebuffer_px = window, framebuffer
    for task in ("bubbles", "viewing"):
        outcome = lab.run(task)
        assert outcome.status == 1 and all(words in outcome.err for words in said)
    assert not list(lab.folder.rglob("*.jsonl")) and not lab.host.files


def test_presses_during_the_dot_change_nothing(lab):
    lab.run("bubbles", "p1", "--pilot")
    lab.when(lambda scene: scene.dot, lambda: [lab.window.press("left"), lab.window.press("right")])
    lab.during_trial(5, lambda: lab.window.press("left"))  # Just before the onset flip.
    lab.run("bubbles", "p1")
    pressed, calm = (lab.session("bubbles", name).select(BubblesTrial) for name in ("p1", "pilot/p1"))
    assert not lab.events and pressed == calm
    assert {trial.rt_s for trial in pressed} == {0.8}


def test_a_slow_picture_is_ready_before_its_dot_and_a_stall_is_logged(lab, monkeypatch):
    monkeypatch.setattr("support.lab.FakeWindow.prepare", lambda window, scene: window.stall(2))
    onsets, see, presses = [], lab.person.see, FakeWindow.presses

    def watch(scene, time_s):
        onsets.extend([time_s] if scene.dot or scene.panels else [])
        return see(scene, time_s)

    def stall_in_the_fifth_dot(window, wait_s):
        window.stall(0.7 if len(onsets) == 9 and wait_s > 0.1 else 0)
        return presses(window, 0 if len(onsets) == 9 else wait_s)

    lab.person.see = watch
    monkeypatch.setattr(FakeWindow, "presses", stall_in_the_fifth_dot)
    lab.run("bubbles")
    dots_s = np.diff(onsets)[::2]
    assert np.delete(dots_s, 4) == pytest.approx(0.5) and dots_s[4] == pytest.approx(0.7, abs=0.02)
    late = {t.trial: t.late_s for t in lab.session("bubbles").select(BubblesTrial) if t.late_s}
    assert late == {5: pytest.approx(0.2)}
