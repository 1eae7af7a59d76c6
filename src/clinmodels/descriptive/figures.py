"""The figures of Table 1, drawn from its summaries alone."""

from collections.abc import Sequence

import numpy as np
from matplotlib import color_sequences
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.typing import ColorType

from clinmodels.descriptive.characteristics import Characteristic
from clinmodels.document.figures import (
    BLUE,
    GUIDE,
    LIGHT_GREY,
    PALETTE,
    folded,
    new_figure,
    panel_grid,
)

_NEGLIGIBLE = 0.1
_MOST_DIFFERENCES, _MOST_PANELS = 50, 40  # more would be unreadable, and take minutes to draw


def differences(items: Sequence[Characteristic]) -> Figure:
    known = sorted((i for i in items if not np.isnan(i.difference)), key=lambda i: i.difference)
    shown = known[-_MOST_DIFFERENCES:]
    values = np.array([item.difference for item in shown])
    finite, places = np.isfinite(values), np.arange(len(shown))
    edge = 1.1 * values[finite].max(initial=2 * _NEGLIGIBLE)
    with new_figure(5.5, 0.9 + 0.24 * len(shown)) as figure:
        axes = figure.subplots()
        axes.hlines(places, 0, np.minimum(values, edge), color=LIGHT_GREY, linewidth=0.8)
        axes.axvline(_NEGLIGIBLE, **GUIDE)
        axes.plot(values[finite], places[finite], "o", color=BLUE, markersize=5, clip_on=False)
        axes.plot(np.full(np.sum(~finite), edge), places[~finite], ">", color=BLUE, clip_on=False)
        axes.set_yticks(places, [folded(item.label, 45, 3) for item in shown])
        axes.set(xlim=(0, edge), ylim=(-0.6, len(shown) - 0.4))
        axes.set_xlabel("Absolute standardised mean difference")
        if len(shown) < len(known):
            axes.set_title(f"The largest {len(shown)} of {len(known):,} differences")
    return figure


def summaries(items: Sequence[Characteristic], groups: Sequence[str]) -> Figure:
    """`groups` names the last columns of each summary."""
    shown = items[:_MOST_PANELS]
    with panel_grid(len(shown)) as (figure, panels):
        if len(shown) < len(items):
            figure.suptitle(f"The first {len(shown)} of {len(items):,} characteristics")
        for axes, item in zip(panels, shown, strict=True):
            axes.set_title(folded(item.label, 18, 3))
            draw = _shares if item.summary == "counts" else _ranges
            draw(axes, item, len(groups))
        if len(groups) > 1:
            marks = [Patch(color=colour) for colour in _colours(len(groups))]
            names = [folded(group, 30, 3) for group in groups]
            figure.legend(marks, names, loc="outside lower center", ncols=min(len(groups), 4))
    return figure


def _shares(axes: Axes, item: Characteristic, groups: int) -> None:
    shares = 100 * item.values / np.maximum(item.observed, 1)
    places, height = np.arange(len(item.levels)), 0.8 / groups
    for group, column in enumerate(shares.T[-groups:]):
        axes.barh(
            places - 0.4 + (group + 0.5) * height, column, height, color=_colours(groups)[group]
        )
    axes.set_yticks(places, [folded(level, 14, 3) for level in item.levels])
    axes.invert_yaxis()
    axes.set_xlabel("Patients (%)")


def _ranges(axes: Axes, item: Characteristic, groups: int) -> None:
    for group, (mean, sd, *quartiles) in enumerate(item.values.T[-groups:]):
        centre, *ends = (mean, mean - sd, mean + sd) if item.summary == "mean" else quartiles
        axes.plot(ends, [group, group], color=_colours(groups)[group])
        axes.plot(centre, group, "o", color=_colours(groups)[group])
    axes.set(yticks=[], ylim=(groups - 0.3, -0.7))
    axes.spines["left"].set_visible(False)
    axes.set_xlabel("Mean ± SD" if item.summary == "mean" else "Median and quartiles")


def _colours(groups: int) -> Sequence[ColorType]:
    return (PALETTE if groups <= len(PALETTE) else color_sequences["tab20"])[:groups]
