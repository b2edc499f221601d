"""What every reader gives: samples, the tracker's own fixations, and messages."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazemix.analysis.gaze.options import Origin, PositionUnit
from gazemix.analysis.gaze.trace import Floats, Indices
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.text import canonical, key

EYES = ("L", "R", "B")  # B is both eyes together, or an eye that the file does not name.
EYE_TYPE = pd.CategoricalDtype(EYES)
SAMPLE_COLUMNS = ("t_ms", "eye", "x", "y", "pupil")
FIXATION_COLUMNS = ("eye", "onset_ms", "offset_ms", "duration_ms", "x", "y")
LABELS = ("participant", "session", "trial")  # These tell apart what an export has joined in one file.
# What a column or variable that tells people apart is called, in lower case and without punctuation.
PARTICIPANT_NAMES = (
    "participant (participant|subject|subj|observer|respondent|user)(id|nr|no|num|number|code|name|label)?"
)
_PIECE = 2**14  # Rows that fit the processor's cache.

Size = tuple[int, int]
Columns = dict[str, NDArray]
EyeSamples = tuple[Floats, Floats, Floats | None]  # x, y, pupil


def eye_column(codes: NDArray) -> pd.Categorical:
    """Return the eyes at these positions in `EYES`."""
    return pd.Categorical.from_codes(codes, dtype=EYE_TYPE, validate=False)


def sample_table(
    t_ms: Floats, eyes: Mapping[str, EyeSamples], labels: Mapping[str, Any] | None = None, codes: bool = True
) -> pd.DataFrame:
    """Return a row per sample and eye. A pupil of 0 is lost, and with `codes` so is gaze at (0, 0) or (-1, -1)."""
    values = np.empty((4, len(t_ms), len(eyes)))
    for start in range(0, len(t_ms), _PIECE):
        rows = slice(start, start + _PIECE)
        for place, (x, y, pupil) in enumerate(eyes.values()):
            own = values[:, rows, place]
            x, y, pupil = x[rows], y[rows], np.full(1, np.nan) if pupil is None else pupil[rows]
            own[0], own[1], own[2], own[3] = t_ms[rows], x, y, pupil
            lost = np.isnan(x + y) | (codes & (x == y) & ((x == 0) | (x == -1)))
            own[1:3, np.flatnonzero(lost)] = np.nan
            own[3, np.flatnonzero((pupil <= 0) | (pupil == np.inf))] = np.nan
    t_ms, x, y, pupil = values.reshape(4, -1)
    which = np.tile(np.array([EYES.index(eye) for eye in eyes], np.int8), values.shape[1])
    columns = dict(zip(SAMPLE_COLUMNS, (t_ms, eye_column(which), x, y, pupil), strict=True))
    more = {name: pd.Categorical(column).repeat(len(eyes)) for name, column in (labels or {}).items()}
    return pd.DataFrame(columns | more, copy=False)


def fixation_table(
    eye: Any = (), onset_ms: Any = (), offset_ms: Any = (), duration_ms: Any = (), x: Any = (), y: Any = ()
) -> pd.DataFrame:
    """Return the tracker's fixations. `eye` may be one letter for all."""
    numbers = [np.asarray(column, float) for column in (onset_ms, offset_ms, duration_ms, x, y)]
    eyes = pd.Categorical([eye] if isinstance(eye, str) else eye, dtype=EYE_TYPE)
    columns = (eyes.repeat(len(numbers[0])) if isinstance(eye, str) else eyes, *numbers)
    return pd.DataFrame(dict(zip(FIXATION_COLUMNS, columns, strict=True)))


def message_table(t_ms: Any = (), text: Sequence[str] | NDArray = ()) -> pd.DataFrame:
    return pd.DataFrame({"t_ms": np.asarray(t_ms, float), "text": pd.array(text, "str")})


# Copying an empty table takes a twentieth of the time of building one, which counts for short trials.
no_samples, no_fixations, no_messages = (
    partial(table.copy, deep=False)
    for table in (sample_table(np.empty(0), {}), fixation_table(), message_table())
)


@dataclass(frozen=True)
class NamedPicture:
    """A picture that a file says was on the screen. What the file leaves open is None."""

    file: str
    anchor: Literal["top_left", "center", "fill", "fit"] | None = None
    at: tuple[float, float] | None = None  # Where the anchor stood, in screen pixels.
    size: tuple[float, float] | None = None
    t_ms: float | None = None


@dataclass(frozen=True)
class RecordedTrial:
    """A trial as a file describes it. `labels` picks its rows, and `problem` says why it is of no use."""

    name: str
    onset_ms: float
    offset_ms: float
    labels: Mapping[str, str] = field(default_factory=dict)
    shown: tuple[NamedPicture, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    areas: tuple[tuple[str, Floats], ...] = ()  # Names and polygons, in screen pixels.
    problem: str = ""


@dataclass(frozen=True)
class Coordinates:
    """What a recording's positions are measured in. None stands for what the file does not say.

    `doubt` says why they are not yet pixels from the screen's top left, and which option would make them so.
    """

    unit: PositionUnit | None = "px"
    origin: Origin | None = "top-left"
    doubt: str = ""


@dataclass(frozen=True, repr=False)
class Recording:
    """A tracker's file. Positions are screen pixels from the top left, and times are on the file's own clock.

    Attributes
    ----------
    samples
        `t_ms, eye, x, y, pupil`: a row per eye (L, R, or B for both), with NaN where gaze was lost.
    fixations
        The tracker's own, each eye's: `eye, onset_ms, offset_ms, duration_ms, x, y`.
    messages
        `t_ms, text`, in the order in which they were written.
    inputs
        `t_ms, text`: each change of the tracker's trigger port.
    states
        `t_ms, text, name`: each change in an export's other columns, such as the name of what is on show.
    blocks
        When each stretch of an EyeLink recording started and ended. An end that is missing is NaN.
    trials
        The trials that an export's columns mark.
    screen_px
        The screen's width and height, if known.
    coordinates
        The unit and origin of the positions, where they could not be turned into screen pixels.
    notes
        What a user should know about this file.

    Where an export joins several participants, sessions or trials, each table has those columns too.
    """

    path: Path
    format: str
    samples: pd.DataFrame = field(default_factory=no_samples)
    fixations: pd.DataFrame = field(default_factory=no_fixations)
    messages: pd.DataFrame = field(default_factory=no_messages)
    inputs: pd.DataFrame = field(default_factory=no_messages)
    blocks: tuple[tuple[float, float], ...] = ()
    trials: tuple[RecordedTrial, ...] = ()
    states: pd.DataFrame = field(default_factory=no_messages)
    screen_px: Size | None = None
    coordinates: Coordinates = field(default_factory=Coordinates)
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Recording {self.path.name}. {self.summary()}>"

    @property
    def fractions(self) -> bool:
        """Whether positions run from 0 to 1 across a screen whose size was not given."""
        return self.coordinates.unit == "fraction"

    def require_pixels(self) -> None:
        """Refuse positions that are not pixels from the screen's top left."""
        if self.coordinates.doubt:
            raise GazemixError(f"{self.path}: {self.coordinates.doubt}")

    @property
    def has_gaze(self) -> bool:
        """Whether any sample gives a position on the screen."""
        return bool(self.samples["x"].notna().any())

    @property
    def span_ms(self) -> tuple[float, float]:
        """The times of the first and the last sample or fixation."""
        times = [self.samples["t_ms"], self.fixations["onset_ms"], self.fixations["offset_ms"]]
        ends = pd.Series([end for each in times for end in (each.min(), each.max())])
        return float(ends.min()), float(ends.max())

    def summary(self) -> str:
        """Say in a sentence or two what the file holds."""
        counts = self.samples["eye"].value_counts(sort=False)
        names = dict(zip(EYES, (" of the left eye", " of the right eye", ""), strict=True))
        samples = " and ".join(f"{n:,} samples{names[eye]}" for eye, n in counts.items() if n) or "no samples"
        gone = self.samples["x"].isna()
        lost = f" ({gone.sum():,} lost, or {gone.mean():.1%})" if self.has_gaze else ""
        trials = f", {len(self.trials):,} trials" if len(self.trials) > 1 else ""
        empty = "" if self.has_gaze or len(self.fixations) else " It holds no screen gaze."
        return (
            f"{self.format}: {samples}{lost}, {len(self.fixations):,} of the tracker's fixations, "
            f"{len(self.messages):,} message{'s' * (len(self.messages) != 1)}{trials}.{empty}"
        )


def names_participant(name: str) -> bool:
    """Tell if a column or a variable of this name says whose the data are."""
    return bool(re.fullmatch(PARTICIPANT_NAMES.replace(" ", "|"), key(name).replace("_", "")))


def recording_name(path: Path) -> str:
    """Return a file's name without its ending, or its two endings if it is gzipped."""
    return canonical((path.with_suffix("") if path.suffix.lower() == ".gz" else path).stem)


def session_name(path: Path) -> str:
    """Return the name that the files of one session share, such as its samples and its events, or its two eyes."""
    name = re.sub(r"^(gaze_positions|fixations)_on_surface_", "", recording_name(path))
    return re.sub(r"(?i)_(all_gaze|fixations|recording-\w+_physio)$|[ _](samples|events)$", "", name)


def rows_by(table: pd.DataFrame, labels: list[str]) -> dict[tuple[str, ...], Indices | slice]:
    """Return the positions of the rows that share their values in the columns `labels`, in the file's order."""
    if not labels:
        return {(): slice(None)}
    if table.empty:
        return {}
    if all(isinstance(table[name].dtype, pd.CategoricalDtype) for name in labels):
        # Where each group's rows stand together, as in a long recording, slices spare a copy of them all.
        codes = [table[name].array.codes for name in labels]
        firsts = np.flatnonzero(
            np.append(True, np.logical_or.reduce([each[1:] != each[:-1] for each in codes]))
        )
        names = list(table[labels].iloc[firsts].itertuples(index=False, name=None))
        if len(set(names)) == len(names):
            return dict(zip(names, map(slice, firsts, [*firsts[1:], len(table)]), strict=True))
    groups = table.groupby(labels, observed=True, sort=False).indices
    ordered = sorted(groups.items(), key=lambda group: group[1][0])
    return {names if len(labels) > 1 else (names,): rows for names, rows in ordered}


def as_columns(table: pd.DataFrame) -> Columns:
    """Return samples or fixations as arrays, with eyes as codes. For one trial, pandas is a hundred times slower."""
    return {
        name: column.array.codes if name == "eye" else column.to_numpy()
        for name, column in table.items()
        if name not in LABELS
    }


def as_table(columns: Columns) -> pd.DataFrame:
    return pd.DataFrame(columns | {"eye": eye_column(columns["eye"])}, copy=False)


def take(columns: Mapping[str, NDArray], rows: NDArray | slice) -> Columns:
    return {name: values[rows] for name, values in columns.items()}


def joined(parts: Sequence[Mapping[str, NDArray]]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
