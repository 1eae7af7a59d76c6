"""Profile-likelihood limits: where the best fit with one quantity held has become too poor."""

from dataclasses import dataclass

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Vector, ratio
from clinmodels.numerics.borrowed import Borrowed
from clinmodels.numerics.distributions import Z_95
from clinmodels.numerics.logistic import LogisticLikelihood
from clinmodels.numerics.newton import Evaluation, Objective, Solution, maximise

_MOST_ROUNDS = 60
_WIDE = 40  # parameters, beyond which the information is most of a step's cost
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


class Profile:
    """The best fits with each contrast held, about the fit of a batch of one."""

    def __init__(self, objective: Objective, fit: Solution, contrasts: Batch, finite: bool) -> None:
        size, width = contrasts.shape
        contrasts = contrasts * fit.free
        self._top, self._finite = fit.value, finite
        self._estimate = contrasts @ fit.parameters[0]
        self._se = np.sqrt(np.vecdot(contrasts @ fit.covariance[0], contrasts))
        pivots = np.abs(contrasts).argmax(axis=1)
        recast = np.tile(np.eye(width), (size, 1, 1))
        recast[np.arange(size), pivots] = contrasts / np.abs(contrasts).max(axis=1, keepdims=True)
        self._search = _Recast(objective.take(np.zeros(size, np.intp)), np.linalg.inv(recast))
        self._quick: _Recast | None = None
        if isinstance(objective, LogisticLikelihood) and width > _WIDE and not fit.diverged[0]:
            borrowed = Borrowed(objective, objective.evaluate(fit.parameters).information[0])
            self._quick = _Recast(borrowed, self._search.to_original)
        self._best = recast @ fit.parameters[0]
        self._free = fit.free & (np.arange(width) != pivots[:, None])
        # How all parameters move as the contrast rises by a standard error.
        self._paths = np.matvec(recast, contrasts @ fit.covariance[0]) / self._se[:, None]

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
        start = self._best[members] + moves
        free = self._free[members]
        if self._quick is not None:
            found = maximise(self._quick.take(members), start, free, finite=True)
            if found.converged.all():
                return found
        return maximise(self._search.take(members), start, free, finite=self._finite)
