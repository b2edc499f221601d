"""The files and reports of `classify`: one map, or one for each group of trials."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from gazemix.analysis.bubbles.maps import band_maps
from gazemix.analysis.bubbles.result import ClassificationMap
from gazemix.analysis.io.bubbles import Label, read_region, read_trials
from gazemix.analysis.io.output import staged, write_csv
from gazemix.analysis.report.bubbles import methods_text, write_map
from gazemix.analysis.report.page import Block, Chooser, Panel, Section, Table, write_page
from gazemix.analysis.report.references import methods_section
from gazemix.analysis.workers import in_threads
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.study.classification import Classification
from gazemix.protocols.text import file_stem
from gazemix.stimuli.difference import difference_map
from gazemix.stimuli.pictures import load_picture

Written = tuple[dict[str, object], str, list[Block]]  # A map's summary, finding and part of a report.


def classify_files(
    trials: Path,
    bubbles: Path,
    size: tuple[int, int],
    sigma: float,
    *,
    region: Path | None,
    by: Sequence[str],
    pictures: Sequence[Path],
    settings: Classification,
    out: Path,
) -> list[str]:
    """Write a map and its report in `out`, or in a folder there for each group. Return the findings."""
    if len(pictures) > 2:
        raise GazemixError("--pictures: give one picture, or the two of a pair.")
    groups = read_trials(trials, bubbles, size, sigma, by)
    mask = None if region is None else read_region(region, size)
    shown = [load_picture(path, size) for path in pictures]
    backdrop, difference = shown[0] if shown else None, difference_map(*shown) if len(shown) == 2 else None

    def write(label: Label, folder: Path) -> Written:
        result = ClassificationMap(groups[label], settings, band_maps(groups[label], settings, mask))
        blocks = write_map(result, folder, backdrop, difference)
        name = f"{', '.join(label)}: " if label else ""
        sections = [Section("Map", blocks), methods_section([methods_text(result)])]
        write_page(folder / "report.html", f"{name}Classification map", sections)
        return result.summary, f"{name}{result.verdict}. {result.finding}", blocks

    with staged(out, "classify", inputs=[trials, bubbles, region, *pictures]) as stage:
        return _write_groups(list(groups), by, write, stage) if by else [write((), stage)[1]]


def _write_groups(
    labels: list[Label], by: Sequence[str], write: Callable[[Label, Path], Written], out: Path
) -> list[str]:
    """Map the groups side by side, and write an overview."""
    folders = {label: file_stem(*label) for label in labels}
    written = in_threads(lambda label: write(label, out / folders[label]), labels, "Mapping", None)
    summaries, findings, blocks = zip(*written, strict=True)
    table = pd.DataFrame(summaries).assign(folder=list(folders.values()))
    table = table.rename(columns={name: f"{name}_of_map" for name in by})
    table = pd.DataFrame([dict(zip(by, label, strict=True)) for label in labels]).join(table)
    write_csv(table, out / "summary.csv", digits=6)
    panels = [Panel(", ".join(label), own) for label, own in zip(labels, blocks, strict=True)]
    overview = Section("Maps", [Table(table, file="summary.csv", digits=3), Chooser("Group", panels)])
    write_page(out / "report.html", "Classification maps", [overview])
    return list(findings)
