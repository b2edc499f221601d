"""Where a file allows two readings, the evidence decides, or an option does, or the choices are shown."""

import gzip
import json

import numpy as np
import pandas as pd
import pytest

from gazemix import GazemixError, detect_fixations, read_gaze
from gazemix.analysis.io import files
from support.formats import (
    EXPORTS,
    FOUR,
    PUPIL,
    SCREEN,
    Export,
    Viewing,
    assert_the_four,
    centred,
    e_prime,
    fractions,
    imotions,
    old_imotions,
    pro_lab,
    psychopy_tobii,
    pygaze_tobii,
    smi_samples,
    webgazer,
)

V = Viewing(1)


def written(tmp_path, columns, above="", name="p1.txt", delimiter="\t"):
    return Export(name, columns, above=above, delimiter=delimiter).write(tmp_path)


def table(x, y, **more):
    return pd.DataFrame({"t_ms": V.t, "x": x, "y": y} | more)


def lost(recording):
    return recording.samples["x"].isna().groupby(recording.samples["eye"]).sum().tolist()


# Origins and units


def test_negative_pixels_are_not_taken_from_the_top_left(gazemix, tmp_path):
    table(*centred(V.x, V.y)).to_csv(path := tmp_path / "p.csv", index=False)
    options = ("fixations", path, "--ppd", 38, "--out", tmp_path / "f.csv")
    assert "--origin centre" in gazemix(*options).err
    assert gazemix(*options, "--origin", "centre", "--screen", *SCREEN).status == 0
    assert_the_four(pd.read_csv(tmp_path / "f.csv"), 1)
    assert detect_fixations(table(*centred(V.x, V.y)), 38)["x"].min() == pytest.approx(-360, abs=1)


def test_iohub_needs_the_screen_for_fixations_but_not_to_convert(gazemix, tmp_path):
    path = EXPORTS["ioHub samples"].write(tmp_path)
    assert "--screen" in gazemix("convert", path, "--out", tmp_path / "out").err
    for file in (path, tmp_path / "out/samples.csv"):
        outcome = gazemix("fixations", file, "--ppd", 38, "--out", tmp_path / "f.csv")
        assert (outcome.status, "--origin centre" in outcome.err) == (1, True)


@pytest.mark.parametrize(
    ("unit", "size", "options"),
    [
        ("height", (1080, 1080), {"position_unit": "height"}),
        ("norm", (960, 540), {"position_unit": "norm"}),
        ("deg", (38, 38), {"scale": 38}),
    ],
)
def test_psychopys_units_are_asked_for_unless_the_file_states_them(tmp_path, unit, size, options):
    def columns(v):
        return psychopy_tobii(v, lambda x, y: np.divide(centred(x, y), np.array(size)[:, None]))

    above = "Recording resolution:\t1920 x 1080\nSession Start\n"
    with pytest.raises(GazemixError, match=r'position_unit="?height.*norm.*scale'):
        detect_fixations(written(tmp_path, columns, above), 38)
    assert_the_four(detect_fixations(read_gaze(tmp_path / "p1.txt", **options), 38))
    if unit != "deg":
        assert_the_four(detect_fixations(written(tmp_path, columns, f"PsychoPy units:\t{unit}\n{above}"), 38))


def test_an_option_wins_over_the_format(tmp_path):
    path = written(tmp_path, lambda v: pro_lab(v, frame=centred))
    assert_the_four(read_gaze(path, origin="centre").fixations)
    assert read_gaze(path, origin="centre", screen=(2000, 1000)).fixations["x"][1] == 640
    path = EXPORTS["PyGaze, EyeTribe"].write(tmp_path)
    assert read_gaze(path, x="avgy", y="avgx").samples["x"][0] == V.y[0]
    assert read_gaze(path, time_unit="us").messages["t_ms"][0] == 1
    assert read_gaze(path, rate=100).samples["t_ms"][1] == 10
    assert read_gaze(path, pupil="state").samples["pupil"][0] == 7
    assert lost(read_gaze(path, lost=V.x[0])) == [12 + (V.x == V.x[0]).sum() + (Viewing(2).x == V.x[0]).sum()]


def test_an_option_without_effect_is_refused(tmp_path):
    with pytest.raises(GazemixError, match="leave out rate"):
        read_gaze(EXPORTS["EyeLink ASC"].write(tmp_path), rate=100)
    with pytest.raises(GazemixError, match="leave out min_confidence"):
        read_gaze(table(V.x, V.y), min_confidence=0.8)


# Clocks


def test_samples_that_were_stamped_in_bunches_are_spaced_out(tmp_path):
    v = Viewing(1, rate_hz=120)
    arrived = v.clock[np.arange(len(v.t)) | 3] + np.arange(len(v.t)) % 4 / 10 - 0.3
    path = Export("p.tsv", lambda _: pygaze_tobii(v) | {"TimeStamp": arrived.round(3)}).write(
        tmp_path, trials=1
    )
    recording = read_gaze(path)
    np.testing.assert_allclose(recording.samples["t_ms"][::2], v.clock, atol=0.5)
    assert "clock is uneven" in recording.notes[0]
    assert_the_four(detect_fixations(recording, 38), 1)


def test_an_even_clock_with_its_lost_rows_removed_is_left_alone():
    t_ms = np.arange(5000.0)[np.arange(5000) % 190 < 30]
    assert (
        read_gaze(pd.DataFrame({"t_ms": t_ms, "x": 500, "y": 500})).samples["t_ms"].tolist() == t_ms.tolist()
    )


# Loss and pupils


@pytest.mark.parametrize(
    "column",
    [
        {"blink": V.lost},
        {"valid": ~V.lost},
        {"validity": 4 * V.lost},
        {"validity": 1 - V.lost},
        {"confidence": V.unless_lost(0.9, 0.2)},
    ],
)
def test_a_column_of_blinks_validity_or_confidence_means_loss(column):
    assert read_gaze(table(V.x, V.y, **column)).samples["x"].isna().tolist() == V.lost.tolist()


def test_the_rows_without_gaze_tell_which_validity_is_the_good_one():
    assert lost(read_gaze(table(*V.gaze(np.nan), validity=1 * V.lost))) == [6]
    assert lost(read_gaze(table(V.x, V.y, confidence=V.unless_lost(0.9, 0.5)), min_confidence=0.4)) == [0]


@pytest.mark.parametrize("odd", ["1.#INF", "-1.#IND", "inf", "error"])
def test_one_bad_pupil_is_just_empty(tmp_path, odd):
    pupil = np.where(np.arange(96) == 20, odd, str(PUPIL))
    samples = read_gaze(written(tmp_path, lambda v: e_prime(v) | {"DiameterPupilLeftEye": pupil})).samples
    assert len(samples) == 2 * 192
    assert samples.iloc[40:42].isna().to_numpy()[:, 2:5].tolist() == [[False, False, True], [False] * 3]


def test_a_pupil_with_a_decimal_comma_is_never_ambiguous(tmp_path):
    whole = {"Pupil diameter Left": "3,125", "Pupil diameter Right": "3,250"}
    recording = read_gaze(written(tmp_path, lambda v: pro_lab(v, frame=lambda x, y: np.rint([x, y])) | whole))
    assert (len(recording.samples), len(recording.fixations)) == (192, 8)
    assert set(recording.samples["pupil"].dropna()) == {3.1875}


def test_glasses_give_no_screen_gaze(tmp_path, gazemix):
    def columns(v):
        blinks = {"worn": 1.0, "blink id": v.unless_lost(np.nan, 1.0)}
        return {
            "timestamp [ns]": (v.clock * 1e6).astype(int),
            "gaze x [px]": v.x,
            "gaze y [px]": v.y,
        } | blinks

    path = written(tmp_path, columns, delimiter=",")
    outcome = gazemix("convert", path, "--out", tmp_path / "out")
    assert "192 samples (12 lost" in outcome.out
    assert "glasses, which give no screen gaze" in outcome.err
    with pytest.raises(GazemixError, match="no screen gaze"):
        detect_fixations(path, 38)
    assert_the_four(detect_fixations(read_gaze(path, origin="top-left"), 38))


# What programs vary in


@pytest.mark.parametrize("kept", ["Gaze point", "Fixation point"])
@pytest.mark.parametrize(
    ("suffix", "frame"),
    [
        (" [DACS px]", lambda x, y: (x, y)),
        (" (MCSpx)", lambda x, y: (x - 560, y - 240)),
        (" [MCS norm]", lambda x, y: ((x - 560) / 800, (y - 240) / 600)),
    ],
)
def test_pro_lab_with_any_choice_of_positions(tmp_path, kept, suffix, frame):
    box = {"width": 800, "height": 600, "position X (DACSpx)": 560, "position Y (DACSpx)": 240}

    def columns(v):
        own = {
            name: each
            for name, each in pro_lab(v, suffix, frame).items()
            if "point" not in name or kept in name
        }
        return own | {f"Presented Media {name}": value for name, value in box.items()}

    recording = read_gaze(written(tmp_path, columns))
    np.testing.assert_allclose(recording.fixations[["x", "y"]], np.tile(FOUR, (2, 1)), atol=1)
    assert len(recording.samples) == (192 if kept == "Gaze point" else 0)
    assert recording.trials[0].shown[0].at == (560, 240)


def test_a_message_and_a_sample_that_ran_together(tmp_path):
    lines = EXPORTS["PyGaze, Tobii"].text().splitlines(keepends=True)
    (path := tmp_path / "p.tsv").write_text("".join([*lines[:44], "1649.1\tpicture 2", *lines[44:]]))
    recording = read_gaze(path)
    assert (len(recording.samples), recording.notes) == (
        382,
        ("Left out as cut short or run together: line 45.",),
    )
    assert recording.messages.iloc[1].tolist() == [1649.1, "picture 2"]


def test_pygaze_gives_each_pupil_and_the_screen(tmp_path):
    export = EXPORTS["PyGaze, Tobii"]
    recording = read_gaze(
        written(tmp_path, lambda v: pygaze_tobii(v) | {"PupilSizeRight": 3.2}, export.above)
    )
    assert (recording.samples["pupil"][:2].tolist(), recording.screen_px) == ([PUPIL, 3.2], SCREEN)


def test_the_controllers_interpolated_rows_are_messages_and_no_samples(tmp_path):
    def columns(v):
        return psychopy_tobii(v) | {"Event": np.where(np.arange(96) == 5, "go", "")}

    recording = read_gaze(written(tmp_path, columns, "Event recording mode:\tEmbedded\n"), screen=SCREEN)
    assert (len(recording.samples), recording.messages["trial"].tolist()) == (2 * 190, ["1", "2"])


def test_an_eyetribe_message_before_the_clocks_were_matched(tmp_path):
    header, rest = EXPORTS["PyGaze, EyeTribe"].text().split("\n", 1)
    (path := tmp_path / "p.tsv").write_text(
        f"{header}\nMSG\t2027-01-04 10:00:00.0\t\tdisplay resolution: 1920x1080\n{rest}"
    )
    recording = read_gaze(path)
    assert (recording.screen_px, len(recording.messages), recording.messages["t_ms"][0]) == (SCREEN, 5, 1000)


def test_imotions_rows_of_other_sensors_and_between_slides(tmp_path):
    def columns(v):
        slide = np.where(v.t < 400, "BlackInterslide", "TestImage")
        source = np.tile(["ET", "Shimmer Sensor", "ET|Shimmer Sensor"], 32)
        clock = np.where(v.t == 0, np.nan, v.clock.round())
        return old_imotions(v) | {
            "EventSource": np.where(v.t == 0, "GSR", source),
            "SlideType": slide,
            "TimeSignal": clock,
        }

    recording = read_gaze(written(tmp_path, columns))
    assert (len(recording.samples), [trial.onset_ms for trial in recording.trials]) == (4 * 63, [1400, 4400])


def test_imotions_times_its_pictures_by_messages(lab):
    def columns(v):
        events = np.select([v.t == 0, v.t == 200, v.t == 1200], ["StartSlide", "StartMedia", "EndMedia"], "")
        return imotions(v) | {
            "SlideEvent": events,
            "SourceStimuliName": np.where(events == "", "", v.picture),
        }

    written(lab.raw, columns)
    lab.bring_in("--screen", *SCREEN)
    assert [(trial.onset_ms, trial.offset_ms) for trial in lab.trials()] == [(1200, 2200), (4200, 5200)]


def test_smi_with_one_eye_and_its_own_events(tmp_path):
    def columns(v):
        kinds = np.select([v.lost, v.t % 400 < 10], ["Blink", "Saccade"], "Fixation")
        right = {name: each for name, each in smi_samples(v).items() if name[:2] != "L "}
        return right | {
            "R POR X [px]": v.x,
            "R POR Y [px]": v.y,
            "R Event Info": kinds,
            "Stimulus": v.picture,
        }

    recording = read_gaze(written(tmp_path, columns))
    assert (set(recording.samples["eye"]), lost(recording), len(recording.fixations)) == ({"R"}, [12], 10)
    assert_the_four(recording.fixations)
    assert [trial.shown[0].file for trial in recording.trials] == ["a.png", "b.png"]


def test_smi_samples_and_events_are_one_session(lab):
    for name in ("SMI samples", "SMI events"):
        EXPORTS[name].write(lab.raw)
    lab.bring_in()
    (events,) = lab.study.glob("data/p1/*-fixations.csv")
    assert (len(lab.trials()), len(pd.read_csv(events))) == (2, 16)


def test_jspsych_as_json_with_several_people_and_targets(lab):
    def trials(person):
        box = {"#jspsych-image-keyboard-response-stimulus": {"x": 500, "y": 200, "width": 900, "height": 675}}
        gaze = json.loads(webgazer(V)["webgazer_data"])
        shown = {
            "trial_type": "html",
            "stimulus": "<img src='img/b.png'>",
            "webgazer_data": gaze,
            "webgazer_targets": box,
        }
        return json.dumps([{"subject": person} | each for each in ({"trial_type": "instructions"}, shown)])

    lab.write("raw/results.json", f"{trials('p1')}\n{trials('p2')}\n")
    lab.bring_in("--screen", *SCREEN)
    (trial,) = lab.trials("p2")
    assert (trial.picture, trial.question, trial.placement.left_px, trial.placement.size) == (
        "b",
        None,
        500,
        (900, 675),
    )


def test_people_whom_only_a_variable_tells_apart(tmp_path):
    def columns(v):
        own = EXPORTS["Data Viewer fixations"].columns(v) | {"TRIAL_INDEX": 1, "subject_number": v.number}
        return {name: each for name, each in own.items() if name != "RECORDING_SESSION_LABEL"}

    assert [dict(trial.labels) for trial in read_gaze(written(tmp_path, columns)).trials] == [
        {"participant": person, "trial": "1"} for person in "12"
    ]


def test_a_table_without_a_header_asks_for_numbers(tmp_path):
    (path := tmp_path / "p.txt").write_text("# Lab 2\n" + "".join(f"{t:.0f} 961.5 540.2 fix\n" for t in V.t))
    with pytest.raises(GazemixError, match=r"4 columns have no names.*time=1"):
        read_gaze(path)
    assert len(read_gaze(path, time=1, x=2, y=3).samples) == 96


# BIDS


def write_bids(folder, origin, x, y, events=""):
    stem = folder / "sub-1_task-a_recording-eye1"
    columns = {"Columns": ["timestamp", "x_coordinate", "y_coordinate"], "timestamp": {"Units": "ms"}}
    screen = {"StimulusPresentation": {"ScreenOrigin": origin, "ScreenResolution": SCREEN}}
    about = {"Columns": ["onset", "duration", "trial_type"], "OnsetSource": "timestamp"}
    for name, content in (
        (f"{stem}_physio", columns),
        (f"{stem}_physioevents", about),
        ("sub-1_task-a_events", screen),
    ):
        (folder / f"{name}.json").write_text(json.dumps(content))
    (folder / f"{stem}_physioevents.tsv.gz").write_bytes(gzip.compress(events.encode()))
    table(x, y).to_csv(path := folder / f"{stem}_physio.tsv.gz", sep="\t", header=False, index=False)
    return path


@pytest.mark.parametrize("origin", [["bottom", "left"], ["left", "bottom"]])
def test_the_words_of_a_bids_origin_in_either_order(tmp_path, origin):
    samples = read_gaze(write_bids(tmp_path, origin, V.x, 1080 - V.y)).samples
    np.testing.assert_allclose(samples[["x", "y"]].T, [V.x, V.y])


@pytest.mark.parametrize("durations", [(72, 300, 400), (0.072, 0.3, 0.4)])
def test_bids_durations_without_a_unit(tmp_path, durations):
    events = "0\t{}\tfixation\n100\t{}\tsaccade\n400\t{}\tfixation\n".format(*durations)
    fixations = read_gaze(write_bids(tmp_path, ["top", "left"], V.x, V.y, events)).fixations
    assert fixations["duration_ms"].tolist() == [72, 400]


# Files that are not read


@pytest.mark.parametrize(
    ("name", "start", "words"),
    [
        ("a.mat", b"MATLAB 5.0 MAT-file\0\xff", "MATLAB"),
        ("a.idf", b"\1\0\0\0\x81\x90", "IDF Converter"),
        ("a.pkl", b"\x80\x04\x95", "pickle"),
        ("a.xdf", b"XDF:\1\x3a", "XDF"),
        ("a.edf", b"0       X X X X", "EEG"),
        ("a.txt", "*** Header Start ***".encode("utf-16"), "E-Prime"),
        ("a.png", b"\x89PNG\r\n", "picture"),
        ("a.json", b'{"a": 1}', "JSON"),
        ("a.bin", bytes(range(250, -1, -1)), "binary file"),
        ("a.hdf5", b"\x89HDF\r\n\x1a\n", "HDF5 file is cut short"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_for_what_it_is(tmp_path, name, start, words):
    (tmp_path / name).write_bytes(start)
    with pytest.raises(GazemixError, match=words) as refusal:
        read_gaze(tmp_path / name)
    assert "UTF-8" not in str(refusal.value)


def test_fractions_in_a_table_of_ones_own_are_noted():
    recording = read_gaze(table(*fractions(V.x, V.y)), screen=SCREEN)
    assert "fractions of the screen" in recording.notes[0]
    np.testing.assert_allclose(recording.samples["x"], V.x)


@pytest.mark.parametrize(
    ("header", "words"),
    [
        ("pupil_timestamp,eye_id,confidence,norm_pos_x,norm_pos_y", "Pupil Core's eye cameras holds no gaze"),
        ("Recording,Participant,TOI,Interval,Duration", "Pro Lab's metrics holds no gaze"),
        ("Time,Type,Trial,L Raw X [px],L Raw Y [px]", "SMI samples holds no gaze.*POR"),
    ],
)
def test_a_table_without_gaze_is_named_for_what_it_is(tmp_path, header, words):
    (tmp_path / "a.csv").write_text(f"{header}\n1,0,1,0,1\n")
    with pytest.raises(GazemixError, match=words):
        read_gaze(tmp_path / "a.csv")


def test_rows_that_lack_their_last_empty_cells(tmp_path, monkeypatch):
    export = EXPORTS["SMI samples"]
    clean = read_gaze(path := export.write(tmp_path))
    path.write_text(export.text().replace("R POR Y [px]", "R POR Y [px]\tFrame\tStimulus"))
    monkeypatch.setattr(files, "_FIRST_PIECE_BYTES", 1000)
    pd.testing.assert_frame_equal(read_gaze(path).samples, clean.samples)
