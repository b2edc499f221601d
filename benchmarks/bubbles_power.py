"""The power that `pilot` predicts, beside full simulated studies: `python -m benchmarks.bubbles_power [STUDIES]`."""

import sys
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from benchmarks.bubbles_gain import faces
from benchmarks.bubbles_studies import CONDITION, example_study, run_study, users_of
from gazemix.analysis.bubbles.estimates import model_estimate
from gazemix.analysis.bubbles.maps import map_trials
from gazemix.analysis.bubbles.masks import mask_matrix
from gazemix.analysis.bubbles.power import VARIATION, effect_size
from gazemix.analysis.bubbles.scores import score_trials
from gazemix.analysis.bubbles.trials import Trials
from gazemix.experiments.simulation.bubbles_observer import pixel_templates, respond
from gazemix.experiments.simulation.display import Observer
from gazemix.protocols.study.classification import Classification
from gazemix.protocols.study.model import Study
from gazemix.stimuli.masks import bubble_mask
from gazemix.workflows.planning.forecast import forecast

DESIGNS = (  # Pair, effect, participants, trials each.
    ("hatchback", 0.6, 2, 160),
    ("hatchback", 0.6, 6, 50),
    ("hatchback", 0.3, 6, 160),
    ("hatchback", 0.3, 6, 320),
    ("hatchback", 0.3, 10, 160),
    ("hatchback", 0.15, 10, 320),
    ("hatchback", 0.3, 30, 40),
    ("saloon", 0.6, 6, 320),
)


def real_effect(trials: Trials) -> float:
    """Return real people's effect: each half of them beside observers who use the other half's map and no more."""
    settings, rng, effects = Classification(), np.random.default_rng(1), []
    for half in (trials.participant % 2 == 0, trials.participant % 2 == 1):
        own, others = trials.where(half), trials.where(~half)
        shown = mask_matrix(others)
        template = model_estimate(shown, shown.project(score_trials(others, shown.visible).combined)).credible
        masks = (
            bubble_mask(centres, own.size, own.sigma_px, template.shape[::-1])
            for centres in np.split(own.centres[np.argsort(own.owner)], np.cumsum(own.counts)[:-1])
        )
        evidence = np.array([np.vdot(mask, template) for mask in masks], float)
        evidence /= (np.bincount(own.participant, evidence) / np.bincount(own.participant))[own.participant]
        answers = (respond(gain * evidence, 2, rng) for gain in np.geomspace(0.5, 5, 40))
        chosen, rt_s = min(answers, key=lambda each: abs(np.mean(each[0] == 0) - own.correct.mean()))
        simulated = replace(own, correct=chosen == 0, rt_s=rt_s)
        real, unit = (effect_size([each], template[None], settings) for each in (own, simulated))
        effects.append(real / unit)
    return float(np.mean(effects))


def real_variation(trials: Trials, region: NDArray[np.bool_]) -> float:
    """Return how much people's z at the first region's peak vary beyond chance, as a share of their mean."""
    band = map_trials(trials, Classification(), region).leading
    z = np.array(
        [band.grid.enlarge(own)[int(band.regions[0].y), int(band.regions[0].x)] for own in band.trust.maps]
    )
    return max(0, z.var(ddof=1) - 1) ** 0.5 / z.mean()


def varied(study: Study, template: NDArray[np.float32], effect: float, seed: int) -> Observer:
    """Return an observer with an effect of their own. They vary as much as the forecast assumes, but evenly."""
    own = min(1, effect * (1 + VARIATION * 3**0.5 * np.random.default_rng(seed).uniform(-1, 1)))
    return users_of(own * template + (1 - own) * template.mean(), study)(seed)


def main(study: Study, count: int) -> None:
    templates = pixel_templates(study)
    print(f"| Pair | Effect | Design | Predicted | Found in {count} studies |\n|---|---|---|---|---|")
    for pair, effect, people, trials in DESIGNS:
        observer = partial(varied, study, templates[pair], effect)
        maps = (
            map_trials(
                run_study(study, observer, number, people, trials), study.settings.classification
            ).leading
            for number in range(count)
        )
        found = sum(bool(each.claimed) for each in maps) / count
        task = study.settings.bubbles.model_copy(update={"trials": trials})
        planned = replace(study, settings=study.settings.model_copy(update={"bubbles": task}))
        (curve,) = forecast(planned, CONDITION, templates[pair], {}, {"planted": effect}).curves
        predicted = curve.power(people, trials)
        print(f"| {pair} | {effect:g} | {people} x {trials} | {predicted:.0%} | {found:.0%} |", flush=True)


if __name__ == "__main__":
    tasks, face = faces()
    for task, real in tasks.items():
        print(f"Real people who judge {task} have an effect of {real_effect(real):.2f}.")
        print(f"It varies between them by {real_variation(real, face):.0%}.")
    with example_study() as example:
        main(example, int(sys.argv[1]) if sys.argv[1:] else 200)
