"""A stand-in for Gazepoint Control: the Open Gaze API on loopback, on a port that the system picks.

It follows the API's manual and a log of a real exchange. As there, lost gaze keeps its last value, a lost
depth is absurd, `TIME` starts again at a calibration, and the first dot is announced twice.
"""

import random
import select
import socket
import threading
from contextlib import suppress
from xml.etree import ElementTree

from gazemix.experiments.devices import gazepoint

_TICKS_PER_S = 3_507_520
_SWITCHES = ("DATA", "COUNTER", "TIME", "TIME_TICK", "POG_FIX", "POG_BEST", "USER_DATA")
_OF_AN_EYE = ("POG", "PUPIL", "EYE")


class Control:
    """With `paced`, it keeps real time. Otherwise time passes when the test calls `advance`."""

    def __init__(self, device, *, paced):
        self.device, self.lock, self.refused = device, threading.RLock(), set()
        self.cutting = False  # Hold back the end of each batch, so that lines arrive in pieces.
        self.sent_bytes = self.connections = 0
        self.calibrating = None  # The number of its dot, when that began, and the errors so far.
        self._paced, self._client, self._random = paced, None, random.Random(0)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.settimeout(0.05)
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._open = True
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def close(self):
        self._open = False
        self._thread.join()
        self._listener.close()

    def advance(self):
        with self.lock, suppress(OSError):
            if self._client and self.device.link == "closed":
                self._client.shutdown(socket.SHUT_RDWR)
            elif self._client and self.device.link == "up":
                self.send(self._records() + self._calibration(), whole=not self.cutting)
            elif self._client:
                self.device.due()

    def send(self, text, whole=True):
        data = self._held + text.encode()
        end = len(data) if whole else max(0, len(data) - self._random.randrange(200))
        self._held, self.sent_bytes = data[end:], self.sent_bytes + end
        self._client.sendall(data[:end])

    def _serve(self):
        while self._open:
            with suppress(OSError), self._listener.accept()[0] as client:
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._on, self._held, self._count, self._zero_ms = set(), b"", 0, self.device.ahead_ms
                self._values = {"CALIBRATE_DELAY": "0.5", "CALIBRATE_TIMEOUT": "1.5", "CALIBRATE_SHOW": "1"}
                self._dots, self._last = [(0.5, 0.5)], {"L": 0j, "R": 0j}
                self._client, self.connections = client, self.connections + 1
                try:
                    self._converse(client)
                finally:
                    with self.lock:
                        self._client = None

    def _converse(self, client):
        rest = b""
        while self._open:
            if select.select([client], [], [], 0.002 if self._paced else 0.05)[0]:
                if not (data := client.recv(4096)):
                    return
                *lines, rest = (rest + data).split(b"\r\n")
                with self.lock:
                    for line in lines if self.device.link == "up" else ():
                        self._answer(ElementTree.fromstring(line))
            if self._paced:
                self.advance()

    def _answer(self, command):
        name, device = command.get("ID"), self.device
        switches = (*_SWITCHES, *(f"{part}_{eye}" for part in _OF_AN_EYE for eye in ("LEFT", "RIGHT")))
        reply = {
            "PRODUCT_ID": f'VALUE="GP3HD" BUS="USB3" RATE="{device.rate_hz}"',
            "SERIAL_ID": 'VALUE="123456789"',
            "TIME_TICK_FREQUENCY": f'FREQ="{_TICKS_PER_S}"',
            "SCREEN_SIZE": 'X="0" Y="0" WIDTH="{}" HEIGHT="{}"'.format(*device.screen_px),
        }.get(name if command.tag == "GET" else None)
        if command.tag == "SET" and (switch := name.removeprefix("ENABLE_SEND_")) in switches:
            (self._on.add if command.get("STATE") == "1" else self._on.discard)(switch)
            device.begin_stream()
            reply = f'STATE="{command.get("STATE")}"'
        elif command.tag == "SET" and name.startswith("CALIBRATE_"):
            reply = self._set_calibration(name, command)
        refused = reply is None or name in self.refused
        self.send(f'<NACK ID="{name}" />\r\n' if refused else f'<ACK ID="{name}" {reply} />\r\n')
        if name == "CALIBRATE_START" and self.calibrating:
            self.send(2 * self._announce("START", 1))
        if name == "ENABLE_SEND_DATA":
            self.send(self._records())

    def _set_calibration(self, name, command):
        if name in self._values:
            ((key, self._values[name]),) = (item for item in command.items() if item[0] != "ID")
            return f'{key}="{self._values[name]}"' if (key == "STATE") == (name == "CALIBRATE_SHOW") else None
        if name == "CALIBRATE_START":
            begins = command.get("STATE") == "1"
            assert not begins or self._values["CALIBRATE_SHOW"] == "0", "its own window would open"
            self.calibrating = (1, self.device.now_s(), []) if begins else None
            return f'STATE="{command.get("STATE")}"'
        if name == "CALIBRATE_ADDPOINT":
            self._dots.append((float(command.get("X")), float(command.get("Y"))))
        elif name in ("CALIBRATE_CLEAR", "CALIBRATE_RESET"):
            self._dots = [(0.5, 0.5)] * (name == "CALIBRATE_RESET")
        else:
            return None
        return f'PTS="{len(self._dots)}"'

    def _announce(self, what, number):
        x, y = self._dots[number - 1]
        return f'<CAL ID="CALIB_{what}_PT" PT="{number}" CALX="{x:.4f}" CALY="{y:.4f}" />\r\n'

    def _calibration(self):
        if not self.calibrating:
            return ""
        (number, since_s, errors), now_s = self.calibrating, self.device.now_s()
        if now_s < since_s + float(self._values["CALIBRATE_DELAY"]) + float(
            self._values["CALIBRATE_TIMEOUT"]
        ):
            return ""
        errors.append(self.device.error_at(*self._dots[number - 1]))
        if number < len(self._dots):
            self.calibrating = (number + 1, now_s, errors)
            return self._announce("RESULT", number) + self._announce("START", number + 1)
        self.calibrating, self._zero_ms = None, self.device.clock_ms(now_s * 1000)
        worked = self.device.calibrate(self._dots, errors)
        fields = "".join(
            f'CALX{n}="{x:.5f}" CALY{n}="{y:.5f}" '
            + "".join(
                f'{eye}X{n}="{x:.5f}" {eye}Y{n}="{y:.5f}" {eye}V{n}="{worked and eye in self.device.eyes:d}" '
                for eye in "LR"
            )
            for n, (x, y) in enumerate(self._dots, start=1)
        )
        return self._announce("RESULT", number) + f'<CAL ID="CALIB_RESULT" {fields}/>\r\n'

    def _records(self):
        if "DATA" not in self._on:
            return ""
        times_ms, gaze = self.device.due()
        lines = []
        for t_ms, *places in zip(times_ms.tolist(), gaze["L"].tolist(), gaze["R"].tolist(), strict=True):
            self._count += 1
            parts = {
                "COUNTER": f'CNT="{self._count}"',
                "TIME": f'TIME="{(t_ms - self._zero_ms) / 1000:.5f}"',
                "TIME_TICK": f'TIME_TICK="{round(t_ms / 1000 * _TICKS_PER_S)}"',
            }
            for side, place, across in zip(("LEFT", "RIGHT"), places, (0.33, 0.67), strict=True):
                eye, seen = side[0], place == place
                at = self._last[eye] = place if seen else self._last[eye]
                depth = 0.5 + 0.3 * self.device.distance if seen else 2.73629
                parts[f"POG_{side}"] = (
                    f'{eye}POGX="{at.real:.5f}" {eye}POGY="{at.imag:.5f}" {eye}POGV="{seen:d}"'
                )
                parts[f"PUPIL_{side}"] = (
                    f'{eye}PCX="{across}" {eye}PCY="0.46" {eye}PD="15.6" {eye}PS="1.04" {eye}PV="{seen:d}"'
                )
                parts[f"EYE_{side}"] = (
                    f'{eye}EYEX="0.03" {eye}EYEY="0.005" {eye}EYEZ="{depth:.5f}" {eye}PUPILD="0.00350" '
                    f'{eye}PUPILV="{seen:d}"'
                )
            lines.append(f"<REC {' '.join(text for name, text in parts.items() if name in self._on)} />\r\n")
        return "".join(lines)


def in_step(control, monkeypatch):
    """Put the adapter on the device's simulated time. Return what lets the server and the adapter catch up."""
    receive, idle = gazepoint.Gazepoint._receive, threading.Condition()
    taken, reading = 0, None

    def counted(tracker):
        nonlocal taken, reading
        with idle:
            reading, tracker.asked_at = tracker, taken
            idle.notify_all()
        data = receive(tracker)
        taken += len(data)
        return data

    def catch_up():
        control.advance()
        if reading and control.device.link == "closed":
            reading._reader.join(10)
        with idle:
            while reading and reading._reader.is_alive() and reading.asked_at < control.sent_bytes:
                idle.wait(0.05)

    monkeypatch.setattr(gazepoint.Gazepoint, "_receive", counted)
    monkeypatch.setattr(gazepoint, "perf_counter", control.device.now_s)
    return catch_up
