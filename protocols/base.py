"""The base of every setting and record."""

from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from gazemix.protocols.text import canonical


def _in_folder(name: str) -> str:
    if name in (".", "..") or set(name) & set("/\\:\0"):
        raise ValueError("a log can name only files in its own folder.")
    return name


def _with_zone(time: str) -> str:
    if datetime.fromisoformat(time).tzinfo is None:
        raise ValueError("a time needs its zone.")
    return time


FileName = Annotated[str, AfterValidator(_in_folder)]
Time = Annotated[str, AfterValidator(_with_zone)]
Name = Annotated[str, Field(min_length=1, max_length=200), AfterValidator(canonical)]
Level = Annotated[int, Field(ge=0, le=255)]
Colour = tuple[Level, Level, Level]
Degrees = Annotated[float, Field(gt=0, le=170)]
Seconds = Annotated[float, Field(ge=0, le=3600)]


class Frozen(BaseModel):
    """An immutable model in which a mistyped key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
