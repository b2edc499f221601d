"""The records of a session's log. docs/log-format.md describes each field."""

import hashlib
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, ConfigDict, Field

from gazemix.protocols.base import FileName, Frozen, Time
from gazemix.protocols.geometry import Box, Placement
from gazemix.protocols.study.gaze import Area

FORMAT_VERSION = 2
FASTEST_DECISION_S = 0.15  # A key that is pressed sooner after the onset was on its way before it.

Task = Literal["bubbles", "viewing"]
TASKS: tuple[Task, ...] = ("bubbles", "viewing")
Source = Literal["participant", "imported", "pilot", "simulated"]
Check = Literal["calibration", "validation", "drift check", "dot"]
_EDF = AliasChoices("edf", "tracker_file")  # A log has called this field `edf` since format 1.


class Header(Frozen):
    """The first record. `settings` is the resolved study file, and `images` holds each picture's SHA-256."""

    type: Literal["header"] = "header"
    format: int = FORMAT_VERSION
    task: Task
    source: Source
    participant: str
    group: str
    started: Time
    seed: int
    planned_trials: int
    settings: dict[str, Any]
    software: dict[str, str]
    images: dict[str, str]
    order: int = 0  # Which of the group's counterbalanced orders.
    visit: int = 1
    consented: str | None = None  # When consent was given in the window.
    main_trials: int | None = None  # Where a pilot was cut short.
    seen_in_bubbles: tuple[str, ...] = ()  # Pictures that this viewer had met in the Bubbles task.
    truth: dict[str, Any] | None = None
    recordings: tuple[str, ...] = ()  # For an import, a fingerprint of this person's gaze in each file.

    def is_complete(self, summary: "Summary") -> bool:
        """Tell whether every trial is finished, and every closing question answered."""
        questions = (
            self.settings.get("pages", {}).get("questionnaire", ()) if self.source != "imported" else ()
        )
        return summary.trials >= self.planned_trials and summary.answers >= len(questions)

    @property
    def session(self) -> str:
        """The key by which the roster knows this session, wherever its log lies."""
        return hashlib.sha256(f"{self.task}/{self.participant}/{self.started}".encode()).hexdigest()[:16]


class Resumed(Frozen):
    """A further run of the session begins. The line before it may have been cut short."""

    type: Literal["resumed"] = "resumed"
    time: str


class Rig(Frozen):
    """The equipment of one run. `tracker_file` names the recording that the tracker kept itself, if it did."""

    model_config = ConfigDict(serialize_by_alias=True)

    type: Literal["rig"] = "rig"
    window_px: tuple[int, int]
    refresh_hz: float | None  # As measured. None where flips follow no steady rate.
    software: dict[str, str]
    tracker: str | None = None
    tracker_file: FileName | None = Field(default=None, validation_alias=_EDF, serialization_alias="edf")
    trigger_port: str | None = None
    warnings: tuple[str, ...] = ()


class BubblesTrial(Frozen):
    """A finished Bubbles trial. Only the `main` phase enters the staircase and the map."""

    type: Literal["trial"] = "trial"
    trial: int
    phase: Literal["unmasked", "practice", "main"]
    block: int
    pair: str
    question: str
    pictures: tuple[str, ...]  # From left to right.
    placements: tuple[Placement, ...]
    sigma_px: float
    centres: tuple[tuple[float, float], ...]  # Image pixels.
    bands: tuple[int, ...] | None = None  # Each centre's spatial-frequency band; 1 is the finest.
    visible: float  # The mask's mean.
    limit: Literal["floor", "ceiling"] | None = None  # The staircase stood at its minimum or maximum.
    category: str | None = None  # The right answer in the single-picture task.
    response: str | None  # None when the deadline passed.
    correct: bool
    rt_s: float | None
    duration_s: float | None = None  # From the flip that showed the stimulus to the one that removed it.
    dropped_frames: int = 0
    ignored: bool = False  # The staircase passed over it, as too fast. That of format 1 took every answer.
    late_s: float = 0  # How long after its due time the stimulus was sent to the screen.

    @property
    def too_fast(self) -> bool:
        return is_too_fast(self.rt_s)


class Fixing(Frozen):
    """How gaze rested on a target."""

    offset_deg: float  # From the target to the median gaze position.
    precision_rms_deg: float  # Root mean square distance between successive samples.
    precision_sd_deg: float  # Standard deviation along one axis.


class Calibration(Frozen):
    """A calibration and its validation. The errors are None where a target drew no gaze."""

    type: Literal["calibration"] = "calibration"
    number: int
    time: str
    targets: tuple[Fixing | None, ...]
    mean_error_deg: float | None
    max_error_deg: float | None
    loss: float
    passed: bool
    tracker_message: str


class Decision(Frozen):
    """What the operator chose when a check failed."""

    type: Literal["decision"] = "decision"
    trial: int
    failed: Check
    choice: Literal["recalibrate", "skip", "quit"]


class Exposure(Frozen):
    """A picture is about to be shown (`showing`), or its trial was broken off (`interrupted`)."""

    type: Literal["showing", "interrupted"]
    trial: int
    picture: str


class ViewingTrial(Frozen):
    """A finished viewing trial. Times in ms are on the clock of the samples in `gaze_file`."""

    type: Literal["trial"] = "trial"
    trial: int
    phase: Literal["practice", "main"]
    picture: str
    question: str | None  # The condition: a task, a question or a block. None is free viewing.
    placement: Placement
    block: str | None = None
    conditions: dict[str, str] = Field(default_factory=dict)
    cue: str | None = None
    cue_picture: str | None = None
    second: str | None = None  # A picture to the right of the first.
    second_placement: Placement | None = None
    target: Box | None = None  # Image pixels.
    plugin: str | None = None
    measures: dict[str, float | str] = Field(default_factory=dict)  # A plug-in's own.
    gaze_file: FileName
    dot_onset_ms: float | None = None  # None where no centre dot is known to have been shown.
    onset_ms: float
    offset_ms: float
    choices: tuple[str, ...] = ()  # The answers that could be given.
    response: str | None = None
    response_s: float | None = None  # From the picture's onset.
    click: tuple[float, float] | None = None  # Screen pixels.
    answer: str | None = None  # The right one.
    correct: bool | None = None
    scale: str | None = None  # The question that was rated. In format 1 it is `question`.
    rating: int | None = None
    first_rating: int | None = None  # One that was corrected.
    rt_s: float | None = None  # Of the rating.
    already_seen: bool = False  # An earlier showing of this picture was interrupted.
    duration_s: float | None = None
    dropped_frames: int = 0
    calibration: int | None = None  # The number of the calibration in force.
    loss: float | None = None
    dot_offset_deg: float | None = None  # From the centre dot to the gaze, as the picture was let through.
    validation_deg: float | None = None  # For an imported trial, the mean error of the validation in force.
    drift_check_deg: float | None = None  # For an imported trial, the offset at the tracker's drift check.
    timed: bool = True  # False for imported fixations that came in order, but without their start times.
    variables: dict[str, str] = Field(default_factory=dict)  # Conditions that came with an imported trial.
    areas: tuple[Area, ...] = ()  # Areas of interest that came with an imported trial.

    @property
    def pictures(self) -> tuple[str, ...]:
        return (self.picture, self.second) if self.second else (self.picture,)

    @property
    def placements(self) -> tuple[Placement, ...]:
        return (self.placement, self.second_placement) if self.second_placement else (self.placement,)

    @property
    def too_fast(self) -> bool:
        return is_too_fast(self.response_s if self.choices else self.rt_s)


class Paused(Frozen):
    """The pause key held the session up before this trial."""

    type: Literal["paused"] = "paused"
    time: str
    trial: int
    duration_s: float


class Answer(Frozen):
    """The answer to one of the closing questions."""

    type: Literal["answer"] = "answer"
    name: str
    answer: str


class Trigger(Frozen):
    """A code that was sent at a flip. `t_ms` is on the clock of the run's gaze, or without gaze on the screen's."""

    trial: int
    event: str
    code: int
    t_ms: float


class Triggers(Frozen):
    """The codes that were sent since the record before."""

    type: Literal["triggers"] = "triggers"
    sent: tuple[Trigger, ...]


class Transfer(Frozen):
    """An attempt to fetch a recording from the tracker. `problem` is None if the copy is whole."""

    model_config = ConfigDict(serialize_by_alias=True)

    type: Literal["transfer"] = "transfer"
    time: str
    tracker_file: FileName = Field(validation_alias=_EDF, serialization_alias="edf")
    problem: str | None


class Imported(Frozen):
    """The trials that follow came from another program's recording."""

    type: Literal["imported"] = "imported"
    file: str
    sha256: str
    format: str
    notes: tuple[str, ...] = ()
    left_out: tuple[tuple[int, str, str], ...] = ()  # Each such trial's number, picture and reason.


class Summary(Frozen):
    """A session so far, in the few figures that `status` shows."""

    trials: int
    accuracy: float | None
    calibration_error_deg: float | None
    loss: float | None
    timing_faults: int
    at_limit: int = 0  # Trials with the staircase at its floor or ceiling.
    answers: int = 0  # To the closing questions.
    too_fast: int = 0  # Main trials that were answered too soon for a decision.
    repeated: int = 0  # Main trials whose picture was shown again after an interruption.
    unfetched: tuple[str, ...]


Ending = Literal["completed", "stopped", "failed"]


class Ended(Frozen):
    """A run ended in an orderly way."""

    type: Literal["ended"] = "ended"
    time: str
    reason: Ending
    detail: str = ""
    summary: Summary | None = None


_Shared = Resumed | Rig | Triggers | Paused | Answer | Ended
_Viewing = ViewingTrial | Calibration | Decision | Exposure | Transfer | Imported
BubblesRecord = Annotated[BubblesTrial | _Shared, Field(discriminator="type")]
ViewingRecord = Annotated[_Viewing | _Shared, Field(discriminator="type")]
Record = BubblesTrial | _Viewing | _Shared


def is_too_fast(rt_s: float | None) -> bool:
    """Tell whether an answer came too soon to be a decision."""
    return rt_s is not None and rt_s < FASTEST_DECISION_S


def timestamp() -> str:
    """Return the local time with its zone, in ISO 8601."""
    return datetime.now().astimezone().isoformat(timespec="milliseconds")
