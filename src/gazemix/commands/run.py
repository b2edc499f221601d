"""`gazemix run`."""

from pathlib import Path
from typing import Literal


def command(
    task: Literal["bubbles", "viewing"],
    study: Path,
    /,
    *,
    participant: str,
    pilot: bool = False,
    mouse: bool = False,
    trials: int | None = None,
    group: str | None = None,
    visit: int = 1,
    plugin: Path | None = None,
    yes: bool = False,
    allow_seen: bool = False,
) -> None:
    """Run a session in a full-screen window, or resume it where it stopped.

    Space goes on. In Bubbles the left and right arrows answer; in viewing the number keys rate, and C
    recalibrates. P pauses after the trial, and Escape, pressed twice, stops.

    Example: `gazemix run viewing my-study --participant me --pilot --mouse --trials 2`

    Parameters
    ----------
    task
        Which task to run.
    study
        The study's folder.
    participant
        The person's id: letters, digits, - and _.
    pilot
        A rehearsal, kept apart under data/pilot/. It only warns of a wrong screen.
    mouse
        In a pilot, the mouse pointer stands in for the eye tracker.
    trials
        In a pilot, end after this many trials, besides the practice.
    group
        Take this group, as for patients and controls, instead of the emptiest.
    visit
        2 or more for a later session of the same person.
    plugin
        A Python file with your own stimuli or trial types. It is run as a program.
    yes
        Skip every prompt and participant question.
    allow_seen
        Let someone view pictures that they have seen in the Bubbles task.
    """
    from gazemix.protocols.errors import GazemixError
    from gazemix.protocols.study.loading import load_study
    from gazemix.workflows.lab.enrolment import Request
    from gazemix.workflows.lab.run import run_session

    request = Request(task, participant, pilot, yes, trials, group, mouse, allow_seen, visit, plugin)
    if (outcome := run_session(load_study(study), request)) is None:
        print("Consent was not given. Nothing was stored.")
        return
    ended, log = outcome
    assert ended.summary is not None
    saved = f"Finished trials saved in {log}: {ended.summary.trials}."
    print(
        f"Complete. {saved}" if ended.reason == "completed" else f"Stopped. {saved} The same command resumes."
    )
    if ended.summary.unfetched:
        raise GazemixError(
            f"The tracker's gaze file was not fetched ({', '.join(ended.summary.unfetched)}). The answers and the "
            "samples from the link are saved. Check the cable, then run `gazemix fetch` on the study."
        )
