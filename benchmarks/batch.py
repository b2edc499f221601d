"""Whole runs: the demo, a rerun, two cores against one, and memory against the number of pictures."""

import shutil
import tempfile
from pathlib import Path

from benchmarks.mixture_entries import FIT, write_scenes, write_study
from benchmarks.processes import Cost, run_gazemix


def _row(work: str, figure: str, target: str) -> None:
    print(f"| {work} | {figure} | {target} |", flush=True)


def _cores(work: str, folder: Path, out: str, *arguments: str) -> Cost:
    costs = []
    for workers in (1, 2):
        shutil.rmtree(folder / out, ignore_errors=True)
        costs.append(run_gazemix(*arguments, "--workers", workers, cwd=folder))
    one, two = (cost.seconds for cost in costs)
    _row(f"{work}, one core against two", f"{one:.1f} s, {two:.1f} s: {one / two:.2f} x", "1.6 x")
    return costs[0]


def main() -> None:
    print("| Work | Figure | Target |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        demo = run_gazemix("demo", "demo", cwd=folder)
        _row("`demo`", f"{demo.seconds:.1f} s, {demo.peak_mb:.0f} MB", "60 s, 1,000 MB")
        shutil.rmtree(folder / "demo" / "results")
        first, again = (run_gazemix("analyze", "demo", cwd=folder).seconds for _ in range(2))
        _row(
            "`analyze` of the demo, then unchanged",
            f"{first:.1f} s, {again:.2f} s: {again / first:.2f}",
            "0.1",
        )

        write_study(folder, 1200)
        _cores("`simulate`, 1,600 people", folder, "study/data", "simulate", "study")
        _cores("`analyze`, 1,600 people", folder, "study/results", "analyze", "study")

        (few := folder / "few").mkdir()
        write_scenes(few, 70)
        write_scenes(folder, 700)
        small = run_gazemix(*FIT, "--workers", 1, cwd=few)
        large = _cores("`fit`, 700 pictures", folder, "out", *FIT)
        _row(
            "`fit` on one core, memory for 70 and 700 pictures",
            f"{small.peak_mb:.0f} MB, {large.peak_mb:.0f} MB",
            "flat",
        )
        saliency = ["saliency", "scenes", "--ppd", "32", "--out", "maps"]
        _cores("`saliency`, 700 pictures", folder, "maps", *saliency)


if __name__ == "__main__":
    main()
