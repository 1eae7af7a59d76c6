"""Profile-likelihood limits: where the best fit with one quantity held has become too poor."""

from dataclasses import dataclass

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Vector, ratio
from clinmodels.numerics.distributions import Z_95
from clinmodels.numerics.newton import Evaluation, Objective, Solution, maximise

_MOST_ROUNDS = 60
_CLOSE = 3e-4  # in standard errors; the last correction leaves about its square


@dataclass(frozen=True)
class _Recast:
    """An objective in other parameters, one of which is each member's contrast."""

    objective: Objective
    to_original: Batch  # (batch, p, p)

    def take(self, members: Indices) -> "_Recast":
        return _Recast(self.objective.take(members), self.to_original[members])

    def evaluate(self, parameters: Batch) -> Evaluation:
        matrix = self.to_original
        value, gradient, information = self.objective.evaluate(np.matvec(matrix, parameters))
        return Evaluation(value, np.vecmat(gradient, matrix), matrix.mT @ information @ matrix)


def profile_limits(objective: Objective, fit: Solution, contrasts: Batch) -> Vector:
    """The upper 95% limit of each contrast, for a fit of a batch of one.

    The root of the deviance, over the distance from the estimate, is nearly linear in that
    distance. Interpolating it takes one or two rounds.
    """
    size, width = contrasts.shape
    contrasts = contrasts * fit.free
    se = np.sqrt(np.vecdot(contrasts @ fit.covariance[0], contrasts))
    pivots = np.abs(contrasts).argmax(axis=1)
    recast = np.tile(np.eye(width), (size, 1, 1))
    recast[np.arange(size), pivots] = contrasts / np.abs(contrasts).max(axis=1, keepdims=True)
    search = _Recast(objective.take(np.zeros(size, np.intp)), np.linalg.inv(recast))
    best, free = recast @ fit.parameters[0], fit.free & (np.arange(width) != pivots[:, None])
    # How all parameters move as the contrast rises by a standard error.
    paths = np.matvec(recast, contrasts @ fit.covariance[0]) / se[:, None]

    active, limits = np.arange(size), np.full(size, np.nan)
    distance, last_distance, last_rate = np.full(size, Z_95), np.zeros(size), np.ones(size)
    for _ in range(_MOST_ROUNDS):
        held = maximise(search.take(active), best[active] + paths * distance[:, None], free[active])
        root = np.sqrt(2 * np.maximum(fit.value - held.value, 1e-12))
        rate = root / distance
        steepness = rate + distance * ratio(rate - last_rate, distance - last_distance)
        step = (Z_95 - root) / np.where(steepness > rate / 10, steepness, rate / 10)
        target = distance + np.clip(step, -distance / 2, distance)
        close = np.abs(step) < _CLOSE
        limits[active[close]] = target[close]
        rest = ~close & held.converged
        if not rest.any():
            break
        paths = ((held.parameters - best[active]) / distance[:, None])[rest]
        active, last_distance, last_rate = active[rest], distance[rest], rate[rest]
        distance = target[rest]
    return contrasts @ fit.parameters[0] + se * limits
