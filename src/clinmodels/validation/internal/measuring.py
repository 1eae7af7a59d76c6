"""Measuring a batch of fits, over their imputed sets."""

from collections.abc import Sequence

import numpy as np

from clinmodels.measures.binary import BinaryOutcome
from clinmodels.measures.centres import within_centre_c
from clinmodels.measures.outcomes import Measures, Predictions, Weighting
from clinmodels.numerics.arrays import Batch, Mask
from clinmodels.numerics.logistic import expit, logit
from clinmodels.numerics.segments import Centres
from clinmodels.risk.cohort import Cohort


def measure(
    cohort: Cohort,
    predictions: Predictions,
    weightings: Sequence[Weighting],
    finite: Mask,
    copies: Batch | None = None,
) -> list[Measures]:
    """Each member's measures under each weighting. `copies` belongs to the first weighting."""
    sets = len(predictions.linear) // len(finite)

    def each(batch: Batch) -> Batch:
        return batch if sets == 1 or len(batch) == 1 else batch.repeat(sets, axis=0)

    spread = [Weighting(each(counts), groups) for counts, groups in weightings]
    found = cohort.outcome.measure(predictions, spread, finite.repeat(sets))
    if cohort.clusters is not None and isinstance(cohort.outcome, BinaryOutcome):
        centres = Centres(cohort.clusters.of, len(cohort.clusters))
        for measures, (counts, _) in zip(found, spread, strict=True):
            drawn = each(copies) if copies is not None and measures is found[0] else None
            measures["c_within"] = within_centre_c(
                predictions.linear, cohort.outcome.events, centres, counts, drawn
            )
    return found if sets == 1 else [_pooled(measures, sets) for measures in found]


def _pooled(measures: Measures, sets: int) -> Measures:
    """Means, but C on the logit scale, and the median of p-values."""
    pooled = {}
    for name, values in measures.items():
        values = values.reshape(-1, sets)
        if name in ("c_statistic", "c_within"):
            inside = np.logical_and.reduce((values > 0) & (values < 1), axis=1)
            log_odds = logit(np.where(inside[:, None], values, 0.5)).mean(axis=1)
            pooled[name] = np.where(inside, expit(log_odds), values.mean(axis=1))
        else:
            pooled[name] = (np.median if name.endswith("_p") else np.mean)(values, axis=1)
    return {**pooled, "somers_d": 2 * pooled["c_statistic"] - 1}
