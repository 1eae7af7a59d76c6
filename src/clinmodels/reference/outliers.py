"""Values so wild that they are likely to be mistakes, such as a slipped decimal point.

One of them can bend L and S for everybody, and so hide itself. Suspects are therefore found by
running medians, and then judged by a fit to the other rows.
"""

import numpy as np

from clinmodels.numerics.arrays import Mask, Vector
from clinmodels.reference.smoothing import Smooth

WILD = 10.0  # the remoteness beyond which a suspect stays out of the fit
_SUSPECT = 6.0  # in robust SDs
_MOST_SHARE = 0.05  # more suspects than this are the shape of the data, and no accidents
_MOST_STRAYS = (3, 0.01)  # at each end of a covariate: a count, or if more, a share
_VOID = 0.5  # the gap that parts strays from the other rows, as a share of their range
_STEEPENING = 4.0  # by which a median may outdo its trend beyond the last row, as in infancy
_SD_PER_MAD = 1.4826
_LEAST_RUN, _MOST_RUNS = 15, 200


def strays(ordered: Vector) -> Mask:
    """The few values at either end of a sorted covariate that a wide gap parts from the rest."""
    most = max(_MOST_STRAYS[0], int(_MOST_STRAYS[1] * len(ordered)))
    low, high = ordered[most], ordered[-most - 1]
    if low == high:
        return np.zeros(len(ordered), bool)
    below, above = ordered[most::-1], ordered[-most - 1 :]  # each runs outwards
    gaps_below = np.flatnonzero(-np.diff(below) > _VOID * (high - below[:-1]))
    gaps_above = np.flatnonzero(np.diff(above) > _VOID * (above[:-1] - low))
    first = below[gaps_below[0]] if gaps_below.size else -np.inf
    last = above[gaps_above[0]] if gaps_above.size else np.inf
    return (ordered < first) | (ordered > last)


def suspects(response: Vector) -> Mask:
    """The response is in the order of the covariate."""
    distance = np.abs(response - _running_median(response))
    local = _running_median(distance)
    far = distance > _SUSPECT * _SD_PER_MAD * np.maximum(local, np.median(distance))
    return far & (far.mean() <= _MOST_SHARE)


def remote(others: Smooth, first: Vector, values: Vector) -> Mask:
    """Whether each value is wild, by curves in the `first` covariate.

    Beyond the rows of `others` the median is unknown, so a value must be far from every median
    between a level one and one that carries on steeply.
    """
    edge = first.clip(*others.curves.ranges[0])
    linear = others.curves.linear(edge[None])
    inward = others.curves.linear((edge + _STEEPENING * (edge - first))[None])
    trend = (linear - inward) * [[0], [1], [0]]
    guesses = (others.curves.distribution(linear + share * trend) for share in np.linspace(0, 1, 5))
    return np.all([guess.remoteness(values) > WILD for guess in guesses], axis=0)


def _running_median(values: Vector) -> Vector:
    """The medians of runs of equal length, joined by lines."""
    count = np.clip(len(values) // _LEAST_RUN, 1, _MOST_RUNS)
    length = len(values) // count
    runs = np.linspace(0, len(values) - length, count).astype(int)[:, None] + np.arange(length)
    return np.interp(np.arange(len(values)), runs.mean(axis=1), np.median(values[runs], axis=1))
