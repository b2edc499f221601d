"""`gazemix saliency`."""

from pathlib import Path


def command(
    images: list[Path],
    /,
    *,
    ppd: float,
    out: Path,
    model: str = "retina",
    example: Path | None = None,
    scenes: Path | None = None,
    targets: Path | None = None,
    regions: Path | None = None,
    task: str | None = None,
    readout: Path | None = None,
    backbone: str | None = None,
    workers: int | None = None,
) -> None:
    """Predict where pictures draw gaze, by any attention model.

    Example: `gazemix saliency scenes --model itti --ppd 24 --out maps`

    Parameters
    ----------
    images
        Pictures, or folders of them.
    ppd
        Pixels of the pictures per degree.
    out
        The folder for STEM.npy and STEM.jpg. `gazemix fit --map NAME=DIR` makes it a factor.
    model
        Bottom-up: retina, itti, lemeur, rarity, aim, discriminant, sun, surprise. Top-down: context, target,
        meaning. On a vision backbone: learned, similar. The last three need the `learned` extra.
    example
        For target and similar: a crop of what is looked for, at the pictures' resolution.
    scenes
        For context: the folder of labelled scenes to learn from.
    targets
        For context: a table of image, left, top, width, height, with a row for each target in those scenes.
    regions
        For meaning: a table of image, name, left, top, width, height. By default, the things found in each picture.
    task
        For meaning: the words of the task, in quotes.
    readout
        For learned: the readout.npz of `gazemix refit`, in place of the shipped one.
    backbone
        For learned, similar and meaning: a model's name on Hugging Face, or its folder.
    workers
        How many pictures to work on at once. By default one for each core, up to 8.
    """
    from gazemix.analysis.saliency.models import prepare
    from gazemix.protocols.resolution import require_ppd
    from gazemix.workflows.batch.saliency import name_pictures, write_maps

    require_ppd(ppd)
    pictures = name_pictures(images)
    prepared = prepare(
        model,
        example=example,
        scenes=scenes,
        targets=targets,
        regions=regions,
        task=task,
        readout=readout,
        backbone=backbone,
    )
    write_maps(pictures, prepared, ppd, out, workers)
    print(f"Wrote {len(pictures)} {'map' if len(pictures) == 1 else 'maps'} to {out}")
