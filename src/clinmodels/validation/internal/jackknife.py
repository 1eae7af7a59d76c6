"""The error of a pooled measure where the centres are a sample too."""

import numpy as np

from clinmodels.measures.outcomes import Measures, Predictions, Weighting
from clinmodels.numerics.arrays import Vector
from clinmodels.numerics.distributions import t_95
from clinmodels.risk.cohort import Cohort
from clinmodels.validation.internal.measuring import joined_measures, measure

_LEAST_CENTRES = 5  # with fewer, their spread is hardly known
_MOST_GROUPS = 20


def without_each_centre(cohort: Cohort, predictions: Predictions) -> Measures | None:
    """The measures with each centre left out in turn. Many centres are dealt into groups."""
    if (centres := cohort.centres) is None or centres.count < _LEAST_CENTRES:
        return None
    group_of = centres.spread(centres.sizes.argsort(kind="stable").argsort() % _MOST_GROUPS)
    sides = [Weighting((group_of != group)[None] * 1.0) for group in range(group_of.max() + 1)]
    return joined_measures(measure(cohort, predictions, sides, np.ones(1, bool)))


def jackknife_error(values: Vector) -> tuple[float, int]:
    """The standard error, and its degrees of freedom."""
    return float(np.sqrt((len(values) - 1) * values.var())), len(values) - 1


def widened(estimate: float, limits: Vector, values: Vector) -> Vector:
    """The limits for these centres, moved out to the jackknife's wherever those lie further."""
    se, df = jackknife_error(values)
    margin = t_95(df) * se
    return np.array([np.fmin(limits[0], estimate - margin), np.fmax(limits[1], estimate + margin)])
