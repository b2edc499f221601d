"""No command replaces or deletes a file that it did not write, and each can be run again."""

import inspect
import pkgutil
import shutil
from importlib import import_module
from pathlib import Path

import mne
import numpy as np
import pytest

from gazemix import commands
from support import bubbles, recordings
from support.fixations import blob, planted, write_pictures
from support.studies import configure

DATA = "--fixations table.csv --ppd 14"
# Each command, its usual --out, a file that it writes there, and an input that could lie in that place.
USES = {
    "classify": ("--trials trials.csv --bubbles bubbles.csv --size 160 120 --sigma 8 --permutations 99",
                 "out", "out/clusters.csv", "trials.csv"),
    "compare": (f"--images scenes {DATA} --model itti", "out", "out/scores.csv", "table.csv"),
    "convert": ("p.asc", "out", "out/fixations.csv", "p.asc"),
    "export events": ("p.asc --triggers eve.txt --sfreq 500 --ppd 35", "out", "out/metadata.csv", "eve.txt"),
    "fit": (f"--images scenes {DATA}", "out", "out/weights.csv", "table.csv"),
    "fixations": ("p.asc --ppd 35", "out/f.csv", "out/f.csv", "p.asc"),
    "hybrid": ("scenes/car.png scenes/car.png --ppd 14", "out/h.png", "out/h.png", "scenes/car.png"),
    "saliency": ("scenes/car.png --ppd 14", "out", "out/car.jpg", "scenes/car.png"),
    "scanpath": ("scenes/car.png --ppd 14", "out", "out/car.jpg", "scenes/car.png"),
    "score": (f"--maps maps {DATA}", "out/s.csv", "out/s.csv", "table.csv"),
}  # fmt: skip
NEEDS_PYTORCH = {"refit", "content"}  # tests/content tries the latter with a stand-in for its networks.


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    write_pictures(folder / "scenes")
    (folder / "maps").mkdir()
    np.save(folder / "maps/car.npy", blob(200, 150, 60))
    planted([blob(200, 150, 60)], [1], np.random.default_rng(0), 3, 12).to_csv(folder / "table.csv")
    bubbles.write_tables(folder, *bubbles.tables(bubbles.at(bubbles.SPOT), people=2, trials=100))
    places, numbers = recordings.far_places(5), np.array([1, 2, 4])
    trials = (recordings.trial(n, "car.png", places, more=["trigger 1"]) for n in numbers)
    recordings.write_asc(folder / "p.asc", *trials)
    mne.write_events(folder / "eve.txt", np.column_stack([5000 * numbers, [0] * 3, [1] * 3]), verbose=False)
    return folder


@pytest.fixture(autouse=True)
def here(inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "here"))


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_every_command_with_an_out_is_tried():
    found = set()
    for module in pkgutil.iter_modules(commands.__path__):
        command = import_module(f"gazemix.commands.{module.name}").command
        if inspect.isfunction(command) and "out" in inspect.signature(command).parameters:
            found.add(module.name)
    assert found <= USES.keys() | NEEDS_PYTORCH


@pytest.mark.parametrize("name", USES)
def test_out_aimed_at_a_users_file_an_input_and_earlier_output(name, gazemix):
    arguments, out, written, source = USES[name]
    line, target = f"{name} {arguments} --out {out}", Path(written)

    def refused(line):
        before, outcome = contents(), gazemix(*line.split())
        assert outcome.status == 1 and target.parent.name in outcome.err
        assert contents() == before
        return outcome.err

    target.parent.mkdir()
    target.write_text("a year's work")
    assert target.name in refused(line)
    shutil.copyfile(source, target)
    refused(line.replace(source, written))
    target.unlink()
    for _ in range(2):
        assert (outcome := gazemix(*line.split())).status == 0, outcome.err
    target.write_text("my own file, under the old name")
    assert target.name in refused(line)


def test_its_own_output_is_safe_when_it_is_the_input(gazemix):
    assert gazemix("convert", "p.asc", "--out", "out").status == 0
    before = contents("out")
    assert "is an input" in gazemix("convert", "out/samples.csv", "--out", "out").err
    assert contents("out") == before


def test_a_pattern_after_out_does_not_cost_the_first_recording(gazemix):
    before = Path(shutil.copyfile("p.asc", "q.asc")).read_bytes()
    assert "p.asc" in gazemix("fixations", "--ppd", 35, "--out", "p.asc", "q.asc").err
    assert Path("p.asc").read_bytes() == before


def test_maps_of_other_pictures_stay_and_another_commands_report_is_not_replaced(gazemix):
    write_pictures(Path("more"), ["van"])
    for folder in ("scenes", "more"):
        assert gazemix("saliency", folder, "--ppd", 14, "--out", "out").status == 0
    assert {path.name for path in Path("out").glob("*.npy")} == {"car.npy", "van.npy"}
    assert "car.jpg" in gazemix("scanpath", "scenes", "--ppd", 14, "--out", "out").err


@pytest.fixture
def simulated(gazemix):
    gazemix("new", "study", "--protocol", "viewing")
    configure(Path("study"), "viewing", participants_per_group=1, exposure_s=2, size_deg=[8, 6])
    assert gazemix("simulate", "study").status == 0
    return Path("study")


@pytest.mark.parametrize("listed", [True, False], ids=["now", "by 0.1.0"])
def test_simulating_again_spares_what_lies_beside_the_simulation(simulated, gazemix, listed):
    pool = simulated / "data/simulated"
    if not listed:
        (pool / ".simulate-files").unlink()
    notes = [pool / "notes.txt", pool / "sim-v001/notes.txt"]
    for file in notes:
        file.write_text("mine")
    assert gazemix("simulate", simulated).status == 0
    assert [file.read_text() for file in notes] == ["mine", "mine"]


def test_an_export_can_be_repeated_and_keeps_the_authors(simulated, gazemix):
    assert gazemix("export", "bids", simulated, "bids").status == 0
    Path("bids/dataset_description.json").write_text('{"Authors": ["The lab"]}')
    Path("bids/participants.tsv").write_text("")
    assert gazemix("export", "bids", simulated, "bids").status == 0
    assert "The lab" in Path("bids/dataset_description.json").read_text()
    assert "sim-v001" in Path("bids/participants.tsv").read_text()
