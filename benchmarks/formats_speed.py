"""Each text format beside Arrow's bare parse of the same file, and the memory that an hour at 1,200 Hz takes.

python -m benchmarks.formats_speed [hour] [NAME...]
"""

import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from pyarrow import csv

from benchmarks.measure import Comparison, print_comparisons
from benchmarks.processes import run_gazemix
from gazemix import read_gaze
from tests.support.formats import EXPORTS, SCREEN, Export, Viewing

_TRIALS_AN_HOUR = 375
_SAMPLING = {"rate_hz": 1200, "rounds": 6}  # Trials of 9.6 s.


def _cpu_time(work: Callable[[], object]) -> float:
    """Both sides use every core, so their work is compared, and not the number of cores."""
    return min(timeit.repeat(work, timer=time.process_time, repeat=5, number=1))


def _bare_parse(path: Path, export: Export) -> int:
    """Parse every column of the regular rows, and do nothing else."""
    names = list(export.columns(Viewing(1)))
    skipped = export.above.count("\n") + (export.header != "never")
    return len(
        csv.read_csv(
            path,
            csv.ReadOptions(skip_rows=skipped, column_names=names),
            csv.ParseOptions(delimiter=export.delimiter, invalid_row_handler=lambda _: "skip"),
        )
    )


def comparisons(names: Iterable[str] = EXPORTS) -> Iterator[Comparison]:
    """Ten minutes of samples at 1,200 Hz, or 200,000 rows of fixations."""
    for name in names:
        export = EXPORTS[name]
        size = (
            {"trials": _TRIALS_AN_HOUR // 6, **_SAMPLING}
            if export.eyes
            else {"trials": 2000, "rounds": 25, "rate_hz": 5}
        )
        with tempfile.TemporaryDirectory() as scratch:
            path = export.write(Path(scratch), **size)
            ours = partial(read_gaze, path, screen=SCREEN, **export.options)
            recording = ours()
            found = len(recording.samples) or len(recording.fixations)
            counts = f"{found:,} read from {_bare_parse(path, export):,} rows"
            del recording
            work = f"Reading {name}, {path.stat().st_size / 2**20:.0f} MB"
            yield Comparison(
                work, "pyarrow", _cpu_time(ours), _cpu_time(partial(_bare_parse, path, export)), 0.5, counts
            )


def an_hour(names: Iterable[str]) -> Iterator[str]:
    """Yield a table's rows on `convert` and `fixations`, whose target is 1,500 MB."""
    for name in (name for name in names if EXPORTS[name].eyes):
        export = EXPORTS[name]
        options = [word for pair in export.options.items() for word in (f"--{pair[0]}", pair[1])]
        with tempfile.TemporaryDirectory() as scratch:
            path = export.write(Path(scratch), trials=_TRIALS_AN_HOUR, **_SAMPLING)
            costs = [
                run_gazemix(*command, path, "--screen", *SCREEN, *options, cwd=Path(scratch))
                for command in (["convert", "--out", "tables"], ["fixations", "--ppd", 38, "--out", "f.csv"])
            ]
            cells = " | ".join(f"{cost.seconds:.0f} s, {cost.peak_mb:,.0f} MB" for cost in costs)
            yield f"| {name} | {path.stat().st_size / 2**20:,.0f} MB | {cells} |"


if __name__ == "__main__":
    chosen = [name for name in EXPORTS if any(word in name for word in sys.argv[1:])] or list(EXPORTS)
    if "hour" in sys.argv[1:]:
        print("| An hour at 1,200 Hz | File | `convert` | `fixations` |\n|---|---|---|---|")
        for row in an_hour(chosen):
            print(row, flush=True)
    else:
        print_comparisons(comparisons(chosen))
