"""`gazemix demo`."""

from pathlib import Path

from gazemix.commands import analyze


def command(folder: Path = Path("gazemix-demo"), /) -> None:
    """Run the paper's whole study on simulated participants: new, simulate and analyze. Needs no display.

    Example: `gazemix demo`

    Parameters
    ----------
    folder
        Where the study is made. An earlier demo there is analysed again.
    """
    from gazemix.workflows.planning.demo import prepare_demo

    prepare_demo(folder)
    analyze.command(folder, data="simulated", workers=1)
