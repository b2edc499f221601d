"""The ready-made protocols, each put together from the commented sections in `templates/`."""

from pathlib import Path

from gazemix.protocols.errors import GazemixError, suggest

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
    folder = Path(__file__).parent / "templates"
    return "\n".join((folder / f"{section}.toml").read_text("utf-8") for section in PROTOCOLS[name])
