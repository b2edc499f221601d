"""The fixations and the trials of a tabular format, found from its rows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gazemix.analysis.gaze.options import PositionUnit
from gazemix.analysis.gaze.recording import (
    EYES,
    EyeSamples,
    NamedPicture,
    RecordedTrial,
    eye_column,
    fixation_table,
    message_table,
    no_fixations,
)
from gazemix.analysis.gaze.trace import Flags, Floats, Indices, usual_step_ms
from gazemix.analysis.io.formats import columns as c
from gazemix.analysis.io.formats.description import (
    FixationColumns,
    Position,
    TableFormat,
    column,
    columns,
    has_sides,
)
from gazemix.analysis.io.tables import MISSING, Sheet
from gazemix.protocols.errors import GazemixError

_NO_PICTURE = (*MISSING, "No media", "NoImage")
_PAUSE_MS = 100  # An event's row may lack the picture's name, but a longer stretch without it is a pause.


@dataclass(frozen=True)
class Rows:
    """A table's rows: when each begins and ends, which are samples, and their gaze and labels."""

    sheet: Sheet
    form: TableFormat
    t_ms: Floats
    end_ms: Floats
    is_sample: Flags
    eyes: dict[str, EyeSamples]
    position: Position | None
    labels: c.Labels
    on_picture: bool = False  # Whether the fixations were measured from the picture's corner.

    @property
    def unit(self) -> PositionUnit | None:
        return _unit(self.sheet, self.form, self.position) if self.position else "px"


def position_columns(
    sheet: Sheet, choices: tuple[Position, ...]
) -> tuple[Position | None, dict[str, tuple[str, ...]]]:
    """Return the first of the choices that a table has, and its columns for each eye, or else for both together."""
    for position in choices:
        for eyes in ("LR", "B") if has_sides(position.columns) else ("B",):
            found = {
                eye: tuple(column(sheet, position.columns, eye, axis) or "" for axis in "xy")
                for eye in eyes
                if column(sheet, position.columns, eye)
            }
            if lone := next((x for x, y in found.values() if not y), None):
                raise GazemixError(f"{sheet.source}: there is a column {lone!r}, but none for its y. Add it.")
            if found:
                return position, {eye: tuple(dict.fromkeys(names)) for eye, names in found.items()}
    return None, {}


def from_picture(
    sheet: Sheet, form: TableFormat, position: Position | None, x: Floats, y: Floats
) -> tuple[Floats, Floats]:
    """Move positions on the picture to the screen. Fractions of a picture of unknown size stay as they are."""
    if not (position and position.on_picture) or _unit(sheet, form, position) == "fraction":
        return x, y
    left, top, width, height = (c.numbers(sheet, column(sheet, each)) for each in form.box)
    if position.unit == "fraction":
        x, y = x * width, y * height
    lost = (x == y) & ((x == 0) | (x == -1))
    return np.where(lost, np.nan, x + np.nan_to_num(left)), y + np.nan_to_num(top)


def _unit(sheet: Sheet, form: TableFormat, position: Position) -> PositionUnit | None:
    return (
        "px" if position.on_picture and all(column(sheet, each) for each in form.box[2:]) else position.unit
    )


def trial_labels(rows: Rows) -> c.Labels:
    """Number the trials where no column does and the clock starts again, or where a column's numbers come again."""
    sheet, form, labels = rows.sheet, rows.form, rows.labels
    people = c.changes((each for name, each in labels.items() if name != "trial"), len(sheet))
    if "trial" in labels:
        begins = people | c.changes([labels["trial"]], len(sheet))
        again = (
            _in_stretches(rows, begins)
            and pd.DataFrame(c.at(labels, np.flatnonzero(begins))).duplicated().any()
        )
        return labels | {"trial": c.count_trials(people, begins)} if again else labels
    begins, picture = np.zeros(len(sheet), bool), column(sheet, form.picture)
    if form.restarts and rows.is_sample.any():
        timed = np.flatnonzero(rows.is_sample)
        begins[timed[1:][np.diff(rows.t_ms[timed]) < -c.RESTART_MS]] = True
    elif form.restarts and form.fixations:
        clock = (
            rows.t_ms
            if form.time
            else c.numbers(sheet, column(sheet, f"{form.fixations.start} {form.fixations.index}"))
        )
        begins[1:] = np.diff(clock) < 0
        if eye := column(sheet, form.eye):
            begins &= ~c.changes([sheet.distinct(eye)[0]], len(sheet)) | (not picture)
        if np.isnan(clock).all():
            begins = c.changes((sheet.distinct(name)[0] for name in _variables(rows)), len(sheet))
    splits = None if picture else column(sheet, form.splits)
    if not ((begins & ~people).any() or splits or form.from_zero):
        return labels
    begins |= c.changes((sheet.distinct(name)[0] for name in (splits, picture) if name), len(sheet))
    return labels | {"trial": c.count_trials(people, begins)}


def _in_stretches(rows: Rows, begins: Flags) -> bool:
    """Tell if each trial's rows stand together, as samples do that were written one after another."""
    plain = rows.is_sample.any() and not column(rows.sheet, rows.form.eye)
    return bool(plain and 10 * np.count_nonzero(begins) < len(begins))


def fixations_in(rows: Rows, time_unit: str | None) -> tuple[pd.DataFrame, Rows]:
    """Return the tracker's fixations, and the rows as they are then understood."""
    if not (events := rows.form.fixations) or not len(rows.sheet):
        return no_fixations(), rows
    sheet, (position, named) = rows.sheet, position_columns(rows.sheet, events.position)
    if position and rows.position and _unit(sheet, rows.form, position) != rows.unit:
        position, named = None, {}
    rows = replace(
        rows, position=rows.position or position, on_picture=bool(position and position.on_picture)
    )
    if not rows.form.time:
        start, end, _ = _times(rows, events, sheet, time_unit)
        rows = replace(rows, t_ms=start, end_ms=end)
    xy = [c.numbers(sheet, name) for name in named.get("B", ())]
    sided = any(has_sides(flag.column) for flag in events.rows)
    tables, firsts, lasts, count = [], [], [], 0
    for eye in [eye for eye in EYES if column(sheet, events.rows[0].column, eye)] if sided else "B":
        first, last, own = _runs(rows, events, eye, xy)
        x, y = _places(rows, events, eye, position, xy, first, last)
        final = sheet if len(last) == len(sheet) else sheet.take(last)
        start, end, duration = _times(rows, events, final, time_unit)
        if rows.form.time and not column(sheet, events.start):
            start, step = (
                rows.t_ms[first],
                usual_step_ms(np.diff(rows.t_ms[:20_000][rows.is_sample[:20_000]])),
            )
            duration = np.where(np.isnan(duration), (rows.t_ms[last] - start + step).round(3), duration)
            end = np.where(first == last, start + duration, rows.t_ms[last])
        which = eye_column(c.eye_codes(final, name)) if (name := column(sheet, rows.form.eye)) else eye
        tables.append(fixation_table(which, start, end, duration, x, y).assign(**c.of(rows.labels, first)))
        firsts.append(first)
        lasts.append(last)
        count += own
    if not tables:
        return no_fixations(), rows
    table, first, last = pd.concat(tables, ignore_index=True), np.concatenate(firsts), np.concatenate(lasts)
    if rows.form.time and len(table) == count > 0.3 * len(
        sheet
    ):  # A row for each fixation, and so no samples.
        t_ms, end_ms = rows.t_ms.copy(), rows.t_ms.copy()
        t_ms[first], end_ms[last] = (
            np.fmin(t_ms[first], table["onset_ms"]),
            np.fmax(t_ms[last], table["offset_ms"]),
        )
        rows = replace(rows, t_ms=t_ms, end_ms=end_ms, is_sample=np.zeros(len(sheet), bool))
    if len(tables) > 1:
        table = table.iloc[np.argsort(first, kind="stable")].reset_index(drop=True)
    return table, rows


def _times(
    rows: Rows, events: FixationColumns, sheet: Sheet, unit: str | None
) -> tuple[Floats, Floats, Floats]:
    """Return the starts, ends and durations in some rows, each worked out from the others where it is missing."""
    names = [column(sheet, each) for each in (events.start, events.end, events.duration)]
    start, end, duration = (c.numbers(sheet, name) for name in names)
    unit = unit or c.named_unit(names[0] or "") or next(iter(rows.form.time_units), "ms")
    lasting = c.named_unit(names[2] or "") or events.duration_unit or ("ms" if (duration > 20).any() else "s")
    start, end, duration = c.to_ms(start, unit), c.to_ms(end, unit), c.to_ms(duration, lasting)
    start = np.where(np.isnan(start), end - duration, start)
    end = np.where(np.isnan(end), (start + duration).round(6), end)
    return start, end, np.where(np.isnan(duration), end - start, duration)


def _runs(rows: Rows, events: FixationColumns, eye: str, xy: list[Floats]) -> tuple[Indices, Indices, int]:
    """Return each fixation's first and last row, and how many rows they have in all."""
    sheet = rows.sheet
    index = c.numbers(sheet, column(sheet, events.index, eye))
    indexed = np.isfinite(index)
    kinds = [
        c.marked(sheet, name, flag.cells) for flag in events.rows if (name := column(sheet, flag.column, eye))
    ]
    if rows.form.time:
        still = kinds[0] if kinds else indexed
    else:  # A trial without a fixation may still have its row.
        still = np.isfinite(xy[0]) | np.isfinite(c.numbers(sheet, column(sheet, events.duration)))
        still = kinds[0] if kinds else still
    if events.growing:
        still &= np.isfinite(xy[0]) & (c.numbers(sheet, column(sheet, events.duration)) > 0) if xy else False
    keys = [each.codes for each in rows.labels.values()]
    keys += [sheet.distinct(name)[0] for name in columns(sheet, rows.form.eye)[:1]]
    if indexed.any() and (rows.form.time or np.isfinite(rows.t_ms).any()):
        keys += [np.where(indexed, index, -1), *([] if rows.form.time else [rows.t_ms])]
    elif rows.form.time:
        # Without an index, rows belong together while they are adjacent and give the same place.
        keys += [np.cumsum(~still), *(np.nan_to_num(axis) for axis in xy)]
    else:
        keys.append(np.arange(len(sheet)))
    # Only the rows at which something changes need be compared.
    edges = np.flatnonzero(c.changes([still, *keys], len(sheet)))
    starts, stops = edges[still[edges]], np.append(edges[1:], len(sheet))[still[edges]]
    begins = c.changes((each[starts] for each in keys), len(starts))
    return starts[begins], stops[np.roll(begins, -1)] - 1, int((stops - starts).sum())


def _places(
    rows: Rows,
    events: FixationColumns,
    eye: str,
    position: Position | None,
    xy: list[Floats],
    first: Indices,
    last: Indices,
) -> Floats:
    """Return each fixation's position (2 x n) as the table gives it, or else the mean of its samples."""
    places = np.full((2, len(first)), np.nan)
    if xy and len(first):
        places = (
            _means(xy[0], xy[1], first, last) if events.averaged else np.stack([axis[last] for axis in xy])
        )
        places[:, (places == -1).any(axis=0) | (places == 0).all(axis=0)] = np.nan
        if position and position.on_picture:
            places = np.stack(from_picture(rows.sheet.take(last), rows.form, position, *places))
    if (unplaced := np.isnan(places).any(axis=0)).any() and rows.eyes:
        eyes = [rows.eyes[eye]] if eye in rows.eyes else rows.eyes.values()
        means = np.array([_means(x, y, first[unplaced], last[unplaced]) for x, y, _ in eyes])
        places[:, unplaced] = (np.fmin.reduce(means) + np.fmax.reduce(means)) / 2
    return places


def _means(x: Floats, y: Floats, first: Indices, last: Indices) -> Floats:
    """Return the mean position (2 x n) from each first row to its last."""
    seen = np.isfinite(x + y) & ~((x == y) & ((x == 0) | (x == -1)))
    edges = np.column_stack([first, last + 1]).ravel()
    edges = edges[:-1] if edges[-1] == len(x) else edges
    sums = [np.add.reduceat(np.where(seen, values, 0.0), edges)[::2] for values in (x, y, 1.0)]
    with np.errstate(invalid="ignore"):
        return np.stack(sums[:2]) / sums[2]


def _variables(rows: Rows) -> list[str]:
    """Return the columns that may describe trials."""
    sheet, form, events = rows.sheet, rows.form, rows.form.fixations or FixationColumns()
    flags = [flag.column for flag in (*form.valid, *form.lost, *events.rows)]
    patterns = (
        *flags,
        form.eye,
        form.unsure,
        form.confidence,
        events.index,
        events.start,
        events.end,
        events.duration,
    )
    others = {name for each in patterns for name in columns(sheet, each)}
    others |= {name for names in position_columns(sheet, events.position)[1].values() for name in names}
    names = columns(sheet, form.variables)
    return [name for name in names if name not in others and sheet.columns.count(name) == 1]


def trials_in(rows: Rows, messages: pd.DataFrame) -> tuple[tuple[RecordedTrial, ...], pd.DataFrame]:
    """Return the trials that labels or pictures mark, and the changes in the columns that vary within them."""
    sheet, form = rows.sheet, rows.form
    edges, owners, pictures = _stretches(rows)
    count = owners.max(initial=-1) + 1
    variables, states = {}, []
    for name in _variables(rows):
        cells = c.coded(sheet, name, MISSING if form.time else ())
        moves = np.flatnonzero(c.changes([cells], len(sheet)))
        points = np.union1d(moves, edges)
        whose = owners[np.searchsorted(edges, points, "right") - 1] if count else points[:0]
        values = np.zeros(count + 1, cells.codes.dtype)
        values[whose] = cells.codes[points[: len(whose)]]
        if count and ((values[whose] == cells.codes[points]) | (whose < 0)).all():
            variables[name] = np.asarray(cells.categories, object)[values]
        elif form.time and len(moves) <= max(20, len(sheet) / 10):
            texts = np.asarray(cells[points], object)
            if (
                not (filled := np.flatnonzero(texts != "")).size
                or np.diff(points, append=len(sheet))[filled].max() == 1
            ):
                points, texts = points[filled], texts[filled]  # A cell here and there marks a moment.
            states.append(
                message_table(rows.t_ms[points], texts).assign(name=name, **c.at(rows.labels, points))
            )
    changed = pd.concat(states, ignore_index=True) if states else message_table()
    if not count:
        return (), changed

    spans = pd.DataFrame(
        {"on": np.fmin.reduceat(rows.t_ms, edges), "off": np.fmax.reduceat(rows.end_ms, edges)}
    )
    spans = spans.assign(row=(edges + np.append(edges[1:], len(sheet))) // 2)[owners >= 0].groupby(
        owners[owners >= 0]
    )
    onsets, offsets, middles = (
        spans["on"].min().to_numpy(copy=True),
        spans["off"].max().to_numpy(),
        spans["row"].first().to_numpy(),
    )
    labels = c.at(rows.labels, middles)
    if form.from_zero:
        onsets[onsets < 60_000] = 0
    elif (
        not form.time and len(messages) and "trial" in labels
    ):  # A trial begins before its first fixation does.
        onsets = np.fmin(onsets, messages.groupby("trial")["t_ms"].min().reindex(labels["trial"]).to_numpy())
    shown = _shown(rows, pictures, middles)
    if pictures is not None and (stimulus := column(sheet, form.splits)):
        variables["stimulus"] = c.texts(sheet.take(middles), stimulus)
    names = labels.get("trial", np.arange(1, count + 1).astype(str))
    return tuple(
        RecordedTrial(
            str(names[i]), onsets[i], offsets[i], c.row_of(labels, i), shown[i], c.row_of(variables, i)
        )
        for i in range(count)
    ), changed


def _stretches(rows: Rows) -> tuple[Indices, Indices, pd.Categorical | None]:
    """Return the rows at which labels or the picture change, the trial of each such stretch or -1, and the pictures."""
    sheet, form = rows.sheet, rows.form
    pictures = c.coded(sheet, name, _NO_PICTURE) if (name := column(sheet, form.picture)) else None
    if pictures is not None and form.carried and "" in pictures.categories:
        pictures = pd.Series(pictures.remove_categories("")).ffill().cat.add_categories("").fillna("").array
    if pictures is not None and form.blank and (name := column(sheet, form.blank.column)):
        pictures = pictures.set_categories(pictures.categories.union([""])).copy()
        pictures[c.marked(sheet, name, form.blank.cells)] = ""
    if pictures is not None and not any(pictures.categories):
        pictures = None
    if not len(sheet) or (pictures is None and "trial" not in rows.labels):
        return np.flatnonzero(c.changes(rows.labels.values(), len(sheet))), np.arange(0), None
    keys = rows.labels.copy()
    if pictures is not None:
        keys |= {"picture": pictures} | {
            name: c.coded(sheet, name) for name in columns(sheet, form.splits)[:1]
        }
    begins = c.changes(keys.values(), len(sheet))
    edges = np.flatnonzero(begins)
    table = pd.DataFrame(c.at(keys, edges))
    shows = np.flatnonzero(table["picture"] != "") if pictures is not None else np.arange(len(edges))
    table, owners = table.iloc[shows], np.full(len(edges), -1)
    if "trial" in rows.labels and not _in_stretches(rows, begins):
        owners[shows] = table.groupby(list(keys), sort=False).ngroup()
    else:
        new = c.changes(table.to_numpy().T, len(table))
        ends = np.append(edges[1:], len(sheet))[shows[:-1]] - 1
        new[1:] |= rows.t_ms[edges[shows[1:]]] - rows.end_ms[ends] > _PAUSE_MS
        owners[shows] = np.cumsum(new) - 1
    return edges, owners, pictures


def _shown(rows: Rows, pictures: pd.Categorical | None, middles: Indices) -> list[tuple[NamedPicture, ...]]:
    """Return each trial's picture and its place."""
    if pictures is None:
        return [()] * len(middles)
    sheet, form, files = rows.sheet.take(middles), rows.form, pictures[middles]
    if not form.box:
        return [(NamedPicture(file, form.anchor),) for file in files]
    relative = rows.on_picture or bool(rows.position and rows.position.on_picture)
    if relative and rows.unit == "fraction":
        return [(NamedPicture(file, "fill"),) for file in files]
    left, top, width, height = (c.numbers(sheet, column(sheet, each)) for each in form.box)
    corners = np.nan_to_num([left, top]).T.tolist()
    sizes = [(w, h) if w > 0 and h > 0 else None for w, h in zip(width, height, strict=True)]
    placed = relative or column(sheet, form.box[0])
    return [
        (NamedPicture(file, "top_left", tuple(corner), size) if placed else NamedPicture(file, size=size),)
        for file, corner, size in zip(files, corners, sizes, strict=True)
    ]
