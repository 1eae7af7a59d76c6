"""Whether a chart fits the rows that it was made from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from clinmodels.errors import FitError
from clinmodels.numerics.arrays import Indices, Vector
from clinmodels.numerics.distributions import chi2_p
from clinmodels.reference.fitting import Fitted
from clinmodels.reference.options import CENTILES
from clinmodels.reference.smoothing import smooth

MOMENTS = ("mean", "variance", "skewness", "kurtosis")
_LEAST_BAND = 20  # rows, below which the test of kurtosis is not valid
_FOLDS = 5
_MOST_ROWS_TO_COMPARE = 20_000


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
    from scipy import stats

    if np.ptp(z) < 1e-8:
        return np.array([z.mean() * np.sqrt(len(z)), -np.inf, 0.0, 0.0])
    share = 2 / (9 * len(z) - 9)  # Wilson and Hilferty's cube root of a chi-squared
    variance = (np.cbrt(z.var(ddof=1)) - 1 + share) / np.sqrt(share)
    shape = [test(z).statistic for test in (stats.skewtest, stats.kurtosistest)]
    return np.array([z.mean() * np.sqrt(len(z)), variance, *shape])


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
    rows = whole.rows.thinned(_MOST_ROWS_TO_COMPARE)
    folds, gains = np.arange(len(rows)) % _FOLDS, np.zeros(len(rows))
    for fold in range(_FOLDS):
        train, test = rows.take(folds != fold), rows.take(folds == fold)
        for sign, model in ((1, alone), (-1, whole)):
            try:
                refit = smooth(train, model.curves.scales, fitted.settings)
            except FitError:
                return SecondCovariate(float(bic), np.nan, np.nan)
            found = refit.at(test.points[: len(model.curves.scales)])
            gains[folds == fold] += sign * found.deviances(test.values)
    return SecondCovariate(float(bic), float(gains.sum()), float(gains.std() * np.sqrt(len(rows))))
