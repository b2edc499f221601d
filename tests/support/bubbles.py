"""Bubbles tables with a planted truth, made without the product's own task, masks or observer."""

import numpy as np
import pandas as pd
from scipy.special import ndtr

SIZE, SIGMA = (160, 120), 6.0
SPOT = (45.0, 80.0)  # Off both midlines, so that a flip or a transposition shows.


def shown(centres, place, sigma=SIGMA):
    """How much of one place a mask reveals, from 0 to 1."""
    return min(1.0, np.exp(-((centres - place) ** 2).sum(1) / (2 * sigma**2)).sum())


def at(*places, gain=3.0):
    """Evidence from a few places, on top of a little from anywhere."""
    return lambda centres: 0.008 * len(centres) + gain * np.mean([shown(centres, place) for place in places])


def anywhere(centres):
    return 0.03 * len(centres)


def tables(evidence, people=4, trials=250, seed=0, hurry=None, size=SIZE):
    """Run observers of unequal skill under a staircase. Evidence makes them right and quick; `hurry` only quick."""
    rng = np.random.default_rng(seed)
    rows, places = [], []
    for person in range(people):
        skill, pace, count = rng.lognormal(0, 0.3), rng.lognormal(0, 0.3), 20.0
        for trial in range(trials):
            centres = (rng.random((round(count), 2)) * size).round(2)
            impression = skill * evidence(centres) + rng.normal()
            haste = ndtr(abs(impression)) + (hurry(centres) if hurry else 0)
            rt_s = round(pace * rng.lognormal(1 - haste, 0.25), 3)
            rows.append((len(rows) + 1, f"p{person + 1}", int(impression > 0), rt_s, 1 + trial // 100))
            places.append(np.column_stack([np.full(len(centres), len(rows)), centres]))
            count = np.clip(count * (0.96 if impression > 0 else 0.96**-3), 1, 80)
    return (
        pd.DataFrame(rows, columns=["trial_id", "participant", "correct", "rt_s", "block"]),
        pd.DataFrame(np.vstack(places), columns=["trial_id", "x", "y"]).astype({"trial_id": int}),
    )


def joined(*studies):
    """Pool the tables of several studies, whose participants stay apart."""
    trials, bubbles = [], []
    for number, (own, places) in enumerate(studies):
        names = own.participant + "abcdefghij"[number]
        trials.append(own.assign(trial_id=own.trial_id + 10**6 * number, participant=names))
        bubbles.append(places.assign(trial_id=places.trial_id + 10**6 * number))
    return pd.concat(trials, ignore_index=True), pd.concat(bubbles, ignore_index=True)


def write_tables(folder, trials, bubbles):
    """Save both tables, and return the options of `gazemix classify` that name them."""
    trials.to_csv(folder / "trials.csv", index=False)
    bubbles.to_csv(folder / "bubbles.csv", index=False)
    files = ("--trials", folder / "trials.csv", "--bubbles", folder / "bubbles.csv")
    return (*files, "--size", *SIZE, "--sigma", SIGMA)


def peak(plane):
    """The x and y of a map's highest pixel."""
    return np.unravel_index(np.nanargmax(plane), plane.shape)[::-1]
