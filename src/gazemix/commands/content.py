"""`gazemix content`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from gazemix.options import named_words


def command(
    images: list[Path],
    /,
    *,
    out: Path,
    find: list[str] | None = None,
    content: Annotated[bool, Parameter(negative="--no-content")] = True,
    workers: int | None = None,
) -> None:
    """Find the faces, text, people, animals and objects in pictures. Needs the `learned` extra.

    Example: `gazemix content scenes --find wheel="a steering wheel" --out things`

    Parameters
    ----------
    images
        Pictures, or folders of them.
    out
        The folder for things.csv, which you may correct, and for each picture with its boxes. What was found there
        before is kept. `gazemix fit --things DIR` uses it.
    find
        NAME="words" also looks for anything else that can be said in English. It may be given several times.
    content
        With --no-content, only what --find names is looked for.
    workers
        How many pictures to work on at once. By default one for each core, up to 8.
    """
    from gazemix.analysis.detecting import find_things
    from gazemix.workflows.batch.saliency import name_pictures

    things = find_things(name_pictures(images), named_words(find), content=content, out=out, workers=workers)
    for factor, images_with in things.table.groupby("factor", sort=False)["image"]:
        print(
            f"{factor}: {len(images_with):,}, in {images_with.nunique():,} of {len(things.by_picture):,} pictures"
        )
    print(f"Look at the boxes in {out / 'pictures'}, and correct them in {out / 'things.csv'}")
