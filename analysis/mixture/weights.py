"""The weights of a sample of fixations, and their intervals, with participants and pictures as the units.

A profile-likelihood interval respects the bounds at 0 and 1, but takes fixations as independent. Here its
threshold is multiplied by the design effect (Rao & Scott, 1984): how much more the estimate varies between
participants and pictures than independent fixations would make it. Student's t allows for having few of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from gazemix.analysis.gaze.trace import Flags, Floats, Indices
from gazemix.analysis.mixture.em import fit_weights, mixed

LEVEL = 0.95
FEWEST_PARTICIPANTS = 3
FEWEST_FIXATIONS = 30
FEWEST_PICTURES = 5  # With fewer, a result holds for these pictures only.
_EDGE = 1e-7
# Independent fixations would give 1.96. Participants who look far more alike than that do so by luck.
_LOWEST_THRESHOLD = 1.4
# At a weight of 0 or 1 the scores can be all the same, and then tell nothing of how participants differ.
_LOWEST_AT_A_BOUND = 1.96


@dataclass(frozen=True)
class Units:
    """Each fixation's participant and picture, as numbers, and how much it counts."""

    people: Indices
    pictures: Indices
    counts: Floats

    def take(self, rows: Indices | Flags | slice) -> "Units":
        return Units(self.people[rows], self.pictures[rows], self.counts[rows])

    @cached_property
    def sizes(self) -> dict[str, int]:
        found = {
            "participants": np.unique(self.people),
            "fixations": self.counts,
            "pictures": np.unique(self.pictures),
        }
        return {name: len(values) for name, values in found.items()}

    @property
    def samples_pictures(self) -> bool:
        return self.sizes["pictures"] >= FEWEST_PICTURES

    @property
    def obstacle(self) -> str:
        """Why these fixations allow no interval, if so."""
        for name, fewest in (("participants", FEWEST_PARTICIPANTS), ("fixations", FEWEST_FIXATIONS)):
            if self.sizes[name] < fewest:
                return f"no interval: it needs {fewest} {name}, and there are {self.sizes[name]}"
        return ""

    def mean(self, values: Floats) -> tuple[Floats, Floats]:
        """Return the mean of each column of `values`, and the margin of its interval."""
        influence = values * (self.counts / self.counts.sum())[:, None]
        if self.obstacle:
            return influence.sum(axis=0), np.full(values.shape[1], np.nan)
        variance, freedom = sampling_variance([(self, influence)], self.samples_pictures)
        return influence.sum(axis=0), critical_t(freedom) * np.sqrt(variance)


def sampling_variance(sides: Sequence[tuple[Units, Floats]], over_pictures: bool) -> tuple[Floats, Floats]:
    """Return the variance of an estimate, or of the sum of two, and its degrees of freedom (Satterthwaite).

    Each side gives the influence of its fixations on the estimate: fixations x estimates. A participant or picture
    that both sides have is one unit, so what they share cancels. Pictures add only the variance that is theirs, and
    not that of a participant's single view, which the participants already carry (Cameron et al., 2011).
    """
    parts = _between([(units.people, units.counts, influence) for units, influence in sides])
    if over_pictures:
        pictures = _between([(units.pictures, units.counts, influence) for units, influence in sides])
        views = _between([((u.people << 24) + u.pictures, u.counts, influence) for u, influence in sides])
        whole, single = (sum(variance for variance, _ in each) for each in (pictures, views))
        parts += [(variance * np.maximum(0, 1 - single / (whole + 1e-30)), df) for variance, df in pictures]
    total = np.sum([variance for variance, _ in parts], axis=0) + 1e-24
    return total, total**2 / (sum(variance**2 / df for variance, df in parts) + 1e-48 / parts[0][1])


def _between(sides: Sequence[tuple[Indices, Floats, Floats]]) -> list[tuple[Floats, float]]:
    """Return the variance, and its freedom, from the units of the first side alone, of the second, and of both."""
    labels, places = np.unique(np.concatenate([units for units, *_ in sides]), return_inverse=True)
    moves, shares = np.zeros((len(labels), sides[0][2].shape[1])), np.zeros((2, len(labels)))
    for share, (units, counts, influence) in zip(shares, sides, strict=False):
        own, places = places[: len(units)], places[len(units) :]
        share[:] = np.bincount(own, counts, len(labels)) / counts.sum()
        totals = np.column_stack([np.bincount(own, column, len(labels)) for column in influence.T])
        # The estimate is drawn toward each unit by that unit's share, which hides so much of its deviation.
        moves += (totals - share[:, None] * totals.sum(axis=0)) / np.sqrt(np.maximum(1 - share, 1e-9))[
            :, None
        ]
    kinds, sizes = (shares[0] > 0) + 2 * (shares[1] > 0), shares.sum(axis=0)
    # The freedom is one less than the units, or lower where a few of them gave most of the fixations.
    return [
        ((moves[of] ** 2).sum(axis=0), max(1.0, sizes[of].sum() ** 2 / (sizes[of] @ sizes[of]) - 1))
        for of in (kinds == kind for kind in (1, 2, 3))
        if of.any()
    ]


def critical_t(degrees_of_freedom: Floats | float, level: float = LEVEL) -> Floats:
    """Return Student's two-sided critical value."""
    return stdtrit(degrees_of_freedom, (1 + level) / 2)


@dataclass(frozen=True)
class Sample:
    """Fixations to fit. `densities` is fixations x factors, with NaN where a picture lacks a factor.

    The densities may depend on fitted parameters, those of the saccade kernel. Then `slopes` (fixations x factors x
    parameters) are the derivatives of their logarithms, and `precision` is what is known of them from elsewhere.
    `amounts`, shaped like `densities`, multiply the weights on pictures that have more or less of a factor.
    """

    densities: Floats
    units: Units
    slopes: Floats | None = None
    precision: Floats | None = None
    amounts: Floats | None = None

    def take(
        self, rows: Indices | slice = slice(None), columns: Sequence[int] | slice = slice(None)
    ) -> "Sample":
        """Return some fixations under some factors, with their densities taken as known."""
        amounts = None if self.amounts is None else self.amounts[rows][:, columns]
        return Sample(self.densities[rows][:, columns], self.units.take(rows), amounts=amounts)

    @cached_property
    def heights(self) -> Floats:
        """The fitted mixture's density at each fixation."""
        return mixed(self.densities, self.full_weights, self.amounts)

    @cached_property
    def full_weights(self) -> Floats:
        """The weights on a picture that has every factor."""
        return fit_weights(self.densities, self.units.counts, amounts=self.amounts)

    @cached_property
    def weights(self) -> Floats:
        """Each factor's share of all the fixations."""
        return self.full_weights * self._mean(self._exposure)

    @cached_property
    def responsibilities(self) -> Floats:
        """Each fixation's probability of coming from each factor."""
        return self._pull * self.full_weights

    @cached_property
    def scores(self) -> Floats:
        """The derivatives of each fixation's log-likelihood by the weights, and then by the further parameters."""
        further = [] if self.slopes is None else [np.einsum("ik,ikp->ip", self.responsibilities, self.slopes)]
        return np.hstack([self._pull - self._exposure, *further])

    def influence(self, held: Flags | None = None) -> Floats:
        """Return how far each fixation moves each weight, were weights free to pass 0. Those `held` stay at 0."""
        size, counts, weights = len(self.weights), self.units.counts[:, None], self.full_weights
        free = np.ones(self.scores.shape[1], bool)
        free[:size] = True if held is None else ~held
        information = self.scores.T @ (counts * self.scores)
        if self.precision is not None:
            information[size:, size:] += self.precision
        # Scaling all weights alike changes nothing. Any curvature in that direction makes the inverse exist.
        diagonal = information.diagonal() + 1e-6 * counts.sum()
        along = weights * diagonal[:size]
        information[:size, :size] += np.outer(along, along) / (along @ weights)
        information += np.diag(1e-7 * diagonal)
        priors = self._exposure * weights
        jacobian = np.zeros((len(free), size))
        jacobian[:size] = (
            np.diag(self._mean(self._exposure)) - self._exposure.T @ (counts * priors) / counts.sum()
        )
        through = np.linalg.solve(information[np.ix_(free, free)], jacobian[free])
        return counts * (self.scores[:, free] @ through + (priors - self.weights) / counts.sum())

    def intervals(self, groups: Sequence[Sequence[int]], map_variance: Floats | float = 0) -> Floats:
        """Return groups x 3: the joint weight of each group of factors, and the ends of its interval.

        `map_variance` is what the uncertainty of the maps themselves adds to each.
        """
        chosen = np.array([np.isin(np.arange(len(self.weights)), group) for group in groups])
        estimates, counts = np.minimum(1, chosen @ self.weights), self.units.counts
        if self.units.obstacle:
            return np.column_stack([estimates, np.full((len(groups), 2), np.nan)])
        # Scaled so, the factors that some pictures lack make a plain mixture whose weights are the shares.
        plain = Sample(
            np.nan_to_num(self.densities) * self._exposure / self._mean(self._exposure), self.units
        )
        independent = ((plain.influence() @ chosen.T) ** 2 / counts[:, None]).sum(axis=0)
        variance, freedom = sampling_variance(
            [(self.units, self.influence() @ chosen.T)], self.units.samples_pictures
        )
        t = critical_t(freedom)
        lowest = np.where(
            (estimates > _EDGE) & (estimates < 1 - _EDGE), _LOWEST_THRESHOLD, _LOWEST_AT_A_BOUND
        )
        thresholds = np.maximum(
            t * np.sqrt(variance / (independent + 1e-18)), lowest * np.sqrt(self._mean(counts))
        )
        steps = thresholds * np.sqrt(independent)
        ends = np.array(
            [_profile_bounds(plain, *each) for each in zip(chosen, thresholds, steps, strict=True)]
        )
        margins = np.hypot(ends - estimates[:, None], (t * np.sqrt(map_variance))[:, None])
        return np.column_stack([estimates, (estimates[:, None] + margins * [-1, 1]).clip(0, 1).round(12)])

    @cached_property
    def _exposure(self) -> Floats:
        """What turns each factor's full weight into its share on each fixation's picture."""
        present = ~np.isnan(self.densities) * (1 if self.amounts is None else self.amounts)
        return present / (present @ self.full_weights)[:, None]

    @cached_property
    def _pull(self) -> Floats:
        known = np.nan_to_num(self.densities) * (1 if self.amounts is None else self.amounts)
        return known / (known @ self.full_weights)[:, None]

    def _mean(self, values: Floats) -> Floats:
        return self.units.counts @ values / self.units.counts.sum()


def _profile_bounds(sample: Sample, chosen: Flags, threshold: float, step: float) -> list[float]:
    """Return the joint weights, below and above the estimate, at which the likelihood ratio's root is `threshold`."""
    if chosen.all():
        return [1.0, 1.0]
    densities, counts, weights = sample.densities, sample.units.counts, sample.weights
    estimate, peak = float(weights[chosen].sum()), counts @ np.log(densities @ weights)
    # With that weight held, any mixture is a mixture of pairs, each with one chosen factor and one other.
    first, second = (
        np.repeat(np.flatnonzero(chosen), (~chosen).sum()),
        np.tile(np.flatnonzero(~chosen), chosen.sum()),
    )
    low, rise = densities[:, second], densities[:, first] - densities[:, second]
    bounds = []
    for sign, room in ((-1, estimate), (1, 1 - estimate)):
        # Newton's method on the root, which is nearly a straight line, kept within what is known to bracket it.
        near, far, distance, shares = 0.0, np.inf, max(step, 1e-3), None
        while room - near > 2 * _EDGE:
            distance = min(distance, room - _EDGE)
            pairs = low + (estimate + sign * distance) * rise
            heights = pairs @ (shares := fit_weights(pairs, counts, shares))
            root = np.sqrt(max(2 * (peak - counts @ np.log(heights)), 1e-18))
            slope = -sign * counts @ (rise @ shares / heights) / root
            near, far = (distance, far) if root < threshold else (near, distance)
            guess = distance + (threshold - root) / max(slope, 1e-9)
            if abs(root - threshold) < 0.05 or far - near < 1e-4:
                room = min(max(guess, near), far, room)
                break
            distance = guess if near < guess < far else (near + min(far, room)) / 2
        bounds.append(estimate + sign * room)
    return bounds
