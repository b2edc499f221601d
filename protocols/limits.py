"""Sizes past which input is refused at once. All lie well above real use."""

from pathlib import Path

from gazemix.protocols.errors import GazemixError

MAX_PHOTOGRAPH_PIXELS = 150_000_000
MAX_SIDE_PX = 16_384
MAX_STUDY_FILE_BYTES = 4 * 2**20
MAX_DATA_FILE_BYTES = 2 * 2**30
MAX_PACKING = 200  # How many times its size a .gz or .xlsx may unpack to, past 32 MB. Real data: 3 to 20.
MAX_MAP_BYTES = 2**30
MAX_PICTURES = 20_000
MAX_TRIALS = 20_000
MAX_VISITS = 100
MAX_PARTICIPANTS = 10_000
MAX_BUBBLES = 5000  # In one trial and band. A table for `classify` may have twice as many in a trial.
MAX_CLASSIFIED_TRIALS = 500_000
MAX_CLASSIFIED_PIXELS = 40_000_000


def require_file(path: Path, limit_bytes: int = MAX_DATA_FILE_BYTES) -> None:
    """Refuse a file that is missing or larger than `limit_bytes`."""
    if not path.is_file():
        raise GazemixError(f"{path}: there is no such file. Check the name and the folder.")
    if (size := path.stat().st_size) > limit_bytes:
        raise GazemixError(
            f"{path}: {size / 2**20:,.0f} MB is over the limit of {limit_bytes / 2**20:,.0f} MB. "
            "Check that this is the right file, or split it."
        )
