"""One positive definite matrix, factored by LAPACK in half the time of NumPy's general routines."""

import numpy as np
from scipy.linalg import lapack

from clinmodels.numerics.arrays import Matrix


def lower_root(matrix: Matrix) -> Matrix:
    """R of RR', from the matrix's upper triangle."""
    root, failed = lapack.dpotrf(matrix.T, lower=True)  # the transpose is in LAPACK's order
    if failed:
        raise np.linalg.LinAlgError("The matrix is not positive definite.")
    return root


def inverse_of_root(root: Matrix) -> Matrix:
    return lapack.dtrtri(root, lower=True)[0]


def inverse(matrix: Matrix) -> Matrix:
    half = inverse_of_root(lower_root(matrix))
    return half.T @ half
