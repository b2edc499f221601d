"""A lab without hardware: `gazemix run` goes through its real code, on a simulated screen and a fake tracker."""

from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np

from gazemix.experiments.devices import rig
from gazemix.experiments.devices.display import Press
from gazemix.experiments.simulation.display import Reply, SimulatedDisplay
from gazemix.experiments.tasks.bubbles_stimulus import Stimulus
from gazemix.experiments.tasks.viewing_plan import PlannedView
from gazemix.protocols.log import read_session
from support.fake_eyelink import NAME, Host
from support.studies import configure, edit

PPD = 37.8657  # Of the ready-made protocols' screen.


class Person:
    """Looks at each dot, and at the `marks` of each picture in turn (shares of its size). Errs now and then."""

    def __init__(self):
        self.marks = [(0.25, 0.3), (0.7, 0.6)]
        self.dwell_ms = 400
        self.choices = []  # The operator's keys, one for each time that a check fails. Then: skip.
        self.texts = []
        self.away = False
        self._times, self._places, self._dot = [0.0], [0j], None

    def gaze(self, t_ms):
        places = np.array(self._places)[np.searchsorted(self._times, t_ms, "right") - 1]
        return places * np.nan if self.away else places

    def see(self, scene, time_s):
        self.texts += [label.text for label in scene.labels]
        subject, moved, self._dot = scene.subject, scene.dot != self._dot, scene.dot
        if scene.dot:
            if moved:
                self._look(time_s * 1000, [scene.dot])
        elif isinstance(subject, PlannedView) and scene.panels:
            place = subject.placement
            self._look(
                time_s * 1000,
                [place.to_screen(x * place.width_px, y * place.height_px) for x, y in self.marks] * 15,
            )
        elif isinstance(subject, Stimulus):
            right = np.random.default_rng(subject.number).random() < 0.75
            keys = [
                key
                for key, answer in subject.planned.choices.items()
                if (answer == subject.planned.answer) == right
            ]
            return Reply(keys[0], 0.8)
        elif "c" in scene.keys and self.choices:
            return Reply(self.choices.pop(0), 1)
        return None

    def _look(self, now_ms, points):
        past = np.searchsorted(self._times, now_ms)
        self._times = self._times[max(0, past - 30) : past] + [
            now_ms + 200 + self.dwell_ms * i for i in range(len(points))
        ]
        self._places = self._places[max(0, past - 30) : past] + [complex(*point) for point in points]
        self._times[0] = 0.0


class FakeWindow(SimulatedDisplay):
    def __init__(self, lab, settings):
        super().__init__(lab.person, lab.refresh_hz)
        self._lab, self._typed, self._showing, self._onset_s = lab, [], None, 0.0
        self.monitors, self.corner_px = 1, (0, 0)
        self.size_px = lab.window_px or settings.screen.size
        self.pointer = (settings.screen.width_px / 2, settings.screen.height_px / 2)
        self.refresh_hz = rig.measure_refresh(lambda: SimulatedDisplay.flip(self, None))
        self.faults = rig.screen_faults(
            settings.screen, self.size_px, lab.framebuffer_px or self.size_px, self.refresh_hz, monitors=1
        )

    def flip(self, scene):
        if scene is not self._showing:
            self._showing, self._onset_s = scene, self.now()
        for event in list(self._lab.events):
            if event.when(scene) and self.now() - self._onset_s >= event.after_s:
                self._lab.events.remove(event)
                event.action()
        return super().flip(scene)

    def press(self, key):
        self._typed.append(Press(key, self.now()))

    def stall(self, seconds):
        self._time_s += seconds

    def presses(self, wait_s):
        typed, self._typed = self._typed, []
        return typed or super().presses(wait_s)

    def show_pointer(self):
        pass

    def calibration_graphics(self, link):
        return self

    def lent(self):
        return nullcontext()


class Lab:
    def __init__(self, folder, gazemix, monkeypatch):
        self.folder, self.gazemix = folder, gazemix
        self.person, self.events, self.window = Person(), [], None
        self.window_px = self.framebuffer_px = None
        self.refresh_hz = 60
        self.host = Host(lambda: self.window.now() if self.window else 0, self.person.gaze)
        self.host.install(monkeypatch)
        monkeypatch.setattr("gazemix.workflows.lab.run.require_psychopy", lambda: None)
        for module in ("run", "check", "acceptance"):
            monkeypatch.setattr(f"gazemix.workflows.lab.{module}.open_window", self._open)
        self.configure("tracker", address=f'"{NAME}"')
        self.configure("viewing", exposure_s=1, warm_up="[]")
        self.configure("bubbles", trials=8, practice_trials=2, unmasked_trials=0)

    def _open(self, settings, background):
        self.window = FakeWindow(self, settings)
        return nullcontext(self.window)

    def configure(self, section, **values):
        configure(self.folder, section, **values)

    def unplug(self):
        """Take the tracker out of the study file, as a process without the fake needs it."""
        edit(self.folder, f'address = "{NAME}"', "")

    def during_trial(self, number, action, after_s=0.0):
        """Do something once, some time into the stimulus of a trial."""
        self.when(
            lambda scene: scene.panels and getattr(scene.subject, "number", 0) == number, action, after_s
        )

    def when(self, showing, action, after_s=0.0):
        self.events.append(SimpleNamespace(when=showing, action=action, after_s=after_s))

    def escape(self):
        self.window.press("escape")

    def run(self, task, participant="p1", *options):
        return self.gazemix("run", task, self.folder, "--participant", participant, "--yes", *options)

    def command(self, name, *arguments):
        return self.gazemix(name, self.folder, *arguments)

    def session(self, task, participant="p1"):
        return read_session(self.folder / "data" / participant / f"{task}.jsonl")


def raiser(error):
    def action():
        raise error

    return action
