"""Tracker offsets that only the gaze shows: a participant whose fixations lie beside everyone else's.

A habit, such as looking low, also moves all of a person's gaze. But only an offset brings it nearer to the others'
gaze on the same picture than to their gaze on another. So pictures that are alike, such as aligned faces, show none.
Offsets are believed only if those from half of the pictures bring gaze together on the other half.
"""

from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from gazemix.analysis.gaze.density import Grid
from gazemix.analysis.gaze.trace import Floats, Indices

Places = NDArray[np.complex128]  # Degrees, as x + iy.
SMALLEST_DEG = 0.5  # Unless someone is off by this much, nobody is moved.
_FEWEST_PICTURES = 4
_MOST_PICTURES = 32  # Of one participant. More would only cost time.
_MOST_OWN, _MOST_OTHERS = 100, 300  # Fixations on one picture.
_REACH_DEG, _STEP_DEG, _BLUR_DEG = 4.0, 0.25, 0.5
_SIDE = round(2 * _REACH_DEG / _STEP_DEG) + 1
_SURE = 0.01  # The p-value, over pictures, from which offsets are believed.
_TESTED_PICTURES = 64
_SWEEPS = 6


def find_offsets(gaze: Places, people: Indices, pictures: Indices, fit: Callable[[Places], float]) -> Places:
    """Return what to add to each participant's gaze, which is given from the pictures' centres.

    Agreement cannot tell whose tracker was right. So all are moved to those for whom that is likeliest, which gives
    the shifts of highest `fit` to the pictures.
    """
    none = np.zeros(people.max() + 1, complex)
    views = _views(people, pictures)
    if not (known := np.array([len(own) >= _FEWEST_PICTURES for own in views])).any():
        return none
    halves = [
        _align(gaze, people, [[v for v in own if pictures[v[0][0]] % 2 == half] for own in views], none)
        for half in (0, 1)
    ]
    apart = (halves[0] - halves[1])[known]
    noise = np.median(np.abs(apart - _median(apart))) / 2 + 0.02
    halves = [known * (half - _median(half[known])) for half in halves]
    if not _bring_together(gaze, people, pictures, [half * (np.abs(half) > 2 * noise) for half in halves]):
        return none
    shifts = _align(gaze, people, [own if len(own) >= _FEWEST_PICTURES else [] for own in views], halves[0])
    # Each choice is the middle of those who lie near one participant, if they are a fifth of all or the most.
    near = np.abs(shifts[known] - shifts[known, None]) < 1.5 * SMALLEST_DEG
    crowds = near[near.mean(axis=1) >= min(0.2, near.mean(axis=1).max())]
    frames = np.unique(np.round([_median(shifts[known][crowd]) * 4 for crowd in crowds])) / 4
    shifts = max((known * (shifts - frame) for frame in frames), key=fit)
    shifts -= known * _median(
        shifts[known][np.abs(shifts[known]) <= max(1.5 * SMALLEST_DEG, np.abs(shifts[known]).min())]
    )
    shifts *= np.abs(shifts) > 2 * noise
    return shifts if np.abs(shifts).max() >= SMALLEST_DEG else none


def _bring_together(gaze: Places, people: Indices, pictures: Indices, halves: Sequence[Places]) -> bool:
    """Tell if each half's shifts make gaze agree better on the other half's pictures, picture after picture."""
    from scipy.special import stdtr

    side = int(2 * max(np.abs(gaze.real).max(), np.abs(gaze.imag).max()) + 2 * _REACH_DEG)
    # Three cells to a degree, with room for any shift.
    grid = Grid((3 * side, 3 * side), 3, min(256, 3 * side))

    def density(picture: int, shifts: Places) -> NDArray:
        rows = _thin(np.flatnonzero(pictures == picture), 10 * _MOST_OTHERS)
        places = 3 * (gaze[rows] + shifts[people[rows]] + side / 2 * (1 + 1j))
        return grid.fixation_map(np.column_stack([places.real, places.imag]), _BLUR_DEG)

    gains, count = [], pictures.max() + 1
    for picture in np.unique(np.linspace(0, count - 1, _TESTED_PICTURES).astype(int)):
        before, after = (
            [density(each, shifts) for each in (picture, (picture + 2) % count)]
            for shifts in (0 * halves[0], halves[1 - picture % 2])
        )
        gains.append(
            (np.vdot(after[0], after[0] - after[1]) - np.vdot(before[0], before[0] - before[1]))
            / np.vdot(before[0], before[0])
        )
    return bool(
        stdtr(len(gains) - 1, -np.mean(gains) / (np.std(gains, ddof=1) + 1e-9) * np.sqrt(len(gains))) < _SURE
    )


def _views(people: Indices, pictures: Indices) -> list[list[tuple[Indices, Indices]]]:
    """Return, for each participant and some of their pictures, their own rows and some of the others'."""
    shown = np.split(np.argsort(pictures, kind="stable"), np.bincount(pictures).cumsum()[:-1])
    views = []
    for person in range(people.max() + 1):
        rows = [shown[picture] for picture in _thin(np.unique(pictures[people == person]), _MOST_PICTURES)]
        both = [
            (_thin(r[people[r] == person], _MOST_OWN), _thin(r[people[r] != person], _MOST_OTHERS))
            for r in rows
        ]
        views.append([view for view in both if len(view[1])])
    return views


def _align(
    gaze: Places, people: Indices, views: Sequence[Sequence[tuple[Indices, Indices]]], start: Places
) -> Places:
    """Move each participant in turn to where their gaze best lies on the others', until all have settled."""
    shifts = start.copy()
    for _ in range(_SWEEPS):
        before = shifts.copy()
        for person, own in enumerate(views):
            if len(own) > 1:
                shifts[person] += _best_shift(
                    [[gaze[rows] + shifts[people[rows]] for rows in view] for view in own]
                )
        if np.quantile(np.abs(shifts - before), 0.95) < 1.5 * SMALLEST_DEG:
            break
    return shifts


def _best_shift(views: Sequence[Sequence[Places]]) -> complex:
    same = np.array([_steps(own, others) for own, others in views])
    elsewhere = np.mean([_steps(own, views[i - 1][1]) for i, (own, _) in enumerate(views)], axis=0)
    # Each picture gets the same say, or one with a single hot spot would decide.
    gains = ((same - elsewhere) / (same.std(axis=(1, 2), keepdims=True) + 1e-12)).sum(axis=0)
    gains = cv2.GaussianBlur(gains, (0, 0), _BLUR_DEG / _STEP_DEG)
    if not same.any():
        return 0j
    row, column = np.add(np.unravel_index(gains[1:-1, 1:-1].argmax(), (_SIDE - 2, _SIDE - 2)), 1)
    lines = gains[row, column - 1 : column + 2], gains[row - 1 : row + 2, column]
    x, y = (np.clip((a - c) / (2 * (a - 2 * b + c) - 1e-12), -0.5, 0.5) for a, b, c in lines)
    return complex(column + x - _SIDE // 2, row + y - _SIDE // 2) * _STEP_DEG


def _steps(own: Places, others: Places) -> Floats:
    """Count the steps from one participant's fixations to the others', as shares of all."""
    column, row = (
        ((part(others) + _REACH_DEG) / _STEP_DEG + 1.5 - part(own)[:, None] / _STEP_DEG)
        .clip(0, _SIDE + 1)
        .astype(np.intp)
        for part in (np.real, np.imag)
    )
    counts = np.bincount((row * (_SIDE + 2) + column).ravel(), minlength=(_SIDE + 2) ** 2)
    return counts.reshape(_SIDE + 2, -1)[1:-1, 1:-1] / row.size


def _thin(rows: Indices, most: int) -> Indices:
    return rows[:: -(-len(rows) // most) or 1]


def _median(places: Places) -> complex:
    return complex(np.median(places.real), np.median(places.imag))
