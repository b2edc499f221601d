"""What one Bubbles condition can be expected to give, from its pictures and any pilot sessions."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gazemix.analysis.bubbles.estimates import spread
from gazemix.analysis.bubbles.logs import Records, staircase_table, trials_from_records
from gazemix.analysis.bubbles.maps import BubblesMap, map_trials
from gazemix.analysis.bubbles.masks import Plane, mask_matrix
from gazemix.analysis.bubbles.power import VARIATION, PowerCurve, effect_size, power_curves
from gazemix.analysis.bubbles.trials import FEWEST_TRIALS, Trials
from gazemix.experiments.simulation.bubbles_observer import BubblesObserver, respond
from gazemix.protocols.study.bubbles import Condition
from gazemix.protocols.study.model import Study
from gazemix.protocols.study.simulation import Simulation
from gazemix.stimuli.pictures import resize
from gazemix.workflows.planning.rehearsal import rehearse

# As shares of the simulated observer's effect: the 10th, 50th and 90th percentile of what people may show.
ASSUMED_EFFECTS = {"cautious": 0.15, "likely": 0.3, "hopeful": 0.6}
_PERCENTILES = (0.1, 0.5, 0.9)
_FAINT = 0.05  # Of the largest difference. Less is taken for the noise of a camera or a JPEG.
_REHEARSED_TRIALS = 3200
_REPEATS = 64
_EFFECTS = np.geomspace(0.005, 1, 400)  # All that a pilot can lead to.


@dataclass(frozen=True)
class Forecast:
    """`records` are the pilot's if there is one, or else simulated.

    `spread` is the share of the picture over which the pixels differ, or None where they do not differ at all.
    Where a pilot is long enough for a `pilot_map`, the `effects` are measured. Otherwise they are assumed.
    """

    records: Records
    effects: dict[str, float]
    curves: list[PowerCurve]  # One for each effect.
    spread: float | None
    pilot_map: BubblesMap | None


def forecast(
    study: Study,
    condition: Condition,
    template: Plane,
    piloted: Records,
    effects: dict[str, float] = ASSUMED_EFFECTS,
    variation: float = VARIATION,
) -> Forecast:
    """Rehearse a condition. Enough `piloted` trials set the simulated observers' difficulty, and the effects."""
    simulation, settings = study.settings.simulation, study.settings.classification
    template = template * (template >= _FAINT * template.max((1, 2), keepdims=True))
    real, pilot_map, found = trials_from_records(piloted) if piloted else None, None, 0.0
    if real is not None and not real.obstacle():
        pilot_map = map_trials(real, settings)
        template, found = _followed(pilot_map, template)
        needed = max(0.001, staircase_table(piloted).late_visible.mean())
        simulation = simulation.model_copy(update={"visible_needed": needed})
    records, answered = _rehearsed(study, condition, template, simulation)
    if pilot_map:
        likely = ASSUMED_EFFECTS["likely"]
        unit = effect_size(answered(likely), template, settings) / likely
        effects = _measured_effects(found, unit, len(pilot_map.trials))
    cases = [answered(effect) for effect in effects.values()]
    extent = _difference_spread(cases[0][0], template) if template.any() else None
    return Forecast(piloted or records, effects, power_curves(cases, settings, variation), extent, pilot_map)


def _followed(pilot: BubblesMap, pixels: Plane) -> tuple[Plane, float]:
    """Return the template that the pilot's answers follow best, the pixels' or their own map, and how strongly."""
    by_pixels = effect_size([pilot.trials], pixels, pilot.settings)
    if pilot.verdict != "local" or not pilot.leading.density.any():
        return pixels, by_pixels
    own = np.zeros_like(pixels)
    for number, band in pilot.bands.items():
        if band.density.any():
            own[min(number, len(own)) - 1] += resize(band.density / band.density.mean(), own.shape[:0:-1])
    # A map fits the trials that it was made from by luck too, about as well as the threshold allows.
    luck = pilot.leading.threshold_z**2 / len(pilot.trials)
    by_own = max(0, effect_size([pilot.trials], own, pilot.settings) ** 2 - luck) ** 0.5
    return (own, by_own) if by_own > by_pixels else (pixels, by_pixels)


def _rehearsed(
    study: Study, condition: Condition, template: Plane, simulation: Simulation
) -> tuple[Records, Callable[[float], list[Trials]]]:
    """Run simulated observers. The function lets them answer the same masks many times over, with any effect."""
    task = study.settings.bubbles
    assert task is not None
    length = int(np.clip(task.trials, FEWEST_TRIALS, _REHEARSED_TRIALS // 4))
    seeds = range(_REHEARSED_TRIALS // length)
    observers = [BubblesObserver({condition.pair: template}, simulation, seed) for seed in seeds]
    records = rehearse(study, condition, observers.__getitem__, seeds, length)
    focused = np.concatenate([observer.signals for observer in observers])
    visible = [trial.visible for own in records.values() for trial in own if trial.phase == "main"]
    unfocused = np.repeat([observer.gain for observer in observers], length) * visible
    answers = len(task.answers(condition.pair, study.settings.pairs, study.pictures))
    trials = trials_from_records(records)

    def answered(effect: float) -> list[Trials]:
        signals = np.tile(effect * focused + (1 - effect) * unfocused, (_REPEATS, 1))
        chosen, times = respond(signals, answers, np.random.default_rng(study.settings.classification.seed))
        late = times > (task.deadline_s or np.inf)
        return [
            replace(trials, correct=correct, rt_s=rt_s)
            for correct, rt_s in zip((chosen == 0) & ~late, np.where(late, np.nan, times), strict=True)
        ]

    return records, answered


def _measured_effects(found: float, unit: float, trials: int) -> dict[str, float]:
    """Weigh a pilot's effect size with the assumed ones. A short pilot alone would often promise too much."""
    _, likely, hopeful = ASSUMED_EFFECTS.values()
    # Student's t with 2 degrees of freedom, which a long pilot overrules. Its 90th percentile is 1.886.
    t = 1.886 * np.log(_EFFECTS / likely) / np.log(hopeful / likely)
    log_belief = -1.5 * np.log(2 + t**2) - trials * (found - unit * _EFFECTS) ** 2 / 2
    belief = np.cumsum(np.exp(log_belief - log_belief.max()))
    bounds = _EFFECTS[np.searchsorted(belief / belief[-1], _PERCENTILES)]
    return dict(zip(ASSUMED_EFFECTS, bounds.tolist(), strict=True))


def _difference_spread(trials: Trials, template: Plane) -> float:
    masks = mask_matrix(next(iter(trials.by_band().values())), model=False)
    # Squared, since a strong local difference outweighs a slight one everywhere.
    return spread(masks, resize(template.sum(0) ** 2, masks.searched.shape[::-1]))
