"""Gazepoint's trackers, through the Open Gaze API: lines of XML on a socket to Gazepoint Control."""

import math
import queue
import re
import socket
import threading
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from time import perf_counter

import numpy as np

from gazemix.experiments.devices.display import Point
from gazemix.experiments.devices.tracking import (
    NO_SAMPLES,
    SILENCE_S,
    CalibrationFailed,
    Eye,
    Tracker,
    TrackerError,
    make_samples,
)
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.samples import Samples
from gazemix.protocols.study.model import Settings

Fields = dict[str, str]
_FIELD = re.compile(r'(\w+)="([^"]*)"')
_STREAMS = ("TIME_TICK", "POG_LEFT", "POG_RIGHT", "PUPIL_LEFT", "PUPIL_RIGHT", "EYE_LEFT", "EYE_RIGHT")
_ANSWER_S = 3.0
_LONGEST_LINE = 2**16
_TRAVEL_S, _DWELL_S = 0.6, 1.0  # At each dot, before and while the tracker measures.
_NEAREST_M, _FARTHEST_M = 0.5, 0.8
_MOST_DRIFT = 0.0005  # Ten times that of a poor quartz.
_LONGEST_PROCESSING_MS = 100


class Gazepoint(Tracker):
    """The stream runs for as long as the connection does. A thread reads it, and dates each arrival.

    Samples are dated by `TIME_TICK`, since `TIME` starts again at a calibration. On this computer that is our
    own clock. On another, the two clocks differ by the least delay between a sample's date and its arrival,
    which is followed as they drift. The least time that a sample takes to come then stays unknown.
    """

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        address = str(settings.tracker.address)
        host, _, port = address.rpartition(":")
        self._answers: queue.SimpleQueue[tuple[str, Fields] | None] = queue.SimpleQueue()
        self._calibration: deque[Fields] = deque()
        self._rows: deque[tuple[float, ...]] = deque()
        self._recording, self._streaming, self._problem = False, threading.Event(), ""
        self._newest: Fields = {}
        self._ticks_per_ms = self._arrival_ms = self._behind_ms = math.nan
        try:
            self._socket = socket.create_connection((host, int(port)), _ANSWER_S)
        except (OSError, UnicodeError) as error:
            raise GazemixError(
                f"No Gazepoint answers at {address} ({error}). Start Gazepoint Control, and check [tracker] address."
            ) from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._here = self._socket.getpeername()[0] == self._socket.getsockname()[0]
        self._reader = threading.Thread(target=self._listen, daemon=True)
        self._reader.start()
        try:
            self._begin()
        except (TrackerError, KeyError, ValueError) as error:
            self.close()
            problem = error.problem if isinstance(error, TrackerError) else "does not speak the Open Gaze API"
            raise GazemixError(
                f"The Gazepoint at {address} {problem}. Check that Gazepoint Control shows the camera's image, "
                "and [tracker] address."
            ) from None

    def _begin(self) -> None:
        product, serial = self._ask("GET", "PRODUCT_ID"), self._ask("GET", "SERIAL_ID")
        rate = product.get("RATE")  # Old versions of Gazepoint Control do not tell it.
        self.name = f"Gazepoint {product['VALUE']} {serial['VALUE']}" + (f", {rate} Hz" if rate else "")
        tracked, wanted = self._ask("GET", "SCREEN_SIZE"), self.settings.tracker.sample_rate_hz
        size = (int(tracked["WIDTH"]), int(tracked["HEIGHT"]))
        if size != self.settings.screen.size:
            self.faults += (
                "Gazepoint Control tracks a screen of {} x {} px, but the study's is {} x {}. Choose the "
                "participant's monitor there.".format(*size, *self.settings.screen.size),
            )
        if rate and wanted and float(rate) != wanted:
            self.faults += (
                f"The Gazepoint samples at {rate} Hz, but [tracker] sample_rate_hz is {wanted}. Choose the rate in "
                "Gazepoint Control. 150 Hz needs a USB 3 port.",
            )
        self._ticks_per_ms = int(self._ask("GET", "TIME_TICK_FREQUENCY")["FREQ"]) / 1000
        for stream in (*_STREAMS, "DATA"):
            self._ask("SET", f"ENABLE_SEND_{stream}", STATE=1)
        if not self._streaming.wait(_ANSWER_S):
            raise TrackerError(self._problem or "sends no samples")

    def now_ms(self) -> float:
        same_clock = self._here and 0 <= self._behind_ms < _LONGEST_PROCESSING_MS
        return perf_counter() * 1000 - (0 if same_clock else self._behind_ms)

    def start(self) -> None:
        self._require_link()
        self._rows.clear()
        self._recording = True

    def read(self) -> Samples:
        if not self._rows:
            self._require_link()
            return NO_SAMPLES
        t_ms, *values = np.array([self._rows.popleft() for _ in range(len(self._rows))]).T
        return make_samples(t_ms, left=tuple(values[:3]), right=tuple(values[3:]))

    def stop(self) -> Samples:
        self._recording = False
        return self.read() if self._rows else NO_SAMPLES

    def eyes(self) -> list[Eye]:
        """A pupil is often seen while its depth is not, and the depth is then stale."""
        fields = self._newest
        depths = [float(fields[f"{eye}EYEZ"]) for eye in "LR" if fields[f"{eye}PUPILV"] == "1"]
        distance = (sum(depths) / len(depths) - _NEAREST_M) / (_FARTHEST_M - _NEAREST_M) if depths else 0.5
        return [
            Eye(float(fields[f"{eye}PCX"]), float(fields[f"{eye}PCY"]), distance)
            for eye in "LR"
            if fields[f"{eye}PV"] == "1"
        ]

    def calibrate(self, dots: Sequence[Point]) -> Generator[Point, None, None]:
        """The server sets the pace, and announces each dot."""
        width, height = self.settings.screen.size
        self._ask("SET", "CALIBRATE_START", STATE=0)  # A run that was killed may have left one going.
        self._ask("SET", "CALIBRATE_SHOW", STATE=0)
        self._ask("SET", "CALIBRATE_CLEAR")
        for x, y in dots:
            self._ask("SET", "CALIBRATE_ADDPOINT", X=f"{x / width:.5f}", Y=f"{y / height:.5f}")
        self._ask("SET", "CALIBRATE_DELAY", VALUE=_TRAVEL_S)
        self._ask("SET", "CALIBRATE_TIMEOUT", VALUE=_DWELL_S)
        self._calibration.clear()
        try:
            self._ask("SET", "CALIBRATE_START", STATE=1)
            result = yield from self._follow(dots)
        finally:
            with suppress(TrackerError):  # The first failure is the one to report.
                self._ask("SET", "CALIBRATE_START", STATE=0)
                self._ask("SET", "CALIBRATE_RESET")  # Gazepoint Control gets its own dots back.
        seen = sum("1" in (result.get(f"LV{n}"), result.get(f"RV{n}")) for n in range(1, len(dots) + 1))
        if seen < min(len(dots), 4):
            raise CalibrationFailed(f"Gazepoint saw the eyes at {seen} of {len(dots)} dots.")

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._reader.join()
        self._socket.close()

    def _follow(self, dots: Sequence[Point]) -> Generator[Point, None, Fields]:
        dot, heard_s = dots[0], perf_counter()
        while True:
            while self._calibration:
                fields, heard_s = self._calibration.popleft(), perf_counter()
                if fields["ID"] == "CALIB_RESULT":
                    return fields
                if fields["ID"] == "CALIB_START_PT":
                    dot = dots[min(int(fields["PT"]), len(dots)) - 1]
            self._require_link()
            if perf_counter() - heard_s > _TRAVEL_S + _DWELL_S + SILENCE_S:
                raise TrackerError("has fallen silent during its calibration")
            yield dot

    def _require_link(self) -> None:
        if self._problem:
            raise TrackerError(self._problem)

    def _ask(self, verb: str, name: str, **values: object) -> Fields:
        """Send a command, and return its acknowledgement."""
        self._require_link()
        fields = "".join(f'{key}="{value}" ' for key, value in {"ID": name, **values}.items())
        try:
            self._socket.sendall(f"<{verb} {fields}/>\r\n".encode())
            while (answer := self._answers.get(timeout=_ANSWER_S)) and answer[1].get("ID") != name:
                pass
        except (OSError, queue.Empty):
            raise TrackerError(self._problem or f"did not answer {name}") from None
        if answer is None or answer[0] == "NACK":
            raise TrackerError(self._problem or f"refused {name}")
        return answer[1]

    def _listen(self) -> None:
        rest, problem = b"", "has closed the connection"
        try:
            while data := self._receive():
                arrival_ms = perf_counter() * 1000
                *lines, rest = (rest + data).split(b"\n")
                if len(rest) > _LONGEST_LINE:
                    raise ValueError("a line without an end")
                for line in lines:
                    self._take(line.decode("latin-1"), arrival_ms)
        except OSError as error:
            problem = f"has lost its connection ({error.strerror})"
        except (KeyError, ValueError) as error:
            problem = f"has sent something that cannot be read ({error})"
        finally:
            self._problem = problem
            self._answers.put(None)

    def _receive(self) -> bytes:
        while True:
            with suppress(TimeoutError):  # Silence is judged by those who wait for something.
                return self._socket.recv(2**16)

    def _take(self, line: str, arrival_ms: float) -> None:
        tag, fields = line.lstrip("< ").partition(" ")[0], dict(_FIELD.findall(line))
        if tag == "REC":
            t_ms = int(fields["TIME_TICK"]) / self._ticks_per_ms
            # A late sample cannot pull the clock along, since that moves no faster than a quartz drifts.
            drifted_ms = self._behind_ms + _MOST_DRIFT * (arrival_ms - self._arrival_ms)
            self._behind_ms, self._arrival_ms = min(arrival_ms - t_ms, drifted_ms), arrival_ms
            row = (t_ms, *self._of_eye(fields, "L"), *self._of_eye(fields, "R"))
            if self._recording:
                self._rows.append(row)
            self._newest = fields
            self._streaming.set()
        elif tag == "CAL":
            self._calibration.append(fields)
        elif tag in ("ACK", "NACK"):
            self._answers.put((tag, fields))

    def _of_eye(self, fields: Fields, eye: str) -> tuple[float, float, float]:
        """Return x, y and the pupil in mm. Only the flags tell what was seen: the rest keeps its last value."""
        screen = self.settings.screen
        pupil = float(fields[f"{eye}PUPILD"]) * 1000 if fields[f"{eye}PUPILV"] == "1" else math.nan
        if fields[f"{eye}POGV"] != "1":
            return math.nan, math.nan, pupil
        return (
            float(fields[f"{eye}POGX"]) * screen.width_px,
            float(fields[f"{eye}POGY"]) * screen.height_px,
            pupil,
        )
