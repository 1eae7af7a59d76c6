"""The forest plot of performance in each centre."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from clinmodels.document import cells
from clinmodels.document.figures import BLUE, GUIDE, RED, folded, new_figure
from clinmodels.measures.outcomes import MEASURE_LABELS
from clinmodels.numerics.arrays import Vector

_MOST_NAMED = 60
_LONGEST_NAME = 28
_GUIDES = {"c_statistic": 0.5, "calibration_intercept": 0.0, "calibration_slope": 1.0}


def forest_figure(table: pd.DataFrame, pooled: pd.DataFrame) -> Figure:
    """The largest centre is at the top, so that the intervals widen down the page."""
    table = table.sort_values("n", ascending=False, kind="stable")
    named = len(table) <= _MOST_NAMED
    height = max(len(table) * (0.24 if len(table) <= 15 else 0.135), 0.5) if named else 4.5
    with new_figure(9.0, height + 1.6) as figure:
        grid = figure.subplots(2, 3, sharex="col", sharey="row", height_ratios=[height, 0.5])
        for (upper, lower), letter, measure in zip(grid.T, "ABC", pooled.index, strict=True):
            values, low, high = (
                table[measure + end].to_numpy() for end in ("", "_lower", "_upper")
            )
            _draw_intervals(upper, values, low, high, table["n"].to_numpy())
            _draw_pooled(lower, pooled.loc[measure])
            for axes in (upper, lower):
                axes.axvline(_GUIDES[measure], **GUIDE)
                axes.tick_params(left=False)
                axes.spines["left"].set_visible(False)
            upper.set_title(f"{letter}  {MEASURE_LABELS[measure]}")
            upper.tick_params(bottom=False)
            upper.spines["bottom"].set_linewidth(0.3)
            upper.set_xlim(_range(measure, values, np.stack([low, high]), pooled.loc[measure]))
        counts = zip(table.index, table["events"], table["n"], strict=True)
        _name_centres(
            grid[0, 0],
            [f"{folded(name, _LONGEST_NAME, 1)}  ({e:,}/{n:,})" for name, e, n in counts],
        )
        grid[0, 0].set_ylabel(
            "Centre (events/patients)" if named else f"{len(table):,} centres, the largest first"
        )
        grid[1, 0].set_yticks([0, 1], ["Pooled", "New centre"])
        grid[1, 0].set_ylim(1.6, -0.6)
    return figure


def _draw_intervals(
    axes: Axes, values: Vector, lower: Vector, upper: Vector, sizes: Vector
) -> None:
    places, crowded = np.arange(len(values)), len(values) > _MOST_NAMED
    fade = min(max(150 / len(values), 0.15), 0.6) if crowded else 1.0
    largest = 4 if crowded else 26 if len(values) <= 15 else 16
    many = len(values) > 1000
    axes.hlines(places, lower, upper, BLUE, lw=0.5 if crowded else 0.9, alpha=fade, rasterized=many)
    areas = largest * (0.25 + 0.75 * sizes / sizes.max())
    axes.scatter(values, places, areas, "black", marker="s", lw=0, zorder=3, rasterized=many)
    margin = max(0.7, 0.01 * len(values))
    axes.set_ylim(len(values) - 1 + margin, -margin)


def _draw_pooled(axes: Axes, pooled: pd.Series) -> None:
    estimate, lower, upper = pooled[["estimate", "lower", "upper"]]
    if np.isnan(estimate):
        axes.set_xlabel("Undefined in every centre")
        return
    axes.fill([lower, estimate, upper, estimate], [0, 0.4, 0, -0.4], color=RED, lw=0.6, zorder=3)
    reach = pooled[["prediction_lower", "prediction_upper"]]
    axes.plot(reach, [1, 1], color=RED, linewidth=2.5, solid_capstyle="butt", marker="|", ms=7)
    text = f"{estimate:z.2f} ({lower:z.2f} to {upper:z.2f})"
    axes.set_xlabel(text if np.isnan(pooled["i2"]) else f"{text}, I² {cells.percent(pooled['i2'])}")


def _range(measure: str, values: Vector, limits: Vector, pooled: pd.Series) -> tuple[float, float]:
    """Wide enough for most centres. A tiny one's interval would flatten all the others."""
    if measure == "c_statistic":
        return max(np.nanmin([0.45, *values, *limits[0]]) - 0.03, -0.02), 1.02
    ends = [_GUIDES[measure], *pooled[["lower", "upper", "prediction_lower", "prediction_upper"]]]
    if np.isfinite(limits).any():
        ends += [np.nanquantile(limits[0], 0.1), np.nanquantile(limits[1], 0.9)]
        ends += list(np.nanquantile(values, [0.02, 0.98]))
    low, high = np.nanmin(ends), np.nanmax(ends)
    margin = 0.06 * (high - low) or 1.0
    return low - margin, high + margin


def _name_centres(axes: Axes, names: Sequence[str]) -> None:
    if len(names) > _MOST_NAMED:
        axes.set_yticks([])
    else:
        axes.set_yticks(range(len(names)), names, size=8 if len(names) <= 15 else 6.5)
