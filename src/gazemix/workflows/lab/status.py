"""Who has run, how well, and which cells are still to fill."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from gazemix.protocols.changes import changed_settings, listed
from gazemix.protocols.design import occupants, orders_by_group, task_section
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.log import read_session
from gazemix.protocols.records import FASTEST_DECISION_S, TASKS, Summary, Task
from gazemix.protocols.register import POOLS, Entry, list_sessions, lost_sessions
from gazemix.protocols.study.model import Study
from gazemix.protocols.summary import summarise

_TITLES = {"participants": "", "pilot": " (pilot)", "simulated": " (simulated)"}
_COLUMNS = (
    "participant",
    "visit",
    "group",
    "trials",
    "accuracy",
    "calibration error",
    "gaze loss",
    "timing faults",
)


def status_lines(study: Study) -> Iterator[str]:
    """Yield the report. Simulated sessions are listed only where the study holds no others."""
    pools = {pool: list_sessions(study, pool) for pool in POOLS[:2]}
    if not any(pools.values()):
        pools["simulated"] = list_sessions(study, "simulated")
    yield study.settings.title
    for task in TASKS:
        for pool, entries in pools.items():
            if own := [entry for entry in entries if entry.task == task]:
                yield f"\n{task.capitalize()}{_TITLES[pool]}"
                yield from _table([_row(entry, study) for entry in own])
        if getattr(study.settings, task):
            yield ""
            yield from _cells(study, task, pools["participants"])
            yield from name_changes(study, task, pools["participants"])
    if lost := lost_sessions(study, "participants", pools["participants"]):
        names = dict.fromkeys(f"{line.participant} ({line.task})" for line in lost)
        yield f"\nThe roster knows of these sessions, but their logs are not here: {listed(names)}."


def summary_of(entry: Entry) -> Summary | str:
    """Return a session's figures, or what is wrong with its log. The log is read if they are not at its end."""
    if entry.ended and entry.ended.summary and "too_fast" in entry.ended.summary.model_fields_set:
        return entry.ended.summary
    try:
        return summarise(read_session(entry.path).records)
    except GazemixError as error:
        return str(error)


def name_changes(study: Study, task: Task, entries: list[Entry]) -> Iterator[str]:
    """Name the settings that are no longer as sessions had them, and pictures that differ between sessions."""
    now = study.settings.model_dump(mode="json")
    concerned: dict[str, list[str]] = defaultdict(list)
    versions: dict[str, set[str]] = defaultdict(set)
    previous: tuple[Any, list[str]] = (None, [])
    for entry in entries:
        for header, _ in occupants([entry], task, None):
            if header.settings != previous[0]:
                previous = (header.settings, changed_settings(header.settings, now, task))
            for change in previous[1]:
                concerned[change].append(entry.participant)
            for name, digest in header.images.items():
                versions[name].add(digest)
    for change, participants in concerned.items():
        yield f"Changed since {listed(participants)}: {change}."
    if mixed := [name for name, digests in versions.items() if len(digests) > 1]:
        yield f"Changed between sessions: the pictures {listed(mixed)}."


def _row(entry: Entry, study: Study) -> dict[str, str | None]:
    header, summary = entry.header, summary_of(entry)
    if header is None or isinstance(summary, str):
        return {"participant": entry.participant, "remarks": str(summary)}
    unfinished = not header.is_complete(summary)
    dropped = 0 if study.settings.gaze.keep_already_seen else summary.repeated
    other_ids = sorted({line.participant for line in entry.standing.corrections} - {entry.standing.name})
    remarks = {
        f"excluded: {entry.standing.reason}": entry.excluded,
        f"NOT ANALYSED. {entry.held}": entry.held and not entry.excluded,
        "imported": header.source == "imported",
        "unfinished": unfinished,
        f"staircase at its limit in {summary.at_limit} trials": summary.at_limit,
        f"{summary.too_fast} answered too fast (under {FASTEST_DECISION_S:g} s)": summary.too_fast,
        f"{summary.repeated} interrupted and shown again{', so not analysed' * bool(dropped)}": summary.repeated,
        "resumed on two computers, and the longer copy is used": entry.forked,
        "gaze file not fetched": summary.unfetched,
        "saw the pictures in Bubbles": header.seen_in_bubbles,
        f"first typed as {header.participant}": header.participant != entry.participant.partition("~")[0],
        f"also corrected to {listed(other_ids)}": other_ids,
    }
    cells = (
        entry.participant,
        str(header.visit),
        header.group,
        f"{summary.trials - dropped}/{header.planned_trials}",
        _figure(summary.accuracy, 100, "{:.0f} %"),
        _figure(summary.calibration_error_deg, 1, "{:.2f} deg"),
        _figure(summary.loss, 100, "{:.1f} %"),
        str(summary.timing_faults),
    )
    said = "; ".join([*(remark for remark, holds in remarks.items() if holds), *entry.standing.notes])
    return dict(zip(_COLUMNS, cells, strict=True)) | {"remarks": said}


def _figure(value: float | None, scale: float, form: str) -> str | None:
    return None if value is None else form.format(value * scale)


def _table(sessions: list[dict[str, str | None]]) -> Iterator[str]:
    """Lay out those columns that say something."""
    heads = [
        head
        for head in _COLUMNS
        if any(each.get(head) not in (None, "1" * (head == "visit")) for each in sessions)
    ]
    rows = [
        [*heads, "remarks"],
        *([*(each.get(head) or "-" for head in heads), each["remarks"] or ""] for each in sessions),
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        yield "".join(letter if letter.isprintable() else " " for letter in line)


def _cells(study: Study, task: Task, entries: list[Entry]) -> Iterator[str]:
    wanted, groups = task_section(study, task).participants_per_group, orders_by_group(study, task)
    cells = Counter((header.group, header.order) for header, _ in occupants(entries, task))
    sizes = Counter(group for group, _ in cells.elements())
    yield f"Still to fill in {task}: {sum(max(0, wanted - sizes[group]) for group in groups)}"
    for group, orders in groups.items():
        by_order = f" (by order: {', '.join(str(cells[group, order]) for order in range(orders))})"
        yield f"  group {group}: {sizes[group]} of {wanted}{by_order if orders > 1 else ''}"
    for visit in range(2, study.settings.participants.visits + 1):
        came = {entry.participant for entry in entries if occupants([entry], task, visit)}
        due = [e.participant for e in entries if occupants([e], task) and e.participant not in came]
        yield f"  visit {visit}: {len(came)} done" + f", still to come: {listed(due, 20)}" * bool(due)
    for group in sorted(sizes.keys() - groups.keys()):
        yield f"  group {group}: {sizes[group]}, but it is no longer in the study file"
