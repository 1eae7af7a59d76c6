"""Profile-likelihood limits: where the best fit with one quantity held has become too poor."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from clinmodels.numerics.approach import Sloped, is_sloped, maximise_near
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

    def take(self, members: Indices) -> Self:
        taken = self.objective.take(members)
        return replace(self, objective=taken, to_original=self.to_original[members])

    def evaluate(self, parameters: Batch) -> Evaluation:
        matrix = self.to_original
        value, gradient, information = self.objective.evaluate(np.matvec(matrix, parameters))
        return Evaluation(value, np.vecmat(gradient, matrix), matrix.mT @ information @ matrix)


@dataclass(frozen=True)
class _SlopedRecast(_Recast):
    objective: Sloped

    def value(self, parameters: Batch) -> Vector:
        return self.objective.value(np.matvec(self.to_original, parameters))

    def gradient(self, parameters: Batch) -> Batch:
        matrix = self.to_original
        return np.vecmat(self.objective.gradient(np.matvec(matrix, parameters)), matrix)


class Profile:
    """The best fits with each contrast held, about the fit of a batch of one."""

    def __init__(self, objective: Objective, fit: Solution, contrasts: Batch, finite: bool) -> None:
        size, width = contrasts.shape
        contrasts = contrasts * fit.free
        self._top, self._finite = fit.value, finite
        self._estimate = contrasts @ fit.parameters[0]
        self._se = np.sqrt(np.vecdot(contrasts @ fit.covariance[0], contrasts))
        pivots = (np.arange(size), np.abs(contrasts).argmax(axis=1))
        recast, to_original = np.tile(np.eye(width), (2, size, 1, 1))
        recast[pivots] = contrasts / contrasts[pivots][:, None]
        to_original[pivots] += to_original[pivots] - recast[pivots]
        objective = objective.take(np.zeros(size, np.intp))
        self._search: Objective = (
            _SlopedRecast(objective, to_original)
            if is_sloped(objective) and not fit.diverged[0]
            else _Recast(objective, to_original)
        )
        self._best = recast @ fit.parameters[0]
        self._free = fit.free & (np.arange(width) != pivots[1][:, None])
        # How all parameters move as the contrast rises by a standard error.
        self._paths = np.matvec(recast, contrasts @ fit.covariance[0]) / self._se[:, None]
        self._covariance = fit.covariance

    def statistics(self) -> Vector:
        """The likelihood-ratio chi-square for each contrast being 0."""
        moves = -self._paths * (self._estimate / self._se)[:, None]
        return 2 * np.maximum(self._top - self._held(np.arange(len(moves)), moves).value, 0)

    def upper_limits(self) -> Vector:
        """The root of the deviance, over the distance from the estimate, is nearly linear in that
        distance. Interpolating it finds the 95% limit in one or two rounds.
        """
        size, paths = len(self._se), self._paths
        active, limits = np.arange(size), np.full(size, np.nan)
        distance, last_distance, last_rate = np.full(size, Z_95), np.zeros(size), np.ones(size)
        for _ in range(_MOST_ROUNDS):
            held = self._held(active, paths * distance[:, None])
            root = np.sqrt(2 * np.maximum(self._top - held.value, 1e-12))
            rate = root / distance
            steepness = rate + distance * ratio(rate - last_rate, distance - last_distance)
            step = (Z_95 - root) / np.where(steepness > rate / 10, steepness, rate / 10)
            target = distance + np.clip(step, -distance / 2, distance)
            close = np.abs(step) < _CLOSE
            limits[active[close]] = target[close]
            rest = ~close & held.converged
            if not rest.any():
                break
            paths = ((held.parameters - self._best[active]) / distance[:, None])[rest]
            active, last_distance, last_rate = active[rest], distance[rest], rate[rest]
            distance = target[rest]
        return self._estimate + self._se * limits

    def _held(self, members: Indices, moves: Batch) -> Solution:
        search, start = self._search.take(members), self._best[members] + moves
        free, paths = self._free[members], self._paths[members]
        if not is_sloped(search):
            return maximise(search, start, free, finite=self._finite)
        covariance = self._covariance - paths[:, :, None] * paths[:, None, :]
        covariance *= free[:, :, None] & free[:, None, :]
        return maximise_near(search, start, free, covariance, exact=False)
