"""The EyeLink: the only module that imports pylink."""

import importlib.util
import io
import math
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Any

import numpy as np

from gazemix.experiments.devices import edf
from gazemix.experiments.devices.display import Point
from gazemix.experiments.devices.tracking import HostedTracker, TrackerError, TrackerFile
from gazemix.experiments.devices.window import Window
from gazemix.experiments.tasks.session import SessionState
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.samples import SAMPLE, Samples
from gazemix.protocols.study.model import Settings

_DRIFT_TRIES, _RETRY_MS = 10, 200
_NEEDED = ("EyeLink", "openGraphicsEx", "SAMPLE_TYPE")


def load_pylink() -> Any:
    """Import SR Research's library, and make sure that it is theirs."""
    cure = 'To get sr-research-pylink, in the gazemix folder: pip install ".[eyelink]"'
    try:
        with redirect_stdout(io.StringIO()):  # It prints its version.
            import pylink
    except ImportError as error:
        raise GazemixError(
            f"The EyeLink library cannot be loaded ({error}). {cure}. Or rehearse with --pilot --mouse."
        ) from None
    if not all(hasattr(pylink, name) for name in _NEEDED):
        raise GazemixError(f"The installed `pylink` is an unrelated package. Uninstall it. {cure}")
    return pylink


class EyeLink(HostedTracker):
    """The tracker at the study's address, never a dummy. What it refuses or fails to answer raises `TrackerError`."""

    adopt_copies = staticmethod(edf.adopt_copies)

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._pylink, address = load_pylink(), settings.tracker.address
        assert address, "pylink would dial its factory address, or open a dummy"
        try:
            self._link = self._pylink.EyeLink(address)
        except RuntimeError as error:
            raise GazemixError(
                f"No EyeLink answers at {address} ({error}). Start the Host PC, and check its cable and "
                "[tracker] address."
            ) from None
        self._window: Window | None = None
        self._last_ms = -1.0
        self._require_link()
        self.name = str(self._call("getTrackerVersionString")).strip()
        self._call("setOfflineMode")  # A run that was killed has left it recording.
        if importlib.util.find_spec("EyeLinkCoreGraphicsPsychoPy") is None:
            self.faults = ("Calibration needs psychopy-eyelink-coregraphics, from the `eyelink` extra.",)

    @contextmanager
    def drawing_in(self, window: Window) -> Iterator[None]:
        """Show the camera image and the calibration targets in a window."""
        self._window = window
        self._pylink.openGraphicsEx(window.calibration_graphics(self._link))
        try:
            yield
        finally:
            self._pylink.closeGraphics()

    @contextmanager
    def keeping_file(
        self, state: SessionState, participant: str, folder: Path, shared: Path
    ) -> Iterator[TrackerFile]:
        name = edf.edf_name(participant)
        self._open_file(name, participant)
        try:
            yield edf.Edf(name, self._message, state, folder, shared)
        finally:
            self.fetch(state, folder)

    def fetch(self, state: SessionState, folder: Path) -> None:
        with suppress(TrackerError):  # The transfer will then fail too, and be logged.
            self._close_file()
        edf.fetch_recordings(self._receive, state, folder)

    def close(self) -> None:
        with suppress(RuntimeError):
            self._link.close()

    def now_ms(self) -> float:
        return float(self._call("trackerTimeUsec")) / 1000

    def set_up(self) -> str:
        assert self._window is not None
        with self._window.lent():
            self._call("doTrackerSetup")
        self._require_link()
        return str(self._call("getCalibrationMessage") or "")

    def check_drift(self, target: Point) -> bool:
        assert self._window is not None
        with self._window.lent():
            accepted = self._drift_accepted(int(target[0]), int(target[1]))
        self._require_link()
        return accepted

    def start(self) -> None:
        self._call("setOfflineMode")
        self._expect("startRecording", 1, 1, 1, 0)

    def read(self) -> Samples:
        if (state := self._call("isRecording")) != 0:
            self._require_link()
            raise TrackerError(f"has stopped recording (code {state})")
        return self._queued()

    def stop(self) -> Samples:
        self._call("stopRecording")
        return self._queued()

    def _open_file(self, name: str, participant: str) -> None:
        """Open a recording on the Host PC, and tell it the screen's pixels."""
        self._expect("openDataFile", name)
        screen, tracker = self.settings.screen, self.settings.tracker
        corners = f"0 0 {screen.width_px - 1} {screen.height_px - 1}"
        self._expect("sendCommand", f"screen_pixel_coords = {corners}")
        self._expect("sendCommand", f"calibration_type = {tracker.calibration}")
        if tracker.sample_rate_hz:
            self._expect("sendCommand", f"sample_rate = {tracker.sample_rate_hz}")
        self._message(f"DISPLAY_COORDS {corners}")
        self._message(f"PARTICIPANT {participant}")

    def _close_file(self) -> None:
        self._call("setOfflineMode")
        self._pylink.msecDelay(500)  # The Host PC needs a moment to write the last messages.
        self._call("closeDataFile")  # It is an error, and a harmless one, if none is open.

    def _receive(self, name: str, folder: Path) -> int:
        """Copy a recording into an empty folder, under its own name. Return the size that the library reports."""
        with chdir(folder):  # The library takes no accented path.
            return int(self._call("receiveDataFile", name, name))

    def _message(self, text: str, at_ms: float | None = None) -> None:
        # A leading number tells Data Viewer how many ms before the message the event took place.
        age = "" if at_ms is None else f"{max(0, round(self.now_ms() - at_ms))} "
        self._call("sendMessage", edf.tracker_text(age + text))

    def _drift_accepted(self, x: int, y: int) -> bool:
        """The library raises for Escape, and also if the Host PC takes over 100 ms to change its mode."""
        for _ in range(_DRIFT_TRIES):
            self._call("setOfflineMode")
            try:
                return bool(self._call("doDriftCorrect", x, y, 1, 0) == 0)
            except TrackerError as error:
                if "Escape key pressed" in error.problem:
                    return False
                if "Invalid tracker mode" not in error.problem:
                    raise
            self._pylink.msecDelay(_RETRY_MS)
        raise TrackerError(f"did not begin its drift check in {_DRIFT_TRIES} tries")

    def _require_link(self) -> None:
        """Without a link, the set-up and the drift check return as if all had gone well."""
        if self._call("isConnected") != 1:
            raise TrackerError("is not connected")

    def _queued(self) -> Samples:
        """Empty the link's queue. What it has dropped shows as a gap in the times."""
        rows = []
        while kind := self._call("getNextData"):
            if kind != self._pylink.SAMPLE_TYPE or (sample := self._call("getFloatData")) is None:
                continue
            t_ms = float(sample.getTime())
            if t_ms == self._last_ms:  # At 2,000 Hz two samples share a millisecond.
                t_ms += 0.5
            self._last_ms = t_ms
            for eye, data in (("L", sample.getLeftEye()), ("R", sample.getRightEye())):
                if data is not None:
                    (x, y), pupil = data.getGaze(), data.getPupilSize()
                    seen = pupil > 0 and max(abs(x), abs(y)) < -self._pylink.MISSING_DATA
                    rows.append(
                        (t_ms, eye, x, y, pupil) if seen else (t_ms, eye, math.nan, math.nan, math.nan)
                    )
        return np.array(rows, SAMPLE)

    def _call(self, method: str, *arguments: object) -> Any:
        try:
            return getattr(self._link, method)(*arguments)
        except RuntimeError as error:
            if "Terminate key pressed" in str(error):  # Ctrl-C in one of the tracker's screens.
                raise KeyboardInterrupt from None
            raise TrackerError(f"failed in {method} ({error})") from None

    def _expect(self, method: str, *arguments: object) -> None:
        if code := self._call(method, *arguments):
            self._require_link()
            raise TrackerError(f"refused {method}({', '.join(map(str, arguments))}) with code {code}")
