"""Tell a lab what its study will take and give, before it recruits anyone."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import pandas as pd

from gazemix.analysis.bubbles.logs import Records, condition_records
from gazemix.analysis.io.output import staged, write_csv
from gazemix.analysis.report.bubbles import staircase_blocks
from gazemix.analysis.report.page import Bullets, Chooser, Panel, Section, Table, Text, write_page
from gazemix.analysis.workers import in_processes
from gazemix.experiments.simulation.bubbles_observer import pixel_template
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.sessions import list_sessions, select_sessions
from gazemix.protocols.study.bubbles import Bubbles, Condition
from gazemix.protocols.study.model import Study
from gazemix.protocols.text import file_stem
from gazemix.stimuli.contrast import load_contrast
from gazemix.workflows.planning.forecast import Forecast, forecast
from gazemix.workflows.planning.pilot_advice import (
    LENGTH_ASSUMPTIONS,
    outlook_blocks,
    recommendation,
    session_lengths,
)

_PARTICIPANTS = (1, 2, 4, 6, 8, 10, 15, 20, 30, 40, 60)
_LENGTHS = (0.25, 0.5, 1, 1.5, 2)  # Of the planned session.


@dataclass(frozen=True)
class _Outlook:
    advice: list[str]
    panel: Panel
    power: pd.DataFrame


def pilot_study(study: Study, workers: int | None = None) -> tuple[list[str], Path]:
    """Write `results/pilot/`. Return the recommendations and the report."""
    task = study.settings.bubbles
    if not (task or study.settings.viewing):
        raise GazemixError(f"{study.file}: there is no task to pilot. Add [bubbles] or [viewing].")
    out = study.own(study.results / "pilot")
    with staged(out, "pilot") as stage:
        advice, sections = _bubbles(study, task, stage, workers) if task else ([], [])
        if study.settings.viewing:
            from gazemix.workflows.planning.viewing_power import viewing_power_section

            sections.append(viewing := viewing_power_section(study, stage))
            advice += [block.text for block in viewing.blocks[:1] if isinstance(block, Text)]
        first = Section("Recommendation", [Bullets(advice)])
        write_page(stage / "report.html", f"Pilot: {study.settings.title}", [first, *sections])
    return advice, out / "report.html"


def _bubbles(study: Study, task: Bubbles, out: Path, workers: int | None) -> tuple[list[str], list[Section]]:
    piloted, advice = _pilot_records(study, task)
    alike = defaultdict(list)  # Without a pilot, the questions of one pair have one forecast.
    for condition in task.conditions:
        planned = task.participants_per_group * sum(condition in group for group in task.groups.values())
        alike[condition if piloted[condition] else condition.pair, planned].append(condition)
    calls = [(study, own, planned, piloted[own[0]], out.resolve()) for (_, planned), own in alike.items()]
    outlooks = list(in_processes(lambda call: _outlook(*call), calls, "Rehearsing", workers))
    lengths = session_lengths(task, piloted)
    write_csv(pd.concat([each.power for each in outlooks]), out / "power.csv", digits=3)
    write_csv(lengths, out / "session_length.csv", digits=3)
    advice += [line for each in outlooks for line in each.advice]
    least, most = f"{lengths.least_min.min():.0f}", f"{lengths.most_min.max():.0f}"
    advice.append(f"A Bubbles session takes about {' to '.join(dict.fromkeys((least, most)))} minutes.")
    return advice, [
        Section("Bubbles", [Chooser("Condition", [each.panel for each in outlooks])]),
        Section("Session length", [Table(lengths, LENGTH_ASSUMPTIONS, "session_length.csv", digits=0)]),
    ]


def _pilot_records(study: Study, task: Bubbles) -> tuple[dict[Condition, Records], list[str]]:
    """Return each condition's pilot trials, and a sentence for each pilot session that cannot be used."""
    sessions, notes = [], []
    if list_sessions(study, "pilot"):
        selection = select_sessions(study, "pilot")
        sessions = [(session.participant, session.records) for session in selection.bubbles]
        unused = (each for each in selection.left_out if each.task == "bubbles")
        notes = [*(f"Pilot {each.participant}: {each.reason}" for each in unused), *selection.notes]
    return {each: condition_records(sessions, each.pair, each.question) for each in task.conditions}, notes


def _outlook(
    study: Study, conditions: list[Condition], planned: int, piloted: Records, out: Path
) -> _Outlook:
    task, pair, questions = study.settings.bubbles, conditions[0].pair, [each.question for each in conditions]
    assert task is not None
    template = pixel_template(study, pair)
    expected = forecast(study, conditions[0], template, piloted)
    name, folder = f"{pair}, {' and '.join(questions)}", out / file_stem(pair, *questions)
    who = "the pilot participants" if piloted else "simulated observers"
    verdict = recommendation(expected, planned, task.trials)
    staircases = staircase_blocks(expected.records, folder)
    picture = load_contrast(study, pair).means[0]
    blocks = [
        Text(verdict),
        *outlook_blocks(expected, picture, template, planned, task, who, folder),
        *staircases,
    ]
    warnings = [f"{name}, {who}: {block.text}" for block in staircases if isinstance(block, Text)]
    power = _power_table(expected, conditions, planned, task.trials)
    return _Outlook([f"{name}: {verdict}", *warnings], Panel(name, blocks), power)


def _power_table(expected: Forecast, conditions: list[Condition], planned: int, trials: int) -> pd.DataFrame:
    people, lengths = sorted({*_PARTICIPANTS, planned}), sorted({max(1, round(trials * k)) for k in _LENGTHS})
    cases = zip(expected.effects.items(), expected.curves, strict=True)
    rows = [
        (each.pair, each.question, n, length, *case, curve.power(n, length))
        for each, n, length, (case, curve) in product(conditions, people, lengths, cases)
    ]
    return pd.DataFrame(
        rows, columns=["pair", "question", "participants", "trials", "assumption", "effect", "power"]
    )
