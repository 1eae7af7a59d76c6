"""The figures of one model's predictions against one outcome."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from clinmodels.data.follow_up import FollowUp
from clinmodels.data.limits import MOST_GROUPS
from clinmodels.document import cells
from clinmodels.document.blocks import Plot
from clinmodels.document.figures import new_figure
from clinmodels.errors import check_count, printable
from clinmodels.measures import panels
from clinmodels.measures.assessment import Assessment
from clinmodels.measures.centres import CentrePerformance
from clinmodels.measures.decisions import net_benefit, useful_thresholds
from clinmodels.measures.survival import SurvivalOutcome
from clinmodels.measures.survival_assessment import SurvivalAssessment
from clinmodels.measures.survival_panels import draw_follow_up
from clinmodels.risk.cohort import Cohort
from clinmodels.risk.responses import event_of

_VEIL: dict[str, Any] = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8}


def one_panel(draw: Callable[[Axes], object], width: float = 4.0, height: float = 3.9) -> Figure:
    with new_figure(width, height) as figure:
        draw(figure.subplots())
    return figure


def calibration_figure(assessment: Assessment, groups: int) -> Figure:
    return one_panel(lambda axes: panels.draw_calibration(axes, assessment, groups), height=4.3)


def summary_figure(
    cohort: Cohort,
    assessment: Assessment,
    note: str,
    draw_calibration: Callable[[Axes], object],
    test: pd.Series | None,
) -> Figure:
    with new_figure(9.0, 3.2) as figure:
        roc, spread, calibration = figure.subplots(1, 3)
        panels.draw_roc(roc, {"": assessment.roc})
        if isinstance(assessment, SurvivalAssessment):  # whose C is not the area under this curve
            horizon = cells.exact(assessment.horizon)
            note = f"Area at {horizon}: {assessment.roc_area:.3f}\nOver all follow-up:\n{note}"
        panels.annotate(roc, note, top=False)
        panels.draw_histograms(spread, assessment, outcome_names(cohort))
        draw_calibration(calibration)
        calibration.set_box_aspect(1)  # as tall as the others, even with risks along its foot
        if test is not None and test["df"] > 0:
            panels.annotate(calibration, f"Hosmer-Lemeshow {cells.p_equals(test['p'])}")
        titles = ("A  Discrimination", "B  Risk by outcome", "C  Calibration")
        for axes, title in zip((roc, spread, calibration), titles, strict=True):
            axes.set_title(title)
            _veil(axes)
    return figure


def _veil(axes: Axes) -> None:
    """Fades the guides behind notes and the legend. Curves, points and bands still lie on top."""
    for band in axes.collections:
        band.set_zorder(max(band.get_zorder(), 1.7))
    for text in axes.texts:
        text.set(bbox={**_VEIL, "pad": 1}, zorder=1.5)
    if legend := axes.get_legend():
        legend.set(frame_on=True, zorder=1.5)
        legend.get_frame().set(**_VEIL)


def common_plots(
    cohort: Cohort, assessment: Assessment, by_centre: CentrePerformance | None
) -> Mapping[str, Plot]:
    def decisions() -> Figure:
        benefit = net_benefit(assessment, useful_thresholds(assessment))
        return one_panel(lambda axes: panels.draw_decisions(axes, {"Model": benefit}), 4.6, 3.5)

    def violins() -> Figure:
        return one_panel(lambda axes: panels.draw_violins(axes, assessment, outcome_names(cohort)))

    def roc() -> Figure:
        return one_panel(lambda axes: panels.draw_roc(axes, {"": assessment.roc}))

    plots = {
        "roc": Plot("The ROC curve.", roc, in_report=False),
        "risks": Plot(
            "Predicted risks by outcome, with their medians and quartiles.",
            violins,
            in_report=False,
        ),
        "decision": Plot(
            "The decision curve: the net benefit of acting on risks at or above each threshold.",
            decisions,
        ),
    }
    if isinstance(assessment, SurvivalAssessment):
        plots["survival"] = Plot(
            "Kaplan-Meier curves by group of predicted risk.",
            lambda groups=4: _survival_figure(cohort, assessment, groups),
        )
    if by_centre is not None:
        plots["centres"] = by_centre.plot()
    return plots


def _survival_figure(cohort: Cohort, assessment: SurvivalAssessment, groups: int) -> Figure:
    check_count("groups", groups, most=MOST_GROUPS)
    assert isinstance(cohort.response, FollowUp)
    given = (assessment.follow_up(groups), assessment.horizon, printable(cohort.response.label))
    figure = one_panel(lambda axes: draw_follow_up(axes, *given), 5.4, 3.9 + 0.16 * groups)
    _veil(figure.axes[0])
    return figure


def outcome_names(cohort: Cohort) -> tuple[str, str]:
    event = event_of(cohort.response)
    if isinstance(cohort.outcome, SurvivalOutcome):
        horizon = cells.exact(cohort.outcome.horizon)
        return f"No event by {horizon}", f"Event by {horizon}"
    return printable(event.stated(False)), printable(event.stated())
