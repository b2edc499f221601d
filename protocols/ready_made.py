"""The ready-made protocols, each put together from the commented sections in `templates/`."""

from collections.abc import Iterable
from pathlib import Path

from gazemix.protocols.errors import GazemixError, suggest
from gazemix.protocols.study.mixture import mixture_section

_SESSION = ("words", "participants", "share", "triggers")
_GAZE = ("tracker", "gaze", "mixture")
PROTOCOLS = {
    "paper": ("screen", "bubbles", "viewing", *_SESSION, *_GAZE, "classification", "simulation"),
    "viewing": ("screen", "viewing", *_SESSION, *_GAZE, "simulation"),
    "bubbles": ("screen", "bubbles", *_SESSION, "classification", "simulation"),
}


def protocol_text(name: str) -> str:
    """Return the study file of a ready-made protocol."""
    if name not in PROTOCOLS:
        raise GazemixError(f"--protocol: there is no protocol named {name!r}. {suggest(name, PROTOCOLS)}")
    return sections_text(PROTOCOLS[name])


def sections_text(sections: Iterable[str]) -> str:
    """Return some commented sections of a study file."""
    folder = Path(__file__).parent / "templates"
    return "\n".join(
        mixture_section() if name == "mixture" else (folder / f"{name}.toml").read_text("utf-8")
        for name in sections
    )
