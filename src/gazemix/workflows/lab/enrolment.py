"""Before a session: find or begin the participant's log, with the operator's questions and consent."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from gazemix.experiments.tasks.session import SessionState, session_seed
from gazemix.protocols.changes import changed_pictures, changed_settings, file_hash, listed, task_sections
from gazemix.protocols.design import choose_cell, occupants, task_section
from gazemix.protocols.errors import GazemixError, suggest
from gazemix.protocols.locks import locked
from gazemix.protocols.log import read_session, start_log
from gazemix.protocols.progress import notify
from gazemix.protocols.records import Task
from gazemix.protocols.register import Entry, Pool, list_sessions, met_in_bubbles, open_roster, pool_folder
from gazemix.protocols.roster import Assigned
from gazemix.protocols.study.model import Settings, Study
from gazemix.protocols.study.participants import Item
from gazemix.protocols.summary import summarise
from gazemix.workflows.lab.session_setup import OUTLINES, new_header


@dataclass(frozen=True)
class Request:
    """What the operator asked for. `gazemix run --help` describes each field."""

    task: Task
    participant: str
    pilot: bool = False
    yes: bool = False
    trials: int | None = None
    group: str | None = None
    mouse: bool = False
    allow_seen: bool = False

    @property
    def pool(self) -> Pool:
        return "pilot" if self.pilot else "participants"


@dataclass(frozen=True)
class Enrolment:
    """A session that may run. Nothing is written until `begin`, which gives its session and its log."""

    settings: Settings
    begin: Callable[[], tuple[SessionState, Path]]
    resumed: bool


def enrol(study: Study, request: Request) -> Enrolment:
    """Make every check that needs no device, and ask every question, before a window opens."""
    entries = list_sessions(study, request.pool)
    for entry in entries:
        namesake = entry.participant.partition("~")[0].casefold() == request.participant.casefold()
        if namesake and entry.task == request.task and entry.held and not entry.excluded:
            raise GazemixError(f"{entry.path}: {entry.held}")
    for entry in entries:
        if entry.participant.casefold() == request.participant.casefold():
            if entry.participant != request.participant:
                raise GazemixError(
                    f"--participant: {request.participant} differs from the existing {entry.participant} only in "
                    "case. Type that id, or give a new person a clearly different one."
                )
            if entry.task == request.task:
                return _resume(study, request, entry)
    return _enrol_newcomer(study, request, entries)


def _resume(study: Study, request: Request, entry: Entry) -> Enrolment:
    """A session goes on under the settings with which it began."""
    session = read_session(entry.path)
    header, name = session.header, f"{entry.participant}'s {entry.task} session"
    if entry.excluded or header.source == "imported":
        fate = f"excluded ({entry.standing.reason})" if entry.excluded else "imported"
        raise GazemixError(f"{entry.path}: {name} was {fate}. Give a new person a new id.")
    logged = {section: header.settings[section] for section in task_sections(entry.task)}
    settings = Settings.model_validate(
        logged | {"tracker": study.settings.tracker, "triggers": study.settings.triggers}
    )
    # A pattern must match the pictures that it matched at first, whatever has joined the folder since.
    pictures = {each: path for each, path in study.pictures.items() if each in header.images}
    if altered := changed_pictures(header.images, {each: file_hash(path) for each, path in pictures.items()}):
        raise GazemixError(f"{entry.path}: since {name} began, {listed(altered)}. Put the original back.")
    state = SessionState(
        settings, pictures, header.seed, header.group, header.order, header.main_trials, list(session.records)
    )
    summary = summarise(session.records)
    if (done := summary.trials) >= header.planned_trials:
        fetch = " Its gaze file is still on the tracker: run `gazemix fetch`." if summary.unfetched else ""
        raise GazemixError(
            f"{entry.path}: {name} is complete.{fetch} Give a new person or a new pilot a new id."
        )
    if request.trials not in (None, header.main_trials) or request.group not in (None, header.group):
        raise GazemixError(f"--trials and --group cannot change {name}, which has begun. Leave them out.")
    for change in changed_settings(header.settings, study.settings.model_dump(mode="json"), entry.task):
        notify(
            f"Since this session began, {change}."
            + ("" if change.startswith("[tracker]") else " It keeps the old setting.")
        )
    notify(
        f"Resuming {name} of {header.started[:16].replace('T', ' ')}, after trial {done} of {header.planned_trials}."
    )
    _confirm(request, "Is this the same person?")
    return Enrolment(settings, lambda: (state, entry.path), resumed=True)


def _enrol_newcomer(study: Study, request: Request, entries: list[Entry]) -> Enrolment:
    task, participant, section = request.task, request.participant, task_section(study, request.task)
    seed = session_seed(study.settings.seed, task, participant)

    def state_in(group: str, order: int) -> SessionState:
        return SessionState(study.settings, study.pictures, seed, group, order, request.trials)

    group, _ = choose_cell(study, task, entries, {}, request.group)
    shown = {name for each in section.groups for name in OUTLINES[task](state_in(each, 0)).pictures}
    present = [header for header, _ in occupants(entries, task)]
    if present and not request.pilot:
        latest = max(present, key=lambda header: header.started)
        changes = changed_settings(latest.settings, study.settings.model_dump(mode="json"), task)
        logged = {
            name: digest for header in present for name, digest in header.images.items() if name in shown
        }
        changes += changed_pictures(logged, {name: file_hash(study.pictures[name]) for name in logged})
        for change in changes:
            notify(f"Since earlier sessions, {change}.")
        if changes:
            _confirm(request, "Sessions that differ in a way that matters are not pooled. Go on?")
        if sum(header.group == group for header in present) >= section.participants_per_group:
            notify("Every group is full.")
            _confirm(request, "Add one more participant?")
    met = met_in_bubbles(entries, participant) & shown if task == "viewing" else set()
    if met:
        _consent(request, met)
    known = next(filter(None, (e.standing.answers for e in entries if e.participant == participant)), {})
    answers = known or ({} if request.yes else _interview(study.settings.participants.questions))

    def begin() -> tuple[SessionState, Path]:
        folder = pool_folder(study, request.pool)
        with locked(folder, "roster", "file", wait_s=60):
            state = state_in(
                *choose_cell(study, task, list_sessions(study, request.pool), answers, request.group)
            )
            header = new_header(state, task, "pilot" if request.pilot else "participant", participant)
            header = header.model_copy(update={"seen_in_bubbles": tuple(sorted(met & header.images.keys()))})
            # The id's own folder is taken where a mistyped id was corrected.
            names = (participant if copy == 1 else f"{participant}~{copy}" for copy in count(1))
            name = next(name for name in names if not any((folder / name).glob(f"{task}.*")))
            line = Assigned(
                task=task,
                folder=name,
                session=header.session,
                participant=participant,
                group=state.group,
                order=state.order,
                answers=answers,
            )
            open_roster(study, request.pool).add(line, folder / name)
            start_log(folder / name / f"{task}.jsonl", header)
        return state, folder / name / f"{task}.jsonl"

    return Enrolment(study.settings, begin, resumed=False)


def _consent(request: Request, met: set[str]) -> None:
    notify(
        f"{request.participant} has seen {listed(sorted(met))} in the Bubbles task, and so knows where to look. "
        "The results will say so."
    )
    if request.pilot or request.allow_seen:
        return
    if request.yes:
        raise GazemixError(
            "--yes does not cover this. To let this person view the pictures, add --allow-seen."
        )
    _confirm(request, "Let them view the pictures all the same?")


def _confirm(request: Request, question: str) -> None:
    if not request.yes and _ask(f"{question} [y/N]").casefold() not in ("y", "yes"):
        raise GazemixError("Nothing was run.")


def _interview(questions: dict[str, Item]) -> dict[str, str]:
    answers = {}
    for name, item in questions.items():
        prompt = f"{item.ask} ({', '.join((*item.choices, 'Enter to skip'))}):"
        while typed := _ask(prompt):
            if (answer := item.accept(typed)) is not None:
                answers[name] = answer
                break
            notify(suggest(typed, item.choices) if item.choices else "Type a number.")
    return answers


def _ask(prompt: str) -> str:
    try:
        return input(f"{prompt} ").strip()
    except EOFError:
        raise GazemixError("Nobody is there to answer. Run this in a terminal, or add --yes.") from None
    except KeyboardInterrupt:
        raise GazemixError("Nothing was run.") from None
