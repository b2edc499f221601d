"""The `[bubbles]` section: the task, its staircase and its groups."""

import math
from collections.abc import Collection, Mapping
from typing import Annotated, Literal, Self

from pydantic import AliasChoices, Field, model_validator

from gazemix.protocols.base import Degrees, Frozen, Name, Seconds
from gazemix.protocols.limits import MAX_BUBBLES, MAX_PARTICIPANTS, MAX_TRIALS
from gazemix.protocols.study.material import Material, Mistake, Pair, match_pictures, require
from gazemix.protocols.study.words import Key, Text

Duration = Annotated[Seconds, Field(gt=0)]


class Staircase(Frozen):
    """A rule that sets the logarithm of the bubble count."""

    rule: Literal["up-down", "quest"] = "up-down"
    target: float = Field(default=0.75, gt=0.5, le=0.95)
    start: int = Field(default=25, ge=1, le=MAX_BUBBLES)
    minimum: int = Field(default=1, ge=0, le=MAX_BUBBLES)
    maximum: int = Field(default=150, ge=1, le=MAX_BUBBLES)
    step: float = Field(default=0.02, gt=0, le=0.5)

    @model_validator(mode="after")
    def _starts_within_limits(self) -> Self:
        if not self.minimum <= self.start <= self.maximum:
            raise ValueError(
                f"start = {self.start} must lie between minimum = {self.minimum} and maximum = {self.maximum}."
            )
        return self


class Category(Frozen):
    """One answer in the single-picture task: its key, and its pictures by name or pattern."""

    key: Key
    pictures: tuple[Name, ...] = Field(min_length=1)


class Condition(Frozen):
    """A pair (or a set) and a question: what one staircase and one classification map belong to."""

    pair: Name = Field(validation_alias=AliasChoices("pair", "set"))
    question: Name


class BubblesWords(Frozen):
    """What a participant reads in this task, beyond `[words]`."""

    single: Text = (
        "You will see one picture at a time, mostly hidden.\n\n{question}\n\nIf you cannot tell, guess."
    )
    unmasked: Text = "In the first few trials nothing is hidden. Give your own opinion."
    right: Text = "Right"
    wrong: Text = "Wrong"
    late: Text = "Too slow"


class Bubbles(Frozen):
    """The numbers of trials count per condition. A group's conditions are interleaved."""

    size_deg: tuple[Degrees, Degrees] = (22.0, 17.0)
    gap_deg: float = Field(default=1.5, ge=0, le=90)
    radius_deg: Degrees = 1.0
    radius_means: Literal["half-height", "sigma"] = "half-height"
    bands: bool = False
    by_category: bool = False
    trials: int = Field(default=320, ge=1, le=MAX_TRIALS)
    unmasked_trials: int = Field(default=4, ge=0, le=MAX_TRIALS)
    practice_trials: int = Field(default=6, ge=0, le=MAX_TRIALS)
    break_every: int = Field(default=80, ge=1)
    dot_s: Seconds = 0.5
    exposure_s: Duration | None = None
    deadline_s: Duration | None = None
    feedback: bool = False
    feedback_s: Duration = 0.6
    participants_per_group: int = Field(default=10, ge=1, le=MAX_PARTICIPANTS)
    staircase: Staircase = Staircase()
    words: BubblesWords = BubblesWords()
    sets: dict[Name, dict[Name, Category]] = Field(default_factory=dict)
    groups: dict[Name, tuple[Condition, ...]] = Field(min_length=1)

    @property
    def sigma_deg(self) -> float:
        """A bubble's standard deviation; with bands, the finest band's."""
        return self.radius_deg / (math.sqrt(2 * math.log(2)) if self.radius_means == "half-height" else 1)

    @property
    def conditions(self) -> list[Condition]:
        """Every group's conditions, each once."""
        return list(
            dict.fromkeys(condition for group in self.groups for condition in self.conditions_of(group))
        )

    def conditions_of(self, group: str) -> list[Condition]:
        """Return a group's conditions. With `by_category`, each category of a set is one, named `SET/CATEGORY`."""
        return [
            each.model_copy(update={"pair": name})
            for each in self.groups[group]
            for name in [f"{each.pair}/{own}" for own in self.sets.get(each.pair, ()) if self.by_category]
            or [each.pair]
        ]

    def parts(self) -> dict[str, tuple[str, str | None]]:
        """Return the set, and any one category of it, that each name of a single-picture condition stands for."""
        alone = {f"{name}/{own}": (name, own) for name, categories in self.sets.items() for own in categories}
        return {**alone, **{name: (name, None) for name in self.sets}}

    def set_of(self, name: str) -> str | None:
        return self.parts().get(name, (None, None))[0]

    def answers(
        self, name: str, pairs: Mapping[str, Pair], pictures: Collection[str]
    ) -> dict[str, list[str]]:
        """Return the pictures behind each answer: a set's categories, or the two pictures of a pair."""
        if (own_set := self.set_of(name)) is None:
            return {picture: [picture] for picture in pairs[name].pictures}
        place = f"[bubbles.sets.{own_set}]"
        return {
            answer: sorted({p for each in category.pictures for p in match_pictures(each, pictures, place)})
            for answer, category in self.sets[own_set].items()
        }

    def check(self, material: Material) -> None:
        """Raise `Mistake` where a set or group names something that the study lacks."""
        if self.by_category and not self.sets:
            raise Mistake("[bubbles] by_category", "it has no effect without [bubbles.sets].")
        for name in self.sets:
            self._check_set(name, material)
        for name, group in self.groups.items():
            place = f"[bubbles.groups] {name}"
            if not group or len(set(group)) < len(group):
                raise Mistake(place, "a group needs one or more conditions, each named once.")
            for condition in group:
                require(condition.pair, [*material.pairs, *self.sets], "pair or set", place)
                if condition.pair in self.sets:
                    require(condition.question, material.questions, "question", place)
                else:
                    kind = f"answer in [pairs.{condition.pair}] for a question"
                    require(condition.question, material.pairs[condition.pair].answers, kind, place)
                if not material.questions[condition.question].compare:
                    raise Mistake(
                        f"[questions.{condition.question}]", "add `compare`, its wording for Bubbles."
                    )

    def _check_set(self, name: str, material: Material) -> None:
        place, categories = f"[bubbles.sets.{name}]", self.sets[name].values()
        if name in material.pairs:
            raise Mistake(place, "a pair has this name too. Rename one of them.")
        if len({category.key for category in categories}) < max(2, len(categories)):
            raise Mistake(place, "a set needs two or more categories, each with a key of its own.")
        owners: dict[str, str] = {}
        for answer, pictures in self.answers(name, material.pairs, material.pictures).items():
            for picture in pictures:
                if owners.setdefault(picture, answer) != answer:
                    raise Mistake(place, f"{picture!r} is in {owners[picture]} and in {answer}. Choose one.")
