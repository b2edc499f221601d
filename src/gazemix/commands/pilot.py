"""`gazemix pilot`."""

from pathlib import Path


def command(study: Path, /, *, workers: int | None = None) -> None:
    """Forecast staircases, power, session length and whom to book, from simulation and any pilot runs.

    Example: `gazemix pilot my-study`

    Parameters
    ----------
    study
        The study's folder. The report goes to `results/pilot/` in it.
    workers
        How many processes to use. By default, all cores once the work is large enough.
    """
    from gazemix.workflows.planning.pilot import pilot

    found = pilot(study, workers=workers)
    print(*found.advice, f"Wrote {found.report}.", sep="\n")
