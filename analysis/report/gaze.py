"""The gaze part of the results: quality, exclusions and the measures of looking."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from gazemix.analysis.dataset import describe, split
from gazemix.analysis.gaze import adaptive
from gazemix.analysis.gaze.areas import shapes_of
from gazemix.analysis.gaze.measures import GazeMeasures
from gazemix.analysis.io.output import staged, write_csv
from gazemix.analysis.io.sessions import SessionGaze
from gazemix.analysis.plot import gaze as figures
from gazemix.analysis.plot.overlays import thumbnail
from gazemix.analysis.report.page import Block, Chooser, Gallery, Panel, Section, Table, Text, write_page
from gazemix.protocols.study.gaze import Gaze
from gazemix.protocols.text import file_stem

_FOR_READERS = {"picture": "image"}  # As in weights.csv, and as `gazemix fit` reads it.


@dataclass(frozen=True)
class QualityReport:
    quality: list[Block]
    exclusions: list[Block]
    methods: str


def quality_report(gazes: Sequence[SessionGaze], rules: Gaze, out: Path) -> QualityReport:
    """Write the tables of some sessions' trials in `out`, and return their part of the report."""
    if not (gazes := [gaze for gaze in gazes if len(gaze.trials)]):
        return QualityReport([], [], "")
    trials = pd.concat([gaze.trials for gaze in gazes], ignore_index=True)
    dropped = pd.concat([gaze.dropped for gaze in gazes], ignore_index=True)
    _save(trials, out / "trials.csv", digits=7)
    _save(dropped[[*dropped.loc[:, :"detail"], "onset_ms", "x", "y"]], out / "dropped.csv", digits=7)
    return QualityReport(
        _quality(trials, out), _exclusions(dropped, trials, out), _methods(trials, dropped, rules)
    )


def write_measures(measures: GazeMeasures, out: Path) -> None:
    with staged(out, "measure", inputs=measures.data.files) as stage:
        write_page(
            stage / "report.html",
            "How people looked",
            [Section("Gaze measures", measures_report(measures, stage / "gaze"))],
        )


def measures_report(measures: GazeMeasures, out: Path) -> list[Block]:
    """Write the measures' tables, maps and figures in `out`, and return their part of the report."""
    data, tables, rules = measures.data, measures.tables, measures.data.gaze
    for name, table in tables.items():
        _save(table, out / f"{name}.csv", digits=10 if name == "fixations" else 6)
    (out / "maps").mkdir()
    for names, heights in measures.maps.items():
        np.save(out / "maps" / f"{file_stem(*names)}.npy", heights)
    small = cache(lambda image: thumbnail(data.pictures[image].load()))
    drawn = sorted(split(data.table, measures.by), key=lambda group: -len(group[1]))[: figures.MOST_DRAWN]
    panels = []
    for labels, rows in sorted(drawn, key=lambda group: describe(group[0])):
        heights, own = measures.maps[tuple(labels.values())], data.table.take(rows)
        panels.append(
            Panel(
                describe(labels),
                [Gallery(figures.looking(small(labels["image"]), heights, rules.coverage_level, own))],
            )
        )
    legend = "A circle's area is a fixation's duration, and the white one is the first that was kept."
    if len(panels) < len(measures.maps):
        legend += (
            f" These are the {len(panels)} conditions with most fixations. {out.name}/maps has every map."
        )
    caption = (
        f"Coverage is the share of the picture where the fixation map exceeds {rules.coverage_level:g} of its "
        f"peak. Ambient is the share of fixations that a saccade of over {rules.ambient_saccade_deg:g}° follows."
    )
    course: list[Block] = [_table(tables["conditions"], caption, out, "conditions.csv")]
    if "time-course" in tables:
        course.append(figures.course(tables["time-course"]).image(file=out / "time-course.svg"))
    blocks: list[Block] = [
        Panel("Fixation maps and scanpaths", [Text(legend, "note"), Chooser("Condition", panels)]),
        Panel("Coverage, and ambient and focal viewing", course),
    ]
    if len(tables.get("areas", ())):
        examples = tables["areas-by-trial"].drop_duplicates("image")[: figures.MOST_DRAWN].to_dict("records")
        caption = "Means per trial. Looked is the share of trials with a fixation in the area."
        areas: list[Block] = [
            Gallery(
                [
                    figures.areas(small(row["image"]), row["image"], shapes_of(data.areas, row))
                    for row in examples
                ]
            ),
            _table(tables["areas"], caption, out, "areas.csv"),
            _table(tables["transitions"], "Saccades from one area to another.", out, "transitions.csv"),
        ]
        blocks.append(Panel("Areas of interest", areas))
    return blocks


def _save(rows: pd.DataFrame, path: Path, digits: int | None = None) -> None:
    write_csv(rows if "image" in rows else rows.rename(columns=_FOR_READERS), path, digits)


def _table(rows: pd.DataFrame, caption: str, out: Path, name: str) -> Table:
    return Table(rows[[name for name in rows if not name.endswith("_se")]], caption, f"{out.name}/{name}")


def _quality(trials: pd.DataFrame, out: Path) -> list[Block]:
    measures = ["loss", "precision_rms_deg", "precision_sd_deg", "offset_deg", "calibration_error_deg"]
    people = trials.groupby("participant")
    counts = people.agg(trials=("kept", "size"), kept=("kept", "sum"), fixations=("fixations", "sum"))
    table = counts.join(people[measures].mean().dropna(axis=1, how="all")).reset_index()
    _save(table, out / "quality.csv", digits=6)
    said = {
        "loss": "{:.1%} of gaze was lost, blinks included",
        "precision_rms_deg": "successive samples lay {:.2f}° apart (root mean square)",
        "offset_deg": "gaze rested {:.2f}° from the centre dot",
    }
    parts = [text.format(trials[name].median()) for name, text in said.items() if trials[name].notna().any()]
    return [
        Text(f"In the median trial, {'; '.join(parts)}." if parts else "These recordings hold no samples."),
        _table(
            table, f"Each participant's means. {out.name}/trials.csv has every trial.", out, "quality.csv"
        ),
    ]


def _exclusions(dropped: pd.DataFrame, trials: pd.DataFrame, out: Path) -> list[Block]:
    lost = dropped[dropped["what"] == "trial"]
    summary = f"Trials kept: {trials['kept'].sum():,} of {len(trials):,}, with {trials['fixations'].sum():,} fixations."
    blocks: list[Block] = [Text(summary, "warning" if trials["kept"].mean() < 0.8 else "plain")]
    if (off := (dropped["reason"] == "off the picture").sum()) > trials["fixations"].sum() / 3:
        blocks.append(
            Text(f"{off:,} fixations fell off the picture. Check where the pictures stood.", "warning")
        )
    if len(dropped):
        counts = dropped.value_counts(["what", "reason"]).reset_index()
        blocks.append(Table(counts, "What was dropped, and why.", f"{out.name}/dropped.csv"))
    if len(lost):
        columns = ["participant", "trial", "picture", "question", "reason", "detail"]
        blocks.append(
            Table(
                lost[columns].rename(columns=_FOR_READERS), "The dropped trials.", f"{out.name}/dropped.csv"
            )
        )
    return blocks


def _methods(trials: pd.DataFrame, dropped: pd.DataFrame, rules: Gaze) -> str:
    how = {
        "adaptive": "found with thresholds on speed and on steps in position that followed each recording's "
        f"local noise; losses of up to {adaptive.LONGEST_GAP_MS} ms within a fixation were bridged",
        "ivt": f"found by I-VT at {rules.velocity_deg_s:g}°/s (Salvucci & Goldberg, 2000)",
        "idt": f"found by I-DT at {rules.dispersion_deg:g}° (Salvucci & Goldberg, 2000)",
        "tracker": "those of the tracker's own parser",
    }[rules.method]
    if others := (trials["method"] != rules.method).sum():
        how += f". In {others:,} trials without samples they were those of the tracker's own parser"
    reasons = dropped.value_counts(["what", "reason"]).sort_index(ascending=False)
    left_out = "; ".join(f"{n:,} {what}{'s' * (n != 1)} ({reason})" for (what, reason), n in reasons.items())
    return (
        f"Fixations were {how}.{f' They lasted at least {rules.shortest_ms:g} ms.' if rules.shortest_ms else ''} "
        f"{'An offset that gaze on the centre dot showed over several trials was subtracted. ' * rules.correct_offset}"
        f"A trial was dropped with over {rules.max_loss:.0%} of gaze lost, over {rules.max_precision_deg:g}° of "
        f"sample-to-sample noise, or gaze over {rules.max_offset_deg:g}° from the centre dot. "
        f"{f'Dropped in all: {left_out}. ' if left_out else ''}"
        f"This left {trials['fixations'].sum():,} fixations in {trials['kept'].sum():,} of {len(trials):,} "
        f"trials. Fixation maps (Wooding, 2002) used Gaussians of σ = {rules.map_sigma_deg:g}°"
        f"{', weighted by duration' if rules.map_by_duration else ''}. Coefficient K follows Krejtz et al. (2016)."
    )
