"""Verdicts, planted regions and false regions: `python -m benchmarks.bubbles_errors [STUDIES]`."""

import math
import sys
from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.bubbles_studies import example_study, run_study, users_of
from gazemix.analysis.bubbles.maps import BandMap, map_trials
from gazemix.experiments.devices.display import Scene
from gazemix.experiments.simulation.bubbles_observer import pixel_templates
from gazemix.experiments.simulation.display import Observer, Reply
from gazemix.experiments.tasks.bubbles_stimulus import Stimulus
from gazemix.protocols.progress import track
from gazemix.protocols.study.classification import Classification
from gazemix.protocols.study.model import Study

PEOPLE, TRIALS = 6, 160
SKILL_SD = 0.4  # Of its logarithm.
PLACE = (0.275, 0.35)  # Of the planted region, in shares of the picture.
EVERYWHERE = np.ones((30, 40), np.float32)


class Hurried:
    """An observer who answers sooner, but no better, when one place is visible."""

    def __init__(self, observer: Observer) -> None:
        self._observer = observer

    def see(self, scene: Scene, time_s: float) -> Reply | None:
        reply = self._observer.see(scene, time_s)
        if reply is None or not isinstance(scene.subject, Stimulus):
            return reply
        mask = scene.subject.coarse_masks[0]
        shown = float(mask[int(PLACE[1] * mask.shape[0]), int(PLACE[0] * mask.shape[1])])
        return Reply(reply.key, reply.delay_s * (1 - 0.5 * shown))


def studies(
    study: Study, observer: Callable[[int], Observer], count: int, people: int = PEOPLE, trials: int = TRIALS
) -> Iterator[tuple[BandMap, BandMap]]:
    """Yield each study's model map and classic map."""
    for number in track(range(count), "Studies"):
        own = run_study(study, observer, number, people, trials)
        yield (
            map_trials(own, Classification(seed=number)).leading,
            map_trials(own, Classification(method="classic", seed=number)).leading,
        )


def at_place(found: BandMap) -> str | None:
    """Return what the region at the planted place rests on, if there is one."""
    place = np.multiply(PLACE, found.grid.size)
    near = (
        region for region in found.claimed if math.dist((region.x, region.y), place) < 2 * found.grid.sigma_px
    )
    return next((region.rests_on for region in near), None)


def false_regions(study: Study, count: int) -> None:
    shown = [
        [
            *map(
                bool,
                (model.regions, classic.regions, model.claimed, classic.claimed, classic.stat4ci.clusters),
            )
        ]
        for model, classic in studies(study, users_of(EVERYWHERE, study, SKILL_SD), count)
    ]
    model_rate, classic_rate, model_claims, classic_claims, stat4ci_rate = np.mean(shown, axis=0)
    print(
        f"| Only the amount visible matters | {count} | any region, pooled | {model_rate:.1%} | {classic_rate:.1%} |"
    )
    print(f"| | | any region claimed | {model_claims:.1%} | {classic_claims:.1%} |")
    print(f"| | | either Stat4Ci test passes | | {stat4ci_rate:.1%} |", flush=True)


def planted_regions(study: Study, count: int) -> None:
    anywhere = users_of(EVERYWHERE, study, SKILL_SD)
    spot = 0.01 * EVERYWHERE
    spot[9:12, 10:12] = 1
    for truth, observer in (
        ("A region helps", users_of(spot, study, SKILL_SD)),
        ("A region only speeds answers up", lambda seed: Hurried(anywhere(seed))),
    ):
        bases = np.array(
            [[at_place(each) or "" for each in both] for both in studies(study, observer, count)]
        )
        found, alone = (bases != "").mean(0), (bases == "speed alone").mean(0)
        print(f"| {truth} | {count} | found there | {found[0]:.0%} | {found[1]:.0%} |")
        print(f"| | | found, and labelled speed alone | {alone[0]:.0%} | |", flush=True)


def verdicts(study: Study, count: int) -> None:
    for pair, template in pixel_templates(study).items():
        maps = studies(study, users_of(template, study, SKILL_SD), count, people=10, trials=320)
        given = np.array([[each.verdict for each in both] for both in maps])
        for verdict in ("local", "diffuse"):
            model, classic = (given == verdict).mean(0)
            print(
                f"| The {pair} pair, 10 x 320 | {count} | {verdict} | {model:.0%} | {classic:.0%} |",
                flush=True,
            )


def main(count: int) -> None:
    print(
        f"| Truth ({PEOPLE} x {TRIALS} trials) | Studies | Outcome | Model | Classic |\n|---|---|---|---|---|"
    )
    with example_study() as study:
        verdicts(study, count // 20)
        planted_regions(study, count // 10)
        false_regions(study, count)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
