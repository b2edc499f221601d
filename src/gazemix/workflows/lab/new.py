"""Start a study folder."""

from pathlib import Path

from gazemix.analysis.io.output import staged
from gazemix.protocols.errors import GazemixError
from gazemix.protocols.ready_made import protocol_text
from gazemix.protocols.study.model import STUDY_FILE
from gazemix.stimuli.scenes import SCENES, draw_scene


def new_study(folder: Path, protocol: str = "paper") -> Path:
    """Write a ready-made protocol and the example pictures that it names. Return the study file."""
    text = protocol_text(protocol)
    pictures = {name: Path("images", f"{name}.png") for name in SCENES if f'"{name}"' in text}
    for path in (Path(STUDY_FILE), *pictures.values()):
        if (folder / path).exists():
            raise GazemixError(
                f"{folder / path} exists already, and is left as it is. Choose another folder."
            )
    with staged(folder, "new", sweep=False) as stage:
        (stage / "images").mkdir()
        (stage / STUDY_FILE).write_text(text, "utf-8")
        for name, path in pictures.items():
            draw_scene(name).save(stage / path, compress_level=2)
    return folder / STUDY_FILE
