"""The truth that is planted in simulated participants."""

import math
import zlib
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from gazemix.analysis.dataset import SeenPicture
from gazemix.analysis.gaze.density import Grid, normalise
from gazemix.analysis.mixture.factors import picture_maps
from gazemix.experiments.simulation.viewer import Interest
from gazemix.experiments.tasks.viewing_plan import PlannedView
from gazemix.protocols.geometry import Placement
from gazemix.protocols.study.material import FREE_VIEWING
from gazemix.protocols.study.model import Study
from gazemix.protocols.study.simulation import Factor
from gazemix.stimuli.difference import difference_map, is_local, share_of_parts
from gazemix.stimuli.masks import box_density
from gazemix.stimuli.pictures import load_picture, picture_size

_DIFFERENCE_PX = 320  # Pairs are compared at this size: small, and yet finer than any bubble.
_CACHED_PICTURES = 1024


class Truth:
    """A study's difference maps, factor densities and weights. Each map is computed once."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self.difference = cache(self._difference)
        self._own_maps = lru_cache(_CACHED_PICTURES)(self._picture_maps)
        self._semantic = lru_cache(_CACHED_PICTURES)(self._semantic_map)

    def plant(
        self, views: Iterable[PlannedView], seed: int, labels: Iterable[str] = ()
    ) -> tuple[dict[tuple[int, str], Interest], dict[str, Any]]:
        """Return one viewer's interests, and the `truth` of the log's header. `labels` are their group and visit."""
        settings = self._study.settings.simulation
        rng = np.random.default_rng([seed, 0, 3])
        leaning = dict(zip(get_args(Factor), rng.lognormal(0, settings.variation, 6), strict=True))
        interests, planted = {}, {}
        for view in views:
            own = (*labels, view.question or FREE_VIEWING, *view.view.conditions.values())
            effects = [settings.effects[label] for label in own if label in settings.effects]
            for picture, placement in zip(view.pictures, view.placements, strict=True):
                maps, raw = (
                    self.factors(picture, placement, view.question),
                    self.weights(picture, view.question),
                )
                if view.target:
                    maps = maps | {"target": box_density(view.target, placement.size, maps["random"].shape)}
                    raw["target"] = settings.target / (1 - settings.target)
                for name in raw:
                    raw[name] *= leaning[name] * math.prod(effect.get(name, 1) for effect in effects)  # type: ignore[call-overload]
                weights = {name: round(float(weight / sum(raw.values())), 4) for name, weight in raw.items()}
                interests[view.number, picture] = Interest(
                    list(maps.values()),
                    [weights[name] for name in maps],
                    self._liking(picture, view.question),
                )
                if view.phase == "main":
                    planted[picture, view.question] = {
                        "picture": picture,
                        "question": view.question,
                        "weights": weights,
                    }
        return interests, {"weights": list(planted.values())}

    def _difference(self, pair: str) -> NDArray[np.float32]:
        settings = self._study.settings
        paths = [self._study.pictures[name] for name in settings.pairs[pair].pictures]
        width, height = picture_size(paths[0])
        scale = _DIFFERENCE_PX / max(width, height)
        size = (math.ceil(width * scale), math.ceil(height * scale))
        return difference_map(*(load_picture(path, size, settings.pictures.background) for path in paths))

    def _pair_of(self, picture: str) -> str | None:
        """Return the first pair that holds the picture and differs at all."""
        pairs = self._study.settings.pairs.items()
        return next(
            (name for name, pair in pairs if picture in pair.pictures and self.difference(name).any()), None
        )

    def weights(self, picture: str, question: str | None) -> dict[str, float]:
        settings, semantic = self._study.settings.simulation, 0.0
        if (pair := self._pair_of(picture)) is not None:
            difference, questions = self.difference(pair), list(self._study.settings.pairs[pair].answers)
            if not is_local(difference):
                semantic = settings.semantic_diffuse
            elif question in questions:
                semantic = settings.semantic_local[
                    min(questions.index(question), len(settings.semantic_local) - 1)
                ]
            else:
                semantic = settings.semantic_local_free
        others = dict(settings.others)
        return {name: (1 - semantic) * part / sum(others.values()) for name, part in others.items()} | {
            "semantic": semantic
        }

    def factors(self, picture: str, placement: Placement, question: str | None) -> dict[str, NDArray[Any]]:
        grid, pair = Grid(placement.size, placement.ppd), self._pair_of(picture)
        return self._own_maps(picture, grid) | (
            {} if pair is None else {"semantic": self._semantic(pair, grid, question)}
        )

    def _picture_maps(self, picture: str, grid: Grid) -> dict[str, NDArray[Any]]:
        settings = self._study.settings
        seen = SeenPicture(self._study.pictures[picture], grid.size, grid.ppd, settings.pictures.background)
        return picture_maps(settings.mixture.model_copy(update={"silhouette": False}), seen).factors(
            grid, settings.mixture
        )

    def _semantic_map(self, pair: str, grid: Grid, question: str | None) -> NDArray[Any]:
        """A question draws gaze to its own share of the parts that differ, and free viewing to each share alike."""
        settings, difference = self._study.settings.simulation, self.difference(pair)
        questions = [*self._study.settings.pairs[pair].answers] if settings.own_regions else [""]
        turns = [questions.index(question)] if question and question in questions else range(len(questions))
        parts = [
            normalise(grid.resample(difference * share_of_parts(difference, turn, len(questions))))
            for turn in turns
        ]
        return normalise(grid.blur(np.sum(parts, axis=0), settings.semantic_blur_deg))

    def _liking(self, picture: str, question: str | None) -> float:
        """A pair's right answer is rated high and its other picture low. Any other picture lies between."""
        for pair in self._study.settings.pairs.values():
            if picture in pair.pictures and question in pair.answers:
                return 0.75 if pair.answers[question] == picture else 0.35
        return 0.3 + 0.4 * zlib.crc32(f"{picture}/{question}".encode()) / 2**32
