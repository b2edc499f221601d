"""Charts of answers: measures by condition, the gaze cascade, and confusions."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gazemix.analysis.plot.style import COLOURS, Chart, chart


def measures_chart(own: pd.DataFrame, summary: pd.DataFrame, names: Mapping[str, str]) -> Chart:
    """Draw one question's measures side by side: each participant as a dot, and the mean with its interval."""
    measures = [name for name in names if name in set(summary["measure"])]
    levels = list(dict.fromkeys(zip(summary["condition"], summary["level"], strict=True)))
    labels = [level if condition == level else f"{condition}: {level}" for condition, level in levels]
    across = min(4, len(measures))
    down = -(-len(measures) // across)
    with chart(1.4 + 1.9 * across, down * (0.8 + 0.32 * len(levels))) as drawn:
        grid = drawn.figure.subplots(down, across, sharey=True, squeeze=False).ravel()
        for axes, measure in zip(grid, measures, strict=False):
            for row in summary[summary["measure"] == measure].itertuples():
                y = levels.index((row.condition, row.level))
                values = own.loc[
                    (own["condition"] == row.condition) & (own["level"] == row.level), measure
                ].dropna()
                axes.plot(
                    values, y + np.linspace(-0.22, 0.22, len(values)), ".", color=COLOURS[5], markersize=3
                )
                axes.plot([row.ci_low, row.ci_high], [y, y], color="black")
                axes.plot(row.mean, y, "o", color="black", markersize=4)
            axes.set_xlabel(names[measure])
        for axes in grid[len(measures) :]:
            axes.set_visible(False)
        grid[0].set_yticks(range(len(levels)), labels)
        grid[0].set_ylim(len(levels) - 0.5, -0.5)
    return drawn.captioned("Small dots are participants. Black: their mean, with its 95 % interval.")


def cascade_chart(cascade: pd.DataFrame) -> Chart:
    with chart(5.5, 3) as drawn:
        axes = drawn.figure.subplots()
        for question, own in cascade.groupby("question"):
            (line,) = axes.plot(own["time_s"], own["mean"], label=question)
            axes.fill_between(
                own["time_s"], own["ci_low"], own["ci_high"], color=line.get_color(), alpha=0.2, lw=0
            )
        axes.axhline(0.5, color="grey", linestyle=":")
        axes.set(xlabel="Time before the choice (s)", ylabel="Gaze on the chosen picture", ylim=(0, 1))
        if cascade["question"].nunique() > 1:
            axes.legend()
    return drawn.captioned(
        "The chance that gaze is on the picture that will be chosen, with its 95 % interval."
    )


def confusion_chart(counts: pd.DataFrame) -> Chart:
    shares = counts.pivot(index="answer", columns="response", values="share")
    shares = shares.reindex(columns=list(dict.fromkeys([*shares.index, *shares.columns]))).fillna(0)
    with chart(1.8 + 0.6 * shares.shape[1], 1.3 + 0.45 * len(shares)) as drawn:
        axes = drawn.figure.subplots()
        axes.pcolormesh(
            np.arange(shares.shape[1]), np.arange(len(shares)), shares, cmap="Blues", vmin=0, vmax=1
        )
        for (row, column), share in np.ndenumerate(shares.to_numpy()):
            axes.text(
                column,
                row,
                f"{100 * share:.0f}",
                ha="center",
                va="center",
                color="white" if share > 0.5 else "black",
            )
        axes.set_xticks(range(shares.shape[1]), shares.columns, rotation=30, ha="right")
        axes.set_yticks(range(len(shares)), shares.index)
        axes.set(xlabel="The answer given", ylabel="The right answer")
        axes.invert_yaxis()
    return drawn.captioned(f"Confusions in {counts['question'].iloc[0]}, in percent of each row.")
