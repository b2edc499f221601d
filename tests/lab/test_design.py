import shutil
import unicodedata
from collections import Counter
from itertools import pairwise

import pytest

from gazemix.protocols.design import count_orders, latin_row
from gazemix.protocols.records import BubblesTrial, ViewingTrial
from gazemix.protocols.sessions import select_sessions
from gazemix.protocols.study.loading import load_study
from support.studies import edit


def groups(lab, participants):
    for participant in participants:
        assert lab.run("bubbles", participant).status == 0
    return "".join(lab.session("bubbles", participant).header.group for participant in participants)


def selection(lab, **options):
    return select_sessions(load_study(lab.folder), **options)


def typing(monkeypatch, *lines):
    typed = iter(lines)
    monkeypatch.setattr("builtins.input", lambda prompt: next(typed))


@pytest.mark.parametrize("views", [2, 3, 4, 5, 6])
def test_orders_balance_position_and_succession(views):
    rows = [latin_row(views, row) for row in range(count_orders(views, 20))]
    places = Counter(place for row in rows for place in enumerate(row))
    successions = Counter(two for row in rows for two in pairwise(row))
    assert len(places) == views**2 and len(set(places.values())) == 1
    assert len(successions) == views * (views - 1) and len(set(successions.values())) == 1


def test_the_right_answer_stands_on_each_side_equally_often(lab):
    lab.run("bubbles")
    main = [trial for trial in lab.session("bubbles").select(BubblesTrial) if trial.phase == "main"]
    assert Counter(trial.pictures[0] for trial in main) == {"hatchback-sport": 4, "hatchback-standard": 4}


def test_viewers_of_one_group_get_both_orders(lab):
    lab.configure("viewing", exposure_s=0.1)
    for name in "ab":
        lab.run("viewing", name, "--pilot", "--mouse", "--group", "C")
    first, second = (
        [t.picture for t in lab.session("viewing", f"pilot/{name}").select(ViewingTrial)] for name in "ab"
    )
    assert first == second[::-1] == ["hatchback-standard", "saloon-black"]


def test_an_exclusion_reopens_its_cell_and_rewrites_nothing(lab):
    lab.run("bubbles", "rehearsal", "--pilot")
    assert groups(lab, "abcde") == "ABCDA"
    before = {path: path.read_bytes() for path in lab.folder.rglob("*.jsonl")}
    assert lab.command("exclude", "c", "--reason", "fell asleep").status == 0
    assert "group C: 0 of 10" in lab.command("status").out
    assert groups(lab, "fg") == "CB"
    assert all(path.read_bytes().startswith(content) for path, content in before.items())
    (left_out,) = selection(lab).left_out
    assert (left_out.participant, left_out.reason) == ("c", "Excluded by the operator.")
    lab.command("exclude", "c", "--reason", "it was b", "--undo")
    assert not selection(lab).left_out


def test_an_edited_group_table_is_named_and_assignments_stay(lab):
    groups(lab, "abcd")
    lab.during_trial(4, lab.escape)
    lab.run("bubbles", "e")
    edit(
        lab.folder,
        'A = [{ pair = "hatchback", question = "sport" }]',
        'A = [{ pair = "saloon", question = "luxury" }]',
    )
    for outcome in (
        lab.command("status"),
        lab.command("check", "--no-rig"),
        lab.run("bubbles", "e"),
        lab.run("bubbles", "f"),
    ):
        assert "[bubbles.groups] A was" in outcome.out + outcome.err
    sessions = selection(lab).bubbles
    assert "".join(session.header.group for session in sessions) == "ABCDAB"
    assert {trial.pair for trial in sessions[4].select(BubblesTrial)} == {"hatchback"}


def test_a_corrected_id_resumes_and_frees_the_mistyped_one(lab):
    lab.during_trial(4, lab.escape)
    lab.run("bubbles", "012")
    assert lab.command("rename", "012", "021", "--reason", "digits swapped").status == 0
    assert "after trial 3" in lab.run("bubbles", "021").err
    assert lab.run("bubbles", "012").status == 0
    assert [(s.participant, s.path.parent.name) for s in selection(lab).bubbles] == [
        ("021", "012"),
        ("012", "012~2"),
    ]
    assert "already has" in lab.command("rename", "012", "021", "--reason", "again").err
    assert "Did you mean '021'" in lab.command("note", "0211", "late").err
    lab.command("note", "021", "came late")
    assert "first typed as 012; came late" in lab.command("status").out


@pytest.mark.parametrize("typed", ["../up", "a/b", "a:b", "NUL", "com1.x", "pilot", "end.", "", "x" * 41])
def test_an_id_that_cannot_name_a_folder_everywhere_is_refused(lab, typed):
    assert "cannot be a participant's id" in lab.run("bubbles", typed).err
    assert not (lab.folder / "data").exists()


def test_answers_are_stored_and_balance_the_groups(lab, monkeypatch):
    lab.configure("participants", balance='["sex"]')
    lab.configure("share", answers="true")
    lab.configure("bubbles", trials=1, practice_trials=0)
    for number, sex in enumerate("fmfmfmfm"):  # In turn, each group would get one sex.
        typing(monkeypatch, "old", "41,5", "x", sex, "")
        assert lab.gazemix("run", "bubbles", lab.folder, "--participant", number).status == 0
    sessions = selection(lab).bubbles
    assert sessions[0].answers == {"age": "41.5", "sex": "female"}
    assert len({(session.header.group, session.answers["sex"]) for session in sessions}) == 8


def test_viewing_after_bubbles_needs_consent_and_is_flagged(lab, monkeypatch):
    lab.run("bubbles")
    assert "--allow-seen" in lab.run("viewing").err
    typing(monkeypatch, "")
    assert "Nothing was run" in lab.gazemix("run", "viewing", lab.folder, "--participant", "p1").err
    assert lab.run("viewing", "p1", "--allow-seen").status == 0
    assert lab.session("viewing").header.seen_in_bubbles == ("hatchback-sport",)
    assert any("had seen their pictures" in note and "p1" in note for note in selection(lab).notes)


def test_a_corrected_id_can_reveal_foreknowledge(lab):
    lab.run("bubbles", "p1")
    lab.run("viewing", "pl")
    assert not selection(lab).notes
    lab.command("rename", "pl", "p1", "--reason", "a letter for a digit")
    assert selection(lab).viewing[0].header.seen_in_bubbles


def test_only_changes_that_matter_keep_sessions_apart(lab):
    groups(lab, "ab")
    lab.configure("bubbles", trials=6, break_every=2)
    lab.configure("words", end='"Merci !"')
    lab.configure("viewing", exposure_s=3)
    groups(lab, "c")
    lab.configure("bubbles", radius_deg=1.5)
    groups(lab, "d")
    chosen = selection(lab)
    assert [session.participant for session in chosen.bubbles] == ["a", "b", "c"]
    assert "[bubbles] radius_deg was 1.5 in this session and 1.0 in the others" in chosen.left_out[0].reason
    pooled = selection(lab, pool_changed=True)
    assert len(pooled.bubbles) == 4 and "d (bubbles) is pooled on request" in pooled.notes[0]


def test_sessions_of_a_replaced_picture_are_left_out(lab):
    groups(lab, "abc")
    shutil.copy(lab.folder / "images/warm-up-1.png", lab.folder / "images/saloon-white.png")
    (left_out,) = selection(lab).left_out
    assert left_out.participant == "c" and "'saloon-white' has changed" in left_out.reason
    assert "'saloon-white' has changed" in lab.run("bubbles", "d").err


def test_a_study_copied_through_another_system_reads_the_same(lab):
    (lab.folder / "images/hatchback-sport.png").rename(lab.folder / "images/Citroën.png")
    file = lab.folder / "study.toml"
    file.write_text(file.read_text("utf-8").replace("hatchback-sport", "Citroën"), "utf-8")
    groups(lab, ["Zoé", "Noël"])
    lab.command("exclude", "Noël", "--reason", "trop fatigué")
    before = selection(lab)
    for path in sorted(lab.folder.rglob("*"), reverse=True):
        if path.suffix in (".jsonl", ".toml"):
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
        path.rename(path.with_name(unicodedata.normalize("NFD", path.name)))
    after = selection(lab)
    assert [(s.participant, s.records) for s in after.bubbles] == [("Zoé", before.bubbles[0].records)]
    assert (after.left_out, after.notes) == (before.left_out, ())
