"""`fit_factors`: the mixture on anyone's pictures and fixation table."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from gazemix.analysis.io.fixations import read_fixations
from gazemix.analysis.io.output import staged, write_csv
from gazemix.analysis.jobs import open_jobs
from gazemix.analysis.mixture.grid import Grid
from gazemix.analysis.mixture.pipeline import Design, Fitted, SemanticChoice, fit_design
from gazemix.analysis.mixture.scenes import Scene
from gazemix.analysis.mixture.supplied import MapSource, gather_factors, gather_maps
from gazemix.analysis.mixture.tables import COLUMNS
from gazemix.analysis.mixture.usable import FirstFixation, usable_fixations
from gazemix.analysis.report import findings as prose
from gazemix.analysis.report.mixture import mixture_report
from gazemix.analysis.report.page import Bullets, Section, Table, write_page
from gazemix.analysis.report.references import methods_section
from gazemix.analysis.results import Results
from gazemix.protocols.errors import GazemixError, suggest
from gazemix.protocols.picture_files import find_pictures
from gazemix.protocols.resolution import require_ppd
from gazemix.protocols.study.loading import validated
from gazemix.protocols.study.mixture import Mixture
from gazemix.stimuli.pictures import picture_size

_REPORT = "report.html"
_MEASURES = ("x", "y", "duration_ms", "onset_ms")
_RESERVED = {name for names in COLUMNS.values() for name in names} - {"participant"}


def fit_factors(
    images: Path | str,
    fixations: Path | str | pd.DataFrame,
    ppd: float,
    *,
    by: str | Sequence[str] = ("image",),
    compare: str | Sequence[str] = (),
    maps: Mapping[str, MapSource] | None = None,
    bubbles_maps: MapSource | None = None,
    first: FirstFixation = "auto",
    screen: tuple[int, int] | None = None,
    picture: str | None = None,
    out: Path | str | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    **settings: Any,
) -> Results:
    """Fit fixations as a mixture of factors (Couronné et al., 2010).

    Parameters
    ----------
    images
        The folder of pictures.
    fixations
        A table of `image, participant, x, y` in the pictures' pixels, from the top left. It may also have
        `index`, `onset_ms`, `duration_ms` and condition columns. A tracker's fixation report will do.
    ppd
        Pixels of the pictures per degree.
    by
        The columns whose values make a condition. Without `image`, each fit runs across pictures.
    compare
        Further columns, such as a group, whose values are contrasted across pictures.
    maps
        Further factors, by name: a folder of `STEM.npy` or images, a dictionary of arrays by picture, or a
        function from a picture (height x width x 3) to an array. A non-negative map is only scaled to sum 1.
    bubbles_maps
        Classification maps for the semantic factor, given in the same ways. These are widened to the spread of gaze.
    first
        Whether each scanpath's first fixation is kept. `auto` drops them if they lie on a central starting dot.
    screen, picture
        For a tracker's report: the screen's pixels, if the pictures were centred on it and did not fill it, and
        the column that names the pictures.
    out
        A folder for the tables, figures and report. Without it nothing is written.
    workers, cluster
        How many processes to use (by default all cores), or the address of a Dask scheduler.
    **settings
        Any setting of the study file's `[mixture]` section, such as `centre="fitted"`.
    """
    mixture = validated(Mixture, settings, "fit")
    require_ppd(ppd)
    if bubbles_maps is not None and "semantic" in (maps or {}):
        raise GazemixError("The semantic factor is given twice: as a Bubbles map and by name. Keep one.")
    pictures = find_pictures(Path(images))
    source = fixations if isinstance(fixations, pd.DataFrame) else Path(fixations)
    name = "The fixation table" if isinstance(source, pd.DataFrame) else str(source)
    table = read_fixations(source, pictures, screen=screen, picture=picture)
    columns, compared = (
        _condition_columns(table, by or ["image"], name),
        _condition_columns(table, compare, name),
    )
    grids = {image: Grid(picture_size(pictures[image]), float(ppd)) for image in table["image"].unique()}
    table, dropped = usable_fixations(
        table, grids, [*columns, *compared], first, mixture.weight_by_duration, name
    )
    pictures = {image: pictures[image] for image in table["image"].unique()}
    choice = (
        SemanticChoice((), "no Bubbles map was given") if bubbles_maps is None else SemanticChoice(("given",))
    )
    with open_jobs(None, workers, cluster) as jobs:
        supplied = gather_factors(maps or {}, pictures, jobs)
        bubbles = {} if bubbles_maps is None else gather_maps("semantic", bubbles_maps, pictures, jobs)
        semantic = {image: {"given": handle} for image, handle in bubbles.items()}
        scenes = {
            image: Scene(path, grids[image], semantic=semantic.get(image, {}), supplied=supplied[image])
            for image, path in pictures.items()
        }
        design = Design(table, scenes, columns, compared, mixture, lambda _: choice)
        fitted = fit_design(design, jobs, draw=out is not None)
        losses = [
            f"{prose.count(n, 'fixation')} left out: {why}."
            for why, n in dropped.groupby("reason")["fixations"].sum().items()
        ]
        findings = (*prose.findings(fitted), *losses)
        if out is not None:
            _write_report(fitted, findings, dropped, [f"One degree was {ppd:g} pixels.", *losses], Path(out))
    report = None if out is None else Path(out, _REPORT)
    return Results({**fitted.tables, "dropped": dropped}, findings, report)


def _condition_columns(table: pd.DataFrame, wanted: str | Sequence[str], source: str) -> list[str]:
    """Find the named columns, whatever their letter case."""
    known = {name.casefold(): name for name in table.columns if name not in _MEASURES}
    found = []
    for name in [wanted] if isinstance(wanted, str) else wanted:
        if name.casefold() not in known:
            raise GazemixError(
                f"{source}: there is no condition column {name!r}. {suggest(name, known.values())}"
            )
        if known[name.casefold()] in _RESERVED:
            raise GazemixError(f"{source}: the results have a column {name!r} of their own. Rename this one.")
        found.append(known[name.casefold()])
    return list(dict.fromkeys(found))


def _write_report(
    fitted: Fitted, findings: Sequence[str], dropped: pd.DataFrame, notes: Sequence[str], out: Path
) -> None:
    with staged(out, "fit") as stage:
        report = mixture_report(fitted, stage)
        write_csv(dropped, stage / "dropped.csv")
        exclusions = [Table(dropped, "Fixations that were left out.", "dropped.csv")] if len(dropped) else []
        sections = [
            Section("Findings", [Bullets(findings), report.weights_chart]),
            Section("Exclusions", exclusions),
            *report.sections,
            methods_section([" ".join([report.methods, *notes])]),
        ]
        write_page(stage / _REPORT, "Why people looked where they looked", sections)
