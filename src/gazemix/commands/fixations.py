"""`gazemix fixations`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from gazemix.analysis.gaze.options import Reading
from gazemix.protocols.study.gaze import Detection


def command(
    files: list[Path],
    /,
    *,
    ppd: float,
    out: Path,
    detection: Annotated[Detection | None, Parameter(name="*")] = None,
    reading: Annotated[Reading | None, Parameter(name="*")] = None,
    workers: int | None = None,
) -> None:
    """Find the fixations of recordings, and the amplitudes of the saccades between them.

    Example: `gazemix fixations p01.asc p02.asc --ppd 35 --out fixations.csv`

    Parameters
    ----------
    files
        What `gazemix convert` reads, or tables of t_ms, x, y. A folder stands for the recordings in it.
    ppd
        Screen pixels per degree.
    out
        The CSV file to write.
    workers
        How many processes. By default, one for each core.
    """
    from gazemix.analysis.io.output import staged_file, write_csv
    from gazemix.workflows.batch.recordings import find_recordings, fixations_of

    recordings = find_recordings(files, passing_over=[out])
    with staged_file(out, "fixations", inputs=recordings) as file:
        table = fixations_of(recordings, ppd, detection or Detection(), reading or Reading(), workers)
        write_csv(table, file)
    print(f"Found {len(table):,} fixations. Wrote {out}")
