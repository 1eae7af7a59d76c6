"""A reference from a table of L, M and S: WHO's, CDC's, or one that we wrote."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clinmodels.data.reading import read
from clinmodels.data.tables import column_name, column_of, fold, row_name, source_of
from clinmodels.data.variables import numbers_of, read_variable
from clinmodels.document.files import PathLike
from clinmodels.errors import DataError, OptionError, as_given, check_choice, option, quoted
from clinmodels.numerics.arrays import Matrix, Vector
from clinmodels.reference.charts import Atlas, Chart, Groups, Measure, Quantity
from clinmodels.reference.curves import Grid, Model
from clinmodels.reference.distribution import TAIL_RULES, Tails
from clinmodels.reference.options import Abnormal, checked_limits
from clinmodels.reference.result import Reference
from clinmodels.reference.scoring import SEXES, sex_named

_DAYS = {"days": 1.0, "weeks": 7.0, "months": 30.4375, "years": 365.25}
_UNIT_OF = {"day": "days", "week": "weeks", "month": "months", "mos": "months", "year": "years"}
_COVARIATE = re.compile(r"age.*|(day|week|month|year)s?|length|height|stature")
_AGE_WITH_UNIT = re.compile(r"(age[\W_]*(in[\W_]*)?)?(day|week|month|mos|year)s?\W*")
_SEX = ("sex", "gender")
_WORD = re.compile(r"[^\W\d_]+")
_CDC_SIGMA = {"male": (-0.0091, 0.5196, 0.3728), "female": (-0.0011, 0.3712, 0.8334)}  # in years
_MOST_NUMBERED_GROUPS = 2
_MOST_NODES = 1_000_000


@dataclass(frozen=True)
class _Layout:
    """The table's own names for its columns."""

    covariates: list[str]
    group: str | None
    ours: bool  # written by `Reference.table`


def read_reference(
    path: PathLike,
    *,
    measure: str | None = None,
    covariate: str | None = None,
    by: str | None = None,
    tails: Tails = "plain",
    unit: str | None = None,
    table_unit: str | None = None,
    abnormal: Abnormal = None,
) -> Reference:
    """Read a table of L, M and S, which is interpolated between its rows.

    `measure`, `covariate` and `by` name the columns of the patients' data; the last two are by
    default "age" and "sex". `tails` is "plain", "who" or "cdc" (extended BMI). `unit` is that of
    the patients' ages ("days", "weeks", "months" or "years"): by default the one in their column's
    name, as in "age_years", or else the table's. `table_unit` is the table's, where its heading
    doesn't tell. A file named for one sex, as WHO's are, refuses patients of the other.

    >>> cdc = cm.read_reference("bmiagerev.csv", measure="bmi", tails="cdc", unit="years")
    """
    check_choice(option("tails", "--tails"), tails, TAIL_RULES)
    for role, column in (("measure", measure), ("covariate", covariate), ("by", by)):
        if not isinstance(column, str | None):
            raise OptionError(f"{role} must be a column's name, not {as_given(column)}.")
    table = _without_repeated_headings(read(path))
    layout = _layout(table, covariate, by)
    heading = layout.covariates[0]
    if unit is None and covariate is not None and _AGE_WITH_UNIT.fullmatch(fold(covariate)):
        unit = _unit_in(covariate)
    own_unit = _own_unit(heading, table_unit, needed=unit is not None)
    if unit is not None:
        check_choice(option("unit", "--unit"), unit, _DAYS)
    factor = _DAYS[own_unit] / _DAYS[unit] if own_unit and unit else 1.0
    usual = "age" if not layout.ours and (own_unit or fold(heading) == "age") else heading
    first = Quantity(covariate or usual, "")
    if unit or own_unit:
        first = Quantity(first.name, f"{first.name} ({unit or own_unit})")
    groups, codes = _groups(table, layout, by)

    parts = _by_measure(table, layout, measure)
    limits, measures = checked_limits(abnormal, list(parts)), []
    for name, chosen in parts.items():
        charts = []
        for level, code in zip(groups.levels, groups.codes, strict=True) if groups else [(None, 0)]:
            rows = table[chosen & (codes == code)]
            points = np.array([_filled(rows, column) for column in layout.covariates])
            model, values = _parameters(rows, layout, tails)
            if tails == "cdc":
                values.append(_sigma(rows, points[0], own_unit, level))
            points[0] *= factor
            charts.append(Chart(level, _grid(rows, points, values, model, tails), None, None))
        measures.append(Measure(Quantity(name, ""), *limits[name], tuple(charts)))

    note = f"Read from {source_of(table)}. The patients' {first.name} is taken to be in "
    note += f"{unit or own_unit}." if unit or own_unit else f"the unit of its column {heading}."
    if groups and layout.group is None:
        note += f" By its name, the table is for {groups.levels[0]} patients alone."
    if groups and not layout.ours and groups.coded and set(groups.levels) <= set(SEXES):
        note += f" In {groups.name}, 1 is male and 2 is female."
    if groups is None and not layout.ours:
        note += " The table has no column of sex, so it is applied to every row alike."
    if assumed := table.attrs.get("assumed"):
        note += f" Assumed in reading it: {'; '.join(assumed)}."
    covariates = (first, *(Quantity(name, "") for name in layout.covariates[1:]))
    days = _DAYS[own_unit] if own_unit and not unit else np.inf
    longer = tuple((name, _DAYS[name] / days) for name in ("years", "months") if _DAYS[name] > days)
    return Reference(Atlas(covariates, groups, tuple(measures), (note,), longer))


def _without_repeated_headings(table: pd.DataFrame) -> pd.DataFrame:
    """Some of CDC's files start the girls' rows with the headings again."""
    return table[table.iloc[:, 0].astype(str) != str(table.columns[0])]


def _layout(table: pd.DataFrame, covariate: str | None, by: str | None) -> _Layout:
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
            return _Layout(covariates, group, ours=True)
    group = next((names[key] for key in (fold(by), *_SEX) if key in names), None)
    others = [key for key in order if key not in ("l", "m", "s") and names[key] != group]
    known = [key for key in others if key == fold(covariate)]
    known = known or [key for key in others if _COVARIATE.fullmatch(key)] or others
    if len(known) != 1:
        raise DataError(
            f"Cannot tell which column of {source_of(table)} holds the covariate. Give it the name "
            f"that is in {option('covariate=', '--covariate')}."
        )
    return _Layout([names[known[0]]], group, ours=False)


def _starts_with_groups(table: pd.DataFrame, columns: list[str], by: str | None) -> bool:
    """Of two columns, the first is a covariate only if it holds more numbers than groups have."""
    if len(columns) != 2:
        return len(columns) > 2
    variable, values = read_variable(table, columns[0])
    if by is not None or variable.levels is not None:
        return True
    numbers = np.unique(values)
    return len(numbers) <= _MOST_NUMBERED_GROUPS and bool((numbers == numbers.round()).all())


def _own_unit(heading: str, stated: str | None, needed: bool) -> str | None:
    name = option("table_unit", "--table-unit")
    if stated is not None:
        check_choice(name, stated, _DAYS)
        return stated
    found = _unit_in(heading)
    if found is None and needed:
        raise OptionError(f"The heading {heading!r} doesn't tell its unit. Give it with {name}.")
    return found


def _unit_in(name: str) -> str | None:
    return next((unit for word, unit in _UNIT_OF.items() if word in fold(name)), None)


def _groups(table: pd.DataFrame, layout: _Layout, by: str | None) -> tuple[Groups | None, Vector]:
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


def _by_measure(table: pd.DataFrame, layout: _Layout, measure: str | None) -> dict[str, Vector]:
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


def _parameters(rows: pd.DataFrame, layout: _Layout, tails: Tails) -> tuple[Model, list[Vector]]:
    if layout.ours and "SD" in rows and rows["SD"].notna().any():
        if tails != "plain":
            raise OptionError("A table of means and SDs takes no tail rule.")
        return "normal", [_filled(rows, "M"), _filled(rows, "SD", positive=True)]
    return "lms", [_filled(rows, letter, positive=letter != "L") for letter in "LMS"]


def _filled(rows: pd.DataFrame, name: str, positive: bool = False) -> Vector:
    values = numbers_of(rows, name)
    wrong = ~(values > 0) if positive else np.isnan(values)
    if wrong.any():
        raise DataError(
            f"Column {column_name(rows, name)!r} of {source_of(rows)} needs a "
            f"{'positive ' * positive}number in {row_name(rows, int(wrong.argmax()))}."
        )
    return values


def _sigma(rows: pd.DataFrame, ages: Vector, unit: str | None, sex: str | None) -> Vector:
    """The table's own, or else CDC's quadratics in age."""
    if "sigma" in map(fold, rows.columns):
        return _filled(rows, "sigma", positive=True)
    years = ages * _DAYS[unit] / _DAYS["years"] if unit else ages * np.nan
    if sex not in _CDC_SIGMA or not ((years >= 1.99) & (years <= 20.1)).all():
        raise DataError(
            f"CDC's extended BMI needs a column 'sigma', which {source_of(rows)} lacks, or else a "
            "table by sex for ages 2 to 20 years, in a known unit."
        )
    return np.polyval(_CDC_SIGMA[sex], years)


def _grid(
    rows: pd.DataFrame, points: Matrix, values: list[Vector], model: Model, tails: Tails
) -> Grid:
    nodes, places = zip(*(np.unique(axis, return_inverse=True) for axis in points), strict=True)
    shape = [len(axis) for axis in nodes]
    if min(shape) < 2 or np.prod(shape) > _MOST_NODES:
        raise DataError(
            f"{source_of(rows)} must be a grid of 2 to {_MOST_NODES:,} values of the covariates "
            "for each measure and group."
        )
    cells: list[tuple[float, ...] | None] = [None] * int(np.prod(shape))
    flat = np.ravel(np.ravel_multi_index(places, shape))
    for position, row in enumerate(map(tuple, np.transpose(values).tolist())):
        if cells[flat[position]] not in (None, row):
            raise DataError(
                f"In {source_of(rows)}, {row_name(rows, position)} gives other values for a point "
                f"that an earlier row has. If it holds groups, name their column with "
                f"{option('by=', '--by')}."
            )
        cells[flat[position]] = row
    return Grid("table", model, tails, tuple(tuple(n.tolist()) for n in nodes), tuple(cells))
