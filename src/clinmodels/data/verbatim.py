"""A user's rows on their way back out, with every cell as it came.

`cells` are the rows as their file has them, and `data` the same rows as they were understood.
"""

import pandas as pd

from clinmodels.data.numerals import RAW_TEXT, STORED_POINT, numbers_in
from clinmodels.data.tables import with_columns


def in_their_style(
    cells: pd.DataFrame, data: pd.DataFrame, added: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame, str]:
    """For CSV: the cells, the added columns with the same decimal mark, and a separator to suit."""
    commas = data.attrs.get("decimal") == ","
    mark = "," if commas else "."
    theirs, ours = (
        with_columns(table, [_written(column, mark) for _, column in table.items()])
        for table in (cells, added)
    )
    return theirs, ours, ";" if commas else ","


def with_types(cells: pd.DataFrame, data: pd.DataFrame) -> pd.DataFrame:
    """For a workbook: numbers and dates are stored as such, and so is a missing code like 999."""
    decimal = data.attrs.get("decimal")
    pairs = ((cells.iloc[:, place], data.iloc[:, place]) for place in range(data.shape[1]))
    return with_columns(cells, [_typed(*pair, decimal) for pair in pairs])


def _written(column: pd.Series, mark: str) -> pd.Series:
    if column.dtype == RAW_TEXT:
        return column.astype("str").str.replace(STORED_POINT, mark)
    if column.dtype.kind != "f":
        return column
    text = column.astype("str").str.removesuffix(".0")
    return text.str.replace(".", mark)


def _typed(cells: pd.Series, understood: pd.Series, decimal: str | None) -> pd.Series:
    if cells.dtype != RAW_TEXT:
        return cells
    text = _written(cells, decimal or ".")
    if understood.dtype.kind not in "iufbM":
        return text
    gaps = text[understood.isna() & text.notna()]
    numbers = pd.Series(numbers_in(pd.Index(gaps), decimal), gaps.index)
    typed = understood.astype(object)
    typed[gaps.index] = numbers.astype(object).where(numbers.notna(), gaps)
    return typed
