"""Fit a lab with the fake Gazepoint or the fake Tobii: on simulated time, or in a process with a real window."""

import json
import threading
import time
from pathlib import Path

import pytest

from gazemix.experiments.devices.window import Window
from gazemix.experiments.simulation.display import SimulatedDisplay
from gazemix.protocols.study.loading import load_study
from support import fake_titta
from support.fake_device import Device
from support.fake_gazepoint import Control, in_step
from support.lab import Person
from support.studies import configure

KINDS = ("gazepoint", "tobii")


def fit(lab, kind, monkeypatch, request):
    """Give a simulated lab the fake, as `lab.device`. Its clock goes on from one run to the next."""
    lab.device = Device(lambda: lab.window.now() if lab.window else 0.0, lab.person.gaze)
    lab.catch_up = lambda: None
    if kind == "gazepoint":
        lab.control = Control(lab.device, paced=False)
        request.addfinalizer(lab.control.close)
        lab.catch_up = in_step(lab.control, monkeypatch)
    else:
        fake_titta.install(lab.device, monkeypatch)
    address = lab.control.address if kind == "gazepoint" else fake_titta.ADDRESS
    lab.configure("tracker", kind=f'"{kind}"', address=f'"{address}"', calibration='"HV5"')

    def followed(method, then):
        original = getattr(SimulatedDisplay, method)

        def both(display, *arguments):
            result = original(display, *arguments)
            then(display)
            return result

        monkeypatch.setattr(SimulatedDisplay, method, both)

    followed("__init__", lambda display: setattr(display, "_time_s", lab.device.now_s()))
    for method in ("flip", "presses"):
        followed(method, lambda display: lab.catch_up())
    return lab


def install(kind, folder, **device_settings):
    """In a session's own process, seat a simulated person at a fake. True onsets go to `onsets.json` as they come."""
    person, flip, lock, onsets = Person(), Window.flip, threading.Lock(), {}
    screen = load_study(folder).settings.screen

    def gaze(t_ms):
        with lock:
            return person.gaze(t_ms)

    def watched(window, scene):
        moment = flip(window, scene)
        if scene is not watched.scene:
            watched.scene = scene
            with lock:
                person.see(scene, moment)
            if scene.onset and scene.onset.event == "stimulus":
                onsets[scene.onset.trial] = device.clock_ms(moment * 1000)
            elif onsets and scene.onset:
                Path(folder, "onsets.json").write_text(json.dumps(onsets))
        return moment

    device = Device(time.perf_counter, gaze, screen.size, screen.width_cm, **device_settings)
    watched.scene, Window.flip = None, watched
    if kind == "tobii":
        fake_titta.install(device, pytest.MonkeyPatch())
    address = fake_titta.ADDRESS if kind == "tobii" else Control(device, paced=True).address
    configure(Path(folder), "tracker", kind=f'"{kind}"', address=f'"{address}"')
    return device


def prelude(kind, folder, more="", **device_settings):
    """Return the Python that a session's process runs first."""
    tests = str(Path(__file__).parents[1])
    return (
        f"import sys; sys.path.append({tests!r}); from support import fake_rigs\n"
        f"device = fake_rigs.install({kind!r}, {str(folder)!r}, **{device_settings!r})\n{more}"
    )
