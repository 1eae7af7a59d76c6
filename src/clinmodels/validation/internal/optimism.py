"""From apparent performance and the resamples' to corrected performance."""

import numpy as np

from clinmodels.measures.assessment import Assessment
from clinmodels.measures.outcomes import Measures
from clinmodels.numerics.arrays import known_mean, ratio


def corrected_for_optimism(apparent: Measures, train: Measures, test: Measures) -> Measures:
    """Harrell's correction. Resamples lie along the last axis."""
    corrected = {}
    for name, value in apparent.items():
        gap = train[name] - test[name]
        if name == "calibration_slope":
            # A slope is a factor. Where maximum likelihood makes the training slopes 1, this is
            # the usual difference; after shrinkage they can be vast, and differences would be too.
            size = np.maximum(np.abs(train[name]), 1) + 0 * gap
            corrected[name] = value * ratio(
                known_mean(test[name] / size), known_mean(train[name] / size)
            )
        else:
            corrected[name] = value - known_mean(gap)
    return corrected


def corrected_by_632(
    apparent: Measures, out_of_bag: Measures, uninformed: dict[str, float]
) -> Measures:
    """Efron and Tibshirani's (1997). A measure with an `uninformed` value gets the .632+ rule."""
    corrected = {}
    for name, value in apparent.items():
        gap, weight = known_mean(out_of_bag[name]) - value, 0.632
        if name in uninformed:
            room = uninformed[name] - value
            overfitting = np.nan_to_num(np.clip(ratio(gap, room), 0, 1))
            gap = np.where(overfitting == 1, room, gap)
            weight = 0.632 / (1 - 0.368 * overfitting)
        corrected[name] = value + weight * gap
    return corrected


def uninformed_measures(assessment: Assessment) -> dict[str, float]:
    """What these predictions would score if they had nothing to do with the outcomes."""
    (events, others), risks = assessment.status, assessment.risks
    brier = events.mean() * np.square(1 - risks).mean() + others.mean() * np.square(risks).mean()
    nothing = dict.fromkeys(("somers_d", "calibration_slope", "r2_nagelkerke"), 0.0)
    return {"c_statistic": 0.5, "c_within": 0.5, "brier": brier, **nothing}
