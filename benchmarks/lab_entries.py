"""The lab's commands that need no window. `run` is measured by lab_memory."""

import gazemix
from benchmarks.entry_points import EntryPoint
from benchmarks.lab_studies import filled_study, paired_study, simulated_study, sized_study, tabled_study

_BOOKKEEPING = (
    ("status",),
    ("exclude", "P3", "--reason", "fell asleep"),
    ("note", "P3", "came late"),
    ("fetch",),
    ("rename", "P3", "P03", "--reason", "mistyped"),
)


def entries() -> list[EntryPoint]:
    return [
        EntryPoint("simulate", "sessions", (16, 32, 320), sized_study, lambda _: ["simulate", "."]),
        EntryPoint("check", "pairs", (1, 3, 30), paired_study, lambda _: ["check", ".", "--no-rig"]),
        EntryPoint(
            "check, a table", "rows", (10, 1000, 10_000), tabled_study, lambda _: ["check", ".", "--no-rig"]
        ),
        EntryPoint(
            "simulate()", "sessions", (16, 32, 320), sized_study, lambda f: lambda: gazemix.simulate(f)
        ),
        EntryPoint("pilot()", "rows", (10, 100, 1000), tabled_study, lambda f: lambda: gazemix.pilot(f)),
        EntryPoint(
            "export_bids()",
            "sessions",
            (16, 32, 320),
            simulated_study,
            lambda f: lambda: gazemix.export_bids(f, f / "bids"),
        ),
        *(
            EntryPoint(
                name, "sessions", (16, 160, 1600), filled_study, lambda _, n=name, r=rest: [n, ".", *r]
            )
            for name, *rest in _BOOKKEEPING
        ),
    ]
