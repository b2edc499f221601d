"""Memory and readiness over 1,000 cued trials with 500 photographs, in a real window on a virtual screen."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil  # It comes with PsychoPy.
from PIL import Image

from gazemix.protocols.log import read_session
from gazemix.protocols.records import ViewingTrial
from gazemix.workflows.lab.new import new_study

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support.screen import virtual_screen
from support.studies import configure

PHOTOGRAPHS, TRIALS, BLOCK = 500, 1000, 125
# Runs first in the session's process. A picture or text that is loaded during a flip was not ready when it was due.
_STOPWATCH = """
import time
from gazemix.experiments.devices.window import Window
due, times = [False], open({times!r}, "w", buffering=1)
def flip(window, scene, flip=Window.flip):
    due[0] = scene.onset is not None and scene.onset.event in ("cue", "stimulus")
    moment = flip(window, scene)
    due[0] = False
    return moment
def timed(load):
    def loading(window, *arguments):
        start = time.process_time()
        loaded = load(window, *arguments)
        print(int(due[0]), time.process_time() - start, file=times)
        return loaded
    return loading
Window.flip, Window._load, Window._new_text = flip, timed(Window._load), timed(Window._new_text)
"""


def _write_study(folder: Path) -> None:
    new_study(folder, "search")
    rng = np.random.default_rng(0)
    for number in range(PHOTOGRAPHS):
        coarse = Image.fromarray(rng.integers(0, 256, (150, 200, 3), np.uint8))
        coarse.resize((2400, 1800), Image.Resampling.BILINEAR).save(folder / f"images/photo-{number}.jpg")
    rows = (f"photo-{number % PHOTOGRAPHS},Find {number},ball,absent,0.1,0.02" for number in range(TRIALS))
    (folder / "trials.csv").write_text(
        "\n".join(["picture,cue,cue_picture,answer,deadline_s,cue_s", *rows, ""])
    )
    configure(folder, "viewing", dot_s=0.1, break_every=TRIALS)


def measure(folder: Path) -> None:
    _write_study(folder)
    log, times, resident_mb = folder / "data/pilot/p1/viewing.jsonl", folder / "times", []
    with virtual_screen(1920, 1080) as screen:
        options = ("--participant", "p1", "--pilot", "--yes", "--mouse")
        screen.start("run", "viewing", folder, *options, prelude=_STOPWATCH.format(times=str(times)))
        for done in range(1, TRIALS + 1):
            screen.tap(
                *["space"] * (done == 1),
                until=lambda n=done: log.exists() and log.read_bytes().count(b'"loss"') > n,
            )
            if done % BLOCK == 0:
                resident_mb.append(psutil.Process(screen.process.pid).memory_info().rss / 2**20)
        screen.finish("space")
    assert len(read_session(log).select(ViewingTrial)) == TRIALS
    late, seconds = np.loadtxt(times).T
    print("| After trial | Memory |\n|---|---|")
    print(*(f"| {block * BLOCK} | {mb:.1f} MB |" for block, mb in enumerate(resident_mb, start=1)), sep="\n")
    print(f"Loaded: {len(late)} pictures and texts, {late.sum():.0f} of them after they were due.")
    print(f"Loading takes {1000 * seconds.sum() / TRIALS:.0f} ms of the processor between two trials.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch))
