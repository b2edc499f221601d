"""Run every planned comparison, correct for their number, and table the outcomes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gazemix.analysis.dataset import describe
from gazemix.analysis.gaze.trace import Floats, Indices
from gazemix.analysis.mixture import contrasts
from gazemix.analysis.mixture.contrasts import THESE_PICTURES, Comparison, Difference
from gazemix.analysis.mixture.differences import DifferenceMap, MapTest, TwoMaps
from gazemix.analysis.mixture.held_out import Row
from gazemix.analysis.mixture.kernel import FLAT, Kernel
from gazemix.analysis.mixture.likelihood import Likelihood
from gazemix.analysis.mixture.model import Model
from gazemix.analysis.mixture.weights import LEVEL
from gazemix.protocols.progress import track

LABELS = ["family", "within", "first", "second"]
_COLUMNS = {
    "contrasts": [
        *LABELS, "factor", "first_weight", "second_weight", "difference", "ci_low", "ci_high", "p_corrected",
        "p_uncorrected", "se", "df", "design", "pictures", "comparisons", "note",
    ],
    "map_contrasts": [*LABELS, "design", "overlap", "p_corrected", "p_uncorrected", "comparisons"],
    "difference_regions": [*LABELS, "image", "x", "y", "area_px", "difference", "p_corrected"],
}  # fmt: skip
_ALPHA = 1 - LEVEL
_ONE_SCENE = 0.65  # The overlap of two saliency maps. That of unrelated photographs is about 0.35.


@dataclass(frozen=True)
class _Outcome:
    """One contrast. `tests` holds that under the kernel and, where the sides' saccades differ, that without."""

    labels: Row
    factors: list[str]
    tests: list[Difference]
    about: Row
    maps: (
        tuple[float, float, float] | None
    )  # The fixation maps' overlap, their p, and that p's share of the family.


@dataclass(frozen=True)
class Comparisons:
    """The tables, and each difference map with a region, by the comparison that it comes from."""

    tables: dict[str, pd.DataFrame]
    differences: list[tuple[Comparison, DifferenceMap]]


def compare_conditions(model: Model, by: Sequence[str], also: Sequence[str]) -> Comparisons:
    """All tests on one column share one chance of a false finding. Its families, one or two, take equal parts."""
    planned = [_Sides(model, each, by) for each in contrasts.plan_comparisons(model.data.table, by, also)]
    outcomes = [list(each.outcomes()) for each in track(planned, "Contrasts")]
    tests: dict[str, Counter[object]] = defaultdict(Counter)
    for sides, found in zip(planned, outcomes, strict=True):
        for each in found:
            tests[sides.plan.column][each.labels["family"]] += int(
                np.isfinite(each.tests[0].se).sum()
            ) + bool(each.maps)
    rows: dict[str, list[Row]] = {name: [] for name in _COLUMNS}
    differences = []
    for sides, found in zip(planned, outcomes, strict=True):
        families, differ = +tests[sides.plan.column], False
        for each in found:
            count = max(1, families[each.labels["family"]] * len(families))
            rows["contrasts"] += _rows(each, count)
            if each.maps:
                overlap, p, share = each.maps
                differ |= (corrected := min(1, share * count)) < _ALPHA
                figures = {
                    "overlap": overlap,
                    "p_corrected": corrected,
                    "p_uncorrected": p,
                    "comparisons": count,
                }
                rows["map_contrasts"].append(each.labels | each.about | figures)
        # Regions are sought only where the maps differ as a whole, so they add no false finding.
        for shown in (
            sides.map_test.regions(sum(s.plan.column == sides.plan.column for s in planned), _ALPHA)
            if differ
            else ()
        ):
            labels = sides.labels(sides.plan.column, None) | {"image": shown.image}
            rows["difference_regions"] += [labels | region for region in shown.rows()]
            differences += [(sides.plan, shown)] * bool(shown.regions.any())
    return Comparisons(
        {name: pd.DataFrame(rows[name], columns=columns) for name, columns in _COLUMNS.items()}, differences
    )


def _rows(outcome: _Outcome, count: int) -> Iterator[Row]:
    """Where there are two tests, a difference must pass both in one direction, and its interval spans theirs."""
    main, ends = outcome.tests[0], np.array([test.interval(count) for test in outcome.tests])
    agree = np.prod([test.first - test.second for test in outcome.tests[1:] and outcome.tests], axis=0) > 0
    p = np.where(agree | np.isnan(main.p), np.max([test.p for test in outcome.tests], axis=0), 1)
    columns = {
        "factor": outcome.factors,
        "first_weight": main.first,
        "second_weight": main.second,
        "difference": main.first - main.second,
        "ci_low": ends[:, 0].min(axis=0),
        "ci_high": ends[:, 1].max(axis=0),
        "p_corrected": np.minimum(1, p * count),
        "p_uncorrected": p,
        "se": main.se,
        "df": main.df,
    }
    for values in zip(*columns.values(), strict=True):
        yield (
            outcome.labels | outcome.about | dict(zip(columns, values, strict=True)) | {"comparisons": count}
        )


@dataclass(frozen=True)
class _Sides:
    """The sides of a comparison: under the same maps, over the same stretch of viewing, each with its own kernel."""

    model: Model
    plan: Comparison
    by: Sequence[str]

    def labels(self, family: str, image: str | None) -> Row:
        held = {name: self.plan.within.get(name, image) for name in self.by if name != self.plan.column}
        within = describe({name: value for name, value in held.items() if value is not None})
        return dict(zip(LABELS, (family, within, *self.plan.values), strict=True))

    def outcomes(self) -> Iterator[_Outcome]:
        plan, tested = self.plan, self.map_test.pictures
        overlaps, alone, corrected, together = self.map_test.p_values() if tested else (np.zeros(0),) * 4
        maps = {
            each.image: (overlaps[i], alone[i], corrected[i] / len(tested)) for i, each in enumerate(tested)
        }
        for image in plan.pictures:
            parts = [np.flatnonzero(np.isin(rows, self.model.rows[image])) for rows in plan.rows]
            yield self._contrast(self.labels(plan.column, image), parts, maps.get(image))
        if plan.family:
            parts = [np.arange(len(rows)) for rows in plan.rows]
            whole = (float(overlaps.mean()), float(together), float(together)) if tested else None
            yield self._contrast(self.labels(plan.family, None), parts, whole)

    def _contrast(
        self, labels: Row, parts: Sequence[Indices], maps: tuple[float, float, float] | None
    ) -> _Outcome:
        present = [
            ~np.isnan(side.heights[rows]).all(axis=0)
            for side, rows in zip(self._likelihoods, parts, strict=True)
        ]
        names = [list(np.array(own)[there]) for own, there in zip(self._names, present, strict=True)]
        sides = [side.take(rows) for side, rows in zip(self._likelihoods, parts, strict=True)]
        shared = [name for name in names[0] if name in names[1]]
        first, second = (np.array([own.index(name) for name in shared]) for own in names)
        tests = [
            contrasts.contrast(sides[0].sample(a), sides[1].sample(b), (first, second))
            for a, b in [self._kernels, *[(FLAT, FLAT)] * self._saccades_differ]
        ]
        units, lacking = [side.units for side in sides], sorted(set(names[0]) ^ set(names[1]))
        obstacle = units[0].obstacle or units[1].obstacle
        notes = {
            THESE_PICTURES: not contrasts.samples_pictures(*units),
            f"only one side has {', '.join(lacking)}": lacking,
            "over the same stretch of viewing": self._stretch,
            "tested with and without the kernel": self._saccades_differ,
        }
        about: Row = {
            "design": contrasts.design_of(*units),
            "pictures": len(np.union1d(units[0].pictures, units[1].pictures)),
            "note": obstacle or "; ".join(note for note, holds in notes.items() if holds),
        }
        return _Outcome(labels, list(map(str, shared)), tests, about, None if obstacle else maps)

    @cached_property
    def _columns(self) -> Indices:
        """Where the compared values have maps of their own, each of those maps is a factor on both sides."""
        model, chosen = self.model, []
        for number, name in enumerate(model.factors):
            source, values = model.store.sources.get(name), set()
            if source and source.column == self.plan.column:
                for image in set(model.store.holders[name]) & set(
                    model.data.table["image"].take(np.concatenate(self.plan.rows))
                ):
                    maps = model.store.supplied(image)[name]
                    used = [value if value in maps else "" for value in self.plan.values]
                    values |= {
                        part for value in used if value in maps for part in maps[value].parts or [value]
                    }
            chosen += [
                model.columns.index((name, v)) for v in sorted(values) if (name, v) in model.columns
            ] or [number]
        return np.array(chosen)

    @cached_property
    def _names(self) -> list[list[str]]:
        names = [f"{name} ({value})" if value else name for name, value in self.model.columns]
        heights = self.model.likelihood.heights
        return [
            [names[k] for k in self._columns if not np.isnan(heights[rows, k]).all()]
            for rows in self.plan.rows
        ]

    @cached_property
    def _stretch(self) -> list[Floats] | None:
        table = self.model.data.table
        if "index" not in table or "index" in (self.plan.column, *self.by) or table["index"].isna().any():
            return None
        return contrasts.same_stretch([table["index"].to_numpy()[rows] for rows in self.plan.rows])

    @cached_property
    def _likelihoods(self) -> list[Likelihood]:
        sides = [self.model.likelihood.take(rows, self._columns) for rows in self.plan.rows]
        return [
            side.counted(side.units.counts * (share + 1e-9))
            for side, share in zip(sides, self._stretch or [np.ones(1)] * 2, strict=True)
        ]

    @cached_property
    def _kernels(self) -> tuple[Kernel, Kernel]:
        first, second = (side.fit_kernel(self.model.tuned.kernel) for side in self._likelihoods)
        return first, second

    @cached_property
    def _saccades_differ(self) -> bool:
        if not self.model.sequential:
            return False
        table = self.model.data.table
        lengths = np.hypot(table["x"] - table["from_x"], table["y"] - table["from_y"]) / table["ppd"]
        return contrasts.unlike(*(lengths.take(rows).median() for rows in self.plan.rows))

    def _one_scene(self) -> bool:
        """Tell if the two compared pictures have one size, and stand out in much the same places."""
        first, second = (self.model.store.own(name).saliency for name in self.plan.values)
        if (
            first is None
            or second is None
            or len({self.model.data.pictures[n].size for n in self.plan.values}) > 1
        ):
            return False
        return first.shape == second.shape and np.minimum(first, second).sum() > _ONE_SCENE

    @cached_property
    def map_test(self) -> MapTest:
        """On each picture that both sides have. Two versions of one scene are laid on each other."""
        model, plan = self.model, self.plan
        rows, second = np.concatenate(plan.rows), np.repeat([False, True], list(map(len, plan.rows)))
        counts = np.concatenate([side.units.counts for side in self._likelihoods])
        images = model.data.table["image"].to_numpy()[rows]
        if plan.column == "image" and self._one_scene():
            images = images[:1].repeat(len(rows))
        pictures = []
        for image, own in sorted(pd.Series(images).groupby(images).indices.items()):
            people = model.units.people[rows[own]]
            if min(len(set(people[second[own] == side])) for side in (False, True)) > 1:
                looks = model.looks(image, rows[own])
                pictures.append(TwoMaps(image, looks.saccades, looks.xy, people, counts[own], second[own]))
        return MapTest(pictures, model.settings.fovea_deg, self._kernels if self._saccades_differ else None)
