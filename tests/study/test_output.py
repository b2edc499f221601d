import csv
import subprocess
import sys

import pandas as pd
import pytest

from gazemix.analysis.io.output import staged, write_csv
from gazemix.protocols.errors import GazemixError


def test_a_failure_leaves_the_old_results_whole(tmp_path):
    (tmp_path / "weights.csv").write_text("old")
    with pytest.raises(ZeroDivisionError), staged(tmp_path, "fit") as stage:
        (stage / "weights.csv").write_text("new")
        raise ZeroDivisionError
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("weights.csv", "old")]


def test_formulas_become_text_and_numbers_stay(tmp_path):
    names = ["=1+1", "+a", "-a", "@a", " =a", "-1.5", "007", "a=b", None]
    write_csv(pd.DataFrame({"=name": names, "value": -1.0}), tmp_path / "table.csv")
    with (tmp_path / "table.csv").open(encoding="utf-8-sig") as file:
        first, second = zip(*csv.reader(file), strict=True)
    assert first == ("'=name", "'=1+1", "'+a", "'-a", "'@a", "' =a", "-1.5", "007", "a=b", "")
    assert set(second[1:]) == {"-1.0"}


def test_an_owner_removes_its_own_stale_files_and_no_others(tmp_path):
    for names in (["maps/a/x.npz", "overall.csv", "weights.csv"], ["weights.csv"]):
        (tmp_path / "mine").mkdir(exist_ok=True)
        (tmp_path / "notes.txt").write_text("mine")
        with staged(tmp_path, "fit") as stage:
            for name in names:
                (stage / name).parent.mkdir(parents=True, exist_ok=True)
                (stage / name).touch()
    assert {path.name for path in tmp_path.iterdir()} == {".fit-files", "mine", "notes.txt", "weights.csv"}


def write(out, text, *names, **options):
    with staged(out, "fit", **options) as stage:
        for name in names:
            (stage / name).parent.mkdir(exist_ok=True)
            (stage / name).write_text(text)


@pytest.mark.parametrize("moves", range(4))
def test_a_run_that_is_killed_among_its_moves_can_be_repeated(tmp_path, moves):
    write(tmp_path, "first", "a.csv")
    script = f"""
import itertools, os, pathlib
from gazemix.analysis.io.output import staged
count, replace = itertools.count(), os.replace
os.replace = lambda *paths: os._exit(9) if next(count) == {moves} else replace(*paths)
with staged(pathlib.Path(), "fit") as stage:
    for name in ("a.csv", "b.csv"):
        (stage / name).write_text("second")
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 9
    write(tmp_path, "third", "a.csv", "b.csv")
    assert {path.name for path in tmp_path.iterdir()} == {".fit-files", "a.csv", "b.csv"}
    assert (tmp_path / "b.csv").read_text() == "third"


def test_a_stale_file_that_the_user_has_changed_stays(tmp_path):
    write(tmp_path, "ours", "a.csv", "b.csv")
    (tmp_path / "b.csv").write_text("annotated")
    write(tmp_path, "ours", "a.csv")
    assert (tmp_path / "b.csv").read_text() == "annotated"


def test_neither_a_list_nor_a_link_reaches_outside(tmp_path):
    (out := tmp_path / "out").mkdir()
    (thesis := tmp_path / "thesis.txt").write_text("mine")
    (out / "maps").symlink_to(tmp_path)
    (out / ".fit-files").write_text(f"../thesis.txt\n{thesis}\nmaps/thesis.txt")
    with pytest.raises(GazemixError, match="maps"):
        write(out, "ours", "maps/thesis.txt")
    write(out, "ours", "a.csv")
    assert thesis.read_text() == "mine"


def test_results_of_the_first_release_are_replaced(tmp_path):
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text("old")
    (tmp_path / ".fit-files").write_bytes(b"a.csv\r\nb.csv")
    write(tmp_path, "new", "a.csv")
    assert [(path.name, path.read_text()) for path in tmp_path.glob("*.csv")] == [("a.csv", "new")]


def test_files_are_prepared_in_a_folder_with_the_usual_permissions(tmp_path):
    """Windows gives a folder of mode 700 an access list of its own, which its files keep when they move."""
    (usual := tmp_path / "usual").mkdir()
    with staged(tmp_path, "fit") as stage:
        below = [folder for folder in (stage, *stage.parents) if tmp_path in folder.parents]
        assert {folder.stat().st_mode for folder in below} == {usual.stat().st_mode}
