"""`gazemix fit`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from gazemix.options import Several, TableGroup, named_folders, named_words, read_data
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
    find: list[str] | None = None,
    things: Path | None = None,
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
        saliency=DIR takes the place of the saliency model, as for the maps that `gazemix compare` saves.
    bubbles_maps
        A folder of classification maps, STEM.npy, for the semantic factor.
    find
        NAME="words" adds a factor for anything that can be said in English. NAME="{target}" takes each trial's words
        from that column, and NAME/TASK="words" gives them for one task. It may be given several times.
    things
        A folder that `gazemix content` or an earlier fit wrote, or a table of things, to use in place of a search.
        Without it, things are kept in the folder things among the results.
    workers
        How many cores. By default, all. The numbers do not depend on it.
    cluster
        The address of a Dask scheduler whose workers see the pictures.
    """
    from gazemix.analysis.detecting import FOLDER
    from gazemix.analysis.fitting import fit_mixture

    data, settings = (
        read_data(fixations, images, ppd, table),
        (mixture or Mixture()).model_dump(exclude_unset=True),
    )
    results = fit_mixture(
        data,
        by,
        compare,
        named_folders(maps),
        bubbles_maps,
        workers,
        cluster,
        settings,
        named_words(find),
        things,
        out / FOLDER,
    ).save(out)
    print(*(f"- {finding}" for finding in results.findings), f"Open {results.report}", sep="\n")
