"""`gazemix check`."""

from pathlib import Path


def command(study: Path, /, *, no_rig: bool = False) -> None:
    """Check the study file, pictures, disk, screen and tracker, and preview the masked pairs.

    Example: `gazemix check my-study`

    Parameters
    ----------
    study
        The study's folder.
    no_rig
        Away from the lab: open no window, and call no tracker.
    """
    from gazemix.protocols.study.loading import load_study
    from gazemix.workflows.lab.check import check_study, report

    report(check_study(load_study(study), rig=not no_rig))
