"""A column as a model knows it, and its values as numbers in this table or any later one."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandas.api import types

from clinmodels.data.cells import as_categories, level_name, means_numbers
from clinmodels.data.dates import holds_dates, holds_times
from clinmodels.data.limits import LARGEST, SMALLEST
from clinmodels.data.numerals import NUMERAL, numbers_in
from clinmodels.data.spellings import TRUTHS, alike, case_matters, level_key
from clinmodels.data.tables import codes_of, column_name, column_of, label_of, row_name
from clinmodels.errors import DataError, option, quoted, suggestion
from clinmodels.numerics.arrays import Mask, Vector


@dataclass(frozen=True)
class Variable:
    """Values are floats, NaN where missing. A category's value is its code."""

    name: str
    label: str = ""
    levels: tuple[str, ...] | None = None  # None for a number
    codes: tuple[float, ...] = ()
    coded: bool = False  # the codes are the user's own, not just the levels' positions
    limits: tuple[float, float] | None = None  # the range of a number in the rows used

    def seen_in(self, values: Vector) -> "Variable":
        """With the range, or just the levels, that these values have."""
        observed = values[~np.isnan(values)]
        if self.levels is None:
            return replace(self, limits=(float(observed.min()), float(observed.max())))
        present = np.flatnonzero(np.isin(self.codes, pd.unique(observed)))
        return replace(
            self,
            levels=tuple(self.levels[place] for place in present),
            codes=tuple(self.codes[place] for place in present),
        )

    def code_of(self, level: object) -> float:
        """The value of a level that a user has named, by its label or its code."""
        (code,) = self._find([level_name(level)])
        if code is None and self.coded:
            code = self._own_code(numbers_in(pd.Index([level_name(level)]))[0])
        if code is None:
            raise DataError(
                f"Column {self.name!r} has no level {level_name(level)!r}. "
                + suggestion(level, self.levels or ())
            )
        return code

    def level_of(self, code: float) -> str:
        return level_name(code) if self.levels is None else self.levels[self.codes.index(code)]

    def values_in(self, data: pd.DataFrame) -> Vector:
        if self.levels is None:
            return numbers_of(data, self.name)
        categories = as_categories(column_of(data, self.name), keep_case=True)
        categories = categories.remove_unused_categories()
        names = categories.categories.tolist()
        codes = self._find(names)
        if None in codes and self.coded:
            # One table may hold the labels and the other the bare codes.
            their_codes = codes_of(data, column_name(data, self.name))
            unlabelled = self.levels == tuple(map(level_name, self.codes))
            numbers = [their_codes.get(n, np.nan) for n in names] if unlabelled else []
            by_code = [self._own_code(n) for n in numbers or numbers_in(categories.categories)]
            codes = min(codes, by_code, key=lambda found: found.count(None))
        if None in codes:
            unseen = codes.index(None)
            raise DataError(
                f"Column {self.name!r} has {names[unseen]!r} in "
                f"{row_name(data, int(np.argmax(categories.codes == unseen)))}, but the model "
                f"knows only {quoted(self.levels, most=12)}."
            )
        return np.array([*codes, np.nan])[categories.codes]

    def _find(self, names: list[str]) -> list[float | None]:
        """The code of the level that each name spells, exactly or else but for case and spacing."""
        known = dict(zip(self.levels or (), self.codes, strict=False))
        if all(name in known for name in names):
            return [known[name] for name in names]
        groups = {level_key(group[0]): group for group in alike(known)}

        def find(name: str) -> float | None:
            if name in known:
                return known[name]
            group = groups.get(level_key(name), [])
            same = len(group) == 1 and not case_matters([*group, name], groups)
            return known[group[0]] if same else None

        return [find(name) for name in names]

    def _own_code(self, number: float) -> float | None:
        return float(number) if number in self.codes else None


def read_variable(
    data: pd.DataFrame, name: str, categorical: bool = False
) -> tuple[Variable, Vector]:
    """What a column is, and its values. Text, true/false and labelled columns are categorical."""
    name, column = column_name(data, name), column_of(data, name)
    variable = Variable(name, label_of(data, name))
    if not categorical or column.dtype.kind in "mM":
        _refuse_dates(column, name)
    if _is_number(column) and not categorical:
        return variable, measurements_of(data, name)
    categories = as_categories(column)
    declared = categorical or isinstance(column.dtype, pd.CategoricalDtype)
    if not declared and means_numbers(categories):
        return variable, measurements_of(data, name)
    levels = tuple(categories.categories.tolist())
    codes = _codes(data, name, categories.categories)
    coded = not np.isnan(codes).any() and len(set(codes)) == len(codes)
    codes = codes if coded else np.arange(len(levels), dtype=float)
    variable = replace(variable, levels=levels, codes=tuple(codes.tolist()), coded=coded)
    return variable, np.append(codes, np.nan)[categories.codes]


def numbers_of(data: pd.DataFrame, name: str) -> Vector:
    """A column that must hold numbers: a labelled one's codes, unless its labels are numbers."""
    name, column = column_name(data, name), column_of(data, name)
    _refuse_dates(column, name)
    if _is_number(column):
        values = column.to_numpy(float, na_value=np.nan)
    else:
        categories = as_categories(column)
        levels = categories.categories
        numbers = numbers_in(levels, data.attrs.get("decimal"))
        numbers = _codes(data, name, levels) if np.isnan(numbers).any() else numbers
        values = np.append(numbers, np.nan)[categories.codes]
        if (stray := np.isnan(values) & (categories.codes >= 0)).any():
            raise _not_numbers(data, name, categories, stray)
    if np.isinf(values).any():
        row = row_name(data, int(np.isinf(values).argmax()))
        raise DataError(f"Column {name!r} is infinite in {row}. Correct it, or leave it empty.")
    if (huge := np.abs(values) > LARGEST).any():
        raise DataError(
            f"Column {name!r} has {values[huge][0]:g} in {row_name(data, int(huge.argmax()))}, "
            "which is too large to work with. If it is a code for a missing value, name it with "
            f"{option('cm.read(..., missing=)', '--na')}."
        )
    return values


def measurements_of(data: pd.DataFrame, name: str) -> Vector:
    """The numbers of a column whose spread an analysis will divide by."""
    values = numbers_of(data, name)
    check_size(values, f"Column {name!r}")
    return values


def check_size(values: Vector, subject: str) -> None:
    if 0 < np.fmax.reduce(np.abs(values), initial=0) < SMALLEST:
        raise DataError(
            f"{subject} has only values below {SMALLEST:g}, which are too small to work with. "
            "Give it in another unit."
        )


def _codes(data: pd.DataFrame, name: str, levels: pd.Index) -> Vector:
    """The number that each level stands for, or NaN."""
    stored = TRUTHS | codes_of(data, name)
    if all(level in stored for level in levels):
        return np.array([stored[level] for level in levels], float)
    return numbers_in(levels, data.attrs.get("decimal"))


def _not_numbers(data: pd.DataFrame, name: str, cells: pd.Categorical, stray: Mask) -> DataError:
    """Blames a cell that is no number in any country, if there is one."""
    worse = stray & ~np.append(cells.categories.str.fullmatch(NUMERAL.pattern), True)[cells.codes]
    row = int((worse if worse.any() else stray).argmax())
    text = cells[row]
    remedy = f"name it as missing with {option(f'cm.read(..., missing=[{text!r}])', '--na')}"
    if not worse.any():
        remedy = f"name the decimal mark with {option('cm.read(..., decimal=)', '--decimal')}"
    return DataError(
        f"Column {name!r} should hold numbers, but {row_name(data, row)} has {text!r}. Correct it, "
        f"or {remedy}; or, if the column holds categories, name it with "
        f"{option('cm.read(..., categorical=)', '--categorical')}."
    )


def _is_number(column: pd.Series) -> bool:
    return types.is_any_real_numeric_dtype(column.dtype)


def _refuse_dates(column: pd.Series, name: str) -> None:
    if holds_dates(column) or holds_times(column):
        raise DataError(
            f"Column {name!r} holds dates or times. Turn them into a number first, such as an age "
            "or the days since admission."
        )
