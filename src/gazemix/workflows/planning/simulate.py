"""Fill a study with simulated participants, through the real task code and logs."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from gazemix.analysis.io.output import staged
from gazemix.analysis.workers import in_processes
from gazemix.experiments.devices.tracking import Recorder
from gazemix.experiments.simulation.bubbles_observer import BubblesObserver, Templates, pixel_templates
from gazemix.experiments.simulation.display import SimulatedDisplay
from gazemix.experiments.simulation.viewer import SimulatedTracker, Viewer
from gazemix.experiments.tasks.bubbles_task import run_bubbles
from gazemix.experiments.tasks.session import SessionState, session_seed
from gazemix.experiments.tasks.viewing_plan import plan_viewing
from gazemix.experiments.tasks.viewing_task import run_viewing
from gazemix.protocols.changes import file_hash
from gazemix.protocols.design import orders_by_group, task_section
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.log import LogWriter, start_log
from gazemix.protocols.records import TASKS, Task
from gazemix.protocols.register import list_sessions, pool_folder
from gazemix.protocols.samples import SampleWriter
from gazemix.protocols.study.model import Study
from gazemix.workflows.lab.session_setup import new_header, new_stage
from gazemix.workflows.planning.planted import Truth


class _Person(NamedTuple):
    task: Task
    participant: str
    group: str
    order: int


def simulate_study(study: Study, workers: int | None = None) -> None:
    """Fill every group of the study's tasks under `data/simulated/`, in place of any earlier simulation."""
    people = [person for task in TASKS if getattr(study.settings, task) for person in _people(study, task)]
    if not people:
        raise GazemixError(f"{study.file}: there is no task to simulate. Add [bubbles] or [viewing].")
    target = pool_folder(study, "simulated")
    study.data.mkdir(exist_ok=True)
    with staged(target, "simulate", earlier=_unlisted(study)) as pool:
        list(in_processes(partial(_simulate, study, pool), people, "Simulating", workers))
    _simulators.clear()


def _unlisted(study: Study) -> list[str]:
    """Name the files of a simulation by release 0.1.0, which kept no list of them."""
    return [
        f"{entry.folder}/{name}"
        for entry in list_sessions(study, "simulated")
        if entry.header and entry.header.source == "simulated" and entry.folder == entry.header.participant
        for name in (entry.path.name, "gaze-1.csv")
    ]


def _people(study: Study, task: Task) -> Iterator[_Person]:
    groups = orders_by_group(study, task)
    for turn in range(task_section(study, task).participants_per_group):
        for number, (group, orders) in enumerate(groups.items(), start=turn * len(groups) + 1):
            yield _Person(task, f"sim-{task[0]}{number:03}", group, turn % orders)


# Each process works out the study's maps once, however many people it simulates. The key is the run's folder.
_simulators: dict[Path, "_Simulator"] = {}


def _simulate(study: Study, pool: Path, person: _Person) -> None:
    if pool not in _simulators:
        _simulators.clear()
        _simulators[pool] = _Simulator(study)
    _simulators[pool].sit(person, pool / person.participant)


class _Simulator:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._truth = Truth(study)
        self._hash_of = cache(file_hash)

    @cached_property
    def _templates(self) -> Templates:
        return pixel_templates(self._study)

    def sit(self, person: _Person, folder: Path) -> None:
        settings = self._study.settings
        seed = session_seed(settings.seed, person.task, person.participant)
        state = SessionState(settings, self._study.pictures, seed, person.group, person.order)
        (self._bubbles if person.task == "bubbles" else self._viewing)(state, folder)

    def _bubbles(self, state: SessionState, folder: Path) -> None:
        settings = state.settings
        observer = BubblesObserver(self._templates, settings.simulation, state.seed)
        display = SimulatedDisplay(observer, settings.screen.refresh_hz)
        with self._logged(state, "bubbles", folder, {"skill": observer.skill}) as state:
            run_bubbles(state, new_stage(display, settings, "bubbles"))

    def _viewing(self, state: SessionState, folder: Path) -> None:
        settings = state.settings
        interests, planted = self._truth.plant(plan_viewing(state), state.seed)
        viewer = Viewer(interests, settings, state.seed)
        display = SimulatedDisplay(viewer, settings.screen.refresh_hz)
        tracker = SimulatedTracker(viewer, display.now, settings, state.seed)
        with (
            self._logged(state, "viewing", folder, planted) as state,
            closing(SampleWriter(folder / "gaze-1.csv", durable=False)) as writer,
        ):
            run_viewing(state, new_stage(display, settings, "viewing"), Recorder(tracker, display, writer))

    @contextmanager
    def _logged(
        self, state: SessionState, task: Task, folder: Path, truth: dict[str, Any]
    ) -> Iterator[SessionState]:
        path = folder / f"{task}.jsonl"
        start_log(
            path, new_header(state, task, "simulated", folder.name, self._hash_of, truth), durable=False
        )
        with LogWriter(path, durable=False) as log:
            state = replace(state, sink=log.write)
            yield state
            state.end("completed")
