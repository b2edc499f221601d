"""Time gazemix beside its peers, and through every command and public function.

python -m benchmarks [peers] [entries] [batch] [--only NAME...]
"""

import argparse
import contextlib
import json
import os
import platform
import shutil
import tempfile
import time
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from types import ModuleType

from benchmarks.entry_points import EntryPoint
from benchmarks.measure import print_comparisons
from benchmarks.processes import run_python

_ROOT = Path(__file__).resolve().parents[1]
_MOST_GROWTH = 12


def _modules(suffix: str) -> Iterator[ModuleType]:
    for file in sorted(Path(__file__).parent.glob(f"*_{suffix}.py")):
        yield import_module(f"benchmarks.{file.stem}")


def _area(module: ModuleType) -> str:
    return module.__name__.removeprefix("benchmarks.").partition("_")[0]


def _time(module: str, entry: EntryPoint, size: int) -> tuple[float, float, float]:
    """Return an entry point's cold and warm seconds, and its peak memory."""
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, "cold"), Path(scratch, "warm")]
        folders[0].mkdir()
        entry.make(folders[0], size)
        shutil.copytree(*folders)
        uses = []
        for folder in folders:
            with contextlib.chdir(folder):
                uses.append(entry.use(folder))
        is_function = callable(uses[0])
        job = ["function", folders[0], module, entry.name] if is_function else ["command", folders, uses]
        start = time.time()
        cost = run_python("-m", "benchmarks.timed_process", json.dumps(job, default=str), cwd=_ROOT)
    cold, warm = json.loads(cost.output.splitlines()[-1])
    return cold if is_function else cold - start, warm, cost.peak_mb


def _entries(only: list[str]) -> None:
    print(
        "| Entry point | Sizes | Cold, s | Warm, s | Peak, MB | Growth: time, memory |\n|---|---|---|---|---|---|"
    )
    for module in _modules("entries"):
        for entry in module.entries():
            if only and not {_area(module), entry.name} & set(only):
                continue
            _time(module.__name__, entry, entry.sizes[0])  # Fills the caches that an install fills only once.
            cold, warm, peak = zip(
                *(_time(module.__name__, entry, size) for size in entry.sizes), strict=True
            )
            growth = max(cold[2] / cold[1], warm[2] / warm[1]), peak[2] / peak[1]
            cells = [
                f"`{entry.name}`",
                f"{' / '.join(f'{size:,}' for size in entry.sizes)} {entry.unit}",
                *(" / ".join(f"{s:.2g}" if s < 10 else f"{s:.0f}" for s in times) for times in (cold, warm)),
                " / ".join(f"{mb:.0f}" for mb in peak),
                f"{growth[0]:.1f}, {growth[1]:.1f}{' (missed)' * (max(growth) > _MOST_GROWTH)}",
            ]
            print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="peers, entries or batch; by default all three")
    parser.add_argument(
        "--only", nargs="+", default=[], help="areas (bubbles, gaze, lab, mixture, saliency) or entries"
    )
    options = parser.parse_args()
    parts = options.parts or ["peers", "entries", "batch"]
    print(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n"
    )
    if "peers" in parts:
        wanted = [m for m in _modules("speed") if not options.only or _area(m) in options.only]
        print_comparisons(row for module in wanted for row in module.comparisons())
        print()
    if "entries" in parts:
        _entries(options.only)
        print()
    if "batch" in parts:
        import_module("benchmarks.batch").main()


if __name__ == "__main__":
    main()
