"""Read the trials of any Bubbles study from its tables, or from our own export, and name what is wrong."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydantic import Field, FiniteFloat, TypeAdapter, ValidationError

from gazemix.analysis.bubbles.trials import Trials
from gazemix.analysis.io.tables import Sheet, read_table
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.limits import MAX_BUBBLES, MAX_CLASSIFIED_PIXELS, MAX_CLASSIFIED_TRIALS, MAX_SIDE_PX
from gazemix.protocols.progress import notify
from gazemix.protocols.records import is_too_fast
from gazemix.protocols.text import key
from gazemix.stimuli.bands import BANDS
from gazemix.stimuli.pictures import load_picture, picture_size

Label = tuple[str, ...]  # A group's values in the columns that part the groups.

_WHOLE = re.compile(r"(?<=\d)[.,]00?$")  # Three zeros may be thousands.
_ANSWERS = {
    **dict.fromkeys(("1", "true", "yes", "correct", "vrai", "wahr"), True),
    **dict.fromkeys(("0", "false", "no", "incorrect", "faux", "falsch"), False),
}
_EXPORTED_FILES = "sub-*_task-bubbles*_beh.tsv"
# The exported columns that are never pooled, by the names that results give them.
_CONDITION = {"pair": "pair", "question": "trial_type"}


@dataclass(frozen=True)
class TrialGroups:
    """The trials of each map, labelled by their values in `columns`. Each group is sure to give a map.

    `files` are all that were read. `pictures` are those that an export holds for a group.
    """

    columns: tuple[str, ...]
    trials: dict[Label, Trials]
    files: list[Path]
    pictures: dict[Label, list[Path]] = field(default_factory=dict)


def read_trials(
    trials: Path | pd.DataFrame,
    bubbles: Path | pd.DataFrame | None = None,
    size: tuple[int, int] | None = None,
    sigma_px: float | None = None,
    by: Sequence[str] = (),
) -> TrialGroups:
    """Read a table of trials with its table of bubbles, or else what `export bids` wrote: a file or the folder."""
    given = {"--bubbles": bubbles, "--size": size, "--sigma": sigma_px}
    files = _exported_files(trials) if isinstance(trials, Path) else []
    expected = ["trial_id", "participant", "correct", "rt_s", "block", "centres", "sigma_px", *by]
    sheets = [read_table(source, expected=expected) for source in files or [trials]]
    exported = (isinstance(trials, Path) and trials.is_dir()) or (
        sheets[0].find("centres") and (bubbles is None or not sheets[0].find("trial_id"))
    )
    parted = [*_CONDITION, *_CONDITION.values()] if exported else []
    for name in by:
        if key(name) in parted:
            raise GazemixError(f"--by: {name!r} has no effect, since the trials are parted by it already.")
        parted.append(key(name))
    if exported:
        if idle := [option for option, value in given.items() if value is not None]:
            raise GazemixError(
                f"{idle[0]} has no effect: exported trials hold their own bubbles, size and sigma. Leave it out."
            )
        return _read_export(sheets, files, by)
    if bubbles is None or size is None or sigma_px is None:
        raise GazemixError(
            f"{', '.join(option for option, value in given.items() if value is None)}: needed with a table of "
            "trials. Only what `gazemix export bids` wrote holds its own bubbles, size and sigma."
        )
    groups = _read_tables(sheets[0], bubbles, size, sigma_px, by)
    return TrialGroups(tuple(by), groups, [*files, *([bubbles] if isinstance(bubbles, Path) else [])])


def _read_tables(
    sheet: Sheet, bubbles: Path | pd.DataFrame, size: tuple[int, int], sigma_px: float, by: Sequence[str]
) -> dict[Label, Trials]:
    _require_geometry(size, sigma_px, "--size", "--sigma")
    for name in ("trial_id", "participant", "correct", *by):
        sheet.require(name)
    places = read_table(bubbles, ["trial_id", "x", "y"], expected=["band"])
    # A table joined to the trials has a row without a centre for each trial without bubbles.
    places = places.where(~np.all([np.isnan(places.numbers(axis, missing=True)) for axis in "xy"], axis=0))
    _require_count(len(sheet), sheet.source)
    names, participant = _codes(sheet.labels("participant"))
    everything = Trials(
        size=size,
        sigma_px=sigma_px,
        names=tuple(names),
        participant=participant,
        block=_codes(_optional(sheet, "block"))[1],
        correct=_correct(sheet),
        rt_s=_response_times(sheet, "rt_s"),
        owner=_owners(sheet, places),
        centres=np.column_stack(
            [_positions(places, axis, side) for axis, side in zip("xy", size, strict=True)]
        ),
        bands=_bands(places),
    )
    if (most := everything.counts.max()) > 2 * MAX_BUBBLES:
        problem = f"this trial has {most:,} bubbles, and the limit is {2 * MAX_BUBBLES:,}. Check the ids."
        raise sheet.error(int(everything.counts.argmax()), "trial_id", problem)

    labels, group = _codes(list(zip(*map(sheet.labels, by), strict=True)) or [()] * len(sheet))
    groups = {label: everything.where(group == code) for code, label in enumerate(labels)}
    if obstacles := _obstacles(groups, sheet.source, by):
        raise GazemixError(next(iter(obstacles.values())))
    return groups


def _exported_files(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    patterns = (f"sub-*/**/{_EXPORTED_FILES}", f"beh/{_EXPORTED_FILES}", _EXPORTED_FILES)
    if not (files := next(filter(None, (sorted(source.glob(pattern)) for pattern in patterns)), None)):
        raise GazemixError(
            f"{source}: this folder has no {_EXPORTED_FILES}. Give a table, or what `gazemix export bids` wrote."
        )
    names = [file.name for file in files]
    if twice := [file for file in files if names.count(file.name) > 1]:
        raise GazemixError(f"{twice[0]}: this session is in the dataset twice. Move the copy out of it.")
    return files


def _read_export(sheets: list[Sheet], files: list[Path], by: Sequence[str]) -> TrialGroups:
    """Each condition is a group of its own. One that can give no map does not hold up the others."""
    above = files[0].absolute().parents[:4] if files else ()
    root = next((folder for folder in above if (folder / "participants.tsv").is_file()), None)
    people = read_table(root / "participants.tsv", ["participant_id"]) if root and by else None
    table = pd.concat([_exported_rows(sheet, by, people) for sheet in sheets], ignore_index=True)
    source = str(root) if len(sheets) > 1 and root else sheets[0].source
    _require_count(len(table), source)
    condition = [name for name in _CONDITION if (table[name] != "").any()]
    parts = [*condition, *(f"by {name}" for name in by)]
    labels, group = _codes(list(table[parts].itertuples(index=False, name=None)) or [()] * len(table))
    rows = {label: table[group == code] for code, label in enumerate(labels)}
    groups = {label: _exported_trials(own, source) for label, own in rows.items()}
    obstacles = _obstacles(groups, source, [*condition, *by])
    if len(obstacles) == len(groups):
        raise GazemixError("\n".join(obstacles.values()))
    for label, obstacle in obstacles.items():
        notify(f"Left out: {obstacle}")
        del groups[label]
    stored = {file.name: file for file in root.glob("stimuli/*") if file.is_file()} if root else {}
    pictures = {
        label: [stored[name] for name in sorted(rows[label].pictures.iloc[0].split(", ")) if name in stored]
        for label in groups
    }
    return TrialGroups((*condition, *by), groups, files, pictures)


def _exported_rows(sheet: Sheet, by: Sequence[str], people: Sheet | None) -> pd.DataFrame:
    """Return the trials of one session that belong in a map. A `by` column may be in the participants' table."""
    sheet.require("centres")
    sheet = sheet.where(np.array([phase.casefold() == "main" for phase in sheet.text("phase")], bool))
    sheet = sheet.where(~np.array(list(map(is_too_fast, sheet.numbers("response_time", missing=True))), bool))
    named = re.match(r"sub-[^_.]+", Path(sheet.source).name)
    who = sheet.labels(column) if (column := sheet.find("participant", "participant_id")) else None
    if who is None and not named and (np.diff(sheet.numbers("trial")) <= 0).any():
        raise GazemixError(f"{sheet.source}: these are several sessions. Add a column 'participant'.")
    table = pd.DataFrame(
        {
            **{name: _optional(sheet, column) for name, column in _CONDITION.items()},
            "participant": (named[0] if named else "participant") if who is None else who,
            "block": [f"{sheet.source} {block}" for block in _optional(sheet, "block")],
            "pictures": _optional(sheet, "pictures"),
            "correct": _correct(sheet),
            "rt_s": _response_times(sheet, "response_time"),
            **{name: sheet.numbers(name) for name in ("width_px", "height_px", "sigma_px")},
            "centres": _lists(sheet, "centres", tuple[FiniteFloat, FiniteFloat], "[[10.5, 20], [30, 40]]"),
            "bands": _lists(sheet, "bands", Annotated[int, Field(ge=1, le=BANDS[-1])], "[1, 1, 2]"),
        }
    )
    for position, trial in enumerate(table.itertuples()):
        if trial.centres is None or len(trial.bands or trial.centres) != len(trial.centres):
            raise sheet.error(position, "centres", "each bubble needs a centre, and a band if any has one.")
        if not all(0 <= x <= trial.width_px and 0 <= y <= trial.height_px for x, y in trial.centres):
            raise sheet.error(position, "centres", "a centre lies outside width_px and height_px.")
    for name in by:
        if name == "participant":
            table[f"by {name}"] = table["participant"]
        elif people and people.find(name) and not sheet.find(name):
            values = dict(zip(people.text("participant_id"), people.labels(name, missing=True), strict=True))
            table[f"by {name}"] = [values.get(each) or "n/a" for each in table["participant"]]
        else:
            table[f"by {name}"] = sheet.labels(name)
    return table


def _exported_trials(rows: pd.DataFrame, source: str) -> Trials:
    """Any trials that were shown at another size are scaled to the first one's."""
    sizes = rows[["width_px", "height_px"]].to_numpy().clip(1)
    scales, size = sizes[0] / sizes, (int(sizes[0, 0]), int(sizes[0, 1]))
    sigma_px = float(np.median(rows["sigma_px"] * scales[:, 0]))
    _require_geometry(size, sigma_px, f"{source}, width_px and height_px", f"{source}, sigma_px")
    owner = np.repeat(np.arange(len(rows)), rows["centres"].map(len))
    names, participant = _codes(rows["participant"].tolist())
    bands = (own or [1] * len(centres) for own, centres in zip(rows["bands"], rows["centres"], strict=True))
    return Trials(
        size=size,
        sigma_px=sigma_px,
        names=tuple(names),
        participant=participant,
        block=_codes(rows["block"].tolist())[1],
        correct=rows["correct"].to_numpy(bool),
        rt_s=rows["rt_s"].to_numpy(),
        owner=owner,
        centres=np.reshape(list(chain.from_iterable(rows["centres"])), (-1, 2)) * scales[owner],
        bands=np.fromiter(chain.from_iterable(bands), np.intp) if any(rows["bands"]) else None,
    )


def _lists(sheet: Sheet, name: str, item: Any, example: str) -> pd.Series:
    """Return a column of JSON lists, with None for an empty cell."""
    reader = TypeAdapter(Annotated[list[item], Field(max_length=2 * MAX_BUBBLES)])
    lists = []
    for position, cell in enumerate(_optional(sheet, name)):
        try:
            lists.append(reader.validate_json(cell) if cell else None)
        except ValidationError:
            raise sheet.error(
                position, name, f"found {cell!r:.40}, but a list like {example} is needed."
            ) from None
    return pd.Series(lists, dtype=object)


def _optional(sheet: Sheet, name: str) -> list[str]:
    """Return a column's labels, with "" where the cell is empty or there is no such column."""
    cells = sheet.labels(name, missing=True) if sheet.find(name) else [""] * len(sheet)
    return ["" if cell in ("", "n/a") else cell for cell in cells]


def _require_geometry(size: tuple[int, int], sigma_px: float, size_from: str, sigma_from: str) -> None:
    if min(size) < 2 or max(size) > MAX_SIDE_PX or size[0] * size[1] > MAX_CLASSIFIED_PIXELS:
        raise GazemixError(
            f"{size_from}: {size[0]} x {size[1]} is out of range. A side has 2 to {MAX_SIDE_PX:,} px, "
            f"and the picture at most {MAX_CLASSIFIED_PIXELS:,}."
        )
    if not (math.isfinite(sigma_px) and 0.5 <= sigma_px <= max(size) / 2):
        raise GazemixError(
            f"{sigma_from}: {sigma_px:g} is out of range. Give a bubble's standard deviation in pixels, "
            f"from 0.5 to {max(size) / 2:g}."
        )


def _require_count(trials: int, source: str) -> None:
    if not 0 < trials <= MAX_CLASSIFIED_TRIALS:
        raise GazemixError(
            f"{source}: found {trials:,} trials, but 1 to {MAX_CLASSIFIED_TRIALS:,} are needed."
        )


def _obstacles(groups: dict[Label, Trials], source: str, columns: Sequence[str]) -> dict[Label, str]:
    """Return a message for each group that can give no map."""
    messages = {}
    for label, trials in groups.items():
        if obstacle := trials.obstacle():
            place = "".join(f", {column} {value!r}" for column, value in zip(columns, label, strict=True))
            messages[label] = f"{source}{place}: {obstacle}."
    return messages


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
    return np.array(answers, bool)[codes]


def _response_times(sheet: Sheet, name: str) -> NDArray[np.float64]:
    if not sheet.find(name):
        return np.full(len(sheet), np.nan)
    times = sheet.numbers(name, missing=True)
    if (negative := times < 0).any():
        problem = f"{times[negative][0]:g} is negative. Leave the cell empty where the time is unknown."
        raise sheet.error(int(negative.argmax()), name, problem)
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
