"""`gazemix check`."""

from pathlib import Path


def command(study: Path, /, *, no_rig: bool = False, align: bool = False, plugin: Path | None = None) -> None:
    """Check the study file, pictures, disk, screen and tracker, and preview the masked pairs.

    Example: `gazemix check my-study`

    Parameters
    ----------
    study
        The study's folder.
    no_rig
        Away from the lab: open no window, and call no tracker.
    align
        Write aligned copies of each pair that is shifted, scaled or turned, into results/aligned/.
    plugin
        A Python file with your own stimuli or trial types. It is run as a program.
    """
    from gazemix.protocols.study.loading import load_study
    from gazemix.workflows.lab.check import check_study, report

    report(check_study(load_study(study), rig=not no_rig, plugin=plugin, align=align))
