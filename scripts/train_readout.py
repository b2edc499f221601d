"""Train the shipped readout of the `learned` model on OSIE (Xu, Jiang, Wang, Kankanhalli & Zhao, 2014).

    python scripts/train_readout.py OSIE

The folder holds `images/` and `fixations.csv`. It needs the `learned` extra, and takes about 12 minutes of one
core for 200 scenes.
"""

import shutil
import tempfile
from pathlib import Path

import cyclopts

from gazemix import read_fixations
from gazemix.analysis.saliency.learned import SHIPPED_READOUT

_PPD = 24
_TUNING_SCENES = 120  # All but the numbers of patches and epochs was chosen on these alone.


def main(osie: Path, /, *, out: Path = SHIPPED_READOUT) -> None:
    """Write the readout, and print its cross-validated scores."""
    with tempfile.TemporaryDirectory() as folder:
        data = read_fixations(osie / "fixations.csv", osie / "images", _PPD, first="drop")
        scores = data.refit(folder, from_scratch=True)
        shutil.copyfile(Path(folder) / "readout.npz", out)
    for label, part in ("All scenes", scores), ("The later scenes", scores[_TUNING_SCENES:]):
        print(f"{label} ({len(part)}), cross-validated:")
        print(part.select_dtypes(float).agg(["mean", "sem"]).T.round(3))


if __name__ == "__main__":
    cyclopts.run(main)
