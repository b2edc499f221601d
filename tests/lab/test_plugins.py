"""The manual's plug-ins run, and nothing runs that the operator has not named or installed."""

import re
from pathlib import Path

import numpy as np
import pytest

from gazemix.protocols.records import ViewingTrial
from gazemix.protocols.sessions import select_sessions
from gazemix.protocols.study.loading import load_study
from gazemix.stimuli.pictures import load_picture
from support.designs import design

MANUAL = (Path(__file__).parents[2] / "docs/trial-plug-ins.md").read_text("utf-8")
CODE = "\n\n".join(re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL))
WINDOW = (
    '[viewing.blocks.one]\nplugin = "window"\nconditions = { radius_deg = "2" }\ntrials = [{ picture = "*" }]'
)


@pytest.fixture
def file(tmp_path):
    (tmp_path / "my_trials.py").write_text(CODE)
    return tmp_path / "my_trials.py"


def test_the_window_follows_the_gaze_and_its_session_resumes(lab, file):
    design(lab, WINDOW, "ab")
    lab.person.marks, frames = [(0.3, 0.6)], []
    lab.when(lambda scene: len(scene.panels) == 2 and frames.append(scene), None)
    lab.during_trial(2, lab.escape)
    assert "Stopped" in lab.run("viewing", "p1", "--plugin", file).out
    assert "Complete" in lab.run("viewing", "p1", "--plugin", file).out
    session = lab.session("viewing")
    trial = session.select(ViewingTrial)[-1]
    (whole, blurred), (place, patch) = frames[-1].panels
    centre = whole.to_image(*place.to_screen(place.width_px / 2, place.height_px / 2))
    assert centre == pytest.approx((0.3 * whole.width_px, 0.6 * whole.height_px), abs=1.5)
    sharp = load_picture(lab.folder / f"images/{trial.picture}.png", whole.size)
    x, y = map(int, centre)
    assert (
        patch()[place.height_px // 2, place.width_px // 2] == sharp[y, x]
    ).all() and blurred().std() < sharp.std() / 3
    assert frames[-2].panels[0].pixels is blurred  # So the window loads it once.
    assert (trial.plugin, trial.measures, trial.duration_s) == ("window", {"frames_without_gaze": 0}, 0.5)
    assert "plug-in window" in session.header.software


def test_a_file_in_the_study_runs_only_when_it_is_named(lab, monkeypatch):
    design(lab, WINDOW)
    monkeypatch.chdir(lab.folder)
    for name in ("window.py", "plugins.py", "my_trials.py"):
        (lab.folder / name).write_text(f"open('ran', 'w').close()\n{CODE}")
    for outcome in (lab.run("viewing"), lab.command("check"), lab.command("simulate")):
        assert outcome.status == 1 and "--plugin" in outcome.err
    assert not Path("ran").exists()
    assert lab.command("check", "--no-rig", "--plugin", "my_trials.py").status == 0 and Path("ran").exists()


def test_only_a_marked_function_can_be_named_and_an_idle_file_is_refused(lab, file):
    assert "has no effect" in lab.command("check", "--plugin", file).err
    design(lab, WINDOW.replace('"window"', '"Layer"'))
    assert "no function 'Layer' marked" in lab.run("viewing", "p1", "--plugin", file).err


def test_an_installed_plugin_needs_no_option(lab, file, monkeypatch):
    (about := file.with_name("my_trials-1.0.dist-info")).mkdir()
    (about / "METADATA").write_text("Name: my-trials\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[gazemix.trials]\nwindow = my_trials:window\n")
    monkeypatch.syspath_prepend(file.parent)
    design(lab, WINDOW, "a")
    assert lab.run("viewing").status == 0


def test_a_stimulus_becomes_a_picture_of_the_study_and_may_not_change_once_it_is_seen(lab, file):
    views = ", ".join(f'{{ plugin = "grating", conditions = {{ cycles = "{n}" }} }}' for n in (1, 2))
    design(lab, f'[viewing.blocks.one]\norder = "fixed"\ntrials = [{views}, {{ picture = "*" }}]', "a")
    for name in ("p1", "p2"):
        assert lab.run("viewing", name, "--plugin", file).status == 0
    study = load_study(lab.folder)
    *gratings, plain = select_sessions(study).viewing[1].select(ViewingTrial)
    assert plain.picture == "a"
    for cycles, trial in enumerate(gratings, 1):
        row = load_picture(study.pictures[trial.picture])[0, :, 0]
        assert len(row) == trial.placement.width_px
        assert np.abs(np.fft.rfft(row - 128.0)).argmax() == round(cycles * len(row) / trial.placement.ppd)
    file.write_text(CODE.replace("128 + 100", "128 + 50"))
    assert "draws it otherwise" in lab.run("viewing", "p3", "--plugin", file).err
