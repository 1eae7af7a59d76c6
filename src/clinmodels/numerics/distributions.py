"""Tail areas and intervals, on scipy.special alone: scipy.stats takes half a second to import."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from clinmodels.numerics.arrays import Batch

Z_95 = 1.959963984540054


def t_95(df: ArrayLike) -> Batch:
    """The multiple of a standard error that makes a 95% interval."""
    return special.stdtrit(df, 0.975)


def t_p(statistic: ArrayLike, df: ArrayLike) -> Batch:
    """Two-sided."""
    return 2 * special.stdtr(df, -np.abs(statistic))


def chi2_p(statistic: ArrayLike, df: ArrayLike) -> Batch:
    """The upper tail; 1 where there is nothing to test."""
    statistic, df = np.broadcast_arrays(np.maximum(statistic, 0.0), df)
    # The normal tail is the same for one degree of freedom, and twenty times faster.
    p = np.where(df > 0, special.erfc(np.sqrt(statistic / 2)), 1.0)
    several = df > 1
    p[several] = special.chdtrc(df[several], statistic[several])
    return p


def chi2_log_p(statistic: Batch, df: Batch) -> Batch:
    """The log of the upper tail, which still ranks the tests whose p underflows to 0."""
    p = chi2_p(statistic, df)
    lost = p < 1e-300
    log_p = np.log(np.where(lost, 1.0, p))
    half, shape = statistic[lost] / 2, df[lost] / 2
    log_p[lost] = (shape - 1) * np.log(half) - half - special.gammaln(shape)
    return log_p


def binomial_interval(successes: ArrayLike, trials: ArrayLike) -> tuple[Batch, Batch]:
    """Clopper and Pearson's exact 95% interval."""
    hits = np.asarray(successes, float)
    misses = np.asarray(trials, float) - hits
    lower = np.where(hits > 0, special.betaincinv(hits, misses + 1, 0.025), 0.0)
    upper = np.where(misses > 0, special.betaincinv(hits + 1, misses, 0.975), 1.0)
    return lower, upper
