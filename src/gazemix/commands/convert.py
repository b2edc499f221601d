"""`gazemix convert`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from gazemix.analysis.gaze.options import Reading


def command(
    file: Path, /, *, out: Path, reading: Annotated[Reading | None, Parameter(name="*")] = None
) -> None:
    """Turn any tracker's file into three plain tables: samples, the tracker's own fixations, and messages.

    It reads the files of EyeLink, Tobii, SMI, Gazepoint, Pupil Labs and EyeTribe trackers, those of PsychoPy, E-Prime,
    PyGaze, iMotions and jsPsych, BIDS, and any table. docs/formats.md lists them.

    Example: `gazemix convert p01.edf --out p01`

    Parameters
    ----------
    file
        The recording, which may be gzipped. Of BIDS data, give an eye's _physio.tsv.gz.
    out
        The folder for samples.csv, fixations.csv and messages.csv.
    """
    from gazemix.analysis.io.output import staged, write_csv
    from gazemix.analysis.io.recordings import read_recording, write_samples
    from gazemix.protocols.progress import notify

    recording = read_recording(file, reading or Reading())
    with staged(out, "convert", inputs=[file]) as stage:
        write_samples(recording.samples, stage / "samples.csv")
        write_csv(recording.fixations, stage / "fixations.csv")
        write_csv(recording.messages, stage / "messages.csv")
    for note in recording.notes:
        notify(f"{file}: {note}")
    print(f"{recording.summary()} Wrote {out}")
