"""Which trial a message belongs to, and when its picture was up, for `import` and for `fit` alike."""

import numpy as np
import pytest

from gazemix import GazemixError, read_fixations
from support.formats import (
    EXPORTS,
    FOUR,
    SCREEN,
    Export,
    data_viewer_samples,
    e_prime,
    own_table,
    write_iohub,
)
from support.recordings import block, scanpath, write_asc


def recorded(number, *said, before=(), after=()):
    """A block of 1.6 s on four places. `said` are its messages, by their times from its start."""
    start = 5000 * number
    planted = scanpath(FOUR, 125, stay_ms=360, start_ms=start)
    early, late = (
        "".join(f"MSG\t{t} {text}\n" for text in texts)
        for t, texts in ((start - 60, before), (start + 1700, after))
    )
    return early + block(planted, "R", [(start + t, text) for t, text in said]) + late


def two_trials(lab, *said):
    trials = (
        recorded(n, *said, before=[f"TRIALID {n}", f"!V IMGLOAD CENTER {p}.png 960 540"])
        for n, p in enumerate("ab", 1)
    )
    return write_asc(lab.raw / "p1.asc", *trials)


def windows(lab):
    return [(trial.picture, trial.onset_ms, trial.offset_ms) for trial in lab.trials()]


def for_fit(lab, file, **options):
    return read_fixations(file, lab.pictures, 38, first="keep", insist=True, **options).table


def test_e_primes_onset_messages_bound_the_exposure(lab, caplog):
    file = two_trials(lab, (400, "0 scenePicture_Onset"), (1200, "0 Question_Onset"))
    assert "Exposures last 0.8 s" in lab.bring_in()
    assert windows(lab) == [("a", 5400, 6200), ("b", 10_400, 11_200)]
    assert for_fit(lab, file).groupby("image").size().tolist() == [2, 2]
    assert "Exposures last 0.8 s, from 'scenePicture_Onset' to 'Question_Onset'" in caplog.text


def test_messages_that_may_mark_the_picture_are_listed(lab):
    file = two_trials(lab, (400, "Target1_Onset"), (1200, "Probe_Onset"), (900, "sound_onset"))
    listed = "'Target1_Onset' at 0.4 s, 'Probe_Onset' at 1.2 s. Name"
    assert listed in lab.bring_in(status=1)
    assert "'Probe_Onset' at 1.2 s" in lab.bring_in("--start", "Target1_Onset", status=1)
    lab.bring_in("--start", "Target1_Onset", "--end", "Probe_Onset")
    assert windows(lab)[0] == ("a", 5400, 6200)
    with pytest.raises(GazemixError, match=listed):
        for_fit(lab, file)
    assert len(for_fit(lab, file, start="Target1_Onset", exposure_s=0.3)) == 2
    assert len(for_fit(lab, file, start="trial-start", end="trial-end")) == 8


def variables(number):
    return [f"var picture {'aba'[number - 1]}.png", f"var condition c{number}"]


MARKS = (5, "start_trial"), (1550, "stop_trial")
STYLES = {
    "in the block, before the mark": lambda n: recorded(n, *((2, text) for text in variables(n)), *MARKS),
    "before the block": lambda n: recorded(n, *MARKS, before=variables(n)),
    "after the block": lambda n: recorded(n, *MARKS, after=variables(n)),
    "within the trial": lambda n: recorded(n, *MARKS, *((1500, text) for text in variables(n))),
    "before blocks without marks": lambda n: recorded(n, before=variables(n)),
}


@pytest.mark.parametrize("style", STYLES)
def test_each_trial_gets_its_own_variables(lab, style):
    write_asc(lab.raw / "x.asc", "MSG\t9 var subject_nr p1\n", *map(STYLES[style], (1, 2, 3)))
    lab.bring_in()
    assert [(trial.picture, trial.question) for trial in lab.trials()] == [
        ("a", "c1"),
        ("b", "c2"),
        ("a", "c3"),
    ]


def test_variables_on_both_sides_of_every_trial_need_the_users_word(lab):
    write_asc(
        lab.raw / "p1.asc",
        *map(STYLES["before the block"], (1, 2)),
        *(f"MSG\t14940 {v}\n" for v in variables(3)),
    )
    assert "--variables before or --variables after" in lab.bring_in(status=1)
    lab.bring_in("--variables", "after")
    assert [trial.question for trial in lab.trials()] == ["c1", "c2"]
    lab.bring_in("--variables", "before", "--replace")
    assert [trial.question for trial in lab.trials()] == ["c2", "c3"]


def test_a_trial_whose_messages_the_tracker_lost_is_left_out(lab):
    after = (["!V TRIAL_VAR condition search"], ["ERROR MESSAGES LOST 2"])
    trials = (
        recorded(n, (0, "!V IMGLOAD FILL a.png"), before=[f"TRIALID {n}"], after=after[n - 1]) for n in (1, 2)
    )
    write_asc(lab.raw / "p1.asc", *trials)
    assert "1 x the tracker lost 2 of its messages" in lab.bring_in()
    assert [trial.question for trial in lab.trials()] == ["search"]
    lab.bring_in("--keep-incomplete", "--replace")
    assert len(lab.trials()) == 2


def test_one_long_trial_is_parted_at_each_start(lab):
    def columns(v):
        said = np.select([v.t == 0, v.t == 1200], [f"image_onset {v.picture}", "image_offset"], ".")
        return data_viewer_samples(v) | {"TRIAL_INDEX": 1, "SAMPLE_MESSAGE": said}

    Export("r.txt", columns).write(lab.raw)
    lab.bring_in("--start", "image_onset", "--screen", *SCREEN)
    assert windows(lab) == [("a", 1000, 2200), ("b", 4000, 5200)]


def test_a_column_of_events_or_of_pictures_marks_the_trials(lab):
    Export("p1.csv", lambda v: own_table(v) | {"Event": np.where(v.t == 0, v.picture[0], "")}).write(lab.raw)
    lab.bring_in("--picture", "Event", "--screen", *SCREEN)
    assert windows(lab) == [("a", 1000, 2583.33), ("b", 4000, 5583.33)]


def test_a_column_that_says_what_is_on_show_times_the_picture(lab):
    def columns(v):
        return e_prime(v) | {
            "TrialId": 1 + v.number % 2,
            "CurrentObject": np.array(["Cross", "Target", "Target", "Probe"])[v.which],
        }

    Export("p1.gazedata", columns).write(lab.raw, trials=3)
    assert "'CurrentObject=Target' at 0.4 s" in lab.bring_in("--screen", *SCREEN, status=1)
    lab.bring_in("--picture", "Picture", "--start", "Target", "--screen", *SCREEN)
    assert windows(lab) == [("a", 1400, 2200), ("b", 4400, 5200), ("a", 7400, 8200)]


def test_a_picture_column_that_is_blank_around_the_picture(lab):
    Export("p1.gazedata", lambda v: e_prime(v) | {"Picture": np.where(v.which == 1, v.picture, "")}).write(
        lab.raw
    )
    lab.bring_in("--screen", *SCREEN)
    assert windows(lab) == [("a", 1400, 1800), ("b", 4400, 4800)]


def test_fixations_without_start_times_keep_their_order_and_get_no_time_course(lab, gazemix):
    def columns(v):
        own = EXPORTS["Data Viewer fixations"].columns(v)
        return {name: each for name, each in own.items() if name != "CURRENT_FIX_START"}

    Export("r.xls", columns).write(lab.raw)
    assert "no start times" in lab.bring_in("--screen", *SCREEN)
    fixations = lab.gaze().fixations
    assert fixations[["x", "y"]].to_numpy().tolist() == (FOUR - (560, 240)).tolist() * 2
    assert (fixations["index"].tolist(), set(fixations["duration_ms"])) == ([0, 1, 2, 3] * 2, {400})
    assert fixations["onset_ms"].isna().all()
    assert gazemix("analyze", lab.study).status == 0
    assert not (lab.study / "results/gaze/time-course.csv").exists()
    assert "leave out --exposure-s" in lab.bring_in("--exposure-s", 1, "--replace", status=1)


@pytest.mark.parametrize("name", [*(name for name, each in EXPORTS.items() if each.fixations), "ioHub"])
def test_fit_reads_each_format_that_holds_fixations(lab, name):
    export = EXPORTS.get(name)
    file = export.write(lab.raw) if export else write_iohub(lab.raw / "p1.hdf5")
    if export and not export.pictures:  # A file that names no picture can only be of the one that there is.
        for other in ("b.png", "Citroën.png"):
            (lab.pictures / other).unlink()
    table = for_fit(lab, file, screen=SCREEN, layout="fill")
    on_screen = table[["x", "y"]].to_numpy() * (1920 / 800, 1080 / 600)
    np.testing.assert_allclose(on_screen, np.tile(FOUR, (2, 1)), atol=1.5)
    assert "".join(table["image"]) == ("a" * 8 if export and not export.pictures else "aaaabbbb")
    assert set(table["participant"]) == {"p1"}
