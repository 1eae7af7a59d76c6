"""L, M and S as curves or surfaces."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from clinmodels.document.figures import BLUE, new_figure
from clinmodels.numerics.arrays import Matrix, Vector
from clinmodels.reference.bands import band
from clinmodels.reference.curves import Curves
from clinmodels.reference.figures.panels import POINTS, chosen_charts, figure_rows, with_group
from clinmodels.reference.smoothing import Smooth
from clinmodels.reference.tables import mesh

if TYPE_CHECKING:
    from clinmodels.reference.result import Reference

_NAMES = {"L": "L (skewness)", "M": "M (median)", "S": "S (variation)", "SD": "SD"}


def lms_figure(
    reference: "Reference", *, measure: str | None = None, group: object = None
) -> Figure:
    chosen = chosen_charts(reference, measure, group)
    with new_figure(9.0, 2.8 * len(chosen)) as figure:
        for row, (each, chart) in zip(figure_rows(figure, len(chosen)), chosen, strict=True):
            points = chart.curves.spaced(0, POINTS)[None]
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
    chosen, (first, second) = chosen_charts(reference, measure, group), reference._atlas.covariates
    with new_figure(10.0, 3.1 * len(chosen)) as figure:
        for row, (each, chart) in zip(figure_rows(figure, len(chosen)), chosen, strict=True):
            x, y = (chart.curves.spaced(place, POINTS) for place in (0, 1))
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
                axes.set_title(with_group(reference, chart, f"{_NAMES[name]} of {each.name}"))
    return figure


def _parameters(curves: Curves, points: Matrix) -> dict[str, Vector]:
    columns = curves.at(points).columns()
    return {name: columns[name] for name in (("M", "SD") if "SD" in columns else "LMS")}


def _parameter_band(fitted: Smooth, points: Matrix, name: str) -> tuple[Vector, Vector]:
    positive = name != "L" and (name, fitted.curves.model) != ("M", "normal")
    return band(fitted, points, lambda found: found.columns()[name], positive)
