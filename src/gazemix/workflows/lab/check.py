"""Check a study and its rig before anyone is booked."""

import importlib.util
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from gazemix.analysis.workers import in_threads
from gazemix.experiments.devices.adapters import connect, lacks_address
from gazemix.experiments.devices.conformance import check_tracker
from gazemix.experiments.devices.eyelink import load_pylink
from gazemix.experiments.devices.tracking import HostedTracker
from gazemix.experiments.devices.triggers import open_port
from gazemix.experiments.devices.window import open_window
from gazemix.experiments.tasks.viewing_plan import plan_viewing
from gazemix.protocols.changes import changed_pictures, file_hash, listed
from gazemix.protocols.design import count_orders, occupants
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.limits import MAX_PARTICIPANTS
from gazemix.protocols.locks import locked
from gazemix.protocols.log import saving
from gazemix.protocols.records import TASKS, Task
from gazemix.protocols.register import list_sessions
from gazemix.protocols.study.model import Study
from gazemix.stimuli.alignment import MOVED, UNRELATED
from gazemix.stimuli.pictures import load_picture
from gazemix.workflows.lab.pair_sheet import write_aligned, write_pair_sheet
from gazemix.workflows.lab.plugins import load_plugins, with_made_pictures
from gazemix.workflows.lab.session_setup import OUTLINES, every_session
from gazemix.workflows.lab.status import name_changes
from gazemix.workflows.lab.translation_check import forgotten_words

_MB_PER_SECOND_OF_GAZE = 0.25  # Two eyes at 2,000 Hz, as samples and in the tracker's own file.
_MB_PER_SESSION = 10
_LONG_ANSWER_S = 10


class Finding(NamedTuple):
    """One line of a check. A `problem` would stop a real session, or spoil it."""

    level: Literal["ok", "not checked", "warning", "problem"]
    text: str


def report(findings: Iterator[Finding]) -> None:
    """Print findings as they come, and fail if any is a problem."""
    problems = 0
    for level, text in findings:
        print(f"{level:<12}{text}", flush=True)
        problems += level == "problem"
    if problems:
        raise GazemixError(f"Problems to mend before a real session: {problems}.")


def check_study(
    study: Study, *, rig: bool = True, plugin: Path | None = None, align: bool = False
) -> Iterator[Finding]:
    """Check the pictures, the pairs, earlier sessions and the disk; with `rig`, the screen and devices too."""
    if align and not (study.settings.bubbles and study.settings.pairs):
        raise GazemixError("--align has no effect, since the study has no pair for the Bubbles task.")
    yield Finding("ok", f"{study.file} is valid. One degree is {study.settings.screen.ppd:.1f} px.")
    yield from (Finding("warning", text) for text in forgotten_words(study.settings))
    study = with_made_pictures(study, load_plugins(study.settings, plugin))
    for task in TASKS:
        if getattr(study.settings, task):
            yield from _guarded(_pictures(study, task))
    yield from _guarded(_blocks(study))
    if study.settings.bubbles:
        yield from _guarded(_pairs(study, align))
    for part in (_history, _disk, *((_screen, _tracker, _port) if rig else ())):
        yield from _guarded(part(study))


def _guarded(findings: Iterator[Finding]) -> Iterator[Finding]:
    try:
        yield from findings
    except GazemixError as error:
        yield Finding("problem", str(error))


def _pictures(study: Study, task: Task) -> Iterator[Finding]:
    settings, outlines = study.settings, [OUTLINES[task](state) for state in every_session(study, task)]
    names = sorted({name for outline in outlines for name in outline.pictures})
    # A damaged file shows only when it is decoded.
    shapes = in_threads(
        lambda name: load_picture(study.pictures[name]).shape[1::-1], names, "Reading pictures", None
    )
    files = dict(zip(names, shapes, strict=True))
    placed = sorted({each for outline in outlines for each in outline.sizes})
    sizes = {size for _, size in placed}
    enlarged = [
        "{} ({} x {} px)".format(name, *files[name])
        for name, size in placed
        if size[0] > 1.5 * files[name][0]
    ]
    shown = [
        "{:.1f} x {:.1f} deg ({} x {} px)".format(*map(settings.screen.extent_deg, size), *size)
        for size in sorted(sizes)
    ]
    trials = sorted({outline.trials for outline in outlines})
    yield Finding(
        "ok", f"{task.capitalize()}: {' or '.join(map(str, trials))} trials, pictures of {listed(shown, 4)}."
    )
    if enlarged:
        yield Finding("warning", f"These are much enlarged, and will look blurred: {listed(enlarged)}.")


def _blocks(study: Study) -> Iterator[Finding]:
    """Say how the blocks and their tables were understood."""
    if (task := study.settings.viewing) is None:
        return
    sessions = [
        task.session(study.pictures, each.group, each.visit) for each in every_session(study, "viewing")
    ]
    for name, block in task.blocks.items():
        own = [each for session in sessions for each in session if each.name == name]
        views = [view for each in own for view in each.main]
        levels: dict[str, dict[str, None]] = defaultdict(dict)
        for condition, level in (pair for view in views for pair in view.conditions.items()):
            levels[condition][level] = None
        practice = max((len(each.practice) for each in own), default=0)
        parts = [
            f"{' or '.join(map(str, sorted({len(each.main) for each in own} or {0})))} trials, {block.order}",
            *[f"{practice} for practice"] * bool(practice),
            *(f"{condition} ({listed(values, 4)})" for condition, values in levels.items()),
        ]
        yield Finding("ok", f"Block {name}: {'; '.join(parts)}.")
    lengths = {len([each for each in session if each.main]) for session in sessions}
    for blocks in lengths if task.order == "counterbalanced" else ():
        if (rows := count_orders(blocks, MAX_PARTICIPANTS)) > 1 and task.participants_per_group % rows:
            yield Finding(
                "warning",
                f"{blocks} blocks have {rows} orders. Make participants_per_group a multiple of {rows}.",
            )


def _pairs(study: Study, align: bool) -> Iterator[Finding]:
    sheet, flaws = write_pair_sheet(study)
    yield from (Finding("problem" if UNRELATED in flaw else "warning", flaw) for flaw in flaws)
    yield Finding("ok", f"The masked pictures and their differences are in {sheet}.")
    if align:
        yield from (Finding("ok", text) for text in write_aligned(study))
    elif any(word in flaw for flaw in flaws for word in MOVED):
        yield Finding("ok", "`gazemix check --align` writes aligned copies of such pictures.")


def _history(study: Study) -> Iterator[Finding]:
    entries = list_sessions(study, "participants")
    for task in TASKS:
        yield from (Finding("warning", change) for change in name_changes(study, task, entries))
    logged = {
        name: digest
        for task in TASKS
        for header, _ in occupants(entries, task, None)
        for name, digest in header.images.items()
    }
    hashes = {name: file_hash(path) for name, path in study.pictures.items() if name in logged}
    if altered := changed_pictures(logged, hashes):
        yield Finding("warning", f"Since earlier sessions, {listed(altered)}.")


def _disk(study: Study) -> Iterator[Finding]:
    folder = study.data if study.data.is_dir() else study.folder
    with saving(folder), tempfile.TemporaryFile(dir=folder):
        free_mb = shutil.disk_usage(folder).free / 2**20
    needed_mb = 0.0
    if bubbles := study.settings.bubbles:
        needed_mb += len(bubbles.groups) * bubbles.participants_per_group * _MB_PER_SESSION
    if viewing := study.settings.viewing:
        with suppress(GazemixError):  # A session that cannot be planned has been reported already.
            for state in every_session(study, "viewing"):
                gaze_s = sum((each.exposure_s or _LONG_ANSWER_S) + 2 for each in plan_viewing(state))
                needed_mb += viewing.participants_per_group * (
                    _MB_PER_SESSION + gaze_s * _MB_PER_SECOND_OF_GAZE
                )
    text = f"The disk has {free_mb:,.0f} MB free. The whole study needs at most {needed_mb:,.0f} MB."
    yield Finding(
        "ok" if free_mb >= needed_mb else "warning" if free_mb > 10 * _MB_PER_SESSION else "problem", text
    )


def _screen(study: Study) -> Iterator[Finding]:
    try:
        with open_window(study.settings, study.settings.pictures.background) as window:
            faults, (width, height) = window.faults, window.size_px
    except GazemixError as error:
        yield Finding("not checked", f"The screen. {error}")
        return
    yield from (Finding("problem", fault) for fault in faults)
    if not faults:
        yield Finding(
            "ok", f"The window is {width} x {height} px, and refreshes at {window.refresh_hz:.2f} Hz."
        )


def _tracker(study: Study) -> Iterator[Finding]:
    if study.settings.viewing is None:
        return
    if lacks_address(study.settings):
        if study.settings.tracker.kind == "eyelink" and importlib.util.find_spec("pylink"):
            load_pylink()
        yield Finding("not checked", "The tracker. Viewing needs [tracker] address, or else --pilot --mouse.")
        return
    with locked(study.data, "eye", "tracker"), connect(study.settings) as tracker:
        # A tracker with a computer of its own shows its samples there.
        wrongs = [] if isinstance(tracker, HostedTracker) else check_tracker(tracker, calibrate=False)
    yield Finding("ok", f"The tracker answers: {getattr(tracker, 'name', 'without a name')}.")
    yield from (Finding("problem", fault) for fault in tracker.faults)
    yield from (Finding("problem", f"The tracker does not record as it should. {each}") for each in wrongs)


def _port(study: Study) -> Iterator[Finding]:
    if (triggers := study.settings.triggers).port:
        with open_port(triggers):
            yield Finding("ok", f"The trigger port {triggers.port} opens.")
