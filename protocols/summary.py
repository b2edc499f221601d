"""Boil a session's records down to the figures that `status` shows."""

from collections.abc import Iterable, Sequence

from gazemix.protocols.records import (
    Answer,
    BubblesTrial,
    Calibration,
    Record,
    Rig,
    Summary,
    Transfer,
    ViewingTrial,
)


def summarise(records: Sequence[Record]) -> Summary:
    """Accuracy, calibration error and loss are means over the main trials."""
    bubbles = [record for record in records if isinstance(record, BubblesTrial)]
    viewing = [record for record in records if isinstance(record, ViewingTrial)]
    views = [trial for trial in viewing if trial.phase == "main"]
    main: list[BubblesTrial | ViewingTrial] = [*views, *(trial for trial in bubbles if trial.phase == "main")]
    errors = {record.number: record.mean_error_deg for record in records if isinstance(record, Calibration)}
    return Summary(
        trials=len(bubbles) + len(viewing),
        accuracy=_mean(trial.correct for trial in main if not trial.too_fast),
        calibration_error_deg=_mean(
            errors.get(trial.calibration or 0, trial.validation_deg) for trial in views
        ),
        loss=_mean(trial.loss for trial in views),
        timing_faults=sum(bool(trial.dropped_frames or trial.late_s) for trial in bubbles)
        + sum(bool(trial.dropped_frames) for trial in viewing),
        at_limit=sum(trial.limit is not None for trial in bubbles),
        answers=sum(isinstance(record, Answer) for record in records),
        too_fast=sum(trial.too_fast for trial in main),
        repeated=sum(trial.already_seen for trial in views),
        unfetched=unfetched(records),
    )


def unfetched(records: Sequence[Record]) -> tuple[str, ...]:
    """Name the recordings that were opened on the tracker and have no whole copy yet."""
    fetched = {
        record.tracker_file for record in records if isinstance(record, Transfer) and record.problem is None
    }
    opened = (rig.tracker_file for rig in records if isinstance(rig, Rig))
    return tuple(name for name in opened if name and name not in fetched)


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(sum(known) / len(known), 4) if known else None
