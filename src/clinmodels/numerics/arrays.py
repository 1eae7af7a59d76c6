"""Names for array shapes. A batch has one row per resample."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# All hold doubles, but NumPy's own annotations lose the element type in too many functions.
Vector = NDArray[Any]
Matrix = NDArray[Any]
Batch = NDArray[Any]
Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]


def diagonals(matrices: Batch) -> Batch:
    """A writable view of the diagonal of each matrix."""
    return np.einsum("...ii->...i", matrices)


def ratio(numerator: Batch | float, denominator: Batch | float) -> Batch:
    """The quotient, quietly NaN or infinite where the denominator is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.divide(numerator, denominator)


def known_mean(values: Batch) -> Batch:
    """The mean along the last axis of the values that are finite; NaN if none is."""
    known = np.isfinite(values)
    return ratio(np.where(known, values, 0).sum(axis=-1), known.sum(axis=-1))


def members_of(batch: Batch, members: Indices) -> Batch:
    """Those rows of a batch, to be read only. A single row stands for every member, and is kept."""
    everyone = len(members) == len(batch) and (members == np.arange(len(batch))).all()
    return batch if len(batch) == 1 or everyone else batch[members]
