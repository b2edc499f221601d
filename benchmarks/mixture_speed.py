"""The BIC sweep and the infomax map beside scikit-learn, on real scenes."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.cluster import MeanShift
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from benchmarks.measure import REFERENCE_DATA, Comparison, best_time, print_comparisons
from gazemix.analysis.gaze.density import Grid
from gazemix.analysis.gaze.trace import Floats
from gazemix.analysis.mixture.factors import edge_clusters, sobel_edges
from gazemix.analysis.mixture.gaussians import fit_gaussians
from gazemix.stimuli.pictures import load_picture

GRID = Grid((800, 600), 24)
OSIE = REFERENCE_DATA / "osie"


def _their_sweep(xy: Floats) -> list[GaussianMixture]:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return [GaussianMixture(k, n_init=10, tol=1e-4, random_state=0).fit(xy) for k in range(1, 9)]


def _gains(xy: Floats, theirs: list[GaussianMixture], collapse: bool = True) -> pd.Series:
    """Return our log-likelihood less theirs for each K. Their model has no border, and its modes may collapse."""
    floors = {"min_sd_px": 0.001, "min_points": 0} if collapse else {}
    ours = fit_gaussians(xy, GRID.size, uniform=False, bounded=False, **floors)
    return pd.Series({c.k: c.log_likelihood - len(xy) * theirs[c.k - 1].score(xy) for c in ours.candidates})


def _sweep(xy: Floats) -> Comparison:
    """Time our default, which fits twice as many models: each K with and without the uniform mode."""
    theirs: list[GaussianMixture] = []
    peer_s = best_time(lambda: theirs.extend(_their_sweep(xy)), 1)
    ours_s = best_time(lambda: fit_gaussians(xy, GRID.size), 3)
    agreement = f"log-likelihood {np.mean(_gains(xy, theirs)):+.1f} under its model"
    return Comparison(f"BIC sweep, {len(xy):,} points", "scikit-learn", ours_s, peer_s, 10, agreement)


def _infomax(name: str) -> Comparison:
    picture = load_picture(OSIE / "images" / name)
    edges = sobel_edges(picture, GRID)
    points = (np.argwhere(edges)[::10, ::-1] + 0.5) * GRID.size[0] / edges.shape[1]
    peer = MeanShift(bandwidth=3 * GRID.ppd, bin_seeding=True)
    peer_s = best_time(lambda: peer.fit(points), 2)
    ours_s = best_time(lambda: GRID.fixation_map(edge_clusters(sobel_edges(picture, GRID), GRID, 3), 1))
    offsets = edge_clusters(edges, GRID, 3)[:, None] - peer.cluster_centers_
    gap = np.median(np.linalg.norm(offsets, axis=2).min(axis=1)) / GRID.ppd
    label = "scikit-learn's MeanShift, a tenth of the edge pixels"
    return Comparison("Infomax map", label, ours_s, peer_s, 20, f"centres a median {gap:.2f}° from its own")


def comparisons() -> Iterator[Comparison]:
    xy = pd.read_csv(OSIE / "fixations.csv")[["x", "y"]].to_numpy()
    for count in (150, 1000, 5000):
        yield _sweep(xy[-count:])
    yield _infomax("1150.jpg")


def likelihoods() -> None:
    scenes = [rows[["x", "y"]].to_numpy() for _, rows in pd.read_csv(OSIE / "fixations.csv").groupby("image")]
    fits = [(xy, _their_sweep(xy)) for xy in scenes[100:160]]
    print("\nLog-likelihood above scikit-learn's best of ten, mean of 60 scenes, K = 1..8")
    for label, collapse in {"Its model": True, "With our guard against collapse": False}.items():
        print(f"{label}:", pd.DataFrame(_gains(*fit, collapse) for fit in fits).mean().round(1).tolist())


if __name__ == "__main__":
    print_comparisons(comparisons())
    likelihoods()
