"""Kill `gazemix run` 200 times, each at a seeded function call, and compare with unbroken sessions.

The screen, the participant and the tracker are those of the tests. All else is the real command.
"""

import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout, suppress
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from gazemix.cli import main
from gazemix.protocols.log import read_session
from gazemix.protocols.records import BubblesTrial, ViewingTrial
from gazemix.protocols.samples import read_samples
from gazemix.workflows.lab.new import new_study

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support.lab import Lab

KILLS = {"bubbles": 140, "viewing": 60}
_SHOWN, _FINISHED = range(2)


def _sit(folder: Path, task: str, participant: str, calls: int, witness: Any) -> int:
    """Run a session, and die after this many calls. With 0, live, and return how many it took.

    `witness` holds what the participant has been through, whatever the log says.
    """
    lab = Lab(folder, lambda *arguments: main(list(map(str, arguments))), pytest.MonkeyPatch())
    lab.configure("bubbles", trials=320)
    lab.configure("viewing", exposure_s=4, warm_up='[{ picture = "warm-up-*", question = "quality" }]')
    see, latest = lab.person.see, 0

    def watch(scene: Any, time_s: float) -> object:
        nonlocal latest
        if scene.panels:
            witness[_SHOWN] = latest = scene.subject.number
        elif latest and (scene.dot or scene.keys == ("space",)):
            witness[_FINISHED] = latest
        return see(scene, time_s)

    def countdown(frame: Any, *_: object) -> None:
        nonlocal calls
        if (calls := calls - 1) == 0:
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

    lab.person.see = watch
    # The fake Host PC dies with the process, so the run ends by asking for the killed runs' EDF files.
    with open(os.devnull, "w") as null, redirect_stdout(null), redirect_stderr(null), suppress(SystemExit):  # noqa: PTH123
        sys.setprofile(countdown)
        lab.run(task, participant)
    sys.setprofile(None)
    return -calls


def _trials(log: Path) -> list[Any]:
    records = read_session(log).records if log.exists() else ()
    return [record for record in records if isinstance(record, BubblesTrial | ViewingTrial)]


def _session(root: Path, task: str, participant: str, rng: np.random.Generator, tally: Counter[str]) -> None:
    twin, log = (root / name / "data" / participant / f"{task}.jsonl" for name in ("unbroken", "killed"))
    whole = _sit(root / "unbroken", task, participant, 0, [0, 0])
    witness, cut_short = multiprocessing.Array("i", 2, lock=False), set()
    while len(_trials(log)) < len(_trials(twin)):
        calls = (
            int(rng.integers(1, whole // 2 if task == "bubbles" else whole))
            if tally["kills"] < KILLS[task]
            else 0
        )
        process = multiprocessing.Process(
            target=_sit, args=(root / "killed", task, participant, calls, witness)
        )
        process.start()
        process.join()
        assert process.exitcode != 1
        done = len(_trials(log))
        tally["kills"] += process.exitcode != 0
        tally["finished trials lost"] += max(0, witness[_FINISHED] - done)
        cut_short |= {witness[_SHOWN]} if witness[_SHOWN] > done else set()
    tally["sessions"] += 1
    tally["trials cut short"] += len(cut_short)
    for trial, unbroken in zip(_trials(log), _trials(twin), strict=True):
        tally["trials"] += 1
        if task == "bubbles":
            tally["unlike the unbroken session's"] += trial != unbroken
        else:
            times = read_samples(log.with_name(trial.gaze_file))["t_ms"]
            tally["unlike the unbroken session's"] += trial.picture != unbroken.picture
            tally["with gaze missing"] += trial.loss > 0 or times[-1] < trial.offset_ms
            tally["seen twice but not marked"] += trial.trial in cut_short and not trial.already_seen


def kill_sessions() -> None:
    rng = np.random.default_rng(0)
    for task, kills in KILLS.items():
        with tempfile.TemporaryDirectory() as folder:
            root, tally = Path(folder), Counter[str]()
            shutil.copytree(new_study(root / "unbroken").parent, root / "killed")
            for number in count(1):
                _session(root, task, f"p{number}", rng, tally)
                if tally["kills"] >= kills:
                    break
        print(f"{task}: " + "; ".join(f"{name}: {number}" for name, number in tally.items()), flush=True)


if __name__ == "__main__":
    kill_sessions()
