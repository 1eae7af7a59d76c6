"""The figures of a reference."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from clinmodels.data.tables import as_table
from clinmodels.data.variables import numbers_of
from clinmodels.document import cells
from clinmodels.document.figures import BLUE, GREY, GUIDE, RED, new_figure
from clinmodels.errors import OptionError, check_choice
from clinmodels.numerics.arrays import Matrix, Vector
from clinmodels.numerics.distributions import Z_95
from clinmodels.reference.bands import band, centile_band
from clinmodels.reference.charts import Chart, Measure
from clinmodels.reference.curves import Curves
from clinmodels.reference.diagnostics import bands_of
from clinmodels.reference.options import CENTILES, checked_centiles
from clinmodels.reference.scoring import locate
from clinmodels.reference.smoothing import Rows, Smooth
from clinmodels.reference.tables import given_values, mesh, round_values

if TYPE_CHECKING:
    from clinmodels.reference.result import Reference

_MOST_CHARTS = 24
_MOST_DOTS = 10_000
_POINTS = 300
_LABEL_GAP = 0.035  # between the centiles' labels, as a share of the axis
_NAMES = {"L": "L (skewness)", "M": "M (median)", "S": "S (variation)", "SD": "SD"}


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
    chosen = _chosen(reference, measure, group)
    if patient is not None:
        patient = as_table(patient)
        at, groups = locate(atlas, patient)
        chosen = [(m, c) for m, c in chosen if m.charts.index(c) in groups] or chosen
    columns = min(len(chosen), 2 if len(chosen) == 4 else 3)
    rows = -(-len(chosen) // columns)
    size = (6.4, 4.6) if len(chosen) == 1 else (4.2 * columns, 3.5 * rows)
    with new_figure(*size) as figure:
        for place, (each, chart) in enumerate(chosen):
            axes, curves = (
                figure.add_subplot(rows, columns, place + 1),
                chart.first_only or chart.curves,
            )
            if points or (points is None and patient is None and reference._fits):
                sample = reference._fitted(each, chart).first_only.rows
                _draw_sample(axes, sample, 0)
            if patient is not None:
                own = groups == each.charts.index(chart)
                visits = Rows.of(at[:1, own], numbers_of(patient, each.name)[own])
                visits = visits.take(~np.isnan(visits.values))
                style, dot = "o-" if join else "o", 4 if len(visits) < 200 else 1.5
                axes.plot(visits.points[0], visits.values, style, color=RED, markersize=dot)
            fitted = reference._fitted(each, chart).first_only if bands else None
            _draw_centiles(axes, curves, curves.spaced(0, _POINTS)[None], 0, wanted, each, fitted)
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
    names, chosen = [c.name for c in atlas.covariates], _chosen(reference, measure, group)
    given = given_values(at, names)
    if patient is not None:
        patient = as_table(patient)
        visits, groups = locate(atlas, patient)
        chosen = [(m, c) for m, c in chosen if m.charts.index(c) in groups] or chosen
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
                line = np.full((2, 4 * _POINTS), value)
                line[1 - held] = np.linspace(*chart.curves.ranges[1 - held], 4 * _POINTS)
                if patient is not None:
                    own = (groups == each.charts.index(chart)) & (visits[held] == value)
                    measured = numbers_of(patient, each.name)[own]
                    axes.plot(visits[1 - held, own], measured, "o", color=RED, zorder=4)
                _draw_centiles(axes, chart.curves, line, 1 - held, wanted, each, fitted)
                axes.set(xlabel=str(atlas.covariates[1 - held]), ylabel=str(each.quantity))
                axes.set_title(_titled(reference, chart, f"{name} = {cells.exact(value)}"))
    return figure


def lms_figure(
    reference: "Reference", *, measure: str | None = None, group: object = None
) -> Figure:
    chosen = _chosen(reference, measure, group)
    with new_figure(9.0, 2.8 * len(chosen)) as figure:
        for row, (each, chart) in zip(_rows_of(figure, len(chosen)), chosen, strict=True):
            points = chart.curves.spaced(0, _POINTS)[None]
            curves = _parameters(chart.curves, points)
            for axes, (name, values) in zip(
                row.subplots(1, len(curves)), curves.items(), strict=True
            ):
                axes.plot(points[0], values, color=BLUE)
                if reference._fits:
                    limits = _parameter_band(reference._fitted(each, chart).whole, points, name)
                    axes.fill_between(points[0], *limits, color=BLUE, alpha=0.18, linewidth=0)
                axes.set(xlabel=str(reference._atlas.covariates[0]), ylabel=_NAMES[name])
            row.axes[0].set_title(reference._atlas.title_of(each, chart))
    return figure


def surface_figure(
    reference: "Reference", *, measure: str | None = None, group: object = None
) -> Figure:
    chosen, (first, second) = _chosen(reference, measure, group), reference._atlas.covariates
    with new_figure(10.0, 3.1 * len(chosen)) as figure:
        for row, (each, chart) in zip(_rows_of(figure, len(chosen)), chosen, strict=True):
            x, y = (chart.curves.spaced(place, _POINTS) for place in (0, 1))
            surfaces = _parameters(chart.curves, mesh([x, y]))
            panels = row.subplots(1, len(surfaces))
            for axes, (name, values) in zip(panels, surfaces.items(), strict=True):
                low, high = np.nanmin(values), np.nanmax(values)
                flat = high - low < 0.02 * max(abs(low), abs(high)) and name != "M"
                levels = np.linspace(-0.05, 0.05, 6) * abs(high) + high if flat and high else 10
                drawn = axes.contourf(
                    x, y, values.reshape(len(x), len(y)).T, levels, cmap="viridis"
                )
                row.colorbar(drawn, ax=axes, format="{x:.3g}")
                axes.set(xlabel=str(first), ylabel=str(second))
                axes.set_title(_titled(reference, chart, f"{_NAMES[name]} of {each.name}"))
    return figure


def worm_figure(
    reference: "Reference",
    *,
    measure: str | None = None,
    group: object = None,
    covariate: str | None = None,
) -> Figure:
    """Detrended normal plots of z in bands of a covariate (van Buuren and Fredriks 2001)."""
    names = [each.name for each in reference._atlas.covariates]
    name, chosen = names[0] if covariate is None else covariate, _chosen(reference, measure, group)
    check_choice("The covariate", name, names)
    with new_figure(9.0, 4.4 * len(chosen)) as figure:
        for row, (each, chart) in zip(_rows_of(figure, len(chosen)), chosen, strict=True):
            fitted = reference._fitted(each, chart)
            values = fitted.whole.rows.points[names.index(name)]
            bands = bands_of(values, 8 if len(values) >= 400 else 4)
            panels = row.subplots(-(-len(bands) // 4), 4, sharex=True, sharey=True).ravel()
            for axes, rows in zip(panels, bands, strict=False):
                _draw_worm(axes, fitted.z[rows])
                span = cells.span(values[rows].min(), values[rows].max(), cells.significant)
                axes.set_title(f"{name} {span}", fontweight="normal", fontsize=8.5)
            for axes in panels[len(bands) :]:
                axes.remove()
            row.suptitle(reference._atlas.title_of(each, chart), fontweight="bold", fontsize=9.5)
            row.supxlabel("Normal quantile", fontsize=8.5)
            row.supylabel("z minus the normal quantile", fontsize=8.5)
    return figure


FIGURES: dict[str, Callable[..., Figure]] = {
    "chart": chart_figure,
    "slices": slices_figure,
    "lms": lms_figure,
    "surface": surface_figure,
    "worm": worm_figure,
}


def _chosen(
    reference: "Reference", measure: str | None, group: object
) -> list[tuple[Measure, Chart]]:
    chosen = reference._atlas.chosen(measure, group)
    if len(chosen) > _MOST_CHARTS and len(reference.measures) > 1 and measure is None:
        raise OptionError(
            f"{len(chosen)} charts are too many for one figure. Choose one measure, or write a "
            "report, which has them all."
        )
    return chosen


def _rows_of(figure: Figure, count: int) -> Any:
    return figure.subfigures(count, 1, squeeze=False)[:, 0]


def _titled(reference: "Reference", chart: Chart, text: str) -> str:
    by = reference._atlas.by
    return f"{text}, {by.name} = {chart.group}" if by else text


def _parameters(curves: Curves, points: Matrix) -> dict[str, Vector]:
    columns = curves.at(points).columns()
    return {name: columns[name] for name in (("M", "SD") if "SD" in columns else "LMS")}


def _parameter_band(fitted: Smooth, points: Matrix, name: str) -> tuple[Vector, Vector]:
    positive = name != "L" and (name, fitted.curves.model) != ("M", "normal")
    return band(fitted, points, lambda found: found.columns()[name], positive)


def _draw_sample(axes: Axes, sample: Rows, along: int) -> None:
    shown = sample.thinned(_MOST_DOTS)
    size, alpha = (3, 0.3) if len(shown) > 1500 else (7, 0.45)
    axes.scatter(
        shown.points[along], shown.values, size, GREY, alpha=alpha, linewidths=0, rasterized=True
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


def _draw_worm(axes: Axes, z: Vector) -> None:
    shown = np.unique(np.linspace(0, len(z) - 1, _MOST_DOTS // 8).round().astype(int))
    expected = special.ndtri((shown + 0.5) / len(z))
    deviation, grid = np.sort(z)[shown] - expected, np.linspace(-3.6, 3.6, 100)
    density = np.exp(-(grid**2) / 2) / np.sqrt(2 * np.pi)
    limit = Z_95 * np.sqrt(special.ndtr(grid) * special.ndtr(-grid) / len(z)) / density
    height = max(12 / np.sqrt(len(z)), 0.5)
    axes.plot(grid, np.transpose([limit, -limit]), **GUIDE)
    axes.axhline(0, color=GREY, linewidth=0.6)
    beyond = np.abs(deviation) > height
    axes.plot(expected[~beyond], deviation[~beyond], ".", color=BLUE, markersize=2.5)
    # Points off the scale stand at its edge, so that a heavy tail cannot hide.
    axes.plot(expected[beyond], height * np.sign(deviation[beyond]), "x", color=RED, markersize=3.5)
    axes.set(xlim=(-3.8, 3.8), ylim=(-1.08 * height, 1.08 * height))
