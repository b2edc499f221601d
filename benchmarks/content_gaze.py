"""How far the content factors go from the centre to other observers, on OSIE's scenes and TASKVIS's charts.

    python -m benchmarks.content_gaze [FOLDER]

The things are kept in FOLDER, so that only the first run needs the `learned` extra. For the cross-validated figure,
the numbers of `Pull` are fitted afresh on every second scene, from neutral values, and judged on the others.
"""

import sys
import tempfile
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from benchmarks.measure import REFERENCE_DATA
from gazemix import Fixations, read_fixations
from gazemix.analysis.cache import Cache
from gazemix.analysis.content.factors import Content
from gazemix.analysis.content.maps import Pull
from gazemix.analysis.detecting import content_of
from gazemix.analysis.fitting import mixture_tables, prepare_fit
from gazemix.analysis.mixture.fit import MixtureFit
from gazemix.analysis.mixture.held_out import CEILING, CENTRE, FULL, LEARNED, mean_bits
from gazemix.analysis.mixture.weights import Sample
from gazemix.protocols.study.mixture import Mixture

_NEUTRAL = Pull(1, 0.1, 0.5, 0.1, 1, 1, 0.25, 0.25, 1, 0.3)


def _fit(
    data: Fixations, content: Content | None, sequence: bool = False, by: tuple[str, ...] = ("image",)
) -> MixtureFit:
    return prepare_fit(data, by, None, {}, Mixture(sequence=sequence), Cache(), None, None, lambda: content)


def _bits(fit: MixtureFit) -> pd.Series:
    return mean_bits(mixture_tables(fit)["overall_held_out"])


def _row(label: str, bits: pd.Series) -> None:
    share = (bits[FULL] - bits[CENTRE]) / (bits[CEILING] - bits[CENTRE])
    cells = [f"{bits[name]:.2f}" if name in bits else "" for name in (CENTRE, FULL, CEILING, LEARNED)]
    print(f"| {label} | {' | '.join(cells)} | {share:.1%} |", flush=True)


def _best_pull(data: Fixations, content: Content) -> Pull:
    """Maximise the likelihood, with the other factors' maps as a fit without content tunes them."""
    model = _fit(data, None).model
    looks = {image: model.looks(image) for image in model.rows}

    def cost(logs: np.ndarray) -> float:
        sources = replace(content, pull=Pull(*np.exp(logs))).sources().values()
        densities, amounts = np.full((2, len(model.data), len(sources)), [[[np.nan]], [[1.0]]])
        for image, rows in model.rows.items():
            for column, source in enumerate(sources):
                for each in source.load(image).values():
                    densities[rows, column] = (
                        looks[image].grid.look_up(each.values, looks[image].xy) / each.values.sum()
                    )
                    amounts[rows, column] = each.amount
        amounts = np.hstack([np.ones(model.densities.shape), amounts])
        return -np.log2(
            Sample(np.hstack([model.densities, densities]), model.units, amounts=amounts).heights
        ).mean()

    options = {"eps": 1e-2, "ftol": 1e-4, "maxiter": 25}
    found = minimize(
        cost, np.log(astuple(_NEUTRAL)), method="L-BFGS-B", bounds=[(-5, 3)] * 10, options=options
    )
    return Pull(*np.exp(found.x).round(2).tolist())


def main(folder: Path) -> None:
    osie, taskvis = (
        read_fixations(REFERENCE_DATA / name / "fixations.csv", REFERENCE_DATA / name / "images", ppd)
        for name, ppd in (("osie", 24), ("taskvis", 32))
    )
    scenes, charts = (
        content_of(data, True, {}, None, folder / name, None)
        for name, data in (("osie", osie), ("taskvis", taskvis))
    )
    scenes = replace(scenes, yardstick=lambda: None)  # The learned model was trained on these.
    names = list(osie.pictures)
    halves = [osie.query(f"image in {half}") for half in (names[::2], names[1::2])]
    pulls = [_best_pull(half, scenes) for half in halves]
    print(*pulls, sep="\n")
    print(
        "| Pictures and model | Centre | Model | Other observers | Learned | Of the way |\n|---|---|---|---|---|---|"
    )
    for sequence, kernel in ((False, "no kernel"), (True, "with the kernel")):
        _row(f"OSIE, {kernel}, without content", _bits(_fit(osie, None, sequence)))
        tests = [
            _bits(_fit(half, replace(scenes, pull=pull), sequence))
            for half, pull in zip(halves, pulls[::-1], strict=True)
        ]
        _row(f"OSIE, {kernel}, content, cross-validated", (tests[0] + tests[1]) / 2)
        _row(f"OSIE, {kernel}, content as shipped", _bits(_fit(osie, scenes, sequence)))
        for label, content in (("without content", None), ("content", charts)):
            _row(
                f"TASKVIS by task, {kernel}, {label}",
                _bits(_fit(taskvis, content, sequence, ("image", "task"))),
            )
    lifeless = [
        name for name, things in scenes.things.items() if {t.factor for t in things} <= {"text", "objects"}
    ]
    _row(
        f"The {len(lifeless)} scenes without people or animals, no kernel",
        _bits(_fit(osie.query(f"image in {lifeless}"), scenes)),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
