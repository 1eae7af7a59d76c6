"""Filling a cohort's gaps in each resample."""

import numpy as np

from clinmodels.data.clusters import Clusters
from clinmodels.data.expressions import Values
from clinmodels.data.terms import Term
from clinmodels.data.variables import Variable
from clinmodels.errors import OptionError, check_choice, option
from clinmodels.measures.outcomes import Outcome, Predictions
from clinmodels.missing.columns import check_imputable, is_plain
from clinmodels.missing.completing import complete
from clinmodels.missing.imputers import Imputer
from clinmodels.missing.traits import complete_traits
from clinmodels.missing.unmeasured import unmeasured_notes
from clinmodels.numerics.arrays import Mask, Vector
from clinmodels.numerics.segments import Centres
from clinmodels.resampling.resamples import Purpose, Resamples
from clinmodels.risk.cohort import Cohort

_LEAST_OBSERVED, _ROWS_PER_COLUMN = 20, 3  # in each outcome, to impute the two apart


def completed(cohort: Cohort, resamples: Resamples, bedside: bool = False) -> Values:
    """A column with gaps becomes (batch × sets, n), imputed by models of the training rows.

    At the `bedside` the outcome is not yet known, so it is left out of those models.
    """
    if cohort.imputer is None:
        return cohort.values
    variables, values = _imputation_model(cohort, bedside)
    random = resamples.random(Purpose.BEDSIDE if bedside else Purpose.IMPUTING)
    if not bedside and imputed_apart(cohort):
        filled = {
            name: np.empty((len(resamples), cohort.sets, len(cohort)))
            for name in _incomplete(cohort)
        }
        for rows in map(np.flatnonzero, (cohort.outcome.events, 1 - cohort.outcome.events)):
            own = {name: column[rows] for name, column in values.items()}
            found = complete(cohort.imputer, variables, own, resamples.train[:, rows], random)
            for name, column in filled.items():
                column[..., rows] = found.get(name, own[name])
    else:
        filled = complete(cohort.imputer, variables, values, resamples.train, random)
    if cohort.clusters is not None:
        columns = [variable for variable in variables if variable.name in cohort.values]
        outcomes, centres = {} if bedside else cohort.outcome.summaries(), _centres(cohort.clusters)
        filled |= complete_traits(
            cohort.imputer, columns, cohort.values, outcomes, centres, resamples.train, random
        )
    for name in _calculated(cohort.terms) & filled.keys():
        # A normal draw may lie where, say, a logarithm has no value.
        filled[name] = filled[name].clip(np.nanmin(values[name]), np.nanmax(values[name]))
    return {
        name: filled[name].reshape(-1, len(cohort)) if name in filled else column
        for name, column in cohort.values.items()
    }


def imputed_apart(cohort: Cohort) -> bool:
    """Whether the rows with the event, and those without, each have their own imputation models.

    One model for both would know the outcome only as a shift of the mean. That would flatten any
    curve or interaction of a column with gaps.
    """
    incomplete = _incomplete(cohort)
    if not any(not is_plain(term) and incomplete.keys() & term.variables for term in cohort.terms):
        return False
    events, width = (
        cohort.outcome.events,
        sum(max(len(v.codes) - 1, 1) for v in cohort.variables.values()),
    )
    seen = ~np.array(list(incomplete.values()))
    fewest = min((seen @ events).min(), (seen @ (1 - events)).min())
    return bool(fewest >= max(_LEAST_OBSERVED, _ROWS_PER_COLUMN * width))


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


def gap_notes(cohort: Cohort) -> list[str]:
    return unmeasured_notes(*_imputation_model(cohort, bedside=False))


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
    further, incomplete = {} if bedside else cohort.outcome.summaries(), _incomplete(cohort)
    for term in cohort.terms:
        if not is_plain(term) and incomplete.keys().isdisjoint(term.variables):
            further |= {
                f" {name}": column
                for name, column in zip(term.column_names, term.columns(values), strict=True)
                if name not in values
            }
    for name in sorted(further):
        variables.append(Variable(f"({name})"))
        values[f"({name})"] = further[name]
    if cohort.clusters is not None:
        centre = cohort.clusters.variable
        variables.append(centre)
        values[centre.name] = np.append(centre.codes, np.nan)[cohort.clusters.of]
    return variables, values


def _centres(clusters: Clusters) -> Centres:
    """A row without a centre is one of its own."""
    unknown = clusters.of < 0
    return Centres.of(np.where(unknown, len(clusters) - 1 + unknown.cumsum(), clusters.of))


def _incomplete(cohort: Cohort) -> dict[str, Mask]:
    """The gaps of each column that has any, auxiliary ones too."""
    return {
        name: gaps for name, column in cohort.values.items() if (gaps := np.isnan(column)).any()
    }


def _calculated(terms: tuple[Term, ...]) -> set[str]:
    expressions = [part.expression for term in terms for part in term.components]
    return {name for e in expressions if e.column is None for name in e.columns}
