"""A cohort's predictions, judged within each centre."""

import numpy as np

from clinmodels.measures.centres import CentrePerformance
from clinmodels.measures.outcomes import Predictions
from clinmodels.numerics.arrays import Mask
from clinmodels.risk.cohort import Cohort


def centre_performance(
    cohort: Cohort, predictions: Predictions, among: Mask | bool = True
) -> CentrePerformance | None:
    if (
        cohort.clusters is None
        or not (rows := np.flatnonzero(among & (cohort.clusters.of >= 0))).size
    ):
        return None
    clusters = cohort.clusters.take(rows)
    return CentrePerformance(
        cohort.outcome.take(rows), predictions.take(rows), clusters.of, clusters.names
    )
