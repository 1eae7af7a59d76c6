"""Ridge and lasso penalties on any likelihood, as objectives for the one solver."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Mask, Vector, diagonals
from clinmodels.numerics.newton import Evaluation, Objective

_ZERO = 1e-11  # what rounding leaves of a coefficient that a step took to 0


@dataclass(frozen=True)
class Penalised:
    likelihood: Objective
    weights: Batch  # (batch, p): 0 for a parameter with no penalty
    free: Mask

    def take(self, members: Indices) -> Self:
        return replace(
            self,
            likelihood=self.likelihood.take(members),
            weights=self.weights[members],
            free=self.free[members],
        )


class RidgePenalised(Penalised):
    def cost(self, parameters: Batch) -> Vector:
        return np.vecdot(self.weights, np.square(parameters)) / 2

    def evaluate(self, parameters: Batch) -> Evaluation:
        value, gradient, information = self.likelihood.evaluate(parameters)
        diagonals(information)[:] += self.weights
        gradient = gradient - self.weights * parameters
        return Evaluation(value - self.cost(parameters), gradient, information)


class LassoPenalised(Penalised):
    """There is no gradient at 0, so this gives the one whose Newton step lands on the maximum of
    the penalised quadratic approximation (proximal Newton; Lee, Sun and Saunders 2014).
    """

    def cost(self, parameters: Batch) -> Vector:
        return np.vecdot(self.weights, np.abs(parameters))

    def evaluate(self, parameters: Batch) -> Evaluation:
        value, gradient, information = self.likelihood.evaluate(parameters)
        diagonal = diagonals(information)
        diagonal += 1e-8 * diagonal.max(axis=1, keepdims=True)  # columns may be collinear
        linear = gradient + np.matvec(information, parameters)
        best = _quadratic_lasso(information, linear, self.weights, self.free, snapped(parameters))
        gradient = np.matvec(information, best - parameters)
        return Evaluation(value - self.cost(parameters), gradient, information)


def snapped(parameters: Batch) -> Batch:
    return np.where(np.abs(parameters) > _ZERO, parameters, 0.0)


def _quadratic_lasso(
    matrix: Batch, linear: Batch, weights: Batch, free: Mask, start: Batch
) -> Batch:
    """Maximise linear'b - b'Ab/2 - weights'|b| exactly, by a search over the signs of b.

    With the signs given, the maximum solves linear equations. Move toward it until a coefficient
    reaches 0, and let others enter only once it is reached (Lee, Battle, Raina and Ng 2007).
    """
    found, members = start.copy(), np.arange(len(start))
    position, signs = start, np.sign(start) * (weights > 0)
    for _ in range(10 * start.shape[1] + 10):
        active = free & ((signs != 0) | (weights == 0))
        block = matrix * (active[:, :, None] & active[:, None, :])
        diagonals(block)[:] += ~active
        target = np.linalg.solve(block, ((linear - weights * signs) * active)[..., None])[..., 0]
        crossing = target * signs < 0
        reach = np.where(crossing, position / np.where(crossing, position - target, 1), np.inf)
        share = np.minimum(reach.min(axis=1, keepdims=True), 1)
        leaving = reach <= share
        position = np.where(leaving, 0.0, position + share * (target - position))
        slope = linear - np.matvec(matrix, position)
        entering = free & ~active & (np.abs(slope) > weights * (1 + 1e-9)) & (share == 1)
        signs = np.where(entering, np.sign(slope), signs * ~leaving)
        found[members] = position
        rest = np.flatnonzero((leaving | entering).any(axis=1))
        if not rest.size:
            break
        members, position, signs = members[rest], position[rest], signs[rest]
        matrix, linear, weights, free = matrix[rest], linear[rest], weights[rest], free[rest]
    return found
