"""`gazemix import`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from gazemix.analysis.gaze.options import Hints, Reading


def command(
    study: Path,
    files: list[Path],
    /,
    *,
    images: Path | None = None,
    width_cm: float | None = None,
    distance_cm: float | None = None,
    table: Path | None = None,
    areas: Path | None = None,
    replace: bool = False,
    workers: int | None = None,
    hints: Annotated[Hints | None, Parameter(name="*", group="Trials")] = None,
    reading: Annotated[Reading | None, Parameter(name="*", group="Reading")] = None,
) -> None:
    """Bring recordings made with other software into a study, and preview their gaze over the pictures.

    Example: `gazemix import my-study recordings --images pictures --width-cm 53 --distance-cm 60`

    Parameters
    ----------
    study
        The study's folder. If there is none yet, it is made.
    files
        What `gazemix convert` reads. A folder stands for the recordings in and below it.
    images
        The folder of the pictures that were shown. They are copied into the study.
    width_cm
        For a new study: the width of the screen's lit area.
    distance_cm
        For a new study: the distance from the eye to the screen.
    table
        A table of trials: file or participant, trial, and any of image, condition, group, left, top, width,
        height, onset_ms and offset_ms.
    areas
        A table of interest areas: image, area, left, top, right, bottom, in screen pixels.
    replace
        Import again those participants who were imported before.
    workers
        How many processes. By default, one for each core.
    """
    from gazemix.protocols.changes import listed
    from gazemix.workflows.batch.import_files import import_recordings

    options = vars(hints or Hints()) | vars(reading or Reading())
    done = import_recordings(
        study,
        files,
        images=images,
        width_cm=width_cm,
        distance_cm=distance_cm,
        table=table,
        areas=areas,
        replace=replace,
        workers=workers,
        strict=False,
        **options,
    )
    if done.present:
        print(f"Imported before, and left as they are: {listed(done.present)}. See --replace.")
    if done.preview:
        print(*(f"- {line}" for line in done.findings), sep="\n")
        print(f"Check {done.preview}, then run `gazemix analyze {study}`.")
    done.require_all()
