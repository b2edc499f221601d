"""An entry point is one way into gazemix, a command or a public function, with inputs of three sizes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class EntryPoint:
    """What to time.

    `make(folder, size)` writes an input into an empty folder, and is not timed. `use(folder)` then
    runs in a fresh process with that folder as its working directory. For a command it returns the
    arguments of `gazemix`. For a function it loads the inputs and returns the call, which is timed
    twice. `sizes` are the small, the usual and the tenfold input, counted in `unit`.
    """

    name: str
    unit: str
    sizes: tuple[int, int, int]
    make: Callable[[Path, int], object]
    use: Callable[[Path], Sequence[str] | Callable[[], object]]
