"""Settings and pictures that change in mid-study: naming the changes, and telling which matter."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from gazemix.protocols.log import Session
from gazemix.protocols.records import BubblesTrial, Task, ViewingTrial

Key = tuple[str, ...]  # The path to one setting.

# These leave the meaning of a trial as it is, but for the parts that `decisive_settings` picks out.
_HARMLESS = frozenset(
    {
        *("number", "refresh_hz", "groups", "participants_per_group", "break_every", "staircase"),
        *("trials", "practice_trials", "unmasked_trials", "warm_up", "dot_timeout_s", "dot_radius_deg"),
        *("words", "feedback_s", "sets"),
        *("order", "blocks", "by_category"),
    }
)
_WORDING = {"bubbles": ("compare",), "viewing": ("rate", "points", "low", "high")}


def file_hash(path: Path) -> str:
    """Return a file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def task_sections(task: Task) -> tuple[str, ...]:
    """Name the sections of the study file on which running a task depends."""
    return (
        "screen",
        "pictures",
        "questions",
        "words",
        "keys",
        "pages",
        task,
        "pairs" if task == "bubbles" else "tracker",
    )


def task_settings(settings: Mapping[str, Any], task: Task) -> dict[Key, Any]:
    """List the settings of those sections one by one."""
    flat = dict(_flatten((), {name: settings[name] for name in task_sections(task) if settings.get(name)}))
    return {
        key: value
        for key, value in flat.items()
        if key not in (("pictures", "folder"), ("tracker", "address"))
    }


def changed_settings(then: Mapping[str, Any], now: Mapping[str, Any], task: Task) -> list[str]:
    """Name each setting of a task that is no longer what it was."""
    if then == now:
        return []
    old, new = task_settings(then, task), task_settings(now, task)
    # A setting that only one side knows came with a new release, unless it is a group or a block's trials.
    keys = [
        key
        for key in old | new
        if (key in old and key in new) or key[:2] == (task, "groups") or key[1::2] == ("blocks", "trials")
    ]
    return [
        f"{place(key)} has changed"
        if shown(old.get(key)) == shown(new.get(key))  # They differ only past what would be shown.
        else f"{place(key)} was {shown(old.get(key))} and is now {shown(new.get(key))}"
        for key in keys
        if old.get(key) != new.get(key)
    ]


def changed_pictures(logged: Mapping[str, str], hashes: Mapping[str, str]) -> list[str]:
    """Name each logged picture that is missing from `hashes`, or has another hash there."""
    return [
        f"the picture {name!r} {'has changed' if name in hashes else 'is missing'}"
        for name, digest in logged.items()
        if hashes.get(name) != digest
    ]


def pictures_used(session: Session) -> set[str]:
    """Return the pictures of a session's main trials."""
    pairs = {trial.pictures for trial in session.select(BubblesTrial) if trial.phase == "main"}
    views = {trial.pictures for trial in session.select(ViewingTrial) if trial.phase == "main"}
    return set().union(*pairs, *views)


def decisive_settings(session: Session) -> dict[Key, Any]:
    """Return the settings in which this session must agree with others to be pooled with them."""
    task = session.header.task
    trials = [r for r in session.records if isinstance(r, BubblesTrial | ViewingTrial) and r.phase == "main"]
    used: set[tuple[str | None, ...]] = {
        ("questions", getattr(trial, "scale", None) or trial.question, part)
        for trial in trials
        for part in _WORDING[task]
    }
    used |= {("pairs", t.pair, "answers", t.question) for t in trials if isinstance(t, BubblesTrial)}
    used.add(("bubbles", "staircase", "target"))
    sets = {("bubbles", "sets", t.pair.partition("/")[0]) for t in trials if isinstance(t, BubblesTrial)}
    blocks = {("viewing", "blocks", t.block) for t in trials if isinstance(t, ViewingTrial)}
    return {
        key: value
        for key, value in task_settings(session.header.settings, task).items()
        if key in used
        or key[:3] in sets
        or (key[:3] in blocks and key[3] not in ("trials", "table", "order"))
        or (key[0] in ("screen", "pictures", task) and key[1] not in _HARMLESS)
    }


def place(key: Key) -> str:
    """Write a setting's path as the study file does."""
    return f"[{'.'.join(key[:-1])}] {key[-1]}"


def shown(value: Any) -> str:
    """Write a setting's value briefly."""
    text = "absent" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 160 else f"{text[:157]}..."


def listed(names: Iterable[str], most: int = 8) -> str:
    """Join the first few names, and count the rest."""
    names = list(names)
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if len(names) > most else "")


def _flatten(path: Key, table: Mapping[str, Any]) -> Iterator[tuple[Key, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten((*path, name), value)
        else:
            yield (*path, name), value
