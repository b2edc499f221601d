"""For a process with a real window: a fake EyeLink that drives SR Research's real calibration screens."""

import time
from types import SimpleNamespace

import pytest

from gazemix.experiments.devices.window import Window
from support import fake_eyelink
from support.lab import Person

_SPACE, _ESCAPE = 32, 27


def install():
    """Put the fake in pylink's place, so that the real library is never loaded."""
    person, flip, shown = Person(), Window.flip, []
    host = fake_eyelink.Host(time.perf_counter, person.gaze)
    pylink = host.install(pytest.MonkeyPatch())
    pylink.EyeLinkCustomDisplay = object
    pylink.JUNK_KEY = 1
    pylink.KeyInput = lambda key, state: SimpleNamespace(key=key)

    def watched(window, scene):
        moment = flip(window, scene)
        if shown != [scene]:
            shown[:] = [scene]
            person.see(scene, moment)
        return moment

    def target_until(keys, x, y):
        host.graphics.setup_cal_display()
        host.graphics.draw_cal_target(x, y)
        while not (found := {pressed.key for pressed in host.graphics.get_input_key()} & keys):
            time.sleep(0.005)
        host.graphics.exit_cal_display()
        host.graphics.exit_image_display()  # This leaves the list of keys to be drawn at every flip.
        return found

    def set_up(link):
        target_until({_ESCAPE}, 100, 60)

    def check_drift(link, x, y, draw, allow_setup):
        # The first check waits for Escape, and in a place of its own, so that a test can tell when it is on.
        first, checks[:] = not checks, [True]
        if target_until(*(({_ESCAPE}, 540, 60) if first else ({_SPACE}, x, y))) == {_ESCAPE}:
            raise RuntimeError(fake_eyelink.ESCAPE)
        return 0

    Window.flip, checks = watched, []
    pylink.EyeLink.doTrackerSetup, pylink.EyeLink.doDriftCorrect = set_up, check_drift
