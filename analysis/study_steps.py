"""The steps from a study's sessions to its fitted mixtures: classification maps, fixations, factors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from gazemix.analysis.gaze.areas import study_shapes
from gazemix.analysis.io.sessions import SessionGaze, session_gaze
from gazemix.analysis.jobs import OUT, Jobs, Stored
from gazemix.analysis.mixture.grid import Grid
from gazemix.analysis.mixture.pipeline import Design, Fitted, SemanticChoice, fit_design
from gazemix.analysis.mixture.scenes import Scene
from gazemix.analysis.mixture.supplied import MapSource, RawMap, gather_factors
from gazemix.analysis.report.study_map import StudyMap, conditions_in, study_map
from gazemix.analysis.stamps import stamp
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.log import Session
from gazemix.protocols.records import BubblesTrial
from gazemix.protocols.sessions import LeftOut, Selection
from gazemix.protocols.study.material import FREE_VIEWING
from gazemix.protocols.study.model import Study

_DIFFUSE = "the Bubbles map is diffuse, so this weight is a lower bound"
_SPEED = "the Bubbles map rests on speed alone"


@dataclass(frozen=True)
class Steps:
    """`fitted` is None where no fixation was kept. `broken` are the recordings that could not be read."""

    selection: Selection
    maps: list[Stored[StudyMap]]
    gazes: list[SessionGaze]
    broken: list[LeftOut]
    fitted: Fitted | None


def run_steps(study: Study, selection: Selection, extra: Mapping[str, MapSource], jobs: Jobs) -> Steps:
    """Run each step as cached jobs. A broken recording is set aside, and the rest go on."""
    maps = _classify(study, selection.bubbles, jobs)
    rules = study.settings.model_dump_json(exclude={"title", "mixture", "classification", "simulation"})
    calls = [(session, study) for session in selection.viewing]
    keys = [(rules, _session_key(session)) for session in selection.viewing]
    gazes, broken, groups = [], [], {}
    for session, stored in zip(selection.viewing, jobs.run("Fixations", _try_gaze, calls, keys), strict=True):
        if isinstance(gaze := stored.load(), str):
            broken.append(LeftOut(session.participant, "viewing", gaze))
        else:
            gazes.append(gaze)
            groups[session.participant] = session.header.group
    fitted = None
    if any(len(gaze.fixations) for gaze in gazes):
        fitted = fit_design(_design(study, gazes, groups, [each.load() for each in maps], extra, jobs), jobs)
    return Steps(selection, maps, gazes, broken, fitted)


def _session_key(session: Session) -> tuple[str, str]:
    return session.participant, stamp([session.path.parent.resolve()])


def _classify(study: Study, sessions: Sequence[Session], jobs: Jobs) -> list[Stored[StudyMap]]:
    rules = study.settings.model_dump_json(exclude={"title", "mixture", "gaze", "viewing", "simulation"})
    pictures = stamp(path.resolve() for path in study.pictures.values())
    done = [{(trial.pair, trial.question) for trial in session.select(BubblesTrial)} for session in sessions]
    calls, keys = [], []
    for condition in conditions_in(sessions):
        own = [session for session, conditions in zip(sessions, done, strict=True) if condition in conditions]
        calls.append((own, *condition, study, OUT))
        keys.append((rules, pictures, condition, [_session_key(session) for session in own]))
    return jobs.run("Classification maps", study_map, calls, keys)


def _try_gaze(session: Session, study: Study) -> SessionGaze | str:
    try:
        return session_gaze(session, study)
    except (GazemixError, OSError) as error:
        return str(error)


def _design(
    study: Study,
    gazes: Sequence[SessionGaze],
    groups: Mapping[str, str],
    maps: Sequence[StudyMap],
    extra: Mapping[str, MapSource],
    jobs: Jobs,
) -> Design:
    settings = study.settings.mixture
    table, grids = _fixation_table([gaze for gaze in gazes if len(gaze.fixations)])
    table["group"] = table["participant"].map(groups)
    if missing := sorted(set(grids) - set(study.pictures)):
        raise GazemixError(
            f"{study.file}: the picture {missing[0]!r} was shown, but is no longer in its folder. Put it back."
        )
    pictures = {name: study.pictures[name] for name in grids}
    sources: dict[str, MapSource] = {name: study.locate(folder) for name, folder in settings.maps.items()}
    for area in settings.areas:
        sources[area] = {name: _area_mask(study, name, area, grid) for name, grid in grids.items()}
    supplied = gather_factors({**sources, **extra}, pictures, jobs)
    evident = [
        (each, jobs.keep(RawMap(each.density, each.replicates))) for each in maps if each.density is not None
    ]
    scenes = {
        name: Scene(
            path,
            grids[name],
            study.settings.pictures.background,
            {_map_name(each): handle for each, handle in evident if name in each.pictures},
            supplied[name],
        )
        for name, path in pictures.items()
    }
    by = ["image", "question", *["group"] * settings.by_group]
    return Design(table, scenes, by, ["group"], settings, partial(_semantic, maps, settings.free_viewing_map))


def _fixation_table(gazes: Sequence[SessionGaze]) -> tuple[pd.DataFrame, dict[str, Grid]]:
    """Pool the sessions' fixations, at the size at which each picture was shown most often."""
    geometry = ["width_px", "height_px", "ppd"]
    trials = pd.concat([gaze.trials for gaze in gazes])[["participant", "trial", *geometry]]
    table = pd.concat([gaze.fixations for gaze in gazes]).merge(trials, on=["participant", "trial"])
    table = table.rename(columns={"picture": "image"})
    usual = table.value_counts(["image", *geometry]).reset_index().drop_duplicates("image").set_index("image")
    for axis, side in (("x", "width_px"), ("y", "height_px")):
        table[axis] *= table["image"].map(usual[side]) / table[side]
    grids = {name: Grid((int(w), int(h)), float(ppd)) for name, w, h, ppd in usual[geometry].itertuples()}
    return table[["image", "question", "participant", "x", "y", "onset_ms", "duration_ms"]], grids


def _area_mask(study: Study, picture: str, area: str, grid: Grid) -> np.ndarray:
    masks = [shape.mask(grid.size) for shape in study_shapes(study, picture) if shape.name == area]
    return np.any([np.zeros(grid.size[::-1], bool), *masks], axis=0)


def _map_name(each: StudyMap) -> str:
    return f"{each.pair}/{each.question}"


def _semantic(
    maps: Sequence[StudyMap], free_viewing_map: str | None, labels: Mapping[str, str]
) -> SemanticChoice:
    """Pick the classification maps of a picture and question. One without evidence gives its reason instead."""
    question = free_viewing_map if labels["question"] == FREE_VIEWING else labels["question"]
    own = [each for each in maps if labels["image"] in each.pictures and question in (None, each.question)]
    if evident := [each for each in own if each.density is not None]:
        diffuse = any(each.verdict == "diffuse" for each in evident)
        notes = [_DIFFUSE] * diffuse + [_SPEED] * any(each.speed_alone for each in evident)
        return SemanticChoice(tuple(map(_map_name, evident)), "; ".join(notes))
    reasons = " ".join(dict.fromkeys(each.finding for each in own))
    return SemanticChoice((), reasons or "there are no Bubbles trials for this picture and question")
