"""The normal likelihood of a growth model, from the sums of each pattern of missing values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from clinmodels.growth.structure import Implied, Structure
from clinmodels.numerics.arrays import Batch, Indices, Mask, Vector
from clinmodels.numerics.newton import Evaluation
from clinmodels.numerics.patterns import Patterns

_BLOCK_CELLS = 100_000


@dataclass(frozen=True)
class Sums:
    """Sums of products of (1, x, y) in each pattern, for data sets that share their patterns."""

    observed: Mask  # (patterns, p)
    counts: Vector  # (patterns,)
    products: Batch  # (batch, patterns, p, p), 0 wherever a pattern lacks a column

    @classmethod
    def of(cls, sets: Sequence[Patterns]) -> "Sums":
        observed = np.pad(sets[0].observed, ((0, 0), (1, 0)), constant_values=True)
        return cls(observed, sets[0].counts, np.stack([patterns.sums() for patterns in sets]))

    def only(self, columns: slice) -> "Sums":
        return Sums(self.observed[:, columns], self.counts, self.products[..., columns, columns])

    def evaluate(self, moments: Batch) -> tuple[Vector, Batch]:
        """The log-likelihood, and each pattern's inverse moments padded with 0.

        With the constant among the variables, the density at mean 0 of these second moments is
        the usual normal density, but for the constant's own term.
        """
        pairs = self.observed[:, :, None] & self.observed[:, None, :]
        parts = np.where(pairs, moments[:, None], np.eye(moments.shape[-1]))
        precisions = np.linalg.inv(parts) * pairs
        constants = (self.observed.sum(axis=1) - 1) * np.log(2 * np.pi) - 1
        deviance = (np.linalg.slogdet(parts)[1] + constants) @ self.counts
        return -(deviance + (precisions * self.products).sum(axis=(1, 2, 3))) / 2, precisions


@dataclass(frozen=True)
class Likelihood:
    """An objective for Newton's method."""

    structure: Structure
    sums: Sums
    saturated: Batch  # (batch, p, p)

    def take(self, members: Indices) -> "Likelihood":
        sums = replace(self.sums, products=self.sums.products[members])
        return Likelihood(self.structure, sums, self.saturated[members])

    def evaluate(self, parameters: Batch) -> Evaluation:
        """With the observed information or, where that is indefinite, the expected."""
        implied = self.structure.implied(parameters, self.saturated)
        possible = _positive_definite(implied.moments)
        moments = np.where(possible[:, None, None], implied.moments, self.saturated)
        value, precisions = self.sums.evaluate(moments)
        found = precisions @ self.sums.products @ precisions
        expected = self.sums.counts[:, None, None] * precisions
        score = (found - expected).sum(axis=1) / 2  # with respect to the moments
        gradient = np.einsum("bkij,bij->bk", implied.jacobian, score)
        information = _traces(implied, precisions, found - expected / 2) - implied.curvature(score)
        indefinite = ~_positive_definite(information)
        if indefinite.any():
            information[indefinite] = _traces(implied, precisions, expected / 2)[indefinite]
        return Evaluation(np.where(possible, value, np.nan), gradient, information)


def _traces(implied: Implied, left: Batch, right: Batch) -> Batch:
    """For each two parameters' derivatives A and B, the patterns' sum of tr(A left B right)."""
    jacobian = implied.jacobian
    batch, size, width, _ = jacobian.shape
    if left.shape[1] > width:  # so many patterns are better summed first
        flat = (batch, -1, width * width)
        summed = (left.reshape(flat).mT @ right.reshape(flat)).reshape(batch, *[width] * 4)
        paired = summed.transpose(0, 4, 1, 2, 3).reshape(flat)
        return jacobian.reshape(flat) @ paired @ jacobian.reshape(flat).mT
    stacked = jacobian.reshape(batch, 1, size * width, width)
    total = np.zeros((batch, size, size))
    step = max(_BLOCK_CELLS // jacobian.size, 1)
    for first in range(0, left.shape[1], step):
        block = slice(first, first + step)
        one = (stacked @ left[:, block]).reshape(batch, -1, size, width * width)
        other = (stacked @ right[:, block]).reshape(batch, -1, size, width, width)
        total += (one @ other.mT.reshape(one.shape).mT).sum(axis=1)
    return total


def _positive_definite(matrices: Batch) -> Mask:
    values = np.linalg.eigvalsh(np.nan_to_num(matrices))
    return values[:, 0] > 1e-14 * values[:, -1]
