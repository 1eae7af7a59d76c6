"""The one reader behind `cm.read` and every verb."""

import os
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from clinmodels.data.cells import as_categories, level_name, numbers_in
from clinmodels.data.delimited import read_delimited
from clinmodels.data.labelled import apply_labels, read_stata
from clinmodels.data.tables import as_table, column_name
from clinmodels.data.variables import numbers_of
from clinmodels.data.where import rows_where
from clinmodels.errors import DataError, listing, suggestion

_EXAMPLES = Path(__file__).with_name("examples")
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")


def read(
    path: str | os.PathLike[str],
    *,
    categorical: str | Iterable[str] = (),
    numeric: str | Iterable[str] = (),
    missing: str | float | Iterable[str | float] = (),
    encoding: str | None = None,
    where: str | None = None,
) -> pd.DataFrame:
    """Read a Stata or CSV file, with its labels.

    `categorical` and `numeric` settle a column's type, `missing` adds codes such as 999, and
    `where` keeps the rows that meet a condition.

    >>> data = cm.read("births.dta", where="age >= 18")
    """
    file = locate(path)
    try:
        if file.suffix.lower() == ".dta":
            data, value_labels = read_stata(file)
        elif file.suffix.lower() in _TEXT_SUFFIXES:
            data, value_labels = read_delimited(file, encoding), {}
        else:
            kinds = listing((".dta", *_TEXT_SUFFIXES), last="or")
            raise DataError(f"Cannot tell how to read {file.name}: its name should end in {kinds}.")
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from None
    data.attrs["source"] = file.name
    data = apply_labels(_blank(as_table(data), _several(missing)), value_labels)
    for name in _several(numeric):
        data[column_name(data, name)] = numbers_of(data, str(name))
    for name in _several(categorical):
        data[column_name(data, name)] = as_categories(data[column_name(data, name)])
    return data if where is None else rows_where(data, where)


def example(name: str) -> pd.DataFrame:
    """A bundled data set, such as 'lbw' or 'titanic'.

    >>> data = cm.example("lbw")
    """
    return read(f"example:{name}")


def locate(path: str | os.PathLike[str]) -> Path:
    """The file that a path or 'example:name' stands for."""
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"A file's path is needed, not {type(path).__name__}.")
    if str(path).startswith("example:"):
        name = str(path).removeprefix("example:")
        files = {file.stem: file for file in sorted(_EXAMPLES.iterdir()) if file.suffix != ".md"}
        if name not in files:
            raise DataError(f"There is no example {name!r}. {suggestion(name, files)}")
        return files[name]
    file = Path(path).expanduser()
    if not os.path.isfile(file):  # noqa: PTH113 - unlike Path's, it never raises
        raise DataError(f"There is no file '{path}'.")
    return file


def _several(values: str | float | Iterable[str | float]) -> list[str | float]:
    return [values] if isinstance(values, str | int | float) else list(values)


def _blank(data: pd.DataFrame, codes: list[str | float]) -> pd.DataFrame:
    if not codes:
        return data
    texts = [level_name(code) for code in codes]
    return data.mask(data.isin([*texts, *numbers_in(pd.Index(texts))]))
