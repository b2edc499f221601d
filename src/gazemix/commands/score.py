"""`gazemix score`."""

from pathlib import Path

from gazemix.options import TableGroup, read_data, say_dropped


def command(
    *,
    maps: Path,
    fixations: Path,
    out: Path,
    ppd: float | None = None,
    images: Path | None = None,
    table: TableGroup = None,
    blur_deg: float = 1.0,
    radius_deg: float = 0.5,
    workers: int | None = None,
) -> None:
    """Score saliency maps against fixations: AUCs, NSS, CC, SIM, KL and information gain.

    Example: `gazemix score --maps maps --fixations fixations.csv --ppd 24 --out scores.csv`

    Parameters
    ----------
    maps
        The folder of maps: STEM.npy or an image for each picture, at the picture's size.
    fixations
        A table of image, participant, x, y, as for `gazemix fit`.
    ppd
        Pixels of the pictures per degree. A table that gazemix wrote gives it itself.
    out
        The CSV file to write: a row for each picture and a column for each metric.
    images
        The folder of pictures. With it, the maps may have any resolution.
    blur_deg
        Standard deviation of the Gaussians that make the human map.
    radius_deg
        Radius of the neighbourhood NSS.
    workers
        How many pictures to work on at once. By default one for each core, up to 8.
    """
    from gazemix.analysis.io.output import staged_file, write_csv

    say_dropped(data := read_data(fixations, images or maps, ppd, table, are_maps=not images))
    with staged_file(out, "score", inputs=data.files) as file:
        write_csv(scores := data.score(maps, blur_deg=blur_deg, radius_deg=radius_deg, workers=workers), file)
    print(f"Mean NSS {scores['nss'].mean():.3f}, AUC {scores['auc'].mean():.3f}. Wrote {out}")
