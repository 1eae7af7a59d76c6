"""Which columns of a published table hold its covariates, groups and measures."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clinmodels.data.tables import column_of, fold, row_name, source_of
from clinmodels.data.variables import read_variable
from clinmodels.errors import DataError, OptionError, check_choice, option, quoted
from clinmodels.numerics.arrays import Vector
from clinmodels.reference.charts import Groups
from clinmodels.reference.sexes import SEXES, sex_named

_COVARIATE = re.compile(r"age.*|(day|week|month|year)s?|length|height|stature")
_SEX = ("sex", "gender")
_WORD = re.compile(r"[^\W\d_]+")
_MOST_NUMBERED_GROUPS = 2


@dataclass(frozen=True)
class Layout:
    """The table's own names for its columns."""

    covariates: list[str]
    group: str | None
    ours: bool  # written by `Reference.table`


def without_repeated_headings(table: pd.DataFrame) -> pd.DataFrame:
    """Some of CDC's files start the girls' rows with the headings again."""
    return table[table.iloc[:, 0].astype(str) != str(table.columns[0])]


def layout_of(table: pd.DataFrame, covariate: str | None, by: str | None) -> Layout:
    names = {fold(name): str(name) for name in table.columns}
    if absent := [letter for letter in "LMS" if fold(letter) not in names]:
        raise DataError(
            f"{source_of(table)} is no LMS table: it has no column {quoted(absent, last='or')}."
        )
    order = list(names)
    if order[0] == "measure":
        before = [names[key] for key in order[1 : order.index("l")]]
        group = before[0] if _starts_with_groups(table, before, by) else None
        covariates = [name for name in before if name != group]
        if len(covariates) in (1, 2):
            return Layout(covariates, group, ours=True)
    group = next((names[key] for key in (fold(by), *_SEX) if key in names), None)
    others = [key for key in order if key not in ("l", "m", "s") and names[key] != group]
    known = [key for key in others if key == fold(covariate)]
    known = known or [key for key in others if _COVARIATE.fullmatch(key)] or others
    if len(known) != 1:
        raise DataError(
            f"Cannot tell which column of {source_of(table)} holds the covariate. Give it the name "
            f"that is in {option('covariate=', '--covariate')}."
        )
    return Layout([names[known[0]]], group, ours=False)


def _starts_with_groups(table: pd.DataFrame, columns: list[str], by: str | None) -> bool:
    """Of two columns, the first is a covariate only if it holds more numbers than groups have."""
    if len(columns) != 2:
        return len(columns) > 2
    variable, values = read_variable(table, columns[0])
    if by is not None or variable.levels is not None:
        return True
    numbers = np.unique(values)
    return len(numbers) <= _MOST_NUMBERED_GROUPS and bool((numbers == numbers.round()).all())


def groups_of(table: pd.DataFrame, layout: Layout, by: str | None) -> tuple[Groups | None, Vector]:
    if layout.group is None:
        words = _WORD.findall(source_of(table))
        named = {sex_named(word) for word in words if len(word) > 1}  # not the M of L_M_S
        if not layout.ours and len(found := [sex for sex in SEXES if sex in named]) == 1:
            code = 1.0 + SEXES.index(found[0])
            return Groups(by or "sex", "", (found[0],), (code,), True), np.full(len(table), code)
        if by is not None:
            raise DataError(f"{source_of(table)} has no column of groups, such as {by!r} or 'sex'.")
        return None, np.zeros(len(table))
    variable, codes = read_variable(table, layout.group, categorical=True)
    if np.isnan(codes).any():
        row = row_name(table, int(np.isnan(codes).argmax()))
        raise DataError(f"Column {layout.group!r} of {source_of(table)} is empty in {row}.")
    variable = variable.seen_in(codes)
    levels, name = variable.levels or (), layout.group
    if not layout.ours and fold(name) in _SEX:
        numbered = dict(zip("12", SEXES, strict=True))
        sexes = [numbered.get(level) or sex_named(level) or "" for level in levels]
        name = fold(name)
        if all(sexes) and len(set(sexes)) == len(sexes):
            levels = tuple(sexes)
    return Groups(by or name, "", levels, variable.codes, variable.coded), codes


def by_measure(table: pd.DataFrame, layout: Layout, measure: str | None) -> dict[str, Vector]:
    """Each measure's rows."""
    if not layout.ours:
        if measure is None:
            raise OptionError(
                f"Name the patients' column that {source_of(table)} is for, with "
                f"{option('measure=', '--measure')}."
            )
        return {measure: np.ones(len(table), bool)}
    names = column_of(table, "measure").astype(str)
    parts = {name: (names == name).to_numpy() for name in names.unique()}
    if measure is None:
        return parts
    if len(parts) > 1:
        check_choice("The measure", measure, parts)
    return {measure: parts.get(measure, next(iter(parts.values())))}
