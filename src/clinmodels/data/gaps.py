"""A user's own codes for a missing value, such as 999."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types

from clinmodels.data.assumptions import assume
from clinmodels.data.cells import level_name
from clinmodels.data.labelled import ValueLabels
from clinmodels.data.numerals import numbers_in, whole_numbers
from clinmodels.data.tables import column_position, fold
from clinmodels.errors import DataError, listing, several

Codes = str | float | Iterable[str | float]

_IDENTIFIER = re.compile(r"(?i:(^|[\W_])(p?id|mrn))$|[a-z]I[Dd]$")


class Gaps:
    """Blanks the codes, first as text and again as numbers, and counts what it has blanked."""

    def __init__(self, data: pd.DataFrame, missing: Codes | Mapping[str, Codes]) -> None:
        self.everywhere: list[str] = []
        self.own: dict[int, list[str]] = {}
        self.counts: dict[int, int] = {}
        if isinstance(missing, Mapping):
            for name, codes in missing.items():
                self._add(column_position(data, name), several("missing", codes))
            return
        for code in several("missing", missing):
            name, equals, own = str(code).partition("=")
            if equals and name.strip(" <>"):  # age=999, but not <=5
                try:
                    self._add(column_position(data, name.strip()), [own])
                except DataError as error:
                    raise DataError(f"The missing code {code!r} names a column. {error}") from None
            else:
                self.everywhere.append(level_name(code))

    def blank(self, data: pd.DataFrame, value_labels: ValueLabels) -> None:
        """In place. A labelled value may be named by its code or by its label."""
        for place in range(data.shape[1]) if self.everywhere else self.own:
            name, column = str(data.columns[place]), data.iloc[:, place]
            spared = _IDENTIFIER.search(name) and column.is_unique  # patient 999 is a patient
            texts = [*self.own.get(place, ()), *(() if spared else self.everywhere)]
            found = _among(column, texts, value_labels.get(name, {}))
            if found.any():
                data.isetitem(place, _masked(column, found))
                self.counts[place] = self.counts.get(place, 0) + int(found.sum())

    def report(self, data: pd.DataFrame) -> None:
        if self.counts:
            places = (f"{data.columns[p]} ({count:,})" for p, count in sorted(self.counts.items()))
            assume(data, f"the missing codes apply in {listing(places, most=12)}")
        elif self.everywhere or any(self.own.values()):
            assume(data, "the missing codes apply to no cell")

    def _add(self, place: int, codes: list[Any]) -> None:
        self.own.setdefault(place, []).extend(map(level_name, codes))


def _among(column: pd.Series, texts: list[str], labels: Mapping[Any, str]) -> np.ndarray:
    keys = set(map(fold, texts))
    labelled = [code for code, label in labels.items() if fold(label) in keys]
    if types.is_any_real_numeric_dtype(column.dtype):
        numbers = numbers_in(pd.Index(texts))
        return column.isin([*numbers[~np.isnan(numbers)], *labelled]).to_numpy(bool)
    if not (types.is_string_dtype(column.dtype) or isinstance(column.dtype, pd.CategoricalDtype)):
        return np.zeros(len(column), bool)
    spelt = column.astype("str").str.strip().str.lower()
    return spelt.isin([str(text).lower() for text in (*texts, *labelled)]).to_numpy(bool)


def _masked(column: pd.Series, found: np.ndarray) -> pd.Series:
    if column.dtype.kind == "i":
        return whole_numbers(pa.array(column.astype("Int64").mask(found)))
    masked = column.mask(found)
    return masked.cat.remove_unused_categories() if masked.dtype == "category" else masked
