"""A study that is passed on gives away no private word and reaches no file outside. A session counts only decisions."""

import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image

from gazemix.analysis.bubbles.logs import condition_records
from gazemix.experiments.devices.window import require_psychopy
from gazemix.experiments.simulation.display import Reply
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.records import BubblesTrial
from gazemix.protocols.study.loading import load_study
from gazemix.stimuli.pictures import load_picture
from support import needs
from support.studies import edit

STORED = Path(__file__).with_name("stored") / "format-1"


@pytest.fixture
def stored(lab, tmp_path):
    lab.folder = shutil.copytree(STORED, tmp_path / "stored")
    return lab


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def rewrite(path, old, new):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


def test_private_words_are_passed_on_only_where_the_study_file_says_so(stored, tmp_path):
    rewrite(stored.folder / "data/participants.jsonl", '"27"', '"twenty-seven"')
    stored.command("exclude", "007", "--reason", "takes medication")
    log = stored.folder / "data/old/viewing.jsonl"
    rewrite(log, '"variables":{', '"variables":{"Born":"the first of May",')
    words = [b"takes medication", b"en retard", b"twenty-seven", b"the first of May"]

    def passed_on():
        assert stored.command("analyze", "--workers", 1).status == 0
        said = stored.gazemix("export", "bids", stored.folder, tmp_path / "bids")
        written = b"".join((contents(stored.folder / "results") | contents(tmp_path / "bids")).values())
        return [word for word in words if word in written], said.err

    found, said = passed_on()
    assert found == [] and "answers to age" in said and "variables Born" in said
    stored.configure("share", reasons="true", notes="true", answers='["age"]', variables='["born"]')
    assert passed_on()[0] == words


@pytest.mark.parametrize("name", ["../../../secret.csv", "..\\\\secret.csv", "C:secret.csv"])
def test_a_log_cannot_name_a_file_outside_its_folder(stored, tmp_path, name):
    rewrite(stored.folder / "data/070/viewing.jsonl", "gaze-1.csv", name)
    said = stored.gazemix("export", "bids", stored.folder, tmp_path / "bids")
    assert said.status == 0 and "damaged" in said.err and not (tmp_path / "bids/sub-007").exists()


@pytest.mark.parametrize(
    ("link", "command"),
    [
        ("results", ["check", "--no-rig"]),
        ("results/pilot", ["pilot"]),
        ("data/simulated", ["simulate"]),
        ("data/.locks", ["note", "Zoe", "late"]),
        ("data/Ann", ["note", "Zoe", "late"]),
        ("data/070/gaze-9.csv", ["analyze"]),
    ],
)
def test_no_link_leads_a_command_out_of_the_study(stored, tmp_path, link, command):
    (outside := tmp_path / "outside").mkdir()
    (stored.folder / link).parent.mkdir(exist_ok=True)
    (stored.folder / link).symlink_to(outside)
    outcome = stored.command(*command)
    assert outcome.status == 1 and Path(link).name in outcome.out + outcome.err
    assert not list(outside.iterdir())


def test_pictures_from_outside_the_study_are_not_exported(stored, tmp_path):
    (stored.folder / "images").rename(tmp_path / "private")
    stored.configure("pictures", folder='"../private"')
    said = stored.gazemix("export", "bids", stored.folder, tmp_path / "bids")
    assert said.status == 0 and "bleu, rouge, which lie outside" in said.err
    assert not list((tmp_path / "bids").rglob("*.png"))


def test_gaze_is_not_exported_with_a_picture_that_has_changed(lab, tmp_path):
    for name in "ab":
        lab.run("viewing", name)
    shutil.copy(lab.folder / "images/warm-up-1.png", lab.folder / "images/saloon-white.png")
    said = lab.gazemix("export", "bids", lab.folder, tmp_path / "bids")
    assert "a (viewing): the picture 'saloon-white' has changed" in said.err
    assert pd.read_csv(tmp_path / "bids/participants.tsv", sep="\t")["study_id"].tolist() == ["b"]


def test_answers_too_fast_to_be_decisions_move_no_staircase_and_enter_no_map(lab):
    see = lab.person.see
    lab.person.see = lambda s, t: Reply("left", 0.03) if s.panels and s.subject.number < 9 else see(s, t)
    lab.run("bubbles")
    session = lab.session("bubbles")
    assert {len(trial.centres) for trial in session.select(BubblesTrial)[:9]} == {25}
    kept = condition_records([("p1", session.records)], "hatchback", "sport")["p1"]
    assert [trial.trial for trial in kept] == [9, 10]
    assert "6 answered too fast" in lab.command("status").out


def test_an_old_session_with_fast_answers_resumes_on_the_staircase_that_it_had(stored):
    rewrite(stored.folder / "data/Zoe/bubbles.jsonl", '"rt_s":0.8', '"rt_s":0.03')
    assert "2 answered too fast" in stored.command("status").out
    assert "too fast to be decisions" in stored.command("analyze", "--workers", 1).err
    stored.run("bubbles", "Zoe")
    resumed, unbroken = (stored.session("bubbles", n).select(BubblesTrial) for n in ("Zoe", "pilot/Zoe"))
    assert resumed[5:] == unbroken[5:]


def test_status_does_not_count_a_trial_whose_gaze_will_be_dropped(lab):
    lab.during_trial(2, lab.escape, after_s=0.5)
    lab.run("viewing")
    lab.run("viewing")
    out = lab.command("status").out
    assert "1/2" in out and "1 interrupted and shown again" in out


def test_two_unrelated_photographs_are_no_pair(lab):
    for name, scene in (("saloon-white", "1005"), ("saloon-black", "1042")):
        Image.open(needs.reference_data(f"osie/images/{scene}.jpg")).save(lab.folder / f"images/{name}.png")
    outcome = lab.command("check", "--no-rig")
    assert outcome.status == 1 and "saloon-black shows another scene" in outcome.out


def test_the_labels_of_a_two_point_scale_have_room(lab):
    lab.configure("questions.sport", points=2)
    scenes = []
    lab.when(lambda scene: scene.keys == ("1", "2") and not scenes.append(scene), lambda: None)
    lab.run("viewing")
    low, high = (label for label in scenes[0].labels if "sporty" in label.text and "?" not in label.text)
    assert low.width >= 0.25 and low.x + low.width / 2 < high.x - high.width / 2


def test_a_pattern_takes_all_that_pillow_reads_and_the_rest_is_named(lab):
    images = lab.folder / "images"
    for name, kind in (("x1.gif", "GIF"), ("x2.jfif", "JPEG"), ("x3.avif", "AVIF"), ("x4.pgm", "PPM")):
        Image.new("L", (800, 600), 90).save(images / name, kind)
    for name in ("x5.heic", "x1.heic", "x6.txt"):
        (images / name).write_bytes(b"\0\0\0\x18ftypheic")
    edit(lab.folder, 'A = [{ picture = "hatchback-sport", question = "sport" }', 'A = [{ picture = "x*" }')
    assert "x5.heic: this picture cannot be read" in lab.command("check", "--no-rig").out
    (images / "x5.heic").unlink()
    assert "2 or 5 trials" in lab.command("check", "--no-rig").out
    assert load_picture(load_study(lab.folder).pictures["x4"])[0, 0, 0] == 90


def test_a_picture_is_never_run_as_a_program(tmp_path):
    Image.new("L", (8, 8)).save(tmp_path / "a.png", "EPS")
    with pytest.raises(GazemixError, match="PostScript program"):
        load_picture(tmp_path / "a.png")


def test_options_without_effect_are_refused(lab):
    assert "--mouse has no effect" in lab.run("bubbles", "p1", "--pilot", "--mouse").err
    assert "--allow-seen has no effect" in lab.run("bubbles", "p1", "--allow-seen").err
    lab.during_trial(4, lab.escape)
    lab.run("bubbles", "p1", "--pilot", "--trials", 5)
    assert lab.run("bubbles", "p1", "--pilot", "--trials", 6).status == 1
    assert "not excluded" in lab.command("exclude", "p1", "--pilot", "--undo", "--reason", "x").err
    assert "has this id already" in lab.command("rename", "p1", "p1", "--pilot", "--reason", "x").err


@pytest.mark.parametrize(
    ("system", "minor", "wrong"), [("Linux", 13, 1), ("Windows", 12, 1), ("Linux", 12, 0)]
)
def test_a_python_without_psychopy_is_named(monkeypatch, system, minor, wrong):
    with monkeypatch.context() as patch, pytest.raises(GazemixError) as refusal:
        patch.setattr("importlib.util.find_spec", lambda name: None)
        patch.setattr("platform.system", lambda: system)
        patch.setattr(sys, "version_info", (3, minor, 0))
        require_psychopy()
    assert (f"this is Python 3.{minor}" in str(refusal.value)) == wrong
