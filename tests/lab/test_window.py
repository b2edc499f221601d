"""`gazemix run` as a process of its own, in a real PsychoPy window, with real key presses."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import ExifTags, Image

from gazemix.experiments.simulation.display import Reply
from gazemix.protocols.records import BubblesTrial, Calibration, Decision, Ended, ViewingTrial
from gazemix.protocols.samples import read_samples
from gazemix.protocols.study.loading import load_study
from gazemix.stimuli.masks import apply_mask, bubble_mask
from gazemix.stimuli.pictures import load_picture
from support import needs
from support.screen import logged, virtual_screen

PILOT = ("--participant", "p1", "--pilot", "--yes")
GREY = (128, 128, 128)


@pytest.fixture
def screen(lab):
    lab.configure("screen", width_px=640, height_px=360)
    with virtual_screen(640, 360) as screen:
        yield screen


def in_colour(pixels):
    """Texts and dots are grey, so colour is a picture."""
    return (pixels[..., 0] != pixels[..., 2]).any()


def untimed(session):
    return [t.model_dump(exclude={"rt_s", "duration_s", "late_s"}) for t in session.select(BubblesTrial)]


def test_bubbles_outlives_a_kill_and_is_analysed(lab, screen, monkeypatch):
    monkeypatch.setattr(
        "gazemix.protocols.records.FASTEST_DECISION_S", 0
    )  # The keys come faster than anyone's.
    prelude = "from gazemix.protocols import records; records.FASTEST_DECISION_S = 0"
    lab.unplug()
    lab.configure("bubbles", trials=52, dot_s=0.02, break_every=30, unmasked_trials=1)
    log = lab.folder / "data/pilot/p1/bubbles.jsonl"
    screen.start("run", "bubbles", lab.folder, *PILOT, prelude=prelude)
    screen.tap("space", "Left", until=lambda: len(logged(log, "trial")) >= 8)
    screen.kill()
    before = log.read_bytes()

    screen.start("run", "bubbles", lab.folder, *PILOT, prelude=prelude)
    status, output = screen.finish("space", "Left")
    assert status == 0 and "Resuming" in output and "Complete" in output
    assert log.read_bytes().startswith(before)

    lab.person.see = lambda scene, time_s: Reply("left", 1) if scene.panels else None
    lab.run("bubbles", "p1")
    assert untimed(lab.session("bubbles", "pilot/p1")) == untimed(lab.session("bubbles", "p1"))
    assert lab.command("analyze", "--data", "pilot", "--workers", 1).status == 0
    assert pd.read_csv(lab.folder / "results/bubbles.csv")["trials"].tolist() == [52]


def test_viewing_outlives_a_kill_and_the_pointer_lands_on_the_right_pixels(lab, screen):
    lab.unplug()
    lab.configure("viewing", exposure_s=2, dot_s=0.1, dot_timeout_s=60)
    log = lab.folder / "data/pilot/p1/viewing.jsonl"
    screen.start("run", "viewing", lab.folder, *PILOT, "--mouse")
    screen.tap("space", until=lambda: logged(log, "showing"))
    screen.tap(until=lambda: in_colour(screen.grab()))
    screen.xdotool("mousemove", 200, 100)
    screen.tap("6", until=lambda: logged(log, "trial"))
    screen.xdotool("mousemove", 320, 180)
    screen.tap("space", until=lambda: len(logged(log, "showing")) == 2)
    screen.kill()

    screen.start("run", "viewing", lab.folder, *PILOT, "--mouse")
    assert screen.finish("space", "KP_3")[0] == 0

    first, second = lab.session("viewing", "pilot/p1").select(ViewingTrial)
    assert [(t.rating, t.already_seen) for t in (first, second)] == [(6, False), (3, True)]
    assert read_samples(log.with_name(first.gaze_file))["t_ms"][-1] > first.offset_ms
    assert lab.command("analyze", "--workers", 1).status == 0
    assert pd.read_csv(lab.folder / "results/judgments.csv")["rating"].tolist()[0] == 6
    last = pd.read_csv(lab.folder / "results/gaze/fixations.csv").query("trial == 1").iloc[-1]
    assert first.placement.to_screen(last.x, last.y) == (200.5, 100.5)


def test_a_screenshot_equals_the_stimulus_rebuilt_from_the_log(lab):
    """The pictures are noise of odd size: one is partly transparent, the other a JPEG that lies on its side."""
    lab.unplug()
    rng, images = np.random.default_rng(0), lab.folder / "images"
    Image.fromarray(rng.integers(0, 256, (601, 801, 4), np.uint8)).save(images / "hatchback-sport.png")
    sideways = Image.Exif()
    sideways[ExifTags.Base.Orientation] = 6
    (images / "hatchback-standard.png").unlink()
    Image.fromarray(rng.integers(0, 256, (801, 601, 3), np.uint8)).save(
        images / "hatchback-standard.jpg", exif=sideways
    )
    lab.configure("screen", width_px=1700, height_px=700)
    width_deg = load_study(lab.folder).settings.screen.extent_deg(801)
    lab.configure("bubbles", size_deg=f"[{width_deg}, 40]", practice_trials=0, radius_deg=3, dot_s=0.02)
    lab.configure("bubbles.staircase", start=1)
    log = lab.folder / "data/pilot/p1/bubbles.jsonl"

    with virtual_screen(1700, 700) as screen:
        screen.start("run", "bubbles", lab.folder, *PILOT)
        screen.tap("space", until=lambda: in_colour(screen.grab()))
        shot = screen.grab()
        screen.tap("Right", until=lambda: logged(log, "trial"))
        status, output = screen.finish("ctrl+c")
    session = lab.session("bubbles", "pilot/p1")
    assert status == 0 and "Stopped" in output and session.select(Ended)[-1].detail == "Ctrl-C"

    trial, pictures = session.select(BubblesTrial)[0], load_study(lab.folder).pictures
    ((x, y),) = trial.centres
    rows, columns = np.mgrid[:601, :801] + 0.5
    bubble = np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * trial.sigma_px**2))[..., None]
    rebuilt = np.full_like(shot, GREY)
    for name, place in zip(trial.pictures, trial.placements, strict=True):
        assert place.size == (801, 601)
        picture = load_picture(pictures[name], place.size, GREY)
        masked = apply_mask(picture, bubble_mask(trial.centres, place.size, trial.sigma_px), GREY)
        assert np.abs(masked - (128 + bubble * (picture - 128.0))).max() < 0.51
        rebuilt[place.top_px : place.top_px + 601, place.left_px : place.left_px + 801] = masked
    below_the_question = trial.placements[0].top_px
    assert np.array_equal(shot[below_the_question:], rebuilt[below_the_question:])


def test_the_trackers_own_screens_share_the_window_and_its_keys(lab, screen):
    needs.package("EyeLinkCoreGraphicsPsychoPy")
    lab.configure("viewing", exposure_s=0.3, dot_s=0.1)
    tests = str(Path(__file__).parents[1])
    prelude = f"import sys; sys.path.append({tests!r}); from support.tracked_window import install; install()"
    screen.start("run", "viewing", lab.folder, *PILOT, "--trials", 1, prelude=prelude)
    screen.tap("space", until=lambda: screen.grab()[56:64, 96:104].any())  # A light target on black.
    screen.xdotool("key", "--delay", 200, "Escape")  # This leaves the set-up, and must not stop the session.
    screen.tap("space", until=lambda: screen.grab()[56:64, 536:544].any())
    screen.xdotool("keydown", "Escape", "sleep", 1, "keyup", "Escape")  # At the drift check, and held long.
    screen.tap("s", until=lambda: logged(lab.folder / "data/pilot/p1/viewing.jsonl", "showing"))
    assert not screen.grab()[:, :100].any()
    status, output = screen.finish("space", "5")
    assert status == 0 and "Complete" in output
    session = lab.session("viewing", "pilot/p1")
    assert session.select(Calibration)[0].passed and session.select(ViewingTrial)[0].rating == 5
    assert session.select(Decision) == [Decision(trial=1, failed="drift check", choice="skip")]
    assert len(list(session.path.parent.glob("*.EDF"))) == 1
