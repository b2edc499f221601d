"""Fill a study with simulated participants, through the real task code and logs."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from gazemix.analysis.io.output import staged
from gazemix.analysis.workers import in_processes
from gazemix.experiments.devices.tracking import Recorder
from gazemix.experiments.simulation.bubbles_observer import BubblesObserver, Templates, question_templates
from gazemix.experiments.simulation.display import SimulatedDisplay
from gazemix.experiments.simulation.viewer import SimulatedTracker, Viewer
from gazemix.experiments.tasks.bubbles_task import run_bubbles
from gazemix.experiments.tasks.session import SessionState, session_seed
from gazemix.experiments.tasks.viewing_plan import plan_viewing
from gazemix.experiments.tasks.viewing_task import run_viewing
from gazemix.protocols.changes import file_hash
from gazemix.protocols.design import orders_by_group, task_section
from gazemix.protocols.errors import GazemixError, public
from gazemix.protocols.log import LogWriter, start_log
from gazemix.protocols.records import TASKS, Task
from gazemix.protocols.register import list_sessions, pool_folder, visit_folder
from gazemix.protocols.samples import SampleWriter
from gazemix.protocols.study.loading import load_study
from gazemix.protocols.study.model import Study
from gazemix.workflows.lab.plugins import load_plugins, with_made_pictures
from gazemix.workflows.lab.session_setup import new_header, new_stage
from gazemix.workflows.planning.planted import Truth

if TYPE_CHECKING:
    import pandas as pd


class _Person(NamedTuple):
    task: Task
    participant: str
    group: str
    order: int
    visit: int


@public
def simulate(
    study: Study | Path | str, *, plugin: Path | str | None = None, workers: int | None = None
) -> "pd.DataFrame":
    """Fill every group of a study with simulated participants, whose truth is set under `[simulation]`.

    They sit the real tasks. Their logs replace any earlier simulation in `data/simulated/`.

    Parameters
    ----------
    study
        The study's folder, or a loaded study.
    plugin
        A Python file with your own stimuli or trial types. It is run as a program.
    workers
        How many processes. By default, one for each core. The logs do not depend on it.

    Returns
    -------
    DataFrame
        A row for each session: its `task`, `participant`, `group`, `order`, `visit` and `log`.

    Examples
    --------
    >>> import gazemix
    >>> sessions = gazemix.simulate("my-study")
    >>> sessions.groupby(["task", "group"]).size()
    """
    import pandas as pd

    return pd.DataFrame(simulate_study(load_study(study), workers, Path(plugin) if plugin else None))


def simulate_study(
    study: Study, workers: int | None = None, plugin: Path | None = None
) -> list[dict[str, Any]]:
    """Do the work of `simulate`, and return its rows."""
    people = [person for task in TASKS if getattr(study.settings, task) for person in _people(study, task)]
    if not people:
        raise GazemixError(f"{study.file}: there is no task to simulate. Add [bubbles] or [viewing].")
    study = with_made_pictures(study, load_plugins(study.settings, plugin))
    target, file = pool_folder(study, "simulated"), plugin and plugin.absolute()
    study.data.mkdir(exist_ok=True)
    with staged(target, "simulate", earlier=_unlisted(study)) as pool:
        list(in_processes(partial(_simulate, study, file, pool), people, "Simulating", workers))
    _simulators.clear()
    return [each._asdict() | {"log": _log(target, each)} for each in people]


def _log(pool: Path, person: _Person) -> Path:
    return pool / visit_folder(person.participant, person.visit) / f"{person.task}.jsonl"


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
            for visit in range(1, study.settings.participants.visits + 1):
                yield _Person(task, f"sim-{task[0]}{number:03}", group, turn % orders, visit)


# Each process works out the study's maps once, however many people it simulates. The key is the run's folder.
_simulators: dict[Path, "_Simulator"] = {}


def _simulate(study: Study, plugin: Path | None, pool: Path, person: _Person) -> None:
    if pool not in _simulators:
        _simulators.clear()
        _simulators[pool] = _Simulator(study, plugin)
    _simulators[pool].sit(person, _log(pool, person))


class _Simulator:
    def __init__(self, study: Study, plugin: Path | None) -> None:
        self._plugins = load_plugins(study.settings, plugin)
        self._study = study
        self._truth = Truth(study)
        self._hash_of = cache(file_hash)

    @cached_property
    def _templates(self) -> Templates:
        return question_templates(self._study)

    def sit(self, person: _Person, log: Path) -> None:
        settings = self._study.settings
        seed = session_seed(settings.seed, person.task, person.participant, person.visit)
        state = SessionState(settings, self._study.pictures, seed, person.group, person.order)
        state = replace(state, visit=person.visit, plugins=self._plugins if person.task == "viewing" else {})
        (self._bubbles if person.task == "bubbles" else self._viewing)(state, person, log)

    def _bubbles(self, state: SessionState, person: _Person, log: Path) -> None:
        settings = state.settings
        observer = BubblesObserver(self._templates, settings.simulation, state.seed)
        display = SimulatedDisplay(observer, settings.screen.refresh_hz)
        with self._logged(state, person, log, {"skill": observer.skill}) as state:
            run_bubbles(state, new_stage(display, settings, "bubbles"))

    def _viewing(self, state: SessionState, person: _Person, log: Path) -> None:
        settings = state.settings
        own = session_seed(
            settings.seed, person.task, person.participant
        )  # A person leans alike at every visit.
        interests, planted = self._truth.plant(
            plan_viewing(state), own, (person.group, f"visit {person.visit}")
        )
        viewer = Viewer(interests, settings, state.seed)
        display = SimulatedDisplay(viewer, settings.screen.refresh_hz)
        tracker = SimulatedTracker(viewer, display.now, settings, state.seed)
        with (
            self._logged(state, person, log, planted) as state,
            closing(SampleWriter(log.with_name("gaze-1.csv"), durable=False)) as writer,
        ):
            run_viewing(state, new_stage(display, settings, "viewing"), Recorder(tracker, display, writer))

    @contextmanager
    def _logged(
        self, state: SessionState, person: _Person, path: Path, truth: dict[str, Any]
    ) -> Iterator[SessionState]:
        header = new_header(state, person.task, "simulated", person.participant, self._hash_of, truth)
        start_log(path, header, durable=False)
        with LogWriter(path, durable=False) as log:
            state = replace(state, sink=log.write)
            yield state
            state.end("completed")
