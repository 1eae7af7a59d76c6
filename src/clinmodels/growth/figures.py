"""The trajectory plot."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from clinmodels.document import cells
from clinmodels.document.figures import BLUE, GREY, RED, new_figure
from clinmodels.errors import OptionError, check_choice
from clinmodels.growth.fitting import GrowthFit
from clinmodels.growth.panel import Panel, joint_columns
from clinmodels.numerics.arrays import Mask, Vector, ratio

_MOST_LINES = 100
_MOST_GROUPS = 12


def trajectory_figure(fit: GrowthFit, by: str | None) -> Figure:
    groups = _groups(fit.problem.panel, by)
    across = len(groups) if len(groups) <= 3 else 2 if len(groups) == 4 else 3
    down = -(-len(groups) // across)
    with new_figure(max(5.2, 0.6 + 3.1 * across), 0.6 + 3.0 * down) as figure:
        first = None
        for place, (name, members) in enumerate(groups.items()):
            axes = figure.add_subplot(down, across, place + 1, sharey=first)
            first = first or axes
            _draw_group(axes, fit, members)
            axes.set_title(f"{name} (n = {members.sum():,})")
            axes.set_ylabel("" if place % across else fit.problem.panel.outcome_label)
        many = max(members.sum() for members in groups.values()) > _MOST_LINES
        keys = {
            f"Up to {_MOST_LINES} subjects" if many else "Subjects": Line2D(
                [], [], color=GREY, linewidth=0.6
            ),
            "Observed mean": Line2D([], [], color=RED, marker="o", markersize=4.5, linestyle=""),
            "Fitted mean, 95% CI": Line2D([], [], color=BLUE, linewidth=2),
        }
        figure.legend(keys.values(), keys, loc="outside lower center", ncols=3)
    return figure


def _groups(panel: Panel, by: str | None) -> dict[str, Mask]:
    """By default, those of the first covariate that has a few categories or just two values."""
    covariates = panel.formula.columns
    levels = {name: _observed(panel.values[name]) for name in covariates}
    few = [
        name
        for name in covariates
        if len(levels[name]) <= (_MOST_GROUPS if panel.variables[name].levels else 2)
    ]
    if by is None and not few:
        return {"All subjects": np.ones(len(panel), bool)}
    if not covariates:
        raise OptionError("The figure is divided by a covariate, and this model has none.")
    by = few[0] if by is None else by
    check_choice("The covariate that divides the figure", by, covariates)
    variable, values = panel.variables[by], panel.values[by]
    if by in few:
        return {f"{by}: {variable.level_of(code)}": values == code for code in levels[by]}
    if variable.levels:
        raise OptionError(f"{by!r} has over {_MOST_GROUPS} levels, too many for a panel each.")
    cut = min(np.nanmedian(values), levels[by][-2])
    return {f"{by} ≤ {cells.exact(cut)}": values <= cut, f"{by} > {cells.exact(cut)}": values > cut}


def _observed(values: Vector) -> Vector:
    distinct = np.unique(values)
    return distinct[~np.isnan(distinct)]


def _draw_group(axes: Axes, fit: GrowthFit, members: Mask) -> None:
    group, times = fit.problem.panel.take(members), fit.problem.panel.times
    # Spread evenly over the subjects in order of their values, so that row order does not matter.
    ordered = group.ordered().outcomes
    shown = np.linspace(0, len(group) - 1, min(len(group), _MOST_LINES)).round().astype(int)
    for values in ordered[shown]:
        seen = ~np.isnan(values)
        marker = "." if seen.sum() == 1 else ""
        axes.plot(
            times[seen], values[seen], color=GREY, alpha=0.3, linewidth=0.6, marker=marker, ms=3
        )
    columns = joint_columns(fit.problem.terms, group.values, group.outcomes)
    means = ratio(np.nansum(columns, axis=0), (~np.isnan(columns)).sum(axis=0))
    covariates, observed = np.split(means, [-len(times)])
    grid = np.linspace(times[0], times[-1], 60)
    curve = fit.mean_curve(grid, np.where(np.isnan(covariates), fit.covariate_means, covariates))
    axes.fill_between(grid, *curve.limits, color=BLUE, alpha=0.22, linewidth=0, zorder=3)
    axes.plot(grid, curve.estimate, color=BLUE, linewidth=2, zorder=4)
    axes.plot(times, observed, "o", color=RED, markersize=4.5, zorder=5)
    axes.set_xlabel(fit.problem.panel.time_label)
    if len(times) <= 10 and np.diff(times).min() >= np.ptp(times) / 12:
        axes.set_xticks(times, [cells.exact(time) for time in times])
