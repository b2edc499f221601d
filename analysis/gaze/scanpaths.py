"""The order of a table's fixations: which belong to one scanpath, and which came before each."""

import numpy as np
import pandas as pd

from gazemix.analysis.gaze.trace import Flags, Floats
from gazemix.protocols.progress import notify

SCANPATH = ["image", "participant", "trial"]
_REACTION_MS = 80  # No saccade answers a picture sooner.
_DOT_RADIUS_DEG = 2
_FEWEST_SCANPATHS = 5
_STEP_MS = (5, 20_000)  # From one fixation's onset to the next, in any real scanpath.
_LONGEST_WAIT_MS = 30_000  # For a picture's first fixation. Later onsets are on some other clock.


def in_order(table: pd.DataFrame, source: str) -> pd.DataFrame:
    """Add what the order of fixations gives, where `index` or `onset_ms` tells it.

    That is `trial`, `index`, the place of the fixation before (`from_x`, `from_y`), and the amplitudes of the saccades
    in and out. Onsets become milliseconds from the trial's start. The table has its pictures' `ppd`.
    """
    order = next(
        (name for name in ("index", "onset_ms") if name in table and table[name].notna().any()), None
    )
    if order is None or "from_x" in table:
        return table
    table = table.assign(trial=_trials(table, order)).sort_values([*SCANPATH, order], ignore_index=True)
    paths = table.groupby(SCANPATH, sort=False).ngroup()
    if order != "index" or _runs_on(table["index"], paths, least=3):
        table["index"] = table.groupby(paths).cumcount().astype(float).where(table[order].notna())
    if "onset_ms" in table:
        table = _from_trial_start(table, paths, source)
    before = (
        table[["x", "y"]].groupby(paths).shift().groupby(paths).ffill().where(table[order].notna(), axis=0)
    )
    length = np.hypot(table["x"] - before["x"], table["y"] - before["y"]) / table["ppd"]
    length = length.where(table["index"].groupby(paths).diff() == 1)
    lengths = {"saccade_in_deg": length, "saccade_out_deg": length.groupby(paths).shift(-1)}
    return table.assign(
        from_x=before["x"], from_y=before["y"], **{k: v for k, v in lengths.items() if k not in table}
    )


def carried_over(began_before: Flags, distance_deg: Floats, onset_ms: Floats) -> Flags:
    """Tell which fixations no picture can have guided. `distance_deg` is from the centre, where any dot stood.

    A recording may begin with the picture, or its onset may split the fixation on the dot in two.
    """
    return began_before | ((distance_deg < _DOT_RADIUS_DEG) & (onset_ms < _REACTION_MS))


def betray_a_dot(first: Flags, distance_deg: Floats) -> bool:
    """Tell if the `first` fixations of trials lie on a starting dot: at the centre, where later ones mostly do not."""
    on_dot = distance_deg < _DOT_RADIUS_DEG
    enough = _FEWEST_SCANPATHS <= first.sum() < len(first)
    return bool(enough and on_dot[first].mean() > max(0.5, 2 * on_dot[~first].mean()))


def _trials(table: pd.DataFrame, order: str) -> pd.Series:
    """Tell apart someone's viewings of one picture: by `trial`, by a condition, or where the order starts again."""
    keys = [name for name in SCANPATH if name in table]
    if table.duplicated([*keys, order]).any():
        others = sorted(
            table.select_dtypes(exclude="number").columns.difference(keys), key=lambda n: table[n].nunique()
        )
        keys += [name for name in others if not table.duplicated([*keys, name, order]).any()][:1]
    views = table.groupby(keys, dropna=False).ngroup()
    steps = table[order].groupby(views).diff()
    # In a table that was sorted in some other way, a step back is no new start.
    again = (steps <= 0) & ((steps < 0).sum() < (steps > 0).sum() / 2)
    if "trial" in table and not again.any() and len(keys) == len(SCANPATH):
        return table["trial"]
    paths = table.groupby([views, again.groupby(views).cumsum()]).ngroup()
    if "trial" not in table:
        return paths.groupby(table["participant"]).rank(method="dense").astype(int)
    turn = paths.groupby([table[name] for name in SCANPATH]).rank(method="dense").astype(int)
    return table["trial"].astype(str) + ("." + turn.astype(str)).where(turn > 1, "")


def _runs_on(values: pd.Series, paths: pd.Series, least: float) -> bool:
    """Tell if a count or a clock runs on through a session: the scanpaths then start at very different values."""
    firsts, lasts = values.groupby(paths).min(), values.groupby(paths).max()
    return bool(firsts.quantile(0.8) - firsts.quantile(0.2) > max(least, (lasts - firsts).median() / 2))


def _from_trial_start(table: pd.DataFrame, paths: pd.Series, source: str) -> pd.DataFrame:
    """Put onsets in milliseconds from each trial's start, or leave them out if no unit gives a real scanpath."""
    onsets = table["onset_ms"]
    step = (onsets.groupby(paths).diff() / table["index"].groupby(paths).diff()).median()
    units = {"milliseconds": 1.0, "seconds": 1000.0, "microseconds": 0.001}
    unit = next(
        (name for name, ms in units.items() if not (step * ms < _STEP_MS[0] or step * ms > _STEP_MS[1])), None
    )
    if unit is None:
        notify(f"{source}: the onsets give only the order, since they lie {step:g} apart in no known unit.")
        return table.drop(columns="onset_ms")
    if unit != "milliseconds":
        notify(f"{source}: the onsets lie {step:g} apart, so they are taken as {unit}.")
    firsts = (onsets := onsets * units[unit]).groupby(paths).transform("min")
    if firsts.median() > _LONGEST_WAIT_MS or _runs_on(onsets, paths, least=1000):
        notify(
            f"{source}: the onsets are on a session's clock, so time is counted from each trial's first fixation."
        )
        onsets = onsets - firsts
    return table.assign(onset_ms=onsets.round(3))
