"""Which picture a trial of another program showed, and where on the screen it stood."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Any

from gazemix.analysis.gaze.options import Layout
from gazemix.analysis.gaze.recording import NamedPicture, RecordedTrial, Size
from gazemix.analysis.io.importing.messages import PICTURE_FILE
from gazemix.protocols.errors import GazemixError, suggest
from gazemix.protocols.text import canonical, key
from gazemix.stimuli.pictures import picture_size

Box = tuple[float, float, float, float]  # Left, top, width and height, in screen pixels.
_UNNAMED = "no picture is named"
_PICTURE_VARIABLES = ("image", "picture", "stimulus", "stim", "scene", "img", "photo", "TRIALID")


class Catalogue:
    """Pictures by name. A file may give a path, another ending or letter case, or no accents.

    Where two folders held pictures of one name, `day/01.jpg` is the picture `day_01`.
    """

    def __init__(self, pictures: Mapping[str, Any]) -> None:
        self.pictures = pictures
        counts = Counter(map(_folded, pictures))
        self._folded = {_folded(name): name for name in pictures if counts[_folded(name)] == 1}
        self.size = cache(lambda name: picture_size(pictures[name]))
        self.find = cache(self._find)

    def missing(self, text: str) -> str:
        """Say that `text` names no picture, and what may have been meant."""
        return f"there is no picture {text!r}. {suggest(PureWindowsPath(text).stem, self.pictures)}"

    def require_distinct(self, texts: Iterable[str], source: object) -> None:
        """Refuse paths in different folders that would be taken for one picture."""
        firsts: dict[str, PureWindowsPath] = {}
        for text in dict.fromkeys(texts):
            if (file := PureWindowsPath(text)).parent.name and (name := self.find(text)):
                first = firsts.setdefault(name, file)
                if first.parent.name.casefold() != file.parent.name.casefold():
                    raise GazemixError(
                        f"{source}: {first.as_posix()} and {file.as_posix()} would both be the picture {name!r}. "
                        f"Add them to the pictures as {first.parent.name}_{first.name} and "
                        f"{file.parent.name}_{file.name}."
                    )

    def _find(self, text: str) -> str | None:
        file = PureWindowsPath(canonical(text))
        spellings = [file.name, file.stem] if file.suffix[1:].isalpha() else [file.name]
        if file.parent.name:
            spellings = [*(f"{file.parent.name}_{name}" for name in spellings), *spellings]
        exact = next((name for name in spellings if name in self.pictures), None)
        return exact or next(filter(None, (self._folded.get(_folded(name)) for name in spellings)), None)


@dataclass(frozen=True)
class Choice:
    """A trial's picture and what the file says of its place, or else why there is none."""

    picture: str | None
    shown: NamedPicture = NamedPicture("")  # noqa: RUF009
    problem: str = ""
    text: str = ""  # The picture as the file names it.


def variable(trial: RecordedTrial, *names: str) -> str | None:
    """Return the value of the first of these variables that a trial has, whatever their letter case."""
    values = {key(name): value for name, value in trial.variables.items()}
    return next((values[key(name)] for name in names if key(name) in values), None)


def require_variable(trials: Sequence[RecordedTrial], name: str, option: str, path: Path) -> None:
    """Refuse an option that names a variable which no trial has."""
    if all(variable(trial, name) is None for trial in trials):
        known = dict.fromkeys(each for trial in trials for each in trial.variables)
        raise GazemixError(f"{path}: {option} names {name!r}, but no trial has it. {suggest(name, known)}")


def choose_pictures(
    trials: Sequence[RecordedTrial], catalogue: Catalogue, named_by: str | None
) -> list[Choice]:
    """Choose each trial's picture from what it drew and from its variables, or from the variable `named_by`."""
    drawn = [_found((shown.file for shown in trial.shown), catalogue) for trial in trials]
    # What every trial shows beside something else is a fixation cross, a mask or a background.
    furniture = set.intersection(*several) if len(several := [d for d in drawn if len(d) > 1]) > 1 else set()
    choices = [
        _choose(trial, names - furniture or names, catalogue, named_by)
        for trial, names in zip(trials, drawn, strict=True)
    ]
    if len(catalogue.pictures) == 1 and all(choice.problem == _UNNAMED for choice in choices):
        return [Choice(next(iter(catalogue.pictures)))] * len(choices)
    return choices


def place(choice: Choice, catalogue: Catalogue, screen: Size, layout: Layout | None) -> Box:
    """Return where a picture stood. Where neither the file nor `layout` says, it is centred, pixel for pixel."""
    shown = choice.shown
    width, height = shown.size or catalogue.size(choice.picture)
    if shown.anchor == "top_left" and not layout:
        left, top = shown.at or (0, 0)
        return left, top, width, height
    if shown.at and shown.anchor == "center" and not layout:
        return shown.at[0] - width / 2, shown.at[1] - height / 2, width, height
    if (how := layout or shown.anchor) == "fill":
        return 0, 0, *screen
    scale = min(screen[0] / width, screen[1] / height)
    if how == "fit" or (how is None and scale < 1):
        width, height = width * scale, height * scale
    return (screen[0] - width) / 2, (screen[1] - height) / 2, width, height


def _choose(trial: RecordedTrial, drawn: set[str], catalogue: Catalogue, named_by: str | None) -> Choice:
    if named_by:
        files = [variable(trial, named_by) or ""]
        names = _found(files, catalogue)
    else:
        values = list(trial.variables.values())
        files = [value for value in values if PICTURE_FILE.search(value)]
        # A bare number is taken for a picture only in a variable that is meant for one.
        meant = [variable(trial, *_PICTURE_VARIABLES) or ""]
        words = [value for value in values if not value.replace(".", "").isdigit()]
        told = _found(files, catalogue) or _found(meant, catalogue) or _found(words, catalogue)
        names = drawn & told or drawn or told
    if len(names) > 1:
        listed = ", ".join(sorted(names)[:3])
        return Choice(
            None, problem=f"several pictures ({listed}); name the right one's variable with --picture"
        )
    if not names:
        wanted = [*files, *(shown.file for shown in trial.shown)]
        return Choice(None, problem=f"picture not found: {wanted[0]}" if any(wanted) else _UNNAMED)
    (name,) = names
    own = [shown for shown in trial.shown if catalogue.find(shown.file) == name]
    # Experiment Builder draws a renamed copy, so the largest thing that it drew gives the place.
    copies = [shown for shown in trial.shown if shown.anchor and not catalogue.find(shown.file)]
    copies.sort(key=lambda shown: -shown.size[0] * shown.size[1] if shown.size else 0)
    placed = next(iter([shown for shown in own if shown.anchor] or copies or own), NamedPicture(""))
    texts = [*(shown.file for shown in own if not named_by), *files]
    return Choice(name, placed, text=next((text for text in texts if catalogue.find(text) == name), ""))


def _found(texts: Iterable[str], catalogue: Catalogue) -> set[str]:
    return {name for text in texts if (name := catalogue.find(text))}


def _folded(name: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", name.casefold()) if not unicodedata.combining(c))
