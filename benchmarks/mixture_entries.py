"""The entries of the mixture and of a whole study, on drawn pictures and random gaze."""

import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import gazemix
from benchmarks.entry_points import EntryPoint
from gazemix.protocols.study.loading import load_study
from gazemix.stimuli.scenes import draw_scene
from gazemix.workflows.lab.new import new_study
from gazemix.workflows.planning.simulate import simulate_study

SIZE = (1024, 768)
FIT = ["fit", "--images", "scenes", "--fixations", "fixations.csv", "--ppd", "32", "--out", "out"]


def _gaze(count: int, rng: np.random.Generator) -> np.ndarray:
    spots = rng.uniform(0.15, 0.85, (5, 2))
    shares = spots[rng.integers(5, size=count)] + rng.normal(0, 0.05, (count, 2))
    return np.where(rng.random((count, 1)) < 0.2, rng.random((count, 2)), shares).clip(0, 0.999) * SIZE


def write_scenes(folder: Path, pictures: int, people: int = 15) -> None:
    """Write different crops of a drawn scene, each with 10 fixations from every participant."""
    rng, scene, tables = np.random.default_rng(1), draw_scene("hatchback-sport"), []
    (folder / "scenes").mkdir()
    for number in range(pictures):
        left, top, width = rng.integers(0, 300), rng.integers(0, 225), rng.integers(600, 900)
        crop = scene.resize(SIZE, Image.Resampling.BILINEAR, (left, top, left + width, top + width * 0.75))
        crop.save(folder / "scenes" / f"{number}.jpg", quality=90)
        who, index = np.divmod(np.arange(people * 10), 10)
        table = pd.DataFrame(_gaze(people * 10, rng), columns=["x", "y"])
        tables.append(table.assign(image=f"{number}.jpg", participant=who, index=index))
    pd.concat(tables).to_csv(folder / "fixations.csv", index=False)


def write_study(folder: Path, viewers: int) -> None:
    """Simulate the paper's design with this many viewers, and a third as many people in Bubbles."""
    file = new_study(folder / "study")
    scaled = re.sub(
        r"(participants_per_group = )(\d+)",
        lambda found: f"{found[1]}{max(1, int(found[2]) * viewers // 120)}",
        file.read_text("utf-8"),
    )
    file.write_text(scaled, "utf-8")
    simulate_study(load_study(file), None)


def _analyze(folder: Path) -> Callable[[], object]:
    def call() -> object:
        shutil.rmtree(folder / "study" / "results", ignore_errors=True)
        return gazemix.analyze(folder / "study")

    return call


def _gaussians(folder: Path) -> Callable[[], object]:
    xy = np.load(folder / "xy.npy")
    return lambda: gazemix.fit_gaussians(xy, SIZE)


def _read(folder: Path) -> gazemix.Fixations:
    return gazemix.read_fixations(folder / "fixations.csv", folder / "scenes", 32)


def _of_fixations(name: str, work: Callable[[gazemix.Fixations], object]) -> EntryPoint:
    return EntryPoint(
        f"Fixations.{name}()", "pictures", (1, 20, 200), write_scenes, lambda f: partial(work, _read(f))
    )


def entries() -> list[EntryPoint]:
    return [
        EntryPoint(
            "read_fixations()", "pictures", (1, 70, 700), write_scenes, lambda folder: partial(_read, folder)
        ),
        _of_fixations("fit", lambda data: data.fit()),
        _of_fixations("measure", lambda data: data.measure()),
        _of_fixations("score", lambda data: data.score(lambda picture: picture[..., 0])),
        _of_fixations("compare", lambda data: data.compare(["itti", "retina"])),
        EntryPoint(
            "load_study().fixations()",
            "viewers",
            (12, 60, 600),
            write_study,
            lambda folder: lambda: gazemix.load_study(folder / "study").fixations(),
        ),
        EntryPoint("new", "study", (1, 1, 1), lambda *_: None, lambda _: ["new", "study"]),
        EntryPoint("analyze", "viewers", (12, 60, 600), write_study, lambda _: ["analyze", "study"]),
        EntryPoint("analyze()", "viewers", (12, 60, 600), write_study, _analyze),
        EntryPoint("fit", "pictures", (1, 20, 200), write_scenes, lambda _: FIT),
        EntryPoint(
            "fit_factors()",
            "participants on 4 pictures",
            (3, 30, 300),
            lambda folder, people: write_scenes(folder, 4, people),
            lambda folder: lambda: gazemix.fit_factors(folder / "scenes", folder / "fixations.csv", 32),
        ),
        EntryPoint(
            "fit_gaussians()",
            "points",
            (50, 1000, 10_000),
            lambda folder, count: np.save(folder / "xy.npy", _gaze(count, np.random.default_rng(2))),
            _gaussians,
        ),
    ]
