"""From apparent performance and the resamples' to corrected performance."""

import numpy as np

from clinmodels.measures.assessment import Assessment
from clinmodels.measures.outcomes import Measures
from clinmodels.numerics.arrays import Batch, known_mean, ratio


def corrected_for_optimism(apparent: Measures, train: Measures, test: Measures) -> Measures:
    """Harrell's correction. Resamples lie along the last axis."""
    corrected = {}
    for name, value in apparent.items():
        gap = train[name] - test[name]
        if name == "calibration_slope":
            # A slope is a factor. Where maximum likelihood makes the training slopes 1, this is
            # the usual difference.
            size = _slope_sizes(train[name], test[name])
            corrected[name] = value * ratio(
                known_mean(test[name] / size), known_mean(train[name] / size)
            )
        else:
            corrected[name] = value - known_mean(gap)
    return corrected


def corrected_by_632(
    apparent: Measures, train: Measures, out_of_bag: Measures, uninformed: dict[str, float]
) -> Measures:
    """Efron and Tibshirani's (1997). A measure with an `uninformed` value gets the .632+ rule."""
    corrected = {}
    for name, value in apparent.items():
        tested = known_mean(out_of_bag[name])
        if name == "calibration_slope":
            size = _slope_sizes(train[name], out_of_bag[name])
            tested = ratio(known_mean(out_of_bag[name] / size), known_mean(1 / size))
        gap, weight = tested - value, 0.632
        if name in uninformed:
            room = uninformed[name] - value
            overfitting = np.nan_to_num(np.clip(ratio(gap, room), 0, 1))
            gap = np.where(overfitting == 1, room, gap)
            weight = 0.632 / (1 - 0.368 * overfitting)
        corrected[name] = value + weight * gap
    return corrected


def _slope_sizes(train: Batch, test: Batch) -> Batch:
    """A model shrunk to nearly nothing has vast slopes, which would swamp a plain mean."""
    return np.maximum(np.abs(train), 1) + 0 * test


def uninformed_measures(assessment: Assessment) -> dict[str, float]:
    """What these predictions would score if they had nothing to do with the outcomes."""
    (events, others), risks = assessment.status, assessment.risks
    brier = events.mean() * np.square(1 - risks).mean() + others.mean() * np.square(risks).mean()
    nothing = dict.fromkeys(("somers_d", "calibration_slope", "r2_nagelkerke"), 0.0)
    return {"c_statistic": 0.5, "c_within": 0.5, "brier": brier, **nothing}
