"""Standard errors, tests and intervals of a fit to the development sample."""

import numpy as np
import pandas as pd

from clinmodels.numerics.arrays import Batch, Mask, Matrix, Vector
from clinmodels.numerics.distributions import Z_95, normal_p
from clinmodels.numerics.newton import Solution
from clinmodels.numerics.profile import profile_limits
from clinmodels.resampling.runner import run_batches, split_batches
from clinmodels.risk.replay import Regression

INTERVAL_NAMES = {"profile": "profile-likelihood", "wald": "Wald"}


def raw_estimates(regression: Regression, fit: Solution, kept: Mask) -> tuple[Vector, Matrix]:
    """The intercept and the kept terms' coefficients in the data's units, and their covariance."""
    to_raw = _to_raw(regression, fit, kept)
    return to_raw @ fit.parameters[0], to_raw @ fit.covariance[0] @ to_raw.T


def coefficient_table(
    regression: Regression, fit: Solution, kept: Mask, intervals: str
) -> pd.DataFrame:
    """A row for each column. An infinite coefficient has its sign, and nothing more."""
    to_raw = _to_raw(regression, fit, kept)
    estimate, covariance = raw_estimates(regression, fit, kept)
    infinite = (to_raw != 0) @ fit.infinite[0]
    estimate = np.where(infinite, np.copysign(np.inf, estimate), estimate)
    se = np.sqrt(np.where(infinite, np.nan, covariance.diagonal()))
    if intervals == "profile":
        limits = np.full((2, len(se)), np.nan)
        limits[:, ~infinite] = contrast_limits(regression, fit, to_raw[~infinite])
    else:
        limits = estimate + Z_95 * se * np.array([[-1], [1]])
    names = ["Intercept", *regression.sample.terms.only(kept).column_names]
    return ratio_table(names, estimate, se, normal_p(estimate / se), limits)


def ratio_table(
    names: list[str], estimate: Vector, se: Vector, p: Vector, limits: Batch
) -> pd.DataFrame:
    with np.errstate(over="ignore"):
        ratio, lower, upper = np.exp([estimate, *limits])
    columns = {"estimate": estimate, "se": se, "z": estimate / se, "p": p}
    return pd.DataFrame({**columns, "ratio": ratio, "lower": lower, "upper": upper}, names)


def contrast_limits(regression: Regression, fit: Solution, contrasts: Matrix) -> Batch:
    """(2, contrasts): the profile-likelihood limits of each row's sum of parameters."""
    both = np.concatenate([contrasts, -contrasts])
    objective = regression.fitter.objective(fit)

    def work(batch: range) -> Vector:
        return profile_limits(objective, fit, both[batch.start : batch.stop])

    batches = split_batches(len(both), regression.batch_size)
    upper, negated = np.concatenate([[], *run_batches(work, batches, None, "Intervals")]).reshape(
        2, -1
    )
    return np.stack([-negated, upper])


def _to_raw(regression: Regression, fit: Solution, kept: Mask) -> Matrix:
    sample = regression.sample
    to_raw = sample.scaling.to_raw(own=fit.parameters.shape[1] - sample.design.width)
    return to_raw[np.flatnonzero(np.append(True, kept @ sample.terms.membership))]
