"""Every figure of the manual's two worked examples: docs/osie.md and docs/taskvis.md."""

import pandas as pd

import gazemix
from benchmarks.measure import REFERENCE_DATA
from gazemix.analysis.mixture.held_out import mean_bits


def _show(results: gazemix.Results, *names: str) -> None:
    print(*results.findings, sep="\n")
    for name in names:
        print(f"\n{name}\n{results.tables[name].round(3).to_string()}")


def scenes() -> None:
    folder = REFERENCE_DATA / "osie"
    data = gazemix.read_fixations(folder / "fixations.csv", folder / "images", 24)
    results = data.fit()
    _show(
        results,
        "overall_held_out",
        "overall_weights",
        "overall_paper_weights",
        "factor_bits",
        "kernel",
        "tuning",
    )
    print(results.weights.groupby("factor", sort=False)["weight"].agg(["mean", "std"]).round(2))
    print("With each scene's own weights:\n", mean_bits(results.tables["held_out"]).round(2))
    course = results.tables["time_course"]
    print(course.pivot_table("weight", "factor", ["from", "to"], sort=False).round(2).to_string())

    others = {
        image: maps["fixations"] for image, maps in data.query("participant <= 's08'").measure().maps.items()
    }
    print("\nWith eight observers' fixations as a factor, fitted to the other seven:")
    for power in (1, 3):
        maps = {"others": {image: values**power for image, values in others.items()}}
        fit = data.query("participant > 's08'").fit(maps=maps).tables
        print(f"To the power {power}:", pd.merge(fit["overall_weights"], fit["tuning"]).round(2).to_string())


def charts() -> None:
    folder = REFERENCE_DATA / "taskvis"
    data = gazemix.read_fixations(folder / "fixations.csv", folder / "images", 32)
    results = data.fit(["image", "task"], maps={"areas": folder / "areas"})
    _show(results, "overall_held_out", "overall_weights", "factor_bits", "kernel", "tuning")
    for name in ("contrasts", "map_contrasts"):
        print(results.tables[name].query("family == 'task, across images'").round(3).to_string())
    print(results.tables["difference_regions"].groupby(["first", "second"])["image"].agg(["size", "nunique"]))


if __name__ == "__main__":
    scenes()
    charts()
