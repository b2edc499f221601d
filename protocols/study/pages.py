"""The `[pages]` section: consent and instructions before a session, and a questionnaire after it."""

from typing import Self

from pydantic import Field, model_validator

from gazemix.protocols.base import Frozen, Name
from gazemix.protocols.study.words import Pages, Text


class ClosingQuestion(Frozen):
    """A question in the window. The answer is one of `choices`, a point on a scale, or else typed text."""

    ask: Text
    choices: tuple[Name, ...] = Field(default=(), max_length=9)
    points: int | None = Field(default=None, ge=2, le=9)
    low: str = ""
    high: str = ""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.choices and self.points:
            raise ValueError("give either choices or points.")
        if (self.low or self.high) and not self.points:
            raise ValueError("low and high label a scale. Add its points.")
        return self


class SessionPages(Frozen):
    """The last page of `consent` asks for it. Nothing is stored of someone who declines."""

    consent: Pages = ()
    instructions: Pages = ()
    confirm_s: float = Field(default=1.5, ge=0, le=60)  # How long a rating or choice can be corrected.
    questionnaire: dict[Name, ClosingQuestion] = Field(default_factory=dict)
