"""Risks averaged over the centres' effects, returned as log odds, which keep both tails exact."""

import numpy as np

from clinmodels.numerics.arrays import Batch, Vector
from clinmodels.numerics.logistic import LARGEST_EXPONENT
from clinmodels.numerics.shifts import odds_ratios

_SPACING = 1 / 16  # of the table, between whose entries a cubic errs by under 1e-7
_STRAIGHT = 40.0  # this far beyond the last effect, the log odds rise with a slope of 1


def normal_marginal(linear: Batch, sd: Vector) -> Batch:
    """(batch, n): the log odds of the risk integrated over a normal effect with that SD."""
    found = linear.astype(float)
    for member in np.flatnonzero(sd > 0):
        # The trapezoid rule, unlike Gauss-Hermite's, is exact to rounding at any SD.
        step, reach = 0.6 / np.clip(sd[member], 1, 100), 8 + min(sd[member], 5)
        z = step * np.arange(-(reach // step), reach // step + 1)
        found[member] = _mixture(linear[member], sd[member] * z, np.exp(-(z**2) / 2))
    return found


def centre_marginal(linear: Batch, intercepts: Batch, copies: Batch | None = None) -> Batch:
    """(batch, n): the log odds of the risk averaged over the intercepts that are not NaN.

    Each centre counts once whatever its size, or once for each of its `copies`.
    """
    weights = np.isfinite(intercepts) * (1.0 if copies is None else copies)
    found = np.full(linear.shape, np.nan)
    for member in np.flatnonzero(weights.any(axis=1)):
        held = weights[member] > 0
        found[member] = _mixture(linear[member], intercepts[member, held], weights[member, held])
    return found


def _mixture(linear: Vector, shifts: Vector, weights: Vector) -> Vector:
    """Tabulated once and interpolated, so that the cost is rows plus effects, not their product."""
    limit = min(np.abs(shifts).max() + _STRAIGHT, LARGEST_EXPONENT)
    inner = np.clip(linear, -limit, limit)
    inner[np.isnan(inner)] = 0
    place = inner / _SPACING
    below = np.floor(place)
    first = below.min(initial=0)
    odds = np.exp(_SPACING * np.arange(first, below.max(initial=0) + 2))[:, None] * odds_ratios(
        shifts
    )
    others = 1 / (1 + odds)
    risks = odds * others
    risk, other = risks @ weights, others @ weights
    values = np.log(risk) - np.log(other)
    slopes = _SPACING * ((risks * others) @ weights) * (1 / risk + 1 / other)

    rise, left, right = np.diff(values), slopes[:-1], slopes[1:]
    entry, share = (below - first).astype(np.intp), place - below
    found = (left + right - 2 * rise).take(entry)
    for coefficient in (3 * rise - 2 * left - right, left, values):
        found *= share
        found += coefficient.take(entry)
    return found + (linear - inner)
