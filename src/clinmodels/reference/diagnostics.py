"""Whether a chart fits the rows that it was made from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from clinmodels.errors import FitError
from clinmodels.numerics.arrays import Indices, Vector, ratio
from clinmodels.numerics.distributions import chi2_p
from clinmodels.reference.fitting import Fitted
from clinmodels.reference.options import CENTILES
from clinmodels.reference.smoothing import ENOUGH_ROWS, smooth
from clinmodels.resampling.runner import one_blas_thread

MOMENTS = ("mean", "variance", "skewness", "kurtosis")
_LEAST_BAND = 20  # rows, below which the test of kurtosis is not valid
_FOLDS = 5


def shares_below(z: Vector) -> pd.Series:
    shares = (z < special.ndtri(np.array(CENTILES) / 100)[:, None]).mean(axis=1)
    return pd.Series(shares, [f"P{centile:g}" for centile in CENTILES])


def bands_of(values: Vector, count: int) -> list[Indices]:
    """The rows of about so many bands of a covariate, of like size, with ties kept together."""
    order = np.argsort(values, kind="stable")
    ranked, cuts = values[order], [0]
    for target in np.linspace(0, len(values), count + 1)[1:-1].astype(int):
        cut = int(np.searchsorted(ranked, ranked[target - 1], side="right"))
        if min(cut - cuts[-1], len(values) - cut) >= _LEAST_BAND:
            cuts.append(cut)
    return np.split(order, cuts[1:])


def moment_deviates(z: Vector) -> Vector:
    """Four standard normal deviates, if z is standard normal (Royston and Wright 2000)."""
    if np.ptp(z) < 1e-8:
        return np.array([z.mean() * np.sqrt(len(z)), -np.inf, 0.0, 0.0])
    share = 2 / (9 * len(z) - 9)  # Wilson and Hilferty's cube root of a chi-squared
    variance = (np.cbrt(z.var(ddof=1)) - 1 + share) / np.sqrt(share)
    centred = z - z.mean()
    squares = centred * centred / centred.var()
    skewness, kurtosis = np.mean(squares * centred) / centred.std(), np.mean(squares * squares)
    shape = _skewness_deviate(skewness, len(z)), _kurtosis_deviate(kurtosis, len(z))
    return np.array([z.mean() * np.sqrt(len(z)), variance, *shape])


def _skewness_deviate(skewness: float, n: int) -> float:
    """D'Agostino's. SciPy has both tests, but takes longer to import them than a chart to fit."""
    variance = 6 * (n - 2) / ((n + 1) * (n + 3))
    tails = 3 * (n * n + 27 * n - 70) * (n + 1) * (n + 3) / ((n - 2) * (n + 5) * (n + 7) * (n + 9))
    excess = np.sqrt(2 * tails - 2) - 2
    return np.arcsinh(skewness * np.sqrt(excess / 2 / variance)) / np.sqrt(np.log1p(excess) / 2)


def _kurtosis_deviate(kurtosis: float, n: int) -> float:
    """Anscombe and Glynn's. Below the range of their approximation, it is minus infinity."""
    variance = 24 * n * (n - 2) * (n - 3) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    standard = (kurtosis - 3 * (n - 1) / (n + 1)) / np.sqrt(variance)
    skew = 6 * (n * n - 5 * n + 2) / ((n + 7) * (n + 9))
    skew *= np.sqrt(6 * (n + 3) * (n + 5) / (n * (n - 2) * (n - 3)))
    df = 6 + 8 / skew * (2 / skew + np.sqrt(1 + 4 / skew**2))
    chi2 = ratio(1 - 2 / df, max(1 + standard * np.sqrt(2 / (df - 4)), 0.0))
    return (1 - 2 / (9 * df) - np.cbrt(chi2)) / np.sqrt(2 / (9 * df))


def q_tests(fitted: Fitted) -> pd.DataFrame:
    """A row for each moment of z, across bands of the first covariate."""
    power, median, spread = fitted.whole.fit.edf_along[:, 0]
    median += fitted.whole.warp_edf
    count = min(max(10, round(2 * median)), len(fitted.z) // _LEAST_BAND)
    bands = bands_of(fitted.whole.rows.points[0], count)
    deviates = np.array([moment_deviates(fitted.z[band]) for band in bands])
    statistic = (deviates**2).sum(axis=0)
    df = len(bands) - np.array([median, (spread + 1) / 2, power, 0])
    df = np.where(df >= 1, df, np.nan)
    p = np.where(df >= 1, chi2_p(statistic, np.nan_to_num(df)), np.nan)
    columns = {"statistic": statistic, "df": df, "p": p, "direction": deviates.mean(axis=0)}
    return pd.DataFrame(columns, pd.Index(MOMENTS, name="moment"))


@dataclass(frozen=True)
class SecondCovariate:
    """What the surfaces gain on the curves in the first covariate alone. More is better."""

    bic_gain: float
    held_out_gain: float  # in deviance
    held_out_se: float

    @property
    def helps(self) -> bool:
        return self.bic_gain > 0 and self.held_out_gain > 2 * self.held_out_se


def second_covariate(fitted: Fitted) -> SecondCovariate:
    whole, alone = fitted.whole, fitted.first_only
    bic = alone.deviance - whole.deviance - np.log(len(whole.rows)) * (whole.edf - alone.edf)
    rows = whole.rows.thinned(ENOUGH_ROWS)
    folds, gains = np.arange(len(rows)) % _FOLDS, np.zeros(len(rows))
    for fold in range(_FOLDS):
        train, test = rows.take(folds != fold), rows.take(folds == fold)
        for sign, model in ((1, alone), (-1, whole)):
            try:
                with one_blas_thread():
                    refit = smooth(train, model.curves.scales, fitted.settings)
            except FitError:
                return SecondCovariate(float(bic), np.nan, np.nan)
            found = refit.at(test.points[: len(model.curves.scales)])
            gains[folds == fold] += sign * found.deviances(test.values)
    return SecondCovariate(float(bic), float(gains.sum()), float(gains.std() * np.sqrt(len(rows))))
