"""Fitting a reference: the entry point."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from clinmodels.data.formula import parse_formula
from clinmodels.data.rows import RowAccount, complete_rows
from clinmodels.data.tables import as_table, label_of, row_name
from clinmodels.data.variables import measurements_of, numbers_of, read_variable
from clinmodels.errors import DataError, Error, FormulaError, check_choice, listing, option
from clinmodels.numerics.arrays import Mask, Vector
from clinmodels.reference.charts import Atlas, Groups, Measure, Quantity
from clinmodels.reference.curves import Model
from clinmodels.reference.fitting import Fitted, fit_chart
from clinmodels.reference.options import (
    Abnormal,
    Settings,
    check_scale,
    checked_edf,
    checked_limits,
)
from clinmodels.reference.result import Reference
from clinmodels.reference.smoothing import Rows
from clinmodels.resampling.runner import run_batches, split_batches

_MOST_GROUPS = 50


def centiles(
    formula: str,
    data: pd.DataFrame,
    *,
    by: str | None = None,
    edf: Sequence[Any] | None = None,
    scale: str | float = "auto",
    model: Model | Literal["auto"] = "lms",
    abnormal: Abnormal = None,
    outliers: Literal["omit", "keep"] = "omit",
) -> Reference:
    """Fit reference centiles by the LMS method, in one covariate or two.

    `by` names a column of groups, each of which gets its own curves. `edf` sets the degrees of
    freedom of (L, M, S), each a number, a pair for two covariates, or None to let the data choose.
    `scale` is the first covariate's: "auto", "original", "power", "rescaled", or a power such as
    0.5. `model="normal"` fits a mean and an SD, for measures that can be zero or negative, and
    "auto" does so for just those. `abnormal` is a pair of centiles, or a pair for each measure by
    name. A value over 10 SD from the curves is left out of the fit, unless `outliers="keep"`.

    >>> reference = cm.centiles("bmi ~ age", cm.example("dutch_bmi"), abnormal=(3, 97))
    >>> scores = reference.score(cm.example("dutch_bmi").head())
    """
    data = as_table(data)
    measures, covariates = _columns(formula, data)
    check_scale(scale)
    check_choice(option("model", "--model"), model, ("lms", "normal", "auto"))
    check_choice(option("outliers", "--outliers"), outliers, ("omit", "keep"))
    degrees, limits = checked_edf(edf, len(covariates)), checked_limits(abnormal, measures)
    known = {name: measurements_of(data, name) for name in covariates}
    points, groups = np.array(list(known.values())), None
    members: dict[str | None, Mask] = {None: np.ones(len(data), bool)}
    if by is not None:
        groups, codes = _groups(data, by, known, measures)
        members = {level: codes == groups.variable.code_of(level) for level in groups.levels}
        known[groups.name] = codes

    def attempt(batch: range) -> tuple[RowAccount, dict[str | None, Fitted]] | Error:
        name = measures[batch.start]
        try:
            values = numbers_of(data, name)
            complete, account = complete_rows(data, {name: values, **known})
            kind = _model(model, data, name, np.where(complete, values, np.nan))
            settings = Settings(degrees, scale, kind, outliers == "keep")
        except Error as error:
            return error
        found = {}
        for level, member in members.items():
            rows = Rows.of(points[:, complete & member], values[complete & member])
            try:
                found[level] = fit_chart(rows, covariates, settings)
            except Error as error:
                where = f" where {groups.name} is {level!r}" if groups else ""
                return type(error)(f"Cannot fit {name!r}{where}. {error}")
        return account, found

    done, fits, accounts, failures = [], {}, {}, {}
    # One worker: a fit is many short steps that hold the GIL, so a second thread slows it.
    attempts = run_batches(attempt, split_batches(len(measures), 1), 1, "Fitting")
    for name, outcome in zip(measures, attempts, strict=True):
        if isinstance(outcome, Error):
            failures[name] = outcome
            continue
        accounts[name], found = outcome
        charts = tuple(fitted.chart(group) for group, fitted in found.items())
        done.append(Measure(Quantity(name, label_of(data, name)), *limits[name], charts))
        fits.update({(name, group): fitted for group, fitted in found.items()})
    if not done:
        raise next(iter(failures.values()))
    quantities = tuple(Quantity(name, label_of(data, name)) for name in covariates)
    reasons = {name: str(error) for name, error in failures.items()}
    return Reference(Atlas(quantities, groups, tuple(done), ()), fits, accounts, reasons)


def _columns(text: str, data: pd.DataFrame) -> tuple[list[str], list[str]]:
    formula = parse_formula(text, data)
    parts = [*formula.outcomes, *(part for term in formula.terms for part in term)]
    plain = all(p.expression.column and not p.categorical and not p.spline for p in parts)
    if formula.time or not plain or [len(term) for term in formula.terms] not in ([1], [1, 1]):
        raise FormulaError(
            "Centiles take measures and one or two covariates, all plain columns, as in "
            f"'bmi ~ age' or 'hr + vo2 ~ age + height'. Name groups with {option('by=', '--by')}."
        )
    covariates = [term[0].name for term in formula.terms]
    for name in covariates:
        if read_variable(data, name)[0].levels is not None:
            raise DataError(
                f"Column {name!r} holds categories, so it cannot be a covariate. Name it with "
                f"{option('by=', '--by')} to give each its own curves."
            )
    return [outcome.name for outcome in formula.outcomes], covariates


def _groups(
    data: pd.DataFrame, by: str, known: dict[str, Vector], measures: list[str]
) -> tuple[Groups, Vector]:
    """With each row's code."""
    variable, codes = read_variable(data, by, categorical=True)
    if variable.name in (*known, *measures):
        raise FormulaError(f"Column {variable.name!r} is in the formula, so it cannot mark groups.")
    variable = variable.seen_in(codes[complete_rows(data, known)[0]])
    levels = variable.levels or ()
    if len(levels) > _MOST_GROUPS:
        raise DataError(
            f"Column {variable.name!r} has {len(levels):,} values, and a reference has at most "
            f"{_MOST_GROUPS} groups. If it is a number, make it a covariate."
        )
    return Groups(variable.name, variable.label, levels, variable.codes, variable.coded), codes


def _model(asked: Model | Literal["auto"], data: pd.DataFrame, name: str, values: Vector) -> Model:
    wrong = np.flatnonzero(values <= 0)
    if asked == "auto":
        return "normal" if wrong.size else "lms"
    if asked == "lms" and wrong.size:
        rows = [row_name(data, place) for place in wrong[:5].tolist()]
        more = [f"{wrong.size - 5:,} more"] if wrong.size > 5 else []
        remedy = option('model="normal"', "--model normal")
        raise DataError(
            f"The LMS method needs positive values, but {name!r} is zero or negative in "
            f"{listing(rows + more)}. Correct them, or fit the normal model (mean and SD curves) "
            f"with {remedy}."
        )
    return asked
