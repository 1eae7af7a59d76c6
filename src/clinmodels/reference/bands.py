"""Pointwise confidence bands, from the posterior covariance of the splines (Wahba 1983)."""

from collections.abc import Callable

import numpy as np

from clinmodels.numerics.arrays import Matrix, Vector
from clinmodels.numerics.distributions import Z_95
from clinmodels.reference.distribution import Distribution
from clinmodels.reference.smoothing import Smooth

_NUDGE = 1e-4  # in standard errors


def band(
    fitted: Smooth, points: Matrix, quantity: Callable[[Distribution], Vector], positive: bool
) -> tuple[Vector, Vector]:
    """95% limits by the delta method, on the log scale for a positive quantity."""
    curves = fitted.curves
    design = curves.design(points)
    linear = np.where(curves.covers(points), curves.linear(points), np.nan)[:, :, None]
    nudges = _NUDGE * np.stack([design @ root for root in fitted.fit.covariance_root])
    centre, nudged = (quantity(curves.distribution(at)) for at in (linear, linear + nudges))
    if positive:
        centre, nudged = np.log(centre), np.log(nudged)
    margin = Z_95 * np.linalg.norm(nudged - centre, axis=1) / _NUDGE
    lower, upper = centre[:, 0] - margin, centre[:, 0] + margin
    with np.errstate(over="ignore"):
        return (np.exp(lower), np.exp(upper)) if positive else (lower, upper)


def centile_band(fitted: Smooth, points: Matrix, z: float) -> tuple[Vector, Vector]:
    return band(fitted, points, lambda found: found.value(z), fitted.curves.model == "lms")
