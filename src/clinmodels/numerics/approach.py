"""Maximising from a nearby fit's covariance, at the cost of a gradient a step.

In a large sample, a resample or a model with one term less has nearly the information of the fit
that it comes from. Quasi-Newton (BFGS) steps from that fit's covariance then converge quickly, and
the information, which is most of the cost of a Newton step, is needed once or not at all.
"""

from typing import Protocol, Self, TypeGuard

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Mask, Vector, ratio
from clinmodels.numerics.newton import (
    LONGEST_STEP,
    RESAMPLE_TOLERANCE,
    Objective,
    Solution,
    maximise,
)

_MOST_STEPS = 12
_LEAST_GAIN = 4  # the factor by which each step must cut the decrement, on average
_HANDOVER = 1e-3  # a decrement whose step leaves Newton's method only to confirm the answer
_LAST_STEP = 1e-5  # it leaves an error of about a millionth of a standardised coefficient


class Sloped(Objective, Protocol):
    """An objective whose value and gradient cost far less without its information."""

    def value(self, parameters: Batch) -> Vector: ...

    def gradient(self, parameters: Batch) -> Batch: ...

    def take(self, members: Indices) -> Self: ...


def is_sloped(objective: Objective) -> TypeGuard[Sloped]:
    return hasattr(objective, "gradient")


def value_of(objective: Objective, parameters: Batch) -> Vector:
    if is_sloped(objective):
        return objective.value(parameters)
    return objective.evaluate(parameters).value


def maximise_near(
    objective: Sloped,
    start: Batch,
    free: Mask,
    covariance: Batch,
    tolerance: float = RESAMPLE_TOLERANCE,
    *,
    exact: bool,
) -> Solution:
    """`covariance` is 0 for held parameters, and NaN for a member that has none to borrow.

    Newton's method takes over wherever the steps are slow, and so it is what finds separation.
    Unless the answer must be `exact`, the others are left without it: they are as precise as a
    resample needs, but their covariance is only the borrowed one.
    """
    position, arrived = _approach(objective, start, covariance, exact)
    if exact or not arrived.any():
        return maximise(objective, position, free, tolerance)
    rest, value = np.flatnonzero(~arrived), objective.value(position)
    found = Solution(position, value, covariance.copy(), free.copy(), arrived, np.zeros_like(free))
    if rest.size:
        found.put(rest, maximise(objective.take(rest), position[rest], free[rest], tolerance))
    return found


def _approach(
    objective: Sloped, start: Batch, covariance: Batch, exact: bool
) -> tuple[Batch, Mask]:
    """A step after which a member seems further off is taken back."""
    found, arrived, active = start.copy(), np.zeros(len(start), bool), np.arange(len(start))
    position, slope = start, objective.gradient(start)
    step = np.matvec(covariance, slope)
    allowed = last = np.full(len(start), np.inf)
    for count in range(_MOST_STEPS):
        decrement, length = np.vecdot(step, slope), np.abs(step).max(axis=1)
        nearer = decrement < last
        if exact:
            done = nearer & (decrement < _HANDOVER) & (length < LONGEST_STEP)
        else:
            done = nearer & (decrement < RESAMPLE_TOLERANCE) & (length < _LAST_STEP)
        found[active[nearer]] = position[nearer]
        found[active[done]] += step[done]
        arrived[active[done]] = True
        going = nearer & ~done & (decrement < allowed) & (length < LONGEST_STEP)
        last, allowed = decrement, allowed / _LEAST_GAIN if count else decrement
        if not going.all():
            if not (rest := np.flatnonzero(going)).size:
                break
            objective = objective.take(rest)
            active, position, slope, step, covariance, last, allowed = (
                part[rest] for part in (active, position, slope, step, covariance, last, allowed)
            )
        position, before = position + step, slope
        slope = objective.gradient(position)
        covariance = _updated(covariance, step, before - slope, rescale=not count)
        step = np.matvec(covariance, slope)
    return found, arrived


def _updated(covariance: Batch, step: Batch, fall: Batch, rescale: bool) -> Batch:
    """So that it maps the gradient's `fall` to the step."""
    curvature = np.vecdot(step, fall)[:, None]
    curvature[~(curvature > 0)] = np.nan  # only rounding can do that to a concave function
    mapped = np.matvec(covariance, fall)
    excess = ratio(np.vecdot(mapped, fall)[:, None], curvature)
    if rescale:  # as for a part of the sample, or a model that explains much less
        covariance, mapped, excess = covariance / excess[:, :, None], mapped / excess, np.ones(1)
    other = ((1 + excess) / 2 * step - mapped) / curvature
    return covariance + np.stack([step, other], axis=2) @ np.stack([other, step], axis=1)
