"""Turn another program's recording into the gaze files and trials of a study's sessions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gazemix.analysis.gaze.options import Hints, Reading
from gazemix.analysis.gaze.recording import (
    EYES,
    LABELS,
    Columns,
    Recording,
    Size,
    as_columns,
    as_table,
    joined,
    rows_by,
    take,
)
from gazemix.analysis.io.importing.checks import with_checks
from gazemix.analysis.io.importing.placing import Catalogue, variable
from gazemix.analysis.io.importing.preview import preview_trial
from gazemix.analysis.io.importing.trial_table import Areas, TrialTable
from gazemix.analysis.io.importing.trials import find_trials
from gazemix.analysis.io.importing.viewed import Viewed, condition_of, require_times, viewed_trials, why_not
from gazemix.analysis.io.output import write_csv
from gazemix.analysis.io.recordings import read_recording, write_samples
from gazemix.analysis.io.sessions import events_file
from gazemix.analysis.plot.style import Image
from gazemix.protocols import quality
from gazemix.protocols.changes import file_hash
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.geometry import Placement, Screen, inside
from gazemix.protocols.limits import MAX_SIDE_PX
from gazemix.protocols.records import ViewingTrial
from gazemix.protocols.roster import participant_id
from gazemix.protocols.samples import SAMPLE, Samples
from gazemix.protocols.study.gaze import Area

_PREVIEWS = 3
_PAUSE_MS = 1000  # Between trials whose clocks each start again.
_LEAST_ON_PICTURE = 0.6


@dataclass(frozen=True)
class Intake:
    """All that is known of the recordings before they are read."""

    screen: Screen
    pictures: Mapping[str, Path]
    hints: Hints
    reading: Reading
    table: TrialTable | None = None
    areas: Areas = field(default_factory=dict)
    timed: bool = True  # False once a recording turns out to give only the order of its fixations.


@dataclass(frozen=True)
class TakenIn:
    """One participant's trials in one recording, numbered from 1. Their samples are in `gaze_file`."""

    participant: str
    group: str
    file: Path
    sha256: str
    format: str
    gaze_file: str
    trials: list[ViewingTrial]
    left_out: list[tuple[int, str, str]]  # Each such trial's number, picture and reason.
    notes: list[str]
    timing: list[str]  # What marked the exposures.
    previews: list[Image]


def take_in(files: Sequence[Path], intake: Intake, out: Path) -> list[TakenIn]:
    """Read the files of one recording, and write each of its participants' gaze in `out`."""
    recording = read_session_files(files, intake.reading, intake.screen.size)
    _require_usable(recording, intake.screen)
    if untimed := not recording.has_gaze and recording.fixations["onset_ms"].isna().any():
        require_times(recording, intake.hints)
        recording = _end_to_end(recording)
    catalogue, hints, notes = Catalogue(intake.pictures), intake.hints, list(recording.notes)
    found = find_trials(recording, hints, notes)
    if intake.table:
        found, hints = intake.table.complete(recording, found, catalogue), intake.table.adjust(hints)
    viewed = viewed_trials(recording, found, catalogue, intake.screen.size, hints)
    if all(each.trial.problem for each in viewed):
        cure = "See --picture, --table, --start and --keep-practice."
        problem = f"{recording.path}: no trial can be used: {why_not(viewed) or 'none is marked'}."
        raise GazemixError(" ".join([problem, *notes, cure]))
    if not all(each.placed_by_file or each.trial.problem for each in viewed):
        notes.append("It does not say where the pictures stood, so they are centred. See --layout.")
    by_person: dict[str, list[Viewed]] = {}
    for each in viewed:
        by_person.setdefault(each.participant, []).append(each)
    gaze = _Gaze(recording, list(viewed[0].trial.labels))
    digest = file_hash(recording.path)
    return [
        _part(
            gaze, digest, own, replace(intake, hints=hints, timed=not untimed), notes, out / f"{number}.csv"
        )
        for number, own in enumerate(by_person.values())
    ]


def read_session_files(files: Sequence[Path], reading: Reading, screen: Size) -> Recording:
    """Join the eyes of a BIDS recording. Of other twins, take one's samples, and if need be another's fixations."""
    recording = read_recording(files[0], reading, screen)
    for file in files[1:]:
        if recording.format != "BIDS" and recording.has_gaze and len(recording.fixations):
            break
        other = read_recording(file, reading, screen)
        if recording.format == "BIDS":
            recording = replace(
                recording,
                samples=pd.concat([recording.samples, other.samples]).sort_values("t_ms", kind="stable"),
                fixations=pd.concat([recording.fixations, other.fixations]),
            )
            continue
        events, recording = (other, recording) if recording.has_gaze else (recording, other)
        if recording.fixations.empty and set(LABELS) & set(events.fixations) == set(LABELS) & set(
            recording.samples
        ):
            recording = replace(recording, fixations=events.fixations)
    return recording


def _end_to_end(recording: Recording) -> Recording:
    """Give fixations that have no start times a clock on which each follows the last at once."""
    fixations, labels = recording.fixations, [name for name in LABELS if name in recording.fixations]
    if fixations["duration_ms"].isna().any() or not recording.trials:
        raise GazemixError(
            f"{recording.path}: its fixations have no times. Export them with their starts or their durations, or "
            "give the file to `gazemix fit`."
        )
    ends = fixations.groupby([*labels, "eye"], observed=True)["duration_ms"].cumsum()
    fixations = fixations.assign(onset_ms=ends - fixations["duration_ms"], offset_ms=ends - 0.001)
    lengths = {names: ends.to_numpy()[rows].max() for names, rows in rows_by(fixations, labels).items()}
    trials = (
        replace(t, onset_ms=0, offset_ms=lengths.get(tuple(t.labels.values()), 0) + 1)
        for t in recording.trials
    )
    return replace(recording, fixations=fixations, trials=tuple(trials))


def _require_usable(recording: Recording, screen: Screen) -> None:
    path = recording.path
    if (own := recording.screen_px) and own != screen.size:
        raise GazemixError(
            f"{path}: it was recorded on a screen of {own[0]} x {own[1]} pixels, but the study's has "
            f"{screen.width_px} x {screen.height_px}. Correct [screen] in study.toml, or start another study. "
            f"If the file is wrong, give --screen {screen.width_px} {screen.height_px}."
        )
    if not recording.has_gaze and recording.fixations["x"].isna().all():
        raise GazemixError(" ".join([f"{path}: it holds no gaze on the screen.", *recording.notes]))
    recording.require_pixels()
    back = np.flatnonzero(np.diff(recording.samples["t_ms"]) < -_PAUSE_MS)
    for labels in (recording.samples[name].array.codes for name in LABELS if name in recording.samples):
        back = back[labels[back] == labels[back + 1]]
    if back.size and not recording.trials:
        raise GazemixError(
            f"{path}: the clock starts again after {recording.samples['t_ms'].iloc[back[0]]:.0f} ms, as where "
            "sessions were joined. Give each session as a file of its own, or add a column 'trial'."
        )


class _Gaze:
    """A recording's samples and fixations, by the labels that tell its stretches apart."""

    def __init__(self, recording: Recording, labels: list[str]) -> None:
        self.recording, self.has_samples = recording, recording.has_gaze
        self._tables = [
            (as_columns(table), rows_by(table, labels)) for table in (recording.samples, recording.fixations)
        ]

    def on_one_clock(self, viewed: list[Viewed]) -> tuple[Columns, Columns, list[Viewed]]:
        """Lay the stretches that hold these trials end to end, wherever one's clock starts again."""
        samples, fixations, shifts, end_ms = [], [], {}, -np.inf
        for labels in dict.fromkeys(tuple(each.trial.labels.values()) for each in viewed):
            own, events = (take(columns, groups.get(labels, slice(0))) for columns, groups in self._tables)
            times = np.concatenate([own["t_ms"], events["onset_ms"], events["offset_ms"]])
            first_ms, last_ms = (np.nanmin(times), np.nanmax(times)) if len(times) else (0, 0)
            shift = shifts[labels] = (
                0 if first_ms > end_ms else np.ceil(end_ms + _PAUSE_MS - min(first_ms, 0))
            )
            end_ms = last_ms + shift
            samples.append(own | {"t_ms": own["t_ms"] + shift} if shift else own)
            fixations.append(events | {name: events[name] + shift for name in ("onset_ms", "offset_ms")})
        moved = []
        for each in viewed:
            trial, shift = each.trial, shifts[tuple(each.trial.labels.values())]
            trial = replace(trial, onset_ms=trial.onset_ms + shift, offset_ms=trial.offset_ms + shift)
            moved.append(replace(each, trial=trial))
        return joined(samples), joined(fixations), moved


def _part(
    gaze: _Gaze, digest: str, viewed: list[Viewed], intake: Intake, notes: list[str], file: Path
) -> TakenIn:
    recording = gaze.recording
    try:
        participant = participant_id(viewed[0].participant)
    except GazemixError as error:
        raise GazemixError(f"{recording.path}: {error} Rename the file, or see --participant.") from None
    samples, fixations, viewed = gaze.on_one_clock(viewed)
    samples = samples if gaze.has_samples else take(samples, slice(0))
    for axis in "xy":
        samples[axis].round(3, out=samples[axis])
    write_samples(as_table(samples), file)
    if len(fixations["x"]):
        write_csv(as_table(fixations), events_file(file))
    numbered = list(enumerate(viewed, 1))
    trials = [
        _record(number, each, intake, recording.path) for number, each in numbered if not each.trial.problem
    ]
    trials = list(with_checks(trials, recording.messages))
    points = samples if gaze.has_samples else fixations | {"t_ms": fixations["onset_ms"]}
    seen = []
    for i, own in enumerate(_during(points, trials)):
        seen.append(np.stack([own["x"], own["y"]])[:, np.isfinite(own["x"])])
        if gaze.has_samples:
            loss = quality.loss(own, trials[i].onset_ms, trials[i].offset_ms)
            trials[i] = trials[i].model_copy(update={"loss": round(loss, 4)})
    on = [inside(*t.placement.to_image(*xy), t.placement.size) for t, xy in zip(trials, seen, strict=True)]
    if any(map(len, on)) and (share := np.concatenate(on).mean()) < _LEAST_ON_PICTURE:
        notes = [
            *notes,
            f"Only {share:.0%} of {participant}'s gaze falls on the pictures. Check the preview.",
        ]
    groups = (variable(each.trial, intake.hints.group or "group") for each in viewed)
    return TakenIn(
        participant,
        next(filter(None, groups), "imported"),
        recording.path,
        digest,
        recording.format,
        file.name,
        trials,
        [(number, each.picture, each.trial.problem) for number, each in numbered if each.trial.problem],
        notes,
        list(dict.fromkeys(each.marks for each in viewed if not each.trial.problem)),
        [
            preview_trial(trials[i], seen[i], intake.pictures[trials[i].picture], intake.screen.size)
            for i in np.unique(np.linspace(0, len(trials) - 1, min(_PREVIEWS, len(trials))).astype(int))
        ],
    )


def _during(points: Columns, trials: list[ViewingTrial]) -> Iterator[Samples]:
    """Yield the gaze of each trial."""
    order = np.argsort(points["t_ms"], kind="stable")
    for trial in trials:
        first, stop = np.searchsorted(points["t_ms"], [trial.onset_ms, trial.offset_ms], sorter=order)
        own = take(points, order[first:stop])
        yield np.rec.fromarrays(
            [own["t_ms"], np.array(EYES)[own["eye"]], own["x"], own["y"], own["x"] * np.nan], SAMPLE
        )


def _record(number: int, viewed: Viewed, intake: Intake, path: Path) -> ViewingTrial:
    trial = viewed.trial
    if not all(abs(side) <= MAX_SIDE_PX for side in viewed.box) or min(viewed.box[2:]) < 1:
        raise GazemixError(
            f"{path}, trial {number}: no screen holds a picture at {viewed.box}. Give --layout."
        )
    left, top, width, height = (int(np.floor(side + 0.5)) for side in viewed.box)
    areas = [*trial.areas, *intake.areas.get(viewed.picture, ())]
    return ViewingTrial(
        trial=number,
        phase="main",
        picture=viewed.picture,
        question=condition_of(trial, intake.hints) or None,
        placement=Placement(
            left_px=left, top_px=top, width_px=width, height_px=height, ppd=intake.screen.ppd
        ),
        gaze_file="",
        onset_ms=trial.onset_ms,
        offset_ms=trial.offset_ms,
        duration_s=(trial.offset_ms - trial.onset_ms) / 1000,
        timed=intake.timed,
        variables=dict(trial.variables),
        areas=tuple(
            Area(name=name, polygon=(corners - (left, top)).round(2).tolist()) for name, corners in areas
        ),
    )
