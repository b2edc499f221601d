"""`import_recordings`: all of `gazemix import`, from the files to the preview."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from gazemix.analysis.gaze.options import Hints, Reading
from gazemix.analysis.io.importing.intake import Intake
from gazemix.analysis.io.importing.placing import Catalogue
from gazemix.analysis.io.importing.trial_table import read_areas, read_trial_table
from gazemix.protocols.errors import GazemixError, public, suggest
from gazemix.protocols.study.model import Study
from gazemix.workflows.batch.import_report import findings, write_preview
from gazemix.workflows.batch.import_study import open_target
from gazemix.workflows.batch.importing import add_sessions
from gazemix.workflows.batch.recordings import find_recordings


@dataclass(frozen=True)
class Import:
    """What an import did.

    Attributes
    ----------
    participants, present
        Those who came in, and those who had been imported before and were left as they are.
    findings
        Sentences on what was taken from the files, and what to check.
    refusals
        Why each file that could not be used was refused.
    preview
        The page with gaze drawn over the pictures, if anybody came in.
    """

    participants: tuple[str, ...]
    present: tuple[str, ...]
    findings: tuple[str, ...]
    refusals: tuple[str, ...]
    preview: Path | None

    def require_all(self) -> None:
        """Raise an error that names the files that were refused, if there are any."""
        if self.refusals:
            raise GazemixError("\n".join([f"{len(self.refusals)} not imported:", *self.refusals]))


@public
def import_recordings(
    study: Study | Path | str,
    files: Path | str | Iterable[Path | str],
    *,
    images: Path | str | None = None,
    width_cm: float | None = None,
    distance_cm: float | None = None,
    table: Path | str | None = None,
    areas: Path | str | None = None,
    replace: bool = False,
    strict: bool = True,
    workers: int | None = None,
    **options: Any,
) -> Import:
    """Bring recordings made with other software into a study, as `gazemix import` does.

    Parameters
    ----------
    study
        The study's folder, or a loaded study. If there is none yet, it is made.
    files
        Recordings, or folders that stand for the recordings in and below them.
    images
        The folder of the pictures that were shown. They are copied into the study.
    width_cm, distance_cm
        For a new study: the width of the screen's lit area, and the distance from the eye to it.
    table, areas
        The files of a table of trials, and of one of interest areas.
    replace
        Import again those participants who were imported before.
    strict
        Raise an error if any file is refused. The others come in either way.
    workers
        How many processes. By default, one for each core.
    **options
        Any other option of the command, such as `condition="task"` or `screen=(1920, 1080)`.

    Returns
    -------
    Import
        With the `participants`, the `findings`, any `refusals`, and the `preview`'s file.

    Examples
    --------
    >>> import gazemix
    >>> done = gazemix.import_recordings("old-study", "recordings", images="pictures", width_cm=53, distance_cm=60)
    >>> done.findings
    """
    folder = study.folder if isinstance(study, Study) else Path(study)
    trial_names, reading_names = ([each.name for each in fields(kind)] for kind in (Hints, Reading))
    for name in options.keys() - {*trial_names, *reading_names}:
        raise GazemixError(f"There is no option {name!r}. {suggest(name, [*trial_names, *reading_names])}")
    hints = Hints(**{name: options[name] for name in trial_names if name in options})
    reading = Reading(**{name: options[name] for name in reading_names if name in options})
    pictures, trials, boxes = (None if path is None else Path(path) for path in (images, table, areas))
    given = [Path(files)] if isinstance(files, Path | str) else list(map(Path, files))
    recordings = find_recordings(
        given, passing_over=[folder / "data", folder / "results", *filter(None, (trials, boxes))]
    )
    target = open_target(folder, recordings, pictures, width_cm, distance_cm, reading)
    intake = Intake(
        target.study.settings.screen,
        target.study.pictures,
        hints,
        reading,
        read_trial_table(trials) if trials else None,
        read_areas(boxes, Catalogue(target.study.pictures)) if boxes else {},
    )
    outcome = add_sessions(target, recordings, intake, again=replace, workers=workers)
    done = Import(
        tuple(dict.fromkeys(part.participant for part in outcome.parts)),
        tuple(outcome.present),
        tuple(findings(outcome.parts)),
        tuple(outcome.refusals),
        write_preview(target.study, outcome) if outcome.parts else None,
    )
    if strict:
        done.require_all()
    return done
