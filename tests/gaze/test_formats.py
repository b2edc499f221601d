"""Each format gives the planted viewing: its counts, its positions and its trials."""

import doctest
import gzip
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gazemix import GazemixError, detect_fixations, read_gaze
from gazemix.analysis.io import files, recordings
from support.formats import EXPORTS, PUPIL, SCREEN, Viewing, assert_the_four, write_iohub

VIEWINGS = [Viewing(1), Viewing(2)]
TABLES = ("samples", "fixations", "messages")


def read(export, path):
    return read_gaze(path, screen=SCREEN, **export.options)


def assert_same(found, expected):
    for name in TABLES:
        pd.testing.assert_frame_equal(getattr(found, name), getattr(expected, name))
    assert found.trials == expected.trials


@pytest.mark.parametrize("name", EXPORTS)
def test_counts_and_positions(name, tmp_path):
    export = EXPORTS[name]
    recording = read(export, export.write(tmp_path))
    assert "".join(recording.samples["eye"].unique()) == export.eyes
    assert (len(recording.fixations), len(recording.messages)) == (2 * export.fixations, 2 * export.messages)
    for _, own in recording.samples.groupby("eye"):
        assert (len(own), own["x"].isna().sum()) == ((180, 0) if "WebGazer" in name else (192, 12))
        planted = np.concatenate([np.column_stack([v.x, v.y])[~v.lost] for v in VIEWINGS])
        np.testing.assert_allclose(own[["x", "y"]].dropna(), planted, atol=0.51)
        assert np.median(np.diff(own["t_ms"])) == pytest.approx(1000 / 60, abs=0.4)
        assert own["pupil"].dropna().tolist() == [PUPIL] * 180 * export.pupil
    if export.fixations:
        assert_the_four(detect_fixations(recording, 38, method="tracker"))
        assert recording.fixations["duration_ms"].between(380, 401).all()
    assert_the_four(detect_fixations(recording, 38))


@pytest.mark.parametrize("name", [name for name, export in EXPORTS.items() if export.pictures])
def test_import_finds_the_trials_and_their_pictures(name, lab):
    EXPORTS[name].write(lab.raw)
    lab.bring_in("--screen", *SCREEN)
    assert [trial.picture for trial in lab.trials()] == ["a", "b"]
    assert [trial.duration_s for trial in lab.trials()] == pytest.approx([1.6, 1.6], abs=0.03)


@pytest.mark.parametrize("name", EXPORTS)
def test_a_long_file_is_read_as_a_short_one_is(name, tmp_path, monkeypatch):
    export = EXPORTS[name]
    path = export.write(tmp_path, trials=4 if export.eyes else 30)
    whole = read(export, path)
    monkeypatch.setattr(files, "_FIRST_PIECE_BYTES", 3000)
    monkeypatch.setattr(files, "_PIECE_BYTES", 2500)
    assert_same(read(export, path), whole)


SAVED = {
    "Windows": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_as_other_systems_save_it(name, tmp_path):
    export = EXPORTS[name]
    clean = read(export, path := export.write(tmp_path))
    for save in SAVED.values():
        path.write_bytes(save(export.text()))
        assert_same(read(export, path), clean)


@pytest.mark.parametrize("name", ["Tobii Pro Lab", "Tobii Pro Lab, MCS norm", "E-Prime 2", "BeGaze raw data"])
@pytest.mark.parametrize("first_piece", [2**16, 2000])
def test_decimal_commas(name, first_piece, tmp_path, monkeypatch):
    export = EXPORTS[name]
    clean = read(export, path := export.write(tmp_path))
    monkeypatch.setattr(files, "_FIRST_PIECE_BYTES", first_piece)
    path.write_text(export.text().replace(".", ",").replace(",png", ".png"))
    assert_same(read(export, path), clean)


def test_an_error_far_into_a_long_file_names_its_row(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_FIRST_PIECE_BYTES", 1000)
    lines = EXPORTS["SMI samples"].text().splitlines()
    lines[149] = lines[149].replace("\t3.125\t", "\t3.125\toops", 1)
    (path := tmp_path / "a.txt").write_text("\n".join([*lines, ""]))
    with pytest.raises(GazemixError, match=r"row 150, column L POR X \[px\]: found 'oops"):
        read_gaze(path)


@pytest.mark.parametrize(("eye", "eyes"), [(None, "LR"), (22, "R")])
def test_iohub(tmp_path, eye, eyes):
    recording = read_gaze(write_iohub(tmp_path / "p1.hdf5", eye=eye), screen=SCREEN)
    assert recording.samples.groupby("eye")["x"].agg(["size", "count"]).T.to_dict("list") == {
        each: [192, 180] for each in eyes
    }
    assert recording.messages.to_numpy().tolist() == [[1000, "a.png"], [4000, "b.png"]]
    assert recording.fixations["onset_ms"].tolist()[:4] == [1000, 1400, 1800, 2200]
    assert_the_four(recording.fixations)
    assert_the_four(detect_fixations(recording, 38))


def test_each_session_of_an_iohub_file_is_a_participant(lab):
    write_iohub(lab.raw / "events.hdf5", sessions=2)
    lab.write("raw/responses.csv", "trial,key\n1,left\n")
    lab.bring_in("--screen", *SCREEN)
    assert [[trial.picture for trial in lab.trials(who)] for who in ("p1", "p2")] == [["a", "b"]] * 2


def test_a_recording_shows_a_summary(tmp_path):
    assert repr(read_gaze(EXPORTS["SMI samples"].write(tmp_path))) == (
        "<Recording p1 Samples.txt. SMI samples: 192 samples of the left eye and 192 samples of the right eye "
        "(24 lost, or 6.2%), 0 of the tracker's fixations, 2 messages, 2 trials.>"
    )


@pytest.mark.parametrize(
    "name", [name for name, export in EXPORTS.items() if export.above or "Tribe" in name][1:]
)
def test_a_log_that_a_spreadsheet_saved_again(name, tmp_path):
    export = EXPORTS[name]
    clean = read(export, path := export.write(tmp_path))
    lines = [line.split(export.delimiter) for line in export.text().splitlines()]
    width = max(map(len, lines))
    path.write_text("".join(";".join(cells + [""] * (width - len(cells))) + "\n" for cells in lines))
    assert_same(again := read(export, path), clean)
    assert again.notes == clean.notes


def test_times_that_cannot_be_in_the_formats_unit(tmp_path):
    export = EXPORTS["Data Viewer samples"]
    path = replace(export, columns=lambda v: export.columns(v) | {"TIMESTAMP": v.clock / 1000}).write(
        tmp_path
    )
    with pytest.raises(GazemixError, match="60,000 samples a second"):
        read_gaze(path)
    assert read_gaze(path, time_unit="s").samples["t_ms"][0] == 1000


def test_the_examples_of_the_public_functions_run():
    assert doctest.testmod(recordings) == (0, 7)
