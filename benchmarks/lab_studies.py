"""Studies of a given size for the lab's benchmarks."""

import re
import shutil
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from PIL import Image

from gazemix.protocols.log import read_session, spare_name
from gazemix.protocols.register import open_roster
from gazemix.protocols.roster import Assigned
from gazemix.protocols.study.loading import load_study
from gazemix.workflows.lab.new import new_study
from gazemix.workflows.planning.simulate import simulate_study


def sized_study(folder: Path, sessions: int) -> None:
    """Write the paper's design for this many sessions, a multiple of 16: one in four sits Bubbles."""
    file = new_study(folder)
    text = re.sub(
        r"(?<=participants_per_group = )\d+",
        lambda found: str(int(found[0]) * sessions // 160),
        file.read_text("utf-8"),
    )
    file.write_text(text, "utf-8")


def filled_study(folder: Path, sessions: int) -> None:
    """Fill that study. Sixteen sessions are simulated, and copied under new ids among the participants."""
    sized_study(folder, 16)
    simulate_study(study := load_study(folder), 1)
    logs = sorted(study.data.glob("simulated/*/*.jsonl"))
    roster = open_roster(study, "participants")
    for number in range(sessions):
        log, participant = logs[number % len(logs)], f"P{number + 1}"
        (study.data / participant).mkdir()
        text = log.read_text("utf-8").replace(log.parent.name, participant, 1)
        (study.data / participant / log.name).write_text(text, "utf-8")
        header = read_session(study.data / participant / log.name).header
        about = {
            "task": header.task,
            "folder": participant,
            "participant": participant,
            "session": header.session,
        }
        roster.add(
            Assigned(**about, group=header.group, order=header.order, answers={}), study.data / participant
        )
        shutil.copyfile(study.data / participant / log.name, study.data / participant / spare_name(log.name))


def simulated_study(folder: Path, sessions: int) -> None:
    sized_study(folder, sessions)
    simulate_study(load_study(folder))


def tabled_study(folder: Path, rows: int) -> None:
    """Write the search design with this many rows in its table."""
    head, *lines = (
        (table := new_study(folder, "search").with_name("trials.csv")).read_text("utf-8").splitlines()
    )
    table.write_text("\n".join([head, *islice(cycle(lines), rows), ""]), "utf-8")


def paired_study(folder: Path, pairs: int) -> None:
    """Write a Bubbles study of this many pairs of 2000 x 1500 px JPEG files, each in a group of its own."""
    file = new_study(folder, "bubbles")
    text = file.read_text("utf-8").replace(
        "[bubbles.groups]",
        "[bubbles.groups]\n"
        + "".join(f'G{n} = [{{ pair = "p{n}", question = "sport" }}]\n' for n in range(pairs)),
    )
    text = re.sub(r"^[A-D] = \[.*\n", "", text, flags=re.MULTILINE)
    for n in range(pairs):
        coarse = np.random.default_rng(n).integers(0, 256, (60, 80, 3), np.uint8)
        picture = Image.fromarray(coarse).resize((2000, 1500), Image.Resampling.NEAREST)
        picture.save(folder / f"images/a{n}.jpg")
        picture.paste("red", (800, 600, 1000, 800))
        picture.save(folder / f"images/b{n}.jpg")
        text += f'\n[pairs.p{n}]\npictures = ["a{n}", "b{n}"]\nanswers = {{ sport = "b{n}" }}\n'
    file.write_text(text, "utf-8")
