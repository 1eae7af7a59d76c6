"""Rows that meet a condition."""

from functools import partial

import numpy as np
import pandas as pd

from clinmodels.data.dates import day_of, days_in, holds_dates
from clinmodels.data.expressions import Expression, check_numeric, number
from clinmodels.data.numerals import LONGEST_EXACT
from clinmodels.data.syntax import Source
from clinmodels.data.tables import column_name, column_of, source_of
from clinmodels.data.variables import Variable, read_variable
from clinmodels.errors import DataError, FormulaError
from clinmodels.numerics.arrays import Vector

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


def condition_values(data: pd.DataFrame, condition: str) -> Vector:
    """1 where the condition holds, 0 where it fails, NaN where a missing value leaves it open."""
    source = Source(condition, partial(_column, data))
    expression = source.expression(source.tree(source.masked))
    dated = {name for name in expression.columns if holds_dates(column_of(data, name))}
    read = {
        name: (Variable(name), days_in(data, name))
        if name in dated
        else read_variable(data, name, _too_long(column_of(data, name)))
        for name in expression.columns
    }
    variables = {name: variable for name, (variable, _) in read.items()}
    expression = _in_days(expression, dated)
    check_numeric(expression, variables)
    met = expression.bind(variables).evaluate({name: values for name, (_, values) in read.items()})
    if not read or _is_date(expression, dated) or not (np.isin(met, (0, 1)) | np.isnan(met)).all():
        raise FormulaError(f"'{condition}' is not a condition on the rows, such as 'age >= 18'.")
    return met


def rows_where(data: pd.DataFrame, condition: str) -> pd.DataFrame:
    """The rows known to meet the condition, which the table remembers for its results."""
    kept = data[condition_values(data, condition) == 1]
    if len(kept) == 0:
        raise DataError(f"No row of {source_of(data)} meets the condition '{condition}'.")
    earlier = data.attrs.get("where")
    kept.attrs = {**data.attrs, "where": f"({earlier}) and ({condition})" if earlier else condition}
    return kept


def _too_long(column: pd.Series) -> bool:
    """Identifiers that a float would confuse, and which are therefore compared as text."""
    if column.dtype.kind in "iu":
        return bool((column > LONGEST_EXACT).any())
    return column.dtype == "str" and bool(column.str.fullmatch(r"\d{16,}").any())


def _is_date(expression: Expression, dated: set[str]) -> bool:
    """A date plus days is a date; the difference of two dates is a number."""
    dates = sum(_is_date(part, dated) for part in expression.operands)
    if expression.kind in ("+", "-"):
        return dates == 1
    return expression.column in dated or (expression.kind in ("min", "max") and dates > 0)


def _in_days(expression: Expression, dated: set[str]) -> Expression:
    """With each date in quotes as a number. One without a time stands for its whole day."""
    parts = tuple(_in_days(part, dated) for part in expression.operands)
    dates = [_is_date(part, dated) for part in parts]
    if expression.kind not in _COMPARISONS or sum(dates) != 1:
        return Expression(expression.kind, parts, expression.value)
    date, other = parts if dates[0] else parts[::-1]
    if other.kind != "text":
        raise FormulaError(
            f"Column {date.columns[0]!r} holds dates. Compare it with one, as in '2020-01-31'."
        )
    start = day_of(str(other.value))
    end = start + 1 if ":" not in str(other.value) else np.nextafter(start, np.inf)
    before, after = Expression("<", (date, number(start))), Expression(">=", (date, number(end)))
    kind = expression.kind if dates[0] else expression.kind.translate(str.maketrans("<>", "><"))
    # Three tests, and the opposite of each.
    tests = {"<": before, ">": after, "!=": Expression("or", (before, after))}
    opposite = {">=": "<", "<=": ">", "==": "!="}
    return tests[kind] if kind in tests else Expression("not", (tests[opposite[kind]],))


def _column(data: pd.DataFrame, name: str) -> str:
    try:
        return column_name(data, name)
    except DataError as error:
        raise DataError(f"{error} If it is a level, put it in quotes.") from None
