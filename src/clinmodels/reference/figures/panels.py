"""Which charts a figure shows, and their places in it."""

from typing import TYPE_CHECKING, Any

from matplotlib.figure import Figure

from clinmodels.errors import OptionError
from clinmodels.reference.charts import Chart, Measure

if TYPE_CHECKING:
    from clinmodels.reference.result import Reference

POINTS = 300
_MOST_CHARTS = 24


def chosen_charts(
    reference: "Reference", measure: str | None, group: object
) -> list[tuple[Measure, Chart]]:
    chosen = reference._atlas.chosen(measure, group)
    if len(chosen) > _MOST_CHARTS and len(reference.measures) > 1 and measure is None:
        raise OptionError(
            f"{len(chosen)} charts are too many for one figure. Choose one measure, or write a "
            "report, which has them all."
        )
    return chosen


def figure_rows(figure: Figure, count: int) -> Any:
    return figure.subfigures(count, 1, squeeze=False)[:, 0]


def with_group(reference: "Reference", chart: Chart, text: str) -> str:
    by = reference._atlas.by
    return f"{text}, {by.name} = {chart.group}" if by else text
