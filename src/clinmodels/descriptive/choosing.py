"""Which columns and groups a description has."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from clinmodels.data.rows import RowAccount, complete_rows
from clinmodels.data.tables import column_name
from clinmodels.data.variables import Variable, read_variable
from clinmodels.errors import DataError, as_list
from clinmodels.numerics.arrays import Indices, Mask, Vector

Names = str | Iterable[Hashable]
Columns = list[tuple[Variable, Vector]]

_MOST_LEVELS = 20


def names_in(data: pd.DataFrame, names: Names) -> list[str]:
    """The table's own spellings, each once."""
    given = as_list(names)
    return list(dict.fromkeys(column_name(data, name) for name in given))


def groups_of(data: pd.DataFrame, by: str | None) -> tuple[Mask, RowAccount, dict[str, Indices]]:
    """The rows that have a group, and each group's places among them."""
    if by is None:
        return *complete_rows(data, {}), {}
    variable, values = read_variable(data, by, categorical=True)
    rows, account = complete_rows(data, {variable.name: values})
    values = values[rows]
    variable = variable.seen_in(values)
    if len(variable.codes) > _MOST_LEVELS:
        raise DataError(
            f"Column {by!r} has {len(variable.codes):,} different values, and a table has room "
            f"for {_MOST_LEVELS} groups. Group its values first."
        )
    groups = {variable.level_of(code): np.flatnonzero(values == code) for code in variable.codes}
    return rows, account, groups


def named_columns(data: pd.DataFrame, names: list[str], rows: Mask) -> Columns:
    columns = [_read(data, name, rows) for name in names]
    for variable, values in columns:
        if len(variable.codes) > _MOST_LEVELS and _mostly_distinct(variable, values):
            raise DataError(
                f"Column {variable.name!r} has a different text for most patients, so its counts "
                "would list them one by one. Leave it out, or group its values first."
            )
    return columns


def suitable_columns(
    data: pd.DataFrame, names: list[str], rows: Mask
) -> tuple[Columns, dict[str, str]]:
    """The columns that a summary suits, and a sentence on each of the others."""
    columns, omitted = [], {}
    for name in names:
        try:
            variable, values = _read(data, name, rows)
        except DataError as error:
            omitted[name] = str(error)
            continue
        if len(variable.codes) > _MOST_LEVELS or _mostly_distinct(variable, values):
            omitted[name] = f"Column {name!r} has {len(variable.codes):,} different texts."
        elif _numbers_the_rows(variable, values):
            omitted[name] = f"Column {name!r} looks like an identifier."
        else:
            columns.append((variable, values))
    return columns, omitted


def _read(data: pd.DataFrame, name: str, rows: Mask) -> tuple[Variable, Vector]:
    variable, values = read_variable(data, name)
    values = values[rows]
    return variable if variable.levels is None else variable.seen_in(values), values


def _mostly_distinct(variable: Variable, values: Vector) -> bool:
    return len(variable.codes) > max(2, np.count_nonzero(~np.isnan(values)) / 2)


def _numbers_the_rows(variable: Variable, values: Vector) -> bool:
    """Whole numbers, all different, that are consecutive or have a name such as 'patient_id'."""
    if len(values) < 10 or not (values == values.round()).all():
        return False
    likely = variable.name.casefold().endswith("id") or np.ptp(values) == len(values) - 1
    return bool(likely) and np.unique(values).size == len(values)
