"""The permutation test beside the bare matrix product that it needs: `python -m benchmarks.bubbles_speed`."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.bubbles_gain import faces
from benchmarks.bubbles_studies import FULL_HD, FULL_HD_SIGMA_PX, write_full_hd_tables
from benchmarks.measure import Comparison, best_time, print_comparisons
from gazemix.analysis.bubbles.masks import mask_matrix
from gazemix.analysis.bubbles.permutation import permute, shuffles
from gazemix.analysis.bubbles.scores import score_trials
from gazemix.analysis.bubbles.trials import Trials
from gazemix.analysis.io.bubbles import read_trials

PERMUTATIONS = 1000


def _permutation_test(name: str, trials: Trials) -> Comparison:
    """Ours also shuffles, blurs to each width, standardises and takes the maxima."""
    masks = mask_matrix(trials)
    scores = score_trials(trials, masks.visible).combined
    shuffled = np.vstack(
        list(shuffles(scores[masks.order].astype(np.float32), PERMUTATIONS, np.random.default_rng(1)))
    )
    ours_s = best_time(lambda: permute(masks, scores, PERMUTATIONS, np.random.default_rng(1)))
    peer_s = best_time(lambda: shuffled @ masks.matrix)
    planes = (shuffled @ masks.matrix).reshape(-1, *masks.searched.shape)
    theirs = np.sort([masks.z(plane)[:, masks.searched].max() for plane in planes])
    gap = np.abs(permute(masks, scores, PERMUTATIONS, np.random.default_rng(1)) - theirs).max()
    work = f"{PERMUTATIONS:,} permutations, {len(trials):,} trials, {name}"
    return Comparison(work, "the bare float32 product", ours_s, peer_s, 1 / 3, f"peak z within {gap:.0e}")


def comparisons() -> Iterator[Comparison]:
    for count in (1200, 3200, 32_000):
        with tempfile.TemporaryDirectory() as name:
            write_full_hd_tables(folder := Path(name), count)
            groups = read_trials(
                folder / "trials.csv", folder / "bubbles.csv", FULL_HD, FULL_HD_SIGMA_PX
            ).trials
        yield _permutation_test("full HD", groups[()])
    yield _permutation_test("real faces", faces()[0]["emotion"])


if __name__ == "__main__":
    print_comparisons(comparisons())
