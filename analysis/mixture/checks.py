"""The densities that test a fit: other observers' gaze, another picture's maps, and the maps under other settings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import get_args

import numpy as np

from gazemix.analysis.gaze.density import OBSERVER_BLURS_DEG, normalise, other_observers
from gazemix.analysis.gaze.trace import Floats, Indices
from gazemix.analysis.mixture.factors import FACTORS, SILHOUETTE, Centre, raised
from gazemix.analysis.mixture.likelihood import ANY, Column
from gazemix.analysis.mixture.model import Model
from gazemix.analysis.mixture.tuning import Tuning
from gazemix.protocols.study.mixture import DensityRule

Variant = tuple[str, str, str]  # A setting, another value for it, and a factor whose map that changes.
_SAME_MAP = 0.9


def observers(model: Model, views: list[tuple[dict[str, str], Indices]]) -> Floats:
    """Return fixations x blurs: the density of the other participants' gaze in the same view, under its kernel."""

    def evaluate(view: tuple[dict[str, str], Indices]) -> Floats:
        looks, units = model.looks(view[0]["image"], view[1]), model.units.take(view[1])
        densities = np.full((len(looks.xy), len(OBSERVER_BLURS_DEG)), np.nan)
        if folds := list(other_observers(looks.grid, looks.xy, units.people, units.counts)):
            maps = np.concatenate([each for _, each in folds]) + np.float32(1e-12)
            gains = looks.saccades.gains(looks.saccades.coarse(maps), model.kernel_of(view[1]))
            every = (looks.grid.look_up(maps, looks.xy).T * gains).reshape(len(gains), len(folds), -1)
            densities = every[np.arange(len(gains)), np.argmax([own for own, _ in folds], axis=0)]
        return densities

    result = np.empty((len(model.data), len(OBSERVER_BLURS_DEG)))
    for (_, rows), densities in zip(
        views, model.store.spread(evaluate, views, "Other observers"), strict=True
    ):
        result[rows] = densities
    return result


def borrowed(model: Model) -> dict[str, Floats]:
    """Return each factor's densities when every picture that has it takes the map of another that has it."""
    lenders = {}
    for name in model.factors[2:]:
        holders = [image for image in model.store.holders[name] if image in model.rows]
        # Half the list away, since pictures with neighbouring names are often versions of one scene.
        lenders[name] = (
            dict(zip(holders, np.roll(holders, len(holders) // 2), strict=True)) if holders[1:] else {}
        )

    def columns(image: str) -> Iterator[Column]:
        grid = model.data.pictures[image].grid
        raw = {
            each: model.raw_maps(each)
            for each in {image, *(own[image] for own in lenders.values() if image in own)}
        }
        for name, own in lenders.items():
            lent = (
                {value: normalise(grid.resample(each)) for value, each in raw[own[image]][name].items()}
                if image in own
                else {}
            )
            # Versions of one scene may share a map, which is then no other picture's.
            same = any(
                np.minimum(lent[v], each).sum() > _SAME_MAP
                for v, each in raw[image].get(name, {}).items()
                if v in lent
            )
            yield name, model.tuned.tunings[name]({} if same else lent, grid)

    if not any(lenders.values()):
        return {}
    return dict(
        zip(
            lenders,
            model.densities_of(lambda image: list(columns(image)), "Other pictures' maps").T,
            strict=True,
        )
    )


def variants(model: Model) -> dict[Variant, Floats]:
    """Return a factor's densities under each other choice that the sensitivity table tries. All else stays as it is."""
    settings, tunings, rivals_of = model.settings, model.tuned.tunings, model.store.rivals()
    rivals = sorted({name for image in model.store.holders.get("saliency", ()) for name in rivals_of(image)})
    built_in = [name for name in model.factors[2:] if name in (*FACTORS, SILHOUETTE)]
    blur = 0 if any(tunings[name].blur_deg for name in built_in) else 1

    def columns(image: str) -> dict[Variant, dict[str, np.ndarray]]:
        grid, raw, own = model.data.pictures[image].grid, model.raw_maps(image), model.store.own(image)
        found: dict[Variant, dict[str, np.ndarray]] = {}
        for width in (settings.centre_width / 1.5, settings.centre_width * 1.5):
            found["centre_width", f"{width:.3g}", "centrality"] = Tuning()(
                {ANY: Centre(width, width).density(grid)}, grid
            )
        for fovea in (settings.fovea_deg / 2, settings.fovea_deg * 2) * ("infomax" in tunings):
            maps = {ANY: grid.fixation_map(own.clusters, fovea)} if len(own.clusters) else {}
            found["fovea_deg", f"{fovea:g}", "infomax"] = tunings["infomax"](maps, grid)
        if tuning := tunings.get("saliency"):
            for exponent in (tuning.exponent / 2, tuning.exponent * 2):
                changed = replace(tuning, exponent=exponent)(raw.get("saliency", {}), grid)
                found["saliency_power", f"{exponent * settings.saliency_power:.2g}", "saliency"] = changed
            others = rivals_of(image)
            for name in rivals:
                maps = {ANY: raised(others[name], settings.saliency_power)} if name in others else {}
                found["saliency_model", name, "saliency"] = tuning(maps, grid)
        for rule in set(get_args(DensityRule)) - {settings.to_density} if "semantic" in tunings else ():
            ruled = model.raw_maps(image, settings.model_copy(update={"to_density": rule}))
            found["to_density", rule, "semantic"] = tunings["semantic"](ruled.get("semantic", {}), grid)
        for name in built_in:
            found["spread_deg", f"{blur}", name] = replace(tunings[name], blur_deg=blur)(
                raw.get(name, {}), grid
            )
        return dict(sorted(found.items()))

    densities = model.densities_of(
        lambda image: [(key[2], maps) for key, maps in columns(image).items()], "Other settings"
    )
    return dict(zip(columns(next(iter(model.rows))), densities.T, strict=True))
