"""Where two conditions' fixation maps differ, with no factors, by permuting participants as iMap4 does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from gazemix.analysis.gaze.density import Grid, normalise
from gazemix.analysis.gaze.trace import Flags, Floats, Indices
from gazemix.analysis.mixture.kernel import Kernel, Saccades

PERMUTATIONS = 4999
_REGION_PERMUTATIONS = 1999
_STEADYING = (
    0.25  # Of the mean spread over a picture. It keeps a place where hardly anyone looked from leading.
)


@dataclass(frozen=True)
class TwoMaps:
    """Both conditions' fixations on one picture. `second` marks those of the second condition."""

    image: str
    saccades: Saccades
    xy: Floats
    people: Indices
    counts: Floats
    second: Flags


@dataclass(frozen=True)
class DifferenceMap:
    """The first condition's fixation density less the second's, as multiples of the uniform one.

    `regions` numbers the places where they differ, from 1, and `p` is each place's corrected p-value.
    """

    image: str
    grid: Grid
    difference: Floats
    regions: NDArray[np.int32]
    p: Floats

    def rows(self) -> Iterator[dict[str, float]]:
        """Describe each region, by its peak in the picture's pixels."""
        cell = np.divide(self.grid.size, self.grid.cells)
        for number in range(1, self.regions.max() + 1):
            inside = self.regions == number
            peak = np.unravel_index(np.abs(self.difference * inside).argmax(), inside.shape)
            x, y = (np.array(peak[::-1]) + 0.5) * cell
            shift = self.difference[inside].sum() / inside.size
            area = inside.sum() * cell.prod()
            yield {"x": x, "y": y, "area_px": area, "difference": shift, "p_corrected": self.p[inside].min()}


@dataclass(frozen=True)
class MapTest:
    """The permutation test of one comparison on all of its pictures.

    Each participant's map counts once. Those in both conditions have their two maps swapped, and the others change
    condition, alike on every picture. With `kernels`, the sides' saccades differ, which alone moves a fixation map.
    A difference must then also show in what is left when each side's own saccades are accounted for.
    """

    pictures: Sequence[TwoMaps]
    fovea_deg: float
    kernels: tuple[Kernel, Kernel] | None = None

    def p_values(self) -> tuple[Floats, Floats, Floats, float]:
        """Return each picture's overlap, its p-value, that corrected for all pictures, and the p-value of all.

        The statistic is the squared distance between the mean maps, without the part that their noise adds, over its
        standard error (Chen & Qin, 2010). So it holds where one side's maps are the noisier.
        """
        overlaps, versions = [], []
        for picture in self.pictures:
            maps, second = self._maps(picture)
            overlaps.append(1 - np.abs(_shares(second[:1]) @ maps[0]).mean() / 2)
            versions.append([_distance(each, second) for each in maps])
        distances, variances = np.array(versions).transpose(2, 1, 0, 3)  # Versions x pictures x permutations.
        z = distances / np.sqrt(variances + 1e-20)
        together = distances.sum(axis=1) / np.sqrt(variances.sum(axis=1) + 1e-20)
        alone, corrected = _reached(z, z[..., :1]), _reached(z.max(axis=1, keepdims=True), z[..., :1])
        return (
            np.array(overlaps),
            alone.max(0),
            corrected.max(0),
            float(_reached(together, together[:, :1]).max()),
        )

    def regions(self, comparisons: int, alpha: float) -> Iterator[DifferenceMap]:
        """Yield each picture's difference, corrected by the largest one over all places and all pictures."""
        observed, largest = [], []
        for picture in self.pictures:
            maps, second = self._maps(picture)
            shares = _shares(second[: _REGION_PERMUTATIONS + 1])
            spread = maps.std(axis=1, keepdims=True)
            scaled = maps / (spread + _STEADYING * spread.mean(axis=2, keepdims=True) + 1e-9)
            z = shares / (np.linalg.norm(shares, axis=1, keepdims=True) + np.float32(1e-9)) @ scaled
            observed.append((shares[0] @ maps[0], z[:, 0].copy()))
            largest.append(np.maximum(z.max(axis=2), -z.min(axis=2)))
        null = np.sort(np.max(largest, axis=0), axis=1)
        for picture, (difference, z) in zip(self.pictures, observed, strict=True):
            below = [
                np.searchsorted(each, np.sign(difference) * own - 1e-5)
                for each, own in zip(null, z, strict=True)
            ]
            shape = picture.saccades.grid.cells[::-1]
            p = np.minimum(1, comparisons * (1 - np.min(below, axis=0) / null.shape[1])).reshape(shape)
            regions, difference = np.zeros(shape, np.int32), difference.reshape(shape)
            for sign in (1, -1):
                found = cv2.connectedComponents(((p < alpha) & (sign * difference > 0)).astype(np.uint8))[1]
                regions += (found + regions.max()) * (found > 0)
            yield DifferenceMap(picture.image, picture.saccades.grid, difference, regions, p)

    @cached_property
    def _labels(self) -> tuple[Indices, Flags]:
        """A unit is a participant in a condition. Return all, and which are second: as seen, and then permuted."""
        units = np.unique(np.concatenate([2 * each.people + each.second for each in self.pictures]))
        labels, paired = np.tile(units % 2 == 1, (PERMUTATIONS + 1, 1)), np.isin(units ^ 1, units)
        rng = np.random.default_rng(0)
        labels[1:, ~paired] = rng.permuted(labels[1:, ~paired], axis=1)
        labels[1:, paired] ^= (rng.random((PERMUTATIONS, paired.sum() // 2)) < 0.5).repeat(2, axis=1)
        return units, labels

    def _maps(self, picture: TwoMaps) -> tuple[NDArray[np.float32], Flags]:
        """Return versions x units x cells, and the labels of those units."""
        grid, own = picture.saccades.grid, 2 * picture.people + picture.second
        here = np.unique(own)
        counts = (own == here[:, None]) * picture.counts
        counts /= counts.sum(axis=1, keepdims=True)
        maps = np.array(
            [grid.fixation_map(picture.xy[row > 0], self.fovea_deg, row[row > 0]) for row in counts]
        )
        versions = [maps]
        if self.kernels:
            common = normalise(grid.fixation_map(picture.xy, self.fovea_deg / 2).ravel() + np.float32(1e-9))
            first, second = (picture.saccades.expected(common, kernel, counts) for kernel in self.kernels)
            expected = np.where(here[:, None, None] % 2, second, first)
            versions.append(maps - np.array([grid.blur(each, self.fovea_deg) for each in expected]))
        units, labels = self._labels
        flat = np.reshape(versions, (len(versions), len(here), -1))
        return flat * np.float32(flat.shape[2]), labels[:, np.searchsorted(units, here)]


def _shares(second: Flags) -> NDArray[np.float32]:
    """Return what turns the units' maps into the first side's mean less the second's, under each labelling."""
    sizes = second.sum(axis=1, keepdims=True)
    shares = ~second / np.maximum(second.shape[1] - sizes, 1) - second / np.maximum(sizes, 1)
    return (shares * ((sizes > 0) & (sizes < second.shape[1]))).astype(np.float32)


def _distance(maps: NDArray[np.float32], second: Flags) -> tuple[Floats, Floats]:
    """Return the distance between the sides and its variance, under each labelling. A side needs two units."""
    centred = maps - maps.mean(axis=0)
    gram = (centred @ centred.T) * (1 - np.eye(len(maps))) / maps.shape[1]
    b = second.astype(np.float64)
    sizes, ones = b.sum(axis=1), np.ones(len(maps))
    pairs = [(len(maps) - sizes) * (len(maps) - sizes - 1), sizes * (sizes - 1), sizes * (len(maps) - sizes)]
    usable, pairs = (pairs[0] > 0) & (pairs[1] > 0), [np.maximum(each, 1) for each in pairs]

    def means(matrix: Floats) -> list[Floats]:
        """Average over the pairs within the first side, within the second, and between them."""
        within, outward = np.einsum("pu,pu->p", b @ matrix, b), b @ (matrix @ ones)
        sums = matrix.sum() - 2 * outward + within, within, outward - within
        return [total / count for total, count in zip(sums, pairs, strict=True)]

    plain, squared = means(gram), means(gram**2)
    scatter = [
        np.maximum(square - mean**2, 0.1 * square) / n
        for mean, square, n in zip(plain, squared, pairs, strict=True)
    ]
    return usable * (plain[0] + plain[1] - 2 * plain[2]), usable * (
        2 * scatter[0] + 2 * scatter[1] + 4 * scatter[2]
    )


def _reached(null: Floats, observed: Floats) -> Floats:
    return np.mean(null >= observed - 1e-6, axis=-1)
