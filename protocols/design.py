"""Counterbalancing: the orders in which a group's pictures are shown, and who gets which cell."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from gazemix.protocols.errors import GazemixError, suggest
from gazemix.protocols.records import Header, Task
from gazemix.protocols.register import Entry
from gazemix.protocols.study.bubbles import Bubbles
from gazemix.protocols.study.model import Study
from gazemix.protocols.study.viewing import Viewing


def task_section(study: Study, task: Task) -> Bubbles | Viewing:
    """Return a task's settings, or say that the study has none."""
    section = study.settings.bubbles if task == "bubbles" else study.settings.viewing
    if section is None:
        raise GazemixError(f"{study.file}: there is no [{task}] section. Copy one from a new study.")
    return section


def count_orders(views: int, participants: int) -> int:
    """Return the rows of a balanced Latin square, or 1 where the group is too small to fill them."""
    rows = views if views % 2 == 0 or views == 1 else 2 * views
    return rows if 0 < rows <= participants else 1


def latin_row(views: int, row: int) -> list[int]:
    """Return a row of Williams's square: each view stands in each place, and after each other, alike."""
    order = [((i + 1) // 2 * (1 if i % 2 else -1) + row) % views for i in range(views)]
    return order if row < views else order[::-1]


def orders_by_group(study: Study, task: Task) -> dict[str, int]:
    """Return how many orders each group has. Bubbles trials are shuffled for each person, so it has one."""
    section = task_section(study, task)
    if isinstance(section, Bubbles):
        return dict.fromkeys(section.groups, 1)
    return {group: _count_session_orders(section, study.pictures, group) for group in section.groups}


def _count_session_orders(task: Viewing, pictures: Collection[str], group: str) -> int:
    """Return after how many people every counterbalanced list is through its square, or else the largest is."""
    blocks = [each for each in task.session(pictures, group) if each.main]
    lengths = [len(each.main) for each in blocks if each.block.order == "counterbalanced"]
    lengths += [len(blocks)] * (task.order == "counterbalanced")
    rows = [1, *(count_orders(length, task.participants_per_group) for length in lengths)]
    return math.lcm(*rows) if math.lcm(*rows) <= task.participants_per_group else max(rows)


def occupants(
    entries: Iterable[Entry], task: Task, visit: int | None = 1
) -> list[tuple[Header, dict[str, str]]]:
    """Return the sessions that fill a cell, finished or not, each with its participant's answers. None is any visit."""
    return [
        (entry.header, entry.standing.answers)
        for entry in entries
        if entry.task == task
        and visit in (None, entry.visit)
        and entry.standing.listed
        and not entry.excluded
        and entry.header
        and entry.header.source != "imported"
    ]


def given_group(study: Study, task: Task, answers: Mapping[str, str], group: str | None) -> str | None:
    """Return the group that the operator has named, or else that someone's answer puts them in.

    Groups such as patients and controls are never dealt out, so there one of the two is needed.
    """
    participants, groups = study.settings.participants, task_section(study, task).groups
    question, of_answer = participants.grouping(groups) or ("", {})
    answered = of_answer.get(answers.get(question, ""))
    if group is not None and answered not in (None, group):
        raise GazemixError(f"--group is {group}, but the answer to `{question}` is {answers[question]}.")
    if not (group or answered) and (question or participants.assign == "operator") and len(groups) > 1:
        raise GazemixError(
            f"In this study the group is not dealt out. Name it, as in --group {next(iter(groups))}. "
            f"The groups are {', '.join(groups)}."
        )
    return group or answered


def choose_cell(
    study: Study, task: Task, entries: Iterable[Entry], answers: Mapping[str, str], group: str | None = None
) -> tuple[str, int]:
    """Return the emptiest group, unless one is given, and its emptiest order.

    Where answers are balanced, each person who gave a like answer counts once more in their group
    (minimisation), but a full group is never chosen while another has room.
    """
    orders, present = orders_by_group(study, task), occupants(entries, task)
    participants, room = study.settings.participants, task_section(study, task).participants_per_group
    sizes = Counter(header.group for header, _ in present)
    balanced = {name: participants.questions[name] for name in participants.balance if name in answers}
    alike = Counter(
        header.group
        for name, item in balanced.items()
        for header, theirs in present
        if name in theirs and item.stratum(answers[name]) == item.stratum(theirs[name])
    )
    if group is None:
        group = min(orders, key=lambda name: (sizes[name] >= room, sizes[name] + alike[name], alike[name]))
    elif group not in orders:
        raise GazemixError(f"--group: [{task}.groups] has no {group!r}. {suggest(group, orders)}")
    used = Counter(header.order for header, _ in present if header.group == group)
    return group, min(range(orders[group]), key=used.__getitem__)
