"""Kaplan-Meier curves by risk group, drawn on axes that the caller lays out."""

from collections.abc import Sequence

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from clinmodels.document.cells import count
from clinmodels.document.figures import BLUE, GREEN, GUIDE, ORANGE, PURPLE, RED, SKY
from clinmodels.measures.panels import risk_limit
from clinmodels.numerics.arrays import Vector

_RISING = (BLUE, SKY, GREEN, ORANGE, RED, PURPLE)
_PICKS = {1: [0], 2: [0, 4], 3: [0, 2, 4], 4: [0, 2, 3, 4], 5: range(5), 6: range(6)}
_MOST_BANDS = 4
_MOST_STEPS = 2000
_LINE = 11  # points between the rows of numbers at risk


def draw_follow_up(axes: Axes, table: pd.DataFrame, horizon: float, time_label: str) -> None:
    """The curves of `SurvivalAssessment.follow_up`, with the numbers at risk below the axis.

    At the horizon, a ring marks each group's mean predicted risk.
    """
    groups = [group for _, group in table.groupby("group")]
    end = table["time"].max()
    ticks = np.asarray(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(0, end))
    ticks = ticks[(ticks >= 0) & (ticks <= end)]
    banded = len(groups) <= _MOST_BANDS
    _write(axes, "Number at risk", 0, 0, "black", ha="left", weight="bold")
    for line, (group, colour) in enumerate(zip(groups, _colours(len(groups)), strict=True), 1):
        name = _name(line, len(groups))
        shown = group.iloc[np.unique(np.linspace(0, len(group) - 1, _MOST_STEPS).astype(int))]
        axes.step(shown["time"], shown["rate"], where="post", color=colour, linewidth=1.3)
        if banded:
            band = shown[shown["rate"] > 0]
            limits = band["time"], band["lower"], band["upper"]
            axes.fill_between(*limits, step="post", color=colour, alpha=0.13, lw=0)
        _ring(axes, [horizon], [group["risk"].iloc[0]], colour)
        _write(axes, name, 0, line, colour, shift=-22, ha="right")
        for tick, number in zip(ticks, _at_risk(group, ticks), strict=True):
            _write(axes, count(number), tick / end, line, colour, ha="center")
    axes.axvline(horizon, **GUIDE)
    _ring(axes, [], [], "black", label="Mean predicted risk")
    axes.legend(loc="upper left", handletextpad=0.1, borderaxespad=0.2)
    top = risk_limit(table["upper" if banded else "rate"], table["risk"])
    axes.set(xlim=(0, end), ylim=(0, top), xticks=ticks, xlabel=time_label)
    axes.set_ylabel("Observed risk (1 − Kaplan-Meier)")


def _at_risk(group: pd.DataFrame, times: Vector) -> Vector:
    return np.append(group["at_risk"], 0)[np.searchsorted(group["time"], times)]


def _colours(groups: int) -> Sequence[str]:
    if groups in _PICKS:
        return [_RISING[place] for place in _PICKS[groups]]
    shades = mpl.colormaps["viridis"](np.linspace(0, 0.85, groups))
    return [mpl.colors.to_hex(shade) for shade in shades]


def _name(number: int, groups: int) -> str:
    if groups == 1:
        return "All"
    return {1: "Lowest", groups: "Highest"}.get(number, f"Group {number}")


def _ring(axes: Axes, x: list[float], y: list[float], colour: str, label: str = "") -> None:
    axes.plot(
        x, y, "o", mfc="white", mec=colour, mew=1.3, ms=5, label=label, zorder=4, clip_on=not x
    )


def _write(
    axes: Axes, text: str, across: float, line: int, colour: str, shift: float = 0, **style: str
) -> None:
    """A cell of the table under the axis."""
    offset = (shift, -44 - _LINE * line)
    cell = axes.annotate(text, (across, 0), offset, "axes fraction", "offset points")
    cell.set(color=colour, size=8, **style)
