"""`gazemix classify`."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter


def command(
    *,
    trials: Path,
    bubbles: Path | None = None,
    size: tuple[int, int] | None = None,
    sigma: float | None = None,
    out: Path,
    region: Path | None = None,
    method: Literal["model", "classic"] = "model",
    by: Annotated[tuple[str, ...], Parameter(consume_multiple=True)] = (),
    pictures: Annotated[tuple[Path, ...], Parameter(consume_multiple=True)] = (),
    accuracy_only: bool = False,
    alpha: float = 0.05,
    permutations: int = 1000,
    seed: int = 1,
) -> None:
    """Make a classification map from the tables of any Bubbles study.

    Example: `gazemix classify --trials trials.csv --bubbles bubbles.csv --size 800 600 --sigma 20 --out maps`

    Parameters
    ----------
    trials
        A table, in running order: `trial_id, participant, correct`, and optionally `rt_s, block`. Or a dataset
        that `export bids` wrote, or one of its `_beh.tsv` files; then leave out the next three.
    bubbles
        A table of centres in image pixels: `trial_id, x, y`, and optionally `band` (1, the finest, to 5).
    size
        The picture's width and height in pixels.
    sigma
        A bubble's standard deviation in pixels. With bands it is the finest one's, and doubles with each.
    out
        The folder for `map.npy`, `clusters.csv` and `report.html`.
    region
        An image of the picture's size, white where the map is wanted.
    method
        `model` is a regularised fit. `classic` is the published z map, with Stat4Ci's tests.
    by
        Columns of the trials. Each group gets a folder, as each condition of an export does.
    pictures
        A picture to draw the maps on. With a second one, their pixel difference is shown too.
    accuracy_only
        Ignore response times, which the model otherwise uses.
    alpha
        The chance of any false region in a map.
    permutations
        How many to test against.
    seed
        Of the permutations.
    """
    from gazemix.analysis.io.bubbles import read_trials
    from gazemix.protocols.study.classification import Classification
    from gazemix.protocols.study.loading import checked
    from gazemix.workflows.batch.classify import classify_files

    settings = checked(
        Classification,
        method=method,
        response_times=not accuracy_only,
        alpha=alpha,
        permutations=permutations,
        seed=seed,
    )
    groups = read_trials(trials, bubbles, size, sigma, by)
    findings = classify_files(
        groups, settings, region, pictures, out, single=not by and len(groups.trials) == 1
    )
    print(*findings, f"Wrote {out / 'report.html'}.", sep="\n")
