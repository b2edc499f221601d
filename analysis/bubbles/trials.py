"""The trials that one classification map is made from."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from gazemix.stimuli.bands import band_sigma_px

FEWEST_TRIALS = 50
FEWEST_OF_EACH_ANSWER = 5


@dataclass(frozen=True)
class Trials:
    """Trials in running order, and their bubbles.

    `participant` and `block` are codes from 0, the first into `names`. `rt_s` is NaN where it is unknown.
    Bubble i lies at `centres[i]` in trial `owner[i]`. `sigma_px` belongs to the finest band.
    """

    size: tuple[int, int]
    sigma_px: float
    names: tuple[str, ...]
    participant: NDArray[np.intp]
    block: NDArray[np.intp]
    correct: NDArray[np.bool_]
    rt_s: NDArray[np.float64]
    owner: NDArray[np.intp]
    centres: NDArray[np.float64]
    bands: NDArray[np.intp] | None = None

    def __len__(self) -> int:
        return len(self.correct)

    @property
    def counts(self) -> NDArray[np.intp]:
        """The number of bubbles in each trial."""
        return np.bincount(self.owner, minlength=len(self))

    @property
    def sample_size(self) -> int:
        """The number of participants, less any who stopped before a tenth of the mean number of trials."""
        return int((np.bincount(self.participant) >= len(self) / len(self.names) / 10).sum())

    def where(self, keep: NDArray[np.bool_]) -> "Trials":
        """Return some of the trials, with their bubbles."""
        present, participant = np.unique(self.participant[keep], return_inverse=True)
        kept = keep[self.owner]
        return replace(
            self,
            names=tuple(self.names[code] for code in present),
            participant=participant,
            block=self.block[keep],
            correct=self.correct[keep],
            rt_s=self.rt_s[keep],
            owner=(np.cumsum(keep) - 1)[self.owner[kept]],
            centres=self.centres[kept],
            bands=None if self.bands is None else self.bands[kept],
        )

    def by_band(self) -> dict[int, "Trials"]:
        """Return all trials once for each band, with that band's bubbles and width. No bands count as band 1."""
        if self.bands is None:
            return {1: self}
        return {
            band: replace(
                self,
                sigma_px=band_sigma_px(self.sigma_px, band),
                owner=self.owner[self.bands == band],
                centres=self.centres[self.bands == band],
                bands=None,
            )
            for band in np.unique(self.bands).tolist()
        }

    def obstacle(self) -> str | None:
        """Say why these trials can give no map, if so."""
        right = int(self.correct.sum())
        if len(self) < FEWEST_TRIALS:
            return (
                f"there are too few trials ({len(self)}), and a map needs {FEWEST_TRIALS} at the very least"
            )
        for count, kind in ((right, "right"), (len(self) - right, "wrong")):
            if len(self) - count < FEWEST_OF_EACH_ANSWER:
                share = "all" if count == len(self) else f"{count:,} of"
                return (
                    f"{share} {len(self):,} answers are {kind}, and a map needs both right and wrong answers"
                )
        rates = np.bincount(self.participant, self.correct) / np.bincount(self.participant)
        if np.isin(rates, (0, 1)).all():
            return (
                "each participant's answers are all right or all wrong, and a map needs both from one person"
            )
        if np.count_nonzero(self.counts) < FEWEST_TRIALS // 2:
            return f"only {np.count_nonzero(self.counts)} of {len(self):,} trials have any bubbles"
        return None
