"""A study's report, and the tables beside it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from gazemix.analysis.io.output import write_csv
from gazemix.analysis.mixture.pipeline import Fitted
from gazemix.analysis.mixture.tables import COLUMNS
from gazemix.analysis.report.findings import count
from gazemix.analysis.report.gaze import gaze_report
from gazemix.analysis.report.mixture import mixture_report
from gazemix.analysis.report.page import Block, Bullets, Chooser, Panel, Section, Table, Text, write_page
from gazemix.analysis.report.references import methods_section
from gazemix.analysis.responses import judgments, mean_ratings, own_ratings
from gazemix.analysis.results import Results
from gazemix.analysis.study_steps import Steps
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.log import Session
from gazemix.protocols.study.material import FREE_VIEWING
from gazemix.protocols.study.model import Study
from gazemix.protocols.text import file_stem

_BANNERS = {
    "participants": "",
    "pilot": "These are pilot runs, not the study's participants.",
    "simulated": "The participants are simulated. These results test the method, and say nothing about people.",
}


def write_report(study: Study, steps: Steps, out: Path) -> tuple[Results, list[str]]:
    """Write all of a study's results in `out`. Return them, and what the user must be warned of."""
    selection = steps.selection
    left_out = [*selection.left_out, *steps.broken]
    refusals = [f"Left out: {each.participant} ({each.task}): {each.reason}" for each in left_out]
    answers = judgments(selection.viewing)
    if left_out and not (steps.maps or steps.gazes or len(answers)):
        raise GazemixError("\n".join([f"{study.data}: no session can be analysed.", *refusals]))
    tables = {
        "judgments": answers,
        "ratings": mean_ratings(answers),
        "left_out": pd.DataFrame(map(vars, left_out), columns=["participant", "task", "reason"]),
    }
    findings, bubbles, methods = _bubbles(steps, tables, out)
    (out / "gaze").mkdir()
    gaze = gaze_report(steps.gazes, study, out / "gaze")
    methods.append(gaze.methods)
    opening: list[Block] = []
    sections: list[Section] = []
    mixture_tables = {}
    if steps.fitted:
        fitted = _with_judgments(steps.fitted, answers)
        mixture = mixture_report(fitted, out, _planted(selection.viewing))
        findings = [*mixture.findings, *findings]
        opening, sections, mixture_tables = [mixture.weights_chart], mixture.sections, mixture.tables
        methods.append(mixture.methods)
    else:
        tables["weights"] = pd.DataFrame(columns=["image", "question", *COLUMNS["weights"]])
        if selection.viewing:
            findings.append("No fixation was kept, so there are no weights. See the exclusions.")
    if left_out:
        findings.append(f"{count(len(left_out), 'session')} left out. See the exclusions.")
    for name, table in tables.items():
        write_csv(table, out / f"{name}.csv", digits=8)

    notes = [Text(note, "warning") for note in selection.notes]
    exclusions = (
        [Table(tables["left_out"], "Sessions that were left out.", "left_out.csv")] if left_out else []
    )
    ratings = Table(
        tables["ratings"], "Mean ratings with 95 % intervals. judgments.csv has each one.", "ratings.csv"
    )
    page = [
        Section("Findings", [*notes, Bullets(findings or ["No trial has been finished yet."]), *opening]),
        Section("Quality", gaze.quality),
        Section("Exclusions", [*exclusions, *gaze.exclusions]),
        Section("Bubbles", bubbles),
        *sections,
        Section("Ratings", [ratings] if len(answers) else []),
        Section("Gaze measures", gaze.measures),
        methods_section(methods),
    ]
    banner = _BANNERS[selection.pool]
    write_page(out / "report.html", study.settings.title, page, banner)
    results = Results(mixture_tables | tables, tuple(findings), study.results / "report.html")
    return results, [*filter(None, [banner]), *selection.notes, *refusals]


def _bubbles(
    steps: Steps, tables: dict[str, pd.DataFrame], out: Path
) -> tuple[list[str], list[Block], list[str]]:
    """Copy the classification maps' files, add their table, and return their findings, blocks and methods."""
    if not steps.maps:
        return [], [], []
    maps = [stored.load() for stored in steps.maps]
    for each, stored in zip(maps, steps.maps, strict=True):
        stored.copy_files(out / "bubbles" / file_stem(each.pair, each.question))
    tables["bubbles"] = pd.DataFrame([each.summary for each in maps])
    blocks: list[Block] = [
        Table(tables["bubbles"], "The classification maps. Their files are under bubbles/.", "bubbles.csv"),
        Chooser("Map", [Panel(f"{each.pair} · {each.question}", each.blocks) for each in maps]),
    ]
    findings = [f"Bubbles, {each.pair} · {each.question}: {each.finding}" for each in maps]
    return findings, blocks, list(dict.fromkeys(each.methods for each in maps))


def _with_judgments(fitted: Fitted, answers: pd.DataFrame) -> Fitted:
    """Join each participant's weights to their group and their rating."""
    groups = fitted.design.fixations[["participant", "group"]].drop_duplicates()
    own = fitted.tables["participant_weights"].merge(groups, how="left")
    own = own.merge(own_ratings(answers), how="left", on=["image", "question", "participant"])
    return replace(fitted, tables=fitted.tables | {"participant_weights": own})


def _planted(sessions: Sequence[Session]) -> pd.DataFrame | None:
    """Return the mean of the simulated viewers' own weights in each condition."""
    rows = [
        (each["picture"], each["question"] or FREE_VIEWING, factor, weight)
        for session in sessions
        for each in (session.header.truth or {}).get("weights", [])
        for factor, weight in each["weights"].items()
    ]
    keys = ["image", "question", "factor"]
    return (
        pd.DataFrame(rows, columns=[*keys, "planted"]).groupby(keys, as_index=False).mean() if rows else None
    )
