"""Memory and preparation time over 320 full-size masked pairs, in a real window on a virtual screen."""

import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import psutil  # It comes with PsychoPy.

from gazemix.protocols.log import read_session
from gazemix.protocols.records import BubblesTrial
from gazemix.protocols.study.loading import load_study
from gazemix.workflows.lab.new import new_study

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support.screen import virtual_screen
from support.studies import configure

TRIALS, BLOCK = 320, 40
# Runs first in the session's process. Processor time is the steadier measure under a virtual screen.
_STOPWATCH = """
import time
from gazemix.experiments.devices.window import Window
def timed(window, scene, prepare=Window.prepare, done=[None]):
    start = time.process_time()
    prepare(window, scene)
    if scene.panels and scene is not done[0]:
        done[0] = scene
        print("ready", time.process_time() - start)
Window.prepare = timed
"""


def measure(folder: Path) -> None:
    new_study(folder, "bubbles")
    width_deg = load_study(folder).settings.screen.extent_deg(900)
    configure(
        folder, "bubbles", size_deg=f"[{width_deg}, 40]", dot_s=0.01, practice_trials=1, unmasked_trials=0
    )
    configure(folder, "bubbles.staircase", start=60, minimum=59, maximum=60)
    log, resident_mb = folder / "data/pilot/p1/bubbles.jsonl", []
    with virtual_screen(1920, 1080) as screen:
        screen.start("run", "bubbles", folder, "--participant", "p1", "--pilot", "--yes", prelude=_STOPWATCH)
        for done in range(BLOCK, TRIALS + 1, BLOCK):
            screen.tap(
                "space", "Left", until=lambda n=done: log.exists() and log.read_bytes().count(b'"late_s"') > n
            )
            resident_mb.append(psutil.Process(screen.process.pid).memory_info().rss / 2**20)
        _, output = screen.finish("space")
    trials = read_session(log).select(BubblesTrial)[1:]
    assert len(trials) == TRIALS and trials[0].placements[0].size == (900, 675)
    ready_ms = 1000 * np.array(re.findall(r"ready (\S+)", output)[1:], float).reshape(-1, BLOCK)
    print("| After trial | Memory | Pair computed and loaded as textures, median |\n|---|---|---|")
    for block, (mb, times) in enumerate(zip(resident_mb, ready_ms, strict=True), start=1):
        print(f"| {block * BLOCK} | {mb:.1f} MB | {np.median(times):.1f} ms |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch))
