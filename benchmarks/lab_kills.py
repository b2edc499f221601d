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
from gazemix.protocols.records import Answer, BubblesTrial, ViewingTrial
from gazemix.protocols.samples import read_samples
from gazemix.workflows.lab.new import new_study

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support.fake_eyelink import NAME
from support.lab import Lab
from support.studies import configure

# For each protocol and task, how many kills.
KILLS = {
    ("paper", "bubbles"): 40,
    ("paper", "viewing"): 20,
    **{(name, "viewing"): 28 for name in ("blocks", "memory", "search", "preference")},
    ("emotions", "bubbles"): 28,
}
_TIMED = {
    "gaze_file",
    "dot_onset_ms",
    "onset_ms",
    "offset_ms",
    "calibration",
    "already_seen",
    "dot_offset_deg",
}
_TIMED |= {"response_s", "rt_s", "duration_s", "loss"}
_SHOWN, _FINISHED = range(2)


def _sit(folder: Path, task: str, participant: str, calls: int, witness: Any) -> int:
    """Run a session, and die after this many calls. With 0, live, and return how many it took.

    `witness` holds what the participant has been through, whatever the log says.
    """
    text = (folder / "study.toml").read_text("utf-8")
    lab = Lab(folder, lambda *arguments: main(list(map(str, arguments))), pytest.MonkeyPatch())
    (folder / "study.toml").write_text(text, "utf-8")  # The tests' lab would shorten the study.
    lab.configure("tracker", address=f'"{NAME}"')
    see, latest = lab.person.see, 0

    def watch(scene: Any, time_s: float) -> object:
        nonlocal latest
        if scene.onset and scene.onset.event == "stimulus":
            witness[_SHOWN] = latest = scene.onset.trial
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


def _answers(log: Path) -> list[Answer]:
    return read_session(log).select(Answer) if log.exists() else []


def _session(
    root: Path, task: str, participant: str, kills: int, rng: np.random.Generator, tally: Counter[str]
) -> None:
    twin, log = (root / name / "data" / participant / f"{task}.jsonl" for name in ("unbroken", "killed"))
    whole = _sit(root / "unbroken", task, participant, 0, [0, 0])
    witness, cut_short = multiprocessing.Array("i", 2, lock=False), set()
    while len(_trials(log)) < len(_trials(twin)) or _answers(log) != _answers(twin):
        calls = (
            int(rng.integers(1, whole // 2 if task == "bubbles" else whole)) if tally["kills"] < kills else 0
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
            tally["unlike the unbroken session's"] += trial.model_dump(exclude=_TIMED) != unbroken.model_dump(
                exclude=_TIMED
            )
            tally["with gaze missing"] += trial.loss > 0 or times[-1] < trial.offset_ms
            tally["seen twice but not marked"] += trial.trial in cut_short and not trial.already_seen


def kill_sessions() -> None:
    rng = np.random.default_rng(0)
    for (protocol, task), kills in KILLS.items():
        with tempfile.TemporaryDirectory() as folder:
            root, tally = Path(folder), Counter[str]()
            study = new_study(root / "unbroken", protocol).parent
            configure(study, "pages", consent='"Do you agree?"')
            configure(
                study, "pages.questionnaire", tired='{ ask = "Tired?", points = 5 }', why='{ ask = "Why?" }'
            )
            shutil.copytree(study, root / "killed")
            for number in count(1):
                _session(root, task, f"p{number}", kills, rng, tally)
                if tally["kills"] >= kills:
                    break
        print(
            f"{protocol}, {task}: " + "; ".join(f"{name}: {number}" for name, number in tally.items()),
            flush=True,
        )


if __name__ == "__main__":
    kill_sessions()
