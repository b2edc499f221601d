import shutil

import pytest

from gazemix.workflows.lab.new import new_study
from support.bubbles import SPOT, at, tables
from support.studies import configure, edit


@pytest.fixture(scope="session")
def _planted():
    return tables(at(SPOT))


@pytest.fixture
def planted(_planted):
    """Trials and bubbles of people who decide at `SPOT`."""
    return tuple(table.copy() for table in _planted)


@pytest.fixture(scope="session")
def _pristine(tmp_path_factory):
    folder = new_study(tmp_path_factory.mktemp("bubbles"), "bubbles").parent
    for group in "BCD":
        edit(folder, f"\n{group} = [", f"\n# {group} = [")
    configure(folder, "bubbles", size_deg="[12, 9]", radius_deg=0.7, participants_per_group=3)
    return folder


@pytest.fixture
def folder(_pristine, tmp_path):
    """A small Bubbles study of one condition: the hatchback, which differs in local parts."""
    return shutil.copytree(_pristine, tmp_path / "study")
