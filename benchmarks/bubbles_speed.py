"""The permutation test beside the bare matrix product that it needs: `python -m benchmarks.bubbles_speed`."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.bubbles_gain import faces
from benchmarks.bubbles_studies import FULL_HD, FULL_HD_SIGMA_PX, write_full_hd_tables
from benchmarks.measure import Comparison, best_time, print_comparisons
from gazemix.analysis.bubbles.design import build_design
from gazemix.analysis.bubbles.permutation import permute, shuffles
from gazemix.analysis.bubbles.scores import score_trials
from gazemix.analysis.bubbles.trials import Trials
from gazemix.analysis.io.bubbles import read_trials

PERMUTATIONS = 1000


def _permutation_test(name: str, trials: Trials) -> Comparison:
    """Ours also shuffles, blurs to each width, standardises and takes the maxima."""
    design = build_design(trials)
    scores = score_trials(trials, design.visible).combined
    shuffled = np.vstack(
        list(shuffles(scores[design.order].astype(np.float32), PERMUTATIONS, np.random.default_rng(1)))
    )
    ours_s = best_time(lambda: permute(design, scores, PERMUTATIONS, np.random.default_rng(1)))
    peer_s = best_time(lambda: shuffled @ design.matrix)
    planes = (shuffled @ design.matrix).reshape(-1, *design.searched.shape)
    theirs = np.sort([design.z(plane)[:, design.searched].max() for plane in planes])
    gap = np.abs(permute(design, scores, PERMUTATIONS, np.random.default_rng(1)) - theirs).max()
    work = f"{PERMUTATIONS:,} permutations, {len(trials):,} trials, {name}"
    return Comparison(work, "the bare float32 product", ours_s, peer_s, 1 / 3, f"peak z within {gap:.0e}")


def comparisons() -> Iterator[Comparison]:
    for count in (1200, 3200, 32_000):
        with tempfile.TemporaryDirectory() as name:
            write_full_hd_tables(folder := Path(name), count)
            groups = read_trials(folder / "trials.csv", folder / "bubbles.csv", FULL_HD, FULL_HD_SIGMA_PX)
        yield _permutation_test("full HD", groups[()])
    yield _permutation_test("real faces", faces()[0]["emotion"])


if __name__ == "__main__":
    print_comparisons(comparisons())
