"""Rows grouped by which values they have, and the multivariate normal that fits them best."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Mask, Matrix, Vector, diagonals

_LEAST_RIDGE = 1e-9  # of a column's variance; keeps collinear columns invertible
_ROUNDING = 1e-15  # in a step, for each unit of the largest precision
_OVERHEAD = 20_000
MOST_PATTERN_CELLS = 16_000_000  # of all the patterns' matrices together, where a caller can choose


def distinct_rows(flags: Mask) -> tuple[Mask, Indices]:
    """The distinct rows of an (n, p) array, and which of them each row is."""
    packed = np.ascontiguousarray(np.packbits(flags, axis=1))
    keys = packed.view(f"V{packed.shape[1]}" if packed.shape[1] > 1 else np.uint8).ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return flags[first], inverse


def gap_bands(gaps: Mask, cost: int) -> Iterator[tuple[Indices, Indices]]:
    """The rows of an (n, p) array in bands that have about k gaps: their places, and their gaps'
    (rows, k) columns. A row with fewer starts with -1s, where that wastes less than another band's
    overheads would. `cost` is a gap's work, in operations on a cell.
    """
    tally = gaps.sum(axis=1)
    sizes = np.bincount(tally, minlength=1)
    bands: list[list[int]] = []
    for k in np.flatnonzero(sizes[1:])[::-1] + 1:
        if bands and sizes[k] * (bands[-1][1] - k) * cost < _OVERHEAD:
            bands[-1][0] = k
        else:
            bands.append([k, k])
    for fewest, most in bands:
        rows = np.flatnonzero((fewest <= tally) & (tally <= most))
        columns = np.full((len(rows), most), -1)
        columns[np.arange(most) >= most - tally[rows, None]] = np.nonzero(gaps[rows])[1]
        yield rows, columns


@dataclass(frozen=True)
class Patterns:
    """The sufficient statistics of each pattern, 0 wherever it lacks a column."""

    observed: Mask  # (patterns, p)
    counts: Vector  # (patterns,)
    means: Matrix  # (patterns, p)
    scatter: Batch  # (patterns, p, p): sums of products about the pattern's own means

    @classmethod
    def of(cls, values: Matrix, weights: Vector | None = None) -> "Patterns":
        """From (n, p) values with NaN for gaps. Rows with no value or no weight are left out."""
        seen = ~np.isnan(values)
        weights = np.ones(len(values)) if weights is None else weights
        used = np.flatnonzero(seen.any(axis=1) & (weights > 0))
        observed, pattern = distinct_rows(seen[used])
        order = used[np.argsort(pattern, kind="stable")]
        sizes = np.bincount(pattern)
        starts = np.cumsum(sizes) - sizes
        rows, weights = np.where(seen, values, 0.0)[order], weights[order]
        counts = np.add.reduceat(weights, starts)
        means = np.add.reduceat(rows * weights[:, None], starts) / counts[:, None]
        rows = (rows - np.repeat(means, sizes, axis=0)) * np.sqrt(weights)[:, None]
        scatter = np.zeros((len(sizes), values.shape[1], values.shape[1]))
        for place in np.flatnonzero(sizes > 1):
            block = rows[starts[place] : starts[place] + sizes[place]]
            scatter[place] = block.T @ block
        return cls(observed, counts, means, scatter)

    def moments(self) -> tuple[Vector, Vector]:
        """The mean and variance of each column's observed values."""
        counts = self.counts @ self.observed
        counts = np.where(counts > 0, counts, np.inf)
        mean = self.counts @ self.means / counts
        squares = diagonals(self.scatter).sum(axis=0) + self.counts @ self.deviations(mean) ** 2
        return mean, squares / counts

    def deviations(self, mean: Vector) -> Matrix:
        return (self.means - mean) * self.observed

    def sums(self) -> Batch:
        """(patterns, 1 + p, 1 + p): the sums of products of a constant 1 and the columns."""
        means = np.column_stack([np.ones(len(self.counts)), self.means])
        sums = (self.counts[:, None] * means)[:, :, None] * means[:, None, :]
        sums[:, 1:, 1:] += self.scatter
        return sums

    def standardised(self, centre: Vector, scale: Vector) -> "Patterns":
        scatter = self.scatter / np.outer(scale, scale)
        return Patterns(self.observed, self.counts, self.deviations(centre) / scale, scatter)


class NormalFit(NamedTuple):
    mean: Vector
    covariance: Matrix  # by maximum likelihood, so divided by n
    converged: bool


def fit_normal(
    patterns: Patterns, *, ridge: float = 0.0, tolerance: float = 1e-10, most_steps: int = 5000
) -> NormalFit:
    """The EM estimate (Dempster, Laird and Rubin 1977).

    `ridge` adds that many rows' worth of uncorrelated columns, as Schafer's ridge prior does.
    `tolerance` bounds the last step, in standard deviations. Two columns that no row has together
    get a covariance that the data don't determine.
    """
    centre, variance = patterns.moments()
    scale = np.sqrt(np.where(variance > 0, variance, 1.0))
    total, identity = patterns.counts.sum(), np.eye(len(centre))
    share = max(ridge / (ridge + total), _LEAST_RIDGE)
    sums = patterns.standardised(centre, scale).sums()
    observed, bands = sums.sum(axis=0), gap_bands(~patterns.observed, identity.size)
    # Each gap's row picks its column out of (1, columns). Padding picks none.
    picks = np.eye(len(centre) + 1, k=1)
    groups = [(picks[gaps], sums[own]) for own, gaps in bands]
    mean, covariance, converged = np.zeros(len(centre)), identity, False
    for _ in range(most_steps):
        precision = np.linalg.inv(second_moments(mean, covariance))
        half = sum(_expected_half(precision, *group) for group in groups) + observed / 2
        moments = (half + half.T) / total
        updated = moments[1:, 1:] - np.outer(moments[0, 1:], moments[0, 1:])
        updated = (1 - share) * updated + share * identity
        change = max(np.abs(moments[0, 1:] - mean).max(), np.abs(updated - covariance).max())
        mean, covariance = moments[0, 1:], updated
        if converged := bool(change < max(tolerance, _ROUNDING * precision.max())):
            break
    return NormalFit(centre + scale * mean, covariance * np.outer(scale, scale), converged)


def second_moments(mean: Vector, covariance: Matrix) -> Matrix:
    """Of a constant 1 and the columns."""
    moments = np.outer(*[np.append(1.0, mean)] * 2)
    moments[1:, 1:] += covariance
    return moments


def _expected_half(precision: Matrix, picks: Batch, sums: Batch) -> Matrix:
    """With its transpose, what the gaps are expected to add to the sums of products.

    From the precision, a pattern needs the inverse of just its gaps' own block.
    """
    flat = picks.reshape(-1, len(precision))
    pulls = (flat @ precision).reshape(picks.shape)
    block = pulls @ picks.mT
    diagonals(block)[...] += diagonals(block) == 0
    unexplained = np.linalg.inv(block)
    slopes = -unexplained @ pulls
    cross = slopes @ sums
    cross += (cross @ slopes.mT + sums[:, :1, :1] * unexplained) @ picks / 2
    return flat.T @ cross.reshape(flat.shape)
