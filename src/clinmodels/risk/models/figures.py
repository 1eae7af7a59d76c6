"""The figures of a regression model."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from clinmodels.data.variables import Variable
from clinmodels.document import cells
from clinmodels.document.blocks import Plot
from clinmodels.document.figures import BLUE, GREY, GUIDE, folded, new_figure, panel_grid
from clinmodels.errors import printable
from clinmodels.numerics.loess import loess
from clinmodels.risk.engine.replay import Regression
from clinmodels.risk.inference.contrasts import final_contrasts
from clinmodels.risk.inference.hazards import hazards_tests
from clinmodels.risk.inference.patients import patient_rows, typical_values
from clinmodels.risk.models.describing import ratio_name

if TYPE_CHECKING:
    from clinmodels.risk.models.regression import RegressionModel

_MOST_PANELS = 24
_MOST_NAMED = 60  # centres


def model_plots(model: "RegressionModel") -> Mapping[str, Plot]:
    source, name, plots = model._source, ratio_name(model), {}

    def forest(per: Mapping[str, Any] | None = None) -> Figure:
        return forest_figure(model.ratios(per), name)

    if model.terms and isinstance(source, Regression):
        plots["forest"] = Plot(f"{name}s in the final model.", forest)
        plots["effects"] = Plot(
            "Predicted risk against each predictor, with the others at their median or reference "
            "level.",
            lambda: _effects_figure(model, source),
        )
        if model.horizon is not None and model.strength is None:
            plots["hazards"] = Plot(
                "Each coefficient over time, from scaled Schoenfeld residuals. Proportional "
                "hazards keep it level.",
                lambda: _hazards_figure(model, source),
            )
    elif model.terms:
        straight = [t for t in model._predictor.terms if not any(p.knots for p in t.components)]
        table = model.coefficients.loc[
            [column for term in straight for column in term.column_names]
        ]
        if len(table):
            plots["forest"] = Plot(f"{name}s, per unit.", lambda: forest_figure(table, name))
    if (effects := model.cluster_effects) is not None:
        plots["centres"] = Plot(
            "Each centre's intercept less the average one, with its 95% interval.",
            lambda: _centres_figure(effects),
        )
    return plots


def forest_figure(ratios: pd.DataFrame, name: str) -> Figure:
    places, names = np.arange(len(ratios)), [folded(text, 36, 2) for text in ratios.index]
    row = 0.34 if any("\n" in text for text in names) else 0.26
    with new_figure(6.5, 0.7 + row * len(ratios)) as figure:
        axes = figure.subplots()
        axes.hlines(places, ratios["lower"], ratios["upper"], color=BLUE, linewidth=1.2)
        axes.plot(ratios["ratio"], places, "s", color=BLUE, markersize=4.5)
        axes.axvline(1, **GUIDE)
        axes.set(xscale="log", ylim=(len(ratios) - 0.4, -0.6), xlabel=name)
        decades = np.ptp(np.log10(axes.get_xlim()))
        steps = (1.0,) if decades > 2.5 else (1.0, 2.0, 5.0)
        ticks = LogLocator(subs=steps) if decades > 0.8 else MaxNLocator(5, steps=[1, 2, 5, 10])
        axes.xaxis.set(major_locator=ticks, minor_locator=NullLocator())
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.set_yticks(places, names)
        written = (cells.ratio(row.ratio, row.lower, row.upper) for row in ratios.itertuples())
        texts = [f"{ratio} ({span})" if span else ratio for ratio, span in written]
        right = axes.secondary_yaxis("right")
        right.set_yticks(places, texts)
        for side, spine in ((axes, "left"), (right, "right")):
            side.tick_params(axis="y", length=0)
            side.spines[spine].set_visible(False)
    return figure


def _centres_figure(effects: pd.DataFrame) -> Figure:
    ordered, places = effects.sort_values("estimate"), np.arange(len(effects))
    named = len(effects) <= _MOST_NAMED
    with new_figure(4.8, 1.0 + 0.15 * len(effects) if named else 5.0) as figure:
        axes = figure.subplots()
        axes.hlines(
            places,
            ordered["lower"],
            ordered["upper"],
            color=BLUE,
            linewidth=0.9,
            alpha=0.9 if named else 0.3,
        )
        axes.plot(ordered["estimate"], places, "o", color=BLUE, markersize=3.5 if named else 1.5)
        axes.axvline(0, **GUIDE)
        names = [folded(name, 30, 1) for name in ordered.index]
        axes.set_yticks(places if named else [], names if named else [], size=7)
        axes.set(
            ylim=(-0.7, len(effects) - 0.3),
            ylabel=printable(str(effects.index.name)),
            xlabel="Intercept less the average (log odds)",
        )
    return figure


def _hazards_figure(model: "RegressionModel", regression: Regression) -> Figure:
    test, p = hazards_tests(regression)[0], model.proportional_hazards["p"]
    times, place, ties = np.unique(test.scaled_time, return_inverse=True, return_counts=True)
    ticks = np.linspace(times[0], times[-1], 4)
    shown = slice(None, None, 1 + len(place) // 2000)
    with panel_grid(len(names := model.terms[:_MOST_PANELS])) as (figure, panels):
        for axes, name, residuals, effect in zip(
            panels, names, test.residuals, test.effects, strict=False
        ):
            axes.plot(
                test.scaled_time[shown],
                residuals[shown],
                ".",
                color=GREY,
                markersize=2,
                alpha=0.4,
                markeredgewidth=0,
            )
            if len(times) > 5:
                smoother = loess(times, ties)
                axes.plot(
                    times,
                    smoother.blend(
                        smoother.operator @ (np.bincount(place, residuals) / ties), times
                    ),
                    color=BLUE,
                )
            axes.axhline(effect, **GUIDE)
            axes.set_xticks(
                ticks,
                [
                    cells.significant(time, 2)
                    for time in np.interp(ticks, test.scaled_time, test.time)
                ],
            )
            axes.set_title(f"{folded(name, 26, 2)}\n{cells.p_equals(p[name])}", size=8)
        figure.supxlabel("Time", size=8.5)
        figure.supylabel("Effect at that time", size=8.5)
    return figure


def _effects_figure(model: "RegressionModel", regression: Regression) -> Figure:
    variables = model._predictor.terms.variables[:_MOST_PANELS]
    typical = typical_values(regression.sample)
    label = "Predicted risk" + (f" by {cells.exact(model.horizon)}" if model.horizon else "")
    with panel_grid(len(variables), share_y=True) as (figure, panels):
        for axes, variable in zip(panels, variables, strict=True):
            _draw_effect(axes, model, regression, variable, typical)
        panels[0].set_ylim(bottom=0)
        figure.supylabel(label, size=8.5)
    return figure


def _draw_effect(
    axes: Axes,
    model: "RegressionModel",
    regression: Regression,
    variable: Variable,
    typical: dict[str, float],
) -> None:
    """Where the intercept has no error of its own, the band is that of the difference from the
    typical patient.
    """
    fits, observed = regression.fits, regression.cohort.values[variable.name]
    observed = observed[~np.isnan(observed)]
    distinct = np.unique(observed)
    few = bool(variable.levels) or len(distinct) <= 5
    low, high = np.quantile(observed, [0.005, 0.995])
    grid = distinct if few else np.linspace(low, high, 100)
    rows = patient_rows(regression, fits.included[0], typical, variable.name, grid)
    linear = rows @ np.append(fits.intercept, fits.parameters[0, 1:])
    if not regression.family.has_intercept:
        rows -= patient_rows(
            regression, fits.included[0], typical, variable.name, np.array([typical[variable.name]])
        )
    se = final_contrasts(regression, rows, [""] * len(rows), wald=True)["se"].fillna(0).to_numpy()
    risk, lower, upper = model._predictor.risks(linear + 1.96 * se * np.array([[0], [-1], [1]]))
    if few:
        axes.errorbar(
            range(len(grid)),
            risk,
            [risk - lower, upper - risk],
            fmt="o",
            color=BLUE,
            markersize=4,
            elinewidth=1,
        )
        names = [folded(variable.level_of(value), 20, 2) for value in grid]
        slanted: dict[str, Any] = (
            {"rotation": 30, "ha": "right"} if sum(map(len, names)) > 24 else {}
        )
        axes.set_xticks(range(len(grid)), names, **slanted)
        axes.set_xlim(-0.6, len(grid) - 0.4)
    else:
        axes.fill_between(grid, lower, upper, color=BLUE, alpha=0.15, lw=0)
        axes.plot(grid, risk, color=BLUE)
        ticks = np.quantile(observed, np.linspace(0.005, 0.995, 60), method="nearest")
        axes.plot(
            ticks,
            np.full(len(ticks), 0.015),
            "|",
            color=GREY,
            markersize=4,
            markeredgewidth=0.5,
            transform=axes.get_xaxis_transform(),
        )
    axes.set_xlabel(folded(variable.label or variable.name, 28, 3))
