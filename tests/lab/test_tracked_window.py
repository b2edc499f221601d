"""Whole sessions on the fake Gazepoint and the fake Tobii, in a real window and in real time, through `analyze`."""

import json
import subprocess

import numpy as np
import pandas as pd
import pytest

from gazemix.protocols.records import Calibration, ViewingTrial
from support import fake_rigs, needs
from support.screen import logged, virtual_screen

# The person is quicker than a real one, so the dots may be. The terminal's view goes to the test's pipe.
_HURRY = """
from gazemix.experiments.devices import gazepoint, tobii
from gazemix.experiments.tasks import calibration
gazepoint._TRAVEL_S, gazepoint._DWELL_S, tobii._SETTLING_MS = 0.3, 0.4, 600
calibration._TARGET_S, calibration._SETTLING_MS = 0.7, 500
sys.stdout.isatty = lambda: True
"""


@pytest.mark.parametrize(("kind", "rate_hz", "monitors"), [("gazepoint", 150, 1), ("tobii", 600, 2)])
def test_planted_gaze_and_onsets_come_back(lab, kind, rate_hz, monitors):
    lab.unplug()
    lab.configure("screen", width_px=640, height_px=360)
    lab.configure("viewing", exposure_s=1.5, dot_s=0.3)
    lab.configure("tracker", calibration='"HV5"')
    lab.configure("triggers", patch='"top right"', patch_px=20)
    log = lab.folder / "data/pilot/p1/viewing.jsonl"
    prelude = fake_rigs.prelude(kind, lab.folder, _HURRY, rate_hz=rate_hz, drift=-4e-4)
    with virtual_screen(640 * monitors, 360) as screen:
        for left, output in [(0, "screen"), (640, "none")] * (monitors - 1):
            place = [f"at{left}", f"640/300x360/200+{left}+0", output]
            subprocess.run(
                [needs.program("xrandr"), "--setmonitor", *place], env=screen.environment, check=True
            )
        screen.xdotool("mousemove", 320, 180)
        screen.start("run", "viewing", lab.folder, "--participant", "p1", "--pilot", "--yes", prelude=prelude)
        shots = {}

        def seen_both():
            if not (calibrations := logged(log, "calibration")):
                return False
            if not calibrations[-1]["passed"]:  # A busy machine has held a dot back.
                screen.xdotool("key", "c")
            shot = screen.grab()
            coloured = shot[..., 0] != shot[..., 2]
            if coloured[:, :640].mean() > 0.2:
                shots["picture"] = shot
                # The gaze's trail, over the picture.
                shots["live"] = shots.get("live") or (shot[:, 640:] == (255, 40, 160)).all(axis=2).any()
                return monitors == 1 or (shots["live"] and coloured[:, 640:].mean() > 0.05)
            shots.setdefault("other", shot)
            return False

        screen.tap("space", "5", until=seen_both)
        status, output = screen.finish("space", "5")
    assert status == 0 and "Complete" in output and "has failed" not in output
    assert "2 of 2 trials" in output and "0% in the last trial" in output
    assert (shots["picture"][:20, 620:640] == 255).all() and not shots["picture"][20:22, 618:640].any()
    assert not shots["other"][:20, 620:640].any()

    session = lab.session("viewing", "pilot/p1")
    trials, onsets = session.select(ViewingTrial), json.loads((lab.folder / "onsets.json").read_text())
    assert session.select(Calibration)[-1].passed
    assert [trial.onset_ms for trial in trials] == pytest.approx(list(onsets.values()), abs=1000 / rate_hz)
    assert lab.command("analyze", "--workers", 1).status == 0
    fixations = pd.read_csv(lab.folder / "results/gaze/fixations.csv")
    for trial in trials:
        marks = np.multiply(lab.person.marks, trial.placement.size)
        found = fixations.loc[fixations["trial"] == trial.trial, ["x", "y"]].to_numpy()[:2]
        assert np.hypot(*(found - marks).T).max() < 1
