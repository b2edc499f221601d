"""Check a study and its rig before anyone is booked."""

import importlib.util
import shutil
import tempfile
from collections.abc import Iterator
from typing import Literal, NamedTuple

from gazemix.analysis.workers import in_threads
from gazemix.experiments.devices.adapters import connect, lacks_address
from gazemix.experiments.devices.conformance import check_tracker
from gazemix.experiments.devices.eyelink import load_pylink
from gazemix.experiments.devices.tracking import HostedTracker
from gazemix.experiments.devices.triggers import open_port
from gazemix.experiments.devices.window import open_window
from gazemix.experiments.tasks.layout import place_pictures
from gazemix.experiments.tasks.session import SessionState
from gazemix.protocols.changes import changed_pictures, file_hash, listed
from gazemix.protocols.design import occupants, task_section
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.locks import locked
from gazemix.protocols.log import saving
from gazemix.protocols.records import TASKS, Task
from gazemix.protocols.register import list_sessions
from gazemix.protocols.study.model import Study
from gazemix.protocols.study.viewing import expand
from gazemix.stimuli.alignment import UNRELATED
from gazemix.stimuli.pictures import load_picture
from gazemix.workflows.lab.pair_sheet import write_pair_sheet
from gazemix.workflows.lab.session_setup import OUTLINES
from gazemix.workflows.lab.status import name_changes
from gazemix.workflows.lab.translation_check import forgotten_words

_MB_PER_SECOND_OF_GAZE = 0.25  # Two eyes at 2,000 Hz, as samples and in the tracker's own file.
_MB_PER_SESSION = 10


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


def check_study(study: Study, *, rig: bool = True) -> Iterator[Finding]:
    """Check the pictures, the pairs, earlier sessions and the disk; with `rig`, the screen and devices too."""
    yield Finding("ok", f"{study.file} is valid. One degree is {study.settings.screen.ppd:.1f} px.")
    yield from (Finding("warning", text) for text in forgotten_words(study.settings))
    for task in TASKS:
        if getattr(study.settings, task):
            yield from _guarded(_pictures(study, task))
    for part in (_history, _disk, *((_screen, _tracker, _port) if rig else ())):
        yield from _guarded(part(study))


def _guarded(findings: Iterator[Finding]) -> Iterator[Finding]:
    try:
        yield from findings
    except GazemixError as error:
        yield Finding("problem", str(error))


def _pictures(study: Study, task: Task) -> Iterator[Finding]:
    settings, section = study.settings, task_section(study, task)
    outlines = [OUTLINES[task](SessionState(settings, study.pictures, 0, group)) for group in section.groups]
    sizes, enlarged = set(), []
    names = sorted({name for outline in outlines for name in outline.pictures})
    # A damaged file shows only when it is decoded.
    shapes = in_threads(
        lambda name: load_picture(study.pictures[name]).shape[:2], names, "Reading pictures", None
    )
    for name, (height, width) in zip(names, shapes, strict=True):
        size = place_pictures([study.pictures[name]], settings.screen, section.size_deg, task)[0].size
        sizes.add(size)
        if size[0] > 1.5 * width:
            enlarged.append(f"{name} ({width} x {height} px)")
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
    if task == "bubbles":
        sheet, flaws = write_pair_sheet(study)
        yield from (Finding("problem" if UNRELATED in flaw else "warning", flaw) for flaw in flaws)
        yield Finding("ok", f"The masked pictures and their differences are in {sheet}.")


def _history(study: Study) -> Iterator[Finding]:
    entries = list_sessions(study, "participants")
    for task in TASKS:
        yield from (Finding("warning", change) for change in name_changes(study, task, entries))
    logged = {
        name: digest
        for task in TASKS
        for header, _ in occupants(entries, task)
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
        for views in viewing.groups.values():
            gaze_s = len(expand((*viewing.warm_up, *views), study.pictures)) * (viewing.exposure_s + 2)
            needed_mb += viewing.participants_per_group * (_MB_PER_SESSION + gaze_s * _MB_PER_SECOND_OF_GAZE)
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
