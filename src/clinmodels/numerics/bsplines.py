"""Cubic B-splines in one or more covariates, after de Boor, A Practical Guide to Splines.

Knots are distinct and increasing, the two ends included. k knots carry k + 2 basis functions.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from clinmodels.numerics.arrays import Indices, Matrix, Vector

_PART = 8192  # rows, whose working arrays fit the cache
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(4)  # exact up to degree 7


def parts_of(rows: int) -> list[slice]:
    """There is always one, if only of no rows."""
    return [slice(start, start + _PART) for start in range(0, max(rows, 1), _PART)]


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
    near = knots.take(first + np.arange(-2, 4)[:, None], mode="clip")  # three on either side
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
    half = np.diff(knots)[:, None] / 2
    points = (knots[:-1, None] + half * (_NODES + 1)).ravel()
    first, local = local_basis(knots, points, derivative)
    basis = np.zeros((len(knots) + 2, len(points)))
    basis[first + np.arange(4)[:, None], np.arange(len(points))] = local
    return (basis * (half * _WEIGHTS).ravel()) @ basis.T


def spline_design(knots: Sequence[Vector], points: Sequence[Vector] | Matrix) -> sparse.csr_array:
    """The tensor-product basis, a row for each point. The last covariate's index runs fastest."""
    rows, width = len(points[0]), 1
    first = np.zeros(rows, np.intp)  # each row's first column that is not 0
    offsets = np.zeros(1, np.intp)  # from there to the others
    products = np.ones((rows, 1))
    for along, values in zip(knots, points, strict=True):
        start, local = local_basis(along, values)
        size = len(along) + 2
        width *= size
        first = first * size + start
        offsets = (offsets[:, None] * size + np.arange(4)).ravel()
        products = (products[:, :, None] * local.T[:, None]).reshape(rows, len(offsets))
    columns, starts = (first[:, None] + offsets).ravel(), np.arange(rows + 1) * len(offsets)
    return sparse.csr_array((products.ravel(), columns, starts), (rows, width))


def evaluate(design: sparse.csr_array, coefficients: Matrix) -> Matrix:
    """(splines, rows) from (splines, width)."""
    return np.array([design @ spline for spline in coefficients])
