"""`gazemix acceptance`."""

from pathlib import Path


def command(study: Path, /, *, mouse: bool = False) -> None:
    """Test a new rig from end to end: size, timing, calibration, gaze on a test card, and triggers.

    Example: `gazemix acceptance my-study`

    Parameters
    ----------
    study
        The study whose screen and tracker are to be tested.
    mouse
        The mouse pointer stands in for the eye tracker.
    """
    from gazemix.protocols.study.loading import load_study
    from gazemix.workflows.lab.acceptance import accept_rig
    from gazemix.workflows.lab.check import report

    report(accept_rig(load_study(study), mouse=mouse))
