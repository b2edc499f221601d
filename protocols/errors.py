"""The one error that users are meant to see."""

import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")
# A command in backticks, or else an option with any numbers, or any one word that closes its phrase.
_OPTION = re.compile(
    r"`[^`]*`|(?<![\w/-])--(?P<no>no-)?(?P<name>[a-z][a-z-]*)"
    r"(?:(?P<numbers>(?: \d+(?:\.\d+)?\b)+)| (?!(?:and|or|too|instead)\b)(?P<word>[\w*=-]+)(?=[.,](?: |$)| --|$))?"
)
_ARGUMENTS = {"map": "maps"}


class GazemixError(Exception):
    """A mistake that the user can mend. The message gives the file, the place and the cure.

    Examples
    --------
    >>> try:
    ...     gazemix.load_study("no-such-study")
    ... except gazemix.GazemixError as error:
    ...     print(error)
    """

    for_command: str  # The message as it was written, if it has passed through a public function.


def public(function: Callable[P, T]) -> Callable[P, T]:
    """Mark a function that users call. Messages are written for the commands, and its errors name arguments."""

    @wraps(function)
    def called(*arguments: P.args, **options: P.kwargs) -> T:
        try:
            return function(*arguments, **options)
        except GazemixError as error:
            error.for_command = vars(error).get("for_command", str(error))
            error.args = (for_python(error.for_command),)
            raise

    return called


def for_python(message: str) -> str:
    """Rewrite options as arguments: `--screen 1920 1080` becomes `screen=(1920, 1080)`."""

    def argument(found: re.Match[str]) -> str:
        if not found["name"]:
            return found[0]
        name, numbers = (
            _ARGUMENTS.get(found["name"], found["name"].replace("-", "_")),
            (found["numbers"] or "").split(),
        )
        if numbers:
            return f"{name}={numbers[0]}" if len(numbers) == 1 else f"{name}=({', '.join(numbers)})"
        return f'{name}="{found["word"]}"' if found["word"] else name + "=False" * bool(found["no"])

    return _OPTION.sub(argument, message)


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """Return the cure for a mistyped name: the nearest choice, or else the first few."""
    names = list(choices)
    folded = {name.casefold(): name for name in names}
    if close := get_close_matches(wrong.casefold(), folded, n=1):
        return f"Did you mean {folded[close[0]]!r}?"
    if not names:
        return "There is none to choose from."
    return f"Choose from: {', '.join(names[:12])}{', ...' if len(names) > 12 else '.'}"
