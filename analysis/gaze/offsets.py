"""Tracker offsets that only the gaze shows: a participant whose fixations lie beside everyone else's.

A habit, such as looking low, also moves all of a person's gaze. But only an offset brings it nearer to the others'
gaze on the same picture than to their gaze on another. So pictures that are alike, such as aligned faces, show none.
"""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from gazemix.analysis.gaze.trace import Floats, Indices

SMALLEST_DEG = 0.5  # Unless someone is off by this much, nobody is moved.
_FEWEST_PICTURES = 4
_MOST_PICTURES = 40  # Of one participant. More would only cost time.
_MOST_OWN, _MOST_OTHERS = 30, 200  # Fixations on one picture.
_REACH_DEG, _STEP_DEG, _BLUR_DEG = 4.0, 0.25, 0.5
_SIDE = round(2 * _REACH_DEG / _STEP_DEG) + 1
_SURE = 0.001  # The p-value from which a shift is taken for an offset, given that the best of many is tested.
_SWEEPS = 4


def find_offsets(
    xy_deg: Floats, people: Indices, pictures: Indices, fit: Callable[[Floats], float]
) -> Floats:
    """Return participants x 2: what to add to each one's gaze, which is given from the pictures' centres.

    Agreement cannot tell whose tracker was right. So all are moved to those for whom it is likeliest, which is
    the shift of everyone's gaze with the highest `fit` to the pictures.
    """
    shifts, shown = (
        np.zeros((people.max() + 1, 2)),
        [np.flatnonzero(pictures == p) for p in np.unique(pictures)],
    )
    seen = [np.unique(pictures[people == person], return_counts=False) for person in range(len(shifts))]
    for sweep in range(_SWEEPS):
        before = shifts.copy()
        for person, own in enumerate(seen):
            chosen = [shown[p] for p in own[:: -(-len(own) // _MOST_PICTURES) or 1]]
            views = [
                (_thin(r[people[r] == person], _MOST_OWN), _thin(r[people[r] != person], _MOST_OTHERS))
                for r in chosen
            ]
            placed = [
                [(xy_deg[r] + shifts[people[r]]) @ (1, 1j) for r in view] for view in views if len(view[1])
            ]
            if len(placed) >= _FEWEST_PICTURES:
                shifts[person] += _best_shift(placed, settling=bool(sweep))
        if np.abs(shifts - before).max() < SMALLEST_DEG / (1 + bool(sweep)):
            break
    if np.hypot(*shifts.T).max() < SMALLEST_DEG:
        return np.zeros_like(shifts)
    # Each choice is the median of those who lie near one participant.
    near = np.linalg.norm(shifts - shifts[:, None], axis=2) < 1.5 * SMALLEST_DEG
    frames = np.unique(
        [
            np.median(shifts[row], axis=0)
            for row in near
            if row.mean() >= 0.2 or row.sum() == near.sum(1).max()
        ],
        axis=0,
    )
    return max((shifts - frame for frame in frames), key=fit)


def _thin(rows: Indices, most: int) -> Indices:
    return rows[:: -(-len(rows) // most) or 1]


def _best_shift(views: Sequence[Sequence[np.ndarray]], settling: bool) -> Floats:
    """Return the shift that best lays one participant's gaze on the others', or none if the pictures disagree.

    Once someone has been found to be off, `settling` takes the small shifts that bring all into line without a test.
    """
    from scipy.special import stdtr

    same = np.array([_steps(own, others) for own, others in views])
    gains = same - np.mean([_steps(own, views[i - 1][1]) for i, (own, _) in enumerate(views)], axis=0)
    total, middle = gains.mean(axis=0), _SIDE // 2
    row, column = np.add(np.unravel_index(total[1:-1, 1:-1].argmax(), (_SIDE - 2, _SIDE - 2)), 1)
    lines = total[row, column - 1 : column + 2], total[row - 1 : row + 2, column]
    between = [np.clip((a - c) / (2 * (a - 2 * b + c) - 1e-12), -0.5, 0.5) for a, b, c in lines]
    shift = (np.array([column, row]) + between - middle) * _STEP_DEG
    # The peak must stand out both from chance and from no shift at all.
    tests = [gains[:, row, column], gains[:, row, column] - gains[:, middle, middle]]
    p = [
        stdtr(len(each) - 1, -each.mean() / (each.std(ddof=1) + 1e-12) * np.sqrt(len(each))) for each in tests
    ]
    small = settling and np.hypot(*shift) < 1.5 * SMALLEST_DEG
    return shift * (p[0] < _SURE and (small or p[1] < 50 * _SURE))


def _steps(own: np.ndarray, others: np.ndarray) -> Floats:
    """Return the density of the steps from one participant's fixations to the others'. Positions are x + iy."""
    steps = ((others - own[:, None]).ravel() + _REACH_DEG * (1 + 1j)) / _STEP_DEG + (0.5 + 0.5j)
    near = steps[(steps.real >= 0) & (steps.real < _SIDE) & (steps.imag >= 0) & (steps.imag < _SIDE)]
    counts = np.bincount(near.imag.astype(np.intp) * _SIDE + near.real.astype(np.intp), minlength=_SIDE**2)
    return cv2.GaussianBlur(counts.reshape(_SIDE, _SIDE) / len(steps), (0, 0), _BLUR_DEG / _STEP_DEG)
