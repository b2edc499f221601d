"""A simulated Bubbles participant, who answers from what the mask reveals."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gazemix.experiments.devices.display import Scene
from gazemix.experiments.simulation.display import Reply
from gazemix.experiments.tasks.bubbles_stimulus import Stimulus
from gazemix.protocols.study.model import Study
from gazemix.protocols.study.simulation import Simulation
from gazemix.stimuli.contrast import load_contrast
from gazemix.stimuli.difference import share_of_parts

Templates = Mapping[Any, NDArray[np.float32]]

_Z_AT_75_PERCENT = 0.6745
_LAPSES = 0.02
_TEMPLATE_SIDE_PX = 300


class BubblesObserver:
    """Signal detection on the share of a template that is visible. Weak evidence takes longer.

    `templates` holds where the evidence lies, by pair or set, or by pair and question: a map at any resolution, or one
    for each band. `signals` gathers the strength of the evidence in each main trial, and `gain` is its strength when
    all is visible.
    """

    def __init__(self, templates: Templates, settings: Simulation, seed: int) -> None:
        self.skill = float(np.random.default_rng([seed, 0, 1]).lognormal(0, settings.variation))
        self.gain = self.skill * _Z_AT_75_PERCENT / settings.visible_needed
        self._seed = seed
        self.signals: list[float] = []

        @cache
        def template(pair: str, question: str, shape: tuple[int, int, int]) -> NDArray[np.float32]:
            cells = np.broadcast_to(
                _shrunk(templates.get((pair, question), templates[pair]), (shape[2], shape[1])), shape
            )
            return cells / (cells.sum() or 1)

        self._template = template

    def see(self, scene: Scene, time_s: float) -> Reply | None:
        if not isinstance(stimulus := scene.subject, Stimulus):
            return None
        planned, masks = stimulus.planned, stimulus.coarse_masks
        rng = np.random.default_rng([self._seed, stimulus.number, 1])  # The same after a resumption.
        evidence = float(
            np.vdot(masks, self._template(planned.condition.pair, planned.condition.question, masks.shape))
        )
        signal = self.gain * evidence
        if planned.phase == "main":
            self.signals.append(signal)
        shift, rt_s = respond(np.array(signal), len(scene.keys), rng)
        right = list(planned.choices.values()).index(planned.answer)
        return Reply(scene.keys[(right + shift) % len(scene.keys)], round(float(rt_s), 3))


def respond(
    signals: NDArray[np.float64], answers: int, rng: np.random.Generator
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Return the answers, 0 being the right one, and their times. A signal is the z of a choice between two."""
    impressions = rng.normal(size=(answers, *signals.shape)) / 2**0.5
    impressions[0] += signals * (rng.random(signals.shape) > _LAPSES)
    second, first = np.sort(impressions, axis=0)[-2:]
    return impressions.argmax(0), 0.4 + rng.lognormal(0, 0.3, signals.shape) * 1.4 / (0.8 + first - second)


def pixel_template(study: Study, pair: str) -> NDArray[np.float32]:
    """Return the template, bands x h x w, of an observer who uses every pixel in proportion to its difference."""
    assert study.settings.bubbles is not None
    contrast = load_contrast(study, pair)
    planes = contrast.band_differences() if study.settings.bubbles.bands else contrast.difference()
    height, width = planes.shape[-2:]
    step = max(1, max(height, width) // _TEMPLATE_SIDE_PX)
    return _shrunk(planes, (max(1, width // step), max(1, height // step)))


def pixel_templates(study: Study) -> Templates:
    """Return the `pixel_template` of each pair or set that the study uses."""
    assert study.settings.bubbles is not None
    pairs = dict.fromkeys(condition.pair for condition in study.settings.bubbles.conditions)
    return {pair: pixel_template(study, pair) for pair in pairs}


def question_templates(study: Study) -> Templates:
    """Add to the `pixel_templates` one for each question of a pair, which rests on its own share of the parts."""
    templates = dict(pixel_templates(study))
    for pair in (
        templates.keys() & study.settings.pairs.keys() if study.settings.simulation.own_regions else ()
    ):
        questions, whole = study.settings.pairs[pair].answers, templates[pair]
        for turn, question in enumerate(questions):
            templates[pair, question] = whole * share_of_parts(whole.sum(axis=0), turn, len(questions))
    return templates


def _shrunk(planes: NDArray[np.float32], size: tuple[int, int]) -> NDArray[np.float32]:
    stack = planes.reshape(-1, *planes.shape[-2:])
    return np.stack([cv2.resize(plane, size, interpolation=cv2.INTER_AREA) for plane in stack])
