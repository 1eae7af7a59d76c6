"""Rows grouped by which values they have, and the multivariate normal that fits them best."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Mask, Matrix, Vector, diagonals

_LEAST_RIDGE = 1e-13  # of a column's variance; keeps collinear columns solvable


def distinct_rows(flags: Mask) -> tuple[Mask, Indices]:
    """The distinct rows of an (n, p) array, and which of them each row is."""
    packed = np.ascontiguousarray(np.packbits(flags, axis=1))
    keys = packed.view(f"V{packed.shape[1]}" if packed.shape[1] > 1 else np.uint8).ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return flags[first], inverse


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
        scatter = np.stack([block.T @ block for block in np.split(rows, starts[1:])])
        return cls(observed, counts, means, scatter)

    @property
    def pairs(self) -> Mask:
        """(patterns, p, p): whether both columns are observed."""
        return self.observed[:, :, None] & self.observed[:, None, :]

    @property
    def together(self) -> Matrix:
        """(p, p): how many rows have both columns."""
        return (self.observed.T * self.counts) @ self.observed

    def moments(self) -> tuple[Vector, Vector]:
        """The mean and variance of each column's observed values."""
        counts = self.counts @ self.observed
        counts = np.where(counts > 0, counts, np.inf)
        mean = self.counts @ self.means / counts
        squares = diagonals(self.scatter).sum(axis=0) + self.counts @ self.deviations(mean) ** 2
        return mean, squares / counts

    def deviations(self, mean: Vector) -> Matrix:
        return (self.means - mean) * self.observed

    def products(self, mean: Vector) -> Batch:
        """Each pattern's sums of products about `mean`."""
        away = self.deviations(mean)
        return self.scatter + (self.counts[:, None] * away)[:, :, None] * away[:, None, :]

    def precisions(self, covariance: Matrix) -> Batch:
        """The inverse of each pattern's part of the covariance, padded with 0."""
        return np.linalg.inv(self._parts(covariance)) * self.pairs

    def regressions(self, covariance: Matrix) -> Batch:
        """Each pattern's slopes of every column on those that it has.

        Solved for, since a product with the inverse would lose all accuracy on collinear columns.
        """
        return np.linalg.solve(self._parts(covariance), covariance * self.observed[:, :, None]).mT

    def log_likelihood(self, mean: Vector, covariance: Matrix) -> float:
        """NaN where a pattern's part of the covariance has no positive determinant."""
        signs, log_determinants = np.linalg.slogdet(self._parts(covariance))
        if (signs <= 0).any():
            return np.nan
        constants = self.observed.sum(axis=1) * np.log(2 * np.pi)
        distance = np.vdot(self.precisions(covariance), self.products(mean))
        return float(-(self.counts @ (constants + log_determinants) + distance) / 2)

    def standardised(self, centre: Vector, scale: Vector) -> "Patterns":
        scatter = self.scatter / np.outer(scale, scale)
        return Patterns(self.observed, self.counts, self.deviations(centre) / scale, scatter)

    def _parts(self, covariance: Matrix) -> Batch:
        return np.where(self.pairs, covariance, np.eye(len(covariance)))


class NormalFit(NamedTuple):
    mean: Vector
    covariance: Matrix  # by maximum likelihood, so divided by n
    log_likelihood: float
    converged: bool


def fit_normal(
    patterns: Patterns, *, ridge: float = 0.0, tolerance: float = 1e-10, most_steps: int = 5000
) -> NormalFit:
    """The EM estimate (Dempster, Laird and Rubin 1977).

    `ridge` adds that many rows' worth of uncorrelated columns, as Schafer's ridge prior does.
    `tolerance` bounds the last step, in standard deviations. Two columns that no row has together
    get a covariance that the data don't determine: see `Patterns.together`.
    """
    centre, variance = patterns.moments()
    scale = np.sqrt(np.where(variance > 0, variance, 1.0))
    standard = patterns.standardised(centre, scale)
    share = max(ridge / (ridge + patterns.counts.sum()), _LEAST_RIDGE)
    identity = np.eye(len(centre))
    mean, covariance, change = np.zeros(len(centre)), identity, np.inf
    for _ in range(most_steps):
        shift, updated = _em_step(standard, mean, covariance)
        updated = (1 - share) * updated + share * identity
        change = max(np.abs(shift).max(), np.abs(updated - covariance).max())
        mean, covariance = mean + shift, updated
        if change < tolerance:
            break
    jacobian = patterns.counts @ patterns.observed @ np.log(scale)
    return NormalFit(
        centre + scale * mean,
        covariance * np.outer(scale, scale),
        standard.log_likelihood(mean, covariance) - float(jacobian),
        bool(change < tolerance),
    )


def _em_step(patterns: Patterns, mean: Vector, covariance: Matrix) -> tuple[Vector, Matrix]:
    """The move of the mean, and the new covariance."""
    total = patterns.counts.sum()
    slopes = patterns.regressions(covariance)
    shift = patterns.counts @ np.matvec(slopes, patterns.deviations(mean)) / total
    explained = (slopes @ patterns.products(mean) @ slopes.mT).sum(axis=0) / total
    unexplained = covariance - np.tensordot(patterns.counts / total, slopes, 1) @ covariance
    updated = explained + unexplained - np.outer(shift, shift)
    return shift, (updated + updated.T) / 2
