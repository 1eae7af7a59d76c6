"""The one Newton solver: it maximises a batch of objectives, with step control for each."""

from dataclasses import dataclass, fields, replace
from typing import NamedTuple, Protocol, Self

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Mask, Vector, diagonals, ratio

# Tolerances bound the Newton decrement: the squared length of the last step, in standard errors.
# That step is still taken, so the error left in the estimates is about the tolerance itself.
RESAMPLE_TOLERANCE = 1e-7
# For an exact information matrix, whose last step leaves about its own square: a millionth of a
# standardised coefficient, or less.
QUADRATIC_TOLERANCE = 1e-4
REPORTING_TOLERANCE = 1e-14

LONGEST_STEP = 5.0  # parameters belong to standardised columns

_MOST_ITERATIONS = 200
_NEGLIGIBLE_STEP = 1e-4
_LEAP, _LEAP_DECREMENT = 7.0, 0.1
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
    negligible = np.clip(10 * tolerance, _NEGLIGIBLE_STEP, 10 * _NEGLIGIBLE_STEP)

    active, pairs = np.arange(size), free[:, :, None] & free[:, None, :]
    moving, coupled = (None, None) if free.all() else (free, pairs)
    position, step = start, np.zeros((size, width))
    best, last_length = np.full(size, -np.inf), np.full(size, np.inf)
    for _ in range(_MOST_ITERATIONS):
        trial = position + step
        found = _restrict(objective.evaluate(trial), moving, coupled)
        direction = _solve(found.information, found.gradient)
        decrement = np.abs(np.vecdot(direction, found.gradient))
        length = _longest(direction)

        # The slack allows for rounding in the value. A NaN counts as a failed step.
        accepted = (found.value >= best - 1e-11 * (1 + np.abs(best))) & np.isfinite(decrement)
        done = accepted & (decrement < tolerance) & (length < negligible)
        onward = direction
        if length.max() > LONGEST_STEP or not accepted.all():
            onward = _limit(direction, length, trial)
        if not finite and (steady := accepted & ~done & (length > 0.8 * last_length)).any():
            running_away = steady & (decrement < RESAMPLE_TOLERANCE) & (length > _NEGLIGIBLE_STEP)
            infinite[active[running_away]] = _leading(direction[running_away])
            done |= running_away
            # Toward infinity each step gains only a factor e, so every other one is a leap.
            leaping = steady & ~done & (decrement < _LEAP_DECREMENT)
            length = np.where(leaping, np.inf, length)
            onward = np.where(
                leaping[:, None],
                _limit(_LEAP * direction, _LEAP * _longest(direction), trial),
                onward,
            )
        if accepted.all():
            position, step, best, last_length = trial, onward, found.value, length
        else:
            position = np.where(accepted[:, None], trial, position)
            step = np.where(accepted[:, None], onward, step / 2)
            best = np.where(accepted, found.value, best)
            last_length = np.where(accepted, length, np.inf)

        if not done.any():
            continue
        finished = active[done]
        parameters[finished] = (position + step)[done]
        value[finished] = (best + decrement / 2)[done]
        information[finished] = found.information[done]
        converged[finished] = True
        rest = np.flatnonzero(~done)
        if not rest.size:
            break
        objective = objective.take(rest)
        active, position, step = active[rest], position[rest], step[rest]
        best, last_length = best[rest], last_length[rest]
        if moving is not None and coupled is not None:
            moving, coupled = moving[rest], coupled[rest]

    covariance = _inverse(information) * pairs
    infinite |= _unbounded(information, covariance)
    return Solution(parameters, value, covariance, free.copy(), converged, infinite)


def _restrict(found: Evaluation, free: Mask | None, pairs: Mask | None) -> Evaluation:
    """Cut the held parameters loose, so that a Newton step leaves them where they are."""
    value, gradient, information = found
    if free is not None:
        gradient, information = gradient * free, information * pairs
    diagonal = diagonals(information)
    scale = np.maximum(_longest(diagonal), 1e-100)[:, None]
    diagonal += scale * (_RIDGE if free is None else np.where(free, _RIDGE, 1.0))
    return Evaluation(value, gradient, information)


def _solve(information: Batch, gradient: Batch) -> Batch:
    if gradient.shape[1] == 2:
        return np.matvec(_inverse(information), gradient)
    return np.linalg.solve(information, gradient[..., None])[..., 0]


def _inverse(matrices: Batch) -> Batch:
    """Calibration lines are so many, and so small, that LAPACK's overhead would be their cost."""
    if matrices.shape[1] != 2:
        return np.linalg.inv(matrices)
    a, b, c, d = matrices.reshape(-1, 4).T
    return ratio(np.array([d, -b, -c, a]), a * d - b * c).T.reshape(-1, 2, 2)


def _longest(components: Batch) -> Vector:
    """NumPy reduces along a long axis much faster than along a short one."""
    return np.abs(components.T, order="C").max(axis=0)


def _limit(direction: Batch, length: Vector, position: Batch) -> Batch:
    """Shorten steps that would leap far beyond where the quadratic approximation holds."""
    longest = np.maximum(LONGEST_STEP, _longest(position))
    return direction * (longest / np.maximum(length, longest))[:, None]


def _leading(components: Batch) -> Mask:
    size = np.abs(components)
    return size > 1e-3 * size.max(axis=1, keepdims=True)


def _unbounded(information: Batch, covariance: Batch) -> Mask:
    """Parameters that one long step carried so far out that their information has vanished."""
    variances = np.abs(diagonals(covariance))
    singular = variances.sum(axis=1) * _longest(diagonals(information)) > _SINGULAR
    return singular[:, None] & (_leading(np.sqrt(variances)) if singular.any() else False)
