"""What a picture contributes, whoever looked at it: its factor maps, under the chosen settings and others."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from gazemix.analysis.jobs import Stored
from gazemix.analysis.mixture.factors import SILHOUETTE, Centre, picture_factors, raised, saliency_density
from gazemix.analysis.mixture.grid import Density, Grid
from gazemix.analysis.mixture.infomax import edge_clusters, infomax_map, sobel_edges
from gazemix.analysis.mixture.silhouette import silhouette_map
from gazemix.analysis.mixture.supplied import MapHandle
from gazemix.analysis.plot.overlays import thumbnail
from gazemix.protocols.study.mixture import Mixture
from gazemix.stimuli.pictures import GREY, Picture, load_picture

Variant = tuple[str, str, str]  # A choice, another value for it, and the factor whose map that changes.
_RIVAL_MODELS = ("retina", "itti", "rarity")


@dataclass(frozen=True)
class Scene:
    """A picture as it was shown.

    `semantic` holds the classification maps with evidence, by question. Their mean serves wherever conditions
    must share one map. `supplied` holds the user's maps, by factor.
    """

    path: Path
    grid: Grid
    background: tuple[int, int, int] = GREY
    semantic: Mapping[str, MapHandle] = field(default_factory=dict)
    supplied: Mapping[str, MapHandle] = field(default_factory=dict)


@dataclass(frozen=True)
class SceneMaps:
    """The maps before widening. A factor that the picture lacks has no entry."""

    maps: dict[str, Density]
    variants: dict[Variant, Density]
    preview: Picture


@dataclass(frozen=True)
class MappedScene:
    scene: Scene
    maps: Stored[SceneMaps]


def scene_maps(
    path: Path, grid: Grid, background: tuple[int, int, int], settings: Mixture, preview_px: int
) -> SceneMaps:
    """Compute a picture's maps, and the alternatives that the sensitivity table tries."""
    picture = load_picture(path, grid.size, background)
    maps = picture_factors(picture, grid.ppd, settings)
    if settings.silhouette and (silhouette := silhouette_map(picture, grid)) is not None:
        maps[SILHOUETTE] = silhouette
    variants: dict[Variant, Density | None] = {}
    for width in (settings.centre_width / 1.5, settings.centre_width * 1.5):
        variants["centre_width", f"{width:.3g}", "centrality"] = Centre(width, width).density(grid)
    clusters = edge_clusters(sobel_edges(picture, grid), grid, settings.cluster_deg)
    for fovea in (settings.fovea_deg / 2, settings.fovea_deg * 2):
        variants["fovea_deg", f"{fovea:g}", "infomax"] = infomax_map(clusters, grid, fovea)
    variants["saliency_power", f"{2 * settings.saliency_power:g}", "saliency"] = raised(
        maps.get("saliency"), 2
    )
    for model in [name for name in _RIVAL_MODELS if name != settings.saliency_model][:2]:
        rival = saliency_density(picture, grid, model)
        variants["saliency_model", model, "saliency"] = raised(rival, settings.saliency_power)
    found = {variant: density for variant, density in variants.items() if density is not None}
    return SceneMaps(maps, found, thumbnail(picture, preview_px))
