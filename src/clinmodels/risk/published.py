"""A model from a paper's table of coefficients."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from clinmodels.data.cells import level_name
from clinmodels.data.expressions import Expression
from clinmodels.data.formula import Formula, parse_formula
from clinmodels.data.tables import fold
from clinmodels.data.terms import Terms, learn_terms
from clinmodels.data.variables import Variable, numbers_of
from clinmodels.errors import (
    DataError,
    FormulaError,
    OptionError,
    as_given,
    check_share,
    option,
    quoted,
)
from clinmodels.risk.equation import Equation, Hazard
from clinmodels.risk.models.record import Record, bare_table
from clinmodels.risk.models.regression import RegressionModel
from clinmodels.risk.open_levels import OTHER, REFERENCE
from clinmodels.risk.recipe import Recipe
from clinmodels.risk.responses import Unread

_INTERCEPTS = {"intercept", "(intercept)", "_cons", "const", "constant"}


def published(
    formula: str,
    coefficients: Any,
    *,
    event: object = None,
    baseline_survival: float | Mapping[float, float] | None = None,
    horizon: float | None = None,
    centre: float = 0.0,
) -> RegressionModel:
    """A model known only by its equation, to predict with, evaluate, recalibrate or save.

    `coefficients` are log odds or log hazards by name (`Intercept`, `age`, `race[black]`): a
    mapping, a Series, or a table of names and estimates. A Cox model's risk at the `horizon` is
    1 - baseline_survival ** exp(linear predictor - centre); `baseline_survival` may also map
    several horizons to their values.

    >>> model = cm.published("low ~ age + ht", {"Intercept": 0.3, "age": -0.05, "ht": 1.2})
    """
    if not (isinstance(centre, Real) and np.isfinite(float(centre))):
        raise OptionError(
            f"{option('centre', '--centre')} must be a number, not {as_given(centre)}."
        )
    parsed = parse_formula(formula)
    given = _named_numbers(coefficients)
    terms = _terms(parsed, given)
    if parsed.time is None:
        if baseline_survival is not None or horizon is not None or centre:
            raise OptionError(
                "A baseline survival, horizon or centre is for a Cox model, whose formula starts "
                "with Surv(time, status)."
            )
        estimates, hazard = _matched(given, ["Intercept", *terms.column_names], terms), None
    else:
        level, hazard = _baseline(baseline_survival, horizon)
        estimates = [level - centre, *_matched(given, terms.column_names, terms)]
    response = Unread(
        formula.partition("~")[0].strip(), None if event is None else level_name(event)
    )
    equation = Equation(response, terms, None, np.array(estimates), None, hazard)
    return RegressionModel(equation, Record("published", Recipe(formula), bare_table(equation)))


def _named_numbers(coefficients: Any) -> dict[str, float]:
    if isinstance(coefficients, pd.DataFrame):
        coefficients = _estimates_in(coefficients)
    if not isinstance(coefficients, Mapping | pd.Series):
        raise OptionError('Give the coefficients by name, as in {"Intercept": -2.1, "age": 0.03}.')
    found: dict[str, float] = {}
    for name, value in coefficients.items():
        name = "Intercept" if fold(name) in _INTERCEPTS else str(name).strip()
        if not (isinstance(value, Real) and math.isfinite(value)):
            raise DataError(f"The coefficient of {name!r} must be a number, not {value!r}.")
        if _key(name) in map(_key, found):
            raise DataError(f"There are two coefficients for {name!r}.")
        found[name] = float(value)
    return found


def _estimates_in(table: pd.DataFrame) -> pd.Series:
    wanted = ("estimate", "coefficient", "coef", "beta", "b", "value")
    column = next((c for name in wanted for c in table.columns if fold(c) == name), None)
    if column is None:
        raise DataError(
            "The table of coefficients needs a column of their names, and the log odds or "
            f"log hazards in one headed 'estimate'. Its columns are {quoted(table.columns)}."
        )
    texts = [cells for _, cells in table.drop(columns=column).items() if cells.dtype.kind == "O"]
    if table.index.dtype.kind in "iu" and not texts:
        raise DataError("The table of coefficients needs a column of their names, such as 'age'.")
    names = texts[0] if table.index.dtype.kind in "iu" else table.index
    return pd.Series(numbers_of(table, column), [str(name) for name in names])


def _terms(formula: Formula, given: Mapping[str, float]) -> Terms:
    """A factor's levels are those that the coefficients and the formula name."""
    variables = {name: Variable(name) for name in formula.columns}
    parts = [part for term in formula.terms for part in term]
    for name, text in (pair for part in parts for pair in _comparisons(part.expression)):
        variables[name] = _factor(name, [*(variables[name].levels or (OTHER,)), text])
    for part in parts:
        if isinstance(part.spline, int):
            raise FormulaError(
                f"Give the paper's knots for {part.name}, as in rcs(age, [30, 50, 70])."
            )
        pattern = re.compile(rf"(?:^|:)\s*{re.escape(part.subject)}\s*\[(.+?)\]\s*(?::|$)", re.I)
        levels = [level.strip() for name in given for level in pattern.findall(name)]
        if part.expression.column is not None and (levels or part.categorical):
            zeros = [v for v in levels if given.get(f"{part.subject}[{v}]") == 0]
            reference = REFERENCE if not zeros else zeros[0]
            reference = reference if part.reference is None else level_name(part.reference)
            variables[part.subject] = _factor(part.subject, [reference, *levels])
        elif part.categorical:
            raise FormulaError(f"Write {part.subject} as comparisons, one for each coefficient.")
    rows = max([2, *(len(variable.codes) for variable in variables.values())])
    values = {name: np.resize(v.codes or (1.0, 2.0), rows) for name, v in variables.items()}
    return replace(learn_terms(formula, variables, values), variables=tuple(variables.values()))


def _factor(name: str, named: list[str]) -> Variable:
    levels = tuple(dict.fromkeys(named))
    if len(levels) < 2:
        raise DataError(f"No coefficient is given for a level of {name!r}, as in {name}[level].")
    if all(re.fullmatch(r"-?\d+(\.\d+)?", level) for level in levels):
        return Variable(name, "", levels, tuple(map(float, levels)), coded=True)
    return Variable(name, "", levels, tuple(map(float, range(len(levels)))))


def _comparisons(expression: Expression) -> Iterator[tuple[str, str]]:
    """Each column that is compared with a text, and that text."""
    sides = {part.kind: str(part.value) for part in expression.operands}
    if sides.keys() == {"column", "text"}:
        yield sides["column"], sides["text"]
    for part in expression.operands:
        yield from _comparisons(part)


def _matched(given: Mapping[str, float], columns: list[str], terms: Terms) -> list[float]:
    by_key = {_key(name): value for name, value in given.items()}
    parts = [part for term in terms for part in term.components if part.levels]
    references = {_key(f"{part.subject}[{part.levels[0]}]") for part in parts}
    allowed = {_key(column) for column in columns} | {k for k in references if by_key.get(k) == 0}
    problems = []
    if spare := [name for name in given if _key(name) not in allowed]:
        problems.append(f"No column of the formula matches {quoted(spare)}.")
    if lacking := [column for column in columns if _key(column) not in by_key]:
        problems.append(f"No coefficient is given for {quoted(lacking)}.")
    if problems:
        raise DataError(" ".join([*problems, f"The formula's columns are {quoted(columns, 20)}."]))
    return [by_key[_key(column)] for column in columns]


def _key(name: str) -> tuple[str, ...]:
    """The same whatever the spacing, the case, the quotes or the order of an interaction."""
    text = re.sub(r"[\s`]", "", name.casefold()).replace("^", "**")
    return tuple(sorted(re.sub(r"'([^']+)'", r'"\1"', side) for side in text.split(":")))


def _baseline(survival: object, horizon: float | None) -> tuple[float, Hazard]:
    """The log cumulative hazard at the horizon, and how it changes at the others."""
    name, when = option("baseline_survival", "--baseline-survival"), option("horizon", "--horizon")
    if survival is None or (horizon is None and not isinstance(survival, Mapping)):
        raise OptionError(f"A published Cox model needs {name} and the {when} that it holds at.")
    points: dict[Any, Any] = (
        dict(survival) if isinstance(survival, Mapping) else {horizon: survival}
    )
    for time, value in points.items():
        check_share(name, value)
        if not (isinstance(time, Real) and 0 < float(time) < math.inf):
            raise OptionError(f"{when} must be a positive number, not {time!r}.")
    times = np.array(sorted(points), float)
    hazards = -np.log([points[time] for time in sorted(points)])
    if not len(times) or (np.diff(hazards) < 0).any():
        raise OptionError(f"{name} must fall, or stay level, as time goes on.")
    known = Hazard(float(times[-1] if horizon is None else horizon), times, hazards, stepwise=False)
    level = known.at(known.horizon)
    return math.log(level), replace(known, multiples=hazards / level)
