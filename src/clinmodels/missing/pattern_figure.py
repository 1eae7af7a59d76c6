"""The figure of a table's patterns of gaps."""

import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from clinmodels.document.figures import GREY, LIGHT_GREY, RED, new_figure
from clinmodels.errors import printable

_MOST_PATTERNS = 20
_MOST_COLUMNS = 30


def pattern_figure(counts: pd.DataFrame, patterns: pd.DataFrame) -> Figure:
    """A grid of patterns by columns, with the columns' shares above and the rows' counts beside."""
    shares = counts["share"].sort_values(ascending=False, kind="stable")[:_MOST_COLUMNS]
    shown = patterns[:_MOST_PATTERNS]
    grid = np.array([shares.index.isin(lacking) for lacking in shown["missing"]], float)
    width, height = max(0.26 * len(shares), 2.0), max(0.22 * len(shown), 1.0)
    with new_figure(width + 2.4, height + 2.2) as figure:
        axes = figure.subplot_mosaic(
            [["shares", "key"], ["grid", "rows"]],
            width_ratios=[width, 1.4],
            height_ratios=[0.9, height],
        )
        top, main, side = axes["shares"], axes["grid"], axes["rows"]
        colours = ListedColormap([LIGHT_GREY, RED])
        main.pcolormesh(grid, cmap=colours, vmin=0, vmax=1, edgecolors="white", linewidth=1.2)
        across, down = np.arange(len(shares)) + 0.5, np.arange(len(shown)) + 0.5
        names = [printable(name)[:24] for name in shares.index]
        main.set_xticks(across, names, rotation=45, ha="right", rotation_mode="anchor")
        cut = f"Commonest {len(shown)} of {len(patterns):,}" if len(patterns) > len(shown) else ""
        main.set(yticks=[], ylim=(len(shown), 0), ylabel=f"{cut} patterns" if cut else "Pattern")
        main.tick_params(length=0)
        main.spines[:].set_visible(False)

        top.bar(across, shares, 0.8, color=RED)
        top.set(xticks=[], xlim=main.get_xlim(), ylim=(0, None), ylabel="Missing")
        top.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        bars = side.barh(down, shown["rows"], 0.8, color=GREY)
        side.bar_label(bars, [f"{rows:,}" for rows in shown["rows"]], padding=2, fontsize=8)
        side.set(xticks=[], yticks=[], ylim=main.get_ylim(), xlabel="Rows")
        side.margins(x=0.3)
        side.spines["bottom"].set_visible(False)
        keys = [Patch(color=LIGHT_GREY, label="Observed"), Patch(color=RED, label="Missing")]
        axes["key"].legend(handles=keys, loc="center")
        axes["key"].set_axis_off()
    return figure
