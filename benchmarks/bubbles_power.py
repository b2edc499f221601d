"""The power that `pilot` predicts, beside full simulated studies: `python -m benchmarks.bubbles_power [STUDIES]`."""

import sys
from dataclasses import replace

import numpy as np

from benchmarks.bubbles_gain import faces
from benchmarks.bubbles_studies import CONDITION, example_study, run_study, users_of
from gazemix.analysis.bubbles.maps import map_trials
from gazemix.analysis.bubbles.power import effect_size
from gazemix.analysis.bubbles.trials import Trials
from gazemix.experiments.simulation.bubbles_observer import pixel_templates, respond
from gazemix.protocols.study.classification import Classification
from gazemix.protocols.study.model import Study
from gazemix.stimuli.masks import bubble_mask
from gazemix.workflows.planning.forecast import forecast

DESIGNS = (  # Pair, effect, participants, trials each.
    ("hatchback", 1.0, 1, 80),
    ("hatchback", 1.0, 2, 80),
    ("hatchback", 0.6, 1, 160),
    ("hatchback", 0.6, 2, 160),
    ("hatchback", 0.3, 2, 320),
    ("hatchback", 0.3, 4, 320),
    ("hatchback", 0.15, 6, 320),
    ("saloon", 1.0, 4, 320),
)


def real_effect(trials: Trials) -> float:
    """Return real people's effect: each half of them beside observers who use the other half's map and no more."""
    settings, rng, effects = Classification(permutations=100), np.random.default_rng(1), []
    for half in (trials.participant % 2 == 0, trials.participant % 2 == 1):
        own, template = trials.where(half), map_trials(trials.where(~half), settings).leading.density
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


def main(study: Study, count: int) -> None:
    templates = pixel_templates(study)
    print(f"| Pair | Effect | Design | Predicted | Found in {count} studies |\n|---|---|---|---|---|")
    for pair, effect, people, trials in DESIGNS:
        observer = users_of(effect * templates[pair] + (1 - effect) * templates[pair].mean(), study)
        maps = (
            map_trials(
                run_study(study, observer, number, people, trials), study.settings.classification
            ).leading
            for number in range(count)
        )
        found = sum(bool(each.regions) for each in maps) / count
        task = study.settings.bubbles.model_copy(update={"trials": trials})
        planned = replace(study, settings=study.settings.model_copy(update={"bubbles": task}))
        (curve,) = forecast(planned, CONDITION, templates[pair], {}, {"planted": effect}).curves
        predicted = curve.power(people * trials)
        print(f"| {pair} | {effect:g} | {people} x {trials} | {predicted:.0%} | {found:.0%} |", flush=True)


if __name__ == "__main__":
    for task, real in faces()[0].items():
        print(f"Real people who judge {task} have an effect of {real_effect(real):.2f}.")
    with example_study() as example:
        main(example, int(sys.argv[1]) if sys.argv[1:] else 200)
