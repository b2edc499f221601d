"""Data folders that are copied together, synced or duplicated lose nothing and count nobody twice."""

import shutil
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pytest

from gazemix.protocols.log import read_session
from gazemix.protocols.records import BubblesTrial, ViewingTrial
from gazemix.protocols.register import list_sessions
from gazemix.protocols.samples import read_samples
from gazemix.protocols.sessions import select_sessions
from gazemix.protocols.study.loading import load_study
from support.fake_eyelink import NAME

STORED = Path(__file__).with_name("stored") / "format-1"


@pytest.fixture
def lab(lab, tmp_path, monkeypatch):
    """The small study of format 1, with its three sessions."""
    lab.folder = shutil.copytree(STORED, tmp_path / "a")
    monkeypatch.setattr("os.fsync", lambda file: None)
    return lab


def copy_over(source, target):
    shutil.copytree(source / "data", target / "data", dirs_exist_ok=True)


def sync(source, target):
    """Keep both versions of each file that differs, as Dropbox does."""

    def copy(file, to):
        to = Path(to)
        differs = to.exists() and to.read_bytes() != Path(file).read_bytes()
        shutil.copy(file, to.with_stem(f"{to.stem} (Lab's conflicted copy 2027-01-05)") if differs else to)

    shutil.copytree(source / "data", target / "data", dirs_exist_ok=True, copy_function=copy)


def put_beside(source, target):
    shutil.copytree(source / "data", target / "data/laptop")


def entries(folder):
    return list_sessions(load_study(folder), "participants")


def analysed(folder):
    selection = select_sessions(load_study(folder))
    return [(each.header.task, each.participant) for each in (*selection.bubbles, *selection.viewing)]


@dataclass
class Known:
    """What operators have done to one session, as the test itself keeps count of it."""

    answers: dict
    trials: int = 0
    name: str = ""
    exclusions: set = field(default_factory=set)
    undone: set = field(default_factory=set)
    notes: set = field(default_factory=set)


def act(lab, rng, known, monkeypatch, word):
    """Do one random thing on this computer. Both use the same few ids."""
    present = entries(lab.folder)
    entry = present[rng.integers(len(present))]
    own, about = known[entry.header.session], (entry.participant, "--task", entry.task)
    match rng.choice(["run", "run", "exclude", "undo", "rename", "note"]):
        case "run":
            monkeypatch.setattr("builtins.input", lambda prompt: "y" if "[y/N]" in prompt else word[1:])
            lab.during_trial(rng.integers(2, 20), lab.escape)
            lab.gazemix("run", "bubbles", lab.folder, "--participant", rng.choice(["P1", "P2", "Zoe"]))
            lab.events.clear()
        case "exclude":
            assert lab.command("exclude", *about, "--reason", word).status == 0
            own.exclusions.add(word)
        case "undo":
            assert lab.command("exclude", *about, "--reason", word, "--undo").status == (not entry.excluded)
            own.undone |= {line.reason for line in entry.standing.exclusions}
        case "rename":
            assert lab.command("rename", about[0], word, *about[1:], "--reason", "typo").status == 0
            own.name = word
        case "note":
            assert lab.command("note", about[0], word, *about[1:]).status == 0
            own.notes.add(word)
    learn(lab.folder, known)


def learn(folder, known):
    for entry in entries(folder):
        standing = entry.standing
        fresh = Known(standing.answers, name=entry.participant, notes=set(standing.notes))
        own = known.setdefault(entry.header.session, fresh)
        own.trials = max(own.trials, finished(entry))


def finished(entry):
    return sum(record.type == "trial" for record in read_session(entry.path).records)


@pytest.mark.parametrize("seed", range(8))
def test_two_copies_merge_in_either_order_with_nothing_lost_or_doubled(lab, tmp_path, monkeypatch, seed):
    rng, known = np.random.default_rng(seed), {}
    learn(first := lab.folder, known)
    for step in range(3):
        act(lab, rng, known, monkeypatch, f"w{step}")
    second = shutil.copytree(first, tmp_path / "b")
    for step in range(3, 21):
        lab.folder = (first, second)[rng.integers(2)]
        act(lab, rng, known, monkeypatch, f"w{step}")

    expected = {
        key: (own.name, own.trials, own.answers, own.exclusions - own.undone, own.notes)
        for key, own in known.items()
    }
    outcomes = []
    for merge in (copy_over, sync, put_beside):
        for source, target in ((first, second), (second, first)):
            merged = shutil.copytree(target, tmp_path / f"{merge.__name__}-{target.name}")
            merge(source, merged)
            found = entries(merged)
            assert len(found) == len(known)
            assert expected == {
                each.header.session: (
                    each.participant.partition("~")[0],
                    finished(each),
                    each.standing.answers,
                    {line.reason for line in each.standing.exclusions},
                    set(each.standing.notes),
                )
                for each in found
            }
            outcomes.append(sorted(analysed(merged)))
    assert all(outcome == sorted(set(outcomes[0])) for outcome in outcomes)


def test_two_people_with_one_id_keep_their_own_gaze_and_wait_for_the_operator(lab, tmp_path):
    first, second = lab.folder, shutil.copytree(lab.folder, tmp_path / "b")
    for lab.folder, lab.person.marks in ((first, [(0.2, 0.2)]), (second, [(0.8, 0.8)])):
        lab.configure("tracker", address=f'"{NAME}"')
        assert lab.run("viewing", "P3").status == 0
    copy_over(first, second)
    assert "Another session has the id P3" in lab.command("status").out
    assert "P3~2" in lab.run("viewing", "P3").err
    assert [each.participant for each in select_sessions(load_study(second)).left_out] == ["P3~2"]

    assert lab.command("rename", "P3~2", "P4", "--reason", "same id twice").status == 0
    sessions = {each.participant: each for each in select_sessions(load_study(second)).viewing}
    for name, share in (("P3", 0.2), ("P4", 0.8)):
        trial = sessions[name].select(ViewingTrial)[-1]
        x = read_samples(sessions[name].path.with_name(trial.gaze_file))["x"][-1]
        assert x == pytest.approx(trial.placement.left_px + share * trial.placement.width_px, abs=3)


def test_an_older_copy_of_a_log_takes_no_trial_back(lab, tmp_path):
    old = shutil.copytree(lab.folder, tmp_path / "old")
    lab.during_trial(8, lab.escape)
    lab.run("bubbles", "Zoe")
    copy_over(old, lab.folder)
    assert "after trial 7 of 11" in lab.run("bubbles", "Zoe").err
    assert [each.trial for each in lab.session("bubbles", "Zoe").select(BubblesTrial)] == list(range(1, 12))


@pytest.mark.parametrize("name", ["Zoe - Copy", "Copy of Zoe", "old/Zoe"])
def test_a_copy_of_a_folder_brings_nobody_back(lab, name):
    shutil.copytree(lab.folder / "data/Zoe", lab.folder / "data" / name)
    assert analysed(lab.folder).count(("bubbles", "Zoe")) == 1
    lab.command("exclude", "Zoe", "--reason", "asleep")
    assert ("bubbles", "Zoe") not in analysed(lab.folder)


def test_a_conflicted_copy_of_an_old_roster_still_excludes(lab):
    line = '{"type":"excluded","time":"2027-01-04T12:00:00.000+00:00","task":"bubbles","folder":"Zoe",'
    (lab.folder / "data/participants-LAPTOP.jsonl").write_text(line + '"participant":"Zoe","reason":"ill"}\n')
    assert analysed(lab.folder) == [("viewing", "007"), ("viewing", "old")]


def test_data_without_a_roster_entry_waits_for_the_operator(lab):
    (lab.folder / "data/participants.jsonl").unlink()
    assert analysed(lab.folder) == [("viewing", "old")]
    assert (
        "not in the roster" in lab.command("status").out
        and "not in the roster" in lab.run("bubbles", "Zoe").err
    )
    assert lab.command("exclude", "Zoe", "--undo", "--reason", "checked").status == 0
    assert ("bubbles", "Zoe") in analysed(lab.folder)


def test_a_folder_that_has_not_arrived_is_missed(lab):
    shutil.rmtree(lab.folder / "data/Zoe")
    assert "their logs are not here: Zoe (bubbles)" in lab.command("status").out
