"""What a release has stored must open, whole, in every later one. Never regenerate `stored/`: add to it."""

import json
import re
import shutil
from pathlib import Path
from typing import get_args

import pandas as pd
import pytest

from gazemix.protocols import records, roster
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.geometry import Placement
from gazemix.protocols.log import read_session
from gazemix.protocols.records import FORMAT_VERSION, BubblesTrial, Record
from gazemix.protocols.samples import read_samples

STORED = Path(__file__).with_name("stored")
VERSIONS = sorted(int(folder.name.removeprefix("format-")) for folder in STORED.iterdir())


@pytest.fixture(params=VERSIONS)
def stored(request, lab, tmp_path):
    lab.folder = shutil.copytree(STORED / f"format-{request.param}", tmp_path / "stored")
    return lab


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@pytest.mark.parametrize("version", VERSIONS)
def test_every_stored_record_and_sample_is_read(version):
    data, kinds = STORED / f"format-{version}" / "data", set()
    for log in data.rglob("*.jsonl"):
        if log.name == roster.ROSTER_FILE:
            read = roster.read_roster(log)
        else:
            session = read_session(log)
            read = [session.header, *session.records]
        for line, record in zip(lines(log), read, strict=True):
            assert record.model_dump(mode="json", exclude_unset=True) == line
            kinds.add(type(record))
    assert version < FORMAT_VERSION or kinds >= {*get_args(Record), *get_args(roster.RosterLine)}
    gaze = data / "070/gaze-1.csv"
    assert pd.DataFrame(read_samples(gaze)).values.tolist() == pd.read_csv(gaze).values.tolist()


def test_a_stored_session_resumes_with_the_masks_that_it_would_have_had(stored):
    assert "after trial 5 of 11" in stored.run("bubbles", "Zoe").err
    resumed, unbroken = (
        stored.session("bubbles", name).select(BubblesTrial) for name in ("Zoe", "pilot/Zoe")
    )
    assert resumed == unbroken


def test_a_stored_study_is_analysed(stored):
    assert "first typed as 070" in stored.command("status").out
    assert stored.command("analyze", "--workers", 1).status == 0
    assert pd.read_csv(stored.folder / "results/left_out.csv").empty
    fixations = pd.read_csv(stored.folder / "results/gaze/fixations.csv", dtype={"participant": str})
    assert set(fixations["participant"]) == {"007", "old"}
    last = fixations.query("participant == '007'").iloc[-1]
    assert (last.x, last.y) == pytest.approx((0.7 * 572, 0.6 * 429), abs=1)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "bubbles.jsonl").write_text(json.dumps({"type": "header", "format": FORMAT_VERSION + 1}))
    with pytest.raises(GazemixError, match="needs a newer gazemix"):
        read_session(tmp_path / "bubbles.jsonl")


def test_the_reference_page_has_the_version_and_every_field():
    page = (Path(__file__).parents[2] / "docs/log-format.md").read_text("utf-8")
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", page))))
    models = (
        records.Header,
        records.Fixing,
        records.Summary,
        Placement,
        *get_args(Record),
        *get_args(roster.RosterLine),
    )
    assert f"version {FORMAT_VERSION}" in page
    assert {
        field.serialization_alias or name for model in models for name, field in model.model_fields.items()
    } - named == set()
