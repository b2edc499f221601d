"""A study's classification maps, from its sessions' logs."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from gazemix.analysis.bubbles.logs import condition_records, trials_from_records
from gazemix.analysis.bubbles.maps import Verdict, band_maps
from gazemix.analysis.bubbles.masks import Plane
from gazemix.analysis.bubbles.result import ClassificationMap, semantic_densities
from gazemix.analysis.io.output import write_csv
from gazemix.analysis.report.bubbles import methods_text, staircase_blocks, write_map
from gazemix.analysis.report.page import Block, Text
from gazemix.protocols.log import Session
from gazemix.protocols.records import BubblesTrial
from gazemix.protocols.study.model import Study
from gazemix.stimuli.contrast import load_contrast

_RESAMPLES = 24


@dataclass(frozen=True)
class StudyMap:
    """The map of one pair (or set) and question. Without evidence there is no `density`, and `finding` says why.

    `replicates` are densities from resampled participants: n x rows x columns.
    """

    pair: str
    question: str
    pictures: tuple[str, ...]
    verdict: Verdict
    finding: str
    density: Plane | None
    replicates: Plane | None
    summary: dict[str, Any]
    blocks: list[Block]
    methods: str
    speed_alone: bool = False


def conditions_in(sessions: Sequence[Session]) -> list[tuple[str, str]]:
    """List the pairs and questions that have main trials."""
    trials = (trial for session in sessions for trial in session.select(BubblesTrial))
    return sorted(
        {(trial.pair, trial.question) for trial in trials if trial.phase == "main" and not trial.too_fast}
    )


def study_map(sessions: Sequence[Session], pair: str, question: str, study: Study, out: Path) -> StudyMap:
    """Map one condition, and write its files in `out`. Weak or few data are a finding, not an error."""
    records = condition_records(
        [(session.participant, session.records) for session in sessions], pair, question
    )
    trials, settings, task = (
        trials_from_records(records),
        study.settings.classification,
        study.settings.bubbles,
    )
    # The study file may have lost a pair since its sessions were run.
    contrast = load_contrast(study, pair) if task and pair in {*study.settings.pairs, *task.sets} else None
    pictures = contrast.pictures if contrast else ()
    row: dict[str, Any] = {"pair": pair, "question": question}
    staircases = staircase_blocks(records, out)
    if obstacle := trials.obstacle():
        finding = f"There is no map: {obstacle}."
        row |= {"verdict": "no evidence", "participants": len(trials.names), "trials": len(trials)}
        write_csv(pd.DataFrame([row]), out / "summary.csv")
        blocks = [Text(finding, "warning"), *staircases]
        return StudyMap(pair, question, pictures, "no evidence", finding, None, None, row, blocks, "")

    result = ClassificationMap(trials, settings, band_maps(trials, settings, resamples=_RESAMPLES))
    backdrop, difference = (contrast.means[0], contrast.difference()) if contrast else (None, None)
    blocks = [*write_map(result, out, backdrop, difference), *staircases]
    density, replicates = semantic_densities(result)
    return StudyMap(
        pair=pair,
        question=question,
        pictures=pictures,
        verdict=result.verdict,
        finding=result.finding,
        density=density,
        replicates=replicates,
        summary=row | result.summary,
        blocks=blocks,
        methods=methods_text(result),
        speed_alone=result.speed_alone,
    )
