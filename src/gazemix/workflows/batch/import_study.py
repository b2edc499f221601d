"""The study that recordings are imported into: one that exists, or a new one that is written only at the end."""

import json
import shutil
import tomllib
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from gazemix.analysis.gaze.options import Reading
from gazemix.analysis.gaze.recording import Size
from gazemix.analysis.io.recordings import read_recording
from gazemix.protocols import ready_made
from gazemix.protocols.changes import file_hash
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.folders import scratch_folder
from gazemix.protocols.log import saving
from gazemix.protocols.picture_files import find_pictures
from gazemix.protocols.study.loading import load_study, validated
from gazemix.protocols.study.model import STUDY_FILE, Settings, Study
from gazemix.protocols.text import canonical

_OPENING = """# A gazemix study of imported recordings. After a change here, run `gazemix analyze` again.

title = {title}

[screen]                        # As it was in the lab. You can correct the two lengths at any time.
width_px = {size[0]}
height_px = {size[1]}
width_cm = {width_cm}
distance_cm = {distance_cm}
"""


@dataclass(frozen=True)
class Target:
    """`study.pictures` includes those that are still to be copied in. `text` is a study file still to be written."""

    study: Study
    text: str = ""

    def save(self, used: Collection[str]) -> None:
        """Write the study file, and copy the pictures that were used into the study. Each appears whole."""
        study, folder = self.study, self.study.locate(self.study.settings.pictures.folder)
        missing = set(used) - (find_pictures(folder).keys() if folder.is_dir() else set())
        if not (missing or self.text):
            return
        with saving(study.folder):
            study.own(folder).mkdir(parents=True, exist_ok=True)
            with scratch_folder(study.folder) as scratch:
                for name in missing:
                    copy = shutil.copyfile(
                        study.pictures[name], scratch / f"{name}{study.pictures[name].suffix}"
                    )
                    copy.replace(folder / copy.name)
                if self.text:
                    (scratch / STUDY_FILE).write_text(self.text, "utf-8")
                    (scratch / STUDY_FILE).replace(study.file)


def open_target(
    folder: Path,
    files: Iterable[Path],
    images: Path | None,
    width_cm: float | None,
    distance_cm: float | None,
    reading: Reading,
) -> Target:
    """Load the study in `folder`, or else plan one whose screen has the pixels that the recordings state."""
    if (folder / STUDY_FILE).exists() or folder.name == STUDY_FILE:
        study = load_study(folder)
        screen = study.settings.screen
        given = (
            reading.screen or screen.size,
            width_cm or screen.width_cm,
            distance_cm or screen.distance_cm,
        )
        if given != (screen.size, screen.width_cm, screen.distance_cm):
            raise GazemixError(f"{study.file}: its [screen] differs from the options. Correct it there.")
        return Target(replace(study, pictures=_with_pictures(study, images)) if images else study)
    if images is None or width_cm is None or distance_cm is None:
        raise GazemixError(
            f"{folder}: there is no study here yet. To start one, add the pictures' folder, the screen's width and "
            "the viewing distance, as in --images pictures --width-cm 53 --distance-cm 60."
        )
    title = json.dumps(folder.resolve().name, ensure_ascii=False)
    size = reading.screen or _recorded_screen(files, reading)
    text = _OPENING.format(title=title, size=size, width_cm=width_cm, distance_cm=distance_cm)
    text += "\n" + ready_made.sections_text(["share", "gaze", "mixture"])
    study = Study(folder, validated(Settings, tomllib.loads(text), "import"), {})
    own = find_pictures(folder / "images") if (folder / "images").is_dir() else {}
    return Target(replace(study, pictures=_with_pictures(replace(study, pictures=own), images)), text)


def _with_pictures(study: Study, images: Path) -> dict[str, Path]:
    if not (given := _pictures_below(images, study.folder)):
        raise GazemixError(f"{images}: there are no pictures here. Give the folder that holds them.")
    for name in given.keys() & study.pictures.keys():
        if file_hash(given[name]) != file_hash(study.pictures[name]):
            raise GazemixError(f"{given[name]} differs from the study's {study.pictures[name]}. Rename one.")
    return given | study.pictures


def _pictures_below(images: Path, study_folder: Path) -> dict[str, Path]:
    """List the pictures in and below a folder. A name that two of them share gets its folder's in front."""
    below = [
        path
        for path in sorted(images.rglob("*"))
        if path.is_dir() and not path.resolve().is_relative_to(study_folder.resolve())
        if not any(part.startswith(".") for part in path.relative_to(images).parts)
    ]
    found = [pair for folder in (images, *below) for pair in find_pictures(folder).items()]
    counts = Counter(name for name, _ in found)
    pictures: dict[str, Path] = {}
    for name, file in found:
        own = name if counts[name] == 1 or file.parent == images else canonical(f"{file.parent.name}_{name}")
        if pictures.setdefault(own, file) != file:
            raise GazemixError(f"{pictures[own]} and {file} share a name. Remove or rename one.")
    return pictures


def _recorded_screen(files: Iterable[Path], reading: Reading) -> Size:
    """Return the screen that the first recordings give. Of a session's two files, only one may."""
    errors, silent = [], []
    for file in files:
        try:
            if size := read_recording(file, reading).screen_px:
                return size
            silent.append(file)
        except GazemixError as error:
            errors.append(error)
        if len(silent) == 2:
            break
    if not silent:
        raise errors[0]
    raise GazemixError(
        f"{silent[0]}: it does not give the screen's pixels. Add them, as in --screen 1920 1080."
    )
