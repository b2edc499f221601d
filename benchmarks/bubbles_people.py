"""How often a region is claimed for the group: `python -m benchmarks.bubbles_people [STUDIES [PART...]]`.

The parts are `glimpses`, `task` and `faces`. None of their people is the fitted model's sum of Gaussian blobs.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from benchmarks.bubbles_errors import EVERYWHERE, SKILL_SD
from benchmarks.bubbles_gain import faces
from benchmarks.bubbles_studies import example_study, run_study, users_of
from gazemix.analysis.bubbles.maps import map_trials
from gazemix.analysis.bubbles.trials import Trials
from gazemix.protocols.progress import track
from gazemix.protocols.study.classification import Classification

SIZE, SIGMA_PX, MOST_BUBBLES = (160, 120), 6.0, 80
PATCH, PATCH_HALF_PX = (45, 80), (9, 6)
Case = tuple[str, Callable[[int], Trials], NDArray[np.bool_] | None]


def glimpsers(
    reliance: Sequence[float], lengths: int | Sequence[int], scatter_px: float, seed: int
) -> Trials:
    """Run people under a staircase who, with the probability `reliance`, know the answer at a glimpse of a patch.

    A glimpse is a bubble's centre in the patch; more add nothing. Otherwise they do better the more is visible.
    Each one's patch lies about `scatter_px` from the common place.
    """
    rng, people = np.random.default_rng(seed), len(reliance)
    patches = PATCH + scatter_px * rng.normal(size=(people, 1, 2))
    skill, level, length = rng.lognormal(0, SKILL_SD, people), np.full(people, 20.0), int(np.max(lengths))
    centres = rng.random((length, people, MOST_BUBBLES, 2)) * SIZE
    inside = (np.abs(centres - patches) < PATCH_HALF_PX).all(-1)
    shown, knows = np.zeros(inside.shape, bool), np.zeros((length, people), bool)
    correct = rng.random(knows.shape) < 0.5
    for trial in range(length):
        shown[trial] = np.arange(MOST_BUBBLES) < level.round()[:, None]
        glimpsed = (shown[trial] & inside[trial]).any(1) & (rng.random(people) < reliance)
        knows[trial] = glimpsed | (rng.random(people) > np.exp(-0.025 * skill * level))
        correct[trial] |= knows[trial]
        level = (level * np.where(correct[trial], 0.96, 0.96**-3)).clip(1, MOST_BUBBLES)
    rt_s = 0.3 + rng.wald(1.2 - 0.4 * knows, 4)
    trial, person, _ = np.nonzero(shown)
    everything = Trials(
        size=SIZE,
        sigma_px=SIGMA_PX,
        names=tuple(map(str, range(people))),
        participant=np.repeat(np.arange(people), length),
        block=np.zeros(people * length, np.intp),
        correct=correct.T.ravel(),
        rt_s=rt_s.T.ravel(),
        owner=person * length + trial,
        centres=centres[shown],
    )
    return everything.where((np.arange(length) < np.broadcast_to(lengths, people)[:, None]).ravel())


def glimpse_cases() -> Iterator[Case]:
    cases = {
        "Nobody uses a patch, 10 x 320": ([0] * 10, 320, 0),
        "Nobody does, 100 x 30": ([0] * 100, 30, 0),
        "1 of 10 relies on it, 10 x 1,000": ([1] + [0] * 9, 1000, 0),
        "2 of 10 do, 10 x 320": ([1] * 2 + [0] * 8, 320, 0),
        "2 of 10 do, 10 x 1,000": ([1] * 2 + [0] * 8, 1000, 0),
        "2 of 10 do, and ran 2,000 trials against 200": ([1] * 2 + [0] * 8, [2000] * 2 + [200] * 8, 0),
        "5 of 10 do, 10 x 320": ([1] * 5 + [0] * 5, 320, 0),
        "All use it in 30% of their glimpses, 10 x 320": ([0.3] * 10, 320, 0),
        "All do in 40%, 10 x 320": ([0.4] * 10, 320, 0),
        "All do in 20 to 80%, at places 3 px apart, 10 x 320": (np.linspace(0.2, 0.8, 10).tolist(), 320, 3),
        "All do in 50%, 6 x 320": ([0.5] * 6, 320, 0),
    }
    for name, design in cases.items():
        yield name, partial(glimpsers, *design), None


def task_cases() -> Iterator[Case]:
    """The simulated observers of `simulate`, in the real task. `share` of a user's evidence lies in one spot."""
    spot = 0 * EVERYWHERE
    spot[9:12, 10:12] = 1
    with example_study() as study:
        others = users_of(EVERYWHERE, study, SKILL_SD)
        for name, users, share in (
            ("2 of 10 use only a spot", 2, 1.0),
            ("All take 9% of their evidence there", 10, 0.09),
        ):
            own = users_of(share * spot / spot.mean() + 1 - share, study, SKILL_SD)

            def observer(seed: int, own: Callable = own, users: int = users) -> object:
                return (own if seed % 1000 < users else others)(seed)

            yield f"{name}, 10 x 320", partial(run_study, study, observer, people=10, trials=320), None


def redealt(trials: Trials, people: int, intact: int, length: int, seed: int) -> Trials:
    """Draw real people and trials. All but `intact` of them get the masks of other trials with as many bubbles."""
    rng = np.random.default_rng(seed)
    rank = rng.permutation(len(trials.names))[trials.participant]
    turn = np.arange(len(trials)) - np.searchsorted(trials.participant, trials.participant)
    first = rng.integers(turn.max() + 2 - length)
    kept = (rank < people) & (turn >= first) & (turn < first + length)
    trials, moved = trials.where(kept), np.flatnonzero(rank[kept] >= intact)
    counts, owner = trials.counts[moved], np.arange(len(trials))
    owner[moved[np.argsort(counts)]] = moved[np.lexsort((rng.random(len(moved)), counts))]
    return replace(trials, owner=owner[trials.owner])


def face_cases() -> Iterator[Case]:
    tasks, region = faces()
    cases = {
        "Emotion, everyone's masks shuffled, 10 x 320": ("emotion", 10, 0, 320),
        "Gender, everyone's masks shuffled, 10 x 320": ("gender", 10, 0, 320),
        "Emotion, 1 of 10 left unshuffled, 10 x 1,000": ("emotion", 10, 1, 1000),
        "Emotion, 2 of 10 left unshuffled, 10 x 1,000": ("emotion", 10, 2, 1000),
        "Emotion as it was, 10 x 100": ("emotion", 10, 10, 100),
    }
    for name, (task, *design) in cases.items():
        yield name, partial(redealt, tasks[task], *design), region


def main(count: int, parts: Sequence[str]) -> None:
    makers = {"glimpses": glimpse_cases, "task": task_cases, "faces": face_cases}
    print(
        f"| Truth | Any region in the pooled trials of {count} studies | Claimed for the group | Shown by |"
    )
    print("|---|---|---|---|")
    for name, study, region in (case for part in parts or makers for case in makers[part]()):
        maps = (
            map_trials(study(number), Classification(seed=number), region)
            for number in track(range(count), name)
        )
        first = [found.regions[0] for found in maps if found.regions]
        claimed, shown = (
            sum(each.claimed for each in first),
            np.median([each.people for each in first] or [0]),
        )
        print(f"| {name} | {len(first) / count:.1%} | {claimed / count:.1%} | {shown:.0f} |", flush=True)
    if "faces" in (parts or makers):
        tasks, region = faces()
        for task, trials in tasks.items():
            for each in map_trials(trials, Classification(), region).regions:
                print(
                    f"{task}: ({each.x:.0f}, {each.y:.0f}), p_people = {each.p_people:.4f}, shown by {each.people}"
                )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200, sys.argv[2:])
