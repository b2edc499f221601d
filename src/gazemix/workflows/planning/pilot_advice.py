"""What a forecast means for a lab: how many people to run, and for how long."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from gazemix.analysis.bubbles.logs import Records
from gazemix.analysis.bubbles.maps import LOCAL_SPREAD
from gazemix.analysis.bubbles.masks import Plane
from gazemix.analysis.bubbles.power import MOST_PEOPLE, VARIATION
from gazemix.analysis.plot import overlays
from gazemix.analysis.plot.bubbles import map_picture, power_chart, staircase_chart
from gazemix.analysis.report.bubbles import finding
from gazemix.analysis.report.page import Block, Gallery, Text
from gazemix.protocols.study.bubbles import Bubbles, Condition
from gazemix.stimuli.pictures import Picture
from gazemix.workflows.planning.forecast import Forecast

WANTED_POWER = 0.8
_ASSUMED_RT_S = (1.0, 3.0)
_BREAK_S = 45
_INSTRUCTIONS_S = 180
LENGTH_ASSUMPTIONS = (
    f"Minutes, with {_INSTRUCTIONS_S // 60} for the instructions and {_BREAK_S} s for each break. Answers take as "
    f"long as in the pilot or, without one, {_ASSUMED_RT_S[0]:g} to {_ASSUMED_RT_S[1]:g} s."
)


def recommendation(expected: Forecast, participants: int, trials: int) -> str:
    """Judge the plan of so many participants, with so many trials each."""
    if expected.spread is None:
        return "The pictures are the same, so no map can come of them. Check the files."
    if (
        expected.pilot_map
        and expected.pilot_map.verdict == "local"
        and expected.pilot_map.leading.density.any()
    ):
        return "The pilot alone already shows a local region. " + _numbers(expected, participants, trials)
    if expected.spread > LOCAL_SPREAD:
        return (
            "Expect no local map: the pictures differ over much of their area, as after a change of colour, "
            "lighting or alignment. More trials will not help, unless people single out one part themselves. "
            "Make the pictures differ in a few parts only."
        )
    return _numbers(expected, participants, trials)


def _numbers(expected: Forecast, participants: int, trials: int) -> str:
    curves, effects = expected.curves, expected.effects.values()
    low, likely, high = (curve.power(participants, trials) for curve in curves)
    most, enough, least = (curve.people_needed(WANTED_POWER, trials) for curve in curves)
    text = (
        f"The plan of {participants} participant{'s' * (participants > 1)} x {trials} trials "
        f"has a power of {low:.0%} to {high:.0%} (likely {likely:.0%}), "
        f"for {'a measured' if expected.pilot_map else 'an assumed'} effect of "
        f"{min(effects):.2f} to {max(effects):.2f}. "
    )
    if participants < curves[0].fewest:
        text += f"With fewer than {curves[0].fewest}, a region is claimed for these people only. "
    if enough > MOST_PEOPLE:
        return (
            text
            + "The pictures' differences promise no region in any practical study. Pilot more people, or change them."
        )
    top = f"{most:.0f}" if most <= MOST_PEOPLE else f"over {MOST_PEOPLE}"
    needed = (
        f"{least:.0f} to {top} participants (likely {enough:.0f})" if least < most else f"{top} participants"
    )
    text += f"{WANTED_POWER:.0%} power for a region that holds over participants takes {needed}. "
    # A study that barely finds its strongest region maps the others poorly, so twice the likely trials are asked.
    wanted = min(most, curves[1].people_needed(WANTED_POWER, trials / 2), MOST_PEOPLE)
    return text + ("Keep the plan." if wanted <= participants else f"Run {wanted:.0f} participants.")


def _effect_note(expected: Forecast) -> str:
    """Say what an effect is, and where the forecast's come from."""
    meaning = (
        "An effect of 1 is a simulated observer who uses every pixel that differs, and nothing else. At 0.5, half "
        "of the evidence comes from those pixels and half from anywhere. People are taken to use the same "
        f"places, with effects that vary by {VARIATION:.0%} of their mean. "
    )
    if not expected.pilot_map:
        return (
            meaning
            + "These effects are assumptions. A pilot of a few people (run with --pilot) measures them."
        )
    return meaning + (
        "These effects are an estimate and its 80% interval, from the pilot and, as far as that is short, from "
        "the usual assumptions. Where the pilot's own map has local regions that its answers follow better than "
        "the pixels that differ, those regions stand in for the pixels."
    )


def outlook_blocks(
    expected: Forecast,
    picture: Picture,
    template: Plane,
    participants: int,
    task: Bubbles,
    who: str,
    out: Path,
) -> list[Block]:
    """Show where the pixels differ and where any pilot participants decided, the power and the staircases."""
    backdrop = overlays.thumbnail(picture, 480)
    images = [overlays.encode(overlays.heat(backdrop, template.sum(0)), "Where the pictures' pixels differ.")]
    if pilot := expected.pilot_map:
        drawn = map_picture(pilot, pilot.leading, backdrop)
        images.append(overlays.encode(drawn, f"The pilot's own map, in z. {finding(pilot)}"))
    names = (f"{name}: effect {effect:.2f}" for name, effect in expected.effects.items())
    curves = dict(zip(names, expected.curves, strict=True))
    return [
        Gallery(images),
        power_chart(curves, WANTED_POWER, participants, task.trials, out / "power.svg"),
        Text(_effect_note(expected), "note"),
        staircase_chart(expected.records, task.staircase.target, who, out / "staircases.svg"),
    ]


def session_lengths(task: Bubbles, piloted: Mapping[Condition, Records]) -> pd.DataFrame:
    """Return each group's trials, and its minutes for quick and for slow participants."""

    def answer_s(condition: Condition) -> tuple[float, float]:
        waits = [
            np.mean([t.rt_s or task.deadline_s or 0 for t in own]) for own in piloted[condition].values()
        ]
        bounds = np.minimum(waits or _ASSUMED_RT_S, task.deadline_s or np.inf)
        return bounds.min(), bounds.max()

    each = task.unmasked_trials + task.practice_trials + task.trials
    between_s = task.dot_s + task.feedback * task.feedback_s
    rows = []
    for name, group in task.groups.items():
        trials_s = each * (np.array([answer_s(condition) for condition in group]) + between_s).sum(0)
        breaks = (task.trials * len(group) - 1) // task.break_every
        rows.append((name, each * len(group), *(trials_s + breaks * _BREAK_S + _INSTRUCTIONS_S) / 60))
    return pd.DataFrame(rows, columns=["group", "trials", "least_min", "most_min"])
