"""Tobii Pro's trackers: the only module that imports TittaPy."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from gazemix.experiments.devices.display import Point
from gazemix.experiments.devices.tracking import CalibrationFailed, Eye, Tracker, TrackerError, make_samples
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.samples import Samples
from gazemix.protocols.study.model import Settings

_EYES = ("left", "right")
_SETTLING_MS = 900.0  # A dot is shown this long before the tracker measures.
_PATIENCE_MS = 15_000.0
_WIDTH_TOLERANCE = 0.05


def load_titta(sdk: int) -> Any:
    """Import TittaPy, as it is built on version 1 or 2 of Tobii's library."""
    try:
        if sdk == 1:
            import TittaPy_v1 as titta
        else:
            import TittaPy_v2 as titta
    except ImportError as error:
        raise GazemixError(
            f"TittaPy, the library for Tobii's trackers, cannot be loaded ({error}). In the gazemix folder: "
            'pip install ".[tobii]". Or rehearse with --pilot --mouse.'
        ) from None
    return titta


@contextmanager
def _halting(doing: str) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise TrackerError(f"failed to {doing} ({' '.join(str(error).split())})") from None


class Tobii(Tracker):
    """The library buffers samples in a thread of its own, and dates them on this computer's clock."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._titta, address = load_titta(settings.tracker.tobii_sdk), settings.tracker.address
        self._seating = False
        self._eyes: list[Eye] = []
        try:
            self._device = self._titta.EyeTracker(address)
            self._begin()
        except RuntimeError as error:
            raise GazemixError(
                f"No Tobii answers at {address} ({' '.join(str(error).split())}). Check its cable, and that "
                "[tracker] address is the one in Eye Tracker Manager. Older models need [tracker] tobii_sdk = 1."
            ) from None

    def _begin(self) -> None:
        device, screen, wanted = self._device, self.settings.screen, self.settings.tracker.sample_rate_hz
        if not device.has_stream("gaze"):
            raise GazemixError(
                f"This {device.model} gives no gaze for research. It needs a licence from Tobii."
            )
        if wanted and wanted not in device.supported_frequencies:
            rates = ", ".join(f"{rate:g}" for rate in device.supported_frequencies)
            raise GazemixError(f"study.toml: [tracker] sample_rate_hz: this {device.model} has only {rates}.")
        if wanted and wanted != device.frequency:
            device.frequency = wanted
        model = f"{device.model} {device.serial_number}"
        self.name = f"{model}, firmware {device.firmware_version}, {device.frequency:g} Hz"
        width_cm = device.display_area["width"] / 10
        if abs(width_cm / screen.width_cm - 1) > _WIDTH_TOLERANCE:
            self.faults = (
                f"The Tobii is set up for a screen {width_cm:.1f} cm wide, but [screen] width_cm is "
                f"{screen.width_cm:g}. Measure it, and correct the study or the set-up in Eye Tracker Manager.",
            )
        # A Tobii takes a moment to switch its lights on, and its first samples are uneven. So it stays on.
        device.start("gaze")

    def now_ms(self) -> float:
        return self._titta.get_system_timestamp() / 1000

    def start(self) -> None:
        with _halting("record"):
            self._device.clear("gaze")

    def read(self) -> Samples:
        with _halting("hand over its samples"):
            data = self._device.consume_N("gaze")
        eyes = {}
        for eye in _EYES:
            seen, place = data[f"{eye}_gaze_point_valid"], f"{eye}_gaze_point_on_display_area_"
            x, y = (
                np.where(seen, data[place + axis], np.nan) * side
                for axis, side in zip("xy", self.settings.screen.size, strict=True)
            )
            eyes[eye] = (x, y, np.where(data[f"{eye}_pupil_valid"], data[f"{eye}_pupil_diameter"], np.nan))
        return make_samples(data["system_time_stamp"] / 1000, **eyes)

    def stop(self) -> Samples:
        samples = self.read()
        if self._seating:
            self._seating, self._eyes = False, []
            with _halting("end its view of the head"):
                self._device.stop("positioning", True)
        return samples

    def eyes(self) -> list[Eye]:
        """Tobii counts x from the participant's right."""
        with _halting("find the head"):
            self._seating = self._seating or self._device.start("positioning")
            data = self._device.consume_N("positioning")
        if len(data["left_user_position_valid"]):
            places = [
                [float(data[f"{eye}_user_position_{axis}"][-1]) for axis in "xyz"]
                for eye in _EYES
                if data[f"{eye}_user_position_valid"][-1]
            ]
            self._eyes = [Eye(1 - x, y, z) for x, y, z in places]
        return self._eyes

    def calibrate(self, dots: Sequence[Point]) -> Generator[Point, None, None]:
        """Each call only queues work, whose result comes some frames later."""
        device, (width, height) = self._device, self.settings.screen.size
        with _halting("calibrate"):
            self._leave_calibration()  # A run that was killed may have left the tracker in it.
            device.enter_calibration_mode(False)
            try:
                if (entered := (yield from self._result(dots[0])))["status"]:
                    raise TrackerError(f"would not begin a calibration ({entered['status_string']})")
                for x, y in dots:
                    until_ms = self.now_ms() + _SETTLING_MS
                    while self.now_ms() < until_ms:
                        yield x, y
                    device.calibration_collect_data([x / width, y / height])
                    yield from self._result(
                        (x, y)
                    )  # A dot without gaze is passed over. The rest may suffice.
                device.calibration_compute_and_apply()
                result = yield from self._result(dots[-1])
            finally:
                self._leave_calibration()
        computed = result.get("calibration_result")
        if result["status"] or not (computed and computed["points"] and int(computed["status"])):
            raise CalibrationFailed("The Tobii saw too little of the eyes to compute a calibration.")

    def close(self) -> None:
        with suppress(RuntimeError):
            self._device.stop("gaze", True)

    def _result(self, dot: Point) -> Generator[Point, None, dict[str, Any]]:
        until_ms = self.now_ms() + _PATIENCE_MS
        while (result := self._device.calibration_retrieve_result()) is None:
            if self.now_ms() > until_ms:
                raise TrackerError("has fallen silent during its calibration")
            yield dot
        return result

    def _leave_calibration(self) -> None:
        """Leaving has a result too, which the next calibration must not take for its own."""
        self._device.leave_calibration_mode(not self._device.is_in_calibration_mode())
        while self._device.calibration_retrieve_result() is not None:
            pass
