"""The fresh process in which an entry point is timed. It prints when its first use ended, and the second's time."""

import json
import os
import sys
import time
from importlib import import_module
from pathlib import Path


def _command(folders: list[str], arguments: list[list[str]]) -> tuple[float, float]:
    """Run the command on two copies of its input. The first time counts from the parent's start."""
    from gazemix.cli import main

    ends = []
    for folder, words in zip(folders, arguments, strict=True):
        os.chdir(folder)
        main(words)
        ends.append(time.time())
    return ends[0], ends[1] - ends[0]


def _function(folder: str, module: str, name: str) -> tuple[float, float]:
    entry = next(entry for entry in import_module(module).entries() if entry.name == name)
    os.chdir(folder)
    call, times = entry.use(Path(folder)), []
    for _ in range(2):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return times[0], times[1]


if __name__ == "__main__":
    kind, *given = json.loads(sys.argv[1])
    print(f"\n{json.dumps((_command if kind == 'command' else _function)(*given))}")
