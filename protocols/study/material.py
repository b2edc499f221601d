"""What a study shows and asks: the `[pictures]`, `[questions]` and `[pairs]` sections."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import Field

from gazemix.protocols.base import Colour, Frozen, Name
from gazemix.protocols.errors import suggest

FREE_VIEWING = "free"  # Stands for the question, in results, where none was asked.
_MADE = re.compile(r"@\w+-[0-9a-f]{6}$")  # The end of the name of a picture that a plug-in made.


class Pictures(Frozen):
    """Every picture in `folder` belongs to the study, under its file name without the ending."""

    folder: str = "images"
    background: Colour = (128, 128, 128)


class Question(Frozen):
    """One property, worded for the Bubbles task (`compare`) and for a viewing trial (`rate`)."""

    compare: str = ""
    rate: str = ""
    points: int = Field(default=7, ge=2, le=9)
    low: str = ""
    high: str = ""


class Pair(Frozen):
    """Two versions of a scene. `answers` gives, for each question, the picture that is right."""

    pictures: tuple[Name, Name]
    answers: dict[Name, Name] = Field(min_length=1)


class Mistake(Exception):
    """A setting that contradicts another one. The loader adds the file's name."""

    def __init__(self, place: str, problem: str) -> None:
        super().__init__(f"{place}: {problem}" if place else problem)


@dataclass(frozen=True)
class Material:
    """The names that other sections may refer to."""

    pictures: Mapping[str, Path]
    questions: Mapping[str, Question]
    pairs: Mapping[str, Pair]
    reserved_keys: Mapping[str, str] = field(default_factory=dict)  # The operator's, each with its setting.

    def check(self) -> None:
        """Raise `Mistake` where a pair or question contradicts the rest."""
        if FREE_VIEWING in self.questions:
            raise Mistake(f"[questions.{FREE_VIEWING}]", "this name stands for free viewing. Choose another.")
        for name, pair in self.pairs.items():
            for picture in pair.pictures:
                require(picture, self.pictures, "picture", f"[pairs.{name}] pictures")
            if pair.pictures[0] == pair.pictures[1]:
                raise Mistake(f"[pairs.{name}] pictures", "a pair needs two different pictures.")
            for question, answer in pair.answers.items():
                require(question, self.questions, "question", f"[pairs.{name}] answers")
                require(answer, pair.pictures, "picture in this pair", f"[pairs.{name}] answers")


def require(name: str, known: Collection[str], kind: str, place: str) -> None:
    """Raise `Mistake` unless `name` is among the `known` names of its kind."""
    if name not in known:
        raise Mistake(place, f"there is no {kind} named {name!r}. {suggest(name, known)}")


def match_pictures(pattern: str, pictures: Collection[str], place: str) -> list[str]:
    """Return the picture of that name, or all that match a pattern such as `street-*`."""
    matching = (name for name in pictures if fnmatchcase(name, pattern) and not _MADE.search(name))
    if pattern not in pictures and (found := list(matching)):
        return found
    require(pattern, pictures, "picture", place)
    return [pattern]
