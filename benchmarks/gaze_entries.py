"""The entries of gaze: reading, fixations, import and export, on simulated binocular 1,000 Hz recordings."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

import gazemix
from benchmarks.entry_points import EntryPoint
from benchmarks.gaze_inputs import PPD, SCREEN, write_asc
from benchmarks.processes import run_gazemix

IMPORT = ["import", "study", "raw", "--images", "pictures", "--width-cm", "53", "--distance-cm", "63"]
_SECONDS = (30, 120, 1200)
_PEOPLE = (1, 4, 40)


def write_pictures(folder: Path) -> None:
    (folder / "pictures").mkdir()
    for number in range(4):
        noise = np.random.default_rng(number).integers(0, 255, (9, 16, 3), np.uint8)
        Image.fromarray(noise).resize(SCREEN).save(folder / "pictures" / f"{number}.png", compress_level=1)


def write_recordings(folder: Path, people: int, seconds: int = 40) -> None:
    write_pictures(folder)
    (folder / "raw").mkdir()
    for person in range(people):
        write_asc(folder / "raw" / f"p{person}.asc", seconds, seed=person)


def _recording(folder: Path, seconds: int) -> None:
    """Write a recording, and the triggers of an EEG at 500 Hz."""
    messages = gazemix.read_gaze(write_asc(folder / "p.asc", seconds)).messages
    marks = messages[messages["text"].str.startswith("trigger")]
    events = np.column_stack(
        [marks["t_ms"] * 0.50001 + 900, 0 * marks["t_ms"], marks["text"].str[-1].astype(int)]
    )
    np.savetxt(folder / "eeg-eve.txt", events, "%d")


def _table(folder: Path, seconds: int) -> None:
    gazemix.read_gaze(write_asc(folder / "p.asc", seconds)).samples.to_parquet(folder / "samples.parquet")


def _study(folder: Path, people: int) -> None:
    write_recordings(folder, people)
    run_gazemix(*IMPORT, cwd=folder)


def _detect(folder: Path) -> Callable[[], object]:
    return partial(gazemix.detect_fixations, pd.read_parquet(folder / "samples.parquet"), PPD)


def entries() -> list[EntryPoint]:
    fixations = f"fixations p.asc --ppd {PPD} --out f.csv"
    events = f"export events p.asc --triggers eeg-eve.txt --sfreq 500 --ppd {PPD} --out out"
    return [
        EntryPoint(
            "convert", "seconds", _SECONDS, _recording, lambda _: ["convert", "p.asc", "--out", "out"]
        ),
        EntryPoint(
            "read_gaze()", "seconds", _SECONDS, _recording, lambda _: partial(gazemix.read_gaze, "p.asc")
        ),
        EntryPoint("fixations", "seconds", _SECONDS, _recording, lambda _: fixations.split()),
        EntryPoint("detect_fixations()", "seconds", _SECONDS, _table, _detect),
        EntryPoint("import", "recordings", _PEOPLE, write_recordings, lambda _: IMPORT),
        EntryPoint(
            "import_recordings()",
            "recordings",
            _PEOPLE,
            write_recordings,
            lambda f: partial(
                gazemix.import_recordings,
                f / "study",
                f / "raw",
                images=f / "pictures",
                width_cm=53,
                distance_cm=63,
                replace=True,
            ),
        ),
        EntryPoint(
            "export bids", "sessions", _PEOPLE, _study, lambda _: ["export", "bids", "study", "dataset"]
        ),
        EntryPoint("export events", "seconds", _SECONDS, _recording, lambda _: events.split()),
        EntryPoint(
            "eeg_events()",
            "seconds",
            _SECONDS,
            _recording,
            lambda _: partial(gazemix.eeg_events, "p.asc", "eeg-eve.txt", 500, ppd=PPD),
        ),
    ]
