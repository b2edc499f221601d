"""Take each ready-made design through every command as it comes, and set what is found beside what was planted."""

import sys
import tempfile
from pathlib import Path

import pandas as pd

import gazemix
from gazemix.cli import main

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support.bids import validator_errors


def _found(protocol: str, results: Path) -> str:
    if protocol == "emotions":
        maps = pd.read_csv(results / "bubbles.csv")
        return f"{(maps['verdict'] == 'local').sum()} of {len(maps)} categories have a local map"
    planted = pd.read_csv(results / "planted.csv").dropna(subset="planted")
    weights = planted.groupby(["question", "factor"])[["planted", "weight"]].mean()
    if protocol == "blocks":
        return "saliency under `ages`: {weight:.2f} for a planted {planted:.2f}".format(
            **weights.loc["ages", "saliency"]
        )
    summary = pd.read_csv(results / "response_summary.csv").query("level == 'all'").set_index("measure")
    interval = "{mean:.2f} ({ci_low:.2f} to {ci_high:.2f})".format
    if protocol == "memory":
        return f"d' {interval(**summary.loc['d_prime'])} for a planted 1.5"
    if protocol == "search":
        return "the target's weight: {weight:.2f} for a planted {planted:.2f}".format(
            **weights.loc["search", "target"]
        )
    last = pd.read_csv(results / "gaze_cascade.csv").iloc[-1]
    return f"gaze on the chosen picture {interval(**last)} for a planted 0.85"


def run_protocols() -> None:
    rows = []
    for protocol in ("blocks", "memory", "search", "preference", "emotions"):
        with tempfile.TemporaryDirectory() as scratch:
            study = Path(scratch, "study")
            main(["new", str(study), "--protocol", protocol])
            main(["check", str(study), "--no-rig"])
            for step in (gazemix.pilot, gazemix.simulate, gazemix.analyze):
                step(study, workers=1)
            errors = validator_errors(gazemix.export_bids(study, Path(scratch, "bids"), workers=1).folder)
            rows.append(f"| {protocol} | {_found(protocol, study / 'results')} | {len(errors)} |")
    print("| Design | Found | Errors of the BIDS validator |", "|---|---|---|", *rows, sep="\n")


if __name__ == "__main__":
    run_protocols()
