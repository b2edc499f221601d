"""Pass a session's events to the processes that draw the operator's views, without ever waiting for them."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal, NamedTuple

from gazemix.experiments.devices.display import Disc, Label, Onset, Point, Scene
from gazemix.protocols.geometry import Placement
from gazemix.protocols.progress import notify
from gazemix.protocols.records import Record
from gazemix.protocols.samples import Samples
from gazemix.protocols.study.model import Settings
from gazemix.stimuli.pictures import Picture

View = Literal["terminal", "live_gaze"]  # The modules that draw.
_EVERY_S = {"terminal": 0.25, "live_gaze": 0.033}
_PATIENCE_S = 3.0


class Opening(NamedTuple):
    """What holds for the whole run."""

    title: str
    planned_trials: int
    earlier_trials: int
    settings: Settings
    corner_px: tuple[int, int]  # Of the participant's monitor, on the desktop.


class Shown(NamedTuple):
    """What is on the participant's screen."""

    background: tuple[int, int, int]
    labels: tuple[Label, ...]
    dot: Point | None
    discs: tuple[Disc, ...]
    onset: Onset | None
    pictures: tuple[tuple[Placement, Picture], ...]


class Update(NamedTuple):
    """What has happened since the last update. `shown` is None if the screen has not changed."""

    records: list[Record]
    shown: Shown | None
    gaze: Samples  # The newest sample of each eye. Empty between recordings.


class Feed:
    """The session's side of one view. A frame only leaves a note here, and a thread passes on the newest.

    So a view that is slow or stuck, as a Windows terminal is while text is selected, merely skips ahead later.
    """

    def __init__(
        self,
        view: View,
        records: list[Record],
        gaze: Callable[[], Samples],
        pixels: Callable[[], Sequence[Picture]] = tuple,
    ) -> None:
        self._view, self._records, self._gaze, self._pixels = view, records, gaze, pixels
        self._newest: tuple[Scene, Sequence[Picture]] | None = None

    def watch(self, scene: Scene, flip_s: float) -> None:
        if self._newest is None or scene is not self._newest[0]:
            self._newest = scene, self._pixels()

    @contextmanager
    def drawn(self, opening: Opening) -> Iterator[None]:
        """Run the view for the length of a block, and send it `opening` and then updates, through a pipe."""
        # -P keeps the working folder, which may be a study's, off the path.
        view = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.{self._view}"],
            stdin=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
        )
        if sys.platform != "win32":
            os.setpriority(os.PRIO_PROCESS, view.pid, min(19, os.getpriority(os.PRIO_PROCESS, 0) + 10))
        over = threading.Event()
        sender = threading.Thread(target=self._send, args=(view.stdin, opening, over), daemon=True)
        sender.start()
        try:
            yield
        finally:
            over.set()
            try:
                if view.wait(_PATIENCE_S):
                    notify(
                        f"The operator's view ({self._view.replace('_', ' ')}) has failed, which does the session "
                        "no harm. See docs/trackers.md for what it needs."
                    )
            except subprocess.TimeoutExpired:
                view.kill()
                view.wait()
            sender.join()

    def _send(self, pipe: Any, opening: Opening, over: threading.Event) -> None:
        count, sent, last = 0, None, False
        with suppress(OSError), pipe:  # A view that has ended is no reason to disturb the session.
            pickle.dump(opening, pipe)
            while not last:
                last = over.wait(_EVERY_S[self._view])
                records, newest, shown = self._records[count:], self._newest, None
                if newest is not None and newest is not sent:
                    scene, pixels = sent = newest
                    pictures = tuple(zip((panel.placement for panel in scene.panels), pixels, strict=False))
                    shown = Shown(
                        scene.background, scene.labels, scene.dot, scene.discs, scene.onset, pictures
                    )
                gaze = self._gaze()[-2:]
                # Protocol 5 writes a picture as it lies in memory, while the session's thread runs on.
                pickle.dump(Update(records, shown, gaze[gaze["t_ms"] == gaze["t_ms"][-1:]]), pipe, 5)
                pipe.flush()
                count += len(records)


def received() -> Iterator[Any]:
    """In a view's process, yield the opening and then each update, until the session ends or is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the session's to handle.

    def messages() -> Iterator[Any]:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                yield pickle.load(sys.stdin.buffer)

    return messages()
