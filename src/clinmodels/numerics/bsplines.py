"""Cubic B-splines in one or more covariates, after de Boor, A Practical Guide to Splines.

Knots are distinct and increasing, the two ends included. k knots carry k + 2 basis functions.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from clinmodels.numerics.arrays import Batch, Indices, Matrix, Vector

_MOST_ROWS_AT_ONCE = 1024  # keeps a block's products in the cache


def spread_knots(values: Vector, intervals: int) -> Vector:
    """Knots on [0, 1], halfway between even spacing and the quantiles of the distinct values."""
    distinct = np.unique(np.append(values, (0.0, 1.0)))
    shares = (distinct + np.linspace(0, 1, len(distinct))) / 2
    return np.interp(np.linspace(0, 1, intervals + 1), shares, distinct)


def interval_of(knots: Vector, values: Vector) -> Indices:
    return np.searchsorted(knots[1:-1], values, side="right")


def local_basis(knots: Vector, values: Vector, derivative: int = 0) -> tuple[Indices, Matrix]:
    """Each value's first basis function that is not 0, and (4, n) the four from there on."""
    first = interval_of(knots, values)
    near = np.pad(knots, 2, "edge")[first + np.arange(6)[:, None]]  # three knots on either side
    basis = np.ones((1, len(values)))
    for degree in (1, 2, 3):
        left, right = near[3 - degree : 3], near[3 : 3 + degree]
        share = basis / (right - left)
        basis = np.zeros((degree + 1, len(values)))
        differentiate = degree > 3 - derivative
        basis[:-1] = share * (-degree if differentiate else right - values)
        basis[1:] += share * (degree if differentiate else values - left)
    return first, basis


def gram_matrix(knots: Vector, derivative: int) -> Matrix:
    """The integrals of the products of that derivative of each pair of basis functions."""
    nodes, weights = np.polynomial.legendre.leggauss(4)  # exact up to degree 7
    half = np.diff(knots)[:, None] / 2
    points = (knots[:-1, None] + half * (nodes + 1)).ravel()
    first, local = local_basis(knots, points, derivative)
    basis = np.zeros((len(knots) + 2, len(points)))
    basis[first + np.arange(4)[:, None], np.arange(len(points))] = local
    return (basis * (half * weights).ravel()) @ basis.T


class SplineDesign:
    """The tensor-product basis at some points. The last covariate's index runs fastest."""

    def __init__(self, knots: Sequence[Vector], points: Sequence[Vector]) -> None:
        rows = len(points[0])
        self.width = 1
        self._first = np.zeros(rows, np.intp)  # each row's first column that is not 0
        self._offsets = np.zeros(1, np.intp)  # from there to the others
        self._local = np.ones((1, rows))
        for along, values in zip(knots, points, strict=True):
            first, local = local_basis(along, values)
            size = len(along) + 2
            self.width *= size
            self._first = self._first * size + first
            self._offsets = (self._offsets[:, None] * size + np.arange(4)).ravel()
            self._local = (self._local[:, None] * local).reshape(len(self._offsets), rows)
        columns = (self._first[:, None] + self._offsets).ravel()
        starts = np.arange(rows + 1) * len(self._offsets)
        self.matrix = sparse.csr_array((self._local.T.ravel(), columns, starts), (rows, self.width))

    def evaluate(self, coefficients: Matrix) -> Matrix:
        """(splines, rows) from (splines, width)."""
        return np.stack([self.matrix @ spline for spline in coefficients])

    def totals(self, values: Matrix) -> Matrix:
        """B'v for each row v of the values."""
        return (self.matrix.T @ values.T).T

    def cross_products(self, weights: Matrix) -> Batch:
        """B'WB for each row of the weights. It is fast if the rows are sorted by knot interval."""
        blocks, places = self._blocks
        count, size = len(weights), len(self._offsets)
        products = np.empty((len(blocks), count * size, size))
        for product, block in zip(products, blocks, strict=True):
            local = self._local[:, block]
            np.matmul((weights[:, None, block] * local).reshape(count * size, -1), local.T, product)
        pieces = products.reshape(len(blocks), count, -1).swapaxes(0, 1)
        sums = [np.bincount(places, piece.ravel(), self.width**2) for piece in pieces]
        return np.reshape(sums, (count, self.width, self.width))

    @cached_property
    def _blocks(self) -> tuple[list[slice], Indices]:
        """Runs of rows that share their columns, and where each run's products belong."""
        rows = len(self._first)
        changes = np.flatnonzero(np.diff(self._first)) + 1
        starts = np.union1d(changes, np.arange(0, rows, _MOST_ROWS_AT_ONCE))
        columns = self._first[starts, None] + self._offsets
        places = columns[:, :, None] * self.width + columns[:, None, :]
        return [slice(*ends) for ends in pairwise([*starts.tolist(), rows])], places.ravel()
