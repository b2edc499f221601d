"""What the operator and an assistant in training see."""

import io
import pickle
import subprocess
import sys
import time

import numpy as np
from rich.console import Console

from gazemix.experiments.devices.display import Label, Panel, Scene
from gazemix.experiments.devices.tracking import NO_SAMPLES, make_samples
from gazemix.experiments.monitoring import feed
from gazemix.experiments.monitoring.feed import Feed, Opening, Shown, Update
from gazemix.experiments.monitoring.terminal import Board
from gazemix.protocols.records import BubblesTrial, Decision
from gazemix.protocols.study.loading import load_study
from gazemix.protocols.study.words import Words
from support.lab import PPD


def opening(lab, planned, earlier=0):
    return Opening("p1", planned, earlier, load_study(lab.folder).settings, (0, 0))


def rows(board):
    return {name: (text, alarming) for name, text, alarming in board.rows()}


def test_the_terminal_has_progress_time_left_accuracy_and_the_staircase(lab):
    lab.configure("bubbles", trials=40)
    lab.run("bubbles")
    trials = lab.session("bubbles").select(BubblesTrial)
    board = Board(opening(lab, 242, earlier=30))
    board.take(Update(trials[:30], None, NO_SAMPLES), 0)
    assert rows(board)["Progress"][0].endswith("30 of 242 trials")
    for place, trial in enumerate(trials[30:]):
        board.take(Update([trial], None, NO_SAMPLES), 3 * place + 600 * (place > 5))  # One long break.
    shown, right = rows(board), [trial.correct for trial in trials[2:]]
    assert shown["Progress"][0] == "[####--------------------] 42 of 242 trials, about 12 min left"
    assert (
        shown["Accuracy"][0]
        == f"{np.mean(right):.0%} of 40, {np.mean(right[-20:]):.0%} of the last 20 (target 75%)"
    )
    own = [
        trial for trial in trials[2:] if (trial.pair, trial.question) == (trials[2].pair, trials[2].question)
    ]
    assert shown["Staircase"][0].startswith(f"{own[0].pair}, {own[0].question}: {len(own[0].centres)} ")
    assert shown["Staircase"][0].endswith(f" {len(own[-1].centres)} bubbles")
    assert "Eyes" not in shown


def test_the_terminal_calls_attention_to_loss_drift_and_dropped_frames(lab):
    lab.host.offsets_px, lab.host.noise_px = [0.3 * PPD], 0
    lab.during_trial(1, lambda: setattr(lab.host, "offset_px", 1.2 * PPD), after_s=0.9)
    lab.during_trial(2, lambda: lab.window.stall(0.05), after_s=0.1)
    lab.during_trial(2, lambda: setattr(lab.person, "away", True), after_s=0.4)
    lab.run("viewing")
    board = Board(opening(lab, 2))
    text = Shown((0, 0, 0), (Label("[red]a\x1b[2J\nb"),), None, (), None, ())
    gaze = make_samples(0, left=(np.nan, np.nan, np.nan), right=(5, 5, 3))
    board.take(Update(list(lab.session("viewing").records), text, gaze), 0)
    shown = rows(board)
    assert shown["Eyes"] == ("the right is seen", False)
    assert shown["Calibration"] == ("number 1: mean error 0.30 deg, worst 0.30 deg", False)
    assert shown["Offset at the dot"] == ("0.30 1.20 deg, the latest last", True)
    assert shown["Gaze loss"] == ("60% in the last trial, 30% in all", True)
    assert shown["Dropped frames"] == ("3, in 1 of 2 trials", True)
    (console := Console(file=io.StringIO(), width=80)).print(board.table())
    assert "[red]a [2J b" in console.file.getvalue()


def test_a_view_that_hangs_holds_up_nothing_and_is_ended(lab, monkeypatch):
    views, start = [], subprocess.Popen

    def hanging(command, **options):
        views.append(start([sys.executable, "-c", "import time; time.sleep(600)"], **options))
        return views[0]

    monkeypatch.setattr(subprocess, "Popen", hanging)
    monkeypatch.setattr(feed, "_PATIENCE_S", 0.1)
    monkeypatch.setattr(
        pickle, "dump", lambda *given, dump=pickle.dump: (views.append(given[0]), dump(*given))
    )
    panel = Panel(load_study(lab.folder).settings.screen.place((900, 900)), None)
    stuck = Feed("live_gaze", [], lambda: NO_SAMPLES, lambda: [np.zeros((900, 900, 3), np.uint8)])
    with stuck.drawn(opening(lab, 1)):
        for _ in range(30):
            stuck.watch(Scene((0, 0, 0), (panel,)), 0)
            time.sleep(0.01)
    assert len(views) <= 4 and views[0].returncode is not None  # Nothing has piled up behind the full pipe.


def test_a_rehearsal_with_the_mouse_shows_every_text(lab):
    lab.unplug()
    corners = iter([(960, 100), (960, 1000), (30, 540), (400, 540), (-900, 0), (960, 540)])
    see, on_time = lab.person.see, []

    def with_the_mouse(scene, time_s):
        texts = [label.text for label in scene.labels]
        if Words().seating in texts and (place := next(corners, None)):
            lab.window.pointer = place
        elif scene.dot and on_time:  # The first calibration is not followed, and fails.
            lab.window.pointer = scene.dot
        elif Words().choices in texts and not on_time:
            on_time.append(lab.person.choices.append("c"))
        return see(scene, time_s)

    lab.person.see = with_the_mouse
    assert "Complete" in lab.run("viewing", "p1", "--pilot", "--mouse").out
    due = (
        *(
            "calibration",
            "setup",
            "seating",
            "no_eyes",
            "one_eye",
            "come_closer",
            "move_back",
            "move_to_middle",
        ),
        *("well_seated", "validation", "calibrated", "accept", "trouble", "choices"),
        *("mouse", "mouse_dots", "mouse_setup", "mouse_trouble"),
    )
    assert [name for name in due if getattr(Words(), name) not in lab.person.texts] == []
    decisions = lab.session("viewing", "pilot/p1").select(Decision)
    assert [(each.failed, each.choice) for each in decisions] == [
        ("validation", "recalibrate"),
        ("drift check", "skip"),
    ]
