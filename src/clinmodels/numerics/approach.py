"""Steps toward a batch of maxima by one borrowed covariance, as a start for Newton's method.

In a large sample every resample has nearly the sample's own information. These steps then converge
quickly at the cost of a gradient each, and Newton's method is left to confirm the answer and give
its exact covariance.
"""

from collections.abc import Callable

import numpy as np

from clinmodels.numerics.arrays import Batch, Matrix, ratio
from clinmodels.numerics.newton import QUADRATIC_TOLERANCE

_MOST_STEPS = 6
_LEAST_GAIN = 10  # the factor by which a step must cut the typical decrement, to earn another
_LONGEST_STEP = 1.0  # parameters belong to standardised columns


def approach(
    gradient: Callable[[Batch], Batch], start: Batch, covariance: Matrix, counts: Batch
) -> Batch:
    """A step after which a member seems further off is taken back."""
    shares = counts.mean(axis=1, keepdims=True)  # of the sample's information

    def toward(position: Batch) -> tuple[Batch, Batch]:
        slope = gradient(position)
        step = slope @ covariance / shares
        short = np.abs(step).max(axis=1, keepdims=True) < _LONGEST_STEP
        return np.where(short, step, 0), np.where(short, np.vecdot(step, slope)[:, None], np.inf)

    position, (step, decrement) = start, toward(start)
    for _ in range(_MOST_STEPS):
        further, left = toward(position + step)
        nearer = left < decrement
        position, step = np.where(nearer, position + step, position), np.where(nearer, further, 0)
        rates = np.where(nearer, ratio(left, decrement), 1)
        decrement = np.where(nearer, left, decrement)
        if (
            np.median(rates) > 1 / _LEAST_GAIN
            or np.median(decrement * rates) < QUADRATIC_TOLERANCE / 10
        ):
            break
    return position + step
