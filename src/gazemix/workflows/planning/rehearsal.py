"""Run one Bubbles condition on simulated observers, through the real task but in memory."""

from collections.abc import Callable, Iterable

from gazemix.analysis.bubbles.logs import Records, condition_records
from gazemix.experiments.simulation.display import Observer, SimulatedDisplay
from gazemix.experiments.tasks.bubbles_task import run_bubbles
from gazemix.experiments.tasks.session import SessionState
from gazemix.protocols.study.bubbles import Condition
from gazemix.protocols.study.model import Study
from gazemix.workflows.lab.session_setup import new_stage


def rehearse(
    study: Study, condition: Condition, observer: Callable[[int], Observer], seeds: Iterable[int], trials: int
) -> Records:
    """Return the records of one participant for each seed. `observer` makes that participant from the seed."""
    assert study.settings.bubbles is not None
    task = study.settings.bubbles.model_copy(update={"groups": {"rehearsal": (condition,)}, "trials": trials})
    settings = study.settings.model_copy(update={"bubbles": task})
    sessions = []
    for number, seed in enumerate(seeds, start=1):
        state = SessionState(settings, study.pictures, seed, "rehearsal")
        display = SimulatedDisplay(observer(seed), settings.screen.refresh_hz)
        run_bubbles(state, new_stage(display, settings, "bubbles"))
        sessions.append((f"sim-{number}", state.records))
    return condition_records(sessions, condition.pair, condition.question)
