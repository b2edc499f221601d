"""Fixations as MNE events on the EEG's clock, for fixation-related potentials (Baccino & Manunta 2005)."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gazemix.analysis.gaze.detection import find_fixations
from gazemix.analysis.gaze.options import Reading, require_positive
from gazemix.analysis.gaze.recording import Recording
from gazemix.analysis.io.export.clocks import ClockFit, Triggers, fit_clocks
from gazemix.analysis.io.files import as_utf8, read_bytes
from gazemix.analysis.io.importing.trials import matches
from gazemix.analysis.io.recordings import read_recording
from gazemix.analysis.io.sessions import session_gaze
from gazemix.analysis.io.tables import parse_table
from gazemix.protocols.errors import GazemixError, public
from gazemix.protocols.log import read_session
from gazemix.protocols.records import ViewingTrial
from gazemix.protocols.study.gaze import Detection
from gazemix.protocols.study.loading import load_study
from gazemix.protocols.study.model import STUDY_FILE

FIXATION_CODE = 1000  # No port of eight bits can send it.
_TRIGGER = re.compile(
    r"(?i)(?:!CMD \d+ )?(?:write_ioport \S+|(?:trigger|ttl|sync|marker|mykeyword)[\s:=_]*)\s*\d+"
)


@dataclass(frozen=True)
class EegEvents:
    """Fixation onsets on the EEG's clock.

    Attributes
    ----------
    events
        MNE's rows of `sample, 0, 1000`, one for each fixation, in order of time.
    metadata
        A row for each event, with the fixation's duration, position and incoming saccade.
    clocks
        The fit of each recording's clock, with its `drift_ppm` and `error_ms`.
    """

    events: NDArray[np.int64]
    metadata: pd.DataFrame
    clocks: tuple[ClockFit, ...]


@public
def eeg_events(
    gaze: Recording | Path | str,
    triggers: ArrayLike | Path | str,
    sfreq: float,
    *,
    ppd: float | None = None,
    message: str | None = None,
) -> EegEvents:
    """Put fixations on the EEG's clock, with offset and drift fitted to the triggers that both recorded.

    Parameters
    ----------
    gaze
        A recording, or a session's `viewing.jsonl`, whose triggers are its pictures' onsets.
    triggers
        The EEG's events as `mne.find_events` gives them, or a file of them.
    sfreq
        The EEG's samples per second.
    ppd
        For a recording: pixels per degree.
    message
        For a recording: the messages that mark triggers, in which * stands for anything. A number at the end
        is the code. By default the tracker's input port, or else messages such as `trigger 12`.
    """
    require_positive("sfreq", sfreq)
    theirs = _eeg_triggers(triggers, sfreq)
    if not isinstance(gaze, Recording) and Path(gaze).suffix == ".jsonl":
        source, runs = Path(gaze), _session_runs(Path(gaze))
    elif ppd is None:
        raise GazemixError("A recording needs its pixels per degree. Give --ppd.")
    else:
        recording = gaze if isinstance(gaze, Recording) else read_recording(gaze, Reading())
        source, runs = (
            recording.path,
            [(find_fixations(recording, ppd, Detection()), _marks(recording, message))],
        )
    tables, clocks = [], []
    for fixations, ours in runs:
        clocks.append(_best_fit(ours, theirs, source))
        samples = np.rint(clocks[-1].convert(fixations["onset_ms"].to_numpy()) * sfreq / 1000).astype(
            np.int64
        )
        tables.append(fixations.assign(sample=samples)[samples >= 0])
    table = pd.concat(tables).sort_values("sample").drop_duplicates("sample", ignore_index=True)
    events = np.column_stack(
        [table["sample"], np.zeros(len(table), np.int64), np.full(len(table), FIXATION_CODE)]
    )
    return EegEvents(events, table[["sample", *table.columns[:-1]]], tuple(clocks))


def _best_fit(choices: list[Triggers], theirs: Triggers, source: Path) -> ClockFit:
    """Return the fit of the first kind of trigger that lines up."""
    errors = []
    for ours in choices:
        try:
            return fit_clocks(ours, theirs)
        except GazemixError as error:
            errors.append(error)
    raise GazemixError(f"{source}: {errors[0]}")


def _marks(recording: Recording, pattern: str | None) -> list[Triggers]:
    """Return the port's changes and the triggers among the messages, or only the messages that `pattern` picks."""
    texts = recording.messages["text"].tolist()
    picked = [matches(text, pattern) if pattern else bool(_TRIGGER.fullmatch(text)) for text in texts]
    said = _coded(recording.messages[np.array(picked, bool)])
    port = _coded(recording.inputs)
    rises = (port.codes != 0) & (np.diff(port.codes, prepend=0) != 0)
    if not pattern and not rises.any() and not any(picked):
        raise GazemixError(f"{recording.path}: no triggers were found. Name their messages with --message.")
    return [said] if pattern or not rises.any() else [Triggers(port.t_ms[rises], port.codes[rises]), said]


def _coded(messages: pd.DataFrame) -> Triggers:
    ordered = messages.sort_values("t_ms", kind="stable")
    codes = [int(code[0]) if (code := re.search(r"\d{1,9}$", text)) else 0 for text in ordered["text"]]
    return Triggers(ordered["t_ms"].to_numpy(), np.array(codes, np.intp))


def _session_runs(log: Path) -> list[tuple[pd.DataFrame, list[Triggers]]]:
    """Return each run's kept fixations, on its own clock, with its pictures' onsets."""
    session = read_session(log)
    folder = next((each for each in log.resolve().parents if (each / STUDY_FILE).exists()), log.parent)
    trials = pd.DataFrame(
        [(each.trial, each.gaze_file, each.onset_ms) for each in session.select(ViewingTrial)],
        columns=["trial", "run", "zero_ms"],
    )
    fixations = session_gaze(session, load_study(folder)).fixations.rename(columns={"picture": "image"})
    # A fixation that the picture's onset cut has no onset of its own.
    fixations = fixations[~(fixations["cut"] & (fixations["onset_ms"] == 0))].merge(trials)
    if fixations.empty:
        raise GazemixError(f"{log}: no fixation was kept. See the exclusions of `gazemix analyze`.")
    fixations = fixations.assign(
        since_picture_ms=fixations["onset_ms"], onset_ms=fixations["onset_ms"] + fixations["zero_ms"]
    )
    runs = []
    for run, own in fixations.groupby("run"):
        onsets = np.sort(trials.loc[trials["run"] == run, "zero_ms"])
        runs.append(
            (own.drop(columns=["run", "zero_ms"]), [Triggers(onsets, np.zeros(len(onsets), np.intp))])
        )
    return runs


def _eeg_triggers(source: ArrayLike | Path | str, sfreq: float) -> Triggers:
    rows = _read_events(Path(source)) if isinstance(source, Path | str) else np.asarray(source)
    if rows.ndim != 2 or rows.shape[1] != 3 or rows.dtype.kind not in "iuf" or not np.isfinite(rows).all():
        raise GazemixError("triggers: rows of sample, 0 and code are needed, as from mne.find_events.")
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    rows = rows[rows[:, 2] != 0]
    return Triggers(rows[:, 0] * 1000 / sfreq, rows[:, 2].astype(np.intp))


def _read_events(path: Path) -> NDArray:
    """Read MNE's text file of events, which has no header, or a table of `sample` and `value`."""
    if path.suffix == ".fif":
        raise GazemixError(
            f"{path}: save these events as text, with mne.write_events('eeg-eve.txt', events)."
        )
    text = as_utf8(read_bytes(path), path)
    if re.fullmatch(rb"[-\d.\s]+", text):
        lines = [line.split() for line in text.splitlines() if line.strip()]
        names = (
            [b"sample", b"time", b"before", b"value"]
            if lines and len(lines[0]) == 4
            else [b"sample", b"before", b"value"]
        )
        text = b"\n".join(b"\t".join(line) for line in (names, *lines)) + b"\n"
    sheet = parse_table(text, path, expected=["sample", "value", "code"])
    samples, codes = (
        sheet.numbers(sheet.require("sample")),
        sheet.numbers(sheet.require("value", "code"), missing=True),
    )
    if (broken := samples % 1 > 0).any():
        raise sheet.error(int(broken.argmax()), "sample", "a whole number of samples is needed.")
    return np.column_stack([samples, samples * 0, np.nan_to_num(codes)])
