"""Run a person through a task, in a real window."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path

from gazemix.experiments.devices.adapters import connect
from gazemix.experiments.devices.mouse import MouseTracker
from gazemix.experiments.devices.tracking import NO_SAMPLES, HostedTracker, Recorder, Tracker, TrackerFile
from gazemix.experiments.devices.triggers import Port, TriggerSender, open_port
from gazemix.experiments.devices.window import Window, open_window, require_psychopy
from gazemix.experiments.monitoring.feed import Feed, Opening
from gazemix.experiments.tasks.bubbles_task import run_bubbles
from gazemix.experiments.tasks.pages import ask_consent
from gazemix.experiments.tasks.session import SessionState, logged_ending
from gazemix.experiments.tasks.stage import Stage, Stopped
from gazemix.experiments.tasks.viewing_task import run_viewing
from gazemix.protocols.design import task_section
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.limits import MAX_VISITS
from gazemix.protocols.locks import locked
from gazemix.protocols.log import continued
from gazemix.protocols.progress import notify
from gazemix.protocols.records import Ended, Resumed, Rig, timestamp
from gazemix.protocols.register import pool_folder
from gazemix.protocols.roster import participant_id
from gazemix.protocols.samples import Samples, SampleWriter
from gazemix.protocols.study.model import Settings, Study
from gazemix.protocols.summary import summarise
from gazemix.workflows.lab.enrolment import Request, enrol
from gazemix.workflows.lab.plugins import load_plugins, with_made_pictures
from gazemix.workflows.lab.session_setup import OUTLINES, background, new_stage, next_gaze_file

_FAREWELL_S = 5.0


def run_session(study: Study, request: Request) -> tuple[Ended, Path] | None:
    """Run or resume a session. Return how it ended and its log, or None if consent was declined."""
    request = replace(request, participant=participant_id(request.participant))
    task = request.task
    _check_options(request)
    task_section(study, task)
    require_psychopy()
    plugins = load_plugins(study.settings, request.plugin) if task == "viewing" else {}
    study = with_made_pictures(study, plugins) if plugins else study
    with ExitStack() as stack:
        stack.enter_context(locked(pool_folder(study, request.pool), "participant", request.participant))
        tracker = None
        if task == "viewing" and not request.mouse:
            stack.enter_context(locked(study.data, "eye", "tracker"))
            tracker = stack.enter_context(connect(study.settings))
        port, faults = _trigger_port(stack, study)
        faults += tracker.faults if tracker else ()
        _judge_rig(faults, request)
        enrolment = enrol(study, request, plugins)
        settings = enrolment.settings
        if tracker:
            tracker.settings = settings  # A resumed session keeps the screen with which it began.
        window = stack.enter_context(open_window(settings, background(settings, task)))
        _judge_rig(window.faults, request)
        if tracker and window.size_px != settings.screen.size:
            notify("Warning: the tracker's targets are misplaced on this screen, so its gaze will be wrong.")
        if isinstance(tracker, HostedTracker):
            stack.enter_context(tracker.drawing_in(window))
        elif request.mouse:
            tracker = MouseTracker(settings, window)
        stage, sender = new_stage(window, settings, task), None
        asking = bool(settings.pages.consent) and not enrolment.resumed
        if asking and not _consents(stage, settings):
            return None
        state, path = enrolment.begin(timestamp() if asking else None)
        state = replace(state, sink=stack.enter_context(continued(path, task)))
        if enrolment.resumed:
            state.write(Resumed(time=timestamp()))
        if port:
            sender = TriggerSender(port, state.sink)
            state = replace(state, sink=sender.write)
            stage.watchers.append(sender.watch)
        with logged_ending(state), ExitStack() as running:
            recorder = running.enter_context(_recorder(study, request, state, window, tracker, path.parent))
            if sender and recorder:
                sender.clock = recorder.tracker_ms
            state.write(
                Rig(
                    window_px=window.size_px,
                    refresh_hz=window.refresh_hz,
                    software=state.versions(),
                    tracker=tracker.name if tracker else None,
                    tracker_file=recorder.file.name if recorder else None,
                    trigger_port=settings.triggers.port if port else None,
                    warnings=(*window.faults, *faults),
                )
            )
            _open_views(stack, request, state, stage, window, recorder)
            if recorder:
                run_viewing(state, stage, recorder)
            else:
                run_bubbles(state, stage)
        ended = state.select(Ended)[-1]
        if ended.reason == "completed":
            with suppress(Stopped, KeyboardInterrupt):
                stage.say(settings.words.end, _FAREWELL_S)
    return ended, path


def _consents(stage: Stage, settings: Settings) -> bool:
    try:
        return ask_consent(stage, settings)
    except (Stopped, KeyboardInterrupt):
        return False


def _check_options(request: Request) -> None:
    for option in ("trials", "mouse"):
        if getattr(request, option) not in (None, False) and not request.pilot:
            raise GazemixError(f"--{option} is for pilots only. Add --pilot, or leave it out.")
    for option in ("mouse", "allow_seen", "plugin") if request.task == "bubbles" else ():
        if getattr(request, option):
            raise GazemixError(
                f"--{option.replace('_', '-')} has no effect in the Bubbles task. Leave it out."
            )
    if not 1 <= request.visit <= MAX_VISITS:
        raise GazemixError(f"--visit: give a number from 1 to {MAX_VISITS}.")
    if request.trials is not None and request.trials < 1:
        raise GazemixError("--trials: give a number of 1 or more.")


def _trigger_port(stack: ExitStack, study: Study) -> tuple[Port | None, tuple[str, ...]]:
    """Return the open port, or else what is wrong with it."""
    triggers = study.settings.triggers
    try:
        return stack.enter_context(open_port(triggers)) if triggers.port else None, ()
    except GazemixError as error:
        return None, (str(error),)


def _judge_rig(faults: tuple[str, ...], request: Request) -> None:
    if faults and not request.pilot:
        raise GazemixError("\n".join([*faults, "Nothing was run. A rehearsal with --pilot accepts this."]))
    for fault in faults:
        notify(f"The pilot goes on, but a real session would not: {fault}")


@contextmanager
def _recorder(
    study: Study, request: Request, state: SessionState, window: Window, tracker: Tracker | None, folder: Path
) -> Iterator[Recorder | None]:
    """Open the run's gaze file, and the tracker's own if it keeps one."""
    if tracker is None:
        yield None
        return
    keeping: AbstractContextManager[TrackerFile] = nullcontext(TrackerFile())
    if isinstance(tracker, HostedTracker):
        keeping = tracker.keeping_file(
            state, request.participant, folder, study.own(study.data / "_pictures")
        )
    with keeping as file, closing(SampleWriter(next_gaze_file(folder))) as writer:
        yield Recorder(tracker, window, writer, file)


def _open_views(
    stack: ExitStack,
    request: Request,
    state: SessionState,
    stage: Stage,
    window: Window,
    recorder: Recorder | None,
) -> None:
    """Show the operator the session: in the terminal if there is one, and its gaze on any second monitor."""

    def gaze() -> Samples:
        return recorder.latest if recorder else NO_SAMPLES

    feeds = []
    if sys.stdout.isatty():
        feeds.append(Feed("terminal", state.records, gaze))
    if recorder and state.settings.tracker.live_gaze and window.monitors > 1:
        feeds.append(Feed("live_gaze", [], gaze, lambda: window.pixels))
    for feed in feeds:
        opening = Opening(
            f"{request.participant}, {request.task}, group {state.group}" + ", pilot" * request.pilot,
            OUTLINES[request.task](state).trials,
            summarise(state.records).trials,
            state.settings,
            window.corner_px,
        )
        stack.enter_context(feed.drawn(opening))
        stage.watchers.append(feed.watch)
