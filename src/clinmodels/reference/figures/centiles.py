"""Centile curves, with the sample or a patient."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from clinmodels.data.tables import as_table
from clinmodels.data.variables import numbers_of
from clinmodels.document import cells
from clinmodels.document.figures import BLUE, GREY, RED, new_figure
from clinmodels.errors import OptionError
from clinmodels.numerics.arrays import Indices, Matrix
from clinmodels.reference.bands import centile_band
from clinmodels.reference.charts import Chart, Measure
from clinmodels.reference.curves import Curves
from clinmodels.reference.figures.panels import POINTS, chosen_charts, with_group
from clinmodels.reference.options import CENTILES, checked_centiles
from clinmodels.reference.scoring import locate
from clinmodels.reference.smoothing import Rows, Smooth
from clinmodels.reference.tables import given_values, round_values

if TYPE_CHECKING:
    from clinmodels.reference.result import Reference

_MOST_DOTS = 10_000
_LABEL_GAP = 0.035  # between the centiles' labels, as a share of the axis


def chart_figure(
    reference: "Reference",
    *,
    measure: str | None = None,
    group: object = None,
    centiles: Sequence[float] = CENTILES,
    bands: bool = False,
    patient: pd.DataFrame | None = None,
    join: bool = True,
    points: bool | None = None,
) -> Figure:
    """`join` joins a `patient`'s rows. `points` shows the sample: by default, if there is none."""
    atlas, wanted = reference._atlas, checked_centiles(centiles)
    chosen = chosen_charts(reference, measure, group)
    if patient is not None:
        patient = as_table(patient)
        at, groups = locate(atlas, patient)
        chosen = _of_groups(chosen, groups)
    columns = min(len(chosen), 2 if len(chosen) == 4 else 3)
    rows = -(-len(chosen) // columns)
    size = (6.4, 4.6) if len(chosen) == 1 else (4.2 * columns, 3.5 * rows)
    with new_figure(*size) as figure:
        for place, (each, chart) in enumerate(chosen):
            axes = figure.add_subplot(rows, columns, place + 1)
            curves = chart.first_only or chart.curves
            if points or (points is None and patient is None and reference._fits):
                _draw_sample(axes, reference._fitted(each, chart).first_only.rows)
            if patient is not None:
                own = groups == each.charts.index(chart)
                visits = Rows.of(at[:1, own], numbers_of(patient, each.name)[own])
                visits = visits.take(~np.isnan(visits.values))
                style, dot = "o-" if join else "o", 4 if len(visits) < 200 else 1.5
                axes.plot(visits.points[0], visits.values, style, color=RED, markersize=dot)
            fitted = reference._fitted(each, chart).first_only if bands else None
            _draw_centiles(axes, curves, curves.spaced(0, POINTS)[None], 0, wanted, each, fitted)
            axes.set(xlabel=str(atlas.covariates[0]), ylabel=str(each.quantity))
            if len(chosen) > 1 or atlas.by:
                axes.set_title(atlas.title_of(each, chart))
    return figure


def slices_figure(
    reference: "Reference",
    *,
    measure: str | None = None,
    group: object = None,
    at: Any = None,
    centiles: Sequence[float] = CENTILES,
    bands: bool = False,
    patient: pd.DataFrame | None = None,
) -> Figure:
    """Centiles along one covariate, the other held at each value in `at`, or at a patient's."""
    atlas, wanted = reference._atlas, checked_centiles(centiles)
    names, chosen = atlas.names, chosen_charts(reference, measure, group)
    given = given_values(at, names)
    if patient is not None:
        patient = as_table(patient)
        visits, groups = locate(atlas, patient)
        chosen = _of_groups(chosen, groups)
        given = given or {names[0]: np.unique(visits[0])}
    if not given:
        low, high = chosen[0][1].curves.ranges[0]
        steps = round_values(low, high, 24)
        given = {names[0]: steps[(np.array([0.15, 0.5, 0.85]) * len(steps)).astype(int)]}
    (name, values), *more = given.items()
    if more or not 0 < len(values) <= 6:
        raise OptionError("Slices hold one covariate at one to six values, as in at={'age': [5]}.")
    held = names.index(name)
    with new_figure(max(3.2 * len(values), 4.5), 3.2 * len(chosen)) as figure:
        panels = figure.subplots(len(chosen), len(values), squeeze=False)
        for row, (each, chart) in zip(panels, chosen, strict=True):
            fitted = reference._fitted(each, chart).whole if bands else None
            for axes, value in zip(row, values, strict=True):
                line = np.full((2, 4 * POINTS), value)
                line[1 - held] = np.linspace(*chart.curves.ranges[1 - held], 4 * POINTS)
                if patient is not None:
                    own = (groups == each.charts.index(chart)) & (visits[held] == value)
                    measured = numbers_of(patient, each.name)[own]
                    axes.plot(visits[1 - held, own], measured, "o", color=RED, zorder=4)
                _draw_centiles(axes, chart.curves, line, 1 - held, wanted, each, fitted)
                axes.set(xlabel=str(atlas.covariates[1 - held]), ylabel=str(each.quantity))
                axes.set_title(with_group(reference, chart, f"{name} = {cells.exact(value)}"))
    return figure


def _of_groups(chosen: list[tuple[Measure, Chart]], groups: Indices) -> list[tuple[Measure, Chart]]:
    """The charts that have a patient, or all if none has."""
    return [(m, c) for m, c in chosen if m.charts.index(c) in groups] or chosen


def _draw_sample(axes: Axes, sample: Rows) -> None:
    shown = sample.thinned(_MOST_DOTS)
    size, alpha = (3, 0.3) if len(shown) > 1500 else (7, 0.45)
    axes.scatter(
        shown.points[0], shown.values, size, GREY, alpha=alpha, linewidths=0, rasterized=True
    )


def _draw_centiles(
    axes: Axes,
    curves: Curves,
    points: Matrix,
    along: int,
    centiles: Sequence[float],
    measure: Measure,
    banded: Smooth | None,
) -> None:
    covered = curves.covers(points)
    if not covered.any():
        axes.text(0.5, 0.5, "Outside the covered region", ha="center", transform=axes.transAxes)
        return
    limits = {measure.abnormal_below, measure.abnormal_above}
    found, x, ends = curves.at(points), points[along], {}
    for centile in sorted({*centiles, *filter(None, limits)}):
        z, colour = special.ndtri(centile / 100), RED if centile in limits else BLUE
        values = found.value(z)
        axes.plot(x, values, color=colour, linewidth=1.8 if centile == 50 else 1.0)
        if banded is not None:
            edges = centile_band(banded, points, z)
            axes.fill_between(x, *edges, color=colour, alpha=0.2, linewidth=0)
        if np.isfinite(values[covered][-1]):
            ends[centile] = (values[covered][-1], colour)
    _label_ends(axes, x[covered][-1], ends)


def _label_ends(axes: Axes, x: float, ends: dict[float, tuple[float, str]]) -> None:
    """The labels spread out from the middle one, just enough not to touch."""
    heights = np.array([height for height, _ in ends.values()])
    gap, middle = _LABEL_GAP * np.ptp(axes.get_ylim()), len(heights) // 2
    steps = gap * (np.arange(len(heights)) - middle)
    level = heights - steps
    level[middle:] = np.maximum.accumulate(level[middle:])
    level[: middle + 1] = np.minimum.accumulate(level[: middle + 1][::-1])[::-1]
    for (centile, (_, colour)), height in zip(ends.items(), level + steps, strict=True):
        style: dict[str, Any] = {"color": colour, "fontsize": 7.5, "va": "center"}
        axes.annotate(
            f"{centile:g}",
            (x, height),
            (3, 0),
            textcoords="offset points",
            annotation_clip=False,
            **style,
        )
