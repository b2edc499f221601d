"""Each public name says what it takes and returns, and its example runs."""

import contextlib
import inspect
import shutil

import mne
import numpy as np
import pytest

import gazemix
from support import manual
from support.recordings import far_places, trial, write_asc, write_old_study

# The examples that need PyTorch run under tests/learned.
LEARNED = {"Fixations.refit", "find_things", "Things"}


def documented(name):
    """Return a public name, and those of its methods that users call."""
    owner = getattr(gazemix, name)
    members = vars(owner).items() if inspect.isclass(owner) else ()
    return {name: owner} | {
        f"{name}.{each}": m for each, m in members if inspect.isfunction(m) and hasattr(m, "__wrapped__")
    }


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    with contextlib.chdir(folder := tmp_path_factory.mktemp("inputs")):
        manual.analysis(folder)
        manual.bubbles(folder)
        write_old_study(folder, people=1)
        numbers = np.array([1, 2, 4])
        write_asc(
            folder / "p01.asc", *(trial(n, "a.png", far_places(5), more=["trigger 1"]) for n in numbers)
        )
        mne.write_events("p01-eve.txt", np.column_stack([5000 * numbers, [0] * 3, [1] * 3]), verbose=False)
    return folder


@pytest.mark.parametrize("name", gazemix.__all__)
def test_it_gives_its_parameters_its_result_and_an_example(name):
    for label, each in documented(name).items():
        text = inspect.getdoc(each)
        assert ">>>" in text, label
        if inspect.isfunction(each):
            assert "Returns\n---" in text, label
            named = {
                word.strip("*, ") for line in text.splitlines() if line[:1].strip() for word in line.split()
            }
            assert set(inspect.signature(each).parameters) - {"self"} <= named, label


@pytest.mark.parametrize("name", sorted(set(gazemix.__all__) - LEARNED))
def test_its_examples_run(name, inputs, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "work"))
    names = {"gazemix": gazemix}
    for label, each in documented(name).items():
        if label not in LEARNED:
            manual.run_examples(each, names)
