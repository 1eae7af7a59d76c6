"""The figures of a validation."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from clinmodels.document.blocks import Plot
from clinmodels.document.figures import BLUE, GREY, RED, new_figure
from clinmodels.measures import panels
from clinmodels.measures.assessment import Assessment
from clinmodels.resampling.schemes import Split
from clinmodels.validation.figures import common_plots, summary_figure
from clinmodels.validation.internal.instability import Instability

if TYPE_CHECKING:
    from clinmodels.validation.internal.result import Validation


def validation_plots(check: "Validation") -> Mapping[str, Plot]:
    cohort, assessment = check._development.cohort, check._assessment

    def summary() -> Figure:
        note = "Apparent C {:.3f} ({:.2f} to {:.2f})".format(*check._c_interval)
        split = isinstance(check.scheme, Split)
        name = "C in the test part" if split else "Corrected C"
        note += f"\n{name} {check.measures.loc['c_statistic', 'corrected']:.3f}"
        groups = assessment.groups(check._plan.groups)
        return summary_figure(
            cohort,
            assessment,
            note,
            lambda axes: panels.draw_groups(axes, groups),
            check.hosmer_lemeshow,
        )

    caption = (
        "Discrimination and calibration on the development data: the ROC curve (A), predicted "
        "risks by outcome (B), and observed against predicted risk by group (C)."
    )
    plots = {"summary": Plot(caption, summary)}
    for name, plot in common_plots(cohort, assessment, check._by_centre).items():
        apparent = "" if name == "centres" else " Apparent, not corrected for optimism."
        plots[name] = replace(plot, caption=plot.caption + apparent)
    return plots


def corrected_curve_figure(curve: pd.DataFrame, assessment: Assessment) -> Figure:
    limit = panels.risk_limit(curve["risk"], curve["upper"].fillna(0))
    with new_figure(4.0, 4.3) as figure:
        axes = figure.subplots()
        axes.fill_between(
            curve["risk"], curve["lower"], curve["upper"], color=BLUE, alpha=0.15, lw=0
        )
        axes.plot(curve["risk"], curve["apparent"], color=GREY, linewidth=1.1, label="Apparent")
        axes.plot(curve["risk"], curve["corrected"], color=BLUE, label="Corrected, with band")
        panels.square(axes, limit, "Predicted risk", "Observed risk")
        panels.draw_spikes(axes, assessment, limit)
        axes.legend(loc="upper left")
    return figure


def instability_figure(found: Instability) -> Figure:
    shown = found.table.iloc[found.shown]
    limit = panels.risk_limit(shown["risk"], shown["upper"])
    with new_figure(6.8, 3.4) as figure:
        spread, errors = figure.subplots(1, 2)
        risks = np.broadcast_to(shown["risk"], found.risks.shape).ravel()
        spread.plot(
            risks,
            found.risks.ravel(),
            ".",
            color=GREY,
            markersize=1,
            alpha=0.15,
            markeredgewidth=0,
            rasterized=True,
        )
        ends = (
            shown[["lower", "upper"]]
            .rolling(max(len(shown) // 10, 1), center=True, min_periods=1)
            .mean()
        )
        middle = shown["risk"].rolling(max(len(shown) // 10, 1), center=True, min_periods=1).mean()
        spread.plot(middle, ends, color=RED, linewidth=1, label=["95% of the models", "_"])
        panels.square(spread, limit, "Risk from the final model", "Risk from a resample's model")
        spread.legend(loc="upper left")
        errors.plot(
            shown["risk"],
            shown["mape"],
            "o",
            color=BLUE,
            markersize=2.5,
            alpha=0.6,
            markeredgewidth=0,
        )
        errors.set(
            xlim=(0, limit),
            ylim=(0, None),
            xlabel="Risk from the final model",
            ylabel="Mean absolute difference",
        )
        errors.set_box_aspect(1)
        spread.set_title("A  Instability")
        errors.set_title("B  By patient")
    return figure
