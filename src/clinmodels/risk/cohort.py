"""The rows of a table that a model is developed or judged on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from clinmodels.data.clusters import Clusters
from clinmodels.data.events import Event
from clinmodels.data.expressions import Values
from clinmodels.data.rows import RowAccount, complete_rows
from clinmodels.data.terms import Term
from clinmodels.data.variables import Variable, read_variable
from clinmodels.errors import DataError, OptionError
from clinmodels.measures.outcomes import Outcome
from clinmodels.measures.survival import SurvivalOutcome
from clinmodels.missing.imputers import Imputer
from clinmodels.numerics.arrays import Indices
from clinmodels.numerics.risk_sets import risk_order
from clinmodels.numerics.segments import Centres
from clinmodels.risk.responses import Response, event_of, outcome_of, response_columns


@dataclass(frozen=True)
class Cohort:
    """Its rows are sorted as the likelihood needs: by time, or else by centre."""

    rows: Indices  # their positions in the table
    account: RowAccount
    response: Response
    outcome: Outcome
    variables: Mapping[str, Variable]  # the predictors, and an imputer's auxiliary columns
    values: Values  # with gaps only if there is an imputer
    clusters: Clusters | None
    imputer: Imputer | None  # None if no predictor has a gap
    gaps: Mapping[str, int]  # of each predictor, in the rows used
    terms: tuple[Term, ...] = ()  # those that imputations must suit

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def sets(self) -> int:
        return 1 if self.imputer is None else self.imputer.m

    @property
    def is_binary(self) -> bool:
        return isinstance(self.response, Event)

    @cached_property
    def centres(self) -> Centres | None:
        """For a cohort in which every row has its centre."""
        return Centres(self.clusters.of, len(self.clusters)) if self.clusters else None

    @cached_property
    def completions(self) -> dict[int, Values]:
        """Its own imputed sets by their seed, which all models of these rows share."""
        return {}

    def take(self, rows: Indices, name: str) -> "Cohort":
        """A part, for rows in rising order."""
        values = {name: column[rows] for name, column in self.values.items()}
        part = replace(
            self,
            rows=self.rows[rows],
            account=replace(self.account, part=f"{len(rows):,} in the {name} part"),
            outcome=self.outcome.take(rows),
            values=values,
            clusters=self.clusters and self.clusters.take(rows),
        )
        return _with_gaps(part, list(self.gaps))


def gather(
    data: pd.DataFrame,
    response: Response,
    predictors: Sequence[Variable],
    values: Values,
    *,
    horizon: float | None = None,
    clusters: Clusters | None = None,
    need_centre: bool = True,
    imputer: Imputer | None = None,
) -> Cohort:
    """The rows that have the outcome and, unless there is an imputer, every predictor."""
    observed = response_columns(response, data)
    needed = {**observed, **({} if imputer else values)}
    if clusters and need_centre:
        needed[clusters.variable.name] = np.where(clusters.of < 0, np.nan, 0.0)
    complete, account = complete_rows(data, needed)
    rows = np.flatnonzero(complete)
    if len(observed) > 1:
        rows = rows[risk_order(*(column[rows] for column in observed.values()))]
    elif clusters:
        rows = rows[clusters.of[rows].argsort(kind="stable")]

    variables, columns = {variable.name: variable for variable in predictors}, dict(values)
    for name in imputer.auxiliary if imputer else ():
        variable, column = read_variable(data, name)
        if variable.name in observed or (clusters and variable.name == clusters.variable.name):
            raise OptionError(f"{variable.name!r} is already in the imputation model.")
        if variable.name not in variables:
            variables[variable.name], columns[variable.name] = variable, column
    if account.left_out or clusters or len(observed) > 1:
        columns = {name: column[rows] for name, column in columns.items()}
    outcome = outcome_of([column[rows] for column in observed.values()], horizon)
    clusters = clusters and clusters.take(rows)
    cohort = Cohort(rows, account, response, outcome, variables, columns, clusters, imputer, {})
    check_informative(cohort)
    return _with_gaps(cohort, list(values) if imputer else [])


def check_informative(cohort: Cohort) -> None:
    if not cohort.outcome.informative(np.ones((1, len(cohort))))[0]:
        raise DataError(
            f"{_sameness(cohort)}, so there is nothing to predict. Rows used: {cohort.account}."
        )


def _sameness(cohort: Cohort) -> str:
    outcome = cohort.outcome
    if not isinstance(outcome, SurvivalOutcome) or not outcome.events.any():
        return f"Every row used has {event_of(cohort.response).stated(bool(outcome.events[0]))}"
    first = outcome.time[outcome.events > 0].min()
    if first > outcome.horizon:
        return f"The first event is at {first:.15g}, after the horizon, {outcome.horizon:.15g}"
    return f"Everyone still followed has the event at the same time, {first:.15g}"


def _with_gaps(cohort: Cohort, names: list[str]) -> Cohort:
    gaps = {name: count for name in names if (count := int(np.isnan(cohort.values[name]).sum()))}
    return replace(cohort, gaps=gaps, imputer=cohort.imputer if gaps else None)
