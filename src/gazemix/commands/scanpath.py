"""`gazemix scanpath`."""

from pathlib import Path


def command(
    images: list[Path],
    /,
    *,
    ppd: float,
    out: Path,
    model: str | None = None,
    maps: Path | None = None,
    fixations: int = 10,
    radius_deg: float = 2.5,
    memory: int = 10,
    workers: int | None = None,
) -> None:
    """Predict the order of fixations, by winner-take-all with inhibition of return.

    Example: `gazemix scanpath scenes --model itti --ppd 24 --out paths`

    Parameters
    ----------
    images
        Pictures, or folders of them.
    ppd
        Pixels of the pictures per degree.
    out
        The folder for scanpaths.csv, and STEM.jpg with the path drawn.
    model
        A bottom-up model (by default retina) or learned.
    maps
        In place of a model, a folder of maps, such as `gazemix saliency` writes for any model.
    fixations
        How many to predict.
    radius_deg
        Radius of the disc that a fixation inhibits.
    memory
        For how many fixations it stays inhibited.
    workers
        How many pictures to work on at once. By default one for each core, up to 8.
    """
    from gazemix.analysis.saliency.models import plain_model, saved_maps
    from gazemix.protocols.errors import GazemixError
    from gazemix.protocols.resolution import require_ppd
    from gazemix.workflows.batch.saliency import name_pictures, write_scanpaths

    require_ppd(ppd)
    if model and maps:
        raise GazemixError("Both --model and --maps are given. Keep one.")
    pictures = name_pictures(images)
    source = saved_maps(maps, pictures) if maps else plain_model(model or "retina")
    write_scanpaths(
        pictures, source, ppd, out, workers, fixations=fixations, radius_deg=radius_deg, memory=memory
    )
    print(f"Wrote {out / 'scanpaths.csv'}")
