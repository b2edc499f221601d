import inspect
import re
import sys
from types import ModuleType

import numpy as np
import pytest

from gazemix.protocols.records import Decision, Ended, Exposure, Rig, Transfer, ViewingTrial
from gazemix.protocols.samples import read_samples
from support import fake_eyelink, needs
from support.lab import raiser


def edfs(lab, participant="p1"):
    return sorted(path.name for path in (lab.folder / "data" / participant).glob("*.EDF"))


def test_the_fake_has_only_what_pylink_has():
    needs.package("pylink")
    import pylink  # Only read: no tracker is made.

    assert {name: getattr(pylink, name) for name in fake_eyelink.CONSTANTS} == fake_eyelink.CONSTANTS
    assert all(
        hasattr(pylink, name) for name in vars(fake_eyelink.Host(None, None).module()) if name[0] != "_"
    )
    twins = {
        fake_eyelink.EyeLink: pylink.EyeLink,
        fake_eyelink.Sample: pylink.Sample,
        fake_eyelink.SampleData: pylink.tracker.SampleData,
    }
    for fake, real in twins.items():
        for name in (name for name in vars(fake) if name[0] != "_"):
            method = getattr(real, name)
            if inspect.isfunction(method):
                theirs = list(inspect.signature(method).parameters)[1:]
            else:  # A compiled method states its signature in its docstring.
                theirs = re.findall(r"[A-Za-z_]+", re.match(rf"{name}\((.*)\)", method.__doc__)[1])
            assert list(inspect.signature(getattr(fake, name)).parameters)[1:] == theirs, name


@pytest.mark.parametrize("ending", ["escape", KeyboardInterrupt, ZeroDivisionError])
def test_any_ending_in_mid_exposure_closes_and_fetches_the_recording(lab, ending):
    lab.configure("viewing", exposure_s=4)
    lab.during_trial(2, lab.escape if ending == "escape" else raiser(ending), after_s=3)
    if ending is ZeroDivisionError:
        with pytest.raises(ZeroDivisionError):
            lab.run("viewing")
    else:
        assert "The same command resumes" in lab.run("viewing").out
    session = lab.session("viewing")
    assert not lab.host.recording and lab.host.open_name is None
    assert edfs(lab) == list(lab.host.files)
    assert [(each.type, each.trial) for each in session.select(Exposure)][-1] == ("interrupted", 2)
    assert session.records[-1].reason == ("failed" if ending is ZeroDivisionError else "stopped")
    (first,) = session.select(ViewingTrial)
    assert read_samples(session.path.with_name(first.gaze_file))["t_ms"][-1] > first.offset_ms + 3000

    assert lab.run("viewing").status == 0
    trials = lab.session("viewing").select(ViewingTrial)
    assert [(t.trial, t.already_seen, t.gaze_file[:6]) for t in trials] == [
        (1, False, "gaze-1"),
        (2, True, "gaze-2"),
    ]


@pytest.mark.parametrize("fault", ["raises", "half", "half, and says so"])
def test_a_failed_transfer_keeps_the_session_and_is_retried(lab, fault):
    lab.host.transfer = fault
    outcome = lab.run("viewing")
    assert outcome.status == 1 and "gazemix fetch" in outcome.err
    assert len(lab.session("viewing").select(ViewingTrial)) == 2 and not edfs(lab)
    assert "gaze file not fetched" in lab.command("status").out
    assert lab.command("fetch").status == 1

    lab.host.transfer = "whole"
    assert lab.command("fetch").status == 0
    session = lab.session("viewing")
    assert [each.problem is None for each in session.select(Transfer)] == [False, False, True]
    assert [path.name for path in session.path.parent.glob("*.EDF*")] == list(lab.host.files)
    assert session.records[-1].reason == "completed"
    assert "not fetched" not in lab.command("status").out


def test_host_names_are_legal_and_distinct_and_ids_stay_as_typed(lab):
    lab.configure("viewing", exposure_s=0.1)
    for _ in range(2):
        lab.during_trial(1, lab.escape)
        lab.run("viewing", "007")
    ids = ["007", "participant_001", "participant_002", "Zoé"]
    for participant in ids:
        assert lab.run("viewing", participant).status == 0
    sessions = [lab.session("viewing", participant) for participant in ids]
    assert [session.participant for session in sessions] == ids
    names = [rig.tracker_file for session in sessions for rig in session.select(Rig)]
    assert len(set(names)) == 6 and set(names) == set(lab.host.files)  # The fake refuses an illegal name.
    assert len(edfs(lab, "007")) == 3


def test_data_viewer_gets_its_messages_in_order(lab):
    lab.run("viewing")
    trial = lab.session("viewing").select(ViewingTrial)[0]
    assert "screen_pixel_coords = 0 0 1919 1079" in lab.host.commands
    ((_, lines),) = lab.host.files.items()
    text = "\n".join(message for _, message in lines)
    place = trial.placement
    assert re.search(
        rf"DISPLAY_COORDS 0 0 1919 1079\n.*?TRIALID 1\n\d+ picture_onset\n"
        rf"\d+ !V IMGLOAD CENTER \.\./\.\./images/{trial.picture}\.png 959 540 {place.width_px} {place.height_px}\n"
        rf"\d+ picture_offset\n.*?!V TRIAL_VAR picture {trial.picture}\n.*?TRIAL_RESULT 0\nTRIALID 2",
        text,
        re.DOTALL,
    )
    sent_ms, onset = next(line for line in lines if "picture_onset" in line[1])
    assert sent_ms - int(onset.split()[0]) == pytest.approx(trial.onset_ms, abs=1)


def test_accents_reach_the_log_but_not_the_tracker(lab):
    (lab.folder / "images/saloon-white.png").rename(lab.folder / "images/Citroën.png")
    file = lab.folder / "study.toml"
    text = file.read_text("utf-8").replace("saloon-white", "Citroën").replace('"quality"', '"qualité"')
    file.write_text(
        text.replace("questions.quality", 'questions."qualité"').replace("quality =", '"qualité" ='), "utf-8"
    )
    assert lab.run("viewing", "Zoé").status == 0  # The fake refuses a long or non-ASCII message.
    session = lab.session("viewing", "Zoé")
    assert ("Citroën", "qualité") in [
        (trial.picture, trial.question) for trial in session.select(ViewingTrial)
    ]
    assert "!V TRIAL_VAR question qualite" in lab.host.messages()
    backdrop = [message for message in lab.host.messages() if "IMGLOAD" in message][-1].split()[4]
    assert (session.path.parent / backdrop).read_bytes() == (lab.folder / "images/Citroën.png").read_bytes()


@pytest.mark.parametrize("fault", ["down", "silent", "aborted"])
def test_a_tracker_that_stops_answering_halts_the_run(lab, fault):
    lab.configure("viewing", exposure_s=3)
    lab.during_trial(2, lambda: setattr(lab.host, "link", fault), after_s=0.2)
    outcome = lab.run("viewing")
    assert outcome.status == 1 and "The eye tracker" in outcome.err
    session = lab.session("viewing")
    assert len(session.select(ViewingTrial)) == 1 and session.select(Ended)[-1].reason == "failed"
    lab.host.link = "up"
    assert lab.run("viewing").status == 0
    assert len(edfs(lab)) == 2  # The resumed run fetches what the broken one could not.


def test_a_host_that_is_slow_to_begin_the_drift_check_is_asked_again(lab):
    lab.host.drift_errors = [fake_eyelink.SLOW_HOST] * 3
    assert lab.run("viewing").status == 0
    assert not lab.host.drift_errors and not lab.session("viewing").select(Decision)

    lab.host.drift_errors = [fake_eyelink.SLOW_HOST] * 99
    assert "did not begin its drift check" in lab.run("viewing", "p2").err


def test_ctrl_c_at_the_drift_check_stops_in_order(lab):
    lab.host.drift_errors = [None, fake_eyelink.CTRL_C]
    assert "The same command resumes" in lab.run("viewing").out
    assert lab.session("viewing").select(Ended)[-1].detail == "Ctrl-C" and len(edfs(lab)) == 1


def test_a_cable_pulled_between_trials_is_not_taken_for_an_accepted_drift_check(lab):
    lab.when(lambda scene: "7" in scene.keys, lambda: setattr(lab.host, "link", "down"))
    assert "The eye tracker is not connected" in lab.run("viewing").err
    assert len(lab.session("viewing").select(ViewingTrial)) == 1


def test_a_missing_tracker_stops_the_run_before_anything_is_written(lab):
    lab.host.link = "down"
    outcome = lab.run("viewing")
    assert outcome.status == 1 and "No EyeLink answers" in outcome.err
    assert not list(lab.folder.rglob("*.jsonl"))


def test_without_an_address_nothing_is_dialled(lab):
    lab.unplug()
    for options in ([], ["--pilot"]):
        assert "[tracker] address" in lab.run("viewing", "p1", *options).err
    assert lab.host.connections == 0
    assert "--mouse is for pilots only" in lab.run("viewing", "p1", "--mouse").err


def test_the_unrelated_pylink_is_named(lab, monkeypatch):
    monkeypatch.setitem(sys.modules, "pylink", ModuleType("pylink"))
    for outcome in (lab.run("viewing"), lab.command("check")):
        assert outcome.status == 1 and "sr-research-pylink" in outcome.out + outcome.err
    assert not list(lab.folder.rglob("*.jsonl"))


def test_both_eyes_at_2000_hz_keep_their_half_milliseconds(lab):
    lab.host.rate_hz, lab.host.eyes = 2000, "LR"
    lab.configure("viewing", exposure_s=0.2)
    lab.run("viewing")
    session = lab.session("viewing")
    trial, samples = (
        session.select(ViewingTrial)[0],
        read_samples(next(session.path.parent.glob("gaze-*.csv"))),
    )
    during = samples[(samples["t_ms"] >= trial.onset_ms) & (samples["t_ms"] < trial.offset_ms)]
    for eye in "LR":
        assert set(np.diff(during["t_ms"][during["eye"] == eye])) == {0.5}


def test_samples_that_the_link_dropped_count_as_lost(lab):
    lab.configure("viewing", exposure_s=5)
    lab.during_trial(1, lambda: lab.window.stall(3), after_s=1)  # The queue holds 2 s.
    lab.run("viewing")
    assert lab.session("viewing").select(ViewingTrial)[0].loss == pytest.approx(0.2, abs=0.01)


def test_a_real_recording_copied_by_hand_is_taken_only_if_it_holds_every_trial(lab):
    """A real EDF has the signature and the plain-text messages on which the check relies."""
    real = needs.reference_data("eyelink/eyelinkio/test_raw.edf").read_bytes()
    lab.host.transfer = "raises"
    lab.run("viewing")
    assert "run `gazemix fetch`" in lab.run("viewing").err
    copy = lab.folder / "data/p1" / next(iter(lab.host.files))
    for trials, status in ((1, 1), (2, 0)):
        copy.write_bytes(real.replace(b"SYNCTIME", b"picture_offset", trials))
        assert lab.command("fetch").status == status


def test_the_first_days_test_tries_escape_at_the_drift_check(lab):
    lab.configure("tracker", drift_check_every=0)
    lab.host.drift_errors = [fake_eyelink.ESCAPE]
    assert re.search(r"^ok +Escape at the drift check", lab.command("acceptance").out, re.MULTILINE)
