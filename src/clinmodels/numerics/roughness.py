"""The roughness penalty of a spline curve or surface, and the choice of its strength.

A curve is penalised by a·∫f″², and a surface by a_t·∫f_tt² + 2√(a_t·a_u)·∫f_tu² + a_u·∫f_uu².
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations

import numpy as np
from scipy import linalg

from clinmodels.numerics.arrays import Matrix, Vector
from clinmodels.numerics.bsplines import gram_matrix

_LONGEST_STEP = 3.0  # in a log strength
_LOG_RANGE = 18.0  # how far a log strength may move from its start


@dataclass(frozen=True)
class Modes:
    """Demmler and Reinsch's orthonormal basis: a constant, a line, and then ever rougher waves.

    The penalty is diagonal in it, so strengths may differ by many orders of magnitude.
    """

    coefficients: Matrix  # a column of B-spline coefficients for each mode
    curvature: Vector  # ∫f″² of each
    slopes: Matrix  # ∫f′g′ of each pair

    @classmethod
    def on(cls, knots: Vector) -> "Modes":
        """The knots span [0, 1]."""
        curvature, modes = linalg.eigh(gram_matrix(knots, 2), gram_matrix(knots, 0))
        greville = np.convolve(np.pad(knots, 2, "edge"), np.ones(3) / 3, "valid")
        curvature[:2], modes[:, 0], modes[:, 1] = 0.0, 1.0, np.sqrt(12) * (greville - 0.5)
        slopes = modes.T @ gram_matrix(knots, 1) @ modes
        slopes[0] = slopes[:, 0] = 0.0
        return cls(modes, curvature, slopes)


class Smoother:
    """One curve or surface while it is fitted: its basis, its penalty and the penalty's strengths.

    `edf` has an entry for each covariate: 1 for a constant, 2 for a line, more for a curve of
    that many degrees of freedom, or None to let the data choose. With `shrink_slopes`, the data
    may choose a constant too.
    """

    def __init__(
        self, modes: Sequence[Modes], edf: Sequence[float | None], shrink_slopes: bool = False
    ) -> None:
        self._targets = list(edf)
        orders = np.indices([len(mode.curvature) for mode in modes]).reshape(len(modes), -1)
        self._curved = [place for place, wanted in enumerate(edf) if wanted is None or wanted > 2]
        kept = np.ones(orders.shape[1], bool)
        for place, wanted in enumerate(edf):
            if place not in self._curved:  # an infinite strength also rules out interactions
                alone = orders.sum(axis=0) == orders[place]
                kept &= (orders[place] == 0) | (alone & (orders[place] < wanted))
        self._orders = orders = orders[:, kept]
        self.basis = reduce(np.kron, [mode.coefficients for mode in modes])[:, kept]
        self._curvatures = [m.curvature[order] for m, order in zip(modes, orders, strict=True)]

        self._shrunk = shrink_slopes and all(wanted is None for wanted in edf)
        unit = np.eye(len(self._curved) + self._shrunk)
        terms = [np.diag(self._curvatures[place]) for place in self._curved]
        exponents = list(unit[: len(terms)])
        for t, u in combinations(self._curved, 2):
            terms.append(2 * np.kron(modes[t].slopes, modes[u].slopes))
            exponents.append((unit[t] + unit[u]) / 2)
        if self._shrunk:
            terms.append(np.diag(orders.sum(axis=0) == 1).astype(float))
            exponents.append(unit[-1])
        size = self.basis.shape[1]
        self._terms = np.reshape(terms, (len(terms), size, size))
        self._exponents = np.reshape(exponents, (len(terms), len(unit)))  # log weights of the terms
        self._chosen = np.array(
            [edf[p] is None for p in self._curved] + [True] * self._shrunk, bool
        )
        self._logs = self._start = self._last_step = np.zeros(len(unit))
        self._reach = np.full(len(unit), _LONGEST_STEP)

    @property
    def penalty(self) -> Matrix:
        return np.tensordot(np.exp(self._exponents @ self._logs), self._terms, 1)

    def begin(self, information: Matrix, edf: float) -> None:
        """Start the strengths that the data will choose at about that many degrees of freedom."""
        logs = [self._log_strength(information, p, self._targets[p] or edf) for p in self._curved]
        if self._shrunk:
            logs.append(np.log(information[0, 0] / 100))
        self._logs = self._start = np.array(logs)

    def hold_edf(self, information: Matrix) -> float:
        """Restore the degrees of freedom that were set, and tell the largest change in a log."""
        before, self._logs = self._logs, self._logs.copy()
        for slot, place in enumerate(self._curved):
            if (wanted := self._targets[place]) is not None:
                self._logs[slot] = self._log_strength(information, place, wanted)
        return float(np.abs(self._logs - before).max(initial=0.0))

    def improve(self, information: Matrix, totals: Vector, dispersion: float) -> float:
        """Take a Newton step up the restricted likelihood, and tell the gain that it promises.

        The working model has the estimate (information + penalty)⁻¹ totals (Wood 2011, JRSS B).
        """
        if not self._chosen.any():
            return 0.0
        gradient, hessian = self._reml_derivatives(information, totals, dispersion)
        moved = self._logs - self._start
        free = self._chosen & ((np.abs(moved) < _LOG_RANGE) | (moved * gradient < 0))
        values, vectors = np.linalg.eigh(hessian[np.ix_(free, free)])
        step = np.zeros(len(free))
        step[free] = vectors @ (gradient[free] @ vectors / np.maximum(np.abs(values), 1e-4))
        # A strength that turns back has its reach halved, so that none can swing for ever.
        self._reach = np.where(step * self._last_step < 0, self._reach / 2, self._reach)
        self._last_step = step = np.clip(step, -self._reach, self._reach)
        self._logs = self._logs + step
        return float(np.abs(gradient * step).sum())

    def edf(self, information: Matrix) -> float:
        """The effective degrees of freedom: the trace of the smoother matrix."""
        return float(np.trace(np.linalg.solve(information + self.penalty, information)))

    def edf_along(self, information: Matrix, place: int) -> float:
        """Those of a curve in that covariate alone, under the same penalty."""
        alone = np.flatnonzero(self._orders.sum(axis=0) == self._orders[place])
        block = np.ix_(alone, alone)
        return float(
            np.linalg.solve((information + self.penalty)[block], information[block]).trace()
        )

    def _weighted_terms(self) -> Matrix:
        return np.exp(self._exponents @ self._logs)[:, None, None] * self._terms

    def _reml_derivatives(
        self, information: Matrix, totals: Vector, dispersion: float
    ) -> tuple[Vector, Matrix]:
        terms = self._weighted_terms()
        penalty = terms.sum(axis=0)
        posterior = np.linalg.inv(information + penalty)
        prior = np.linalg.inv(penalty + np.diag(penalty.diagonal() == 0))
        estimate = posterior @ totals / np.sqrt(dispersion)
        pulls, before, after = terms @ estimate, prior @ terms, posterior @ terms
        gradient = (np.einsum("mii->m", before - after) - pulls @ estimate) / 2
        traces = np.einsum("mij,nji->mn", after, after) - np.einsum("mij,nji->mn", before, before)
        hessian = np.diag(gradient) + pulls @ posterior @ pulls.T + traces / 2
        return gradient @ self._exponents, self._exponents.T @ hessian @ self._exponents

    def _log_strength(self, information: Matrix, place: int, edf: float) -> float:
        """The strength at which a curve in that covariate alone has these degrees of freedom."""
        alone = np.flatnonzero(self._orders.sum(axis=0) == self._orders[place])
        line, waves = alone[:2], alone[2:]
        cross = information[np.ix_(line, waves)]
        rest = information[np.ix_(waves, waves)]
        rest = rest - cross.T @ np.linalg.solve(information[np.ix_(line, line)], cross)
        root = np.sqrt(self._curvatures[place][waves])
        values = np.linalg.eigvalsh(rest / root / root[:, None]).clip(0)
        logs = np.log(values[-1]) + np.array([12.0, -22.0])
        for _ in range(3):  # each pass narrows the bracket 32-fold
            logs = np.linspace(logs[0], logs[-1], 33)
            reached = 2 + (values / (values + np.exp(logs)[:, None])).sum(axis=1)
            found = float(np.interp(edf, reached, logs))
            logs = found + (logs[1] - logs[0]) * np.array([-0.5, 0.5])
        return found
