"""Which of a study's sessions belong together in one analysis."""

import gc
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gazemix.protocols import changes
from gazemix.protocols.errors import GazemixError, suggest
from gazemix.protocols.geometry import Screen
from gazemix.protocols.log import Session, read_session
from gazemix.protocols.records import FASTEST_DECISION_S, TASKS, Answer, BubblesTrial, ViewingTrial
from gazemix.protocols.register import POOLS, Entry, Pool, list_sessions, met_in_bubbles, pool_folder
from gazemix.protocols.study.model import Study
from gazemix.protocols.study.participants import Share, shared
from gazemix.protocols.summary import summarise


@dataclass(frozen=True)
class LeftOut:
    """A session that does not enter the analysis, and why."""

    participant: str
    task: str
    reason: str


@dataclass(frozen=True)
class Selection:
    """The sessions to analyse. `notes` are sentences that the report must show."""

    pool: Pool
    bubbles: tuple[Session, ...]
    viewing: tuple[Session, ...]
    left_out: tuple[LeftOut, ...] = ()
    notes: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()  # The questions whose answers `[share]` keeps out of the sessions.


def select_sessions(study: Study, pool: Pool | None = None, *, pool_changed: bool = False) -> Selection:
    """Read the sessions of `pool`, by default the first that holds any, and apply the roster.

    With `pool_changed`, sessions are kept even where their settings or pictures differ in a way that matters.
    """
    if pool is not None and pool not in POOLS:
        raise GazemixError(f"--data: there is no {pool!r}. {suggest(pool, POOLS)}")
    for candidate in [pool] if pool else POOLS:
        if entries := list_sessions(study, candidate):
            break
    else:
        raise GazemixError(
            f"{pool_folder(study, pool or 'participants')}: there are no sessions. "
            "Use `gazemix run` or `gazemix simulate` first."
        )
    collecting = gc.isenabled()
    gc.disable()  # Searching the records for cycles, again and again, takes longer than reading them.
    try:
        sessions, left_out = _read(entries, study.settings.share)
    finally:
        if collecting:
            gc.enable()
    now = study.settings.model_dump(mode="json")
    odd = altered_pictures(sessions, study)
    for task in TASKS:
        alike = [
            s
            for s in sessions
            if s.header.task == task and s.path not in odd and s.header.source != "imported"
        ]
        odd |= _minorities(alike, changes.task_settings(now, task))
    sessions, notes = _remeasured(sessions, study.settings.screen)
    for session in [session for session in sessions if session.path in odd]:
        if pool_changed:
            notes.append(
                f"{session.participant} ({session.header.task}) is pooled on request, although {odd[session.path]}."
            )
        else:
            reason = f"Not pooled, because {odd[session.path]}. `--pool-changed` takes it in."
            left_out.append(LeftOut(session.participant, session.header.task, reason))
            sessions.remove(session)
    bubbles, viewing = (tuple(s for s in sessions if s.header.task == task) for task in TASKS)
    viewing = tuple(_flag_foreknowledge(session, entries) for session in viewing)
    notes += _notes((*bubbles, *viewing), now)
    if study.settings.share.notes:
        notes += [f"Note on {e.participant} ({e.task}): {note}" for e in entries for note in e.standing.notes]
    answered = {name for entry in entries for name in entry.standing.answers}
    answered |= {each.name for session in sessions for each in session.select(Answer)}
    withheld = answered - shared(dict.fromkeys(answered, ""), study.settings.share.answers).keys()
    return Selection(candidate, bubbles, viewing, tuple(left_out), tuple(notes), tuple(sorted(withheld)))


def _read(entries: list[Entry], share: Share) -> tuple[list[Session], list[LeftOut]]:
    sessions, left_out = [], []
    for entry in entries:
        try:
            if entry.excluded:
                raise GazemixError(
                    "Excluded by the operator" + (f": {entry.standing.reason}" if share.reasons else ".")
                )
            if entry.held:
                raise GazemixError(entry.held)
            session = read_session(entry.path)
            if not session.select(BubblesTrial) and not session.select(ViewingTrial):
                raise GazemixError("No trial was finished.")
            closing = {each.name: each.answer for each in session.select(Answer)}
            answers = shared(entry.standing.answers | closing, share.answers)
            sessions.append(replace(session, participant=entry.participant, answers=answers))
        except GazemixError as error:
            visit = f"Visit {entry.visit}: " * (entry.visit > 1)
            left_out.append(LeftOut(entry.participant, entry.task, f"{visit}{error}"))
    return sessions, left_out


def _remeasured(sessions: list[Session], screen: Screen) -> tuple[list[Session], list[str]]:
    """Give imported sessions the study file's measures of the screen, which is where their own came from.

    Not so in a study that also runs sessions, whose file may have been changed for the lab's sake.
    """
    only_imported = all(session.header.source == "imported" for session in sessions)
    concerned: dict[str, list[str]] = defaultdict(list)
    for index, session in enumerate(sessions):
        then = Screen.model_validate(session.header.settings["screen"])
        if session.header.source != "imported" or (then.size, then.ppd) == (screen.size, screen.ppd):
            continue
        if only_imported and then.size == screen.size:
            sessions[index] = session.on_screen(screen)
            outcome = (
                f"They are analysed with the new measures: {screen.ppd:.1f} px a degree, not {then.ppd:.1f}"
            )
        else:
            outcome = "They keep the old measures until they are imported again with --replace"
        concerned[outcome].append(session.participant)
    return sessions, [
        f"[screen] has changed since {changes.listed(names)} were imported. {outcome}."
        for outcome, names in concerned.items()
    ]


def altered_pictures(sessions: Sequence[Session], study: Study) -> dict[Path, str]:
    """Find sessions that saw other pictures than the study now holds, from which maps would be computed."""
    seen = {
        session.path: {
            name: session.header.images[name]
            for name in sorted(changes.pictures_used(session) & session.header.images.keys())
        }
        for session in sessions
    }
    names = study.pictures.keys() & set().union(*seen.values())
    hashes = {name: changes.file_hash(study.pictures[name]) for name in names}
    altered = {path: changes.changed_pictures(logged, hashes) for path, logged in seen.items()}
    return {path: f"{changes.listed(found)} since it was run" for path, found in altered.items() if found}


def _minorities(sessions: list[Session], now: dict[changes.Key, Any]) -> dict[Path, str]:
    """Find sessions that differ from most others. In a tie, the study file as it stands decides."""
    values: dict[changes.Key, dict[Path, Any]] = defaultdict(dict)
    for session in sessions:
        for key, value in changes.decisive_settings(session).items():
            values[key][session.path] = value
    odd: dict[Path, str] = {}
    for key, by_session in values.items():
        votes = Counter(repr(value) for path, value in by_session.items() if path not in odd)
        if len(votes) > 1:
            usual = max(by_session.values(), key=lambda value: (votes[repr(value)], value == now.get(key)))
            for path, value in by_session.items():
                if value != usual:
                    found = f"{changes.place(key)} was {changes.shown(value)}"
                    odd.setdefault(path, f"{found} in this session and {changes.shown(usual)} in the others")
    return odd


def _flag_foreknowledge(session: Session, entries: list[Entry]) -> Session:
    """Work the flag out afresh, since a corrected id can reveal that two sessions are one person's."""
    header = session.header
    if header.source == "imported":
        return session
    met = met_in_bubbles(entries, session.participant, before=header.started) & header.images.keys()
    return replace(session, header=header.model_copy(update={"seen_in_bubbles": tuple(sorted(met))}))


def _notes(sessions: tuple[Session, ...], now: dict[str, Any]) -> Iterator[str]:
    concerned: dict[str, list[str]] = defaultdict(list)
    for session in sessions:
        header, summary = session.header, summarise(session.records)
        sentences = []
        if header.seen_in_bubbles:
            sentences.append(
                "These viewers had seen their pictures in the Bubbles task, and may have known where to look"
            )
        if summary.trials < header.planned_trials:
            sentences.append(
                f"These {header.task} sessions are unfinished, and their finished trials are used"
            )
        if summary.too_fast and header.task == "bubbles":
            sentences.append(
                f"Bubbles answers within {FASTEST_DECISION_S:g} s are too fast to be decisions, and are left out"
            )
        if summary.unfetched:
            sentences.append("The tracker's own file was not fetched, and the samples from the link are used")
        if header.source != "imported":
            sentences += [
                f"Since these {header.task} sessions, {change}"
                for change in changes.changed_settings(header.settings, now, header.task)
            ]
        for sentence in sentences:
            concerned[sentence].append(session.participant)
    return (f"{sentence}: {changes.listed(names, 20)}." for sentence, names in concerned.items())
