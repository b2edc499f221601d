"""`gazemix simulate`."""

from pathlib import Path


def command(study: Path, /, *, plugin: Path | None = None, workers: int | None = None) -> None:
    """Fill every group with simulated participants, whose truth is set under `[simulation]`.

    They sit the real tasks, and their logs replace the last simulation in data/simulated/.

    Example: `gazemix simulate my-study`

    Parameters
    ----------
    study
        The study's folder.
    plugin
        A Python file with your own stimuli or trial types. It is run as a program.
    workers
        How many processes. By default, one for each core. The logs do not depend on it.
    """
    from gazemix.protocols.register import pool_folder
    from gazemix.protocols.study.loading import load_study
    from gazemix.workflows.planning.simulate import simulate_study

    loaded = load_study(study)
    simulate_study(loaded, workers, plugin)
    print(f"Wrote {pool_folder(loaded, 'simulated')}. Next, run `gazemix analyze` on the study.")
