"""Importing again, after a failure, under new ids or on a second computer, loses and doubles nothing."""

import errno
import shutil
from itertools import count
from pathlib import Path

import pytest

from gazemix.protocols.records import ViewingTrial
from gazemix.protocols.sessions import select_sessions
from gazemix.protocols.study.loading import load_study
from support.recordings import trial, write_asc
from support.studies import configure


@pytest.fixture
def lab(lab, monkeypatch):
    for seed, name in enumerate(("a", "b")):
        write_asc(
            lab.raw / f"{name}.asc", trial(1, "a.png", [(710, 390)], {"code": f"new-{name}"}, seed=seed)
        )
    monkeypatch.setattr("os.fsync", lambda file: None)
    return lab


def analysed(lab):
    return sorted(session.participant for session in select_sessions(load_study(lab.study)).viewing)


def test_an_exclusion_follows_the_recording_to_its_new_id(lab):
    lab.bring_in()
    other = shutil.copytree(lab.study / "data", lab.folder / "other")
    lab.gazemix("exclude", lab.study, "a", "--reason", "asleep")
    assert "new-a stays excluded" in lab.bring_in("--participant", "code", "--replace")
    assert analysed(lab) == ["new-b"]
    shutil.copytree(other, lab.study / "data", dirs_exist_ok=True)
    assert analysed(lab) == ["new-b"]
    lab.gazemix("exclude", lab.study, "new-a", "--reason", "awake", "--undo")
    assert analysed(lab) == ["new-a", "new-b"]


def test_swapped_ids_and_a_file_of_several_people_keep_the_right_exclusion(lab):
    rows = [
        f"{who},{t},{700 + shift},400,a" for who, shift in (("x", 0), ("y", 90)) for t in range(0, 600, 4)
    ]
    lab.raw = lab.write("all/both.csv", "\n".join(["participant,t_ms,x,y,image", *rows]))
    lab.bring_in("--screen", 1920, 1080)
    lab.gazemix("exclude", lab.study, "x", "--reason", "asleep")
    lab.bring_in("--replace")
    assert analysed(lab) == ["y"]
    lab.raw, lab.study = lab.folder / "raw", lab.folder / "second"
    lab.bring_in()
    lab.gazemix("exclude", lab.study, "a", "--reason", "asleep")
    lab.bring_in("--replace", "--table", lab.write("ids.csv", "file,participant\na.asc,b\nb.asc,a\n"))
    assert analysed(lab) == ["a"]


def test_a_recording_that_two_computers_imported_counts_once(lab):
    lab.bring_in()
    lab.gazemix("exclude", lab.study, "a", "--reason", "asleep")
    first, lab.study = lab.study, lab.folder / "second"
    lab.bring_in("--participant", "code")
    shutil.copytree(first / "data", lab.study / "data", dirs_exist_ok=True)
    assert analysed(lab) == ["new-b"]


@pytest.mark.parametrize("options", [(), ("--participant", "code", "--replace")], ids=["first", "again"])
def test_an_import_that_fails_at_any_step_succeeds_when_it_is_repeated(lab, monkeypatch, options):
    if options:
        lab.bring_in()
        lab.gazemix("exclude", lab.study, "a", "--reason", "asleep")
    start, move = lab.study, Path.replace
    for step in count(0, 2 if options else 1):
        lab.study, calls = lab.folder / f"study-{step}", count()
        if options:
            shutil.copytree(start, lab.study)

        def fail(path, target, step=step, calls=calls):
            if next(calls) >= step:
                raise OSError(errno.ENOSPC, "No space left on device")
            return move(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", fail)
            arguments = ("--images", lab.pictures, "--width-cm", 53, "--distance-cm", 55.357, "--workers", 1)
            failed = lab.gazemix("import", lab.study, lab.raw, *arguments, *options).status
        if options:
            assert analysed(lab) in (["b"], ["new-b"])
        lab.bring_in(*options, "--workers", 1)
        assert analysed(lab) == (["new-b"] if options else ["a", "b"])
        assert len(lab.gaze("new-b" if options else "b").fixations) == 1
        if not failed:
            break
    assert step > 8


def test_a_picture_that_was_copied_in_part_does_not_stay(lab, monkeypatch):
    def half(source, target):
        Path(target).write_bytes(Path(source).read_bytes()[:100])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("shutil.copyfile", half)
        assert "No space left" in lab.bring_in(status=1)
    lab.bring_in()
    assert analysed(lab) == ["a", "b"]


def test_a_users_file_among_the_data_stays(lab):
    lab.bring_in()
    mine = lab.write("study/data/a/imported-notes.csv", "mine")
    lab.bring_in("--replace")
    assert mine.read_text() == "mine"


def test_pictures_are_not_copied_to_a_folder_outside_the_study(lab):
    lab.bring_in()
    (outside := lab.folder / "outside").mkdir()
    configure(lab.study, "pictures", folder='"../outside"')
    assert "leads out of the study" in lab.bring_in("--replace", status=1)
    assert not list(outside.iterdir())


def test_a_corrected_distance_takes_effect_and_is_named(lab):
    lab.bring_in()
    configure(lab.study, "screen", distance_cm=110.714)
    selection = select_sessions(load_study(lab.study))
    rebuild, arguments = selection.viewing[0].__reduce__()  # As a worker gets it.
    assert rebuild(*arguments).select(ViewingTrial)[0].placement.ppd == pytest.approx(70, abs=0.01)
    assert "70.0 px a degree, not 35.0" in selection.notes[0]
