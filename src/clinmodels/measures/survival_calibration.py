"""Calibration of risks at a horizon, on the complementary log-log scale."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from clinmodels.measures.calibration import nagelkerke
from clinmodels.numerics.arrays import Batch, Mask, Matrix, Vector, members_of, ratio
from clinmodels.numerics.cox import CoxLikelihood
from clinmodels.numerics.designs import LineDesign, SharedDesign
from clinmodels.numerics.efron import Denominators, TiedEvents
from clinmodels.numerics.logistic import LARGEST_EXPONENT
from clinmodels.numerics.newton import REPORTING_TOLERANCE, RESAMPLE_TOLERANCE, maximise
from clinmodels.numerics.ranks import TIE
from clinmodels.numerics.risk_sets import RiskSets

_MOST_STEPS = 100
_UNINFORMED = 1e9  # a variance of a standardised slope that only rounding has kept finite


def cloglog(risks: Batch) -> Batch:
    with np.errstate(divide="ignore"):
        return np.log(-np.log1p(-risks))


def inverse_cloglog(linear: Batch) -> Batch:
    return -np.expm1(-np.exp(np.minimum(linear, LARGEST_EXPONENT)))


@dataclass(frozen=True)
class CoxSlope:
    """Each is NaN where it is undefined or infinite."""

    slope: Vector
    variance: Vector
    r2: Vector  # Nagelkerke's, of the fitted line; 0 unless the slope is positive


def cox_slope(
    linear: Batch,
    risk_sets: RiskSets,
    counts: Batch,
    wanted: Mask | bool = True,
    tolerance: float = RESAMPLE_TOLERANCE,
) -> CoxSlope:
    """Cox regression on the linear predictor, for the members `wanted`."""
    at_risk, events = risk_sets.at_risk(counts), risk_sets.failing(counts)
    comparable = np.broadcast_to(np.vecdot(events, at_risk - events) > 0, len(linear))
    members = np.flatnonzero(wanted & comparable)
    found = np.full((3, len(linear)), np.nan)
    if not members.size:
        return CoxSlope(*found)
    null = members_of(null_log_likelihood(at_risk, events), members)
    counts = members_of(counts, members)

    design, _, scale = LineDesign.standardised(linear[members], counts, TIE)
    varies = scale > TIE
    start = np.stack([np.zeros_like(scale), scale * varies], axis=1)
    line = maximise(CoxLikelihood(design, risk_sets, counts), start, start > 0, tolerance)
    slope, variance = line.parameters[:, 1], line.covariance[:, 1, 1]
    sound = varies & line.converged & ~line.diverged & (np.abs(variance) < _UNINFORMED)
    scale = np.where(sound, scale, np.nan)
    gain = np.where(varies & (slope > 0), line.value - null, 0.0)
    found[:, members] = slope / scale, variance / scale**2, nagelkerke(gain, null, counts.sum(1))
    return CoxSlope(*found)


def unit_slope(
    maximum: Vector, risk_sets: RiskSets, counts: Batch, wanted: Mask, varies: Mask
) -> CoxSlope:
    """Of predictions that have the `maximum` likelihood on these rows. It has no variance."""
    null = null_log_likelihood(risk_sets.at_risk(counts), risk_sets.failing(counts))
    null = np.where(wanted, null, np.nan)
    r2 = nagelkerke((maximum - null) * varies, null, counts.sum(axis=1))
    return CoxSlope(np.where(wanted & varies, 1.0, np.nan), np.full_like(r2, np.nan), r2)


def null_log_likelihood(at_risk: Batch, events: Batch) -> Vector:
    """Efron's, of equal hazards: the events leave one at a time from n, n - 1, ... rows."""
    at_risk, left = at_risk.astype(np.intp), (at_risk - events).astype(np.intp)
    log_factorials = special.gammaln(np.arange(at_risk.max(initial=0) + 1) + 1)
    return (log_factorials[left] - log_factorials[at_risk]).sum(axis=1)


def level_shift(linear: Batch, counts: Batch, observed: Vector) -> tuple[Vector, Vector]:
    """What to add to the linear predictor for the mean risk to be the `observed` one, and the
    mean risk's derivative there. Both are NaN unless the observed risk is between 0 and 1.
    """
    shares = ratio(counts, counts.sum(axis=1, keepdims=True))
    known = np.broadcast_to((observed > 0) & (observed < 1 - 1e-12), len(linear))
    target = cloglog(np.where(known, observed, 0.5))
    low, high = target - linear.max(axis=1), target - linear.min(axis=1)
    shift = np.clip(0, low, high)
    for _ in range(_MOST_STEPS):
        hazards = np.exp(np.minimum(linear + shift[:, None], LARGEST_EXPONENT))
        survival = np.exp(-hazards)
        alive, rise = np.vecdot(survival, shares), np.vecdot(survival * hazards, shares)
        # Newton's method on the log-log scale, where the mean is nearly straight in the shift.
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            hazard = -np.log(alive)
            gap = np.log(np.maximum(hazard, 0)) - target
            trial = shift - gap * alive * hazard / rise
        low, high = np.where(gap < 0, shift, low), np.where(gap > 0, shift, high)
        inside = (trial >= low - 1e-9) & (trial <= high + 1e-9)
        settled = inside & (np.abs(trial - shift) < 1e-5)  # the error left is about its square
        shift = np.where(inside, trial, (low + high) / 2)
        if (settled | ~known).all():
            break
    return np.where(known & settled, shift, np.nan), np.where(known & settled, rise, np.nan)


def recalibration(
    columns: Matrix, risk_sets: RiskSets, horizon: float
) -> tuple[Vector, Matrix] | None:
    """The complementary log-log of the risk at the horizon, as a constant and a coefficient for
    each column, with their covariance. None where a Cox model of the columns has no finite fit.
    """
    centre, scale = columns.mean(axis=1), columns.std(axis=1)
    if (scale <= TIE).any() or not risk_sets.passed(np.array([horizon])).item():
        return None
    ones = np.ones((1, columns.shape[1]))
    design = SharedDesign(np.concatenate([ones, (columns - centre[:, None]) / scale[:, None]]))
    free = np.arange(design.width)[None] > 0
    likelihood = CoxLikelihood(design, risk_sets, ones)
    fit = maximise(likelihood, np.zeros(free.shape), free, REPORTING_TOLERANCE)
    if not fit.converged[0] or fit.diverged[0] or np.abs(fit.covariance).max() > _UNINFORMED:
        return None
    sums = Denominators(TiedEvents(risk_sets, ones, 1), design.combine(fit.parameters))
    if sums.levels is not None:
        return None  # hazard ratios beyond 1e65 are as good as infinite

    # The baseline's error is its own, and what it inherits from the coefficients (Tsiatis, 1981).
    steps = sums.inverse * (risk_sets.times[sums.tied.cells] <= horizon)
    squares = np.square(steps) / steps.sum()
    inherited = np.eye(design.width)
    inherited[0, 1:] = -design.totals(sums.exposure(squares))[0, 1:]
    parameters, covariance = fit.parameters[0], fit.covariance[0]
    parameters[0], covariance[0, 0] = np.log(steps.sum()), squares.sum() / steps.sum()
    unscaled = np.diag(np.append(1, 1 / scale))
    unscaled[0, 1:] = -centre / scale
    spread = unscaled @ inherited
    return unscaled @ parameters, spread @ covariance @ spread.T
