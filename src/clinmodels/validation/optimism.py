"""From apparent performance and the resamples' to corrected performance."""

import numpy as np

from clinmodels.measures.outcomes import Measures
from clinmodels.numerics.arrays import ratio
from clinmodels.validation.trials import known_mean


def corrected_for_optimism(apparent: Measures, train: Measures, test: Measures) -> Measures:
    """Harrell's correction. Resamples lie along the last axis."""
    corrected = {}
    for name, value in apparent.items():
        if name == "calibration_slope":
            # A slope is a factor. Where maximum likelihood makes the training slopes 1, this is
            # the usual difference; after shrinkage they can be vast, and differences would be too.
            corrected[name] = value * known_mean(ratio(test[name], train[name]))
        else:
            corrected[name] = value - known_mean(np.subtract(train[name], test[name]))
    return corrected
