"""`gazemix export`."""

from pathlib import Path
from typing import Literal

from cyclopts import App

command = App(
    help="Export a study as BIDS, or fixations as EEG events.\n\nExample: `gazemix export bids my-study my-dataset`"
)


@command.command
def bids(
    study: Path,
    out: Path,
    /,
    *,
    data: Literal["participants", "pilot", "simulated"] | None = None,
    workers: int | None = None,
) -> None:
    """Write the viewing and Bubbles sessions, with their pictures, as a BIDS dataset.

    Example: `gazemix export bids my-study my-dataset`

    Parameters
    ----------
    study
        The study's folder.
    out
        A new folder, or that of an earlier export.
    data
        Which sessions. By default the first of these that has any.
    workers
        How many processes. By default, one for each core.
    """
    from gazemix.analysis.io.export.bids import export_bids
    from gazemix.protocols.progress import notify

    export = export_bids(study, out, data=data, workers=workers)
    for sentence in export.left_out:
        notify(f"Left out: {sentence}")
    people = f"{export.participants}{f' {export.pool}' * (export.pool != 'participants')} participants"
    print(f"Wrote {people} to {out}. Add Authors and License to dataset_description.json.")


@command.command
def events(
    gaze: Path,
    /,
    *,
    triggers: Path,
    sfreq: float,
    out: Path,
    participant: str | None = None,
    ppd: float | None = None,
    message: str | None = None,
) -> None:
    """Write fixations and stimuli as MNE events on the EEG's clock, aligned by the triggers that both have.

    Example: `gazemix export events my-study --participant P07 --triggers P07-eve.txt --sfreq 500 --out P07`

    Parameters
    ----------
    gaze
        A study's folder, one session's log, or another program's recording.
    triggers
        The EEG's events: a text file from mne.write_events, or a table of sample and value.
    sfreq
        The EEG's samples per second.
    out
        The folder for fixations-eve.txt and metadata.csv, and for a session onsets-eve.txt and onsets.csv.
    participant
        For a study: whose sessions.
    ppd
        For a recording: pixels per degree.
    message
        For a recording: the messages that mark triggers, in which * stands for anything. A number at the end is
        the code. By default the tracker's input port, or else messages such as `trigger 12`.
    """
    import numpy as np

    from gazemix.analysis.io.export.eeg import eeg_events
    from gazemix.analysis.io.output import staged, write_csv

    found = eeg_events(gaze, triggers, sfreq, participant=participant, ppd=ppd, message=message)
    with staged(out, "events", inputs=[gaze, triggers]) as stage:
        if len(found.events) or not len(found.onsets):
            np.savetxt(stage / "fixations-eve.txt", found.events, "%d")
            write_csv(found.metadata, stage / "metadata.csv")
        if len(found.onsets):
            np.savetxt(stage / "onsets-eve.txt", found.onsets, "%d")
            write_csv(found.onset_metadata, stage / "onsets.csv")
    for clock in found.clocks:
        print(
            f"{clock.pairs.shape[1]} triggers match within {clock.error_ms:.2f} ms (root mean square). "
            f"The EEG's clock drifts by {clock.drift_ppm:+.1f} parts per million."
        )
    stimuli = f" and {len(found.onsets):,} stimuli" * bool(len(found.onsets))
    print(f"Wrote {len(found.events):,} fixations{stimuli} to {out}")
