"""Cut and damaged files give right data or a clear error, never a traceback or a silent misread."""

import gzip
import io
import os
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazemix import GazemixError, detect_fixations, read_gaze
from gazemix.analysis.io.sessions import session_gaze
from gazemix.cli import main
from gazemix.protocols.log import read_session
from gazemix.protocols.study.loading import load_study
from support.formats import EXPORTS, write_iohub
from support.needs import reference_data
from support.recordings import (
    DISPLAY,
    HEADER,
    PPD,
    block,
    far_places,
    scanpath,
    trial,
    write_asc,
    write_pictures,
)

PLANTED = scanpath(far_places(3), 100, start_ms=100_000)
PLANTED.samples.loc[20:25, ["x", "y"]] = np.nan
TABLE = PLANTED.samples.round(1).to_csv(index=False).encode()
REAL = [
    "tobii/tx300_i2mc_1.tsv",
    "tobii/studio_All-Data-noheader.tsv",
    "tobii/studio_P61-Fixation-Data.tsv",
    "gazepoint/User 1_all_gaze.csv",
    "dataviewer/18sat_fixfinal.csv",
]
KINDS = ["one eye", "two eyes", "table", *REAL, *(name for name, each in EXPORTS.items() if not each.options)]
PIECED = (
    "gazepoint/User 1_all_gaze.csv",
    "Tobii Pro Lab",
    "Tobii Pro Lab, MCS norm",
    "iMotions",
    "BeGaze raw data",
    "Neon surface",
    "Pupil Core fixations",
)
EXAMPLES = int(os.environ.get("DAMAGE_EXAMPLES", 5))  # For each kind of file and of damage.
WORDS = ["", "0", "-5", "10300", "99999999", "9" * 400, "nan", ".", "é", "MSG", "END", "START", "FILL"]
PLACES = st.integers(0, 10**6).map(lambda n: n * 0.618034 % 1)  # Spread over the whole file.


@cache
def original(kind):
    if kind in EXPORTS:
        return EXPORTS[kind].text(trials=1 if EXPORTS[kind].eyes else 12, rate_hz=30).encode()
    if kind in REAL:
        return b"".join(reference_data(f"exports/{kind}").read_bytes().splitlines(keepends=True)[:50])
    if kind == "workbook":
        PLANTED.samples.to_excel(packed := io.BytesIO(), index=False)
        return packed.getvalue()
    asc = HEADER + DISPLAY + block(PLANTED, "L" if kind == "one eye" else "LR", [(100_100, "TRIALID 1")])
    return {"table": TABLE, "gzip": gzip.compress(asc.encode(), mtime=0)}.get(kind, asc.encode())


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    return write_pictures(tmp_path_factory.mktemp("pictures"), "a.png")


@pytest.fixture(scope="module")
def facts(tmp_path_factory):
    """Read some bytes, and return the set of samples and fixations, or None after a clear error."""
    path = tmp_path_factory.mktemp("damage") / "file"
    known = {}

    def facts(raw):
        if raw not in known:
            path.write_bytes(raw)
            try:
                recording = read_gaze(path, screen=(1920, 1080))
            except GazemixError as error:
                assert str(path) in str(error)
                return None
            if recording.coordinates.doubt:
                return None
            with suppress(GazemixError):
                detect_fixations(recording, PPD)
            tables = recording.samples[["t_ms", "x", "y"]], recording.fixations[["x", "y"]]
            known[raw] = {tuple(row) for table in tables for row in table.dropna().to_numpy().tolist()}
        return known[raw]

    return facts


@pytest.mark.parametrize("kind", [*KINDS, "gzip", "workbook"])
@settings(max_examples=EXAMPLES)
@given(place=PLACES)
def test_a_cut_file_gives_nothing_that_the_whole_one_lacks(facts, kind, place):
    raw = original(kind)
    if kind == "table":  # Within its first 30 rows, a cut number looks like one that was typed shorter.
        place = 0.4 + 0.6 * place
    found = facts(raw[: int(place * len(raw))]) or set()
    if kind in EXPORTS and len(found) < 3:  # One row shows nothing of how the file writes its numbers.
        return
    whole = np.array([(0, *row)[-3:] for row in facts(raw)])
    # Where a program leaves out closing zeros, a cut may take a last decimal with it.
    found = {
        row for row in found if kind not in EXPORTS or abs(whole - (0, *row)[-3:]).sum(axis=1).min() > 0.1
    }
    # A fixation that is put together from several rows may be cut short with the file.
    assert not [row for row in found - facts(raw) if len(row) == 3 or kind not in PIECED]


@pytest.mark.parametrize("kind", [*KINDS, "gzip", "workbook"])
@settings(max_examples=EXAMPLES)
@given(place=PLACES, junk=st.sampled_from([b"\0" * 64, b"\xff\xfe", b"?", b'"', b"\0"]))
def test_overwritten_bytes_give_no_wrong_sample(facts, kind, place, junk):
    raw = original(kind)
    at = int(place * len(raw))
    found = facts(raw[:at] + junk + raw[at + len(junk) :]) or set()
    # In a header, another column may then serve, such as both eyes' mean.
    header = at < raw.find(b"\n") + 2 * len(getattr(EXPORTS.get(kind), "above", "")) and kind not in KINDS[:3]
    assert header or not [row for row in found - facts(raw) if len(row) == 3]


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=EXAMPLES)
@given(place=PLACES, length=st.integers(1, 300), junk=st.binary(max_size=8))
def test_any_splice_spoils_at_most_the_rows_that_it_touches(facts, kind, place, length, junk):
    raw = original(kind)
    start = min(raw.index(b"\n", len(raw) // 3), len(raw) // 2)
    at = start + int(place * (len(raw) - start))
    assert len((facts(raw[:at] + junk + raw[at + length :]) or set()) - facts(raw)) <= (
        5 if kind in PIECED else 3
    )


@settings(max_examples=30)
@given(place=PLACES, junk=st.sampled_from([None, b"\0" * 64, b"\xff" * 8]))
def test_a_damaged_hdf5_file_is_read_or_refused(facts, tmp_path_factory, place, junk):
    raw = write_iohub(tmp_path_factory.getbasetemp() / "whole.hdf5", rate_hz=10).read_bytes()
    at = int(place * len(raw))
    found = facts(raw[:at] + (junk + raw[at + len(junk) :] if junk else b""))
    assert found is None or (junk and len(found) <= 2 * 32 + 8) or not at


@given(raw=st.binary(max_size=200) | st.text('tmsxy_,;\t\n"0123456789.-', max_size=80).map(str.encode))
def test_arbitrary_rows_under_a_good_header(facts, raw):
    found = facts(b"t_ms,x,y\n" + raw)
    assert found is None or len(found) <= 1 + raw.count(b"\n") + raw.count(b"\r")


def test_a_table_cut_within_its_last_number(tmp_path):
    (tmp_path / "a.csv").write_bytes(TABLE[:-4])
    with pytest.raises(GazemixError, match=r"row 99, column y: .* mid-number"):
        read_gaze(tmp_path / "a.csv")
    (tmp_path / "a.csv").write_bytes(TABLE[:-1])
    assert len(read_gaze(tmp_path / "a.csv").samples) == 98


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.integers(0, 999), st.integers(0, 9), st.sampled_from(WORDS)), min_size=1, max_size=4
    )
)
def test_a_recording_with_damaged_messages_is_imported_or_refused(tmp_path_factory, pictures, edits):
    folder, area = tmp_path_factory.mktemp("import"), "!V IAREA RECTANGLE 1 600 300 800 500 box"
    trials = (trial(n, "a.png", [(710, 390)], {"task": "x"}, [area], rate_hz=50) for n in (1, 2))
    lines = [line.split() for line in "".join(trials).splitlines()]
    said = [words for words in lines if not words[0].isdigit()]
    for line, place, word in edits:
        words = said[line % len(said)]
        words[place % len(words)] = word
    file = write_asc(folder / "p1.asc", *(" ".join(words) + "\n" for words in lines))
    options = ["--images", str(pictures), "--width-cm", "53", "--distance-cm", "55"]
    try:
        main(["import", str(folder / "study"), str(file), *options])
    except SystemExit as stop:
        assert "p1.asc" in stop.code
    else:
        gaze = session_gaze(
            read_session(folder / "study/data/p1/viewing.jsonl"), load_study(folder / "study")
        )
        assert len(gaze.trials) in (1, 2)
        assert (gaze.fixations["duration_ms"] > 0).all()
