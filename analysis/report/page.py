"""A report as data, and its rendering as one HTML file that needs no network."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template

from gazemix.analysis.plot.style import Image

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Text:
    """A paragraph. A `warning` stands out."""

    text: str
    tone: Literal["plain", "warning", "note"] = "plain"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Links:
    """Links to other pages. `pages` holds each one's name by its path from this page."""

    text: str
    pages: Mapping[str, str]


@dataclass(frozen=True)
class Table:
    """A table that can be sorted and filtered. `file` names the CSV that holds all of it."""

    rows: "pd.DataFrame"
    caption: str = ""
    file: str = ""
    digits: int = 2


@dataclass(frozen=True)
class Gallery:
    """Small images, side by side."""

    images: Sequence[Image]
    caption: str = ""


@dataclass(frozen=True)
class Panel:
    """Blocks under a heading. They are read once, so a generator can load them as the page is written."""

    title: str
    blocks: Iterable["Block"]


@dataclass(frozen=True)
class Chooser:
    """Panels, of which one shows at a time, picked from a list. The browser decodes only the one in view."""

    label: str
    panels: Sequence[Panel]


Block = Text | Bullets | Links | Table | Image | Gallery | Chooser | Panel


@dataclass(frozen=True)
class Section:
    title: str
    blocks: Sequence[Block]


def write_page(path: Path, title: str, sections: Sequence[Section], banner: str = "") -> None:
    """Write a report. All text is escaped. `banner` is a warning that stands above everything."""
    page = template("page.html").stream(
        title=title, sections=[s for s in sections if s.blocks], banner=banner
    )
    page.dump(str(path), "utf-8")


@cache
def template(name: str) -> Template:
    """Load a template that escapes all that is put into it."""
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        auto_reload=False,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    environment.filters["cell"] = _cell
    return environment.get_template(name)


def _cell(value: Any, column: object, digits: int) -> str:
    import pandas as pd

    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, float):
        return str(value)
    if column == "p" or str(column).startswith("p_"):
        return "< 0.001" if value < 0.001 else f"{value:.3f}"
    return f"{value:z.{digits}f}" if abs(value) < 1000 else f"{value:.0f}"
