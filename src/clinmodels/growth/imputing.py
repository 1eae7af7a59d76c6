"""A growth model after multiple imputation."""

import numpy as np

from clinmodels.data.terms import Terms
from clinmodels.data.variables import Variable
from clinmodels.errors import FitError, option
from clinmodels.growth.chaining import lengthened, nested, without_donors
from clinmodels.growth.checks import never_together
from clinmodels.growth.curve import Curve
from clinmodels.growth.fitting import GrowthFit, Problem, fit_completed, pose
from clinmodels.growth.panel import Panel, joint_columns
from clinmodels.missing.columns import check_imputable, is_plain
from clinmodels.missing.completing import complete
from clinmodels.missing.imputers import Chained, Imputer
from clinmodels.missing.unmeasured import too_few_values
from clinmodels.numerics.arrays import Batch, Vector
from clinmodels.resampling.seeds import stream


def fit_imputed(
    panel: Panel, curve: Curve, imputer: Imputer, seed: int
) -> tuple[GrowthFit, Imputer]:
    """The fit, and the imputer as it was run."""
    problem = pose(panel := panel.ordered(), curve)
    _check_problem(problem)
    variables, values = _imputation_model(panel, problem.terms, imputer)
    check_imputable(variables, values)
    if isinstance(imputer, Chained):
        imputer = without_donors(imputer)
        if few := too_few_values(variables, values):
            raise FitError(
                f"{few[0]!r} has no more values than there are coefficients to predict it, so "
                f"chained equations cannot impute it. Leave it out, or use {_fiml()}."
            )
        if not nested(values.values()):
            imputer = lengthened(imputer, problem.patterns)
    filled = complete(imputer, variables, values, np.ones((1, len(panel))), stream(seed))
    sets = {
        name: filled[name][0] if name in filled else np.tile(column, (imputer.m, 1))
        for name, column in values.items()
    }
    columns: list[Batch] = []
    for term in problem.terms:
        columns += term.columns(sets) if is_plain(term) else [sets[n] for n in term.column_names]
    columns += [sets[wave] for wave in panel.waves]
    return fit_completed(problem, np.stack(columns, axis=-1)), imputer


def _fiml() -> str:
    return option("missing='fiml'", "--missing fiml")


def _check_problem(problem: Problem) -> None:
    if problem.apart:
        raise FitError(
            f"{never_together(problem.apart)}. Their covariance is not identified, and imputation "
            f"would invent it. Use {_fiml()}, which does not need it."
        )
    for term in problem.terms:
        gappy = [name for name in term.variables if np.isnan(problem.panel.values[name]).any()]
        others = {name for other in problem.terms if other is not term for name in other.variables}
        if gappy and len(term.variables) > 1 and others.intersection(term.variables):
            raise FitError(
                f"Imputing {gappy[0]!r} would shrink the effect of the interaction {term.name}. "
                f"Use {_fiml()}, or leave out the subjects who lack it."
            )


def _imputation_model(
    panel: Panel, terms: Terms, imputer: Imputer
) -> tuple[list[Variable], dict[str, Vector]]:
    """The covariates, the auxiliary columns and the waves.

    A product or a transformation is just another variable (von Hippel 2009). Computing it
    afterwards would leave it out of the waves' imputations, and shrink its effect.
    """
    derived = terms.only(not is_plain(term) for term in terms)
    plain = {term.variables[0] for term in terms if is_plain(term)}
    replaced = set(panel.formula.columns) - plain - set(imputer.auxiliary)
    values = {name: column for name, column in panel.values.items() if name not in replaced}
    variables = [panel.variables[name] for name in values]
    names = [*derived.column_names, *panel.waves]
    values |= zip(names, joint_columns(derived, panel.values, panel.outcomes).T, strict=True)
    return [*variables, *map(Variable, names)], values
