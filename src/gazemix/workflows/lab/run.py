"""Run a person through a task, in a real window."""

from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path

from gazemix.experiments.devices.edf import edf_name, fetched_afterwards, viewer_path
from gazemix.experiments.devices.eyelink import EyeLink, connect
from gazemix.experiments.devices.mouse import MouseTracker
from gazemix.experiments.devices.tracking import Recorder, Tracker
from gazemix.experiments.devices.window import open_window, require_psychopy
from gazemix.experiments.tasks.bubbles_task import run_bubbles
from gazemix.experiments.tasks.session import SessionState, logged_ending, software
from gazemix.experiments.tasks.stage import Stage, Stopped
from gazemix.experiments.tasks.viewing_task import run_viewing
from gazemix.protocols.design import task_section
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.locks import locked
from gazemix.protocols.log import continued
from gazemix.protocols.progress import notify
from gazemix.protocols.records import Ended, Resumed, Rig, timestamp
from gazemix.protocols.register import pool_folder
from gazemix.protocols.roster import participant_id
from gazemix.protocols.samples import SampleWriter
from gazemix.protocols.study.model import Study
from gazemix.workflows.lab.enrolment import Request, enrol
from gazemix.workflows.lab.session_setup import background, new_stage, next_gaze_file

_FAREWELL_S = 5.0


def run_session(study: Study, request: Request) -> tuple[Ended, Path]:
    """Run or resume a session. Return how it ended, and its log."""
    request = replace(request, participant=participant_id(request.participant))
    task = request.task
    _check_options(request)
    task_section(study, task)
    require_psychopy()
    with ExitStack() as stack:
        stack.enter_context(locked(pool_folder(study, request.pool), "participant", request.participant))
        eyelink = None
        if task == "viewing" and not request.mouse:
            stack.enter_context(locked(study.data, "eye", "tracker"))
            eyelink = stack.enter_context(connect(study.settings))
        enrolment = enrol(study, request)
        settings = enrolment.settings
        window = stack.enter_context(open_window(settings, background(settings, task)))
        _judge_screen(
            window.faults, request, tracked=eyelink is not None and window.size_px != settings.screen.size
        )
        if eyelink:
            stack.enter_context(eyelink.drawing_in(window))
        state, path = enrolment.begin()
        state = replace(state, sink=stack.enter_context(continued(path, task)))
        if enrolment.resumed:
            state.write(Resumed(time=timestamp()))
        stage = new_stage(window, settings, task)
        rig = Rig(
            window_px=window.size_px,
            refresh_hz=window.refresh_hz,
            software=software(),
            warnings=window.faults,
        )
        with logged_ending(state):
            if task == "bubbles":
                state.write(rig)
                run_bubbles(state, stage)
            elif eyelink is None:
                state.write(rig.model_copy(update={"tracker": MouseTracker.name}))
                _view(study, state, stage, MouseTracker(window), path.parent)
            else:
                _view_tracked(study, state, stage, eyelink, path.parent, rig, request.participant)
        ended = state.select(Ended)[-1]
        if ended.reason == "completed":
            with suppress(Stopped, KeyboardInterrupt):
                stage.say(settings.words.end, _FAREWELL_S)
    return ended, path


def _check_options(request: Request) -> None:
    for option in ("trials", "group", "mouse"):
        if getattr(request, option) not in (None, False) and not request.pilot:
            raise GazemixError(f"--{option} is for pilots only. Add --pilot, or leave it out.")
    for option in ("mouse", "allow_seen") if request.task == "bubbles" else ():
        if getattr(request, option):
            raise GazemixError(
                f"--{option.replace('_', '-')} has no effect in the Bubbles task. Leave it out."
            )
    if request.trials is not None and request.trials < 1:
        raise GazemixError("--trials: give a number of 1 or more.")


def _judge_screen(faults: tuple[str, ...], request: Request, *, tracked: bool) -> None:
    if faults and not request.pilot:
        raise GazemixError(
            "\n".join([*faults, "Nothing was run. A rehearsal with --pilot accepts any screen."])
        )
    for fault in faults:
        notify(f"The pilot goes on, but a real session would not: {fault}")
    if tracked:
        notify("Warning: the tracker's targets are misplaced on this screen, so its gaze will be wrong.")


def _view_tracked(
    study: Study,
    state: SessionState,
    stage: Stage,
    eyelink: EyeLink,
    folder: Path,
    rig: Rig,
    participant: str,
) -> None:
    name = edf_name(participant)
    eyelink.open_file(name, participant)
    with fetched_afterwards(eyelink, state, folder):
        state.write(rig.model_copy(update={"tracker": eyelink.name, "edf": name}))
        _view(study, state, stage, eyelink, folder)


def _view(study: Study, state: SessionState, stage: Stage, tracker: Tracker, folder: Path) -> None:
    def path_of(picture: str) -> str:
        return (
            viewer_path(state.pictures[picture], folder, study.own(study.data / "_pictures"))
            if tracker.tracks_eyes
            else ""
        )

    with closing(SampleWriter(next_gaze_file(folder))) as writer:
        run_viewing(state, stage, Recorder(tracker, stage.display, writer), path_of)
