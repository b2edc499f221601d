"""The `[participants]` and `[share]` sections: what is asked of people, and what of it may be passed on."""

from bisect import bisect_right
from collections.abc import Collection, Mapping
from typing import Literal

from pydantic import Field

from gazemix.protocols.base import Frozen, Name
from gazemix.protocols.limits import MAX_VISITS
from gazemix.protocols.study.material import Material, require
from gazemix.protocols.text import key


class Item(Frozen):
    """A question. The answer is one of `choices`, a number where there are `bands`, or else any text."""

    ask: Name
    choices: tuple[Name, ...] = ()
    bands: tuple[float, ...] = ()

    def accept(self, typed: str) -> str | None:
        """Return the answer as it is stored, or None if it is not one. A choice's first letters will do."""
        if self.choices:
            starting = [choice for choice in self.choices if choice.casefold().startswith(typed.casefold())]
            exact = [choice for choice in starting if len(choice) == len(typed)]
            return (exact or starting)[0] if len(exact or starting) == 1 else None
        if self.bands:
            return number if _is_number(number := typed.replace(",", ".")) else None
        return typed

    def stratum(self, answer: str) -> int | str:
        """Return what two answers must share to count as alike."""
        if self.bands and _is_number(answer):
            return bisect_right(sorted(self.bands), float(answer))
        return answer.casefold()


class Participants(Frozen):
    """Questions about the participant. The answers named in `balance` are spread evenly over the groups."""

    questions: dict[Name, Item] = Field(default_factory=dict)
    balance: tuple[Name, ...] = ()
    assign: Literal["balanced", "operator"] = "balanced"
    visits: int = Field(default=1, ge=1, le=MAX_VISITS)

    def grouping(self, groups: Collection[str]) -> tuple[str, dict[str, str]] | None:
        """Find a question that has a choice for each group, as `expert` for `experts`. Return each one's group."""
        stems = {key(group).removesuffix("s"): group for group in groups}
        for name, item in self.questions.items():
            found = {
                each: stems[stem] for each in item.choices if (stem := key(each).removesuffix("s")) in stems
            }
            if len(set(found.values())) == len(groups) > 1:
                return name, found
        return None

    def check(self, material: Material) -> None:
        """Raise `Mistake` where `balance` names no question."""
        for name in self.balance:
            require(name, self.questions, "entry of [participants.questions]", "[participants] balance")


class Share(Frozen):
    """What results and exports may hold of the operators' words, people's answers and imported variables."""

    reasons: bool = False
    notes: bool = False
    answers: bool | tuple[Name, ...] = False
    variables: bool | tuple[Name, ...] = False


def shared(values: Mapping[str, str], allowed: bool | tuple[str, ...]) -> dict[str, str]:
    """Return those of someone's answers or variables that a setting of `[share]` lets through."""
    if isinstance(allowed, bool):
        return dict(values) if allowed else {}
    return {name: value for name, value in values.items() if key(name) in map(key, allowed)}


def _is_number(text: str) -> bool:
    return text.replace(".", "", 1).isdecimal()
