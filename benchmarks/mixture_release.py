"""The mixture on the 200 real scenes beside release 0.1.0, which is taken from this clone's history."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from unittest.mock import patch

from benchmarks.measure import REFERENCE_DATA
from benchmarks.processes import run_gazemix, run_python

RELEASE = "209015a"
IMAGES, TABLE = REFERENCE_DATA / "osie/images", REFERENCE_DATA / "osie/fixations.csv"
_WEIGHTS = f"""
import time, gazemix
if __name__ == "__main__":
    fit, start = gazemix.fit_factors, time.perf_counter()
    assert fit({str(IMAGES)!r}, {str(TABLE)!r}, 24).weights["ci_high"].notna().any()
    print(time.perf_counter() - start)
"""


def _install(folder: Path) -> Path:
    subprocess.run(
        ["git", "archive", "-o", folder / "old.zip", RELEASE], cwd=Path(__file__).parents[1], check=True
    )
    shutil.unpack_archive(folder / "old.zip", folder / "source")
    options = ["--quiet", "--no-deps", "--target", folder / "old", folder / "source"]
    subprocess.run(
        [shutil.which("uv") or "uv", "pip", "install", "--python", sys.executable, *options], check=True
    )
    return folder / "old"


def _costs(folder: Path) -> tuple[float, float, float]:
    shutil.rmtree(folder / "out", ignore_errors=True)
    fit = run_gazemix(
        "fit", "--images", IMAGES, "--fixations", TABLE, "--ppd", 24, "--out", "out", cwd=folder
    )
    return float(run_python("-c", _WEIGHTS, cwd=folder).output), fit.seconds, fit.peak_mb


def main(turns: int = 3) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, new, old = Path(scratch), [], []
        release = _install(folder)
        for _ in range(turns + 1):  # The first turn compiles.
            new.append(_costs(folder))
            with patch.dict(os.environ, PYTHONPATH=str(release)):
                old.append(_costs(folder))
    print(f"| On 200 scenes, median of {turns} | Now | 0.1.0 | Ratio | Target |\n|---|---|---|---|---|")
    rows = {"Weights with intervals from Python, s": 3, "`fit`, s": 1, "`fit`, MB": 1}
    for place, (label, target) in enumerate(rows.items()):
        now, then = (median(run[place] for run in runs[1:]) for runs in (new, old))
        print(
            f"| {label} | {now:.3g} | {then:.3g} | {then / now:.2f} x | {target} "
            f"x{' (missed)' * (then / now < target)} |"
        )


if __name__ == "__main__":
    main()
