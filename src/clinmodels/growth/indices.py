"""Indices of fit, defined as in lavaan."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from clinmodels.numerics.arrays import Matrix, Vector
from clinmodels.numerics.distributions import chi2_p
from clinmodels.numerics.rubin import d4

NAN = float("nan")


@dataclass(frozen=True)
class Misfit:
    """A model's likelihood-ratio test against the saturated model."""

    chi2: float
    df: int
    p: float


def misfit(shortfalls: Vector, df: int) -> Misfit:
    """From the log-likelihood's shortfall in one fit, or in each imputed set and their stack."""
    *own, chi2 = np.maximum(2 * shortfalls, 0.0)
    if df == 0 or np.isnan(chi2):
        return Misfit(NAN if df else 0.0, df, NAN)
    if not own:
        return Misfit(chi2, df, chi2_p([chi2], df).item())
    test = d4(np.mean(own), chi2, df, len(own))
    return Misfit(df * float(test.statistic), df, float(test.p))


def fit_indices(model: Misfit, baseline: Misfit, n: int) -> dict[str, float]:
    """The baseline model has unrelated waves. A model with no df has no fit to judge."""
    indices = {"chi2": model.chi2, "df": model.df}
    if model.df == 0 or np.isnan(model.chi2):
        names = ("p", "rmsea", "rmsea_lower", "rmsea_upper", "cfi", "tli")
        return indices | dict.fromkeys(names, NAN)
    excess = max(model.chi2 - model.df, 0.0)
    worst = max(baseline.chi2 - baseline.df, excess)
    lower, upper = (_noncentrality(model, below) for below in (0.95, 0.05))
    baseline_ratio = baseline.chi2 / baseline.df
    return indices | {
        "p": model.p,
        "rmsea": np.sqrt(excess / (model.df * n)),
        "rmsea_lower": np.sqrt(lower / (model.df * n)),
        "rmsea_upper": np.sqrt(upper / (model.df * n)),
        "cfi": 1 - excess / worst if worst > 0 else 1.0,
        "tli": (baseline_ratio - model.chi2 / model.df) / (baseline_ratio - 1),
    }


def _noncentrality(test: Misfit, below: float) -> float:
    """That at which this share of the statistic's distribution lies below the value found."""
    if special.chdtr(test.df, test.chi2) <= below:
        return 0.0
    return float(special.chndtrinc(test.chi2, test.df, below))


def srmr(saturated: Matrix, implied: Matrix) -> float:
    """Bentler's root mean square of the standardised residuals of the means and covariances.

    Both are second moments of (1, x, y).
    """
    observed, fitted = (m[1:, 1:] - np.outer(m[0, 1:], m[0, 1:]) for m in (saturated, implied))
    sd = np.sqrt(np.diag(observed))
    covariances = ((observed - fitted) / np.outer(sd, sd))[np.triu_indices(len(sd))]
    means = (saturated - implied)[0, 1:] / sd
    return float(np.sqrt(np.mean(np.concatenate([covariances, means]) ** 2)))
