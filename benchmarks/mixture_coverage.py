"""How often intervals cover the truth, and null contrasts come out significant, in studies of 10 people.

python -m benchmarks.mixture_coverage [STUDIES]
"""

import sys

import numpy as np

from gazemix.analysis.mixture.contrasts import contrast
from gazemix.analysis.mixture.em import fit_weights
from gazemix.analysis.mixture.evidence import Evidence
from gazemix.analysis.mixture.factors import FACTORS, picture_factors
from gazemix.analysis.mixture.grid import Density, Floats, Grid
from gazemix.analysis.mixture.planning import Population
from gazemix.analysis.mixture.weights import Sample, weight_interval
from gazemix.protocols.study.mixture import Mixture
from gazemix.stimuli.difference import difference_map
from gazemix.stimuli.scenes import draw_scene

PEOPLE = 10
# The mean weights, how alike people are (a Dirichlet concentration), and each one's fixations.
CASES = {
    "One 8 s view": ((0.1, 0.3, 0.15, 0.15, 0.3), 10, 25),
    "Four views": ((0.1, 0.3, 0.15, 0.15, 0.3), 10, 100),
    "People much alike": ((0.1, 0.3, 0.15, 0.15, 0.3), 50, 25),
    "Zero and near zero": ((0.0, 0.4, 0.03, 0.17, 0.4), 10, 50),
}


def _maps() -> list[Density]:
    standard, sport = (np.asarray(draw_scene(f"hatchback-{name}")) for name in ("standard", "sport"))
    grid = Grid((1200, 900), 38)
    semantic = grid.blur(grid.resample(difference_map(standard, sport)), 1)
    return [*picture_factors(standard, grid.ppd, Mixture()).values(), semantic]


def _fixation_bootstrap(sample: Sample, rng: np.random.Generator) -> Floats:
    draws = rng.multinomial(len(sample.counts), sample.counts / sample.counts.sum(), 200).astype(float)
    return np.percentile([fit_weights(sample.densities, counts) for counts in draws], [2.5, 97.5], axis=0)


def _evidence(sample: Sample, first_person: int) -> Evidence:
    return Evidence(
        sample.densities, sample.densities[:, :0], sample.participants + first_person, sample.counts
    )


def main(studies: int = 2000) -> None:
    maps, rng = _maps(), np.random.default_rng(0)
    print(
        f"| Case | Share of {studies:,} studies, % | {' | '.join(FACTORS)} | Any, corrected |\n{'|---' * 8}|"
    )
    for case, (mean, concentration, fixations) in CASES.items():
        population, truth = Population(maps, mean, concentration), np.array(mean)
        ours, naive, between, within = [], [], [], []
        for _ in range(studies):
            people = population.people(PEOPLE, rng)
            sample = population.look(people, fixations, rng)
            low, high = np.transpose([weight_interval(sample, [k]) for k in range(len(truth))])
            ours.append((low <= truth) & (truth <= high))
            low, high = _fixation_bootstrap(sample, rng)
            naive.append((low <= truth) & (truth <= high))
            others = _evidence(population.look(population.people(PEOPLE, rng), fixations, rng), PEOPLE)
            again = _evidence(population.look(people, fixations, rng), 0)
            for found, second in ((between, others), (within, again)):
                found.append([each.p for each in contrast(_evidence(sample, 0), second, FACTORS).differences])
        rows = {"Interval covers": ours, "Bootstrap over fixations covers": naive}
        for label, covered in rows.items():
            print(f"| {case} | {label} | {_percentages(np.mean(covered, axis=0))} | |")
        for label, p in {"between": np.array(between), "within": np.array(within)}.items():
            shares = np.append((p < 0.05).mean(axis=0), (p.min(axis=1) * len(truth) < 0.05).mean())
            print(f"| {case} | Null contrast {label} is significant | {_percentages(shares)} |", flush=True)


def _percentages(shares: Floats) -> str:
    return " | ".join(f"{100 * share:.1f}" for share in shares)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
