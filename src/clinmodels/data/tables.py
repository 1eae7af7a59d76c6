"""A user's table: its columns by name, its labels, and how messages refer to it.

What a file knows beyond its cells travels in `DataFrame.attrs`, as plain values:
`source` (the file's name), `labels` (column to variable label), `codes` (column to level to the
number stored for it) and `where` (the condition that chose its rows).
"""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from clinmodels.errors import DataError, suggestion


def as_table(data: Any) -> pd.DataFrame:
    if not isinstance(data, pd.DataFrame):
        raise DataError(
            f"The data must be a table, such as cm.read() returns, not {type(data).__name__}."
        )
    if len(data) == 0:
        raise DataError(f"There are no rows in {source_of(data)}.")
    return data


def fold(text: object) -> str:
    """Text without the differences of case and spacing that typing brings."""
    return " ".join(str(text).casefold().split())


def source_of(data: pd.DataFrame) -> str:
    return data.attrs.get("source", "the data")


def label_of(data: pd.DataFrame, name: str) -> str:
    return data.attrs.get("labels", {}).get(name, "")


def codes_of(data: pd.DataFrame, name: str) -> dict[str, float]:
    return data.attrs.get("codes", {}).get(name, {})


def row_name(data: pd.DataFrame, position: int) -> str:
    """A row as its owner would look for it: by its number in the file, or else by its index."""
    label = data.index[position]
    if "source" in data.attrs and data.index.name is None and data.index.dtype.kind == "i":
        return f"row {label + 1}"
    return f"the row with index {label}"


def column_name(data: pd.DataFrame, name: Hashable) -> str:
    """The table's own spelling of a column's name."""
    return str(data.columns[_position(data, name)])


def column_of(data: pd.DataFrame, name: Hashable) -> pd.Series:
    return data.iloc[:, _position(data, name)]


def _position(data: pd.DataFrame, name: Hashable) -> int:
    for spell in (str, _header):
        wanted = spell(name)
        found = [place for place, column in enumerate(data.columns) if spell(column) == wanted]
        if len(found) == 1:
            return found[0]
        if found:
            raise DataError(
                f"{len(found)} columns of {source_of(data)} are named {str(name)!r}. "
                "Give each its own name."
            )
    raise DataError(
        f"Column {str(name)!r} is not in {source_of(data)}. {suggestion(name, data.columns)}"
    )


def _header(name: object) -> str:
    return fold(str(name).replace("_", " ")).replace(" ", "")
