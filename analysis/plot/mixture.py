"""The mixture's charts."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from gazemix.analysis.mixture.comparisons import describe, split
from gazemix.analysis.mixture.held_out import CEILING, FULL
from gazemix.analysis.plot.style import COLOURS, Image, chart

MOST_NAMED = 30  # Conditions that a chart still names one by one.
MOST_PANELS = 12


def _colours(factors: Sequence[str]) -> dict[str, str]:
    palette = ("#777777", *COLOURS)
    return {name: palette[k % len(palette)] for k, name in enumerate(factors)}


def _short(label: str) -> str:
    return label if len(label) <= 44 else f"{label[:22]}…{label[-21:]}"


def weights_chart(weights: pd.DataFrame, by: Sequence[str], file: Path) -> Image:
    """Draw each condition's weights with intervals, and a `planted` column if there is one."""
    colours = _colours(weights["factor"].unique())
    conditions = split(weights, by)
    factors = list(weights.dropna(subset="weight")["factor"].unique())
    if len(conditions) > MOST_NAMED:
        with chart(8, 0.9 + 0.45 * len(factors)) as drawing:
            axes = drawing.figure.subplots()
            for k, name in enumerate(factors):
                values = weights.loc[weights["factor"] == name, "weight"].dropna()
                jitter = np.random.default_rng(0).uniform(-0.28, 0.28, len(values))
                axes.plot(
                    values, k + jitter, ".", color=colours[name], alpha=0.5, markersize=5, markeredgewidth=0
                )
                axes.plot([values.mean()] * 2, [k - 0.4, k + 0.4], color="black")
            axes.set(yticks=range(len(factors)), yticklabels=factors, xlim=(-0.01, 1.01), xlabel="Weight")
            axes.invert_yaxis()
            return drawing.image(
                f"Weights in each of {len(conditions)} conditions (dots), and their mean.", file
            )
    with chart(2.2 + 1.6 * len(factors), 0.9 + 0.27 * len(conditions)) as drawing:
        panels = drawing.figure.subplots(1, len(factors), sharey=True, squeeze=False)[0]
        places = np.arange(len(conditions))
        for axes, name in zip(panels, factors, strict=True):
            rows = weights[weights["factor"] == name]
            axes.hlines(places, rows["ci_low"], rows["ci_high"], color=colours[name], linewidth=2)
            axes.plot(rows["weight"], places, "o", color=colours[name], markersize=5, clip_on=False)
            if "planted" in rows:
                axes.plot(rows["planted"], places, "|", color="black", markersize=11, clip_on=False)
            for place in places[rows["weight"].isna()]:
                axes.text(0.5, place, "absent", color="#777777", ha="center", va="center", fontsize=8)
            axes.set(
                title=name, xlim=(0, 1), xticks=[0, 0.5, 1], xticklabels=["0", "0.5", "1"], xlabel="Weight"
            )
            axes.grid(axis="y", color="#eeeeee")
            axes.set_axisbelow(True)
        names = [_short(describe(labels)) for labels, _ in conditions]
        panels[0].set(yticks=places, yticklabels=names, ylim=(len(conditions) - 0.5, -0.5))
        planted = " Black ticks are the planted truth." if "planted" in weights else ""
        return drawing.image(f"Weights with their 95 % intervals.{planted}", file)


def time_chart(
    course: pd.DataFrame, by: Sequence[str], factors: Sequence[str], label: str, file: Path
) -> Image:
    """Draw the weights over viewing time, a panel for each group of conditions."""
    groups, colours = split(course, by)[:MOST_PANELS], _colours(factors)
    columns = min(4, len(groups))
    lines = -(-len(groups) // columns)
    with chart(max(6.5, 1.2 + 2.3 * columns), 0.6 + 2.4 * lines) as drawing:
        legend = {}
        for number, (labels, rows) in enumerate(groups):
            axes = drawing.figure.add_subplot(lines, columns, number + 1)
            for name, each in course.iloc[rows].groupby("factor", sort=False):
                colour = colours[name]
                axes.fill_between(
                    each["median"], each["ci_low"], each["ci_high"], color=colour, alpha=0.15, lw=0
                )
                marker = "osD^vPX*"[factors.index(name) % 8]
                (legend[name],) = axes.plot(each["median"], each["weight"], marker=marker, color=colour, ms=4)
            axes.set(title=_short(describe(labels)) if labels else "", xlabel=label, ylim=(0, 1))
            axes.set_ylabel("" if number % columns else "Weight")
        drawing.figure.legend(list(legend.values()), list(legend), loc="outside right upper")
        return drawing.image("Weights over viewing time, with 95 % intervals.", file)


def bits_chart(bits: pd.Series, file: Path) -> Image:
    """Draw the mean held-out bits of each model."""
    with chart(6.5, 0.7 + 0.26 * len(bits)) as drawing:
        axes = drawing.figure.subplots()
        colours = [{FULL: COLOURS[0], CEILING: COLOURS[1]}.get(name, "#aab2bb") for name in bits.index]
        axes.bar_label(axes.barh(list(bits.index), bits, color=colours), fmt="%.2f", padding=3)
        axes.set(xlabel="Bits per fixation over a uniform density")
        axes.margins(x=0.1)
        axes.invert_yaxis()
        return drawing.image(
            "How well each model predicts held-out participants: the mean of the conditions' own fits.", file
        )


def biplot_chart(biplot: pd.DataFrame, factors: Sequence[str], file: Path) -> Image:
    """Draw conditions as points and factors as arrows."""
    points, arrows, variance = (
        biplot[biplot["kind"] == kind] for kind in ("condition", "factor", "variance")
    )
    reach = float(np.hypot(points["pc1"], points["pc2"]).max())
    named, colours = len(points) <= MOST_NAMED, _colours(factors)
    with chart(8.5 if named else 6, 5.2) as drawing:
        axes = drawing.figure.subplots()
        axes.plot(points["pc1"], points["pc2"], "o", color="black", markersize=4, alpha=1 if named else 0.25)
        for number, (name, x, y) in enumerate(
            points[["name", "pc1", "pc2"]].to_numpy() if named else [], start=1
        ):
            axes.annotate(str(number), (x, y), xytext=(3, 3), textcoords="offset points", fontsize=8)
            axes.plot([], [], " ", label=f"{number}  {_short(name)}")
        for name, x, y in arrows[["name", "pc1", "pc2"]].to_numpy():
            axes.annotate(
                "", (x * reach, y * reach), (0, 0), arrowprops={"arrowstyle": "->", "color": colours[name]}
            )
            across, up = "left" if x >= 0 else "right", "bottom" if y >= 0 else "top"
            axes.text(x * reach, y * reach, name, color=colours[name], weight="bold", ha=across, va=up)
            axes.update_datalim([(1.3 * x * reach, 1.15 * y * reach)])
        first, second = variance[["pc1", "pc2"]].to_numpy()[0]
        axes.set(xlabel=f"First component ({first:.0%})", ylabel=f"Second component ({second:.0%})")
        axes.set_aspect("equal", adjustable="datalim")
        axes.autoscale_view()
        if named:
            drawing.figure.legend(loc="outside right upper", handlelength=0, fontsize=8)
        return drawing.image(
            "Conditions with like weights lie together. Each arrow points to more of its factor.", file
        )
