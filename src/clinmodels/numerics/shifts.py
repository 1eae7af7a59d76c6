"""The likeliest constant to add to given log odds: a centre's intercept, or a calibration's."""

from typing import NamedTuple

import numpy as np

from clinmodels.numerics.arrays import Batch
from clinmodels.numerics.logistic import LARGEST_EXPONENT

_MOST_ITERATIONS = 500


class Modes(NamedTuple):
    shifts: Batch  # on the log-odds scale
    information: Batch  # the rows' own, without the prior's


def odds_ratios(shifts: Batch) -> Batch:
    return np.exp(np.clip(shifts, -LARGEST_EXPONENT, LARGEST_EXPONENT))


def likeliest_shifts(
    odds: Batch,
    weights: Batch,
    events: Batch,
    precision: Batch | float,
    shifts: Batch,
    tolerance: float,
) -> Modes:
    """For the rows along the last axis, which hold that many events, from the start `shifts`.

    The shifts have a normal prior with mean 0 and that `precision`, which is 0 for none.
    `tolerance` bounds the last step, which is still taken, in the shift's own SDs.

    Newton's steps are each cut from d to log(1 + d). A shift of t changes the information by at
    most a factor exp(t), so such a step never passes the mode, and none has to be taken back.
    """
    for _ in range(_MOST_ITERATIONS):
        risks = odds * odds_ratios(shifts)[..., None]
        denominator = risks + 1
        risks /= denominator
        score = events - np.vecdot(risks, weights) - precision * shifts
        information = np.vecdot(np.divide(risks, denominator, out=risks), weights)
        step = score / np.maximum(information + precision, 1e-100)
        shifts = shifts + np.copysign(np.log1p(np.abs(step)), step)
        if not (step * score > tolerance**2).any():
            break
    return Modes(shifts, information)
