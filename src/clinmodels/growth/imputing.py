"""A growth model after multiple imputation."""

import numpy as np

from clinmodels.data.variables import Variable
from clinmodels.errors import FitError, option
from clinmodels.growth.checks import never_together
from clinmodels.growth.curve import Curve
from clinmodels.growth.fitting import GrowthFit, fit_completed, pose
from clinmodels.growth.panel import Panel, joint_columns
from clinmodels.missing.completing import check_imputable, complete
from clinmodels.missing.imputers import Imputer
from clinmodels.resampling.seeds import stream


def fit_imputed(panel: Panel, curve: Curve, imputer: Imputer, seed: int) -> GrowthFit:
    """The imputation model holds the waves, the covariates and the auxiliary columns."""
    problem = pose(panel := panel.ordered(), curve)
    fiml = option("missing='fiml'", "--missing fiml")
    if problem.apart:
        raise FitError(
            f"{never_together(problem.apart)}. Their covariance is not identified, and imputation "
            f"would invent it. Use {fiml}, which does not need it."
        )
    variables = [*(panel.variables[name] for name in panel.values), *map(Variable, panel.waves)]
    values = {**panel.values, **dict(zip(panel.waves, panel.outcomes.T, strict=True))}
    check_imputable(variables, values)
    filled = complete(imputer, variables, values, np.ones((1, len(panel))), stream(seed))
    shape = (imputer.m, len(panel))
    sets = {name: filled[name][0] if name in filled else values[name] for name in values}
    sets = {name: np.broadcast_to(column, shape) for name, column in sets.items()}
    outcomes = np.stack([sets[wave] for wave in panel.waves], axis=-1)
    columns = joint_columns(problem.terms, sets, outcomes)
    if not (finite := np.isfinite(columns).all(axis=(0, 1))).all():
        raise FitError(
            f"{problem.terms.column_names[finite.argmin()]} cannot be computed from some imputed "
            f"values. Make it a column of its own, or use {fiml}."
        )
    return fit_completed(problem, columns)
