"""Putting two models on the same rows, imputations and resamples."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from clinmodels.data.tables import as_table, column_of
from clinmodels.errors import DataError, OptionError
from clinmodels.numerics.arrays import Indices, Vector
from clinmodels.resampling.schemes import Scheme
from clinmodels.resampling.seeds import settle_seed
from clinmodels.risk.cohort import Cohort
from clinmodels.risk.developing import sample_of
from clinmodels.risk.engine.replay import ONLY, Regression
from clinmodels.risk.fits import Development
from clinmodels.risk.models.base import RiskModel, check_model
from clinmodels.risk.responses import event_of
from clinmodels.validation.comparison import Comparison, ExternalComparison, named
from clinmodels.validation.evaluating import cohort_for, evaluate
from clinmodels.validation.internal.validating import carry_out, default_scheme, plan_of
from clinmodels.validation.internal_comparison import InternalComparison

Pair = tuple[RiskModel, RiskModel]


def compare(
    a: RiskModel,
    b: RiskModel,
    scheme: Scheme | None = None,
    *,
    data: Any = None,
    seed: int | None = None,
    gaps: str = "measured",
    n_jobs: int | None = None,
    scheduler: str | None = None,
) -> Comparison:
    """Does model `b` predict better than model `a`? Every difference is b less a.

    Both are developed again on the rows that they share, with the same imputations, and validated
    on the same resamples; the options are those of `validate`. With new `data`, they are evaluated
    on it as they stand, so they may be saved or published models.

    >>> data = cm.example("lbw")
    >>> usual = cm.logistic("low ~ age + lwt + smoke", data)
    >>> result = cm.compare(usual, cm.logistic("low ~ age + lwt + smoke + ht", data), seed=1)
    """
    for model in (a, b):
        check_model(model, "compare")
    if hasattr(scheme, "columns"):
        raise OptionError("Give new data by name: cm.compare(a, b, data=table).")
    if a._predictor.settle_horizon(None) != b._predictor.settle_horizon(None):
        raise OptionError("The two models must predict the same outcome, by the same horizon.")
    if data is not None:
        if (scheme, seed, gaps, n_jobs, scheduler) != (None, None, "measured", None, None):
            raise OptionError(
                "On new data nothing is resampled or imputed, so give no other options."
            )
        return _on_new_data((a, b), as_table(data))
    seed, scheme = settle_seed(seed), default_scheme(a, b) if scheme is None else scheme
    models = _redeveloped((a, b), seed)
    plans = [plan_of(model, scheme, seed, 10, gaps, n_jobs, scheduler) for model in models]
    # A batch's imputations and inner folds follow its boundaries, so both get the same ones.
    size = min(plan.batch_size for plan in plans)
    first, second = (
        carry_out(model, scheme, replace(plan, batch_size=size))
        for model, plan in zip(models, plans, strict=True)
    )
    alone = [len(model._rows("compare")[0].sample) for model in (a, b)]
    return InternalComparison(
        (first, second), _nested_test(*(plan.development for plan in plans)), alone
    )


def _on_new_data(models: Pair, table: pd.DataFrame) -> Comparison:
    cohorts = [cohort_for(model, table, None, None, None) for model in models]
    shared = table.iloc[_shared_rows(*(cohort.rows for cohort in cohorts))]
    first, second = (evaluate(model, shared) for model in models)
    _check_outcomes(first._cohort, second._cohort)
    formulas = [named(model) for model in models]
    return ExternalComparison((first, second), formulas, [len(cohort) for cohort in cohorts])


def _redeveloped(models: Pair, seed: int) -> list[RiskModel]:
    (one, table), (other, second_table) = (model._rows("compare") for model in models)
    if not table.index.equals(second_table.index):
        raise DataError("The two models were developed on different rows. Fit both to one table.")
    table = _joined(table, second_table, other)
    clusters = {d.cohort.clusters.variable.name for d in (one, other) if d.cohort.clusters}
    imputers = {replace(d.recipe.impute, auxiliary=()) for d in (one, other) if d.recipe.impute}
    if len(clusters) > 1 or len(imputers) > 1:
        raise OptionError(
            f"The two models must have the same {'centres' if len(clusters) > 1 else 'imputer'}."
        )
    columns = sorted({*one.cohort.variables, *other.cohort.variables})
    imputer = next(iter(imputers), None)
    shared = table.iloc[_shared_rows(one.cohort.rows, other.cohort.rows)]
    recipes, samples = [], []
    for model, development in zip(models, (one, other), strict=True):
        own, cohort = development.sample.terms.variables, development.cohort
        others = imputer and replace(imputer, auxiliary=sorted({*columns} - {v.name for v in own}))
        recipe = replace(development.recipe, impute=others, cluster=next(iter(clusters), None))
        event, horizon = event_of(cohort.response).levels[1], model._predictor.settle_horizon(None)
        recipes.append(recipe)
        samples.append(sample_of(recipe, shared, event, not cohort.is_binary, horizon))
    _check_outcomes(*(sample.cohort for sample in samples))
    terms = tuple(term for sample in samples for term in sample.terms)
    return [
        model._redeveloped(
            recipe, replace(sample, cohort=replace(sample.cohort, terms=terms)), shared, seed
        )
        for model, recipe, sample in zip(models, recipes, samples, strict=True)
    ]


def _joined(table: pd.DataFrame, other: pd.DataFrame, development: Development) -> pd.DataFrame:
    """With the columns that only the second model's table has."""
    for name in other.columns.intersection(table.columns):
        used = (
            str(name) in development.cohort.variables
            or str(name) in development.cohort.response.name
        )
        if used and not column_of(table, name).equals(column_of(other, name)):
            raise DataError(
                f"Column {name!r} differs between the two models' tables. Fit both to one table."
            )
    joined = pd.concat([table, other.drop(columns=table.columns, errors="ignore")], axis=1)
    joined.attrs = {**other.attrs, **table.attrs}
    return joined


def _shared_rows(first: Indices, second: Indices) -> Indices:
    if not (rows := np.intersect1d(first, second)).size:
        raise DataError("No row has the predictors of both models.")
    return rows


def _check_outcomes(first: Cohort, second: Cohort) -> None:
    def in_table_order(cohort: Cohort) -> list[Vector]:
        return [column[cohort.rows.argsort()] for column in cohort.outcome.summaries().values()]

    if not np.array_equal(in_table_order(first), in_table_order(second)):
        stated = " and ".join(event_of(cohort.response).stated() for cohort in (first, second))
        raise OptionError(
            f"The two models must predict the same outcome, but theirs differ: {stated}."
        )


def _nested_test(*developments: Development) -> pd.Series | None:
    """The likelihood-ratio test of the candidates that only the larger model has."""
    small, large = sorted(developments, key=lambda development: development.sample.width)
    if not (isinstance(small, Regression) and isinstance(large, Regression)):
        return None
    few, many = (
        dict(zip(d.sample.terms.column_names, d.sample.terms.columns(large.values), strict=True))
        if d.cohort.values.keys() <= large.values.keys()
        else {"": np.empty(0)}
        for d in (small, large)
    )
    nested = few.keys() < many.keys() and all(np.allclose(few[name], many[name]) for name in few)
    if not (
        nested and small.recipe.intercepts == large.recipe.intercepts and large.full.converged[0]
    ):
        return None
    dropped = np.array([[False, *(name not in few for name in many)]])
    statistic, df, log_p = (part[0] for part in large.fitter.drop_test(ONLY, large.full, dropped))
    return pd.Series({"chi2": statistic, "df": df, "p": np.exp(log_p)})
