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

    def target_until(key, x, y):
        host.graphics.setup_cal_display()
        host.graphics.draw_cal_target(x, y)
        while key not in [pressed.key for pressed in host.graphics.get_input_key()]:
            time.sleep(0.005)
        host.graphics.exit_cal_display()
        host.graphics.exit_image_display()  # This leaves the list of keys to be drawn at every flip.
        return 0

    Window.flip = watched
    pylink.EyeLink.doTrackerSetup = lambda link: target_until(_ESCAPE, 100, 60)
    pylink.EyeLink.doDriftCorrect = lambda link, x, y, draw, allow_setup: target_until(_SPACE, x, y)
