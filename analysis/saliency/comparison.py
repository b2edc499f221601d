"""Compare models on the same fixations, between the centre baseline and the inter-observer ceiling."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from gazemix.analysis.io.output import staged, write_csv
from gazemix.analysis.plot.style import COLOURS, Image, chart
from gazemix.analysis.report.page import Section, Table, Text, write_page
from gazemix.analysis.saliency.ceiling import best_width_deg, ceiling
from gazemix.analysis.saliency.models import Model, plain_model, saved_maps
from gazemix.analysis.saliency.viewings import Viewings
from gazemix.analysis.workers import in_threads
from gazemix.protocols.errors import GazemixError
from gazemix.stimuli.pictures import load_picture

CENTRE, CEILING = "centre", "other observers"
_CHARTED = {
    "nss": "NSS",
    "auc": "AUC",
    "auc_shuffled": "Shuffled AUC",
    "cc": "CC",
    "sim": "SIM",
    "kl": "KL, nats (lower is better)",
}


def compare_models(
    viewings: Viewings, out: Path, models: Sequence[str], maps: Mapping[str, Path], workers: int | None = None
) -> pd.DataFrame:
    """Score `models` and folders of `maps`, write the tables, figure and report, and return the summary."""
    if taken := [name for name in maps if name in (*models, CENTRE, CEILING)]:
        raise GazemixError(
            f"--map {taken[0]}: the comparison already has a row of that name. Choose another."
        )
    built = {name: plain_model(name) for name in models}
    built |= {name: saved_maps(folder, viewings.sizes) for name, folder in maps.items()}
    width_deg = best_width_deg(viewings)
    scores = _score_all(viewings, built, width_deg, workers)
    summary = summarise(scores)
    methods = (
        f"Each model was scored on {len(viewings.fixations):,} fixations of "
        f"{viewings.fixations['participant'].nunique()} participants on {len(viewings.sizes)} pictures. Metrics "
        "were averaged within pictures first. Intervals are Student's 95 % intervals over pictures, so they speak "
        "of other pictures seen by the same people; they need 3 pictures. The centre is a central Gaussian with the "
        "spread of all the fixations. The ceiling predicts each participant from the others' fixations, blurred "
        f"by {width_deg:g}°. It needs 2 participants and rises with their number, so a good model can pass it. "
        "CC, SIM and KL compare a map with all the fixations blurred by 1°, and have no such ceiling."
    )
    with staged(out, "compare") as stage:
        write_csv(scores, stage / "scores.csv", digits=6)
        write_csv(summary, stage / "comparison.csv", digits=6)
        caption = "Every metric. The last three columns are the paired difference from the best model."
        figure = _figure(summary, stage / "comparison.svg")
        blocks = Text(_finding(summary)), figure, Table(summary, caption, "comparison.csv", 3)
        sections = [Section("Scores", blocks), Section("Methods", [Text(methods)])]
        write_page(stage / "report.html", "Attention models compared", sections)
    return summary


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    """Return each model's mean and interval for each metric, the best first, and its distance from the best."""
    rows = []
    for metric in sorted(
        scores.columns.drop(["model", "image", "fixations"]), key=lambda name: name != "nss"
    ):
        values = scores.pivot(index="image", columns="model", values=metric).dropna(axis=1, how="all")
        ranked = values.mean().sort_values(ascending=metric == "kl").index
        for model in ranked:
            best = values[next(name for name in ranked if name != CEILING)]
            rows.append(
                (
                    metric,
                    model,
                    values[model].count(),
                    *_interval(values[model]),
                    *_interval(values[model] - best),
                )
            )
    estimates = ["mean", "ci_low", "ci_high", "from_best", "from_best_low", "from_best_high"]
    return pd.DataFrame(rows, columns=["metric", "model", "pictures", *estimates])


def _finding(summary: pd.DataFrame) -> str:
    nss = summary[(summary["metric"] == "nss") & (summary["model"] != CEILING)]
    close = nss["model"][1:][~(nss["from_best_high"][1:] < 0)]
    lead = (
        f"These pictures do not tell it from {', '.join(close)}."
        if len(close)
        else "It is ahead of each other one."
    )
    return f"The highest NSS, {nss['mean'].iloc[0]:.2f}, is that of {nss['model'].iloc[0]}. {lead}"


def _score_all(
    viewings: Viewings, models: Mapping[str, Model], width_deg: float, workers: int | None
) -> pd.DataFrame:
    def score(image: str) -> list[dict[str, object]]:
        picture, size = load_picture(viewings.files[image]), viewings.sizes[image]
        rows = {
            name: viewings.score(image, model(picture, viewings.ppd, image)) for name, model in models.items()
        }
        rows[CENTRE] = viewings.score(image, viewings.centre(size))
        rows[CEILING] = ceiling(viewings, image, width_deg)
        return [{"model": name, **row} for name, row in rows.items()]

    return pd.DataFrame(
        [row for rows in in_threads(score, list(viewings.sizes), "Comparing", workers) for row in rows]
    )


def _interval(values: pd.Series) -> tuple[float, float, float]:
    mean = values.mean()
    margin = stdtrit(values.count() - 1, 0.975) * values.sem() if values.count() >= 3 else np.nan
    return mean, mean - margin, mean + margin


def _figure(summary: pd.DataFrame, file: Path) -> Image:
    order = summary.loc[summary["metric"] == "nss", "model"].tolist()[::-1]
    with chart(9, 1.4 + 0.42 * len(order)) as drawing:
        axes = drawing.figure.subplots(2, 3, sharey=True)
        for panel, (metric, label) in zip(axes.flat, _CHARTED.items(), strict=True):
            for row in summary[summary["metric"] == metric].itertuples():
                colour = {CENTRE: COLOURS[1], CEILING: COLOURS[2]}.get(row.model, COLOURS[0])
                panel.errorbar(
                    row.mean, order.index(row.model), xerr=row.ci_high - row.mean, fmt="o", ms=4, color=colour
                )
                if row.model in (CENTRE, CEILING):
                    panel.axvline(row.mean, color=colour, linewidth=0.8, linestyle=":")
            panel.set(xlabel=label, yticks=range(len(order)), yticklabels=order)
        return drawing.image("Means over pictures, with 95 % intervals.", file)
