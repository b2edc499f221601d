"""All that a lab needs to add an eye tracker of its own. docs/tracker-plug-ins.md has an example."""

from gazemix.experiments.devices.conformance import check_tracker
from gazemix.experiments.devices.tracking import CalibrationFailed, Eye, Tracker, TrackerError, make_samples

__all__ = ["CalibrationFailed", "Eye", "Tracker", "TrackerError", "check_tracker", "make_samples"]
