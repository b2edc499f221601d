"""What the viewing task asks of an eye tracker, and the recording of its samples."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

import numpy as np

from gazemix.experiments.devices.display import Display, Point
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.samples import SAMPLE, Samples, SampleWriter

NO_SAMPLES: Samples = np.empty(0, SAMPLE)
_SILENCE_S = 2.0


class TrackerError(GazemixError):
    """The tracker has stopped answering."""

    def __init__(self, problem: str) -> None:
        super().__init__(
            f"The eye tracker {problem}. All finished trials are saved. "
            "Check its cable and its Host PC, then run the same command again."
        )
        self.problem = problem


class Tracker(Protocol):
    """A source of gaze. The methods with a body here are those that only some trackers need."""

    name: str
    tracks_eyes: bool = True  # The mouse does not, so there is nothing to calibrate.

    def now_ms(self) -> float:
        """Return the time on the samples' clock."""

    def start(self) -> None: ...

    def read(self) -> Samples:
        """Return the samples that arrived since the last call, lost ones included."""

    def stop(self) -> Samples:
        """End a recording, and return its last samples."""

    def calibrate(self) -> str:
        """Run the tracker's own set-up, and return what it says of the result."""
        return ""

    def check_drift(self, target: Point) -> bool:
        """Run the tracker's own drift check, and tell whether it was accepted."""
        return True

    def message(self, text: str, at_ms: float | None = None) -> None:
        """Put a line into the tracker's own recording, dated now or at an earlier moment."""
        return


class Recorder:
    """Saves a tracker's samples as they come, and halts when none do."""

    def __init__(self, tracker: Tracker, display: Display, writer: SampleWriter) -> None:
        self.tracker = tracker
        self.file_name = writer.name
        self._display = display
        self._writer = writer
        self._chunks: list[Samples] = []
        self._heard_s = 0.0

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Record during the block. However it ends, the tracker is stopped and the samples are kept."""
        self._chunks = []
        self.tracker.start()
        self._heard_s = self._display.now()
        try:
            yield
        except BaseException:
            with suppress(GazemixError):  # The first failure is the one to report.
                self._finish()
            raise
        self._finish()

    def drain(self) -> Samples:
        """Save and return the new samples."""
        samples = self.tracker.read()
        if len(samples):
            self._heard_s = self._display.now()
            self._keep(samples)
        elif self._display.now() - self._heard_s > _SILENCE_S:
            raise TrackerError(f"has sent nothing for {_SILENCE_S:g} s")
        return samples

    def samples(self) -> Samples:
        """Return the latest recording."""
        return np.frombuffer(b"".join(chunk.tobytes() for chunk in self._chunks), SAMPLE)

    def tracker_ms(self, display_s: float) -> float:
        """Convert a recent moment from the display's clock to the tracker's."""
        return round(self.tracker.now_ms() - (self._display.now() - display_s) * 1000, 3)

    def _keep(self, samples: Samples) -> None:
        self._writer.write(samples)
        self._chunks.append(samples)

    def _finish(self) -> None:
        self._keep(self.tracker.stop())
        self._writer.sync()
