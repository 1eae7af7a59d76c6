"""Weighted cross-products of a spline design in one or two covariates.

A row has four B-splines along each covariate, so only ten pairs of them. Sums over the rows are
taken by pair, and the basis is changed afterwards. Pair 4i + d is that of B-splines i and i + d.
A curve is treated as a surface with one constant function along a first covariate.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from clinmodels.numerics.arrays import Batch, Matrix, Vector
from clinmodels.numerics.bsplines import local_basis

_MOST_ROWS_AT_ONCE = 1024  # keeps a block's products in the cache
_LEFT, _RIGHT = np.triu_indices(4)


class PairedRows:
    """Each row's products of pairs. It is fast if the points are sorted by knot interval."""

    def __init__(self, knots: Sequence[Vector], points: Matrix) -> None:
        rows = points.shape[1]
        firsts, bases = zip(*map(local_basis, knots, points), strict=True)
        changes = np.flatnonzero(np.diff(firsts).any(axis=0)) + 1
        starts = np.union1d(changes, np.arange(0, rows, _MOST_ROWS_AT_ONCE))
        self._blocks = [slice(*ends) for ends in pairwise([*starts.tolist(), rows])]
        products = [local[_LEFT] * local[_RIGHT] for local in bases]
        pairs = [4 * (first[starts, None] + _LEFT) + _RIGHT - _LEFT for first in firsts]
        self._outer, self._inner = [np.ones((1, rows)), *products][-2:]
        self._shape = [1, *(4 * (len(along) + 2) for along in knots)][-2:]
        outer, inner = [np.zeros((len(starts), 1), np.intp), *pairs][-2:]
        self._places = outer[:, :, None] * self._shape[1] + inner[:, None]  # of each block's sums

    def sums(self, weights: Matrix) -> Batch:
        """For each row of the weights, a table of sums by the pair along each covariate."""
        count, size = len(weights), self._shape[0] * self._shape[1]
        sums = np.empty((len(self._blocks), count * len(self._outer), len(self._inner)))
        for total, block in zip(sums, self._blocks, strict=True):
            weighted = weights[:, None, block] * self._outer[:, block]
            np.matmul(weighted.reshape(len(total), -1), self._inner[:, block].T, total)
        places = self._places[:, None] + size * np.arange(count)[:, None, None]
        return np.bincount(places.ravel(), sums.ravel(), count * size).reshape(count, *self._shape)

    def combined(self, table: Matrix) -> Vector:
        """Each row's products, weighted by such a table and added up."""
        pieces = zip(table.take(self._places), self._blocks, strict=True)
        halves = np.hstack([piece @ self._inner[:, block] for piece, block in pieces])
        return (halves * self._outer).sum(axis=0)


class PairedBasis:
    """The design X in the tensor product of square `bases` of B-spline coefficients."""

    def __init__(self, bases: Sequence[Matrix]) -> None:
        self._sizes = [1, *map(len, bases)][-2:]
        self._outer, self._inner = [np.ones((1, 1)), *map(_shares, bases)][-2:]

    def cross_products(self, sums: Batch) -> Batch:
        """X'WX, from `PairedRows.sums`."""
        first, second = self._sizes
        products = (self._outer.T @ sums @ self._inner).reshape(-1, first, first, second, second)
        return products.swapaxes(2, 3).reshape(len(sums), first * second, -1)

    def table_of(self, covariance: Matrix) -> Matrix:
        """What `PairedRows.combined` turns into the diagonal of XVX'."""
        by_covariate = covariance.reshape(*self._sizes, *self._sizes).swapaxes(1, 2)
        return self._outer @ by_covariate.reshape(self._sizes[0] ** 2, -1) @ self._inner.T


def _shares(basis: Matrix) -> Matrix:
    """A row for each pair of B-splines: its part in each product of two of the basis."""
    size = len(basis)
    later = np.vstack([basis, np.zeros((3, size))])[np.arange(size)[:, None] + np.arange(4)]
    outer = basis[:, None, :, None] * later[:, :, None, :]
    outer[:, 1:] += outer[:, 1:].mT
    return outer.reshape(4 * size, -1)
