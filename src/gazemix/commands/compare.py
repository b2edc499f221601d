"""`gazemix compare`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from gazemix.options import Several, TableGroup, named_folders, read_data, say_dropped


def command(
    *,
    images: Path,
    fixations: Path,
    out: Path,
    ppd: float | None = None,
    models: Annotated[Several, Parameter(name="--model")] = None,
    maps: Annotated[Several, Parameter(name="--map")] = None,
    table: TableGroup = None,
    workers: int | None = None,
) -> None:
    """Compare attention models on your fixations, beside the centre and the inter-observer ceiling.

    Example: `gazemix compare --images scenes --fixations fixations.csv --ppd 24 --out comparison`

    Parameters
    ----------
    images
        The folder of pictures.
    fixations
        A table of image, participant, x, y, as for `gazemix fit`.
    ppd
        Pixels of the pictures per degree. A table that gazemix wrote gives it itself.
    out
        The folder for comparison.csv, comparison.svg, scores.csv and report.html. Each model's maps are saved in
        maps/MODEL, which `gazemix fit --map` takes.
    models
        Bottom-up models, or learned. By default, all the bottom-up ones.
    maps
        NAME=DIR adds a folder of maps: a top-down model's, or another program's.
    workers
        How many pictures to work on at once. By default one for each core, up to 8.
    """
    say_dropped(data := read_data(fixations, images, ppd, table))
    results = data.compare(models, named_folders(maps), workers=workers).save(out)
    summary = results.tables["comparison"]
    nss = summary.loc[summary["metric"] == "nss", ["model", "mean", "ci_low", "ci_high"]]
    print(nss.rename(columns={"mean": "NSS"}).to_string(index=False, float_format="%.2f", na_rep=""))
    print(*results.findings, f"Open {out / 'report.html'}", sep="\n")
