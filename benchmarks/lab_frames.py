"""Our work in each frame of a tracked session, in a real window, with both of the operator's views and triggers on.

python -m benchmarks.lab_frames

The work is all that happens from the return of one flip to the drawing of the next frame: reading, saving and
judging samples, keys, triggers and the views' feeds. The fake tracker's own work falls in there too.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from gazemix.protocols.log import read_session
from gazemix.protocols.records import ViewingTrial
from gazemix.protocols.samples import read_samples
from gazemix.workflows.lab.new import new_study

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support.fake_rigs import prelude
from support.screen import logged, virtual_screen
from support.studies import configure

_SIZE = (960, 540)
_TIMING = """
import atexit, json, os, time
from gazemix.experiments.devices.window import Window
os.dup2(os.open({terminal!r}, os.O_WRONLY), 1)
flip, work, last = Window.flip, [], [None, 0.0, 0.0]
def timed(window, scene):
    if scene is last[0] and scene.onset:
        work.append((time.perf_counter() - last[1], time.thread_time() - last[2]))
    moment = flip(window, scene)
    last[:] = scene, time.perf_counter(), time.thread_time()
    return moment
Window.flip = timed
atexit.register(lambda: json.dump(work, open({out!r}, "w")))
"""


def _drained_terminal() -> tuple[str, bytearray]:
    """Return a pseudo-terminal's name, and what is written to it."""
    (far, near), written = os.openpty(), bytearray()

    def drain() -> None:
        with suppress(OSError):
            while True:
                written.extend(os.read(far, 4096))

    threading.Thread(target=drain, daemon=True).start()
    return os.ttyname(near), written


def _session(kind: str, rate_hz: int, watched: bool, folder: Path) -> str:
    new_study(folder)
    (terminal, shown), (port, _) = _drained_terminal(), _drained_terminal()
    configure(folder, "screen", width_px=_SIZE[0], height_px=_SIZE[1])
    configure(folder, "tracker", calibration='"HV5"', live_gaze=str(watched).lower())
    configure(folder, "triggers", serial=f'"{port}"', patch='"top right"')
    log, timing = folder / "data/pilot/p1/viewing.jsonl", folder / "work.json"
    first = prelude(
        kind,
        folder,
        _TIMING.format(terminal=terminal if watched else os.devnull, out=str(timing)),
        rate_hz=rate_hz,
    )
    with virtual_screen(2 * _SIZE[0], _SIZE[1]) as screen:
        for left, output in ((0, "screen"), (_SIZE[0], "none")):
            place = (f"at{left}", f"{_SIZE[0]}/300x{_SIZE[1]}/200+{left}+0", output)
            subprocess.run(["xrandr", "--setmonitor", *place], env=screen.environment, capture_output=True)
        screen.xdotool("mousemove", 100, 100)
        screen.start("run", "viewing", folder, "--participant", "p1", "--pilot", "--yes", prelude=first)
        screen.tap("space", until=lambda: logged(log, "showing"))
        views = psutil.Process(screen.process.pid).children()
        ports = sum(len(view.net_connections("inet")) for view in views)
        while not logged(log, "ended"):  # Slowly, since each tap starts a process.
            assert screen.process.poll() is None, screen.process.stdout.read()
            screen.xdotool("key", "space", "4")
            time.sleep(1)
        status, output = screen.finish("space")
    assert status == 0 and "has failed" not in output, output
    assert (len(views), b"4 of 4 trials" in shown) == (2 * watched, watched)

    work_ms, lost, due = 1000 * np.array(json.loads(timing.read_text())), 0, 0
    for trial in read_session(log).select(ViewingTrial):
        samples = read_samples(log.with_name(trial.gaze_file))
        times = samples["t_ms"][samples["eye"] == "L"]
        first_at, last_at = np.searchsorted(times, [trial.onset_ms, trial.offset_ms])
        steps = np.rint(np.diff(times[first_at - 1 : last_at + 1]) * rate_hz / 1000)
        lost, due = lost + int((steps - 1).sum()), due + int(steps.sum())
    elapsed, used = (
        " / ".join(f"{ms:.2f}" for ms in np.quantile(each, [0.5, 0.99, 1])) for each in work_ms.T
    )
    return (
        f"| {kind.capitalize()}, {rate_hz:,} Hz | {f'on, with {ports} ports' if watched else 'off'} | "
        f"{lost} of {due:,} | {len(work_ms):,} | {used} | {elapsed} |"
    )


def main() -> None:
    print("Times are the median, the 99th percentile and the most.\n")
    print("| Fake tracker | Views | Samples lost | Frames | Processor time, ms | Elapsed time, ms |")
    print("|---" * 6 + "|")
    for case in (("tobii", 1200, True), ("tobii", 1200, False), ("gazepoint", 150, True)):
        with tempfile.TemporaryDirectory() as folder:
            print(_session(*case, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
