"""Progress on standard error, and notes through `logging`."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

from gazemix.protocols.errors import for_python

T = TypeVar("T")
LOGGER = logging.getLogger("gazemix")
_BAR_AFTER_S, _LINE_EVERY_S = 0.5, 5.0


def track(items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
    """Yield `items`. Work that lasts gets a bar in a terminal, and elsewhere a line every few seconds."""
    total = len(items) if isinstance(items, Sized) else total
    terminal, last, rest = sys.stderr is not None and sys.stderr.isatty(), time.monotonic(), iter(items)
    for done, item in enumerate(rest, start=1):
        yield item
        if done == total or time.monotonic() - last < (_BAR_AFTER_S if terminal else _LINE_EVERY_S):
            continue
        if terminal:
            from rich import progress
            from rich.console import Console
            from rich.markup import escape

            yield from progress.track(rest, escape(label), total, done, console=Console(stderr=True))
        else:
            print(f"{label}: {done:,}{f' of {total:,}' if total else ''}", file=sys.stderr, flush=True)
            last = time.monotonic()


def notify(message: str) -> None:
    """Tell the user something that does not stop the work."""
    LOGGER.warning(for_python(message), extra={"for_command": message})
