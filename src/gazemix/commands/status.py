"""`gazemix status`."""

from pathlib import Path


def command(study: Path, /) -> None:
    """Show who has run, the quality of their data, and the cells still to fill.

    Example: `gazemix status my-study`

    Parameters
    ----------
    study
        The study's folder.
    """
    from gazemix.protocols.study.loading import load_study
    from gazemix.workflows.lab.status import status_lines

    print("\n".join(status_lines(load_study(study))))
