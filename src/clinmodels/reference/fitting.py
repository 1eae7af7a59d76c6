"""One chart from one measure's rows in one group."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from clinmodels.errors import DataError, OptionError, option
from clinmodels.numerics.arrays import Vector
from clinmodels.reference.charts import Chart, FitSummary
from clinmodels.reference.distribution import Distribution
from clinmodels.reference.options import Settings
from clinmodels.reference.outliers import remote, strays, suspects
from clinmodels.reference.region import covered_band, wild_in_second
from clinmodels.reference.smoothing import (
    ENOUGH_ROWS,
    Rows,
    Smooth,
    plain_scale,
    smooth,
    smooth_on_best_scale,
)

_LEAST_ROWS = 30  # for each covariate
_LEAST_DISTINCT = 3  # values of a covariate
_LEAST_VALUES = 5  # of the measure


@dataclass(frozen=True)
class Fitted:
    """What a chart was fitted to. It is never saved."""

    whole: Smooth
    first_only: Smooth  # the same, with one covariate
    settings: Settings
    wild: int

    @cached_property
    def at_rows(self) -> Distribution:
        return self.whole.at(self.whole.rows.points)

    @cached_property
    def z(self) -> Vector:
        return self.at_rows.z(self.whole.rows.values)

    def chart(self, group: str | None) -> Chart:
        fit = self.whole.fit
        edf, along = tuple(fit.edf.tolist()), tuple(map(tuple, fit.edf_along.tolist()))
        summary = FitSummary(len(self.whole.rows), self.wild, self.whole.deviance, edf, along)
        beside = None if self.first_only is self.whole else self.first_only.curves
        return Chart(group, self.whole.curves, beside, summary)


def fit_chart(rows: Rows, names: list[str], settings: Settings) -> Fitted:
    """`names` are the covariates'."""
    _check(rows, names, settings)
    given = len(rows)
    if not settings.keep_outliers:
        rows = rows.take(~strays(rows.points[0]))
        rows = rows if len(names) == 1 else rows.take(~wild_in_second(rows))
        if len(rows) < given:
            _check(rows, names, settings)
    response = np.log(rows.values) if settings.model == "lms" else rows.values
    aside = suspects(response) & (not settings.keep_outliers)
    curves = smooth_on_best_scale(rows.take(~aside).thinned(ENOUGH_ROWS), settings)
    if aside.any():
        aside[aside] = remote(curves, rows.points[0, aside], rows.values[aside])
    rows = rows.take(~aside)
    if len(curves.rows) < len(rows):
        curves = smooth_on_best_scale(rows, settings)
    whole = curves if len(names) == 1 else _surfaces(rows, curves, settings)
    return Fitted(whole, curves, settings, given - len(whole.rows))


def _surfaces(rows: Rows, curves: Smooth, settings: Settings) -> Smooth:
    scales = [curves.curves.scales[0], plain_scale(rows.points[1])]
    band = covered_band(rows, scales[0])
    found = smooth(rows, scales, settings, curves.warp_edf)
    return replace(found, curves=replace(found.curves, band=band))


def _check(rows: Rows, names: list[str], settings: Settings) -> None:
    if len(rows) < (least := _LEAST_ROWS * len(names)):
        raise DataError(
            f"Centiles need at least {least} complete rows, and there are {len(rows)}. Merge small "
            f"groups, or leave them out{option('', ' with --where')}."
        )
    if (count := len(np.unique(rows.values))) < _LEAST_VALUES:
        raise DataError(f"Centiles need a continuous measure, and its distinct values are {count}.")
    for place, name in enumerate(names):
        distinct = len(np.unique(rows.points[place]))
        if distinct < _LEAST_DISTINCT:
            raise DataError(
                f"A covariate needs at least {_LEAST_DISTINCT} distinct values, and {name!r} has "
                f"{distinct}. If it marks groups, name it with {option('by=', '--by')}."
            )
        wanted = max(along[place] or 0 for along in settings.edf)
        if wanted > distinct:
            raise OptionError(
                f"{name!r} has {distinct} distinct values, too few for {wanted:g} degrees of "
                f"freedom. Lower {option('edf', '--edf')}."
            )
