"""What the viewing task asks of an eye tracker, and the recording of its samples."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gazemix.experiments.devices.display import Display, Point
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.geometry import Placement
from gazemix.protocols.samples import SAMPLE, Samples, SampleWriter
from gazemix.protocols.study.model import Settings

if TYPE_CHECKING:
    from gazemix.experiments.devices.window import Window
    from gazemix.experiments.tasks.session import SessionState

NO_SAMPLES: Samples = np.empty(0, SAMPLE)
SILENCE_S = 2.0
_CLOCK_READINGS, _CLOCK_READING_S = 3, 0.0003


class TrackerError(GazemixError):
    """The tracker has stopped answering. `problem` goes on from "The eye tracker", as in "has no power"."""

    def __init__(self, problem: str) -> None:
        super().__init__(
            f"The eye tracker {problem}. All finished trials are saved. "
            "Check its cable and its own program, then run the same command again."
        )
        self.problem = problem


class CalibrationFailed(Exception):
    """The tracker could not compute a calibration. The operator reads the message, and may try again."""


class Eye(NamedTuple):
    """Where an eye is in the space that the tracker can see. Each runs from 0 to 1, and 0.5 is best.

    `x` and `y` count from the top left, as the participant would see themselves in a mirror. `distance` is 0
    at the nearest.
    """

    x: float
    y: float
    distance: float


class Tracker:
    """A source of gaze, and the base of every adapter. Making one connects to the device.

    An adapter supplies `name`, `now_ms`, `start`, `read` and `stop`. The rest is for trackers that have it.
    All but the constructor and `close` are called between frames, and must return at once.
    """

    name: str  # The model and its serial number, for the log.
    faults: tuple[str, ...] = ()  # How its own set-up contradicts the study. Only a pilot goes on with any.
    tracks_eyes = True  # The mouse does not.

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def now_ms(self) -> float:
        """Return the present time on the samples' clock."""
        raise NotImplementedError

    def start(self) -> None:
        """Begin a recording. Samples from before it are not wanted."""
        raise NotImplementedError

    def read(self) -> Samples:
        """Return the samples that arrived since the last call, lost ones included."""
        raise NotImplementedError

    def stop(self) -> Samples:
        """End a recording, and return its last samples."""
        raise NotImplementedError

    def eyes(self) -> Sequence[Eye] | None:
        """During a recording, return the eyes that are seen now. None means that the tracker cannot tell."""
        return None

    def calibrate(self, dots: Sequence[Point]) -> Generator[Point, None, None]:
        """Calibrate on dots, given in screen pixels: at each frame, yield the one to show.

        Raise `CalibrationFailed` if that fails. The generator is closed early if the session is stopped.
        """
        yield from ()

    def close(self) -> None:
        """Let go of the device."""


class TrackerFile:
    """A recording that the tracker keeps itself. This one stands for none, and takes no notes."""

    name: str | None = None

    def begin_validation(self) -> None:
        """The five dots are about to be shown."""

    def begin_trial(self, number: int, pictures: Sequence[tuple[Path, Placement]]) -> None:
        """A trial's checks begin. It will show these pictures."""

    def onset(self, at_ms: float) -> None:
        """The pictures appeared at this time, on the samples' clock."""

    def offset(self, at_ms: float) -> None:
        """The pictures went."""

    def end_trial(self, variables: Mapping[str, object], outcome: str) -> None:
        """The trial was `finished`, `interrupted`, or `abandoned` before its pictures."""


class HostedTracker(Tracker):
    """A tracker with a computer of its own, which runs its set-up and drift check, and may keep a recording."""

    def drawing_in(self, window: "Window") -> AbstractContextManager[None]:
        """Show the tracker's own screens in a window."""
        return nullcontext()

    def set_up(self) -> str:
        """Run the tracker's own calibration, and return what it says of the result."""
        raise NotImplementedError

    def check_drift(self, target: Point) -> bool:
        """Run the tracker's own drift check, and tell whether it was accepted."""
        return True

    def keeping_file(
        self, state: "SessionState", participant: str, folder: Path, shared: Path
    ) -> AbstractContextManager[TrackerFile]:
        """Keep a recording during a block, and then fetch it into `folder`. Pictures for it go in `shared`."""
        return nullcontext(TrackerFile())

    def fetch(self, state: "SessionState", folder: Path) -> None:
        """Try to fetch each of a session's recordings that has no whole copy in `folder`, and log how it went."""

    @staticmethod
    def adopt_copies(state: "SessionState", folder: Path) -> None:
        """Log as fetched each whole recording that was copied into `folder` by hand."""


def make_samples(t_ms: ArrayLike, **eyes: tuple[ArrayLike, ArrayLike, ArrayLike]) -> Samples:
    """Put a tracker's readings into the form that `Tracker.read` returns.

    Parameters
    ----------
    t_ms
        The samples' times, on the clock of `Tracker.now_ms`.
    **eyes
        For `left`, `right` or both: x and y in screen pixels from the top left, and the pupil's size. Each is
        a number, or one for each time. What was not seen is NaN.

    Returns
    -------
    numpy.ndarray
        A row for each time and eye, with the fields `t_ms`, `eye`, `x`, `y` and `pupil`.

    Examples
    --------
    >>> make_samples([0, 10], left=([512, 514], 384, 3.1))["x"].tolist()
    [512.0, 514.0]
    """
    times = np.atleast_1d(np.asarray(t_ms, float))
    samples = np.empty((len(times), len(eyes)), SAMPLE)
    for rows, (eye, (x, y, pupil)) in zip(samples.T, sorted(eyes.items()), strict=True):
        rows["t_ms"], rows["eye"] = times, {"left": "L", "right": "R"}[eye]
        rows["x"], rows["y"], rows["pupil"] = x, y, pupil
    return samples.ravel()


class Recorder:
    """Saves a tracker's samples as they come, and halts when none do."""

    def __init__(
        self, tracker: Tracker, display: Display, writer: SampleWriter, file: TrackerFile | None = None
    ) -> None:
        self.tracker = tracker
        self.file = file or TrackerFile()
        self.file_name = writer.name
        self.latest = NO_SAMPLES  # The last samples to arrive, while a recording is on.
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
            self._heard_s, self.latest = self._display.now(), samples
            self._keep(samples)
        elif self._display.now() - self._heard_s > SILENCE_S:
            raise TrackerError(f"has sent nothing for {SILENCE_S:g} s")
        return samples

    def has_reached(self, t_ms: float) -> bool:
        """Drain, and tell whether the samples up to a past moment are in. They arrive later than they are dated."""
        self.drain()
        if isinstance(self.tracker, HostedTracker):  # Its `stop` waits for them.
            return True
        if len(self.latest) and self.latest["t_ms"][-1] >= t_ms:
            return True
        if self.tracker.now_ms() - t_ms > 2 * SILENCE_S * 1000:
            raise TrackerError(f"is over {2 * SILENCE_S:g} s late with its samples")
        return False

    def samples(self, last_ms: float = np.inf) -> Samples:
        """Return the latest recording, or only its end."""
        first = len(self._chunks)
        from_ms = self._chunks[-1]["t_ms"][-1] - last_ms if first else 0
        while first and self._chunks[first - 1]["t_ms"][-1] >= from_ms:
            first -= 1
        samples = np.frombuffer(b"".join(chunk.tobytes() for chunk in self._chunks[first:]), SAMPLE)
        return samples if last_ms == np.inf else samples[samples["t_ms"] >= from_ms]

    def tracker_ms(self, display_s: float) -> float:
        """Convert a recent moment from the display's clock to the tracker's."""
        for _ in range(_CLOCK_READINGS):  # This thread may be interrupted between the two clocks.
            before_s, now_ms, after_s = self._display.now(), self.tracker.now_ms(), self._display.now()
            if after_s - before_s < _CLOCK_READING_S:
                break
        return round(now_ms - ((before_s + after_s) / 2 - display_s) * 1000, 3)

    def _keep(self, samples: Samples) -> None:
        if len(samples):
            self._writer.write(samples)
            self._chunks.append(samples)

    def _finish(self) -> None:
        self.latest = NO_SAMPLES
        self._keep(self.tracker.stop())
        self._writer.sync()
