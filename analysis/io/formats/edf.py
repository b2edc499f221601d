"""EyeLink's binary format, read through SR Research's library in a process of its own.

That library prints as it works, and a damaged file can crash or stall it.
"""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from gazemix.analysis.gaze.recording import Recording
from gazemix.analysis.io.formats import asc
from gazemix.protocols.errors import GazemixError

_NO_LIBRARY = 3  # The exit status of edf_to_asc where the library does not load.


def read(raw: bytes, path: Path, as_written: bool = False) -> Recording:
    """Read an EDF with the tracker's own times, pauses between recordings included."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.edf").write_bytes(raw)  # The library opens only ASCII names.
        try:
            status = subprocess.run(
                [sys.executable, "-P", Path(__file__).with_name("edf_to_asc.py"), "in.edf", "out.asc"],
                cwd=folder,
                capture_output=True,
                timeout=60 + len(raw) / 200_000,
                check=False,
            ).returncode
        except subprocess.TimeoutExpired:
            status = 1
        if status == _NO_LIBRARY:
            raise GazemixError(
                f"{path}: SR Research's EDF library does not load on this computer. Convert the file with "
                "their edf2asc, and give the ASC."
            )
        if status:
            raise GazemixError(
                f"{path}: this EDF is cut short or damaged. Copy it from the tracker again, or rescue it with "
                "`edf2asc -failsafe` and give the ASC."
            )
        return replace(asc.read(Path(folder, "out.asc").read_bytes(), path, as_written), format="EyeLink EDF")
