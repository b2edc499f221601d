"""`gazemix fetch`."""

from pathlib import Path


def command(study: Path, /) -> None:
    """Fetch the EDF files whose transfer from the EyeLink failed, or whose session was killed.

    Example: `gazemix fetch my-study`

    Parameters
    ----------
    study
        The study's folder.
    """
    from gazemix.protocols.errors import GazemixError
    from gazemix.protocols.study.loading import load_study
    from gazemix.workflows.lab.fetch import fetch_study

    failed = 0
    for participant, transfer in fetch_study(load_study(study)):
        print(f"{participant}: {transfer.tracker_file}: {transfer.problem or 'fetched'}.")
        failed += transfer.problem is not None
    if failed:
        raise GazemixError(
            f"Not fetched: {failed}. Try again, or copy each file from the Host PC into its "
            "participant's folder by hand and run this once more."
        )
    print("Every recording has been fetched.")
