"""Before a session: find or begin the participant's log, with the operator's questions and consent."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from gazemix.experiments.tasks.plugins import Plugin
from gazemix.experiments.tasks.session import SessionState, session_seed
from gazemix.protocols.changes import changed_pictures, changed_settings, file_hash, listed, task_sections
from gazemix.protocols.design import choose_cell, given_group, occupants, task_section
from gazemix.protocols.errors import GazemixError, suggest
from gazemix.protocols.locks import locked
from gazemix.protocols.log import read_session, start_log
from gazemix.protocols.progress import notify
from gazemix.protocols.records import Header, Task
from gazemix.protocols.register import (
    Entry,
    Pool,
    list_sessions,
    met_in_bubbles,
    open_roster,
    pool_folder,
    visit_folder,
)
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
    visit: int = 1
    plugin: Path | None = None

    @property
    def pool(self) -> Pool:
        return "pilot" if self.pilot else "participants"


@dataclass(frozen=True)
class Enrolment:
    """A session that may run. Nothing is written until `begin`, which gives its session and its log.

    `begin` is told when consent was given in the window, if it was asked for.
    """

    settings: Settings
    begin: Callable[[str | None], tuple[SessionState, Path]]
    resumed: bool


def enrol(study: Study, request: Request, plugins: Mapping[str, Plugin]) -> Enrolment:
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
            if (entry.task, entry.visit) == (request.task, request.visit):
                return _resume(study, request, entry, plugins)
    return _enrol_newcomer(study, request, entries, plugins)


def _resume(study: Study, request: Request, entry: Entry, plugins: Mapping[str, Plugin]) -> Enrolment:
    """A session goes on under the settings with which it began."""
    session = read_session(entry.path)
    header, name = session.header, f"{entry.participant}'s {entry.task} session"
    if entry.excluded or header.source == "imported":
        fate = f"excluded ({entry.standing.reason})" if entry.excluded else "imported"
        raise GazemixError(f"{entry.path}: {name} was {fate}. Give a new person a new id.")
    logged = {
        section: header.settings[section]
        for section in task_sections(entry.task)
        if section in header.settings
    }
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
    state = replace(state, visit=header.visit, plugins=plugins)
    summary = summarise(session.records)
    if header.is_complete(summary):
        fetch = " Its gaze file is still on the tracker: run `gazemix fetch`." if summary.unfetched else ""
        raise GazemixError(
            f"{entry.path}: {name} is complete.{fetch} Give a new person or a new pilot "
            f"a new id. For the same person on a later day, add --visit {header.visit + 1}."
        )
    if request.trials not in (None, header.main_trials) or request.group not in (None, header.group):
        raise GazemixError(f"--trials and --group cannot change {name}, which has begun. Leave them out.")
    for change in changed_settings(header.settings, study.settings.model_dump(mode="json"), entry.task):
        notify(
            f"Since this session began, {change}."
            + ("" if change.startswith("[tracker]") else " It keeps the old setting.")
        )
    notify(
        f"Resuming {name} of {header.started[:16].replace('T', ' ')}, "
        f"after trial {summary.trials} of {header.planned_trials}."
    )
    _confirm(request, "Is this the same person?")
    return Enrolment(settings, lambda consented: (state, entry.path), resumed=True)


def _enrol_newcomer(
    study: Study, request: Request, entries: list[Entry], plugins: Mapping[str, Plugin]
) -> Enrolment:
    task, participant, section = request.task, request.participant, task_section(study, request.task)
    seed = session_seed(study.settings.seed, task, participant, request.visit)
    earlier = _earlier_visit(request, entries)

    def state_in(group: str, order: int) -> SessionState:
        state = SessionState(study.settings, study.pictures, seed, group, order, request.trials)
        return replace(state, visit=request.visit, plugins=plugins)

    group, _ = choose_cell(study, task, entries, {}, earlier.group if earlier else request.group)
    groups = [group] if earlier else section.groups
    shown = {name for each in groups for name in OUTLINES[task](state_in(each, 0)).pictures}
    if not request.pilot:
        _confirm_changes(study, request, [header for header, _ in occupants(entries, task, None)], shown)
    met = met_in_bubbles(entries, participant) & shown if task == "viewing" else set()
    if met:
        _allow_seen(request, met)
    known = next(filter(None, (e.standing.answers for e in entries if e.participant == participant)), {})
    answers = known or ({} if request.yes or earlier else _interview(study.settings.participants.questions))
    given = earlier.group if earlier else request.group
    if not (earlier or request.pilot):
        given = given_group(study, task, answers, given)
        group, _ = choose_cell(study, task, entries, answers, given)
        if (
            sum(header.group == group for header, _ in occupants(entries, task))
            >= section.participants_per_group
        ):
            notify(f"The group {group} is full." if given else "Every group is full.")
            _confirm(request, "Add one more participant?")

    def begin(consented: str | None) -> tuple[SessionState, Path]:
        folder = pool_folder(study, request.pool)
        with locked(folder, "roster", "file", wait_s=60):
            cell = choose_cell(study, task, list_sessions(study, request.pool), answers, given)
            state = state_in(*((earlier.group, earlier.order) if earlier else cell))
            header = new_header(state, task, "pilot" if request.pilot else "participant", participant)
            seen = tuple(sorted(met & header.images.keys()))
            header = header.model_copy(update={"seen_in_bubbles": seen, "consented": consented})
            # The id's own folder is taken where a mistyped id was corrected.
            ids = (participant if copy == 1 else f"{participant}~{copy}" for copy in count(1))
            names = (visit_folder(each, request.visit) for each in ids)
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


def _earlier_visit(request: Request, entries: list[Entry]) -> Header | None:
    """Return the header of this person's first visit, whose group and order a later one keeps."""
    if request.visit == 1:
        return None
    own = [e for e in entries if e.header and (e.task, e.participant) == (request.task, request.participant)]
    if not own:
        known = (entry.participant for entry in entries if entry.task == request.task)
        raise GazemixError(
            f"--visit: {request.participant} has had no first visit. {suggest(request.participant, known)}"
        )
    first = min(own, key=lambda entry: entry.visit)
    assert first.header is not None
    if all(entry.excluded for entry in own):
        notify(
            f"{request.participant} is excluded ({first.standing.reason}). This visit will not be, unless you say so."
        )
        _confirm(request, "Run it all the same?")
    if request.group not in (None, first.header.group):
        raise GazemixError(
            f"--group: {request.participant} is in the group {first.header.group}. Leave it out."
        )
    return first.header


def _confirm_changes(study: Study, request: Request, present: list[Header], shown: set[str]) -> None:
    if not present:
        return
    latest = max(present, key=lambda header: header.started)
    changes = changed_settings(latest.settings, study.settings.model_dump(mode="json"), request.task)
    logged = {name: digest for header in present for name, digest in header.images.items() if name in shown}
    changes += changed_pictures(logged, {name: file_hash(study.pictures[name]) for name in logged})
    for change in changes:
        notify(f"Since earlier sessions, {change}.")
    if changes:
        _confirm(request, "Sessions that differ in a way that matters are not pooled. Go on?")


def _allow_seen(request: Request, met: set[str]) -> None:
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
