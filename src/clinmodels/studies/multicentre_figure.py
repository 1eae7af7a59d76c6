"""Box plots of one measure: a panel for each scenario, and a box for each strategy."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from clinmodels.document.figures import BLUE, GREEN, GREY, GUIDE, RED, new_figure
from clinmodels.studies.multicentre_repetition import MEASURES
from clinmodels.studies.multicentre_strategies import STRATEGIES

_COLOURS = {"standard": GREY, "random": BLUE, "fixed": RED, "forest": GREEN}
_IDEALS = {"calibration_intercept": 0, "calibration_slope": 1}
_MOST_ACROSS = 4


def box_figure(scenarios: Iterable[tuple[Any, pd.DataFrame]], measure: str) -> Figure:
    # The main event rate first, so that the published scenarios fill whole rows.
    panels = list(scenarios)
    rates = [scenario[0] for scenario, _ in panels]
    panels.sort(key=lambda panel: -rates.count(panel[0][0]))
    across = min(len(panels), _MOST_ACROSS)
    down = -(-len(panels) // across)
    with new_figure(1.4 + max(1.95 * across, 3.5), 0.4 + 2.2 * down) as figure:
        grid = figure.subplots(down, across, sharex="all", sharey="all", squeeze=False).ravel()
        for axes, ((rate, icc, centres, patients), table) in zip(grid, panels, strict=False):
            _draw_boxes(axes, table, measure)
            title = (
                f"{centres:,} centres × {patients:,}\nICC {100 * icc:g}%, events {100 * rate:g}%"
            )
            axes.set_title(title, size=8.5)
            axes.tick_params(labelbottom=True, left=False)
        for axes in grid[len(panels) :]:
            axes.remove()
        figure.supxlabel(MEASURES[measure], size=9.5)
    return figure


def _draw_boxes(axes: Axes, table: pd.DataFrame, measure: str) -> None:
    groups = dict(list(table.groupby("strategy", observed=True)[measure]))
    for place, (strategy, values) in enumerate(groups.items()):
        colour = _COLOURS[strategy.split("_")[0]]
        line = {"color": colour, "linewidth": 0.8}
        axes.boxplot(
            values.dropna(), positions=[place], widths=0.62, orientation="horizontal",
            patch_artist=True, showcaps=False, manage_ticks=False, whiskerprops=line,
            boxprops={"facecolor": (colour, 0.3), "edgecolor": colour, "linewidth": 0.8},
            medianprops={**line, "linewidth": 1.3, "solid_capstyle": "butt"},
            flierprops={"marker": ".", "markersize": 2.5, "markerfacecolor": colour, "mew": 0},
        )  # fmt: skip
    axes.set_yticks(range(len(groups)), [STRATEGIES[strategy] for strategy in groups])
    axes.set_ylim(len(groups) - 0.4, -0.6)
    ideal = _IDEALS.get(measure.removeprefix("train_"))
    if ideal is not None:
        axes.axvline(ideal, **GUIDE)
