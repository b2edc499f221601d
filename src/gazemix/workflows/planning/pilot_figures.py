"""The charts of a pilot report."""

from itertools import islice
from pathlib import Path

import numpy as np

from gazemix.analysis.bubbles.logs import Records
from gazemix.analysis.bubbles.masks import Plane
from gazemix.analysis.bubbles.result import ClassificationMap
from gazemix.analysis.plot import overlays
from gazemix.analysis.plot.style import Image, chart
from gazemix.analysis.report.page import Gallery
from gazemix.stimuli.pictures import Picture
from gazemix.workflows.planning.forecast import Forecast
from gazemix.workflows.planning.pilot_advice import WANTED_POWER

_MOST_LINES = 6
_RUNNING_TRIALS = 40
_FEWEST_TRIALS = 10


def evidence_figure(picture: Picture, template: Plane, pilot: ClassificationMap | None) -> Gallery:
    """Show where the pixels differ, and where any pilot participants decided."""
    backdrop = overlays.thumbnail(picture, 480)
    images = [overlays.encode(overlays.heat(backdrop, template.sum(0)), "Where the pictures' pixels differ.")]
    if pilot:
        drawn = overlays.heat(backdrop, pilot.map, max(pilot.map.max(), pilot.leading.threshold_z))
        images.append(overlays.encode(drawn, f"The pilot's own map. {pilot.finding}"))
    return Gallery(images)


def staircase_figure(records: Records, target: float, who: str, file: Path) -> Image:
    """Plot a few participants' bubble count, visible area and running accuracy."""
    with chart(10, 2.7) as drawing:
        count, visible, accuracy = drawing.figure.subplots(1, 3)
        for name, trials in islice(records.items(), _MOST_LINES):
            main = [trial for trial in trials if trial.phase == "main"]
            number = np.arange(1, len(main) + 1)
            counts = [len(trial.centres) if trial.bands is None else trial.bands.count(1) for trial in main]
            right = np.convolve([trial.correct for trial in main], np.ones(_RUNNING_TRIALS))[: len(main)]
            count.plot(number, counts, linewidth=0.9, label=name)
            visible.plot(number, [100 * trial.visible for trial in main], linewidth=0.9)
            share = right / np.minimum(number, _RUNNING_TRIALS)
            accuracy.plot(number[_FEWEST_TRIALS:], 100 * share[_FEWEST_TRIALS:], linewidth=0.9)
        accuracy.axhline(100 * target, color="black", linestyle="--", linewidth=1)
        count.set(xlabel="Trial", ylabel="Bubbles", ylim=(0, None))
        visible.set(xlabel="Trial", ylabel="Visible area (%)", ylim=(0, None))
        accuracy.set(xlabel="Trial", ylabel=f"Right in the last {_RUNNING_TRIALS} trials (%)", ylim=(0, 102))
        drawing.figure.legend(loc="outside right center")
        return drawing.image(f"The staircases of {who}. The dashed line is the target.", file)


def power_figure(forecast: Forecast, participants: int, trials: int, file: Path) -> Image:
    """Plot power against participants and against trials, the other being as planned."""
    with chart(10, 2.9) as drawing:
        by_people, by_trials = drawing.figure.subplots(1, 2, sharey=True)
        people, lengths = np.arange(1, 4 * participants + 1), np.linspace(trials / 8, 3 * trials, 60)
        for (name, effect), curve in zip(forecast.effects.items(), forecast.curves, strict=True):
            by_people.plot(people, 100 * curve.power(people * trials), label=f"{name}: effect {effect:.2f}")
            by_trials.plot(lengths, 100 * curve.power(lengths * participants))
        for axes, planned in ((by_people, participants), (by_trials, trials)):
            axes.axhline(100 * WANTED_POWER, color="black", linestyle="--", linewidth=1)
            axes.axvline(planned, color="grey", linestyle=":", linewidth=1)
        by_people.set(xlabel=f"Participants, with {trials} trials each", ylabel="Power (%)", ylim=(0, 102))
        by_trials.set(xlabel=f"Trials each, with {participants} participants")
        drawing.figure.legend(loc="outside right center")
        return drawing.image("The chance of finding any significant region. Dotted lines are the plan.", file)
