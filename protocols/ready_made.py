"""The ready-made protocols, each put together from the commented sections in `templates/`."""

from collections.abc import Iterable
from pathlib import Path

from gazemix.protocols.errors import GazemixError, suggest
from gazemix.protocols.study.mixture import mixture_section

_SESSION = ("pages", "words", "participants", "share", "triggers")
_GAZE = ("tracker", "gaze", "mixture")
_CARS = "Car interiors"
# Each protocol's title and sections. The later ones are short, and leave all else to its default.
PROTOCOLS = {
    "paper": (_CARS, "cars", "bubbles", "viewing", *_SESSION, *_GAZE, "classification", "simulation"),
    "viewing": (_CARS, "cars", "viewing", *_SESSION, *_GAZE, "simulation"),
    "bubbles": (_CARS, "cars", "bubbles", *_SESSION, "classification", "simulation"),
    "blocks": ("The same scenes under three instructions", "blocks", "pages", "share", "tracker"),
    "memory": ("Memory for scenes", "memory", "pages", "share", "tracker"),
    "search": ("Search in scenes", "search", "pages", "share", "tracker"),
    "preference": ("Preference for faces", "preference", "pages", "share", "tracker"),
    "emotions": ("Six facial expressions", "emotions", "pages", "share"),
}


def protocol_text(name: str) -> str:
    """Return the study file of a ready-made protocol."""
    if name not in PROTOCOLS:
        raise GazemixError(f"--protocol: there is no protocol named {name!r}. {suggest(name, PROTOCOLS)}")
    title, *sections = PROTOCOLS[name]
    return sections_text(["screen", *sections]).replace("{title}", title, 1)


def sections_text(sections: Iterable[str]) -> str:
    """Return some commented sections of a study file."""
    folder = Path(__file__).parent / "templates"
    return "\n".join(
        mixture_section() if name == "mixture" else (folder / f"{name}.toml").read_text("utf-8")
        for name in sections
    )
