"""Reading ASC beside MNE, finding fixations beside I2MC, and the memory that an hour of gaze takes."""

import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import mne
import numpy as np
import pandas as pd

from benchmarks.gaze_accuracy import LUND_PPD, in_fixation, kappa, lund_recordings
from benchmarks.gaze_entries import IMPORT, write_pictures
from benchmarks.gaze_inputs import PPD, restless_gaze, write_asc
from benchmarks.measure import REFERENCE_DATA, Comparison, best_time, print_comparisons
from benchmarks.peers import run_peer
from benchmarks.processes import run_gazemix
from gazemix import detect_fixations, read_gaze

_I2MC = ["I2MC==2.2.8", "pandas<3"]


def _reading(path: Path, work: str) -> Comparison:
    raws = []
    with warnings.catch_warnings(action="ignore"):
        peer_s = best_time(lambda: raws.append(mne.io.read_raw_eyelink(path, verbose="error")), 2)
    ours = read_gaze(path).samples.query("eye == 'L'")[["x", "y"]].dropna().to_numpy()
    theirs = pd.DataFrame(raws[0].get_data(["xpos_left", "ypos_left"]).T).dropna().to_numpy()
    np.testing.assert_array_equal(ours, theirs)
    agreement = f"{len(ours):,} equal positions"
    return Comparison(
        f"Reading ASC, {work}", "MNE", best_time(partial(read_gaze, path)), peer_s, 6, agreement
    )


def _detection(work: str, recordings: list[pd.DataFrame], ppd: float, folder: Path) -> Comparison:
    """The two are different methods, so each is compared with the labels in `fixating`."""
    folder.mkdir()
    tables = [each[["t_ms", "x", "y"]].fillna(0) for each in recordings]
    for number, table in enumerate(tables):
        table.to_csv(folder / f"recording-{number}.csv", index=False)
    run_peer("i2mc_fixations", _I2MC, folder)
    theirs = [dict(np.load(folder / f"recording-{number}.npz")) for number in range(len(tables))]

    def ours() -> list[pd.DataFrame]:
        return [detect_fixations(table, ppd) for table in tables]

    def score(found: list) -> float:
        flags = [in_fixation(table["t_ms"], each) for table, each in zip(tables, found, strict=True)]
        return kappa(pd.concat(recordings)["fixating"], np.concatenate(flags))

    peer_s = float(sum(each["seconds"] for each in theirs))
    agreement = f"kappa {score(ours()):.2f} beside its {score(theirs):.2f}"
    return Comparison(f"Fixations, {work}", "I2MC", best_time(ours), peer_s, 100, agreement)


def comparisons() -> Iterator[Comparison]:
    rng = np.random.default_rng(7)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        yield _reading(REFERENCE_DATA / "eyelink/mne/test_eyelink.asc", "a real minute at 500 Hz")
        yield _reading(write_asc(folder / "long.asc", 300), "five minutes at 1,000 Hz")
        lund = [each.assign(fixating=each["label_MN"] == 1) for each in lund_recordings()]
        yield _detection("the Lund recordings", lund, LUND_PPD, folder / "lund")
        yield _detection(
            "noisy 5 s trials at 300 Hz", [restless_gaze(rng) for _ in range(12)], PPD, folder / "short"
        )


def an_hour() -> Iterator[str]:
    """Yield a table's rows on an hour of binocular 1,000 Hz gaze, whose target is 1,500 MB."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_pictures(folder)
        (folder / "raw").mkdir()
        write_asc(folder / "raw/p1.asc", 3600)
        for arguments in (
            ["convert", "raw/p1.asc", "--out", "tables"],
            ["fixations", "raw/p1.asc", "--ppd", PPD, "--out", "fixations.csv"],
            ["fixations", "tables/samples.csv", "--ppd", PPD, "--out", "fixations.csv"],
            IMPORT,
            ["analyze", "study", "--workers", 1],
            ["export", "bids", "study", "dataset"],
        ):
            cost = run_gazemix(*arguments, cwd=folder)
            yield f"| `{' '.join(arguments[:2])}` | {cost.seconds:.1f} s | {cost.peak_mb:,.0f} MB |"


if __name__ == "__main__":
    print_comparisons(comparisons())
    print(
        "\n| An hour of binocular 1,000 Hz gaze | Time | Peak memory |\n|---|---|---|", *an_hour(), sep="\n"
    )
