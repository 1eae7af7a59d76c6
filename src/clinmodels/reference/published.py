"""A reference from a table of L, M and S: WHO's, CDC's, or one that we wrote."""

import numpy as np
import pandas as pd

from clinmodels.data.reading import read
from clinmodels.data.tables import column_name, fold, row_name, source_of
from clinmodels.data.variables import numbers_of
from clinmodels.document.files import PathLike
from clinmodels.errors import DataError, OptionError, as_given, check_choice, option
from clinmodels.numerics.arrays import Matrix, Vector
from clinmodels.reference.charts import Atlas, Chart, Groups, Measure, Quantity
from clinmodels.reference.curves import Grid, Model
from clinmodels.reference.distribution import TAIL_RULES, Tails
from clinmodels.reference.layouts import (
    Layout,
    by_measure,
    groups_of,
    layout_of,
    without_repeated_headings,
)
from clinmodels.reference.options import Abnormal, checked_limits
from clinmodels.reference.result import Reference
from clinmodels.reference.sexes import SEXES
from clinmodels.reference.units import DAYS, Units

_CDC_SIGMA = {"male": (-0.0091, 0.5196, 0.3728), "female": (-0.0011, 0.3712, 0.8334)}  # in years
_MOST_NODES = 1_000_000


def read_reference(
    path: PathLike,
    *,
    measure: str | None = None,
    covariate: str | None = None,
    by: str | None = None,
    tails: Tails = "plain",
    age_unit: str | None = None,
    table_unit: str | None = None,
    abnormal: Abnormal = None,
) -> Reference:
    """Read a table of L, M and S, which is interpolated between its rows.

    `measure`, `covariate` and `by` name the columns of the patients' data; the last two are by
    default "age" and "sex". `tails` is "plain", "who" or "cdc" (extended BMI). `age_unit` is that
    of the patients' ages ("days", "weeks", "months" or "years"): by default the one in their
    column's name, as in "age_years", or else the table's. `table_unit` is the table's, where its
    heading doesn't tell. A file named for one sex, as WHO's are, refuses the other.

    >>> cdc = cm.read_reference("bmiagerev.csv", measure="bmi", tails="cdc", age_unit="years")
    """
    check_choice(option("tails", "--tails"), tails, TAIL_RULES)
    for role, column in (("measure", measure), ("covariate", covariate), ("by", by)):
        if not isinstance(column, str | None):
            raise OptionError(f"{role} must be a column's name, not {as_given(column)}.")
    table = without_repeated_headings(read(path))
    layout = layout_of(table, covariate, by)
    heading = layout.covariates[0]
    units = Units.of(heading, table_unit, covariate, age_unit)
    usual = "age" if not layout.ours and (units.table or fold(heading) == "age") else heading
    age = covariate or usual
    first = Quantity(age, f"{age} ({units.taken})" if units.taken else "")
    groups, codes = groups_of(table, layout, by)

    parts = by_measure(table, layout, measure)
    limits, measures = checked_limits(abnormal, list(parts)), []
    for name, chosen in parts.items():
        charts = []
        for level, code in zip(groups.levels, groups.codes, strict=True) if groups else [(None, 0)]:
            rows = table[chosen & (codes == code)]
            points = np.array([_filled(rows, column) for column in layout.covariates])
            model, values = _parameters(rows, layout, tails)
            if tails == "cdc":
                values.append(_sigma(rows, points[0], units.table, level))
            points[0] *= units.factor
            charts.append(Chart(level, _grid(rows, points, values, model, tails), None, None))
        measures.append(Measure(Quantity(name, ""), *limits[name], tuple(charts)))

    covariates = (first, *(Quantity(name, "") for name in layout.covariates[1:]))
    notes = (_note(table, layout, groups, age, units.taken),)
    return Reference(Atlas(covariates, groups, tuple(measures), notes, units.longer))


def _note(
    table: pd.DataFrame, layout: Layout, groups: Groups | None, age: str, unit: str | None
) -> str:
    note = f"Read from {source_of(table)}. The patients' {age} is taken to be in "
    note += f"{unit}." if unit else f"the unit of its column {layout.covariates[0]}."
    if groups and layout.group is None:
        note += f" By its name, the table is for {groups.levels[0]} patients alone."
    if groups and not layout.ours and groups.coded and set(groups.levels) <= set(SEXES):
        note += f" In {groups.name}, 1 is male and 2 is female."
    if groups is None and not layout.ours:
        note += " The table has no column of sex, so it is applied to every row alike."
    if assumed := table.attrs.get("assumed"):
        note += f" Assumed in reading it: {'; '.join(assumed)}."
    return note


def _parameters(rows: pd.DataFrame, layout: Layout, tails: Tails) -> tuple[Model, list[Vector]]:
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
    years = ages * DAYS[unit] / DAYS["years"] if unit else ages * np.nan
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
                "that an earlier row has. If it holds groups, name their column with "
                f"{option('by=', '--by')}."
            )
        cells[flat[position]] = row
    return Grid("table", model, tails, tuple(tuple(n.tolist()) for n in nodes), tuple(cells))
