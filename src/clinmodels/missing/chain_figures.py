"""The figures of an imputation, with a panel for each column."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from clinmodels.data.variables import Variable
from clinmodels.document.figures import BLUE, GUIDE, RED, folded, new_figure
from clinmodels.errors import printable
from clinmodels.missing.convergence import autocorrelations
from clinmodels.numerics.arrays import Matrix, Vector

_MOST_BARS = 8  # a number with no more values than this is drawn like a category
_MOST_CURVES = 20
_GRID = 200


class Panel(NamedTuple):
    variable: Variable
    values: Vector
    cells: Matrix
    means: Matrix
    spreads: Matrix

    @property
    def title(self) -> str:
        return folded(self.variable.name, 24, 2)


def distributions(panels: Sequence[Panel]) -> Figure:
    with new_figure(*_size(len(panels), 3)) as figure:
        for axes, panel in zip(_grid(figure, len(panels), 3), panels, strict=True):
            observed = panel.values[~np.isnan(panel.values)]
            distinct = np.unique(np.append(observed, panel.cells))
            if panel.variable.levels or len(distinct) <= _MOST_BARS:
                _draw_shares(axes, panel, observed, distinct)
            else:
                _draw_densities(axes, observed, panel.cells[:_MOST_CURVES])
            axes.set_title(panel.title)
        keys = [Line2D([], [], color=colour) for colour in (BLUE, RED)]
        figure.legend(keys, ["Observed", "Imputed"], loc="outside lower center", ncols=2)
    return figure


def trace(panels: Sequence[Panel]) -> Figure:
    across = 2 if len(panels) < 4 else 4
    with new_figure(*_size(2 * len(panels), across)) as figure:
        grid = iter(_grid(figure, 2 * len(panels), across))
        for panel in panels:
            for label, chains in (("Mean", panel.means), ("SD", panel.spreads)):
                axes = next(grid)
                rounds = np.arange(1, chains.shape[1] + 1)
                axes.plot(rounds, chains[:_MOST_CURVES].T, linewidth=0.6, alpha=0.7)
                coded = " of the codes" if panel.variable.levels else ""
                axes.set(title=panel.title, xlabel="Round", ylabel=label + coded)
                axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return figure


def autocorrelation(panels: Sequence[Panel]) -> Figure:
    with new_figure(*_size(len(panels), 3)) as figure:
        for axes, panel in zip(_grid(figure, len(panels), 3), panels, strict=True):
            heights = np.append(1.0, autocorrelations(panel.means, 25))
            axes.axhline(0, **GUIDE)
            axes.vlines(np.arange(len(heights)), 0, heights, color=BLUE)
            axes.plot(heights, "o", markersize=2.5, color=BLUE)
            axes.set(title=panel.title, xlabel="Lag", ylabel="Autocorrelation", ylim=(-1.05, 1.05))
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    return figure


FIGURES: dict[str, Callable[[Sequence[Panel]], Figure]] = {
    draw.__name__: draw for draw in (distributions, trace, autocorrelation)
}


def _size(count: int, across: int) -> tuple[float, float]:
    return 0.6 + 2.3 * min(count, across), 0.5 + 1.8 * -(-count // across)


def _grid(figure: Figure, count: int, across: int) -> list[Axes]:
    down = -(-count // across)
    return [figure.add_subplot(down, min(count, across), place + 1) for place in range(count)]


def _draw_shares(axes: Axes, panel: Panel, observed: Vector, distinct: Vector) -> None:
    places = np.arange(len(distinct))
    for shift, values, colour in ((-0.2, observed, BLUE), (0.2, panel.cells.ravel(), RED)):
        shares = np.bincount(np.searchsorted(distinct, values), minlength=len(places)) / len(values)
        axes.bar(places + shift, shares, 0.38, color=colour)
    labels = [printable(panel.variable.level_of(code))[:16] for code in distinct]
    crowded = sum(map(len, labels)) > 24
    axes.set_xticks(places, labels, rotation=45 * crowded, ha="right" if crowded else "center")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _draw_densities(axes: Axes, observed: Vector, imputed: Matrix) -> None:
    # One bandwidth, Silverman's for the smaller sample, makes the curves comparable.
    quartiles = np.ptp(np.quantile(observed, [0.25, 0.75])) / 1.34
    spread = min(observed.std(), quartiles or np.inf) or imputed.std()
    both = np.append(observed, imputed)
    width = max(0.9 * spread * min(len(observed), imputed.shape[1]) ** -0.2, np.ptp(both) / _GRID)
    edges = np.linspace(both.min() - 2 * width, both.max() + 2 * width, _GRID + 1)
    grid = (edges[:-1] + edges[1:]) / 2
    kernel = np.exp(-(((grid[:, None] - grid) / width) ** 2) / 2) / (width * np.sqrt(2 * np.pi))
    for values in imputed:
        density = kernel @ np.histogram(values, edges)[0] / len(values)
        axes.plot(grid, density, color=RED, linewidth=0.6, alpha=0.45)
    axes.plot(grid, kernel @ np.histogram(observed, edges)[0] / len(observed), color=BLUE)
    axes.set(yticks=[], ylabel="Density", ylim=(0, None))
