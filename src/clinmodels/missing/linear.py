"""Least squares from sums of products, which constant or collinear columns cannot break."""

import numpy as np

from clinmodels.numerics.arrays import Batch, diagonals
from clinmodels.numerics.cholesky import inverse_of_root

# Both are shares of the sum of squares of a standardised column.
_RIDGE = 1e-6
_ROUNDING = 1e-12


def ridged(gram: Batch) -> Batch:
    """A direction that the rows leave open gets coefficient 0: an unseen level is the average."""
    result = gram.copy()
    size = np.maximum(gram[..., :1, 0], 1.0)
    diagonals(result)[..., 1:] += _RIDGE * size
    diagonals(result)[..., :1] += _ROUNDING * size
    return result


def root(gram: Batch, largest: Batch) -> Batch:
    """A Cholesky factor, safe from the rounding of sums of squares as great as `largest`."""
    padding = _ROUNDING * np.maximum(largest, 1.0)
    return np.linalg.cholesky(gram + padding[:, None, None] * np.eye(gram.shape[-1]))


def inverse_root(precision: Batch) -> Batch:
    """R with RR' the inverse. NumPy would invert the triangular factor as if it were full."""
    return np.array([inverse_of_root(factor).T for factor in np.linalg.cholesky(precision)])
