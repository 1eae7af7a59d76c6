"""The figures of a validation."""

from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from clinmodels.document import cells
from clinmodels.document.figures import new_figure
from clinmodels.measures import panels

if TYPE_CHECKING:
    from clinmodels.validation.result import Validation


def summary_figure(check: "Validation") -> Figure:
    assessment, response = check._assessment, check._development.sample.response
    c, test = check.measures.loc["c_statistic"], check.hosmer_lemeshow
    with new_figure(9.0, 3.2) as figure:
        roc, spread, calibration = figure.subplots(1, 3)
        panels.draw_roc(roc, {"": assessment.roc})
        apparent = "{:.3f} ({:.2f} to {:.2f})".format(*assessment.c_interval)
        panels.annotate(roc, f"Apparent C {apparent}\nCorrected C {c['corrected']:.3f}", top=False)
        panels.draw_histograms(spread, assessment, (response.stated(False), response.stated()))
        panels.draw_groups(calibration, assessment.groups(check._groups))
        if test is not None and test["df"] > 0:
            panels.annotate(calibration, f"Hosmer-Lemeshow {cells.p_equals(test['p'])}")
        for axes, title in zip(
            figure.axes, ("A  Discrimination", "B  Risk by outcome", "C  Calibration"), strict=True
        ):
            axes.set_title(title)
    return figure
