"""Files from real trackers, against the counts that their sources state."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gazemix import GazemixError, detect_fixations, read_gaze
from gazemix.analysis.io.fixations import read_fixations
from support.needs import reference_data

EYELINK = {  # Eyes, samples of each, fixations, blocks.
    "eyelinker/mono250.asc.gz": ("L", 914, 9, 4),
    "eyelinker/mono500.asc.gz": ("L", 1834, 12, 4),
    "eyelinker/mono1000.asc.gz": ("R", 3619, 10, 4),
    "eyelinker/mono2000.asc.gz": ("R", 8976, 13, 4),
    "eyelinker/bino250.asc.gz": ("LR", 910, 18, 4),
    "eyelinker/bino500.asc.gz": ("LR", 1745, 19, 4),
    "eyelinker/monoRemote250.asc.gz": ("L", 5129, 4, 4),
    "eyelinker/binoRemote250.asc.gz": ("LR", 5125, 8, 4),
    "pymovements/eyelink_monocular_example.asc": ("L", 16, 2, 1),
    "pymovements/eyelink_monocular_2khz_example.asc": ("L", 16, 2, 1),
    "pymovements/eyelink_monocular_no_dummy_example.asc": ("L", 297, 2, 1),
    "pymovements/eyelink_binocular_example.asc": ("LR", 368, 4, 1),
    "mne/test_eyelink.asc": ("LR", 30236, 252, 1),
    "mne/test_eyelink_HREF.asc": ("R", 1001, 4, 1),
    "syelink/left_eye.asc": ("L", 70291, 228, 4),
    "pypillometry/002_rlmw_events_short.asc": ("", 0, 258, 1),
    "pypillometry/002_rlmw_samples_short.asc": ("LR", 20465, 0, 0),
    "saccades/example_eyelink_events.txt": ("R", 29578, 266, 84),
    "syelink/both_eyes.edf": ("LR", 70328, 529, 4),
    "pypillometry/test.edf": ("LR", 35463, 360, 1),
    "eyelinkio/test_raw.edf": ("L", 66827, 21, 2),
}
BIDS = "bids/sub-EP10_ses-01_task-dots_run-01_"
EXPORTS = {  # Eyes, samples of each, their spacing in ms, fixations.
    "dataviewer/FixData_v1_N15.xls": ("", 0, None, 10916),
    "dataviewer/18sat_fixfinal.csv": ("", 0, None, 112),
    "gazepoint/User 1_all_gaze.csv": ("B", 1165, 16.4, 48),
    "gazepoint/User 1_fixations.csv": ("", 0, None, 48),
    "tobii/studio_All-Data-noheader.tsv": ("LR", 586, 20, 30),
    "tobii/studio_P61-Fixation-Data.tsv": ("", 0, None, 4664),
    "tobii/tx300_i2mc_1.tsv": ("LR", 651, 3.33, 0),
    f"{BIDS}recording-eye1_physio.tsv.gz": ("L", 51, 100, 3),
}


def eyelink(name, **options):
    return read_gaze(reference_data(f"eyelink/{name}"), **options)


def export(name, **options):
    return read_gaze(reference_data(f"exports/{name}"), **options)


def counts(recording):
    return recording.samples["eye"].astype(str).value_counts().to_dict()


@pytest.mark.parametrize("name", EYELINK)
def test_eyelink_counts(name):
    eyes, samples, fixations, blocks = EYELINK[name]
    recording = eyelink(name)
    assert counts(recording) == dict.fromkeys(eyes, samples)
    assert (len(recording.fixations), len(recording.blocks)) == (fixations, blocks)
    assert all((own["t_ms"].diff().dropna() > 0).all() for _, own in recording.samples.groupby("eye"))
    assert len(detect_fixations(recording, 35))


@pytest.mark.parametrize("name", EXPORTS)
def test_export_counts(name):
    eyes, samples, step_ms, fixations = EXPORTS[name]
    recording = export(name)
    assert (counts(recording), len(recording.fixations)) == (dict.fromkeys(eyes, samples), fixations)
    if samples:
        assert np.median(np.diff(recording.samples["t_ms"].unique())) == pytest.approx(step_ms, rel=0.03)


def test_an_edf_and_its_asc_agree():
    edf, asc = eyelink("syelink/left_eye.edf"), eyelink("syelink/left_eye.asc")
    assert edf.samples["t_ms"].equals(asc.samples["t_ms"])
    assert np.diff(edf.samples["t_ms"]).max() > 1000  # The pauses between blocks are kept.
    assert (edf.blocks, edf.screen_px) == (asc.blocks, asc.screen_px)
    np.testing.assert_allclose(edf.samples[["x", "y"]], asc.samples[["x", "y"]], atol=0.11)
    pd.testing.assert_frame_equal(edf.fixations, asc.fixations, atol=0.11, rtol=0)
    assert edf.messages["t_ms"].equals(asc.messages["t_ms"])


@pytest.mark.parametrize("name", ["gazepoint/opengaze_Sample_Data.tsv", "tobii/prolab_glasses_excerpt.tsv"])
def test_an_export_without_screen_gaze_says_so(name, gazemix, tmp_path):
    outcome = gazemix("convert", reference_data(f"exports/{name}"), "--out", tmp_path)
    assert outcome.status == 0
    assert "no screen gaze" in outcome.out + outcome.err
    assert pd.read_csv(tmp_path / "samples.csv")["x"].isna().all()


@pytest.mark.parametrize("name", ["events.tsv", "events.json", "recording-eye1_physioevents.tsv.gz"])
def test_a_bids_side_file_points_to_the_gaze(name):
    with pytest.raises(GazemixError, match=r"no screen gaze.*_physio\.tsv\.gz"):
        export(BIDS + name)


def test_head_referenced_samples_are_not_taken_for_pixels():
    recording = eyelink("mne/test_eyelink_HREF.asc")
    assert recording.samples["x"].isna().all()
    assert ["HREF" in note for note in recording.notes] == [True]
    assert recording.fixations["x"].between(0, 1920).all()


def test_remote_samples_are_gaze_and_not_the_head_target():
    recording = eyelink("eyelinker/monoRemote250.asc.gz")
    assert recording.samples["x"].median() == pytest.approx(recording.fixations["x"].median(), abs=15)


def test_fractions_of_the_screen_need_its_size():
    name = "tobii/tx300_i2mc_1.tsv"
    with pytest.raises(GazemixError, match=r"screen=\(1920, 1080\)"):
        detect_fixations(export(name), 40)
    samples = export(name, screen=(1920, 1080)).samples
    raw = pd.read_csv(reference_data(f"exports/{name}"), sep="\t")
    np.testing.assert_allclose(
        samples.query("eye == 'L'")["x"], (1920 * raw["LGazePos2dx"]).where(raw["LValidity"] < 2)
    )


def test_decimal_commas_of_tobii_studio():
    first = export("tobii/studio_All-Data-noheader.tsv").samples.iloc[0]
    assert first.tolist() == [17, "L", 630.2711, 315.9948, 3.81559]


def test_both_gazepoint_exports_give_the_same_fixations():
    whole, short = (export(f"gazepoint/User 1_{name}.csv").fixations for name in ("all_gaze", "fixations"))
    pd.testing.assert_frame_equal(whole, short)


def test_convert_writes_tables_that_read_back(gazemix, tmp_path):
    name = "pymovements/eyelink_binocular_example.asc"
    assert gazemix("convert", reference_data(f"eyelink/{name}"), "--out", tmp_path).status == 0
    recording = eyelink(name)
    assert (tmp_path / "samples.csv").read_text().startswith("t_ms,eye,x,y,pupil\n")
    pd.testing.assert_frame_equal(read_gaze(tmp_path / "samples.csv").samples, recording.samples)
    pd.testing.assert_frame_equal(read_gaze(tmp_path / "fixations.csv").fixations, recording.fixations)
    assert len(pd.read_csv(tmp_path / "messages.csv")) == 109


@pytest.mark.parametrize(
    ("name", "picture", "size", "count"),
    [
        ("gazepoint/User 1_fixations.csv", "NewMedia0", (1920, 1080), 48),
        ("tobii/studio_P61-Fixation-Data.tsv", "applet", (1280, 1024), 4664),
        ("dataviewer/18sat_fixfinal.csv", "reading-dickens-1", (1024, 768), 112),
    ],
)
def test_fit_reads_the_fixation_reports(tmp_path, name, picture, size, count):
    Image.new("L", size).save(file := tmp_path / "a.png")
    data = read_fixations(reference_data(f"exports/{name}"), {picture: file}, 35, screen=size)
    assert len(data) + len(data.dropped) == count


def test_a_cut_edf_is_refused(tmp_path):
    cut = tmp_path / "cut.edf"
    cut.write_bytes(reference_data("eyelink/syelink/left_eye.edf").read_bytes()[:300_000])
    with pytest.raises(GazemixError, match="cut short"):
        read_gaze(cut)
