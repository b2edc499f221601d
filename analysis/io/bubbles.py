"""Read the tables of trials and bubbles of any Bubbles study, and name what is wrong with them."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gazemix.analysis.bubbles.trials import Trials
from gazemix.analysis.io.tables import Sheet, read_table
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.limits import MAX_BUBBLES, MAX_CLASSIFIED_PIXELS, MAX_CLASSIFIED_TRIALS, MAX_SIDE_PX
from gazemix.stimuli.bands import BANDS
from gazemix.stimuli.pictures import load_picture, picture_size

if TYPE_CHECKING:
    import pandas as pd

Label = tuple[str, ...]  # A group's values in the `by` columns.

_WHOLE = re.compile(r"(?<=\d)[.,]00?$")  # Three zeros may be thousands.
_ANSWERS = {
    **dict.fromkeys(("1", "true", "yes", "correct", "vrai", "wahr"), True),
    **dict.fromkeys(("0", "false", "no", "incorrect", "faux", "falsch"), False),
}


def read_trials(
    trials: "Path | pd.DataFrame",
    bubbles: "Path | pd.DataFrame",
    size: tuple[int, int],
    sigma_px: float,
    by: Sequence[str] = (),
) -> dict[Label, Trials]:
    """Return the trials of each combination of the `by` columns. Each is sure to give a map."""
    if min(size) < 2 or max(size) > MAX_SIDE_PX or size[0] * size[1] > MAX_CLASSIFIED_PIXELS:
        raise GazemixError(
            f"--size: {size[0]} x {size[1]} is out of range. A side has 2 to {MAX_SIDE_PX:,} px, "
            f"and the picture at most {MAX_CLASSIFIED_PIXELS:,}."
        )
    if not (math.isfinite(sigma_px) and 0.5 <= sigma_px <= max(size) / 2):
        raise GazemixError(
            f"--sigma: {sigma_px:g} is out of range. Give a bubble's standard deviation in pixels, "
            f"from 0.5 to {max(size) / 2:g}."
        )
    sheet = read_table(trials, ["trial_id", "participant", "correct", *by], expected=["rt_s", "block"])
    places = read_table(bubbles, ["trial_id", "x", "y"], expected=["band"])
    # A table joined to the trials has a row without a centre for each trial without bubbles.
    places = places.where(~np.all([np.isnan(places.numbers(axis, missing=True)) for axis in "xy"], axis=0))
    if not 0 < len(sheet) <= MAX_CLASSIFIED_TRIALS:
        raise GazemixError(
            f"{sheet.source}: found {len(sheet):,} trials, but 1 to {MAX_CLASSIFIED_TRIALS:,} are needed."
        )
    names, participant = _codes(sheet.text("participant"))
    everything = Trials(
        size=size,
        sigma_px=sigma_px,
        names=tuple(names),
        participant=participant,
        block=_codes(sheet.text("block", missing=True))[1]
        if sheet.find("block")
        else np.zeros_like(participant),
        correct=_correct(sheet),
        rt_s=_response_times(sheet),
        owner=_owners(sheet, places),
        centres=np.column_stack(
            [_positions(places, axis, side) for axis, side in zip("xy", size, strict=True)]
        ),
        bands=_bands(places),
    )
    if (most := everything.counts.max()) > 2 * MAX_BUBBLES:
        problem = f"this trial has {most:,} bubbles, and the limit is {2 * MAX_BUBBLES:,}. Check the ids."
        raise sheet.error(int(everything.counts.argmax()), "trial_id", problem)

    labels, group = _codes(list(zip(*map(sheet.text, by), strict=True)) or [()] * len(sheet))
    groups = {}
    for code, label in enumerate(labels):
        groups[label] = everything.where(group == code)
        if obstacle := groups[label].obstacle():
            place = "".join(f", {column} {value!r}" for column, value in zip(by, label, strict=True))
            raise GazemixError(f"{sheet.source}{place}: {obstacle}.")
    return groups


def read_region(source: Path | NDArray, size: tuple[int, int]) -> NDArray[np.bool_]:
    """Return where a mask is over half its highest value. It must have the picture's size."""
    name = source if isinstance(source, Path) else "region"
    found = picture_size(source) if isinstance(source, Path) else source.shape[::-1]
    if found != size:
        raise GazemixError(
            f"{name}: the mask is {' x '.join(map(str, found))} px, but the picture is {size[0]} x {size[1]}. "
            "Make them equal."
        )
    levels = load_picture(source, background=(0, 0, 0)).max(2) if isinstance(source, Path) else source
    if not (region := levels > levels.max() / 2).any():
        raise GazemixError(f"{name}: the mask is all black. Make it white where the map is wanted.")
    return region


def _codes(values: Sequence | NDArray[np.object_]) -> tuple[list, NDArray[np.intp]]:
    """Number the distinct values in the order in which they appear."""
    codes = {value: code for code, value in enumerate(dict.fromkeys(values))}
    return list(codes), np.fromiter(map(codes.__getitem__, values), np.intp, len(values))


def _correct(sheet: Sheet) -> NDArray[np.bool_]:
    words, codes = _codes(sheet.text("correct"))
    answers = []
    for code, word in enumerate(words):
        if (answer := _ANSWERS.get(re.sub(r"[.,]0+$", "", word.casefold()))) is None:
            problem = f"found {word!r}. Write 1 for a right answer and 0 for a wrong one."
            raise sheet.error(int(np.argmax(codes == code)), "correct", problem)
        answers.append(answer)
    return np.array(answers)[codes]


def _response_times(sheet: Sheet) -> NDArray[np.float64]:
    if not sheet.find("rt_s"):
        return np.full(len(sheet), np.nan)
    times = sheet.numbers("rt_s", missing=True)
    if (negative := times < 0).any():
        problem = f"{times[negative][0]:g} is negative. Leave the cell empty where the time is unknown."
        raise sheet.error(int(negative.argmax()), "rt_s", problem)
    return np.where(times > 0, times, np.nan)  # Many programs write 0 for no answer.


def _trial_ids(sheet: Sheet) -> tuple[list[str], NDArray[np.intp]]:
    """Number the ids as `_codes` does. One table may say 7.0 where the other says 7."""
    codes, cells = sheet.distinct("trial_id")
    spelled = np.empty(len(cells), object)
    spelled[codes] = sheet.text("trial_id")
    ids, merged = _codes([_WHOLE.sub("", each) for each in spelled])
    return ids, merged[codes]


def _owners(sheet: Sheet, places: Sheet) -> NDArray[np.intp]:
    ids, codes = _trial_ids(sheet)
    if len(ids) < len(sheet):
        again = int(np.argmax(codes != np.arange(len(sheet))))
        problem = (
            f"{ids[codes[again]]!r} is also the id in row {sheet.rows[codes[again]]}. "
            "Give each trial an id of its own, across all participants."
        )
        raise sheet.error(again, "trial_id", problem)
    wanted, which = _trial_ids(places)
    owner = _codes([*ids, *wanted])[1][len(ids) :][which]
    if (orphan := owner >= len(ids)).any():
        missing = wanted[which[orphan][0]]
        problem = f"{sheet.source} has no trial {missing!r}. Add the trial, or remove its bubbles."
        raise places.error(int(orphan.argmax()), "trial_id", problem)
    return owner


def _positions(places: Sheet, axis: str, side_px: int) -> NDArray[np.float64]:
    values = places.numbers(axis)
    if (off := (values < 0) | (values > side_px)).any():
        problem = (
            f"{values[off][0]:g} is off the picture, which runs from 0 to {side_px}. "
            "Give pixels from its top left corner, and check --size."
        )
        raise places.error(int(off.argmax()), axis, problem)
    if len(values) and values.max() <= 1 < side_px / 4:
        raise GazemixError(
            f"{places.source}: every {axis} lies between 0 and 1. Give pixels, not shares of the picture."
        )
    return values


def _bands(places: Sheet) -> NDArray[np.intp] | None:
    if not places.find("band"):
        return None
    bands = places.numbers("band")
    if (unknown := ~np.isin(bands, BANDS)).any():
        problem = f"found {bands[unknown][0]:g}, but bands run from 1 (the finest) to {BANDS[-1]}."
        raise places.error(int(unknown.argmax()), "band", problem)
    return bands.astype(np.intp)
