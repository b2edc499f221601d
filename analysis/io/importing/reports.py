"""A tracker's own fixations, trial by trial, in the pixels of the pictures that were shown."""

import numpy as np
import pandas as pd

from gazemix.analysis.gaze.detection import count_once
from gazemix.analysis.gaze.options import Reading
from gazemix.analysis.gaze.recording import Columns, Recording, Size, as_columns, joined, rows_by, take
from gazemix.analysis.io.importing.placing import Catalogue
from gazemix.analysis.io.importing.trials import find_trials
from gazemix.analysis.io.importing.viewed import Viewed, describe_window, viewed_trials, why_not
from gazemix.analysis.io.recordings import on_screen
from gazemix.analysis.io.table_options import TableOptions
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.geometry import inside
from gazemix.protocols.progress import notify

_MEASURED = ("x", "y", "index", "duration_ms", "onset_ms")
_MOST_OUTSIDE = 0.15
_MOST_OFF_CENTRE = 0.15  # Of the width and height.
_SCREEN_SHAPES = (16 / 9, 16 / 10)


def report_fixations(recording: Recording, catalogue: Catalogue, options: TableOptions) -> pd.DataFrame:
    """Return the fixations made while each picture was up, with their trials' variables, and say which times count."""
    options.refuse("y trial index onset duration shown", "a tracker's file says that itself")
    recording = on_screen(recording, None, _reading(options, recording))
    if "--scale" in (doubt := recording.coordinates.doubt):
        raise GazemixError(
            f"{recording.path}: {doubt} These are options of `gazemix import`, so run that first."
        )
    path, notes = recording.path, [note for note in recording.notes if "--screen" not in note]
    if recording.fixations.empty:
        raise GazemixError(
            f"{path}: it holds no fixations. Bring its samples into a study with `gazemix import`."
        )
    found = find_trials(recording, options, notes)
    viewed = viewed_trials(recording, found, catalogue, recording.screen_px, options)
    if not (usable := [each for each in viewed if not each.trial.problem]):
        raise GazemixError(
            f"{path}: no trial shows one of the pictures: {why_not(viewed) or 'no trials are marked'}. Export "
            "the report with a column of the pictures' file names."
        )
    columns, groups = (
        as_columns(recording.fixations),
        rows_by(recording.fixations, list(usable[0].trial.labels)),
    )
    parts = []
    for each in usable:
        rows = groups.get(tuple(each.trial.labels.values()), slice(0))
        parts.append(
            _on_picture(take(columns, rows), each, catalogue.size(each.picture), recording.fractions)
        )
    if (table := pd.DataFrame(joined(parts))).empty:
        raise GazemixError(f"{path}: no fixation falls in a trial that shows one of the pictures.")
    if table["x"].isna().all():
        raise GazemixError(
            f"{path}: its fixations have no positions on the screen. Export it again with them."
        )
    about = pd.DataFrame([_about(each) for each in usable]).fillna("")
    about = about.iloc[np.repeat(about.index, [len(part["x"]) for part in parts])]
    table = pd.concat([about.reset_index(drop=True), table], axis=1)
    seconds = ((each.trial.offset_ms - each.trial.onset_ms) / 1000 for each in usable)
    notes.append(describe_window(seconds, (each.marks for each in usable)))
    if len(usable) < len(viewed):
        notes.append(f"{len(viewed) - len(usable)} of {len(viewed)} trials are left out: {why_not(viewed)}.")
    if not all(each.placed_by_file for each in usable):
        how = "been centred on" if recording.screen_px else "filled"
        notes.append(f"It does not place the pictures, so they are taken to have {how} the screen.")
        if not recording.screen_px and (doubt := _not_filled(table, catalogue, recording.fractions)):
            raise GazemixError(
                f"{path}: the pictures may not have filled the screen, since {doubt}. Give the screen's pixels, "
                "as in --screen 1920 1080, or use `gazemix import` for other layouts."
            )
    for note in notes:
        notify(f"{path}: {note}")
    return table.dropna(axis=1, how="all")


def _reading(options: TableOptions, recording: Recording) -> Reading:
    """Return what the options say of the file's positions."""
    if options.unit not in (None, "px", "fraction") or options.origin == "centre-down":
        raise GazemixError(
            "For a tracker's file in such units, run `gazemix import`, which has --scale and --origin."
        )
    known = recording.coordinates.origin or recording.coordinates.doubt
    return Reading(
        screen=options.screen,
        position_unit="fraction" if options.unit == "fraction" else None,
        origin=None if options.origin == "top-left" and known else options.origin,
    )


def _not_filled(table: pd.DataFrame, catalogue: Catalogue, fractions: bool) -> str:
    """Say what speaks against pictures that filled a screen of unknown size."""
    placed = table.dropna(subset=["x", "y"])
    width, height = np.array([catalogue.size(name) for name in placed["image"]]).reshape(-1, 2).T
    if fractions:
        wide = np.isclose((width / height)[:, None], _SCREEN_SHAPES, rtol=0.01).any(axis=1)
        return "" if wide.all() else "they lack a wide screen's shape"
    u, v = placed["x"] / width, placed["y"] / height
    if (outside := 1 - inside(u, v, (1, 1)).mean()) > _MOST_OUTSIDE:
        return f"{outside:.0%} of the fixations would miss them"
    off_centre = len(u) > 30 and np.hypot(u.median() - 0.5, v.median() - 0.5) > _MOST_OFF_CENTRE
    return "gaze would lie far from their centres" if off_centre else ""


def _on_picture(fixations: Columns, viewed: Viewed, size: Size, fractions: bool) -> Columns:
    trial = viewed.trial
    outside = (fixations["offset_ms"] < trial.onset_ms) | (fixations["onset_ms"] >= trial.offset_ms)
    own = count_once(take(fixations, ~outside))
    left, top, width, height = (0, 0, 1, 1) if fractions else viewed.box
    return {
        "x": (own["x"] - left) * size[0] / width,
        "y": (own["y"] - top) * size[1] / height,
        "index": np.arange(len(own["x"]), dtype=float),
        "duration_ms": own["duration_ms"],
        "onset_ms": np.maximum(own["onset_ms"] - trial.onset_ms, 0),
    }


def _about(viewed: Viewed) -> dict[str, str]:
    variables = {"trial": viewed.trial.name, **viewed.trial.variables}
    return {"image": viewed.picture, "participant": viewed.participant} | {
        name: text for name, text in variables.items() if name not in ("image", "participant", *_MEASURED)
    }
