"""Weighted cross-products of a spline design in one or two covariates.

A row has four B-splines along each covariate, so only ten products of two. Sums are taken of
those, and the basis is changed afterwards.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Matrix, Vector
from clinmodels.numerics.bsplines import local_basis

_MOST_ROWS_AT_ONCE = 1024  # keeps a block's products in the cache
_LEFT, _RIGHT = np.triu_indices(4)


class _Pairs:
    """The products of two B-splines along one covariate. Pair 4i + d is that of i and i + d."""

    def __init__(self, knots: Vector, values: Vector, basis: Matrix) -> None:
        self.first, local = local_basis(knots, values)
        self.values = local[_LEFT] * local[_RIGHT]  # (10, n)
        self.size = size = basis.shape[1]
        later = np.vstack([basis, np.zeros((3, size))])[np.arange(len(basis))[:, None] + range(4)]
        outer = basis[:, None, :, None] * later[:, :, None, :]
        outer[:, 1:] += outer[:, 1:].mT
        self.shares = outer.reshape(-1, size * size)  # of each pair, in the basis's cross-products

    def places(self, rows: Indices) -> Indices:
        """(rows, 10): which pairs these rows have."""
        return 4 * (self.first[rows, None] + _LEFT) + _RIGHT - _LEFT


class _NoPairs(_Pairs):
    """A curve is a surface with a single, constant function along its first covariate."""

    def __init__(self, rows: int) -> None:
        self.first, self.values = np.zeros(rows, np.intp), np.ones((1, rows))
        self.size, self.shares = 1, np.ones((1, 1))

    def places(self, rows: Indices) -> Indices:
        return self.first[rows, None]


class SplineProducts:
    """X is the tensor product of `bases`, whose columns are B-spline coefficients.

    It is fast if the points are sorted by knot interval.
    """

    def __init__(self, knots: Sequence[Vector], points: Matrix, bases: Sequence[Matrix]) -> None:
        rows = points.shape[1]
        axes = [_Pairs(*along) for along in zip(knots, points, bases, strict=True)]
        self._outer, self._inner = outer, inner = (
            axes if len(axes) == 2 else [_NoPairs(rows), *axes]
        )
        changes = np.flatnonzero(np.diff(outer.first) | np.diff(inner.first)) + 1
        starts = np.union1d(changes, np.arange(0, rows, _MOST_ROWS_AT_ONCE))
        self._blocks = [slice(*ends) for ends in pairwise([*starts.tolist(), rows])]
        self._shape = len(outer.shares), len(inner.shares)
        self._places = (
            outer.places(starts)[:, :, None] * self._shape[1] + inner.places(starts)[:, None]
        )

    def weighted(self, weights: Matrix) -> Batch:
        """X'WX for each row of the weights."""
        outer, inner, count = self._outer, self._inner, len(weights)
        sums = np.empty((len(self._blocks), count * len(outer.values), len(inner.values)))
        for total, block in zip(sums, self._blocks, strict=True):
            weighted = weights[:, None, block] * outer.values[:, block]
            np.matmul(weighted.reshape(len(total), -1), inner.values[:, block].T, total)
        pairs = self._shape[0] * self._shape[1]
        places = self._places[:, None] + pairs * np.arange(count)[:, None, None]
        banded = np.bincount(places.ravel(), sums.ravel(), count * pairs)
        products = outer.shares.T @ banded.reshape(count, *self._shape) @ inner.shares
        products = products.reshape(count, outer.size, outer.size, inner.size, inner.size)
        return products.swapaxes(2, 3).reshape(count, outer.size * inner.size, -1)

    def variances(self, covariance: Matrix) -> Vector:
        """The diagonal of XVX'."""
        outer, inner = self._outer, self._inner
        by_axis = covariance.reshape(outer.size, inner.size, outer.size, inner.size).swapaxes(1, 2)
        banded = outer.shares @ by_axis.reshape(outer.size**2, -1) @ inner.shares.T
        pieces = zip(banded.take(self._places), self._blocks, strict=True)
        halves = np.hstack([piece @ inner.values[:, block] for piece, block in pieces])
        return (halves * outer.values).sum(axis=0)
