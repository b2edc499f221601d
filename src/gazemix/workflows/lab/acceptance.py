"""A lab's first day: one real viewing session on a test card, with the right result known beforehand."""

from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from gazemix.experiments.devices.adapters import find_adapter
from gazemix.experiments.devices.display import Label, Panel, Scene, footer
from gazemix.experiments.devices.tracking import HostedTracker
from gazemix.experiments.devices.window import open_window
from gazemix.experiments.tasks.stage import Stage, Stopped
from gazemix.protocols import quality
from gazemix.protocols.design import task_section
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.log import Session, read_session, saving
from gazemix.protocols.records import Calibration, Decision, Rig, Triggers, ViewingTrial
from gazemix.protocols.samples import read_samples
from gazemix.protocols.study.model import Settings, Study
from gazemix.protocols.study.pages import SessionPages
from gazemix.protocols.study.viewing import View, Viewing
from gazemix.protocols.summary import summarise
from gazemix.stimuli.pictures import GREY
from gazemix.workflows.lab.check import Finding
from gazemix.workflows.lab.enrolment import Request
from gazemix.workflows.lab.run import run_session

# As shares of the card. No mirror image or turn of them matches, so swapped axes cannot pass.
MARKS = ((0.12, 0.15), (0.75, 0.25), (0.9, 0.85), (0.3, 0.7))
_EXPOSURE_S = 10.0
_RULER_CM = 10
_LEAST_DWELL_MS, _SEARCH_DEG = 400, 3.0
_MOST_LOSS = 0.15
_MOST_APART_MS = 10.0


def accept_rig(study: Study, *, mouse: bool) -> Iterator[Finding]:
    """Show a square to measure, run the test card, and judge the log. It is kept in `data/_acceptance/`."""
    task_section(study, "viewing")
    try:
        _show_square(study.settings)
    except Stopped:
        raise GazemixError("Stopped. Nothing was tested.") from None
    request = Request("viewing", "rig", pilot=True, yes=True, mouse=mouse)
    outcome = run_session(_card_study(study, mouse), request)
    assert outcome is not None  # The test card asks for no consent.
    _, log = outcome
    session = read_session(log)
    (rig,) = session.select(Rig)
    yield from (Finding("problem", fault) for fault in rig.warnings)
    if not rig.warnings:
        yield Finding("ok", f"The window has the study's size, and refreshes at {rig.refresh_hz:.2f} Hz.")
    if not (trials := session.select(ViewingTrial)):
        yield Finding("problem", "The session was stopped before the test card had been shown.")
        return
    yield _verdict(
        not trials[0].dropped_frames,
        f"An exposure of {_EXPOSURE_S:g} s lasted {trials[0].duration_s:.3f} s. "
        f"Dropped frames: {trials[0].dropped_frames}.",
    )
    yield from _marks(session, trials[0], study.settings.tracker.max_error_deg)
    if rig.trigger_port:
        codes = ", ".join(str(each.code) for batch in session.select(Triggers) for each in batch.sent)
        yield Finding("ok", f"These codes went to {rig.trigger_port}: {codes}. See that the EEG has them.")
    if mouse:
        yield Finding("not checked", "The tracker: the mouse stood in for it.")
        return
    calibration, summary = session.select(Calibration)[-1], summarise(session.records)
    errors = ", ".join(
        "no gaze" if each is None else f"{each.offset_deg:.2f}" for each in calibration.targets
    )
    yield _verdict(calibration.passed, f"Validation errors in degrees: {errors}.")
    yield _verdict((summary.loss or 0) <= _MOST_LOSS, f"Gaze loss: {100 * (summary.loss or 0):.1f} %.")
    yield _sampling(session, trials[0], study.settings.tracker.sample_rate_hz)
    if rig.tracker_file is None:
        return
    if any(decision.failed == "drift check" for decision in session.select(Decision)):
        yield Finding("ok", "Escape at the drift check led to the operator's choices.")
    else:
        yield Finding("not checked", "Escape at the drift check: it was not pressed.")
    state = "was not fetched" if summary.unfetched else "was fetched. Open it in the maker's viewer"
    yield _verdict(not summary.unfetched, f"{log.parent / rig.tracker_file} {state}.")


def _verdict(good: bool, text: str) -> Finding:
    return Finding("ok" if good else "problem", text)


def _sampling(session: Session, trial: ViewingTrial, wanted_hz: int | None) -> Finding:
    """Count the card's samples against the screen's clock, which shows a tracker's clock that runs wrong."""
    samples = read_samples(session.path.parent / trial.gaze_file)
    times = np.unique(quality.between(samples, trial.onset_ms, trial.offset_ms)["t_ms"])
    lasted_s = trial.duration_s or _EXPOSURE_S
    rate_hz, apart_ms = len(times) / lasted_s, trial.offset_ms - trial.onset_ms - 1000 * lasted_s
    return _verdict(
        abs(rate_hz / (wanted_hz or rate_hz or 1) - 1) <= 0.05 and abs(apart_ms) <= _MOST_APART_MS,
        f"{rate_hz:.0f} samples came each second. Over the card, the tracker's clock and the screen's came "
        f"{abs(apart_ms):.1f} ms apart.",
    )


def _card_study(study: Study, mouse: bool) -> Study:
    """Return the lab's study with a test card as its one picture."""
    settings, task = study.settings, study.settings.viewing
    assert task is not None
    folder = study.own(study.data / "_acceptance") / datetime.now().strftime("%Y-%m-%d-%H%M%S")
    with saving(folder):
        folder.mkdir(parents=True, exist_ok=True)
        _draw_card(folder / "card.png")
    viewing = Viewing(
        size_deg=task.size_deg,
        background=task.background,
        exposure_s=_EXPOSURE_S,
        groups={"A": (View(picture="card"),)},
    )
    instruction = "Look at the rings 1, 2, 3 and 4 in turn, for two seconds each."
    if not mouse and issubclass(find_adapter(settings.tracker.kind), HostedTracker):
        instruction += "\n\nOperator: at the next dot, which is the drift check, press Escape and then S."
    words = settings.words.model_copy(update={"before_free": instruction})
    tracker = settings.tracker.model_copy(update={"drift_check_every": 1})
    return Study(
        folder,
        settings.model_copy(
            update={"viewing": viewing, "pages": SessionPages(), "words": words, "tracker": tracker}
        ),
        {"card": folder / "card.png"},
    )


def _draw_card(path: Path) -> None:
    card = Image.new("RGB", (1200, 900), GREY)
    draw = ImageDraw.Draw(card)
    for number, (across, down) in enumerate(MARKS, start=1):
        centre = (across * card.width, down * card.height)
        draw.circle(centre, 22, "white", "black", 3)
        draw.text(centre, str(number), "black", anchor="mm", font_size=26)
    card.save(path)


def _show_square(settings: Settings) -> None:
    side = round(_RULER_CM * settings.screen.width_px / settings.screen.width_cm)
    square = Panel(settings.screen.place((side, side)), lambda: np.full((side, side, 3), 255, np.uint8))
    labels = (
        Label(f"Measure the square. It must be {_RULER_CM} cm wide and high.", y=0.1, height=0.15),
        footer(settings.words.go_on),
    )
    with open_window(settings, GREY) as window:
        Stage(window, settings, GREY).present(Scene(GREY, (square,), labels, keys=(settings.keys.go_on,)))


def _marks(session: Session, trial: ViewingTrial, limit_deg: float) -> Iterator[Finding]:
    """Tell whether gaze rested on each mark, in the right order."""
    place = trial.placement
    samples = quality.between(
        read_samples(session.path.parent / trial.gaze_file), trial.onset_ms, trial.offset_ms
    )
    times, x, y = quality.merge_eyes(samples)
    previous_ms = trial.onset_ms
    for number, (across, down) in enumerate(MARKS, start=1):
        target = place.to_screen(across * place.width_px, down * place.height_px)
        near = times[place.to_degrees(np.hypot(x - target[0], y - target[1])) <= _SEARCH_DEG]
        fixing = quality.fixing(samples[np.isin(samples["t_ms"], near)], target, place.ppd)
        if fixing is None or len(near) / len(times) * _EXPOSURE_S * 1000 < _LEAST_DWELL_MS:
            yield Finding("problem", f"Gaze never rested near ring {number}.")
        elif (moment_ms := float(np.median(near))) < previous_ms:
            yield Finding("problem", f"Gaze reached ring {number} out of turn.")
        else:
            previous_ms = moment_ms
            yield _verdict(
                fixing.offset_deg <= limit_deg, f"Gaze rested {fixing.offset_deg:.2f} deg from ring {number}."
            )
