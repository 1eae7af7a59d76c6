"""Steps toward a batch of maxima by one fixed covariance, as a start for Newton's method.

In a large sample every resample has nearly the sample's own information, so these steps converge
quickly, and Newton's method is left to confirm the answer and give its exact covariance.
"""

from collections.abc import Callable

import numpy as np

from clinmodels.numerics.arrays import Batch, Matrix, Vector
from clinmodels.numerics.newton import RESAMPLE_TOLERANCE

_LEAST_GAIN = 5.0  # the factor by which a step must cut the typical decrement to earn another
_LONGEST_STEP = 1.0  # parameters belong to standardised columns


def approach(
    ascent: Callable[[Batch], tuple[Vector, Batch]], start: Batch, covariance: Matrix
) -> Batch:
    """`ascent` gives the values and gradients. No member ends at a lower value than its start's."""
    position = trial = start
    best, typical = np.full(len(start), -np.inf), np.inf
    while True:
        value, gradient = ascent(trial)
        step = gradient @ covariance
        better = (value >= best) & (np.abs(step).max(axis=1) < _LONGEST_STEP)
        position, best = np.where(better[:, None], trial, position), np.where(better, value, best)
        decrements = np.where(better, np.vecdot(step, gradient), np.inf)
        before, typical = typical, np.median(decrements)
        if decrements.max() < RESAMPLE_TOLERANCE or not 0 < _LEAST_GAIN * typical < before:
            return position
        trial = position + np.where(better[:, None], step, 0)
