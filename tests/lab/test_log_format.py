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
from gazemix.protocols.records import FORMAT_VERSION, BubblesTrial, Record, ViewingTrial
from gazemix.protocols.samples import read_samples
from gazemix.protocols.sessions import select_sessions
from gazemix.protocols.study.loading import load_study
from support.fake_eyelink import NAME

STORED = Path(__file__).with_name("stored")
VERSIONS = range(1, FORMAT_VERSION + 1)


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
    gaze = min(data.glob("070/gaze-1*.csv"))
    pd.testing.assert_frame_equal(pd.DataFrame(read_samples(gaze)), pd.read_csv(gaze), check_dtype=False)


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


def test_a_viewing_session_of_format_1_resumes_and_is_pooled_with_a_new_one(lab, tmp_path):
    lab.folder = shutil.copytree(STORED / "format-1", tmp_path / "stored")
    lab.configure("tracker", address=f'"{NAME}"')
    whole = lab.session("viewing", "070")
    lines = whole.path.read_bytes().splitlines(keepends=True)
    whole.path.write_bytes(
        b"".join(lines[: 1 + next(i for i, line in enumerate(lines) if b'"type":"trial"' in line)])
    )
    assert "after trial 1 of 2" in lab.run("viewing", "007").err
    for task in ("viewing", "bubbles"):
        assert lab.run(task, f"new-{task}").status == 0
    selection = select_sessions(load_study(lab.folder))
    assert not selection.left_out and not any(
        "Since" in note and "[tracker]" not in note for note in selection.notes
    )
    assert [[each.header.format for each in own] for own in (selection.bubbles, selection.viewing)] == [
        [1, 2],
        [1, 2, 1],
    ]
    shown = [
        [(t.picture, t.question) for t in each.select(ViewingTrial)] for each in (whole, selection.viewing[0])
    ]
    assert shown[0] == shown[1]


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
