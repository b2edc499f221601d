"""`load_study` and `analyze`: from a study's logs to its fixations and its results.

An unchanged study is recognised before anything heavy loads, so the work imports what it needs.
"""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gazemix.analysis.cache import Cache, stamp
from gazemix.analysis.io.output import owned_files, staged
from gazemix.protocols.errors import GazemixError, public, suggest
from gazemix.protocols.geometry import Box
from gazemix.protocols.log import Session
from gazemix.protocols.records import TASKS, BubblesTrial, ViewingTrial
from gazemix.protocols.sessions import POOLS, LeftOut, Pool, Selection, select_sessions
from gazemix.protocols.study import loading
from gazemix.protocols.study.model import Study
from gazemix.protocols.text import file_stem

if TYPE_CHECKING:
    import pandas as pd

    from gazemix.analysis.content.factors import Content
    from gazemix.analysis.dataset import FactorMaps, Fixations, MapSource
    from gazemix.analysis.io.sessions import SessionGaze
    from gazemix.analysis.report.study_map import StudyMap
    from gazemix.analysis.results import Results

_CACHE, _THINGS = ".cache", "things"


@dataclass(frozen=True)
class LastRun:
    """What the last analysis found. `inputs` and `outputs` are stamps of the files on either side."""

    findings: list[str]
    warnings: list[str]
    inputs: str
    outputs: str


@dataclass(frozen=True, repr=False)
class StudyData(Study):
    """A study with its sessions, as `load_study` returns it.

    Attributes
    ----------
    settings
        The study file, with its defaults filled in, as in `study.settings.screen.ppd`.
    folder, pictures
        The study's folder, and each picture's file by name.

    Examples
    --------
    >>> study = gazemix.load_study("my-study")
    >>> study.sessions
    """

    pool: Pool | None = None
    pool_changed: bool = False
    workers: int | None = None
    cluster: str | None = None
    kept: Cache = field(default_factory=Cache, compare=False)

    def __repr__(self) -> str:
        return f"<Study {self.settings.title!r} in {self.folder}, with {len(self.pictures):,} pictures>"

    def __reduce__(self) -> tuple[Any, ...]:
        return StudyData, (self.folder, self.settings, self.pictures, self.pool, self.pool_changed)

    @property
    def sessions(self) -> "pd.DataFrame":
        """A row for each session: `participant, task, group, visit, started`, its figures, and why it is `left_out`."""
        import pandas as pd

        from gazemix.protocols.summary import summarise

        rows = [
            {
                "participant": s.participant,
                **s.header.model_dump(include={"task", "group", "visit", "started"}),
            }
            | summarise(s.records).model_dump(exclude={"unfetched"})
            | {"left_out": ""}
            for s in (*self.selection.bubbles, *self.selection.viewing)
        ]
        gone = [
            {"participant": s.participant, "task": s.task, "left_out": s.reason}
            for s in self.selection.left_out
        ]
        return pd.DataFrame([*rows, *gone])

    @public
    def trials(self, task: str) -> "pd.DataFrame":
        """Return the logged trials of one task.

        Parameters
        ----------
        task
            `bubbles` or `viewing`.

        Returns
        -------
        DataFrame
            A row for each finished trial, practice included: `participant`, `group`, `visit` and the log's fields.

        Examples
        --------
        >>> study.trials("viewing").groupby("picture")["rating"].mean()
        """
        import pandas as pd

        if task not in TASKS:
            raise GazemixError(f"task: there is no {task!r}. {suggest(task, TASKS)}")
        return pd.DataFrame(
            {"participant": session.participant, "group": session.header.group, "visit": session.header.visit}
            | trial.model_dump(exclude={"type"})
            for session in getattr(self.selection, task)
            for trial in session.records
            if isinstance(trial, BubblesTrial | ViewingTrial)
        )

    @public
    def fixations(self) -> "Fixations":
        """Find the fixations of the viewing sessions, under the rules of the study file's `[gaze]` section.

        Returns
        -------
        Fixations
            With the study's conditions, settings and Bubbles maps, so that `fit()` gives the study's weights.

        Examples
        --------
        >>> study.fixations().fit().weights
        """
        if (data := self.gaze[0]) is None:
            raise GazemixError(f"{self.data}: no fixation was kept. `gazemix analyze` reports why.")
        return data

    @cached_property
    def selection(self) -> Selection:
        return select_sessions(self, self.pool, pool_changed=self.pool_changed)

    @cached_property
    def gaze(self) -> "tuple[Fixations | None, list[SessionGaze], list[LeftOut]]":
        """The fixations if there are any, each session's gaze, and the recordings that could not be read."""
        from gazemix.analysis.io.sessions import search_targets, study_fixations

        sessions = self.selection.viewing
        rules = self.settings.model_dump_json(exclude={"title", "mixture", "classification", "simulation"})
        loaders = self._each(
            "Fixations", _try_gaze, sessions, [(rules, _session_key(each)) for each in sessions]
        )
        found = [load() for load in loaders]
        gazes = [gaze for gaze in found if not isinstance(gaze, str)]
        broken = [
            LeftOut(s.participant, "viewing", why)
            for s, why in zip(sessions, found, strict=True)
            if isinstance(why, str)
        ]
        data = study_fixations(gazes, self)
        things = self.folder / _THINGS if (self.folder / _THINGS / "things.csv").is_file() else None
        return (
            data
            and replace(data, factors=partial(self._factors, data, search_targets(gazes)), things=things),
            gazes,
            broken,
        )

    @cached_property
    def bubbles_maps(self) -> "list[tuple[StudyMap, dict[str, bytes]]]":
        """Each classification map, with its files."""
        from gazemix.analysis.report.study_map import conditions_in

        rules = self.settings.model_dump_json(exclude={"title", "mixture", "gaze", "viewing", "simulation"})
        pictures = stamp(path.resolve() for path in self.pictures.values())
        done = [(session, set(conditions_in([session]))) for session in self.selection.bubbles]
        items = [
            ([s for s, own in done if each in own], *each) for each in conditions_in(self.selection.bubbles)
        ]
        keys = [(rules, pictures, condition, list(map(_session_key, own))) for own, *condition in items]
        return [load() for load in self._each("Classification maps", _classify, items, keys)]

    def _each(self, label: str, work: Any, items: Sequence[Any], keys: Sequence[object]) -> list[Any]:
        from gazemix.analysis.workers import in_processes

        run = partial(
            in_processes, partial(work, self), label=label, workers=self.workers, cluster=self.cluster
        )
        return self.kept.each(run, items, [(label, key) for key in keys])

    def _factors(
        self, data: "Fixations", targets: Mapping[str, Mapping[str, Box]]
    ) -> "dict[str, FactorMaps]":
        from gazemix.analysis.io.factor_maps import area_maps, factor_maps, semantic_maps, target_maps
        from gazemix.analysis.io.sessions import TARGET

        settings = self.settings.mixture
        maps = [each for each, _ in self.bubbles_maps]
        return (
            {"semantic": semantic_maps(maps, data, settings.free_viewing_map)}
            | ({"target": target_maps(targets, TARGET, data)} if targets else {})
            | {name: factor_maps(name, self.locate(folder), data) for name, folder in settings.maps.items()}
            | {name: area_maps(name, data) for name in settings.areas}
        )


@public
def load_study(
    study: Path | str | Study,
    *,
    data: Pool | None = None,
    pool_changed: bool = False,
    workers: int | None = None,
) -> StudyData:
    """Open a study, to work with its logs and fixations. Nothing in its folder is changed.

    Parameters
    ----------
    study
        The study's folder.
    data
        `participants`, `pilot` or `simulated`. By default the first of these that has any sessions.
    pool_changed
        Also take sessions whose settings or pictures differ from the rest in a way that matters.
    workers
        How many processes to use. By default all cores, once the work is long enough.

    Returns
    -------
    StudyData
        With `.settings`, `.sessions`, `.trials(task)` and `.fixations()`.

    Examples
    --------
    >>> gazemix.load_study("my-study").fixations().query("index < 4")
    """
    if isinstance(study, StudyData):
        data, pool_changed = data or study.pool, pool_changed or study.pool_changed
    if data is not None and data not in POOLS:
        raise GazemixError(f"data: there is no {data!r}. {suggest(data, POOLS)}")
    loaded = loading.load_study(study)
    return StudyData(loaded.folder, loaded.settings, loaded.pictures, data, pool_changed, workers)


@public
def analyze(
    study: Path | str | Study,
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
    study, data, pool_changed
        As for `load_study`.
    maps
        Further factors, as for `Fixations.fit`, besides those in the study file.
    workers, cluster
        How many cores to use (by default all), or the address of a Dask scheduler.

    Returns
    -------
    Results

    Examples
    --------
    >>> gazemix.analyze("my-study").findings
    """
    import numpy as np

    from gazemix.analysis.results import OnDemand, Results
    from gazemix.stimuli.pictures import load_picture

    loaded = for_analysis(study, data, pool_changed, workers, cluster)
    last, results = update_results(loaded, maps or {}), loaded.results
    tables, views, settings = (loaded.kept.find("tables") or tuple)()

    def arrays(view: tuple[str, ...]) -> dict[str, Any]:
        with np.load(results / "maps" / file_stem(*view) / "maps.npz") as file:
            return dict(file)

    def copy(out: Path) -> None:
        with staged(out, "analyze") as stage:
            for file in owned_files(results, "analyze"):
                (target := stage / file.relative_to(results)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, target)

    maps_of = OnDemand({view: partial(arrays, view) for view in views}, keep=False)
    picture = lambda image: load_picture(loaded.pictures[image])  # noqa: E731
    return Results(tables, maps_of, settings, last.findings.copy, copy, picture, results / "report.html")


def for_analysis(
    study: Path | str | Study, data: Pool | None, pool_changed: bool, workers: int | None, cluster: str | None
) -> StudyData:
    """Open a study with the cache in its results. One that is a link out of the study is left alone."""
    loaded = load_study(study, data=data, pool_changed=pool_changed, workers=workers)
    folder = loaded.results / _CACHE
    return replace(loaded, cluster=cluster, kept=Cache(folder if loaded.holds(folder) else None))


def update_results(study: StudyData, maps: "Mapping[str, MapSource]") -> LastRun:
    """Do the work of `analyze`, and return only what it found."""
    kept, mixture = study.kept, study.settings.mixture
    named = [*mixture.maps.values(), *(area.mask for area in study.settings.gaze.areas if area.mask)]
    files = [study.file, study.data, *study.pictures.values(), *map(study.locate, named)]
    # A function or array that came from Python has no stamp, so such a run is never taken for the last one.
    inputs = (
        ""
        if maps
        else f"{stamp(path.resolve() for path in files)} {study.settings} {study.pool} {study.pool_changed}"
    )
    load = kept.find("last run") if inputs and kept.find("tables") else None
    if load and (inputs + _things(study), _outputs(study)) == ((last := load()).inputs, last.outputs):
        return last

    from gazemix.analysis.detecting import content_of
    from gazemix.analysis.fitting import mixture_tables, prepare_fit
    from gazemix.analysis.report.study import write_study
    from gazemix.analysis.workers import one_thread

    def content(data: "Fixations") -> "Content | None":
        return content_of(
            data, mixture.content, mixture.find, None, study.own(study.folder / _THINGS), study.workers
        )

    data = study.gaze[0]
    fit = (
        prepare_fit(
            data, None, None, maps, mixture, kept, study.workers, study.cluster, partial(content, data)
        )
        if data
        else None
    )
    inputs += _things(study)  # Only now, since the fit may have added to them.
    with staged(study.results, "analyze") as stage, one_thread():
        tables, findings, warnings = write_study(study, fit, mixture_tables(fit) if fit else {}, stage)
    views = [tuple(labels.values()) for labels, _ in fit.views] if fit else []
    settings = {
        "by": list(fit.by) if fit else [],
        "time": "onset_ms",
        **mixture.model_dump(),
        "study": study.settings.model_dump(),
    }
    kept.keep("tables", (tables, views, settings))
    kept.keep("last run", last := LastRun(findings, warnings, inputs, _outputs(study)))
    kept.forget_unused()
    return last


def _things(study: Study) -> str:
    return stamp(sorted((study.folder / _THINGS).resolve().glob("[!.]*.*")))


def _outputs(study: Study) -> str:
    return stamp(owned_files(study.results.resolve(), "analyze"))


def _session_key(session: Session) -> tuple[str, ...]:
    return session.participant, session.header.session, stamp([session.path.parent.resolve()])


def _try_gaze(study: Study, session: Session) -> "SessionGaze | str":
    from gazemix.analysis.io.sessions import session_gaze

    try:
        return session_gaze(session, study)
    except (GazemixError, OSError) as error:
        return str(error)


def _classify(study: Study, condition: tuple[Any, ...]) -> "tuple[StudyMap, dict[str, bytes]]":
    from tempfile import TemporaryDirectory

    from gazemix.analysis.report.study_map import study_map

    with TemporaryDirectory() as folder:
        found = study_map(*condition, study, Path(folder))  # type: ignore[call-arg]
        return found, {
            p.relative_to(folder).as_posix(): p.read_bytes() for p in Path(folder).rglob("*") if p.is_file()
        }
