"""The measures of looking: Wooding's fixation map and coverage, ambient and focal viewing, and areas of interest."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gazemix.analysis.dataset import Fixations, split
from gazemix.analysis.gaze.areas import MEASURES, measure_areas
from gazemix.analysis.gaze.density import Density

COURSE = ("duration_ms", "saccade_out_deg", "ambient", "k")


@dataclass(frozen=True)
class GazeMeasures:
    """`by` are the columns of a condition, the picture first. Each condition's map has its peak at 1."""

    data: Fixations
    by: list[str]
    tables: dict[str, pd.DataFrame]
    maps: dict[tuple[str, ...], Density]


def gaze_measures(data: Fixations, by: Sequence[str]) -> GazeMeasures:
    """Measure what the fixations allow. The tables are named as their files are."""
    rules, by = data.gaze, list(dict.fromkeys(["image", *by]))
    fixations = with_modes(data.table, rules.ambient_saccade_deg)
    xy, maps, rows = fixations[["x", "y"]].to_numpy(), {}, []
    counts = fixations["duration_ms"].to_numpy() if rules.map_by_duration else np.ones(len(xy))
    for labels, own in split(fixations, by):
        density = data.pictures[labels["image"]].grid.fixation_map(xy[own], rules.map_sigma_deg, counts[own])
        heights = maps[tuple(labels.values())] = density / density.max()
        rows.append(labels | {"fixations": len(own), "coverage": np.mean(heights > rules.coverage_level)})
    tables = {"fixations": fixations, "conditions": pd.DataFrame(rows)}
    if len(means := by_participant(fixations, by)):
        tables["conditions"] = tables["conditions"].merge(means, how="left")
        if "onset_ms" in fixations and fixations["onset_ms"].notna().any():
            tables["time-course"] = time_course(fixations, [name for name in by[1:] if name != "participant"])
    if data.areas:
        measures, transitions = measure_areas(fixations, data.areas, by)
        groups = measures.assign(looked=measures["count"] > 0).groupby([*by, "area"])
        tables |= {
            "areas": groups[["looked", *MEASURES]].mean().reset_index(),
            "transitions": transitions.groupby([*by, "from", "to"])["count"].sum().reset_index(),
            "areas-by-trial": measures,
            "transitions-by-trial": transitions,
        }
    return GazeMeasures(data, by, tables, maps)


def with_modes(fixations: pd.DataFrame, ambient_saccade_deg: float) -> pd.DataFrame:
    """Add `mode` and the coefficient `k` (Krejtz et al. 2016) to each whole fixation that a saccade follows.

    K is the duration's z score minus the saccade's, both over the whole table. Above 0 is focal.
    """
    if not (known := [name for name in COURSE[:2] if name in fixations]):
        return fixations
    paired = fixations.loc[~fixations["cut"] if "cut" in fixations else slice(None), known].dropna()
    z = ((paired - paired.mean()) / paired.std()).reindex(columns=COURSE[:2])
    ambient = paired.reindex(columns=COURSE[1:2])[COURSE[1]].dropna() > ambient_saccade_deg
    return fixations.assign(
        mode=ambient.map({True: "ambient", False: "focal"}), k=z[COURSE[0]] - z[COURSE[1]]
    )


def by_participant(fixations: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Return the mean and standard error, over participants, of each one's mean of the `COURSE` measures."""
    if "mode" not in fixations:
        return pd.DataFrame()
    paired = fixations[fixations["mode"].notna()] if "saccade_out_deg" in fixations else fixations
    paired = paired.assign(ambient=paired["mode"].map({"ambient": 1.0, "focal": 0.0}).astype(float))
    known = [name for name in COURSE if name in paired and paired[name].notna().any()]
    if not known:  # Every fixation was cut short by a picture's onset or end.
        return pd.DataFrame()
    groups = paired.groupby(list(dict.fromkeys([*by, "participant"])))[known].mean().groupby(by)
    return pd.concat(
        [groups.size().rename("participants"), groups.mean(), groups.sem().add_suffix("_se")], axis=1
    ).reset_index()


def time_course(fixations: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Follow the `COURSE` measures over viewing time, in bins of half a second or more."""
    bin_ms = 500 * max(1, np.ceil(fixations["onset_ms"].quantile(0.95) / 10_000))
    timed = fixations.assign(time_s=(fixations["onset_ms"] // bin_ms + 0.5) * bin_ms / 1000)
    return by_participant(timed, [*by, "time_s"])
