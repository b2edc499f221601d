"""The mixture's part of a report, and the files beside it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from gazemix.analysis.io.output import write_csv
from gazemix.analysis.mixture import view_figures
from gazemix.analysis.mixture.comparisons import MOST_LEVELS, describe
from gazemix.analysis.mixture.pipeline import Fitted
from gazemix.analysis.mixture.views import StudiedView
from gazemix.analysis.plot import mixture as charts
from gazemix.analysis.plot.style import Image
from gazemix.analysis.report import findings as prose
from gazemix.analysis.report.page import Block, Chooser, Gallery, Panel, Section, Table, Text
from gazemix.protocols.text import file_stem

_DIGITS = 8


@dataclass(frozen=True)
class MixtureReport:
    """`sections` run from the maps to the sensitivity table."""

    tables: dict[str, pd.DataFrame]
    findings: list[str]
    weights_chart: Image
    sections: list[Section]
    methods: str


def mixture_report(fitted: Fitted, out: Path, planted: pd.DataFrame | None = None) -> MixtureReport:
    """Write the tables, figures and maps. `planted` has the conditions' columns, `factor` and `planted`."""
    tables, by, figures = dict(fitted.tables), list(fitted.design.by), out / "figures"
    for view in fitted.views:
        view.result.copy_files(out / "maps" / file_stem(*view.labels.values()))
    weights, findings = tables["weights"], prose.findings(fitted)
    if planted is not None:
        weights = weights.merge(planted, how="left")
        weights.insert(len(by) + 1, "planted", weights.pop("planted"))
        tables["planted"] = weights
        error = (weights["weight"].fillna(0) - weights["planted"]).abs().mean()
        findings.insert(
            1, f"On average the estimates lie {error:.3f} from the weights planted in the simulation."
        )
    for name, table in tables.items():
        write_csv(table, out / f"{name}.csv", _DIGITS)
    sections = [
        Section("Maps", list(_maps(fitted))),
        Section("Weights", list(_weights(fitted, weights, figures))),
        Section("Contrasts", list(_contrasts(fitted))),
        Section("Fit", list(_fit(tables, figures))),
        Section("Sensitivity", list(_sensitivity(tables))),
    ]
    chart = charts.weights_chart(weights, by, figures / "weights.svg")
    return MixtureReport(tables, findings, chart, sections, prose.methods(fitted))


def _maps(fitted: Fitted) -> Iterator[Block]:
    yield Text(
        "Yellow is high. Each factor's map is scaled to its own peak; the fitted mixture and the residual share "
        "the scale of the fixation density. The pictures and arrays are under maps/.",
        "note",
    )
    columns = list(fitted.views[0].labels)
    intervals: dict[tuple[str, ...], tuple[float, float]] = {}
    if set(columns) == set(fitted.design.by):
        known = fitted.tables["weights"][[*columns, "factor", "ci_low", "ci_high"]].dropna().to_numpy()
        intervals = {tuple(row[:-2]): (row[-2], row[-1]) for row in known}
    yield Chooser("Picture", [Panel(describe(view.labels), _view(view, intervals)) for view in fitted.views])


def _view(view: StudiedView, intervals: Mapping[tuple[str, ...], tuple[float, float]]) -> Iterator[Block]:
    result, files = view.result.load(), view.result.files

    def picture(name: str, caption: str) -> Image:
        return Image((files / name).read_bytes(), "image/jpeg", caption)

    def weight(factor: str) -> str:
        interval = intervals.get((*view.labels.values(), factor))
        return f"{factor} {result.weights[factor]:.2f}" + (
            " ({:.2f} to {:.2f})".format(*interval) if interval else ""
        )

    yield Gallery(
        [
            picture(view_figures.FIXATIONS, prose.count(len(view.rows), "fixation")),
            picture(view_figures.DENSITY, "Their density (Parzen)"),
            picture(view_figures.MODEL, f"The fitted mixture, with {weight('random')}"),
            picture(
                view_figures.RESIDUAL,
                "Residual: more gaze than fitted (orange), or less (blue)",
            ),
            *(picture(view_figures.factor_file(f), weight(f)) for f in result.weights if f != "random"),
        ]
    )
    if fit := result.gaussians:
        uniform = f" and a uniform mode of {fit.uniform_weight:.2f}" if fit.uniform_weight else ""
        caption = (
            f"BIC chooses {prose.count(fit.k, 'Gaussian')}{uniform}. Ellipses lie at one standard deviation."
        )
        yield Image((files / view_figures.GAUSSIANS).read_bytes(), "image/svg+xml", caption)


def _weights(fitted: Fitted, weights: pd.DataFrame, figures: Path) -> Iterator[Block]:
    tables, factors = fitted.tables, fitted.model.factors
    yield Text(
        "A weight is the share of fixations that a factor accounts for. Its interval says where the mean weight of "
        "people like these lies. A diffuse or poorly measured map loses gaze to the other factors, so its weight "
        "is a lower bound."
    )
    yield Table(
        weights, "Weights of each condition.", "planted.csv" if "planted" in weights else "weights.csv"
    )
    if "overall_weights" in tables:
        yield Table(tables["overall_weights"], "One fit across pictures.", "overall_weights.csv")
    if len(tables["alike"]):
        yield Table(
            tables["alike"], "Factors too alike to be told apart, and their joint weight.", "alike.csv"
        )
    if len(tables["biplot"]):
        yield charts.biplot_chart(tables["biplot"], factors, figures / "biplot.svg")
    if len(course := tables["time_course"]):
        label = "Time from onset (ms)" if fitted.design.time_column == "onset_ms" else "Fixation index"
        yield charts.time_chart(course, fitted.across, factors, label, figures / "time_course.svg")
    yield Text("Each participant's own weights are in participant_weights.csv, ready for R or JASP.", "note")


def _contrasts(fitted: Fitted) -> Iterator[Block]:
    contrasts, maps = fitted.tables["contrasts"], fitted.tables["map_contrasts"]
    if not len(contrasts):
        return
    yield Text(
        "Both sides of a contrast are fitted with the same maps of each picture (its semantic map is the mean of "
        "its classification maps), so their weights may differ from those above. Intervals and p-values are "
        f"corrected for all the comparisons of their family. Pairs among more than {MOST_LEVELS} values are left out."
    )
    shown = contrasts.sort_values("p_uncorrected").rename(
        columns={"first_weight": "of first", "second_weight": "of second"}
    )
    shown = shown[[*shown.loc[:, "within":"p_corrected"], "design", "family", "note"]]
    yield Table(shown, "First minus second, strongest evidence first.", "contrasts.csv")
    if len(maps):
        caption = "The fixation maps themselves, with no factors. An overlap of 1 means the same map."
        yield Table(maps.sort_values("p_uncorrected").loc[:, :"p_corrected"], caption, "map_contrasts.csv")


def _fit(tables: Mapping[str, pd.DataFrame], figures: Path) -> Iterator[Block]:
    if not len(tables["held_out"]):
        return
    yield Text(
        "Weights are fitted on some participants and judged on the others. One bit means that fixations are twice "
        "as likely as by chance. Other observers' fixations give a ceiling; with few observers it is a low one, "
        "which good maps can pass."
    )
    yield charts.bits_chart(prose.mean_bits(tables["held_out"]), figures / "held_out.svg")
    name = "overall_held_out" if "overall_held_out" in tables else "held_out"
    pooled = " One fit across pictures; held_out.csv has each condition." * (name != "held_out")
    yield Table(
        tables[name], f"Loss is against the full model, with its 95 % interval.{pooled}", f"{name}.csv", 3
    )


def _sensitivity(tables: Mapping[str, pd.DataFrame]) -> Iterator[Block]:
    yield Text(
        "The method leaves some choices open. Each row changes one of them and refits every condition."
    )
    yield Table(
        prose.mean_sensitivity(tables["sensitivity"]), "Mean change in each weight.", "sensitivity.csv"
    )
