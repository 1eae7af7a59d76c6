"""The figure of the study of missing data."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from clinmodels.document.figures import BLUE, GREEN, GUIDE, RED, new_figure
from clinmodels.errors import OptionError, as_list, check_choice

_LABELS = {"bias": "Bias of the estimate (%)", "se_bias": "Change in its SE (%)"}


def bias_figure(
    repetitions: pd.DataFrame, parameters: Sequence[str], methods: Mapping[str, str]
) -> Figure:
    names = as_list(parameters)
    if not names:
        raise OptionError("Name at least one parameter for the figure.")
    for name in names:
        check_choice("A parameter", name, repetitions.index.unique("parameter"))
    with new_figure(0.6 + 3.4 * len(names), 5.2) as figure:
        grid = figure.subplots(2, len(names), sharex=True, sharey="row", squeeze=False)
        for row, (measure, label) in zip(grid, _LABELS.items(), strict=True):
            row[0].set_ylabel(label)
            for axes, name in zip(row, names, strict=True):
                _draw(axes, repetitions[measure].xs(name, level="parameter"), methods)
        for axes, name in zip(grid[0], names, strict=True):
            axes.set_title(name)
        figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _draw(axes: Axes, values: pd.Series, methods: Mapping[str, str]) -> None:
    scenarios = values.index.unique("scenario")
    styles = zip(methods.items(), (-0.2, 0, 0.2), (RED, BLUE, GREEN), "sod", strict=True)
    for (method, label), shift, colour, marker in styles:
        groups = values.xs(method, level="method").groupby("scenario", sort=False)
        places = np.arange(len(scenarios)) + shift
        axes.vlines(places, groups.quantile(0.05), groups.quantile(0.95), colour, linewidth=1.2)
        axes.plot(places, groups.mean(), marker, color=colour, markersize=4.5, label=label)
    axes.axhline(0, **GUIDE)
    axes.set_xticks(range(len(scenarios)), [name.replace(" ", "\n") for name in scenarios])
