"""Chained equations as repeated measures need them: without donors, and run for long enough."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from clinmodels.errors import FitError, OptionError, option
from clinmodels.missing.imputers import Chained
from clinmodels.numerics.arrays import Vector
from clinmodels.numerics.patterns import Patterns, fit_normal

_DECAYS = 5  # leaves exp(-5), under 1%, of the distance from the start
_MOST_SWEEPS = 1000


def without_donors(imputer: Chained) -> Chained:
    """Those who drop out are often heading beyond any value that a donor has. Matching would
    flatten their slopes, and with them the slope's variance and every effect on it."""
    if imputer.donors not in (0, Chained.donors):
        raise OptionError(
            "A growth model's numbers are drawn from their regressions, because matching would "
            f"flatten the slopes. Leave out {option('donors=', '--donors')}."
        )
    return replace(imputer, donors=0)


def nested(columns: Iterable[Vector]) -> bool:
    """Whether whoever lacks a column lacks all that have more gaps, as after pure dropout.

    The first sweep is then a draw from the right distribution.
    """
    gaps = np.array(sorted(map(np.isnan, columns), key=np.count_nonzero))
    return bool((gaps[:-1] <= gaps[1:]).all())


def lengthened(imputer: Chained, patterns: Patterns) -> Chained:
    """With enough sweeps to forget the first, which ignores a subject's later columns.

    Waves that a subject lacks together are drawn mostly from each other, and so move slowly: a
    sweep closes a share of the distance that is about the least eigenvalue of their precision
    matrix, scaled to a unit diagonal (Roberts and Sahu 1997).
    """
    precision = np.linalg.inv(fit_normal(patterns, ridge=0.1, tolerance=1e-4).covariance)
    scale = np.sqrt(np.diag(precision))
    lacking = ~patterns.observed[:, :, None] & ~patterns.observed[:, None, :]
    blocks = np.where(lacking, precision / np.outer(scale, scale), np.eye(len(scale)))
    shares = np.linalg.eigvalsh(blocks)[:, 0]
    slowest = np.quantile(shares, 0.01, weights=patterns.counts, method="inverted_cdf")
    if slowest < _DECAYS / _MOST_SWEEPS:
        raise FitError(
            "The columns that are missing together are too closely correlated for chained "
            f"equations to converge in {_MOST_SWEEPS:,} sweeps. Use FIML, or "
            f"{option('cm.MultivariateNormal()', '--impute normal')}."
        )
    return replace(imputer, sweeps=max(imputer.sweeps, math.ceil(_DECAYS / slowest)))
