"""A user's rows on their way back out, with every cell as it came.

`cells` are the rows as their file has them, and `data` the same rows as they were understood.
"""

import pandas as pd

from clinmodels.data.numerals import RAW_TEXT, STORED_POINT, numbers_in
from clinmodels.data.tables import with_columns


def with_mark(cells: pd.DataFrame, decimal: str) -> pd.DataFrame:
    """The numbers that a workbook stored as such get the decimal mark of those that were typed."""
    return with_columns(cells, [c.str.replace(STORED_POINT, decimal) for _, c in cells.items()])


def with_types(cells: pd.DataFrame, data: pd.DataFrame) -> pd.DataFrame:
    """For a workbook: numbers and dates are stored as such, and so is a missing code like 999."""
    decimal = data.attrs.get("decimal")
    pairs = ((cells.iloc[:, place], data.iloc[:, place]) for place in range(data.shape[1]))
    return with_columns(cells, [_typed(*pair, decimal) for pair in pairs])


def _typed(cells: pd.Series, understood: pd.Series, decimal: str | None) -> pd.Series:
    if cells.dtype != RAW_TEXT:
        return cells
    text = cells.astype("str")
    if understood.dtype.kind not in "iufbM":
        return text
    gaps = text[understood.isna() & text.notna()]
    numbers = pd.Series(numbers_in(pd.Index(gaps), decimal), gaps.index)
    typed = understood.astype(object)
    typed[gaps.index] = numbers.astype(object).where(numbers.notna(), gaps)
    return typed
