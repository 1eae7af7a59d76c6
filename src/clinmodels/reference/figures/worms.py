"""Detrended normal plots of z in bands of a covariate (van Buuren and Fredriks 2001)."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy import special

from clinmodels.document import cells
from clinmodels.document.figures import BLUE, GREY, GUIDE, RED, new_figure
from clinmodels.errors import check_choice
from clinmodels.numerics.arrays import Vector
from clinmodels.numerics.distributions import Z_95
from clinmodels.reference.diagnostics import bands_of
from clinmodels.reference.figures.panels import chosen_charts, figure_rows

if TYPE_CHECKING:
    from clinmodels.reference.result import Reference

_MOST_DOTS = 1250  # in a panel
# The panels all have the same short labels, and a computed layout would take most of the time.
_MARGINS = {
    "left": 0.075,
    "right": 0.99,
    "bottom": 0.11,
    "top": 0.87,
    "wspace": 0.08,
    "hspace": 0.2,
}


def worm_figure(
    reference: "Reference",
    *,
    measure: str | None = None,
    group: object = None,
    covariate: str | None = None,
) -> Figure:
    names = reference._atlas.names
    name, chosen = (
        names[0] if covariate is None else covariate,
        chosen_charts(reference, measure, group),
    )
    check_choice("The covariate", name, names)
    with new_figure(9.0, 4.4 * len(chosen)) as figure:
        figure.set_layout_engine(None)
        for row, (each, chart) in zip(figure_rows(figure, len(chosen)), chosen, strict=True):
            fitted = reference._fitted(each, chart)
            values = fitted.whole.rows.points[names.index(name)]
            bands = bands_of(values, 8 if len(values) >= 400 else 4)
            panels = row.subplots(
                -(-len(bands) // 4), 4, sharex=True, sharey=True, gridspec_kw=_MARGINS
            ).ravel()
            for axes, rows in zip(panels, bands, strict=False):
                _draw_worm(axes, fitted.z[rows])
                span = cells.span(values[rows].min(), values[rows].max(), cells.significant)
                axes.set_title(f"{name} {span}", fontweight="normal", fontsize=8.5, y=1)
            for axes in panels[len(bands) :]:
                axes.remove()
            row.suptitle(reference._atlas.title_of(each, chart), fontweight="bold", fontsize=9.5)
            row.supxlabel("Normal quantile", y=0.02, fontsize=8.5)
            row.supylabel("z minus the normal quantile", x=0.01, fontsize=8.5)
    return figure


def _draw_worm(axes: Axes, z: Vector) -> None:
    shown = np.unique(np.linspace(0, len(z) - 1, _MOST_DOTS).round().astype(int))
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
