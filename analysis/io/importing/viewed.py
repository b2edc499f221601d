"""The trials of a recording made with other software, each with its participant, picture, place and time."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from gazemix.analysis.gaze.options import Hints
from gazemix.analysis.gaze.recording import RecordedTrial, Recording, Size, names_participant, session_name
from gazemix.analysis.io.importing.exposure import exposure, require_one_reading
from gazemix.analysis.io.importing.messages import PICTURE_FILE
from gazemix.analysis.io.importing.placing import (
    Box,
    Catalogue,
    choose_pictures,
    place,
    require_variable,
    variable,
)
from gazemix.analysis.io.importing.trials import Found
from gazemix.protocols.changes import listed
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.text import canonical, key

_CONDITION_VARIABLES = ("condition", "task", "question", "trial_type")
_PRACTICE = re.compile(r"prac(tice|tise)?(_.*|\d+|trials?)?|training|warm_?up")
_PRACTICE_FLAG = re.compile(
    r"(is_?)?(prac(tice|tise)?|training|warm_?up)(_?(trial|block|phase|flag|status))?"
)
_TRUE = ("true", "1", "yes", "y")


@dataclass(frozen=True)
class Viewed:
    """A trial, narrowed to its exposure. If `trial.problem` is empty it has a picture and a box."""

    participant: str
    trial: RecordedTrial
    picture: str = ""
    box: Box = (0, 0, 1, 1)
    placed_by_file: bool = False
    marks: str = ""  # What showed when the picture came and went.


def viewed_trials(
    recording: Recording, found: Sequence[Found], catalogue: Catalogue, screen: Size | None, hints: Hints
) -> list[Viewed]:
    """Work out a recording's trials. With no `screen`, a picture that the file does not place fills it."""
    if not recording.fractions:
        recording.require_pixels()
    trials = [each.trial for each in found]
    require_times(recording, hints)
    for option, name in _named_variables(hints) if trials else ():
        require_variable(trials, name, option, recording.path)
    viewed, exposures = [], []
    choices = choose_pictures(trials, catalogue, hints.picture)
    people, unwanted = _participants(recording, trials, hints), _unwanted(trials, hints)
    catalogue.require_distinct(
        (choice.text for choice, why in zip(choices, unwanted, strict=True) if not why), recording.path
    )
    for each, choice, who, why in zip(found, choices, people, unwanted, strict=True):
        timed = exposure(each, choice.shown.t_ms, hints)
        trial = replace(timed.trial, problem=why or timed.trial.problem or choice.problem)
        exposures.append(replace(timed, trial=trial))
        if choice.picture is None:
            viewed.append(Viewed(who, trial))
            continue
        box = place(choice, catalogue, screen or catalogue.size(choice.picture), hints.layout)
        placed = bool(hints.layout or choice.shown.anchor not in (None, "fit"))
        viewed.append(Viewed(who, trial, choice.picture, box, placed, timed.marks))
    require_one_reading(exposures, recording.path)
    return viewed


def require_times(recording: Recording, hints: Hints) -> None:
    """Refuse to cut a window out of fixations that have no start times."""
    if hints.exposure_s and recording.fixations["onset_ms"].isna().any():
        raise GazemixError(f"{recording.path}: its fixations have no start times, so leave out --exposure-s.")


def describe_window(seconds: Iterable[float], marks: Iterable[str]) -> str:
    """Say how long the pictures were up, and what showed that."""
    if not (known := [each for each in seconds if each == each]):
        return "The fixations have no start times, so all of each trial's are taken, in their order."
    span = " to ".join(dict.fromkeys(f"{end:.1f}" for end in (min(known), max(known))))
    how = listed(dict.fromkeys(f"from {mark}" for mark in marks), 3)
    return f"Exposures last {span} s, {how}. See --start and --end."


def condition_of(trial: RecordedTrial, hints: Hints) -> str:
    """Return a trial's condition, or nothing if it has none."""
    if not hints.condition:
        return variable(trial, *_CONDITION_VARIABLES) or ""
    return ", ".join(filter(None, (variable(trial, name) for name in hints.condition.split(","))))


def why_not(viewed: Iterable[Viewed]) -> str:
    """Sum up why trials are of no use."""
    reasons = Counter(each.trial.problem for each in viewed if each.trial.problem)
    listed = "; ".join(f"{reason} ({count})" for reason, count in reasons.most_common(4))
    return listed + "; ..." * (len(reasons) > 4)


def own_name(recording: Recording) -> str:
    """Return whose a recording is, going by its name or the one participant that it lists."""
    if recording.format == "BIDS":
        return recording.path.name.split("_")[0].removeprefix("sub-")
    for table in (recording.samples, recording.fixations):
        if "participant" in table and table["participant"].nunique() == 1:
            return table["participant"].iloc[0] or session_name(recording.path)
    return session_name(recording.path)


def _named_variables(hints: Hints) -> list[tuple[str, str]]:
    named = [("--picture", hints.picture), ("--group", hints.group)]
    named += [("--participant", hints.participant)] * (hints.participant not in ("file", "folder"))
    named += [("--condition", name) for name in (hints.condition or "").split(",")]
    named += [("--leave-out", rule.partition("=")[0]) for rule in hints.leave_out]
    return [(option, name.strip()) for option, name in named if name]


def _participants(recording: Recording, trials: list[RecordedTrial], hints: Hints) -> list[str]:
    """Name each trial's participant. A file of one recording that names two is refused."""
    names = {"file": session_name(recording.path), "folder": canonical(recording.path.absolute().parent.name)}
    if hints.participant in names:
        return [names[hints.participant]] * len(trials)
    own = own_name(recording)
    if hints.participant:
        told = [variable(trial, hints.participant) for trial in trials]
        # A trial that was broken off may lack its variables. It is the previous trial's participant's.
        last = next(filter(None, told), own)
        return [(last := name or last) for name in told]
    if any("participant" in trial.labels for trial in trials):
        return [trial.labels["participant"] or own for trial in trials]
    telling = list(
        filter(names_participant, dict.fromkeys(name for trial in trials for name in trial.variables))
    )
    telling.sort(key=lambda name: (not key(name).startswith(("participant", "subj")), key(name)))
    for name in (*telling, "Session_Name_"):
        if len(ids := sorted({value for trial in trials if (value := variable(trial, name))})) > 1:
            raise GazemixError(
                f"{recording.path}: it holds several sessions: {name} is {' and '.join(ids[:3])}. If they are "
                f"different people, give --participant {name}. If not, give --participant file."
            )
    return [next(filter(None, (variable(trial, *telling) for trial in trials)), own)] * len(trials)


def _unwanted(trials: list[RecordedTrial], hints: Hints) -> list[str]:
    """Say of each trial if its variables mark it as practice, as recycled, or as one to leave out."""
    recycled = [any("recycled" in key(n) and key(v) in _TRUE for n, v in t.variables.items()) for t in trials]
    reasons = []
    for trial, again in zip(trials, recycled, strict=True):
        found = [f"--leave-out {rule}" for rule in hints.leave_out if _holds(rule, trial)]
        if not hints.keep_practice:
            found += [f"practice ({n} is {v})" for n, v in trial.variables.items() if _is_practice(n, v)]
            found += ["recycled"] * (again and not all(recycled))  # Some experiments loop by recycling.
        reasons.append(next(iter(found), ""))
    return reasons


def _holds(rule: str, trial: RecordedTrial) -> bool:
    name, _, value = rule.partition("=")
    return (variable(trial, name) or "").casefold() == value.strip().casefold()


def _is_practice(name: str, value: str) -> bool:
    if key(value) in _TRUE:
        return bool(_PRACTICE_FLAG.fullmatch(key(name)))
    return bool(
        _PRACTICE.fullmatch(key(value)) and not PICTURE_FILE.search(value) and "group" not in key(name)
    )
