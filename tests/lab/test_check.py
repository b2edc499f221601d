from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageEnhance

from gazemix.protocols.study.words import Words
from gazemix.stimuli.alignment import pair_flaws
from gazemix.stimuli.pictures import load_picture
from gazemix.workflows.lab.acceptance import MARKS
from support import needs


def lines(outcome, level):
    return [line[12:] for line in outcome.out.splitlines() if line[:12].strip() == level]


def moved(picture, scale=1.0, right=0, down=0):
    """Scale a picture about its centre, then shift it."""
    x, y = (
        side / 2 - (side / 2 + shift) / scale for side, shift in zip(picture.size, (right, down), strict=True)
    )
    return picture.transform(picture.size, Image.AFFINE, (1 / scale, 0, x, 0, 1 / scale, y), Image.BICUBIC)


def test_a_sound_study_and_rig_pass_with_their_figures(lab):
    outcome = lab.command("check")
    assert outcome.status == 0 and len(lines(outcome, "ok")) == len(outcome.out.splitlines())
    for figure in ("One degree is 37.9 px", "22.0 x ", "30.0 x ", "1920 x 1080 px", "60.00 Hz", "EYELINK CL"):
        assert figure in outcome.out
    sheet = (lab.folder / "results/check.html").read_text("utf-8")
    assert all(words in sheet for words in ("hatchback", "saloon", "Where they differ", "25 bubbles"))
    assert not list(lab.folder.rglob("*.jsonl"))


def test_every_fault_of_the_rig_is_listed_at_once(lab, monkeypatch):
    lab.configure("screen", number=1)
    lab.window_px, lab.refresh_hz, lab.host.link = (1536, 864), 75, "down"
    monkeypatch.setattr("shutil.disk_usage", lambda folder: SimpleNamespace(free=2**24))
    outcome = lab.command("check")
    expected = ("16 MB free", "last monitor is number 0", "125 %", "75 Hz", "No EyeLink answers")
    assert outcome.status == 1
    assert all(words in line for words, line in zip(expected, lines(outcome, "problem"), strict=True))


def test_away_from_the_lab_no_device_is_touched(lab):
    assert lab.command("check", "--no-rig").status == 0
    assert lab.window is None and lab.host.connections == 0


def test_an_unequal_pair_is_refused_before_anything_is_written(lab):
    path = lab.folder / "images/saloon-black.png"
    Image.open(path).crop((0, 0, 800, 500)).save(path)
    for outcome in (lab.command("check"), lab.run("bubbles")):
        assert outcome.status == 1 and "saloon-black.png is 800 x 500 px" in outcome.out + outcome.err
    assert not list(lab.folder.rglob("*.jsonl"))


def test_pictures_that_do_not_fit_the_screen_are_refused(lab):
    lab.configure("bubbles", size_deg="[30, 23]")
    assert "Make size_deg smaller" in lab.run("bubbles").err


def test_a_shifted_pair_is_warned_of_in_the_terminal_and_on_the_sheet(lab):
    path = lab.folder / "images/hatchback-standard.png"
    moved(Image.open(path), right=12).save(path)
    (warning,) = lines(lab.command("check", "--no-rig"), "warning")
    assert "hatchback-standard is shifted" in warning
    assert warning in (lab.folder / "results/check.html").read_text("utf-8")


@pytest.mark.parametrize("scene", ["1005", "1042", "1117"])
def test_flaws_of_photographs_are_measured_and_a_local_change_is_none(scene):
    first = Image.fromarray(load_picture(needs.reference_data(f"osie/images/{scene}.jpg")))
    second = first.copy()
    second.paste(first.crop((0, 0, 160, 120)), (450, 300))

    def flaws(picture):
        return pair_flaws(np.asarray(first), np.asarray(picture))

    assert flaws(second) == []
    assert flaws(first) == ["is the same picture"]
    assert flaws(moved(second, right=5, down=-3)) == ["is shifted by 5 px to the right and -3 px down"]
    assert flaws(moved(second, scale=1.02)) == ["is scaled to 102.0 %"]
    assert flaws(ImageEnhance.Brightness(second).enhance(0.9))[0].startswith(
        "is exposed differently: 10 % darker"
    )


def test_texts_left_in_english_are_named(lab):
    names = Words.model_fields.keys() - {"font", "script", "rate"}
    lab.configure("words", **dict.fromkeys(names, '"En français"'))
    lab.configure("bubbles", unmasked_trials=2)
    (warning,) = lines(lab.command("check", "--no-rig"), "warning")
    assert warning.endswith("English: [words] rate; [bubbles.words] unmasked.")


def test_an_instruction_that_names_the_wrong_keys_is_found(lab):
    lab.configure("keys", left='"f"', right='"j"')
    (warning,) = lines(lab.command("check", "--no-rig"), "warning")
    assert "[words] bubbles still names the usual key" in warning


@pytest.mark.parametrize(
    ("marks", "problems"),
    [
        (MARKS, []),
        ([(x, 1 - y) for x, y in MARKS], ["never rested near ring"] * 4),
        ([(x + 0.07, y) for x, y in MARKS], ["deg from ring"] * 4),
    ],
    ids=["sound", "upside down", "two degrees off"],
)
def test_acceptance_passes_only_where_gaze_lands_on_the_test_card(lab, marks, problems):
    lab.person.marks, lab.person.dwell_ms = marks, 2450
    outcome = lab.command("acceptance")
    assert outcome.status == bool(problems)
    assert all(words in line for words, line in zip(problems, lines(outcome, "problem"), strict=True))
    assert "lasted 10.000 s" in outcome.out and "was fetched" in outcome.out
    assert "rig" not in lab.command("status").out


def test_a_damaged_picture_is_found(lab):
    path = lab.folder / "images/saloon-black.png"
    path.write_bytes(path.read_bytes()[:-5000])
    outcome = lab.command("check", "--no-rig")
    assert outcome.status == 1 and "saloon-black.png: this picture cannot be read" in outcome.out


def test_aligned_copies_are_written_on_request_and_then_pass(lab):
    path = lab.folder / "images/hatchback-standard.png"
    moved(Image.open(path), scale=1.02, right=40, down=-7).save(path)
    before = path.read_bytes()
    assert "--align" in lab.command("check", "--no-rig").out
    assert "hatchback-sport and hatchback-standard" in lab.command("check", "--no-rig", "--align").out
    assert path.read_bytes() == before
    copies = sorted((lab.folder / "results/aligned").rglob("*.png"))
    assert len(copies) == 2 and Image.open(copies[0]).width > 1100
    for copy in copies:
        copy.replace(path.with_name(copy.name))
    assert lines(lab.command("check", "--no-rig"), "warning") == []
