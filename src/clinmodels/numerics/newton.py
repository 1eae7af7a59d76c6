"""The one Newton solver: it maximises a batch of objectives, with step control for each."""

from dataclasses import dataclass, fields, replace
from typing import NamedTuple, Protocol, Self

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Mask, Vector, diagonals

# Tolerances bound the Newton decrement: the squared length of the last step, in standard errors.
# That step is still taken, so the error left in the estimates is about the tolerance itself.
RESAMPLE_TOLERANCE = 1e-7
REPORTING_TOLERANCE = 1e-14

_MOST_ITERATIONS = 200
_NEGLIGIBLE_STEP = 1e-4  # parameters belong to standardised columns
_LONGEST_STEP = 5.0
_RIDGE = 1e-14  # relative; keeps a singular information matrix solvable
_SINGULAR = 1e12  # condition number at which the information has vanished in some direction


class Evaluation(NamedTuple):
    value: Vector  # (batch,)
    gradient: Batch  # (batch, p)
    information: Batch  # (batch, p, p), positive semi-definite


class Objective(Protocol):
    """A batch of functions to maximise."""

    def evaluate(self, parameters: Batch) -> Evaluation: ...

    def take(self, members: Indices) -> "Objective":
        """The same objective for some members of the batch."""


@dataclass(frozen=True)
class Solution:
    parameters: Batch
    value: Vector
    covariance: Batch  # 0 for the parameters that were held
    free: Mask  # (batch, p)
    converged: Mask  # the value has reached its supremum
    infinite: Mask  # (batch, p): parameters that the supremum drives to infinity

    @property
    def diverged(self) -> Mask:
        return np.logical_or.reduce(self.infinite, axis=1)

    def take(self, members: Indices | Mask) -> Self:
        return replace(self, **{f.name: getattr(self, f.name)[members] for f in fields(self)})

    def put(self, members: Indices, other: Self) -> None:
        for field in fields(self):
            getattr(self, field.name)[members] = getattr(other, field.name)


def maximise(
    objective: Objective,
    start: Batch,
    free: Mask | None = None,
    tolerance: float = RESAMPLE_TOLERANCE,
    *,
    finite: bool = False,
) -> Solution:
    """Maximise each member over its `free` parameters; the others keep their starting values.

    Near a finite maximum, Newton's steps collapse. Where the maximum lies at infinity, the value
    stops rising while the steps keep their length, and that is how separation is told. An
    objective that is known to be `finite` is spared that test, which slow convergence could fail.
    """
    size, width = start.shape
    free = np.ones((size, width), bool) if free is None else free
    parameters, value = start.copy(), np.full(size, np.nan)
    information = np.tile(np.eye(width), (size, 1, 1))
    converged, infinite = np.zeros(size, bool), np.zeros((size, width), bool)

    active = np.arange(size)
    position, step = start, np.zeros((size, width))
    best, last_length = np.full(size, -np.inf), np.full(size, np.inf)
    for _ in range(_MOST_ITERATIONS):
        trial = position + step
        found = _restrict(objective.evaluate(trial), free[active])
        direction = _solve(found.information, found.gradient)
        decrement = np.abs(np.vecdot(direction, found.gradient))
        length = np.abs(direction).max(axis=1)

        # The slack allows for rounding in the value. A NaN counts as a failed step.
        accepted = (found.value >= best - 1e-11 * (1 + np.abs(best))) & np.isfinite(decrement)
        settled = accepted & (decrement < tolerance) & (length < _NEGLIGIBLE_STEP)
        running_away = (
            (accepted & (not finite))
            & (decrement < RESAMPLE_TOLERANCE)
            & (length > np.maximum(_NEGLIGIBLE_STEP, 0.8 * last_length))
        )
        position = np.where(accepted[:, None], trial, position)
        step = np.where(accepted[:, None], _limit(direction, length, trial), step / 2)
        best = np.where(accepted, found.value, best)
        last_length = np.where(accepted, length, np.inf)

        done = settled | running_away
        if not done.any():
            continue
        finished = active[done]
        parameters[finished] = (position + step)[done]
        value[finished] = (best + decrement / 2)[done]
        information[finished] = found.information[done]
        converged[finished] = True
        infinite[finished] = (running_away[:, None] & _leading(direction))[done]
        rest = np.flatnonzero(~done)
        if not rest.size:
            break
        objective = objective.take(rest)
        active, position, step = active[rest], position[rest], step[rest]
        best, last_length = best[rest], last_length[rest]

    covariance = np.linalg.inv(information) * (free[:, :, None] & free[:, None, :])
    infinite |= _unbounded(information, covariance)
    return Solution(parameters, value, covariance, free.copy(), converged, infinite)


def _restrict(found: Evaluation, free: Mask) -> Evaluation:
    """Cut the held parameters loose, so that a Newton step leaves them where they are."""
    value, gradient, information = found
    if not free.all():
        gradient = gradient * free
        information = information * (free[:, :, None] & free[:, None, :])
    diagonal = diagonals(information)
    scale = np.maximum(diagonal.max(axis=1, keepdims=True), 1e-100)
    diagonal += np.where(free, _RIDGE, 1.0) * scale
    return Evaluation(value, gradient, information)


def _solve(information: Batch, gradient: Batch) -> Batch:
    return np.linalg.solve(information, gradient[..., None])[..., 0]


def _limit(direction: Batch, length: Vector, position: Batch) -> Batch:
    """Shorten steps that would leap far beyond where the quadratic approximation holds."""
    longest = np.maximum(_LONGEST_STEP, np.abs(position).max(axis=1))
    return direction * (longest / np.maximum(length, longest))[:, None]


def _leading(components: Batch) -> Mask:
    size = np.abs(components)
    return size > 1e-3 * size.max(axis=1, keepdims=True)


def _unbounded(information: Batch, covariance: Batch) -> Mask:
    """Parameters that one long step carried so far out that their information has vanished."""
    variances = np.abs(diagonals(covariance))
    singular = variances.sum(axis=1) * diagonals(information).max(axis=1) > _SINGULAR
    return singular[:, None] & _leading(np.sqrt(variances))
