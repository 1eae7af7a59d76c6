"""Filling a cohort's gaps in each resample."""

import numpy as np

from clinmodels.data.expressions import Values
from clinmodels.data.terms import Terms
from clinmodels.data.variables import Variable
from clinmodels.errors import OptionError, check_choice, option
from clinmodels.measures.outcomes import Outcome, Predictions
from clinmodels.missing.completing import check_imputable, complete
from clinmodels.missing.imputers import Imputer
from clinmodels.numerics.arrays import Vector
from clinmodels.resampling.resamples import Purpose, Resamples
from clinmodels.risk.cohort import Cohort


def completed(cohort: Cohort, terms: Terms, resamples: Resamples, bedside: bool = False) -> Values:
    """A column with gaps becomes (batch × sets, n), imputed by models of the training rows.

    At the `bedside` the outcome is not yet known, so it is left out of those models.
    """
    if cohort.imputer is None:
        return cohort.values
    variables, values = _imputation_model(cohort, bedside)
    random = resamples.random(Purpose.BEDSIDE if bedside else Purpose.IMPUTING)
    filled = complete(cohort.imputer, variables, values, resamples.train, random)
    for name in _calculated(terms) & filled.keys():
        # A normal draw may lie where, say, a logarithm has no value.
        filled[name] = filled[name].clip(np.nanmin(values[name]), np.nanmax(values[name]))
    return {
        name: filled[name].reshape(-1, len(cohort)) if name in filled else column
        for name, column in cohort.values.items()
    }


def at_bedside(gaps: str, imputer: Imputer | None) -> bool:
    name = option("gaps", "--gaps")
    check_choice(name, gaps, ("measured", "bedside"))
    if gaps == "bedside" and imputer is None:
        raise OptionError(
            f"{name} says how imputed values are judged, so it needs "
            f"{option('impute=', '--impute')}."
        )
    return gaps == "bedside"


def check_gaps(cohort: Cohort) -> None:
    if cohort.imputer is not None:
        check_imputable(*_imputation_model(cohort, bedside=False))


def averaged(outcome: Outcome, predictions: Predictions, sets: int) -> Predictions:
    """Each patient's mean risk over the imputed sets. With the outcome in them, it would leak."""
    risks = outcome.risks(predictions)
    return outcome.predictions(risks.reshape(-1, sets, risks.shape[1]).mean(axis=1))


def _imputation_model(cohort: Cohort, bedside: bool) -> tuple[list[Variable], dict[str, Vector]]:
    """In order of name, so that two models with the same columns get the same imputations."""
    variables = [cohort.variables[name] for name in sorted(cohort.variables)]
    values = dict(cohort.values)
    variables = [
        v if np.isnan(values[v.name]).all() else v.seen_in(values[v.name]) for v in variables
    ]
    if not bedside:
        for name, column in cohort.outcome.summaries().items():
            variables.append(Variable(f"({name})"))
            values[f"({name})"] = column
    if cohort.clusters is not None:
        centre = cohort.clusters.variable
        variables.append(centre)
        values[centre.name] = np.append(centre.codes, np.nan)[cohort.clusters.of]
    return variables, values


def _calculated(terms: Terms) -> set[str]:
    expressions = [part.expression for term in terms for part in term.components]
    return {name for e in expressions if e.column is None for name in e.columns}
