"""How well the final model fits, and what each term adds."""

import numpy as np
import pandas as pd

from clinmodels.errors import check_choice
from clinmodels.numerics.approach import value_of
from clinmodels.risk.engine.moves import units_of
from clinmodels.risk.engine.replay import ONLY, Regression
from clinmodels.risk.engine.shrinkage import heuristic_factor
from clinmodels.risk.engine.stepwise import unit_tests
from clinmodels.risk.selection import TEST_NAMES


def log_likelihood(regression: Regression, parameters: np.ndarray | None = None) -> float:
    fitter = regression.fitter
    parameters = regression.fits.parameters if parameters is None else parameters
    return float(value_of(fitter.likelihood, parameters.repeat(fitter.sets, axis=0)).mean())


def heuristic_shrinkage(regression: Regression) -> float:
    """It belongs to maximum likelihood, so a ridge or lasso model has none."""
    if regression.fits.strength is not None:
        return np.nan
    return float(heuristic_factor(regression.fitter.guided_by(regression.full))[0])


def fit_summary(regression: Regression) -> pd.Series:
    """What does not apply, such as AIC after imputation or shrinkage, is NaN."""
    fitter, fits, value = regression.fitter, regression.fits, log_likelihood(regression)
    null = log_likelihood(regression, fitter.with_new_intercept(fitter.empty[:1]))
    found = {"log_likelihood": value, "null_deviance": -2 * null, "deviance": -2 * value}
    if fits.strength is None and fits.factor is None:
        count = fits.solution.free.sum() + regression.family.profiled
        if fitter.sets == 1:
            found["aic"] = 2 * count - 2 * value
            found["bic"] = np.log(fitter.effective_size[0]) * count - 2 * value
        test = fitter.drop_test(ONLY, fits.solution, np.ones((1, fitter.design.width), bool))
        found |= {"lr_chi2": test.statistic[0], "df": test.df[0], "p": np.exp(test.log_p[0])}
    return pd.Series(found).reindex([*list(found)[:3], "aic", "bic", "lr_chi2", "df", "p"])


def anova(regression: Regression, kind: str, test: str) -> pd.DataFrame:
    """Of the final terms, before any shrinkage."""
    check_choice("kind", kind, ("terms", "sequential"))
    check_choice("test", test, TEST_NAMES)
    fitter, fits = regression.fitter, regression.fits
    units, included = units_of(regression.sample.terms), fits.included
    if kind == "terms":
        tested = included & ~(included @ units.needs)  # a main effect stays under its interaction
        larger, members = fits.solution, ONLY
    else:
        tested = np.eye(len(units), dtype=bool)[included[0]]
        members = np.zeros(len(tested), np.intp)
        if len(members):
            columns = units.columns_of(tested.cumsum(axis=0) > 0)
            larger = fitter.guided_by(fits.solution).fit(members, columns, exact=test == "wald")
    if not tested.any():
        return pd.DataFrame(columns=["df", "chi2", "p"], dtype=float)
    statistic, df, log_p = (
        part[tested] for part in unit_tests(fitter, units, members, larger, tested, test)
    )
    names = [units.names[unit] for unit in np.nonzero(tested)[1]]
    table = pd.DataFrame({"df": df.astype(int), "chi2": statistic, "p": np.exp(log_p)}, names)
    if kind == "sequential" and fitter.sets == 1 and not fitter.firth:
        table["deviance"] = -2 * larger.value
    return table
