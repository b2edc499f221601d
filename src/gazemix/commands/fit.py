"""`gazemix fit`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from gazemix.options import Several, TableGroup, named_folders, read_data
from gazemix.protocols.study.mixture import Mixture


def command(
    *,
    images: Path,
    fixations: Path,
    out: Path,
    ppd: float | None = None,
    by: Several = None,
    compare: Several = None,
    maps: Annotated[Several, Parameter(name="--map")] = None,
    bubbles_maps: Path | None = None,
    workers: int | None = None,
    cluster: str | None = None,
    table: TableGroup = None,
    mixture: Annotated[Mixture | None, Parameter(name="*", group="The model", negative=None)] = None,
) -> None:
    """Fit anyone's fixations as a mixture of factors, with intervals, contrasts and a report.

    Example: `gazemix fit --images scenes --fixations fixations.csv --ppd 24 --by image task --out results`

    Parameters
    ----------
    images
        The folder of pictures.
    fixations
        A table of image, participant, x, y (the picture's pixels, from its top left), and perhaps trial, index,
        onset_ms, duration_ms and conditions. A tracker's fixation report, or a folder of tables, will do.
    out
        The folder for weights.csv, report.html and the rest.
    ppd
        Pixels of the pictures per degree. A table that gazemix wrote gives it itself.
    by
        The columns that make a condition; by default, image. Without image, each fit runs across pictures.
    compare
        Further columns, such as a group, whose values are contrasted across pictures.
    maps
        NAME=DIR adds a factor from DIR/STEM.npy or an image. Maps in DIR/TASK/ belong to that task or condition.
    bubbles_maps
        A folder of classification maps, STEM.npy, for the semantic factor.
    workers
        How many cores. By default, all. The numbers do not depend on it.
    cluster
        The address of a Dask scheduler whose workers see the pictures.
    """
    data, settings = (
        read_data(fixations, images, ppd, table),
        (mixture or Mixture()).model_dump(exclude_unset=True),
    )
    results = data.fit(
        by,
        compare,
        maps=named_folders(maps),
        bubbles_maps=bubbles_maps,
        workers=workers,
        cluster=cluster,
        **settings,
    ).save(out)
    print(*(f"- {finding}" for finding in results.findings), f"Open {results.report}", sep="\n")
