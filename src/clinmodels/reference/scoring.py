"""Patients placed on a reference."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from clinmodels.data.tables import column_of, has_column
from clinmodels.data.variables import numbers_of
from clinmodels.errors import DataError, option, quoted
from clinmodels.numerics.arrays import Indices, Matrix, Vector, known_mean
from clinmodels.reference.charts import Atlas, Chart, Measure
from clinmodels.reference.curves import Grid
from clinmodels.reference.distribution import Distribution
from clinmodels.reference.sexes import with_sexes_named

IMPLAUSIBLE = 6.0  # the remoteness beyond which a value is flagged
_CLEARLY_WORSE = 4.0  # in mean squared z
FLAGS = ("missing", "outside range", "not positive", "implausible")

Columns = dict[str, Vector]


def parameters(atlas: Atlas, data: pd.DataFrame) -> pd.DataFrame:
    """L, M and S at each row."""
    points, groups = locate(atlas, data)
    tables = {}
    for measure in atlas.measures:
        parts = [(r, c.curves.at(points[:, r]).columns()) for c, r in _charts(measure, groups)]
        tables[measure.name] = _gathered(parts, len(data))
    return _frame(tables, data, prefixed=len(atlas.measures) > 1)


def scores(atlas: Atlas, data: pd.DataFrame) -> pd.DataFrame:
    points, groups = locate(atlas, data)
    _check_unit(atlas, data, points, groups)
    tables = {}
    for measure in measures_in(atlas, data):
        values = numbers_of(data, measure.name)
        suffix = f"{atlas.names[0]}_only"
        parts = [
            (rows, _chart_scores(chart, points[:, rows], values[rows], suffix))
            for chart, rows in _charts(measure, groups)
        ]
        columns = _gathered(parts, len(data))
        missing = np.isnan(values) | np.isnan(points).any(axis=0) | (groups < 0)
        outside, unscored = columns.pop("covered") == 0, np.isnan(columns["z"]) & (values <= 0)
        causes = [missing, outside, unscored, columns.pop("remoteness") > IMPLAUSIBLE]
        beside = {name: columns.pop(name) for name in list(columns)[3:]}
        columns["flag"] = _first_of(causes, FLAGS)
        if (measure.abnormal_below, measure.abnormal_above) != (None, None):
            low = columns["centile"] < (measure.abnormal_below or -np.inf)
            high = columns["centile"] > (measure.abnormal_above or np.inf)
            known = ~np.isnan(columns["z"])
            columns["abnormal"] = _first_of([low, high, known], ("low", "high", "no"))
        if isinstance(curves := measure.charts[0].curves, Grid) and curves.tails != "plain":
            columns["tail_rule"] = np.full(len(data), curves.tails)
        tables[measure.name] = columns | beside
    return _frame(tables, data, prefixed=len(atlas.measures) > 1)


def _check_unit(atlas: Atlas, data: pd.DataFrame, points: Matrix, groups: Indices) -> None:
    """Refuse ages that suit the chart about as well in a longer unit, as those of BMI can."""
    measure = measures_in(atlas, data)[0]
    oldest = np.fmax.reduce(points[0], initial=0)

    def squares(factor: float) -> Vector:
        ages, values = np.vstack([factor * points[0], points[1:]]), numbers_of(data, measure.name)
        found = [
            chart.curves.at(ages[:, rows]).z(values[rows])
            for chart, rows in _charts(measure, groups)
        ]
        return np.square(np.concatenate(found))

    for unit, factor in atlas.longer_units:
        fits = 0 < factor * oldest <= 1.1 * measure.charts[0].curves.ranges[0][1]
        if fits and known_mean(squares(factor) - squares(1.0)) < _CLEARLY_WORSE:
            raise DataError(
                f"The table's unit is that of {atlas.covariates[0].label}, but these patients suit "
                f"it about as well if their ages are in {unit}. Name their unit with "
                f"{option('read_reference(..., age_unit=)', '--age-unit')}."
            )


def measures_in(atlas: Atlas, data: pd.DataFrame) -> list[Measure]:
    """Of many measures, a patient need not have had them all."""
    present = [measure for measure in atlas.measures if has_column(data, measure.name)]
    if not present:
        names = [measure.name for measure in atlas.measures]
        try:
            column_of(data, names[0])
        except DataError as error:
            raise DataError(f"{error} The reference is for {quoted(names)}.") from None
    return present


def locate(atlas: Atlas, data: pd.DataFrame) -> tuple[Matrix, Indices]:
    """Each row's covariates, and the place of its group: -1 where that is missing."""
    points = np.array([numbers_of(data, name) for name in atlas.names])
    if atlas.by is None or (len(atlas.by.levels) == 1 and not has_column(data, atlas.by.name)):
        return points, np.zeros(len(data), np.intp)
    codes = atlas.by.variable.values_in(with_sexes_named(data, atlas.by))
    return points, pd.Index(atlas.by.codes).get_indexer(codes)


def _charts(measure: Measure, groups: Indices) -> Iterator[tuple[Chart, Indices]]:
    for place, chart in enumerate(measure.charts):
        yield chart, np.flatnonzero(groups == place)


def _chart_scores(chart: Chart, points: Matrix, values: Vector, suffix: str) -> Columns:
    found = chart.curves.at(points)
    median = np.where(found.median > 0, found.median, np.nan)
    columns = {
        **_placed(found, values),
        "percent_of_median": 100 * values / median,
        "covered": ~np.isnan(found.median),
        "remoteness": found.remoteness(values),
    }
    if chart.first_only is not None:
        alone = _placed(chart.first_only.at(points[:1]), values)
        columns.update({f"{name}_{suffix}": column for name, column in alone.items()})
    return columns


def _first_of(causes: list[Vector], words: tuple[str, ...]) -> Any:
    """For each row, the word of the first cause that holds, or none."""
    return pd.array(["", *words], dtype="str").take(np.select(causes, range(1, len(words) + 1)))


def _placed(distribution: Distribution, values: Vector) -> Columns:
    z = distribution.z(values)
    return {"z": z, "centile": 100 * special.ndtr(z)}


def _gathered(parts: list[tuple[Indices, Columns]], length: int) -> Columns:
    columns = {name: np.full(length, np.nan) for name in parts[0][1]}
    for rows, part in parts:
        for name, values in part.items():
            columns[name][rows] = values
    return columns


def _frame(tables: Mapping[str, Columns], data: pd.DataFrame, prefixed: bool) -> pd.DataFrame:
    columns = {
        f"{measure}_{name}" if prefixed else name: values
        for measure, table in tables.items()
        for name, values in table.items()
    }
    return pd.DataFrame(columns, data.index)
