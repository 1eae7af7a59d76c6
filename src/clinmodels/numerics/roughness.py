"""The roughness penalty of a spline curve or surface, and the choice of its strength.

A curve is penalised by a·∫f″², and a surface by a_t·∫f_tt² + 2√(a_t·a_u)·∫f_tu² + a_u·∫f_uu².
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
from scipy import linalg

from clinmodels.numerics.arrays import Indices, Matrix, Vector
from clinmodels.numerics.bsplines import gram_matrix
from clinmodels.numerics.cholesky import inverse

_LONGEST_STEP = 3.0  # in a log strength
_LOG_RANGE = 18.0  # how far a log strength may move from its start
_MOST_USED = 0.9  # the share of its modes that a loosened curve may use
_FALLING = np.linspace(1, -1, 33)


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
        self.kept = slice(None) if kept.all() else kept  # of the products of modes
        self._orders = orders = orders[:, kept]
        self.basis = reduce(np.kron, [mode.coefficients for mode in modes])[:, kept]
        self._curvatures = [m.curvature[order] for m, order in zip(modes, orders, strict=True)]

        self._shrunk = shrink_slopes and all(wanted is None for wanted in edf)
        unit = np.eye(len(self._curved) + self._shrunk)
        # The penalty's terms are diagonal, but for the last of a surface, which is ∫f_tu².
        diagonals = [self._curvatures[place] for place in self._curved]
        diagonals += [orders.sum(axis=0) == 1] * self._shrunk
        self._diagonals = np.reshape(diagonals, (len(unit), orders.shape[1]))
        self._mixed: Matrix | None = None
        self._exponents = unit  # from the log strengths to the log weights of the terms
        if len(self._curved) == 2:
            self._mixed = 2 * np.kron(modes[0].slopes, modes[1].slopes)
            self._exponents = np.vstack([unit, unit[:2].mean(axis=0)])
        self._chosen = np.array(
            [edf[p] is None for p in self._curved] + [True] * self._shrunk, bool
        )
        self._start = self._last_step = np.zeros(len(unit))
        self._reach = np.full(len(unit), _LONGEST_STEP)
        self.set_strengths(self._start)

    def set_strengths(self, logs: Vector) -> None:
        self._logs, self._weights = logs, np.exp(self._exponents @ logs)
        self.penalty = np.diag(self._weights[: len(logs)] @ self._diagonals)
        if self._mixed is not None:
            self.penalty += self._weights[-1] * self._mixed

    def begin(self, information: Matrix, edf: float) -> None:
        """Start the strengths that the data will choose at about that many degrees of freedom."""
        logs = [self._log_strength(information, p, self._targets[p] or edf) for p in self._curved]
        if self._shrunk:
            logs.append(np.log(information[0, 0] / 100))
        self._start = np.array(logs)
        self.set_strengths(self._start)

    def hold_edf(self, information: Matrix) -> float:
        """Restore the degrees of freedom that were set, and tell the largest change in a log."""
        logs = self._logs.copy()
        for slot, place in enumerate(self._curved):
            if (wanted := self._targets[place]) is not None:
                logs[slot] = self._log_strength(information, place, wanted)
        if change := float(np.abs(logs - self._logs).max(initial=0.0)):
            self.set_strengths(logs)
        return change

    def improve(self, information: Matrix, totals: Vector, dispersion: float) -> float:
        """Take a Newton step up the restricted likelihood, and tell the gain that it promises.

        The working model has the estimate (information + penalty)⁻¹ totals (Wood 2011, JRSS B).
        """
        if not self._chosen.any():
            return 0.0
        gradient, hessian = self._reml_derivatives(information, totals, dispersion)
        moved = self._logs - self._start
        free = self._chosen & ((np.abs(moved) < _LOG_RANGE) | (moved * gradient < 0))
        values, vectors = np.linalg.eigh(hessian[free][:, free])
        step = np.zeros(len(free))
        step[free] = vectors @ (gradient[free] @ vectors / np.maximum(np.abs(values), 1e-4))
        # A strength that turns back has its reach halved, so that none can swing for ever.
        self._reach = np.where(step * self._last_step < 0, self._reach / 2, self._reach)
        step = self._last_step = step.clip(-self._reach, self._reach)
        self.set_strengths(self._logs + step)
        return float(np.abs(gradient * step).sum())

    def loosen(self, information: Matrix, edf: float) -> None:
        """Allow a curve in the first covariate that many more degrees of freedom."""
        if 0 in self._curved:
            wanted = min(self.edf_along(information, 0) + edf, _MOST_USED * len(self._alone(0)))
            loose = min(self._log_strength(information, 0, wanted), self._logs[0])
            self.set_strengths(np.append(loose, self._logs[1:]))

    def covariance(self, information: Matrix) -> Matrix:
        """The posterior covariance of all products of modes, with 0 for those that are not kept."""
        places, covariance = np.arange(len(self.basis))[self.kept], np.zeros((len(self.basis),) * 2)
        covariance[places[:, None], places] = inverse(information + self.penalty)
        return covariance

    def edf(self, information: Matrix) -> float:
        """The effective degrees of freedom: the trace of the smoother matrix."""
        return float(np.vdot(inverse(information + self.penalty), information))

    def edf_along(self, information: Matrix, place: int) -> float:
        """Those of a curve in that covariate alone, under the same penalty."""
        alone = self._alone(place)
        own = information[alone][:, alone]
        return float(np.vdot(inverse(own + self.penalty[alone][:, alone]), own))

    def _alone(self, place: int) -> Indices:
        """The modes that are constant in the other covariate."""
        return np.flatnonzero(self._orders.sum(axis=0) == self._orders[place])

    def _reml_derivatives(
        self, information: Matrix, totals: Vector, dispersion: float
    ) -> tuple[Vector, Matrix]:
        """In the log strengths. They are found in the terms' log weights first."""
        posterior = inverse(information + self.penalty)
        prior = inverse(self.penalty + np.diag(self.penalty.diagonal() == 0))
        estimate = posterior @ totals / np.sqrt(dispersion)
        pulls = self._diagonals * estimate
        if self._mixed is not None:
            pulls = np.vstack([pulls, self._mixed @ estimate])
        (before, before_pairs), (after, after_pairs) = self._traces(prior), self._traces(posterior)
        weights, exponents = self._weights, self._exponents
        gradient = weights * (before - after - pulls @ estimate) / 2
        second = pulls @ posterior @ pulls.T + (after_pairs - before_pairs) / 2
        hessian = np.diag(gradient) + weights * second * weights[:, None]
        return gradient @ exponents, exponents.T @ hessian @ exponents

    def _traces(self, covariance: Matrix) -> tuple[Vector, Matrix]:
        """tr(VA) for each term A of the penalty, and tr(VAVB) for each pair."""
        single = self._diagonals @ covariance.diagonal()
        pairs = self._diagonals @ np.square(covariance) @ self._diagonals.T
        if self._mixed is None:
            return single, pairs
        product = covariance @ self._mixed
        edge = np.append(
            self._diagonals @ np.vecdot(product, covariance), np.vdot(product, product.T)
        )
        return np.append(single, product.trace()), np.column_stack(
            [np.vstack([pairs, edge[:-1]]), edge]
        )

    def _log_strength(self, information: Matrix, place: int, edf: float) -> float:
        """The strength at which a curve in that covariate alone has these degrees of freedom."""
        alone = self._alone(place)
        own = information[alone][:, alone]  # a constant and a line, and then the waves
        rest = own[2:, 2:] - own[2:, :2] @ np.linalg.solve(own[:2, :2], own[:2, 2:])
        root = np.sqrt(self._curvatures[place][alone[2:]])
        values = np.linalg.eigvalsh(rest / root / root[:, None]).clip(0)
        found, reach = np.log(values[-1]) - 5, 17.0
        for _ in range(3):  # each pass narrows the bracket 32-fold
            logs = found + reach * _FALLING
            reached = 2 + (values / (values + np.exp(logs)[:, None])).sum(axis=1)
            found, reach = float(np.interp(edf, reached, logs)), reach / 32
        return found
