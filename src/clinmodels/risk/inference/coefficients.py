"""A fit's coefficients in the data's own units."""

import numpy as np
import pandas as pd

from clinmodels.numerics.arrays import Batch, Mask, Matrix, Vector
from clinmodels.numerics.newton import Solution
from clinmodels.risk.engine.cox import Cox
from clinmodels.risk.engine.replay import Regression
from clinmodels.risk.equation import Equation
from clinmodels.risk.inference.contrasts import bare_ratios, contrast_table, final_contrasts


def equation_of(regression: Regression) -> Equation:
    cohort, fits, family = regression.cohort, regression.fits, regression.family
    fitter, kept = regression.fitter, fits.included[0]
    return Equation(
        cohort.response,
        regression.sample.terms.only(kept),
        cohort.clusters.variable if cohort.clusters else None,
        _raw(regression, kept, fits.parameters, fits.intercept),
        fits.centres,
        family.hazard(fitter.design, fits.parameters, fitter.sets)
        if isinstance(family, Cox)
        else None,
    )


def final_table(regression: Regression) -> pd.DataFrame:
    fits = regression.fits
    to_raw, names = _to_raw(regression, fits.included[0])
    skip = int(not _intercept_fitted(regression))
    table = final_contrasts(regression, to_raw[skip:], names[skip:])
    if skip:
        raw = _raw(regression, fits.included[0], fits.parameters, fits.intercept)
        return _with_intercept(regression, table, raw[0])
    return table


def full_table(regression: Regression) -> pd.DataFrame:
    return table_of(regression, regression.full, np.ones(len(regression.sample.terms), bool))


def table_of(regression: Regression, fit: Solution, kept: Mask) -> pd.DataFrame:
    to_raw, names = _to_raw(regression, kept)
    if regression.family.has_intercept:
        return contrast_table(regression, fit, to_raw, names)
    raw = _raw(
        regression, kept, fit.parameters, regression.fitter.baseline(fit.parameters).intercept
    )
    return _with_intercept(
        regression, contrast_table(regression, fit, to_raw[1:], names[1:]), raw[0]
    )


def covariance(regression: Regression) -> pd.DataFrame | None:
    fits = regression.fits
    if fits.strength is not None or fits.factor is not None:
        return None
    to_raw, names = _to_raw(regression, fits.included[0])
    skip = int(not _intercept_fitted(regression))
    matrix = to_raw[skip:] @ fits.solution.covariance[0] @ to_raw[skip:].T
    return pd.DataFrame(matrix, names[skip:], names[skip:])


def _intercept_fitted(regression: Regression) -> bool:
    """Whether the final intercept is the one that was fitted along with the slopes."""
    fits = regression.fits
    return bool(
        regression.family.has_intercept and fits.intercept == fits.solution.parameters[0, 0]
    )


def _with_intercept(regression: Regression, table: pd.DataFrame, intercept: float) -> pd.DataFrame:
    if isinstance(regression.family, Cox):
        return table
    return pd.concat([bare_ratios(["Intercept"], np.array([intercept])), table])


def _raw(regression: Regression, kept: Mask, parameters: Batch, intercept: Vector) -> Vector:
    return _to_raw(regression, kept)[0] @ np.append(intercept, parameters[0, 1:])


def _to_raw(regression: Regression, kept: Mask) -> tuple[Matrix, list[str]]:
    """The contrasts that are the intercept and those terms' coefficients, and their names."""
    sample = regression.sample
    to_raw = sample.scaling.to_raw(own=regression.fitter.empty.shape[1] - sample.width)
    rows = np.flatnonzero(np.append(True, kept @ sample.terms.membership))
    return to_raw[rows], ["Intercept", *sample.terms.only(kept).column_names]
