import errno
import re
import shutil

import numpy as np
import pytest

from gazemix.protocols import log
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.locks import locked
from gazemix.protocols.records import BubblesTrial, ViewingTrial
from gazemix.protocols.samples import read_samples
from support.studies import edit


def cut(path, content):
    """Leave what a kill would have left. A spare never holds more than its log."""
    for file in (path, *path.parent.glob(f"{path.stem}.*.spare")):
        file.write_bytes(content)


def test_a_log_cut_in_mid_line_resumes_as_if_unbroken(lab):
    lab.configure("bubbles", trials=320, practice_trials=0)
    lab.run("bubbles")
    unbroken = lab.session("bubbles")
    lines = unbroken.path.read_bytes().splitlines(keepends=True)
    last = next(index for index, line in enumerate(lines) if b'"trial":138,' in line)
    left = b"".join(lines[:last]) + lines[last][: len(lines[last]) // 2]
    cut(unbroken.path, left)
    assert len(lab.session("bubbles").select(BubblesTrial)) == 137
    assert "137/320" in lab.command("status").out

    assert "after trial 137 of 320" in lab.run("bubbles").err
    assert lab.session("bubbles").select(BubblesTrial) == unbroken.select(BubblesTrial)
    assert unbroken.path.read_bytes().startswith(left)


@pytest.mark.parametrize("seed", range(3))
def test_kills_at_any_byte_lose_no_finished_trial(lab, seed):
    """Logs only grow, so all that a kill can leave is their beginning."""
    lab.configure("bubbles", trials=30)
    lab.run("bubbles")
    unbroken, rng = lab.session("bubbles"), np.random.default_rng(seed)
    size = len(unbroken.path.read_bytes().splitlines(keepends=True)[0])
    for _ in range(6):
        content = unbroken.path.read_bytes()
        size = int(rng.integers(size, min(size + 3000, content.rindex(b'{"type":"trial"'))))
        cut(unbroken.path, content[:size] + bytes(int(rng.choice([0, 40]))))  # A power cut may add zeros.
        finished = set(re.findall(rb'"trial":(\d+),.*"late_s":[\d.]+}\n', content[:size]))
        assert {trial.trial for trial in lab.session("bubbles").select(BubblesTrial)} >= set(
            map(int, finished)
        )
        assert lab.run("bubbles").status == 0
        assert lab.session("bubbles").select(BubblesTrial) == unbroken.select(BubblesTrial)
        size += 41


def test_each_trial_is_synced_before_the_next(lab, monkeypatch):
    synced, path = [], lab.folder / "data/p1/bubbles.jsonl"
    monkeypatch.setattr(
        "os.fsync", lambda file: synced.append(path.exists() and path.read_bytes().count(b'"type":"trial"'))
    )
    lab.run("bubbles")
    assert set(range(1, 11)) <= set(synced)


def test_a_resumed_session_keeps_its_settings_and_names_the_change(lab):
    lab.run("bubbles", "p1", "--pilot")
    lab.during_trial(4, lab.escape)
    lab.run("bubbles")
    lab.configure("bubbles", radius_deg=2, trials=5)
    assert "[bubbles] radius_deg was 1.0 and is now 2.0" in lab.run("bubbles").err
    assert lab.session("bubbles").select(BubblesTrial) == lab.session("bubbles", "pilot/p1").select(
        BubblesTrial
    )


def test_a_session_does_not_resume_on_other_pictures(lab):
    lab.during_trial(4, lab.escape)
    lab.run("bubbles")
    shutil.copy(lab.folder / "images/saloon-white.png", lab.folder / "images/hatchback-sport.png")
    outcome = lab.run("bubbles")
    assert outcome.status == 1 and "'hatchback-sport' has changed" in outcome.err


def test_new_pictures_do_not_disturb_the_order_of_a_resumed_pilot(lab):
    edit(lab.folder, 'A = [{ picture = "hatchback-sport", question = "sport" }', 'A = [{ picture = "*" }')
    lab.configure("viewing", exposure_s=0.1, participants_per_group=2)
    options = ("--pilot", "--mouse", "--trials", 4, "--group", "A")
    lab.run("viewing", "p1", *options)
    unbroken = lab.session("viewing", "pilot/p1")
    shutil.rmtree(unbroken.path.parent)
    lab.during_trial(2, lab.escape)
    lab.run("viewing", "p1", *options)
    shutil.copy(lab.folder / "images/saloon-white.png", lab.folder / "images/a-newcomer.png")
    assert lab.run("viewing", "p1", *options).status == 0
    first, second = (
        [t.picture for t in s.select(ViewingTrial)] for s in (unbroken, lab.session("viewing", "pilot/p1"))
    )
    assert first == second and len(first) == 4


def test_a_complete_session_is_not_run_again(lab):
    lab.run("bubbles")
    before = lab.session("bubbles").path.read_bytes()
    assert "is complete" in lab.run("bubbles").err
    assert "only in case" in lab.run("bubbles", "P1").err
    assert lab.session("bubbles").path.read_bytes() == before


def test_two_runs_cannot_write_to_one_participant(lab):
    with locked(lab.folder / "data", "participant", "P1"):
        assert "another gazemix is using the participant p1" in lab.run("bubbles").err
        assert lab.run("bubbles", "p2").status == 0
    assert lab.run("bubbles").status == 0


@pytest.mark.parametrize(("task", "room_bytes"), [("bubbles", 2500), ("viewing", 15_000)])
def test_a_full_disk_stops_the_run_and_what_was_logged_loads(lab, monkeypatch, task, room_bytes):
    append = log.append

    def fill(file, data):
        nonlocal room_bytes
        append(file, data[:room_bytes])
        room_bytes -= len(data)
        if room_bytes < 0:
            room_bytes = 0
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        lab.during_trial(
            1,
            lambda: [patch.setattr(f"gazemix.protocols.{name}.append", fill) for name in ("log", "samples")],
        )
        outcome = lab.run(task)
    assert outcome.status == 1 and "No space left on device" in outcome.err and "same command" in outcome.err
    kind = BubblesTrial if task == "bubbles" else ViewingTrial
    session = lab.session(task)
    assert 0 < len(session.select(kind)) < session.header.planned_trials
    assert all(len(read_samples(path)) for path in session.path.parent.glob("gaze-*.csv"))
    assert not lab.host.recording
    assert lab.run(task).status == 0
    assert len(lab.session(task).select(kind)) == session.header.planned_trials


def test_an_unwritable_folder_stops_the_run(lab):
    (lab.folder / "data").write_text("")  # Unlike permissions, this holds for root and on Windows too.
    outcome = lab.run("bubbles")
    assert outcome.status == 1 and "cannot be written" in outcome.err


def test_damage_that_no_crash_explains_is_named(lab):
    lab.run("bubbles")
    path = lab.session("bubbles").path
    path.write_bytes(path.read_bytes().replace(b'"trial":4,', b'"trial":4'))
    with pytest.raises(GazemixError, match="line 6"):
        log.read_session(path)
