"""The ways into the Bubbles analysis: `classify`, `classification_map` and `pilot`."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import gazemix
from benchmarks.bubbles_studies import FULL_HD, FULL_HD_SIGMA_PX, write_full_hd_tables
from benchmarks.entry_points import EntryPoint
from gazemix.protocols.study.loading import load_study
from gazemix.workflows.lab.new import new_study
from gazemix.workflows.planning.simulate import simulate_study

CLASSIFY = [
    *("classify", "--trials", "trials.csv", "--bubbles", "bubbles.csv", "--out", "maps"),
    *("--size", *map(str, FULL_HD), "--sigma", str(FULL_HD_SIGMA_PX)),
]
CLASSIFY_EXPORT = ["classify", "--trials", "bids", "--out", "maps"]


def _classification_map(folder: Path) -> Callable[[], object]:
    tables = folder / "trials.csv", folder / "bubbles.csv"
    return lambda: gazemix.classification_map(*tables, FULL_HD, FULL_HD_SIGMA_PX)


def _study(folder: Path, trials: int) -> None:
    file = new_study(folder, "bubbles")
    file.write_text(re.sub(r"(?m)^trials = \d+", f"trials = {trials}", file.read_text("utf-8")), "utf-8")


def _export(folder: Path, trials: int) -> None:
    """Four conditions with ten people each."""
    _study(folder / "study", trials // 40)
    simulate_study(load_study(folder / "study"))
    gazemix.export_bids(folder / "study", folder / "bids")


def entries() -> list[EntryPoint]:
    trials, tables = (320, 3200, 32_000), write_full_hd_tables
    return [
        EntryPoint("classify", "trials", trials, tables, lambda _: CLASSIFY),
        EntryPoint(
            "classify --method classic",
            "trials",
            trials,
            tables,
            lambda _: [*CLASSIFY, "--method", "classic"],
        ),
        EntryPoint(
            "classify --by",
            "trials",
            trials,
            partial(tables, groups=4),
            lambda _: [*CLASSIFY, "--by", "group"],
        ),
        EntryPoint(
            "classify, from an export", "trials", (800, 3200, 32_000), _export, lambda _: CLASSIFY_EXPORT
        ),
        EntryPoint("classification_map()", "trials", trials, tables, _classification_map),
        EntryPoint("pilot", "trials in a session", (32, 320, 3200), _study, lambda _: ["pilot", "."]),
    ]
