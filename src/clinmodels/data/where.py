"""Rows that meet a condition."""

from functools import partial

import numpy as np
import pandas as pd

from clinmodels.data.expressions import check_numeric
from clinmodels.data.syntax import Source
from clinmodels.data.tables import column_name, source_of
from clinmodels.data.variables import read_variable
from clinmodels.errors import DataError, FormulaError
from clinmodels.numerics.arrays import Vector


def condition_values(data: pd.DataFrame, condition: str) -> Vector:
    """1 where the condition holds, 0 where it fails, NaN where a missing value leaves it open."""
    source = Source(condition, partial(_column, data))
    expression = source.expression(source.tree(source.masked))
    read = {name: read_variable(data, name) for name in expression.columns}
    variables = {name: variable for name, (variable, _) in read.items()}
    check_numeric(expression, variables)
    met = expression.bind(variables).evaluate({name: values for name, (_, values) in read.items()})
    if not read or not (np.isin(met, (0, 1)) | np.isnan(met)).all():
        raise FormulaError(f"'{condition}' is not a condition on the rows, such as 'age >= 18'.")
    return met


def rows_where(data: pd.DataFrame, condition: str) -> pd.DataFrame:
    """The rows known to meet the condition, which the table remembers for its results."""
    kept = data[condition_values(data, condition) == 1]
    if len(kept) == 0:
        raise DataError(f"No row of {source_of(data)} meets the condition '{condition}'.")
    kept.attrs = {**data.attrs, "where": condition}
    return kept


def _column(data: pd.DataFrame, name: str) -> str:
    try:
        return column_name(data, name)
    except DataError as error:
        raise DataError(f"{error} If it is a level, put it in quotes.") from None
