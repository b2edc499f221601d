"""Fixations on pictures, from a plain table or from a tracker's own report."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from gazemix.analysis.gaze.detection import count_once
from gazemix.analysis.gaze.options import Hints
from gazemix.analysis.gaze.recording import Columns, Recording, Size, as_columns, joined, rows_by, take
from gazemix.analysis.io.importing.placing import Catalogue
from gazemix.analysis.io.importing.trials import find_trials
from gazemix.analysis.io.importing.viewed import Viewed, viewed_trials, why_not
from gazemix.analysis.io.recordings import on_screen, open_file, read_export
from gazemix.analysis.io.tables import Sheet, read_table
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.geometry import inside
from gazemix.protocols.progress import notify
from gazemix.protocols.text import key

_REQUIRED = {
    "image": ("image", "picture"),
    "participant": ("participant", "subject"),
    "x": ("x", "x_px"),
    "y": ("y", "y_px"),
}
_OPTIONAL = ("index", "duration_ms", "onset_ms")
_MOST_OUTSIDE = 0.15
_MOST_OFF_CENTRE = 0.15  # Of the width and height.
_SCREEN_SHAPES = (16 / 9, 16 / 10)


def read_fixations(
    source: Path | pd.DataFrame,
    pictures: Mapping[str, Path],
    *,
    screen: Size | None = None,
    picture: str | None = None,
) -> pd.DataFrame:
    """Return `image, participant, x, y`, any of `index, duration_ms, onset_ms`, and other columns as text.

    Positions are pixels of each picture's file, and may lie off it. A tracker's report gives screen pixels
    instead. Unless it also says where a picture stood, that is the centre of a `screen` of this width and
    height, or without one the whole screen. `picture` is the report's column that names the pictures.
    """
    catalogue = Catalogue(pictures)
    names = [name for spellings in _REQUIRED.values() for name in spellings]
    opened = open_file(source, [*names, *_OPTIONAL]) if isinstance(source, Path) else read_table(source)
    if isinstance(opened, Sheet):
        opened = read_export(opened) or opened
    if isinstance(opened, Sheet):
        return _from_table(opened, catalogue, picture)
    return _from_report(on_screen(opened, screen), catalogue, picture)


def _from_table(sheet: Sheet, catalogue: Catalogue, picture: str | None) -> pd.DataFrame:
    spellings = _REQUIRED | ({"image": (picture,)} if picture else {})
    found = {name: sheet.require(*each) for name, each in spellings.items()}
    if not len(sheet):
        raise GazemixError(
            f"{sheet.source}: there are no rows under the header. Check that it is the right file."
        )
    rows, distinct = pd.factorize(sheet.text(found["image"]))
    names = [catalogue.find(text) for text in distinct]
    if None in names:
        code = names.index(None)
        raise sheet.error(int(np.argmax(rows == code)), found["image"], catalogue.missing(distinct[code]))
    catalogue.require_distinct(distinct, sheet.source)
    table = {"image": np.array(names, object)[rows], "participant": sheet.labels(found["participant"])}
    table |= {axis: sheet.numbers(found[axis]) for axis in "xy"}
    for name in filter(sheet.find, _OPTIONAL):
        table[name] = sheet.numbers(name, missing=True)
    if (negative := table.get("duration_ms", np.zeros(1)) < 0).any():
        raise sheet.error(
            int(negative.argmax()), "duration_ms", "a duration cannot be negative. Mend the row."
        )
    others = [name for name in sheet.columns if name not in found.values() and key(name) not in table]
    return pd.DataFrame(table | {name: sheet.labels(name, missing=True) for name in others})


def _from_report(recording: Recording, catalogue: Catalogue, picture: str | None) -> pd.DataFrame:
    path, notes = recording.path, list(recording.notes if not recording.fractions else ())
    if recording.fixations.empty:
        raise GazemixError(
            f"{path}: it holds no fixations. Bring its samples into a study with `gazemix import`."
        )
    found = find_trials(recording, None, notes)
    viewed = viewed_trials(recording, found, catalogue, recording.screen_px, Hints(picture=picture))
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
    about = pd.DataFrame([_about(each) for each in usable]).fillna("")
    about = about.iloc[np.repeat(about.index, [len(part["x"]) for part in parts])]
    table = pd.concat([about.reset_index(drop=True), table], axis=1)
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
    others = {name: text for name, text in variables.items() if key(name) not in (*_REQUIRED, *_OPTIONAL)}
    return {"image": viewed.picture, "participant": viewed.participant} | others
