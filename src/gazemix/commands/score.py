"""`gazemix score`."""

from pathlib import Path
from typing import Literal


def command(
    *,
    maps: Path,
    fixations: Path,
    ppd: float,
    out: Path,
    images: Path | None = None,
    first: Literal["auto", "keep", "drop"] = "keep",
    screen: tuple[int, int] | None = None,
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
        Pixels of the pictures per degree.
    out
        The CSV file to write: a row for each picture and a column for each metric.
    images
        The folder of pictures. With it, the maps may have any resolution.
    first
        Each scanpath's first fixation. With auto it is dropped if the first ones lie on a central starting dot.
    screen
        For a tracker's report: the screen's width and height in pixels, on which the pictures were centred.
    blur_deg
        Standard deviation of the Gaussians that make the human map.
    radius_deg
        Radius of the neighbourhood NSS.
    workers
        How many pictures to work on at once. By default one for each core, up to 8.
    """
    from gazemix.analysis.io.output import staged_file, write_csv
    from gazemix.analysis.saliency.viewings import read_viewings, score_folder

    viewings = read_viewings(fixations, images or maps, ppd, first, screen, of_maps=not images)
    with staged_file(out, "score", inputs=[fixations]) as file:
        write_csv(scores := score_folder(maps, viewings, blur_deg, radius_deg, workers), file)
    print(f"Mean NSS {scores['nss'].mean():.3f}, AUC {scores['auc'].mean():.3f}. Wrote {out}")
