"""`gazemix new`."""

from pathlib import Path


def command(folder: Path, /, *, protocol: str = "paper") -> None:
    """Start a study: a commented study.toml and the drawn example pictures.

    Example: `gazemix new my-study --protocol viewing`

    Parameters
    ----------
    folder
        A new or empty folder.
    protocol
        `paper` (both tasks), `viewing`, `bubbles`, `blocks` (scenes under several instructions), `memory`,
        `search`, `preference` or `emotions` (Bubbles with six categories).
    """
    from gazemix.workflows.lab.new import new_study

    print(f"Wrote {new_study(folder, protocol)}. Edit it, then run `gazemix check` on its folder.")
