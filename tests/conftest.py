import shutil
from dataclasses import dataclass

import pytest
from hypothesis import settings

from gazemix.cli import main
from gazemix.workflows.lab.new import new_study

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def gazemix(capsys):
    """Run a command in this process, as the `gazemix` program would."""

    def run(*arguments):
        status, message = 0, ""
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status, message = (1, stop.code) if isinstance(stop.code, str) else (stop.code or 0, "")
        out, err = capsys.readouterr()
        return Outcome(status, out, err + message)

    return run


@pytest.fixture(scope="session")
def pristine_study(tmp_path_factory):
    return new_study(tmp_path_factory.mktemp("pristine")).parent


@pytest.fixture
def study_folder(pristine_study, tmp_path):
    """A new study of the paper's design."""
    return shutil.copytree(pristine_study, tmp_path / "study")
