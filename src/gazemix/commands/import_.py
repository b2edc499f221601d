"""`gazemix import`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from gazemix.analysis.gaze.options import Hints, Reading
from gazemix.protocols.errors import GazemixError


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
    from gazemix.analysis.io.importing.intake import Intake
    from gazemix.analysis.io.importing.placing import Catalogue
    from gazemix.analysis.io.importing.trial_table import read_areas, read_trial_table
    from gazemix.protocols.changes import listed
    from gazemix.workflows.batch.import_report import findings, write_preview
    from gazemix.workflows.batch.import_study import open_target
    from gazemix.workflows.batch.importing import import_recordings
    from gazemix.workflows.batch.recordings import find_recordings

    recordings = find_recordings(
        files, passing_over=[study / "data", study / "results", *filter(None, (table, areas))]
    )
    reading = reading or Reading()
    target = open_target(study, recordings, images, width_cm, distance_cm, reading)
    intake = Intake(
        target.study.settings.screen,
        target.study.pictures,
        hints or Hints(),
        reading,
        read_trial_table(table) if table else None,
        read_areas(areas, Catalogue(target.study.pictures)) if areas else {},
    )
    outcome = import_recordings(target, recordings, intake, again=replace, workers=workers)
    if outcome.present:
        print(f"Imported before, and left as they are: {listed(outcome.present)}. See --replace.")
    if outcome.parts:
        print(*(f"- {line}" for line in findings(outcome.parts)), sep="\n")
        print(f"Check {write_preview(target.study, outcome)}, then run `gazemix analyze {study}`.")
    if outcome.refusals:
        raise GazemixError("\n".join([f"{len(outcome.refusals)} not imported:", *outcome.refusals]))
