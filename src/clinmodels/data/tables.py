"""A user's table: its columns by name, its labels, and how messages refer to it.

What a file knows beyond its cells travels in `DataFrame.attrs`, as plain values:
`source` (the file's name), `labels` (column to variable label), `codes` (column to level to the
number stored for it), `labelled numbers` (column to the labels that only some of its values have),
`decimal` and `dates` (how its text writes numbers and dates), `assumed` (a list of phrases) and
`where` (the condition that chose its rows).
"""

import unicodedata
from collections.abc import Hashable, Iterable
from typing import Any

import pandas as pd

from clinmodels.data.limits import check_shape
from clinmodels.errors import DataError, OptionError, as_given, suggestion


class ByColumn(dict[str, Any]):
    """An entry of `attrs`, which pandas would copy in depth each time that a column is taken."""

    def __deepcopy__(self, memo: object) -> "ByColumn":
        return ByColumn(self)


def as_table(data: Any) -> pd.DataFrame:
    """A pandas, Polars or Arrow table as a DataFrame that has rows."""
    if not isinstance(data, pd.DataFrame):
        if isinstance(data, pd.Series) or not hasattr(data, "__arrow_c_stream__"):
            advice = " Call its collect() first." if hasattr(type(data), "collect") else ""
            raise DataError(
                "The data must be a pandas, Polars or Arrow table, such as cm.read() returns, not "
                f"{type(data).__name__}.{advice}"
            )
        from clinmodels.data.arrow import from_arrow

        data = from_arrow(data)
    if isinstance(data.columns, pd.MultiIndex):
        names = ["_".join(str(part) for part in name if part != "") for name in data.columns]
        data = data.set_axis(names, axis="columns")
    check_shape(source_of(data), 0, data.shape[1])
    if len(data) == 0:
        raise DataError(f"There are no rows in {source_of(data)}.")
    return data


def with_columns(data: pd.DataFrame, columns: Iterable[pd.Series]) -> pd.DataFrame:
    """A table of these columns under the same names, which may repeat."""
    arrays = {place: column.array for place, column in enumerate(columns)}
    table = pd.DataFrame(arrays, data.index, copy=False)
    table.columns, table.attrs = data.columns, data.attrs
    return table


def fold(text: object) -> str:
    """Text without the differences of case and spacing that typing brings."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).casefold().split())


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
    return str(data.columns[column_position(data, name)])


def column_of(data: pd.DataFrame, name: Hashable) -> pd.Series:
    place = column_position(data, name)
    return data[data.columns[place]] if data.columns.is_unique else data.iloc[:, place]


def has_column(data: pd.DataFrame, name: str) -> bool:
    """In any spelling that `column_of` takes. Two such columns are for that to refuse."""
    return _header(name) in map(_header, data.columns.tolist())


def column_position(data: pd.DataFrame, name: Hashable) -> int:
    if not isinstance(name, Hashable):
        raise OptionError(f"A column is given by its name, in quotes, not as {as_given(name)}.")
    if isinstance(name, str) and data.columns.dtype == "str" and name in data.columns:
        place = data.columns.get_loc(name)  # a search would make wide tables quadratic
        if isinstance(place, int):
            return place
    columns = data.columns.tolist()
    for spell in (str, _header):
        wanted = spell(name)
        found = [place for place, column in enumerate(columns) if spell(column) == wanted]
        if len(found) == 1:
            return found[0]
        if found:
            raise DataError(
                f"{len(found)} columns of {source_of(data)} are named {str(name)!r}. "
                "Give each its own name."
            )
    if name is not None and name in data.index.names:
        raise DataError(f"{name!r} is the table's index. Make it a column with reset_index().")
    raise DataError(
        f"Column {str(name)!r} is not in {source_of(data)}. {suggestion(name, data.columns)}"
    )


def _header(name: object) -> str:
    return fold(str(name).replace("_", " ")).replace(" ", "")
