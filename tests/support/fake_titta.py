"""A stand-in for TittaPy: only the real module's names, behaving as its C++ source does.

Calibration calls only queue work, whose results come late and wait in a queue that outlives the calibration.
Leaving has a result too. Samples are buffered until they are consumed, and a pulled cable is only silence.
"""

import sys
from collections import deque
from types import ModuleType

import numpy as np

ADDRESS = "tet-tcp://the-fake"
_WORK_S = 0.12
_EYES = {"L": "left", "R": "right"}


def install(device, monkeypatch, name="TittaPy_v2"):
    """Take the real library's place. Return the module."""
    titta = ModuleType(name)
    titta.EyeTracker = type("EyeTracker", (EyeTracker,), {"_device": device})
    titta.get_system_timestamp = lambda: int(device.clock_ms(device.now_s() * 1000) * 1000)
    monkeypatch.setitem(sys.modules, name, titta)
    return titta


class EyeTracker:
    model = "Tobii Pro Spectrum"
    serial_number = "TPSP1-010100000000"
    firmware_version = "2.6.2"
    supported_frequencies = (60.0, 120.0, 150.0, 300.0, 600.0, 1200.0)
    _left_calibrating = False  # The device stays so after its client is killed.

    def __init__(self, address):
        assert address == ADDRESS
        if self._device.link == "closed":
            raise RuntimeError(f'Titta::cpp: Cannot get eye tracker "{address}"\nError code: 201')
        self._streams, self._results, self._calibration = set(), deque(), None

    @property
    def frequency(self):
        return float(self._device.rate_hz)

    @frequency.setter
    def frequency(self, rate):
        assert rate in self.supported_frequencies
        self._device.rate_hz = int(rate)

    @property
    def display_area(self):
        return {"width": self._device.width_cm * 10, "height": self._device.width_cm * 10 * 9 / 16}

    def has_stream(self, stream):
        return stream in ("gaze", "positioning")

    def start(self, stream, initial_buffer_size=None, as_gif=None):
        if self._device.link == "closed":
            raise RuntimeError(f"Titta::cpp::start: Cannot start recording {stream} stream\nError code: 201")
        if stream == "gaze" and stream not in self._streams:
            self._device.begin_stream()
        self._streams.add(stream)
        return True

    def stop(self, stream, clear_buffer=None):
        self._streams.discard(stream)
        return True

    def clear(self, stream):
        assert stream == "gaze"
        self._device.begin_stream()
        self._device.next_sample += 1

    def consume_N(self, stream, N_samples=None, side=None):
        assert stream in self._streams
        return self._gaze() if stream == "gaze" else self._positions()

    def _gaze(self):
        t_ms, gaze = self._device.due()
        stamps = (t_ms * 1000).astype(np.int64)
        data = {"system_time_stamp": stamps, "device_time_stamp": stamps - stamps // 9000 + 10**12}
        for eye, name in _EYES.items():
            seen = np.isfinite(gaze[eye])
            data |= {
                f"{name}_gaze_point_on_display_area_x": gaze[eye].real.astype(np.float32),
                f"{name}_gaze_point_on_display_area_y": gaze[eye].imag.astype(np.float32),
                f"{name}_gaze_point_valid": seen,
                f"{name}_pupil_diameter": np.where(seen, 3.5, np.nan).astype(np.float32),
                f"{name}_pupil_valid": seen,
            }
        return data

    def _positions(self):
        """The left eye has the larger x, as the tracker sees it."""
        count, data = int(self._device.link == "up"), {}
        for (eye, name), across in zip(_EYES.items(), (0.6, 0.4), strict=True):
            seen = eye in self._device.eyes
            data[f"{name}_user_position_valid"] = np.full(count, seen)
            for axis, value in zip("xyz", (across, 0.5, self._device.distance), strict=True):
                data[f"{name}_user_position_{axis}"] = np.full(count, value if seen else np.nan, np.float32)
        return data

    def is_in_calibration_mode(self, issue_error_if_not_=None):
        return self._calibration is not None

    def enter_calibration_mode(self, do_monocular):
        if self._calibration is not None:
            return False
        self._calibration = []
        self._queue(status=210 if self._left_calibrating else 0)
        type(self)._left_calibrating = True
        return True

    def leave_calibration_mode(self, force=None):
        """It waits for the work that is queued."""
        entered, self._calibration = self._calibration is not None, None
        if entered:
            self._queue()
            self._results = deque((0, result) for _, result in self._results)
        if entered or force:
            type(self)._left_calibrating = False
        return entered

    def calibration_collect_data(self, coordinates, eye=None):
        self._entered().append((tuple(coordinates), self._device.error_at(*coordinates)))
        self._queue()

    def calibration_compute_and_apply(self):
        dots, errors = map(list, zip(*self._entered(), strict=True))
        worked = self._device.calibrate(dots, errors)
        points = [{"position_on_display_area_x": x, "position_on_display_area_y": y} for x, y in dots]
        self._queue(calibration_result={"points": points * worked, "status": int(worked)})

    def calibration_retrieve_result(self):
        ready = self._results and self._results[0][0] <= self._device.now_s()
        return self._results.popleft()[1] if ready else None

    def _entered(self):
        if self._calibration is None:
            raise RuntimeError("Titta::cpp::isInCalibrationMode: you have not entered calibration mode")
        return self._calibration

    def _queue(self, status=0, **more):
        due_s = self._device.now_s() + _WORK_S if self._device.link != "silent" else np.inf
        status = 201 if self._device.link == "closed" else status
        result = {"work_item": {}, "status": status, "status_string": f"Tobii SDK code: {status}"}
        self._results.append((due_s, result | more))
