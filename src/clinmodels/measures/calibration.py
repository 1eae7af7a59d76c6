"""The calibration line of a binary outcome: its intercept and slope on the log-odds scale."""

from dataclasses import dataclass

import numpy as np

from clinmodels.numerics.arrays import Batch, Mask, Vector, members_of, ratio
from clinmodels.numerics.designs import LineDesign
from clinmodels.numerics.logistic import LARGEST_EXPONENT, LogisticLikelihood, null_log_likelihood
from clinmodels.numerics.newton import QUADRATIC_TOLERANCE, maximise
from clinmodels.numerics.ranks import TIE
from clinmodels.numerics.shifts import likeliest_shifts, odds_ratios

_LARGEST_LEVEL = LARGEST_EXPONENT - 40  # beyond it, the rows whose odds were capped would count


@dataclass(frozen=True)
class CalibrationLine:
    """Each is NaN where it is undefined or infinite."""

    intercept: Vector  # with the slope fixed at 1
    joint_intercept: Vector
    slope: Vector
    r2: Vector  # Nagelkerke's, of the fitted line; 0 unless the slope is positive
    intercept_variance: Vector
    joint_intercept_variance: Vector
    slope_variance: Vector


def calibration_line(
    linear: Batch,
    outcome: Vector,
    weights: Batch,
    wanted: Mask | bool = True,
    tolerance: float = QUADRATIC_TOLERANCE,
) -> CalibrationLine:
    """Logistic regression of the outcome on the linear predictor, for the members `wanted`.

    The outcome is shared, or has a row for each member.
    """
    events = np.broadcast_to(np.vecdot(weights, outcome), len(linear))
    total = np.broadcast_to(weights.sum(axis=1), len(linear))
    members = np.flatnonzero(wanted & (events > 0) & (events < total))
    found = np.full((7, len(linear)), np.nan)
    if not members.size:
        return CalibrationLine(*found)
    events, total, weights = events[members], total[members], members_of(weights, members)

    outcome = outcome if outcome.ndim == 1 else outcome[members]
    design, centre, scale = LineDesign.standardised(members_of(linear, members), weights, TIE)
    odds = odds_ratios(design.values * scale[:, None])
    level, information = likeliest_shifts(odds, weights, events, 0, centre, tolerance**0.5 / 3)
    varies = scale > TIE
    free, start = np.stack([np.ones_like(varies), varies], axis=1), np.stack([level, scale], axis=1)
    line = maximise(LogisticLikelihood(design, outcome, weights), start, free, tolerance)

    scale = np.where(varies & line.converged & ~line.diverged, scale, np.nan)
    slope = line.parameters[:, 1] / scale
    at_zero = np.stack([np.ones_like(scale), -centre / scale], axis=1)
    null = null_log_likelihood(events, total)
    gain = np.where(varies & (line.parameters[:, 1] > 0), line.value - null, 0.0)
    found[:, members] = [
        np.where(np.abs(level) < _LARGEST_LEVEL, level - centre, np.nan),
        np.vecdot(at_zero, line.parameters),
        slope,
        nagelkerke(gain, null, total),
        ratio(1.0, information),
        np.vecdot(at_zero, np.matvec(line.covariance, at_zero)),
        line.covariance[:, 1, 1] / scale**2,
    ]
    return CalibrationLine(*found)


def diagonal_line(
    maximum: Vector, outcome: Vector, weights: Batch, wanted: Mask, varies: Mask
) -> CalibrationLine:
    """Of predictions that have the `maximum` likelihood on these rows. It has no variances."""
    total = weights.sum(axis=1)
    null = null_log_likelihood(np.where(wanted, weights @ outcome, np.nan), total)
    zero, unknown = np.where(wanted, 0.0, np.nan), np.full((3, len(wanted)), np.nan)
    joint = np.where(varies, zero, np.nan)
    r2 = nagelkerke((maximum - null) * varies, null, total)
    return CalibrationLine(zero, joint, joint + 1, r2, *unknown)


def nagelkerke(gain: Vector, null: Vector, rows: Vector) -> Vector:
    """R² from the rise of the log-likelihood above the null model's."""
    return np.expm1(-2 * np.maximum(gain, 0) / rows) / np.expm1(2 * null / rows)
