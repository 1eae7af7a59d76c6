"""Whether chains have forgotten where they started. A trace is (chains, rounds)."""

import numpy as np
from scipy import special

from clinmodels.numerics.arrays import Matrix, Vector, ratio

_UNSETTLED = 1.2
_FALSE_ALARMS = 0.01


def r_hat(trace: Matrix) -> float:
    """Gelman and Rubin's ratio, on the second half of the chains. NaN where nothing varies."""
    kept = _second_half(trace)
    length = kept.shape[1]
    if length < 2 or not np.ptp(kept):
        return np.nan
    within, between = kept.var(axis=1, ddof=1).mean(), kept.mean(axis=1).var(ddof=1)
    return float(np.sqrt((length - 1) / length + ratio(between, within)))


def r_hat_limit(trace: Matrix, traces: int) -> float:
    """1.2 or, for a few short chains, what the highest of so many `traces` reaches by chance."""
    chains, length = _second_half(trace).shape
    chance = special.fdtri(chains - 1, chains * max(length - 1, 1), 1 - _FALSE_ALARMS / traces)
    return max(_UNSETTLED, float(np.sqrt((length - 1 + chance) / length)))


def autocorrelations(trace: Matrix, most: int) -> Vector:
    """At lags 1 to `most`, about the mean of all the chains, so that short ones aren't biased."""
    kept = _second_half(trace)
    away = kept - kept.mean() if np.ptp(kept) else np.zeros_like(kept)
    lags = range(1, min(most + 1, kept.shape[1]))
    products = np.array([(away[:, lag:] * away[:, :-lag]).mean() for lag in lags])
    return ratio(products, (away**2).mean())


def _second_half(trace: Matrix) -> Matrix:
    return trace[:, trace.shape[1] // 2 :]
