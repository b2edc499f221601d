"""The mixture's part of a report, and the files beside it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from gazemix.analysis.dataset import describe
from gazemix.analysis.gaze.measures import gaze_measures
from gazemix.analysis.io.output import staged, write_csv
from gazemix.analysis.mixture.contrasts import MOST_LEVELS
from gazemix.analysis.mixture.fit import Group, MixtureFit
from gazemix.analysis.mixture.gaussians import GaussianFit
from gazemix.analysis.plot import overlays, views
from gazemix.analysis.plot import results as charts
from gazemix.analysis.plot.style import COLOURS, Image
from gazemix.analysis.report.content import content_section
from gazemix.analysis.report.findings import count, mean_sensitivity, mixture_findings
from gazemix.analysis.report.gaze import measures_report
from gazemix.analysis.report.methods import mixture_methods
from gazemix.analysis.report.page import (
    Block,
    Bullets,
    Chooser,
    Gallery,
    Panel,
    Section,
    Table,
    Text,
    template,
    write_page,
)
from gazemix.analysis.report.references import methods_section
from gazemix.protocols.text import file_stem

Tables = Mapping[str, pd.DataFrame]
_DIGITS = 8
_FEW_PICTURES = 30
_PREVIEWS = (
    (560, 80),
    (264, 60),
)  # Pixels and quality, for a few pictures and for so many that the report must stay small.
_GAUSSIANS = "gaussians.svg"


@dataclass(frozen=True)
class MixtureReport:
    """`sections` run from the maps to the sensitivity table."""

    weights_chart: Image
    sections: list[Section]
    methods: str


def write_fit(fit: MixtureFit, tables: Tables, out: Path) -> None:
    """Write all that `fit` writes."""
    data = fit.given
    inputs = [*data.files, *(file for source in fit.model.store.sources.values() for file in source.files)]
    with staged(
        out, "fit", inputs=inputs, expected=["report.html", *(f"{name}.csv" for name in tables)]
    ) as stage:
        report, dropped = mixture_report(fit, tables, stage), tables["dropped"]
        measures = measures_report(gaze_measures(data, fit.by), stage / "gaze")
        sections = [
            Section("Findings", [Bullets(mixture_findings(fit, tables)), report.weights_chart]),
            Section(
                "Exclusions",
                [Table(dropped, "Fixations that were left out.", "dropped.csv")] * bool(len(dropped)),
            ),
            *report.sections,
            Section("Gaze measures", measures),
            methods_section([report.methods]),
        ]
        write_page(stage / "report.html", "Why people looked where they looked", sections)


def mixture_report(fit: MixtureFit, tables: Tables, out: Path) -> MixtureReport:
    """Write the tables, figures and maps. A table `planted` stands in the report for the weights."""
    for name, table in tables.items():
        write_csv(table, out / f"{name}.csv", _DIGITS)
    weights, figures = tables["planted" if "planted" in tables else "weights"], out / "figures"
    sections = [
        Section("Content", list(content_section(fit, tables, figures))),
        Section("Maps", list(_maps(fit, tables, out / "maps"))),
        Section("Weights", list(_weights(fit, tables, weights, figures))),
        Section("Contrasts", list(_contrasts(fit, tables, out / "differences"))),
        Section("Fit", list(_fit(tables, figures))),
        Section("Sensitivity", list(_sensitivity(tables))),
    ]
    chart = charts.weights_chart(weights).image(file=figures / "weights.svg")
    return MixtureReport(chart, sections, mixture_methods(fit, tables))


def _maps(fit: MixtureFit, tables: Tables, out: Path) -> Iterator[Block]:
    yield Text(
        "Yellow is high. Each factor's map is scaled to its own peak; the fitted mixture and the residual share "
        "the scale of the fixation density. The pictures and arrays are under maps/.",
        "note",
    )
    columns, (side_px, quality) = list(fit.views[0][0]), _PREVIEWS[len(fit.model.rows) > _FEW_PICTURES]
    intervals: dict[tuple[str, ...], tuple[float, float]] = {}
    if set(columns) == set(fit.by):
        known = tables["weights"][[*columns, "factor", "ci_low", "ci_high"]].dropna().to_numpy()
        intervals = {tuple(row[:-2]): (row[-2], row[-1]) for row in known}
    gaussians = fit.gaussians

    def draw(view: Group) -> Panel:
        (labels, rows), seen = view, fit.model.data.pictures[view[0]["image"]]
        (folder := out / file_stem(*labels.values())).mkdir(parents=True)
        preview, maps = overlays.thumbnail(seen.load(), side_px), fit.view_maps(view)
        np.savez(
            folder / "maps.npz",
            allow_pickle=False,
            **{name: a.astype(np.float32) for name, a in maps.items()},
        )
        for name, picture in views.view_pictures(
            preview, fit.model.looks(labels["image"], rows).xy / seen.size, maps
        ).items():
            (folder / name).write_bytes(overlays.encode(picture, "", quality).data)
        if modes := gaussians.get(tuple(labels.values())):
            photo = overlays.encode(preview, "", quality).data
            (folder / _GAUSSIANS).write_text(_gaussians_svg(modes, seen.size, photo), "utf-8")
        names, sample = fit.sample(rows)
        weights = {
            name: f"{name} {weight:.2f}" + (" ({:.2f} to {:.2f})".format(*ends) if ends else "")
            for name, weight in zip(names, sample.weights, strict=True)
            for ends in [intervals.get((*labels.values(), name))]
        }
        return Panel(describe(labels), _view(folder, len(rows), weights, modes))

    yield Chooser("Picture", list(fit.model.store.spread(draw, fit.views, "Drawing")))


def _view(
    folder: Path, fixations: int, weights: Mapping[str, str], modes: GaussianFit | None
) -> Iterator[Block]:
    captions = {
        views.FIXATIONS: count(fixations, "fixation"),
        views.DENSITY: "Their density (Parzen)",
        views.MODEL: f"The fitted mixture, with {weights['random']}",
        views.RESIDUAL: "Residual: more gaze than fitted (orange), or less (blue)",
    } | {views.factor_file(name): text for name, text in weights.items() if name != "random"}
    yield Gallery(
        [Image((folder / name).read_bytes(), "image/jpeg", text) for name, text in captions.items()]
    )
    if modes:
        uniform = f" and a uniform mode of {modes.uniform_weight:.2f}" if modes.uniform_weight else ""
        caption = (
            f"BIC chooses {count(modes.k, 'Gaussian')}{uniform}. Ellipses lie at one standard deviation."
        )
        yield Image((folder / _GAUSSIANS).read_bytes(), "image/svg+xml", caption)


def _weights(fit: MixtureFit, tables: Tables, weights: pd.DataFrame, figures: Path) -> Iterator[Block]:
    yield Text(
        "A weight is the share of fixations that a factor accounts for among these maps. Gaze that none of them "
        "describes goes to whichever comes nearest, so a low weight for random does not mean that all is explained. "
        "An interval says where the mean weight of people like these lies and, across five or more pictures, of "
        "pictures like these."
    )
    for prefix, caption in (("", "Weights of each condition."), ("overall_", "One fit across pictures.")):
        if (name := f"{prefix}weights") in tables:
            shown = tables[name] if prefix else weights
            if fit.paper:
                shown = shown.copy()
                shown.insert(
                    shown.columns.get_loc("ci_high") + 1,
                    "paper's model",
                    tables[f"{prefix}paper_weights"]["weight"],
                )
                caption += " The paper's model takes fixations as independent."
            yield Table(shown, caption, "planted.csv" if "planted" in shown else f"{name}.csv")
    if len(tables["alike"]):
        yield Table(
            tables["alike"], "Factors too alike to be told apart, and their joint weight.", "alike.csv"
        )
    if len(tables["biplot"]):
        yield charts.biplot_chart(tables["biplot"]).image(file=figures / "biplot.svg")
    if len(tables["time_course"]):
        yield charts.time_chart(tables["time_course"], fit.time_column).image(
            file=figures / "time_course.svg"
        )
    yield Text(
        "participant_weights.csv has each participant's own weights, ready for R or JASP. "
        "fixation_factors.csv has each "
        "fixation's probability of coming from each factor.",
        "note",
    )


def _contrasts(fit: MixtureFit, tables: Tables, out: Path) -> Iterator[Block]:
    contrasts, maps = tables["contrasts"], tables["map_contrasts"]
    if not len(contrasts):
        return
    yield Text(
        "Both sides of a contrast are fitted with the same maps: where each task has a map of its own, each "
        "of those is "
        "a factor on both sides. So their weights may differ from those above. Intervals and p-values are corrected "
        f"for all the tests on one column. Pairs among more than {MOST_LEVELS} values are left out."
    )
    shown = contrasts.sort_values("p_uncorrected").rename(
        columns={"first_weight": "of first", "second_weight": "of second"}
    )
    yield Table(
        shown[[*shown.loc[:, "within":"p_corrected"], "design", "family", "note"]],
        "First minus second, strongest evidence first.",
        "contrasts.csv",
    )
    if len(maps):
        caption = "The fixation maps themselves, with no factors. An overlap of 1 means the same map."
        yield Table(maps.sort_values("p_uncorrected").loc[:, :"p_corrected"], caption, "map_contrasts.csv")
    panels = []
    for plan, each in fit.comparisons.differences:
        out.mkdir(exist_ok=True)
        file = out / file_stem(each.image, *plan.within.values(), plan.column, *plan.values)
        picture = views.difference_picture(
            overlays.thumbnail(fit.model.data.pictures[each.image].load(), 560), each
        )
        image = overlays.encode(
            picture,
            "More gaze for '{}' (orange), or for '{}' (blue). Outlined regions are significant.".format(
                *plan.values
            ),
        )
        Path(f"{file}.jpg").write_bytes(image.data)
        np.savez(
            f"{file}.npz",
            allow_pickle=False,
            difference=each.difference,
            p_corrected=each.p,
            regions=each.regions,
        )
        panels.append(
            Panel(" · ".join([each.image, *plan.within.values(), " minus ".join(plan.values)]), [image])
        )
    if panels:
        yield Chooser("Difference", panels)
        caption = (
            "The regions, corrected over all places and pictures. Difference is the share of gaze, first "
            "minus second."
        )
        yield Table(tables["difference_regions"], caption, "difference_regions.csv", 3)


def _fit(tables: Tables, figures: Path) -> Iterator[Block]:
    if len(tables["held_out"]):
        yield Text(
            "Weights are fitted on some participants and judged on the others. One bit means that fixations are twice "
            "as likely as by chance. Other observers' fixations give a ceiling; with few observers it is a low one, "
            "which good maps can pass."
        )
        name = "overall_held_out" if "overall_held_out" in tables else "held_out"
        yield charts.bits_chart(tables[name]).image(file=figures / "held_out.svg")
        pooled = " One fit across pictures; held_out.csv has each condition." * (name != "held_out")
        yield Table(
            tables[name], f"Loss is against the full model, with its 95 % interval.{pooled}", f"{name}.csv", 3
        )
        yield charts.factor_bits_chart(tables["factor_bits"]).image(file=figures / "factor_bits.svg")
        caption = "The bits that each factor alone adds, those that it shares, and its gain over another picture's map."
        yield Table(tables["factor_bits"], caption, "factor_bits.csv", 3)
    if len(tables["kernel"]):
        caption = (
            "The saccade kernel: the median length that it gives on a blank picture, and the share within 20° "
            "of horizontal."
        )
        yield Table(tables["kernel"], caption, "kernel.csv")
    yield Table(tables["tuning"], "Each map was raised to this exponent, and then blurred.", "tuning.csv")
    if len(tables["offsets"]):
        yield Table(
            tables["offsets"],
            "What was added to each participant's gaze, rightward and downward.",
            "offsets.csv",
        )


def _sensitivity(tables: Tables) -> Iterator[Block]:
    yield Text(
        "The method leaves some choices open. Each row changes one of them and refits every condition. A choice that "
        "loses bits fits worse, so its weights are the less credible."
    )
    yield Table(mean_sensitivity(tables["sensitivity"]), "Mean change in each weight.", "sensitivity.csv")


def _gaussians_svg(fit: GaussianFit, size: tuple[int, int], photo: bytes) -> str:
    """Draw the modes beside the BIC curve. A template is a hundred times quicker than a chart, picture by picture."""
    scale = min(400 / size[0], 300 / size[1])
    modes = []
    for weight, mean, covariance in zip(fit.weights, fit.means * scale, fit.covariances, strict=True):
        variances, axes = np.linalg.eigh(covariance)
        minor, major = np.sqrt(variances) * scale
        modes.append((weight, *mean, major, minor, np.degrees(np.arctan2(axes[1, 1], axes[0, 1]))))
    worst = max(max(candidate.bic for candidate in fit.candidates) - fit.bic, 1)
    curves = [
        (label, colour, [(c.k, (c.bic - fit.bic) / worst) for c in fit.candidates if c.uniform == uniform])
        for uniform, label, colour in (
            (False, "Gaussians only", COLOURS[0]),
            (True, "with a uniform mode", COLOURS[3]),
        )
    ]
    width, height = size[0] * scale, size[1] * scale
    return template("gaussians.svg").render(
        photo=photo, width=width, height=height, modes=modes, curves=curves, worst=worst
    )
