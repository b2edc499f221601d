"""The gaze part of a study's results: quality, exclusions and the measures of looking."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from gazemix.analysis.gaze import adaptive
from gazemix.analysis.gaze.areas import MEASURES, measure_areas, study_shapes, trial_shapes
from gazemix.analysis.gaze.measures import by_participant, fixation_map, time_course, with_modes
from gazemix.analysis.io.output import write_csv
from gazemix.analysis.io.sessions import SessionGaze
from gazemix.analysis.plot import gaze as figures
from gazemix.analysis.report.page import Block, Chooser, Gallery, Panel, Table, Text
from gazemix.protocols.study.gaze import Area, Gaze
from gazemix.protocols.study.model import Study
from gazemix.protocols.text import file_stem

_CONDITION = ["picture", "question"]
_FOR_READERS = {"picture": "image"}  # As in weights.csv, and as `gazemix fit` reads it.


@dataclass(frozen=True)
class GazeReport:
    quality: list[Block]
    exclusions: list[Block]
    measures: list[Block]
    methods: str


def gaze_report(gazes: Sequence[SessionGaze], study: Study, out: Path) -> GazeReport:
    """Write the tables and figures of some sessions' gaze in `out`, and return their part of the report."""
    if not (gazes := [gaze for gaze in gazes if len(gaze.trials)]):
        return GazeReport([], [], [], "")
    rules = study.settings.gaze
    trials = pd.concat([gaze.trials for gaze in gazes], ignore_index=True)
    dropped = pd.concat([gaze.dropped for gaze in gazes], ignore_index=True)
    fixations = pd.concat([gaze.fixations for gaze in gazes], ignore_index=True)
    fixations = with_modes(fixations, rules.ambient_saccade_deg)
    imported = {
        (gaze.trials["participant"][0], n): areas for gaze in gazes for n, areas in gaze.areas.items()
    }
    for name, table in {"fixations": fixations, "trials": trials, "dropped": dropped}.items():
        _save(table, out / f"{name}.csv", digits=7)
    measures = [
        *_looking(fixations, trials, study, out),
        *_areas(fixations, trials, imported, study, out),
    ]
    return GazeReport(
        _quality(trials, out),
        _exclusions(dropped, trials, out),
        measures if len(fixations) else [],
        _methods(trials, dropped, rules),
    )


def _save(rows: pd.DataFrame, path: Path, digits: int | None = None) -> None:
    write_csv(rows.rename(columns=_FOR_READERS), path, digits)


def _table(rows: pd.DataFrame, caption: str, out: Path, name: str) -> Table:
    _save(rows, out / name, digits=6)
    shown = rows[[name for name in rows if not name.endswith("_se")]].rename(columns=_FOR_READERS)
    return Table(shown, caption, f"{out.name}/{name}")


def _quality(trials: pd.DataFrame, out: Path) -> list[Block]:
    measures = ["loss", "precision_rms_deg", "precision_sd_deg", "offset_deg", "calibration_error_deg"]
    people = trials.groupby("participant")
    counts = people.agg(trials=("kept", "size"), kept=("kept", "sum"), fixations=("fixations", "sum"))
    table = counts.join(people[measures].mean().dropna(axis=1, how="all")).reset_index()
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
        columns = ["participant", "trial", *_CONDITION, "reason", "detail"]
        blocks.append(
            Table(
                lost[columns].rename(columns=_FOR_READERS), "The dropped trials.", f"{out.name}/dropped.csv"
            )
        )
    return blocks


def _looking(fixations: pd.DataFrame, trials: pd.DataFrame, study: Study, out: Path) -> list[Block]:
    """Write each condition's fixation map, and describe coverage and ambient and focal viewing."""
    shown = fixations.merge(trials[["participant", "trial", "width_px", "height_px", "ppd"]])
    (out / "maps").mkdir(exist_ok=True)
    rules, rows, panels = study.settings.gaze, [], []
    drawn = set(shown.value_counts(_CONDITION).index[: figures.MOST_DRAWN])
    for (picture, question), own in shown.groupby(_CONDITION):
        x, y, width, height, ppd = (
            own[name].to_numpy() for name in ("x", "y", "width_px", "height_px", "ppd")
        )
        size_deg = np.mean(width / ppd), np.mean(height / ppd)
        weights = own["duration_ms"].to_numpy() if rules.map_by_duration else np.ones(len(own))
        heights = fixation_map(
            x / width * size_deg[0], y / height * size_deg[1], weights, size_deg, rules.map_sigma_deg
        )
        np.save(out / "maps" / f"{file_stem(picture, question)}.npy", heights.astype(np.float32))
        if (picture, question) in drawn:
            gallery = figures.looking(study, picture, heights, own)
            panels.append(Panel(f"{picture} · {question}", [gallery]))
        rows.append((picture, question, len(own), np.mean(heights > rules.coverage_level)))
    table = pd.DataFrame(rows, columns=[*_CONDITION, "fixations", "coverage"])
    if fixations["mode"].notna().any():
        table = table.merge(by_participant(fixations, _CONDITION), how="left")
    caption = (
        f"Coverage is the share of the picture where the fixation map exceeds {rules.coverage_level:g} of its "
        f"peak. Ambient is the share of fixations that a saccade of over {rules.ambient_saccade_deg:g}° follows."
    )
    blocks: list[Block] = [_table(table, caption, out, "conditions.csv")]
    if fixations["mode"].notna().any():
        course = time_course(fixations, trials["duration_ms"].quantile(0.9))
        _save(course, out / "time-course.csv", digits=6)
        blocks.append(figures.course(course, out / "time-course.svg"))
    legend = "A circle's area is a fixation's duration, and the white one is the first."
    if len(panels) < len(rows):
        legend += (
            f" These are the {len(panels)} conditions with most fixations. {out.name}/maps has every map."
        )
    return [
        Panel("Fixation maps and scanpaths", [Text(legend, "note"), Chooser("Condition", panels)]),
        Panel("Coverage, and ambient and focal viewing", blocks),
    ]


def _areas(
    fixations: pd.DataFrame,
    trials: pd.DataFrame,
    imported: dict[tuple[str, int], tuple[Area, ...]],
    study: Study,
    out: Path,
) -> list[Block]:
    if not imported and not study.settings.gaze.areas:
        return []
    measures, transitions = measure_areas(fixations, trials, imported, study)
    _save(measures, out / "areas-by-trial.csv", digits=6)
    _save(transitions, out / "transitions-by-trial.csv")
    if measures.empty:
        return []
    groups = measures.assign(looked=measures["count"] > 0).groupby([*_CONDITION, "area"])
    means = groups[["looked", *MEASURES]].mean().reset_index()
    moves = transitions.groupby([*_CONDITION, "from", "to"])["count"].sum().reset_index()
    images = []
    examples = measures.drop_duplicates("picture")[["participant", "trial"]].merge(trials)
    for trial in examples[examples["picture"].isin(study.pictures)][: figures.MOST_DRAWN].itertuples():
        own = imported.get((trial.participant, trial.trial), ())
        shapes = study_shapes(study, trial.picture) + trial_shapes(own, (trial.width_px, trial.height_px))
        images.append(figures.areas(study, trial.picture, shapes))
    caption = "Means per trial. Looked is the share of trials with a fixation in the area."
    blocks: list[Block] = [
        Gallery(images),
        _table(means, caption, out, "areas.csv"),
        _table(moves, "Saccades from one area to another.", out, "transitions.csv"),
    ]
    return [Panel("Areas of interest", blocks)]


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
        f"A trial was dropped with over {rules.max_loss:.0%} of gaze lost, over {rules.max_precision_deg:g}° of "
        f"sample-to-sample noise, or gaze over {rules.max_offset_deg:g}° from the centre dot. "
        f"{f'Dropped in all: {left_out}. ' if left_out else ''}"
        f"This left {trials['fixations'].sum():,} fixations in {trials['kept'].sum():,} of {len(trials):,} "
        f"trials. Fixation maps (Wooding, 2002) used Gaussians of σ = {rules.map_sigma_deg:g}°"
        f"{', weighted by duration' if rules.map_by_duration else ''}. Coefficient K follows Krejtz et al. (2016)."
    )
