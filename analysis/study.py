"""`analyze`: bring a study's results up to date. An unchanged study is recognised before anything heavy loads."""

import json
import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gazemix.analysis.io.output import owned_files, staged
from gazemix.analysis.stamps import code_stamp, stamp
from gazemix.protocols.errors import GazemixError, suggest
from gazemix.protocols.sessions import POOLS, Pool
from gazemix.protocols.study.loading import load_study
from gazemix.protocols.study.model import Study

if TYPE_CHECKING:
    from gazemix.analysis.mixture.supplied import MapSource
    from gazemix.analysis.results import Results

_CACHE = ".cache"


@dataclass(frozen=True)
class Summary:
    """What the last run found and wrote. `inputs` and `outputs` are stamps of the files on either side."""

    findings: list[str]
    warnings: list[str]
    inputs: str
    outputs: str


def analyze(
    study: Path | str,
    *,
    data: Pool | None = None,
    pool_changed: bool = False,
    maps: "Mapping[str, MapSource] | None" = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> "Results":
    """Turn a study's logs into its `results/` folder, redoing only what changed.

    Parameters
    ----------
    study
        The study's folder.
    data
        `participants`, `pilot` or `simulated`. By default the first of these that has any sessions.
    pool_changed
        Also take sessions whose settings or pictures differ from the rest in a way that matters.
    maps
        Further factors, as for `fit_factors`, besides those in the study file.
    workers, cluster
        How many processes to use (by default all cores), or the address of a Dask scheduler.
    """
    loaded = load_study(study)
    update_results(loaded, data, pool_changed, maps, workers, cluster)
    return pickle.loads(_results_file(loaded).read_bytes())


def update_results(
    study: Study,
    data: Pool | None = None,
    pool_changed: bool = False,
    maps: "Mapping[str, MapSource] | None" = None,
    workers: int | None = None,
    cluster: str | None = None,
) -> Summary:
    """Do the work of `analyze`, and return only its summary."""
    if data is not None and data not in POOLS:
        raise GazemixError(f"data: there is no {data!r}. {suggest(data, POOLS)}")
    record = study.results / _CACHE / "summary.json"
    last = Summary(**json.loads(record.read_bytes())) if record.exists() else Summary([], [], "", "")
    # A function or array that came from Python has no stamp, so such a run is never taken for the last one.
    inputs = "" if maps else f"{code_stamp()} {stamp(_input_files(study))} {data} {pool_changed}"
    if inputs and (inputs, _outputs(study)) == (last.inputs, last.outputs):
        return last

    from gazemix.analysis.jobs import open_jobs
    from gazemix.analysis.report.study import write_report
    from gazemix.analysis.study_steps import run_steps
    from gazemix.protocols.sessions import select_sessions

    selection = select_sessions(study, data, pool_changed=pool_changed)
    with open_jobs(study.results / _CACHE / "jobs", workers, cluster) as jobs:
        steps = run_steps(study, selection, maps or {}, jobs)
        with staged(study.results, "analyze") as stage:
            results, warnings = write_report(study, steps, stage)
        jobs.forget_unused()
    for old in record.parent.glob("*.pickle"):
        old.unlink()
    _results_file(study).write_bytes(pickle.dumps(results))
    summary = Summary(list(results.findings), warnings, inputs, _outputs(study))
    with staged(record.parent, "summary", earlier=[record.name]) as stage:
        (stage / record.name).write_text(json.dumps(vars(summary)))
    return summary


def _input_files(study: Study) -> list[Path]:
    settings = study.settings
    named = [*settings.mixture.maps.values(), *(area.mask for area in settings.gaze.areas if area.mask)]
    return [
        path.resolve()
        for path in (study.file, study.data, *study.pictures.values(), *map(study.locate, named))
    ]


def _results_file(study: Study) -> Path:
    return study.results / _CACHE / f"{code_stamp()}.pickle"


def _outputs(study: Study) -> str:
    return stamp([_results_file(study).resolve(), *owned_files(study.results.resolve(), "analyze")])
