"""A stand-in for `pylink`: only the real library's methods, with its return values and its order of calls.

A call that the real tracker would refuse or mishandle fails an assertion. Faults are set on the `Host`.
Without a link some calls raise, some return a code, and some return as if all were well, as pylink 2.2 does.
"""

import re
import sys
from collections import deque
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType

import numpy as np

NAME = "the fake"  # Stands for the address. Only where the fake is installed does a study load with it.
CONSTANTS = {"SAMPLE_TYPE": 200, "MISSING_DATA": -32768, "LOSTDATAEVENT": 0x3F}
ESCAPE, SLOW_HOST, CTRL_C = "Escape key pressed", "Invalid tracker mode", "Terminate key pressed"
_ABORT_EXPT = 3
_QUEUE_MS = 2000
_CLOCK_AHEAD_MS = 7_654_321


@dataclass
class Host:
    """The Host PC. Its files outlive a connection. `gaze` gives x + iy for times on the display's clock."""

    now_s: object
    gaze: object
    rate_hz: int = 250
    eyes: str = "R"
    offsets_px: list = field(default_factory=list)  # One for each calibration to come; then none.
    noise_px: float = 1.0
    loss: float = 0.0
    drift_errors: list = field(default_factory=list)  # For each drift check to come, None or what it raises.
    transfer: str = "whole"  # Or "raises", "half", or "half, and says so".
    link: str = "up"  # Or "down", "silent" (no samples) or "aborted" (from the Host's menu).
    files: dict = field(default_factory=dict)
    commands: list = field(default_factory=list)
    open_name: str | None = None
    recording: bool = False
    graphics: object = None
    connections: int = 0
    offset_px: complex = 0j

    def module(self):
        pylink = ModuleType("pylink")
        vars(pylink).update(CONSTANTS)
        pylink.EyeLink = type("EyeLink", (EyeLink,), {"_host": self})
        pylink.openGraphicsEx = self._open_graphics
        pylink.closeGraphics = lambda: setattr(self, "graphics", None)
        pylink.msecDelay = lambda delay: None
        return pylink

    def _open_graphics(self, eyeCustomDisplay):
        if self.graphics:
            raise RuntimeError("Unable to use new EyeLinkCustomDisplay when a previous one is active.")
        self.graphics = eyeCustomDisplay

    def install(self, monkeypatch):
        """Take the real library's place. Return the module."""
        monkeypatch.setitem(sys.modules, "pylink", pylink := self.module())
        monkeypatch.setattr("gazemix.protocols.study.tracker.IPv4Address", str)
        return pylink

    def messages(self):
        return [text for lines in self.files.values() for _, text in lines]


class SampleData:
    def __init__(self, place):
        self._place = place

    def getGaze(self):
        return (-32768.0, -32768.0) if self._place != self._place else (self._place.real, self._place.imag)

    def getPupilSize(self):
        return 0.0 if self._place != self._place else 900.0


class Sample:
    def __init__(self, time, eyes, place):
        self._time, self._eyes, self._data = time, eyes, SampleData(place)

    def getTime(self):
        return self._time

    def getLeftEye(self):
        return self._data if "L" in self._eyes else None

    def getRightEye(self):
        return self._data if "R" in self._eyes else None


class EyeLink:
    _host: Host

    def __init__(self, trackeraddress, connect_mode=0):
        assert trackeraddress == NAME, "neither the factory's address nor dummy mode may be used"
        self._queue, self._item, self._next = deque(), None, 0
        self._rng = np.random.default_rng(self._host.connections)
        self._host.connections += 1
        self._alive()

    def _alive(self):
        if self._host.link == "down":
            raise RuntimeError("Link terminated or tracker not connected")
        return self._host

    def _fill(self):
        host = self._host
        last = int(host.now_s() * host.rate_hz)
        if not host.recording or host.link in ("silent", "down") or last < self._next:
            return
        t_ms = np.arange(self._next, last + 1) * 1000 / host.rate_hz
        self._next = last + 1
        noise = self._rng.normal(0, host.noise_px, (len(t_ms), 2)) @ [1, 1j]
        places = np.where(
            self._rng.random(len(t_ms)) < host.loss, np.nan, host.gaze(t_ms) + host.offset_px + noise
        )
        if len(t_ms) > (room := _QUEUE_MS * host.rate_hz // 1000):
            self._queue = deque([None])
            t_ms, places = t_ms[-room:], places[-room:]
        self._queue += [
            Sample(int(t) + _CLOCK_AHEAD_MS, host.eyes, place)
            for t, place in zip(t_ms, places.tolist(), strict=True)
        ]

    def isConnected(self):
        return int(self._host.link != "down")

    def getTrackerVersionString(self):
        return "EYELINK CL 5.15"

    def close(self):
        return 0

    def setOfflineMode(self):
        self._host.recording &= self._host.link == "down"

    def sendCommand(self, command_text):
        self._alive().commands.append(command_text)
        return 0

    def sendMessage(self, message_text, offset=0):
        if (host := self._host).link == "down":
            return 101  # The system's code for an unreachable network.
        assert message_text.isascii() and message_text.isprintable() and len(message_text) < 120
        assert host.open_name, "no file is open, so the message would be lost"
        host.files[host.open_name].append((int(self.trackerTimeUsec() / 1000), message_text))
        return 0

    def trackerTimeUsec(self):
        return self._host.now_s() * 1e6 + _CLOCK_AHEAD_MS * 1000

    def openDataFile(self, name):
        host = self._alive()
        assert re.fullmatch(r"[0-9A-Z_]{1,8}\.EDF", name) and not host.recording
        assert name not in host.files, "this would replace a recording"
        host.files[name], host.open_name = [], name
        return 0

    def closeDataFile(self):
        host = self._alive()
        assert not host.recording
        result, host.open_name = (0 if host.open_name else -1), None
        return result

    def receiveDataFile(self, src, dest, opt=2):
        host = self._alive()
        assert host.open_name != src and dest.isascii() and not Path(dest).exists()
        if host.transfer == "raises" or src not in host.files:
            raise RuntimeError("File transfer failed")
        content = "\n".join(
            ["SR_RESEARCH_1000FILE", *(f"{t} {text}" for t, text in host.files[src])]
        ).encode()
        sent = content if host.transfer == "whole" else content[: len(content) // 2]
        Path(dest).write_bytes(sent)
        return len(content) if host.transfer == "half" else len(sent)

    def doTrackerSetup(self, width=None, height=None):
        if (host := self._host).link == "down":
            return
        assert host.graphics and not host.recording
        assert any(command.startswith("screen_pixel_coords") for command in host.commands)
        host.offset_px = host.offsets_px.pop(0) if host.offsets_px else 0j

    def getCalibrationMessage(self):
        return "calibration_result: 0"

    def doDriftCorrect(self, x, y, draw, allow_setup):
        if (host := self._host).link == "down":
            return 0
        assert host.graphics and not host.recording and type(x) is type(y) is int
        if host.drift_errors and (error := host.drift_errors.pop(0)):
            raise RuntimeError(error)  # It never returns the 27 that its docstring promises.
        return 0

    def startRecording(self, File_samples, File_events, Link_samples, Link_events):
        if (host := self._host).link == "down":
            return _ABORT_EXPT
        assert host.open_name and not host.recording and Link_samples
        host.recording, self._next = True, int(host.now_s() * host.rate_hz) + 1
        return 0

    def isRecording(self):
        host = self._host
        self._fill()
        return _ABORT_EXPT if host.link in ("aborted", "down") else 0 if host.recording else -1

    def stopRecording(self):
        self._fill()
        self.setOfflineMode()

    def getNextData(self):
        if not self._queue:
            return 0
        self._item = self._queue.popleft()
        return CONSTANTS["LOSTDATAEVENT" if self._item is None else "SAMPLE_TYPE"]

    def getFloatData(self):
        return self._item
