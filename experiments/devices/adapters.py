"""Find the adapter that `[tracker] kind` names, and connect to its tracker."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import metadata

from gazemix.experiments.devices.eyelink import EyeLink
from gazemix.experiments.devices.gazepoint import Gazepoint
from gazemix.experiments.devices.tobii import Tobii
from gazemix.experiments.devices.tracking import Tracker
from gazemix.protocols.errors import GazemixError, suggest
from gazemix.protocols.study.model import Settings

PLUG_INS = "gazemix.trackers"  # The group of entry points.
BUILT_IN: dict[str, type[Tracker]] = {"eyelink": EyeLink, "gazepoint": Gazepoint, "tobii": Tobii}


def find_adapter(kind: str) -> type[Tracker]:
    """Return one of ours, or an installed plug-in. A study file can choose among those, and name no other code."""
    if kind in BUILT_IN:
        return BUILT_IN[kind]
    installed = {entry.name.lower(): entry for entry in metadata.entry_points(group=PLUG_INS)}
    if kind not in installed:
        raise GazemixError(
            f"study.toml: [tracker] kind: no tracker or installed plug-in is named {kind!r}. "
            f"{suggest(kind, [*BUILT_IN, *installed])}"
        )
    plug_in = f"The tracker plug-in {kind!r} ({installed[kind].value})"
    try:
        adapter = installed[kind].load()
    except (ImportError, AttributeError) as error:
        raise GazemixError(f"{plug_in} cannot be loaded ({error}). Install it again.") from None
    if not (isinstance(adapter, type) and issubclass(adapter, Tracker)):
        raise GazemixError(f"{plug_in} must be a subclass of gazemix.trackers.Tracker.")
    return adapter


def lacks_address(settings: Settings) -> bool:
    """Our adapters have no default address, and never search. A plug-in may need none."""
    return settings.tracker.kind in BUILT_IN and settings.tracker.address is None


@contextmanager
def connect(settings: Settings) -> Iterator[Tracker]:
    """Connect to the study's tracker for the length of a block."""
    if lacks_address(settings):
        raise GazemixError(
            "study.toml: [tracker] address: this is missing. Add your tracker's address, "
            "or rehearse with --pilot --mouse."
        )
    tracker = find_adapter(settings.tracker.kind)(settings)
    try:
        yield tracker
    finally:
        with suppress(GazemixError):  # It may be gone already, and that has been reported.
            tracker.close()
