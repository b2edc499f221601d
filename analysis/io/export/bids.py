"""A study's sessions as a BIDS dataset (specification 1.11)."""

import json
import re
import shutil
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from itertools import count
from pathlib import Path

import pandas as pd

from gazemix.analysis.io.export.bids_files import presentation, write_json, write_tsv
from gazemix.analysis.io.export.bids_gaze import write_viewing
from gazemix.analysis.io.output import owned_files, staged
from gazemix.analysis.workers import in_processes
from gazemix.protocols.changes import file_hash, listed
from gazemix.protocols.errors import GazemixError, public
from gazemix.protocols.log import Session
from gazemix.protocols.records import BubblesTrial, ViewingTrial
from gazemix.protocols.register import Pool
from gazemix.protocols.sessions import Selection, altered_pictures, select_sessions
from gazemix.protocols.study.loading import load_study
from gazemix.protocols.study.model import Study
from gazemix.protocols.study.participants import Share, shared
from gazemix.protocols.text import key

_BUBBLES = {
    "trial": "The trial's number in the session.",
    "phase": "'unmasked', 'practice' or 'main'. Only main trials enter the staircase and the map.",
    "block": "The block's number.",
    "pair": "The pair of pictures, or the set of single pictures.",
    "category": "The right answer, where each category of a set has its own staircase and map.",
    "pictures": "The pictures' files under stimuli/, from left to right.",
    "width_px": "The width at which each picture was shown, in screen pixels.",
    "height_px": "The height at which each picture was shown, in screen pixels.",
    "sigma_px": "A bubble's standard deviation, in screen pixels.",
    "bubbles": "The number of bubbles.",
    "centres": "The bubbles' centres as a JSON list of [x, y], in pixels from the shown picture's top left.",
    "bands": "Each bubble's spatial-frequency band as a JSON list, 1 being the finest.",
    "visible": "The share of the picture that the mask revealed.",
    "response": "The picture or category that was chosen.",
    "correct": "'true' if that was the right one.",
    "too_fast": "'true' if the answer came too soon to be a decision. Such a trial is in no map.",
}
_ORIGINS = {
    "participants": "",
    "pilot": "These are pilot runs, not the study's participants. ",
    "simulated": "The participants are simulated. ",
}
_README = """# {title}

{origin}This dataset was exported by gazemix. In the task `viewing`, participants looked at pictures while their gaze
was recorded. In the task `bubbles`, they chose between two pictures, or named the category of one,
seen through a mask of Gaussian apertures.
Each table's columns are described in the JSON file of the same name. The pictures are in `stimuli/`, at their
own resolution; each trial gives the size at which they were shown.
"""


@dataclass(frozen=True)
class Export:
    """A BIDS dataset that was written.

    Attributes
    ----------
    folder
        Where it lies.
    pool
        Whose sessions it holds: `participants`, `pilot` or `simulated`.
    participants
        How many people.
    left_out
        A sentence for each session, picture, answer or variable of the study that is not in it.
    """

    folder: Path
    pool: Pool
    participants: int
    left_out: tuple[str, ...]


@public
def export_bids(
    study: Study | Path | str, out: Path | str, *, data: Pool | None = None, workers: int | None = None
) -> Export:
    """Write a study's sessions, with their pictures, as a BIDS dataset.

    Participants' answers and imported variables go in only where `[share]` in the study file names them.

    Parameters
    ----------
    study
        The study's folder, or a loaded study.
    out
        A new folder, or that of an earlier export.
    data
        `participants`, `pilot` or `simulated`. By default the first of these that has any sessions.
    workers
        How many processes. By default, one for each core.

    Returns
    -------
    Export
        The dataset's `folder`, its number of `participants`, and sentences on what was `left_out`.

    Examples
    --------
    >>> import gazemix
    >>> export = gazemix.export_bids("my-study", "my-dataset")
    >>> (export.folder / "participants.tsv").exists()
    True
    """
    study, out = load_study(study), Path(out)
    if any(out.glob("[!.]*")) and not owned_files(out, "bids"):
        raise GazemixError(f"{out}: this folder holds other files, and is left as it is. Choose a new one.")
    selection = select_sessions(
        study, data, pool_changed=True
    )  # Each session is exported with its own settings.
    sessions = [*selection.bubbles, *selection.viewing]
    altered = altered_pictures(sessions, study)
    left_out = [f"{each.participant} ({each.task}): {each.reason}" for each in selection.left_out]
    left_out += [
        f"{s.participant} ({s.header.task}): {altered[s.path]}." for s in sessions if s.path in altered
    ]
    if not (sessions := [session for session in sessions if session.path not in altered]):
        raise GazemixError("\n".join([f"{study.data}: no session can be exported.", *left_out]))
    labels, share = _labels(session.participant for session in sessions), study.settings.share
    editable = ("dataset_description.json", "README.md")
    with staged(out, "bids", editable=editable) as stage:
        stimuli, missing = _copy_pictures(study, sessions, stage / "stimuli")
        visits = any(session.header.visit > 1 for session in sessions)
        work = partial(_write_session, labels, visits, stimuli, share, stage.resolve())
        list(in_processes(work, sessions, "Exporting", workers))
        _write_participants(sessions, labels, stage)
        description = {
            "Name": study.settings.title,
            "BIDSVersion": "1.11.0",
            "DatasetType": "raw",
            "GeneratedBy": [{"Name": "gazemix", "Version": version("gazemix")}],
        }
        write_json(description, stage / "dataset_description.json")
        readme = _README.format(title=study.settings.title, origin=_ORIGINS[selection.pool])
        (stage / "README.md").write_text(readme, "utf-8")
    return Export(out, selection.pool, len(labels), (*left_out, *missing, *_private(selection, share)))


def _private(selection: Selection, share: Share) -> Iterator[str]:
    """Say what `[share]` has kept out."""
    variables = {name: "" for s in selection.viewing for t in s.select(ViewingTrial) for name in t.variables}
    if selection.withheld:
        yield f"The answers to {listed(selection.withheld)}. To export any, name it in [share] answers."
    if names := [name for name in variables if name not in shared(variables, share.variables)]:
        yield f"The imported variables {listed(names, 20)}. To export any, name it in [share] variables."


def _labels(names: Iterable[str], others: str = "") -> dict[str, str]:
    """Spell each name in ASCII letters, digits and `others`, distinct even where case is ignored."""
    plain = {name: re.sub(f"[^A-Za-z0-9{others}]", "", unicodedata.normalize("NFKD", name)) for name in names}
    labels: dict[str, str] = {}
    taken: set[str] = set()
    for name in sorted(plain, key=lambda name: (plain[name] != name, name)):
        stem = plain[name].lstrip("-.") or "p"
        choices = (stem if number == 1 else f"{stem}x{number}" for number in count(1))
        labels[name] = next(label for label in choices if label.casefold() not in taken)
        taken.add(labels[name].casefold())
    return labels


def _copy_pictures(
    study: Study, sessions: Sequence[Session], folder: Path
) -> tuple[dict[str, str], list[str]]:
    """Copy the study's own pictures that are still as they were shown. Return their files, and why any is missing."""
    logged = {(name, digest) for session in sessions for name, digest in session.header.images.items()}
    shown = {name for name, _ in logged}
    outside = sorted(name for name in shown & study.pictures.keys() if not study.holds(study.pictures[name]))
    hashes = {name: file_hash(study.pictures[name]) for name in shown & study.pictures.keys() - set(outside)}
    changed = sorted({name for name, digest in logged if hashes.get(name) != digest} - set(outside))
    folder.mkdir()
    labels = _labels(hashes.keys() - set(changed), others="_.-")
    names = {name: label + study.pictures[name].suffix for name, label in labels.items()}
    for name, file in names.items():
        shutil.copyfile(study.pictures[name], folder / file)
    reasons = {
        "lie outside the study's folder. Copy them into it": outside,
        "have changed or are missing": changed,
    }
    return names, [f"The pictures {listed(own)}, which {why}." for why, own in reasons.items() if own]


def _write_session(
    labels: Mapping[str, str],
    visits: bool,
    stimuli: Mapping[str, str],
    share: Share,
    out: Path,
    session: Session,
) -> None:
    levels = [f"sub-{labels[session.participant]}", *[f"ses-{session.header.visit}"] * visits]
    stem = out.joinpath(*levels, "beh", "_".join([*levels, f"task-{session.header.task}"]))
    if session.header.task == "viewing":
        write_viewing(session, stem, stimuli, share)
        return
    rows = [
        {"trial_type": trial.question, "response_time": trial.rt_s}
        | trial.model_dump(include=set(_BUBBLES))
        | trial.placements[0].model_dump(include={"width_px", "height_px"})
        | {
            "pictures": ", ".join(stimuli.get(name, name) for name in trial.pictures),
            "category": trial.category if trial.pair.endswith(f"/{trial.category}") else None,
            "too_fast": trial.too_fast,
            "bubbles": len(trial.centres),
            "centres": json.dumps(trial.centres),
            "bands": json.dumps(trial.bands) if trial.bands else None,
        }
        for trial in session.select(BubblesTrial)
    ]
    stem = Path(f"{stem}_beh")
    write_tsv(
        pd.DataFrame(rows, columns=["trial_type", "response_time", *_BUBBLES]), stem.with_suffix(".tsv")
    )
    columns = {
        name: {"Description": text} for name, text in {"trial_type": "The question.", **_BUBBLES}.items()
    }
    write_json(columns | presentation(session), stem.with_suffix(".json"))


def _write_participants(sessions: Sequence[Session], labels: Mapping[str, str], out: Path) -> None:
    people = {name: {"participant_id": f"sub-{label}", "study_id": name} for name, label in labels.items()}
    about = {"study_id": "The participant's id in the study."}
    for session in sessions:
        own, task = people[session.participant], session.header.task
        own[f"{task}_group"], about[f"{task}_group"] = session.header.group, f"The group in the task {task}."
        later = f"_visit_{session.header.visit}" * (session.header.visit > 1)
        # BIDS fixes the values of `age` and `sex`, which a study's own questions need not keep to.
        for name, answer in session.answers.items():
            own[f"answer_{key(name)}{later}"], about[f"answer_{key(name)}{later}"] = (
                answer,
                f"The answer to the question {name}.",
            )
    write_tsv(pd.DataFrame(people.values()).sort_values("participant_id"), out / "participants.tsv")
    write_json({name: {"Description": text} for name, text in about.items()}, out / "participants.json")
