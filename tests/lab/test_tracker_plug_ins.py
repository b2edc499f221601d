"""The manual's own plug-in: installed, run through a session, and broken in each way that our test must find."""

import doctest
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from gazemix.experiments.devices import conformance, tracking
from gazemix.protocols.records import Calibration, Rig, ViewingTrial
from gazemix.protocols.study.loading import load_study
from gazemix.trackers import check_tracker

PAGE = (Path(__file__).parents[2] / "docs/tracker-plug-ins.md").read_text("utf-8")
SOURCE = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]


def install(folder, target="still:Still", source=SOURCE):
    """Leave in a folder what pip would."""
    (information := folder / "gazemix_still-1.0.dist-info").mkdir(parents=True)
    (information / "METADATA").write_text("Metadata-Version: 2.1\nName: gazemix-still\nVersion: 1.0\n")
    (information / "entry_points.txt").write_text(f"[gazemix.trackers]\nstill = {target}\n")
    (folder / "still.py").write_text(source, "utf-8")


@pytest.fixture
def still(lab, tmp_path, monkeypatch):
    lab.unplug()
    lab.configure("tracker", kind='"still"')
    monkeypatch.syspath_prepend(tmp_path / "site")
    yield tmp_path / "site"
    sys.modules.pop("still", None)


def test_an_installed_plug_in_runs_a_session(lab, still, monkeypatch):
    install(still)
    clock = SimpleNamespace(perf_counter=lambda: lab.window.now())
    monkeypatch.setattr(__import__("still"), "time", clock)
    assert "Complete" in lab.run("viewing").out
    session = lab.session("viewing")
    assert session.select(Rig)[0].tracker.startswith("Still 1000")
    assert [target.offset_deg > 10 for target in session.select(Calibration)[0].targets] == [False] + [
        True
    ] * 4
    assert [(trial.loss, trial.dot_offset_deg < 0.02) for trial in session.select(ViewingTrial)] == [
        (0, True)
    ] * 2


@pytest.mark.parametrize(("target", "words"), [("still:Stil", "cannot be loaded"), ("still:np", "subclass")])
def test_a_broken_plug_in_is_named(lab, still, target, words):
    install(still, target)
    assert words in lab.run("viewing").err


def test_a_plug_in_in_the_studys_folder_never_runs(lab, still):
    install(lab.folder, source="open('ran', 'w')")
    command = [sys.executable, "-m", "gazemix", "run", "viewing", ".", "--participant", "p1", "--yes"]
    outcome = subprocess.run(command, cwd=lab.folder, capture_output=True, text=True)
    assert outcome.returncode == 1 and re.search(
        "no tracker or installed plug-in|needs PsychoPy", outcome.stderr
    )
    assert not (lab.folder / "ran").exists()


@pytest.mark.parametrize(
    ("right", "wrong", "words"),
    [
        ("", "", None),
        ("def stop", "def halt", "lacks stop"),
        ("perf_counter() * 1000", "perf_counter() * 1e6", "count milliseconds"),
        ("make_samples(t_ms,", "make_samples(t_ms + 5000,", "on the clock of"),
        ("make_samples(t_ms,", "make_samples(t_ms / 1000,", "on the clock of"),
        ("make_samples(t_ms, left=centre, right=centre)", "list(t_ms)", "what `make_samples` does"),
        ("10 * len(t_ms)", "10 * (len(t_ms) - 1)", "come once"),
        (
            "self.next_ms = self.now_ms()",
            "self.next_ms = vars(self).get('next_ms', self.now_ms())",
            "must drop",
        ),
        ("left=centre, right=centre", "left=(0.5, 0.5, 3)", "not shares"),
        ("left=centre,", "left=(0, 0, 0),", "must be NaN"),
        ("left=centre,", "left=(-32768, -32768, 0),", "must be NaN"),
        ("def read(self):", "def read(self):\n        time.sleep(0.01)", "must not wait"),
        ("in dots:", "in dots[1:]:", "each of the dots"),
        ("yield dot", "time.sleep(1)\n                yield dot", "at every frame"),
        ("+ 150", "+ np.inf", "come to an end"),
        ("    def stop", "    def eyes(self):\n        return [(31, 2, 600)]\n    def stop", "from 0 to 1"),
    ],
)
def test_the_conformance_test_finds_each_fault(pristine_study, monkeypatch, right, wrong, words):
    clock = SimpleNamespace(now_s=100.0, perf_counter=lambda: clock.now_s)
    clock.sleep = lambda seconds: setattr(clock, "now_s", clock.now_s + seconds)
    for name in ("perf_counter", "sleep"):
        monkeypatch.setattr(conformance, name, getattr(clock, name))
    assert right in SOURCE
    exec(SOURCE.replace(right, wrong), names := {})
    names.update(time=clock, np=np)
    faults = check_tracker(names["Still"](load_study(pristine_study).settings))
    assert any(words in fault for fault in faults) if words else faults == []


def test_the_examples_in_the_help_run():
    assert [doctest.testmod(module).failed for module in (conformance, tracking)] == [0, 0]
