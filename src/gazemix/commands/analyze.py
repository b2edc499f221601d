"""`gazemix analyze`."""

from pathlib import Path
from typing import Literal


def command(
    study: Path,
    /,
    *,
    data: Literal["participants", "pilot", "simulated"] | None = None,
    pool_changed: bool = False,
    workers: int | None = None,
    cluster: str | None = None,
) -> None:
    """Turn a study's logs into maps, weights, tables and one report, under results/.

    Only what changed since the last run is computed again.

    Example: `gazemix analyze my-study`

    Parameters
    ----------
    study
        The study's folder.
    data
        Whose sessions. By default the participants'; without any, pilot runs, and then simulations.
    pool_changed
        Also take sessions whose settings or pictures differ from the rest in a way that matters.
    workers
        How many cores. By default, all. The numbers do not depend on it.
    cluster
        The address of a Dask scheduler whose workers see the study's folder.
    """
    from gazemix.analysis.study import for_analysis, update_results
    from gazemix.protocols.progress import notify

    loaded = for_analysis(study, data, pool_changed, workers, cluster)
    summary = update_results(loaded, {})
    for warning in summary.warnings:
        notify(warning)
    for finding in summary.findings:
        print(f"- {finding}")
    print(f"Open {loaded.results / 'report.html'}")
