"""Estimates, tests and intervals of sums of a fit's parameters."""

import numpy as np
import pandas as pd

from clinmodels.numerics.arrays import Batch, Matrix, Vector, ratio
from clinmodels.numerics.distributions import chi2_p
from clinmodels.numerics.newton import Solution
from clinmodels.numerics.profile import Profile
from clinmodels.numerics.rubin import rubin
from clinmodels.resampling.runner import run_batches, split_batches
from clinmodels.risk.engine.replay import ONLY, Regression

INTERVAL_NAMES = {"profile": "profile-likelihood", "wald": "Wald"}


def contrast_table(
    regression: Regression, fit: Solution, contrasts: Matrix, names: list[str], wald: bool = False
) -> pd.DataFrame:
    """A row for each contrast. An infinite one has its sign, and nothing more."""
    fitter, contrasts = regression.fitter, contrasts * fit.free
    each = fitter.unpooled(fit)
    variances = np.vecdot(contrasts @ each.covariance, contrasts)
    df_complete = np.inf if fitter.sets == 1 else max(fitter.effective_size[0] - fit.free.sum(), 1)
    infinite = (contrasts != 0) @ fit.infinite[0]
    sound = ~infinite & contrasts.any(axis=1) & fit.converged[0]
    pooled = rubin(each.parameters @ contrasts.T, np.where(sound, variances, np.nan), df_complete)
    estimate = np.where(infinite, np.copysign(np.inf, pooled.estimate), pooled.estimate)
    limits, p = pooled.limits, pooled.p
    if regression.intervals == "profile" and not wald and sound.any():
        limits[:, sound] = _profile_limits(regression, fit, contrasts[sound])
        if fitter.firth:  # as in logistf: Wald's test is poor where Firth's penalty is needed
            p[sound] = chi2_p(_profile(regression, fit, contrasts[sound]).statistics(), 1)
    table = _ratios(names, estimate, pooled.se, p, limits)
    return (
        table
        if fitter.sets == 1
        else table.assign(df=pooled.df, missing_share=pooled.missing_share)
    )


def final_contrasts(
    regression: Regression, contrasts: Matrix, names: list[str], wald: bool = False
) -> pd.DataFrame:
    """In the final model. After shrinkage of any kind, an estimate has no valid error."""
    fits = regression.fits
    if fits.strength is None and fits.factor is None:
        return contrast_table(regression, fits.solution, contrasts, names, wald)
    return bare_ratios(names, contrasts @ fits.parameters[0])


def bare_ratios(names: list[str], estimate: Vector) -> pd.DataFrame:
    unknown = np.full(len(names), np.nan)
    return _ratios(names, estimate, unknown, unknown, np.stack([unknown, unknown]))


def _ratios(
    names: list[str], estimate: Vector, se: Vector, p: Vector, limits: Batch
) -> pd.DataFrame:
    with np.errstate(over="ignore"):
        times, lower, upper = np.exp([estimate, *limits])
    columns = {"estimate": estimate, "se": se, "z": ratio(estimate, se), "p": p}
    return pd.DataFrame({**columns, "ratio": times, "lower": lower, "upper": upper}, names)


def _profile(regression: Regression, fit: Solution, contrasts: Matrix) -> Profile:
    fitter = regression.fitter
    return Profile(fitter.objective(ONLY, fit.free), fit, contrasts, finite=fitter.firth)


def _profile_limits(regression: Regression, fit: Solution, contrasts: Matrix) -> Batch:
    """(2, contrasts)."""
    both = np.concatenate([contrasts, -contrasts])

    def work(batch: range) -> Vector:
        return _profile(regression, fit, both[batch.start : batch.stop]).upper_limits()

    batches = split_batches(len(both), regression.fitter.capacity)
    found = np.concatenate(list(run_batches(work, batches, regression.n_jobs, "Intervals")))
    upper, negated = found.reshape(2, -1)
    return np.stack([-negated, upper])
