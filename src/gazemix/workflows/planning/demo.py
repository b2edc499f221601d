"""The demo's study and its simulated participants."""

from pathlib import Path

from gazemix.protocols.ready_made import protocol_text
from gazemix.protocols.study.loading import load_study
from gazemix.protocols.study.model import STUDY_FILE
from gazemix.workflows.lab.new import new_study
from gazemix.workflows.planning.simulate import simulate_study


def prepare_demo(folder: Path) -> None:
    """Make the paper's study and simulate it. Any other study in `folder` is refused, and left as it is."""
    file = folder / STUDY_FILE
    if not file.is_file() or file.read_text("utf-8", "replace") != protocol_text("paper"):
        new_study(folder)
    simulate_study(load_study(folder), workers=1)  # Workers would save seconds, at thrice the memory.
