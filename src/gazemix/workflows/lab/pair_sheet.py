"""A sheet of each Bubbles condition as participants will see it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import PIL.Image

from gazemix.analysis.io.output import staged
from gazemix.analysis.plot.overlays import encode, heat, thumbnail
from gazemix.analysis.plot.style import Image
from gazemix.analysis.report.page import Block, Gallery, Section, Text, write_page
from gazemix.analysis.workers import in_threads
from gazemix.experiments.tasks.bubbles_plan import PlannedTrial, plan_bubbles
from gazemix.experiments.tasks.bubbles_stimulus import Stimulus, painter, scatter_bubbles
from gazemix.experiments.tasks.layout import require_equal_sizes
from gazemix.experiments.tasks.session import SessionState
from gazemix.protocols.study.model import Study
from gazemix.protocols.text import file_stem
from gazemix.stimuli.alignment import aligned, pair_flaws
from gazemix.stimuli.difference import difference_map
from gazemix.stimuli.pictures import Picture, load_picture

_GAP_PX = 30


def write_pair_sheet(study: Study) -> tuple[Path, list[str]]:
    """Write `results/check.html`. Return it, and the flaws of the pairs."""
    assert study.settings.bubbles is not None
    examples: dict[str, tuple[SessionState, PlannedTrial]] = {}
    for group in study.settings.bubbles.groups:
        state = SessionState(study.settings, study.pictures, study.settings.seed, group)
        for planned in plan_bubbles(state):
            if planned.phase == "main":
                examples.setdefault(planned.condition.pair, (state, planned))
    made = list(in_threads(lambda each: _section(*each), list(examples.values()), "Pairs", None))
    with staged(study.results, "check", earlier=["check.html"]) as stage:
        title = f"{study.settings.title}: the Bubbles stimuli"
        write_page(stage / "check.html", title, [section for section, _ in made])
    return study.results / "check.html", [flaw for _, flaws in made for flaw in flaws]


def write_aligned(study: Study) -> list[str]:
    """Write aligned copies of the pairs that need it into `results/aligned/`, and say what to do with them."""
    out, background, said = study.own(study.results / "aligned"), study.settings.pictures.background, []
    with staged(out, "check") as stage:
        for name, pair in study.settings.pairs.items():
            paths = [study.pictures[each] for each in pair.pictures]
            require_equal_sizes(paths)
            if copies := aligned(*(load_picture(path, background=background) for path in paths)):
                (stage / file_stem(name)).mkdir()
                for picture, pixels in zip(pair.pictures, copies, strict=True):
                    PIL.Image.fromarray(pixels).save(stage / file_stem(name) / f"{picture}.png")
                said.append(
                    f"Aligned copies of {' and '.join(pair.pictures)} are in {out / file_stem(name)}. To use them, "
                    "move the two originals out of the pictures' folder, and both copies into it."
                )
    return said or ["No pair needs aligning."]


def _section(state: SessionState, planned: PlannedTrial) -> tuple[Section, list[str]]:
    name, paint = planned.condition.pair, painter(state)
    blocks: list[Block] = []
    flaws: list[str] = []
    if len(planned.pictures) == 2:
        unmasked = scatter_bubbles(state, 0, replace(planned, phase="unmasked"), 0)
        names = state.settings.pairs[name].pictures
        blocks, flaws = _compare(names, paint(unmasked, names[0]), paint(unmasked, names[1]))
    return Section(name, [*blocks, *_masked(state, planned, paint)]), flaws


def _compare(names: tuple[str, str], first: Picture, second: Picture) -> tuple[list[Block], list[str]]:
    flaws = [f"Beside {names[0]}, {names[1]} {flaw}." for flaw in pair_flaws(first, second)]
    difference = heat(thumbnail(first), difference_map(first, second))
    images = [
        encode(thumbnail(first), names[0]),
        encode(thumbnail(second), names[1]),
        encode(difference, "Where they differ"),
    ]
    advice = (
        "People can answer by this alone, and the map will then not show what you study. Mend the pictures."
    )
    return [*(Text(f"{flaw} {advice}", "warning") for flaw in flaws), Gallery(images)], flaws


def _masked(
    state: SessionState, planned: PlannedTrial, paint: Callable[[Stimulus, str], Picture]
) -> list[Block]:
    """Show the staircase's first trial large, and harder ones small."""
    assert state.settings.bubbles is not None
    start = state.settings.bubbles.staircase.start
    images: list[Image] = []
    for count in dict.fromkeys(max(1, start // divisor) for divisor in (1, 2, 3, 5)):
        stimulus = scatter_bubbles(state, count, planned, count)
        row = _side_by_side([paint(stimulus, name) for name in planned.pictures])
        caption = f"{count} bubbles: {100 * stimulus.coarse_masks.mean():.0f} % visible"
        images.append(encode(thumbnail(row, (400 if images else 600) * len(planned.pictures)), caption))
    return [images[0], Gallery(images[1:], "As the staircase goes down")]


def _side_by_side(pictures: list[Picture]) -> Picture:
    gap = np.full((len(pictures[0]), _GAP_PX, 3), 255, np.uint8)
    return np.hstack([part for picture in pictures for part in (gap, picture)][1:])
