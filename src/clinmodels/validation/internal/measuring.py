"""Measuring a batch of fits, over their imputed sets."""

from collections.abc import Sequence

import numpy as np

from clinmodels.measures.by_centre import within_centre_c
from clinmodels.measures.outcomes import Measures, Predictions, Weighting
from clinmodels.numerics.arrays import Batch, Mask
from clinmodels.numerics.logistic import expit, logit
from clinmodels.resampling.runner import split_batches
from clinmodels.risk.cohort import Cohort

_CACHED_CELLS = 260_000  # measuring makes many passes, so it takes a few members at a time


def measure(
    cohort: Cohort,
    predictions: Predictions,
    weightings: Sequence[Weighting],
    finite: Mask,
    copies: Batch | None = None,
) -> list[Measures]:
    """Each member's measures under each weighting. `copies` belongs to the first weighting."""
    sets, parts = len(predictions.linear) // len(finite), []
    centres = cohort.centres if cohort.is_binary else None
    for part in split_batches(len(predictions.linear), _CACHED_CELLS // len(cohort), even=False):
        places, members = slice(part.start, part.stop), np.array(part) // sets
        own = Predictions(
            predictions.linear[places],
            None if predictions.risks is None else predictions.risks[places],
        )
        sides = [weighting.take(members) for weighting in weightings]
        parts.append(cohort.outcome.measure(own, sides, finite[members]))
        if centres is None:
            continue
        for measures, side in zip(parts[-1], sides, strict=True):
            drawn = copies[members] if copies is not None and side is sides[0] else None
            measures["c_within"] = within_centre_c(
                own.linear, cohort.outcome.events, centres, side.counts, drawn
            )
    found = [joined_measures(side) for side in zip(*parts, strict=True)]
    return found if sets == 1 else [_pooled(measures, sets) for measures in found]


def joined_measures(parts: Sequence[Measures]) -> Measures:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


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
