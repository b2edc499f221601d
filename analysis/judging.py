"""Join fixations, attention models, the workers and the report, for `score`, `compare` and `refit`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazemix.analysis.cache import Cache
from gazemix.analysis.dataset import Fixations, MapSource
from gazemix.analysis.io.factor_maps import factor_maps
from gazemix.analysis.io.output import staged, write_csv
from gazemix.analysis.results import OnDemand, Results
from gazemix.analysis.saliency.comparison import CEILING, CENTRE, Scorer, summarise
from gazemix.analysis.workers import in_threads
from gazemix.protocols.errors import GazemixError


def score_maps(
    data: Fixations, maps: MapSource, blur_deg: float, radius_deg: float, workers: int | None
) -> pd.DataFrame:
    """Do the work of `Fixations.score`."""
    scorer, map_of = Scorer(data), _one_map("to score", maps, data)
    rows = in_threads(
        lambda image: scorer.score(image, map_of(image), blur_deg, radius_deg),
        list(data.pictures),
        "Scoring",
        workers,
    )
    return pd.DataFrame(rows)


def compare_models(
    data: Fixations, models: str | Sequence[str] | None, maps: Mapping[str, MapSource], workers: int | None
) -> Results:
    """Do the work of `Fixations.compare`."""
    from gazemix.analysis.mixture.em import fit_weights
    from gazemix.analysis.report.comparison import comparison_findings, write_comparison
    from gazemix.analysis.saliency.models import BOTTOM_UP, plain_model

    names = BOTTOM_UP if models is None else [models] if isinstance(models, str) else models
    for name in maps.keys() & {*names, CENTRE, CEILING}:
        raise GazemixError(f"--map: the comparison already has a row named {name!r}. Choose another name.")
    built, given = (
        {name: plain_model(name) for name in names},
        {n: _one_map(n, m, data) for n, m in maps.items()},
    )
    scorer = Scorer(data)
    densities = scorer.observer_densities()
    blend = fit_weights(densities, np.ones(len(densities))) if len(densities) else np.zeros(0)

    scratch = Cache()
    computed: dict[str, Callable[[], Mapping[str, NDArray]]] = dict.fromkeys(data.pictures, dict)

    def score(image: str) -> list[dict[str, object]]:
        seen, picture = data.pictures[image], data.pictures[image].load()
        own = {name: model(picture, seen.ppd, image) for name, model in built.items()}
        computed[image] = scratch.keep(
            image, {name: seen.grid.resample(values) for name, values in own.items()}
        )
        rows = {name: scorer.score(image, values) for name, values in own.items()}
        rows |= {name: scorer.score(image, map_of(image)) for name, map_of in given.items()}
        rows |= {CENTRE: scorer.score(image, scorer.centre(seen.size)), CEILING: scorer.ceiling(image, blend)}
        return [{"model": name, **row} for name, row in rows.items()]

    scores = pd.DataFrame(
        [row for rows in in_threads(score, list(data.pictures), "Comparing", workers) for row in rows]
    )
    tables = {"comparison": summarise(scores), "scores": scores}
    findings = partial(comparison_findings, tables["comparison"])
    arrays = OnDemand(computed, keep=False)
    write = partial(write_comparison, data, tables, arrays)
    return Results(
        tables, arrays, {"models": [*built, *given]}, findings, write, lambda i: data.pictures[i].load()
    )


def refit_model(data: Fixations, out: Path, backbone: str | None, from_scratch: bool) -> pd.DataFrame:
    """Do the work of `Fixations.refit`."""
    from gazemix.analysis.pretrained import require_extra

    require_extra()
    from gazemix.analysis.saliency.refit import refit_readout

    with staged(out, "refit", inputs=data.files, expected=["readout.npz", "scores.csv"]) as stage:
        # The tokens lie on the disk of the results, since the system's temporary folder may be held in memory.
        readout, scores = refit_readout(data, stage.parent, backbone, from_scratch)
        readout.save(stage / "readout.npz")
        write_csv(scores, stage / "scores.csv", digits=6)
    return scores


def _one_map(name: str, source: MapSource, data: Fixations) -> Callable[[str], NDArray]:
    maps = factor_maps(name, source, data)
    if maps.column:
        raise GazemixError(f"The maps {name!r} differ by {maps.column}. Give one map for each picture.")
    return lambda image: maps.load(image)[""].values
