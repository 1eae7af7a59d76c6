"""What a reader is told of performance by centre. It stays short however many there are."""

import pandas as pd

from clinmodels.document import cells
from clinmodels.document.blocks import Block, Paragraph, Table
from clinmodels.errors import listing
from clinmodels.measures.outcomes import MEASURE_LABELS
from clinmodels.numerics.arrays import Vector

_SHORT = {"c_statistic": "C", "calibration_intercept": "intercept", "calibration_slope": "slope"}
_MOST_SHOWN = 15  # centres; with more, their table is data only
_FEW_EVENTS = 20
_FEW = 5  # centres, below which the spread between them is hardly known


def performance_blocks(
    table: pd.DataFrame,
    pooled: pd.DataFrame,
    undefined: pd.DataFrame,
    too_narrow: list[str],
    rarer: Vector,
) -> list[Block]:
    """`rarer` counts each centre's events, by any horizon, or its non-events if they are fewer."""
    pooled_columns = [
        cells.number_column("Pooled", "estimate"),
        cells.interval_column(),
        cells.interval_column("95% prediction", lower="prediction_lower", upper="prediction_upper"),
        cells.number_column("Tau", "tau"),
        cells.number_column("I2", "i2", cells.percent),
        cells.number_column("Centres", "centres", cells.count),
    ]
    centre_columns = [
        cells.number_column("Patients", "n", cells.count),
        cells.number_column("Events", "events", cells.count),
        cells.estimate_column("C (95% CI)", "c_statistic"),
        cells.estimate_column("Intercept (95% CI)", "calibration_intercept"),
        cells.estimate_column("Slope (95% CI)", "calibration_slope"),
    ]
    method = (
        "Each measure is taken inside each centre and pooled by random-effects meta-analysis "
        "(REML, Hartung-Knapp; C and its tau on the logit scale). The prediction interval is "
        "where its true value is expected to lie in another centre."
    )
    if pooled["centres"].min() < _FEW:
        method += f" With under {_FEW} centres, tau and that interval are very uncertain."
    if rarer @ rarer < _FEW_EVENTS * rarer.sum():  # the mean, with centres weighted as in the pool
        method += (
            f" Centres with under {_FEW_EVENTS} events or non-events, as is typical here, make the "
            "pooled slope too low, and shift the pooled intercept towards the rarer outcome."
        )
    if too_narrow:
        method += (
            f" The intervals of the pooled {listing(_SHORT[name] for name in too_narrow)} are too "
            "narrow, as the centres agree more closely than their own SEs would suggest."
        )
    if "calibration_intercept" in too_narrow:
        method += " That is expected where each centre's intercept was fitted to these same rows."
    shown = centre_columns if len(table) <= _MOST_SHOWN else []
    return [
        Table("by_cluster", table, shown, "Centre", caption="Performance in each centre"),
        Table(
            "pooled_over_clusters", pooled, pooled_columns, labels=MEASURE_LABELS,
            caption="Performance within centres, pooled",
        ),
        Paragraph(method),
        Table("undefined_in_clusters", undefined, [], stub=None),
        Paragraph(_left_out(undefined)),
    ]  # fmt: skip


def _left_out(undefined: pd.DataFrame) -> str:
    """A sentence for each reason and set of measures."""
    lacking: dict[tuple[str, object], list[str]] = {}
    for centre, measure, reason in undefined.itertuples(index=False):
        lacking.setdefault((reason, centre), []).append(_SHORT[measure])
    groups: dict[tuple[str, str], list[object]] = {}
    for (reason, centre), measures in lacking.items():
        groups.setdefault((listing(measures), reason), []).append(centre)
    return " ".join(
        f"Left out of the pooled {measures} ({reason}): "
        f"{'centre' if len(centres) == 1 else 'centres'} {listing(centres)}."
        for (measures, reason), centres in groups.items()
    )
