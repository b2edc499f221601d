"""`gazemix pilot`."""

from pathlib import Path


def command(study: Path, /, *, workers: int | None = None) -> None:
    """Forecast staircases, session length and power, from simulation and any pilot runs.

    Example: `gazemix pilot my-study`

    Parameters
    ----------
    study
        The study's folder. The report goes to `results/pilot/` in it.
    workers
        How many processes to use. By default, all cores once the work is large enough.
    """
    from gazemix.protocols.study.loading import load_study
    from gazemix.workflows.planning.pilot import pilot_study

    advice, report = pilot_study(load_study(study), workers)
    print(*advice, f"Wrote {report}.", sep="\n")
