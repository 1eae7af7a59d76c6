"""The model with free means and covariances, against which a growth model is judged."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clinmodels.growth.checks import collinear
from clinmodels.growth.likelihood import Sums
from clinmodels.numerics.arrays import Batch, Mask, Vector, diagonals
from clinmodels.numerics.patterns import Patterns, fit_normal, second_moments

# EM's last step, in SDs. The error that it leaves in the chi-square is of the order of its square.
_TOLERANCE = 1e-8
_LEAST_EIGENVALUE = 1e-6  # of the correlations; below it, EM is on its way to a singular matrix


class Saturated(NamedTuple):
    """Where the likelihood has no maximum, the value is NaN and only the moments of (1, x) hold."""

    moments: Batch  # (batch, p, p), of (1, x, y)
    value: Vector


def saturate(patterns: Patterns, sums: Sums, covariates: Sequence[str]) -> Saturated:
    fit = fit_normal(patterns, tolerance=_TOLERANCE)
    moments = second_moments(fit.mean, fit.covariance)[None]
    if fit.converged and _regular(moments).all():
        return Saturated(moments, sums.evaluate(moments)[0])
    if count := len(covariates):
        own = Patterns(
            patterns.observed[:, :count],
            patterns.counts,
            patterns.means[:, :count],
            patterns.scatter[:, :count, :count],
        )
        moments[0, : 1 + count, : 1 + count] = second_moments(*fit_normal(own)[:2])
    return _of_covariates(moments, covariates)


def saturate_complete(sums: Sums, covariates: Sequence[str]) -> Saturated:
    moments = sums.products[:, 0] / sums.counts[0]
    if _regular(moments).all():
        return Saturated(moments, sums.evaluate(moments)[0])
    return _of_covariates(moments, covariates)


def _of_covariates(moments: Batch, covariates: Sequence[str]) -> Saturated:
    for count, name in enumerate(covariates, 2):
        if not _regular(moments[:, :count, :count]).all():
            raise collinear(name)
    given = np.arange(moments.shape[-1]) <= len(covariates)
    kept = np.where(np.outer(given, given), moments, np.eye(len(given)))
    return Saturated(kept, np.full(len(moments), np.nan))


def _regular(moments: Batch) -> Mask:
    covariance = moments[:, 1:, 1:] - moments[:, 1:, :1] * moments[:, :1, 1:]
    sd = np.sqrt(diagonals(covariance))
    correlations = covariance / (sd[:, :, None] * sd[:, None, :])
    return np.linalg.eigvalsh(correlations)[:, 0] > _LEAST_EIGENVALUE
