"""The penalised fit of L, M and S to rows whose covariates lie in the unit interval or square."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.linalg import lapack

from clinmodels.errors import FitError
from clinmodels.numerics.arrays import Batch, Matrix, Vector
from clinmodels.numerics.bsplines import interval_of, spread_knots
from clinmodels.numerics.cholesky import inverse, inverse_of_root, lower_root
from clinmodels.numerics.roughness import Modes, Smoother
from clinmodels.numerics.spline_products import PairedBasis
from clinmodels.reference.likelihood import PAIRS
from clinmodels.reference.sums import Derivatives, Sums, split_rows

Edf = Sequence[Sequence[float | None]]  # for L, M and S, then by covariate; None is automatic

_MOST_ITERATIONS = 300
_MOST_TUNINGS = 60
_MOST_HALVINGS = 40
_TUNED = 2e-3  # the gain in restricted log-likelihood that is not worth another step
_CONVERGED = 1e-7  # the squared length of the last step, in standard errors
_NEAR = 0.05  # the same, per row, below which the curves are good enough to tune on
_COLLAPSE = 1e-5  # the ratio of the least S to the greatest at which the fit has degenerated
_USUAL_LEVERAGE = 0.1
_FEW_ROWS = 2000  # above this, leverages are too small to be worth their cost
_STARTING_EDF = (2.5, 6.0, 3.0)


@dataclass(frozen=True)
class PenalisedFit:
    knots: list[Vector]
    coefficients: Matrix  # (3, width): the B-spline coefficients of L, ln M and ln S
    covariance_root: Matrix  # (3, width, p): R of their posterior covariance RR'
    edf: Vector  # (3,)
    edf_along: Matrix  # (3, covariates)
    deviance: float  # without the terms that `Likelihood` leaves out


def fit_penalised(
    points: Matrix, response: Vector, edf: Edf, skewed: bool, warp_edf: float
) -> PenalisedFit:
    """`points` is (covariates, n). Without `skewed`, L is 0 throughout.

    A scale that was bent by an earlier median holds `warp_edf` of M's degrees of freedom. They
    were estimated too, so the covariance allows for them.
    """
    counts = _intervals(len(response), edf)
    knots = [spread_knots(values, count) for values, count in zip(points, counts, strict=True)]
    order = np.lexsort([interval_of(*pair) for pair in zip(knots, points, strict=True)])
    try:
        search = _Search(knots, points[:, order], response[order], edf, skewed)
        root = search.run(adjusted=len(response) <= _FEW_ROWS and None in edf[2])
        return search.result(root, warp_edf)
    except np.linalg.LinAlgError:
        raise _undetermined() from None


def _intervals(rows: int, edf: Edf) -> list[int]:
    """Enough knot intervals that the penalty sets the smoothness, and not their number."""
    wanted = [max(value or 0 for value in along) for along in zip(*edf, strict=True)]
    size = rows**0.25
    usual = [min(3 * size, 60)] if len(wanted) == 1 else [min(1.5 * size, 30), min(size, 7)]
    per_edf = 3 if len(wanted) == 1 else 1.5
    return [round(max(count, per_edf * most, 4)) for count, most in zip(usual, wanted, strict=True)]


def _undetermined() -> FitError:
    return FitError(
        "The data don't determine the curves. This happens where a range of the covariate has "
        "very few rows, or rows that nearly all have one value, as at a detection limit. Leave "
        "that range out, or set fewer degrees of freedom."
    )


class _Search:
    """Newton's method on all coefficients at once, with the strengths tuned between its steps.

    The fixed point is that of Fisher scoring, which takes over wherever the observed information
    is not positive definite. Scoring alone crawls on data with heavy tails.
    """

    def __init__(
        self, knots: list[Vector], points: Matrix, response: Vector, edf: Edf, skewed: bool
    ) -> None:
        modes = [Modes.on(along) for along in knots]
        smoothers = {k: Smoother(modes, edf[k], shrink_slopes=k == 0) for k in range(not skewed, 3)}
        self.knots, self.response, self.smoothers = knots, response, smoothers
        self.parts = split_rows(knots, points, response)
        self.paired = PairedBasis([mode.coefficients for mode in modes])
        ends = np.cumsum([0, *(smoother.basis.shape[1] for smoother in smoothers.values())])
        self.blocks = {k: slice(*pair) for k, pair in zip(smoothers, pairwise(ends), strict=True)}
        self.estimates = np.zeros(ends[-1])
        self.spent = np.zeros(len(response))  # the share of each row that M uses up
        self._begin()

    def run(self, adjusted: bool) -> Matrix:
        """Gives the root of the penalised information."""
        decrement, unsettled, tunings = np.inf, np.inf, 0
        for iteration in range(_MOST_ITERATIONS):
            tuning = tunings < _MOST_TUNINGS
            own = self._own_information() if tuning else {}
            if adjusted and tuning:
                self.spent = self._spent(own[1])
            found = self.current.derivatives(self.spent)
            gradient = np.concatenate(
                [found.gradient[k] @ s.basis for k, s in self.smoothers.items()]
            )
            if not tuning:
                unsettled = 0.0
            elif tunings or iteration > 5 or decrement < _NEAR * len(self.response):
                unsettled = self._tune(own, gradient, found)
                tunings = tunings + 1 if unsettled > _TUNED else _MOST_TUNINGS
            try:
                root = self._root(found.observed)
            except np.linalg.LinAlgError:
                root = self._root(self.current.expected(mixed=True))
            gradient -= self._pull(self.estimates)
            step = lapack.dpotrs(root, gradient, lower=True)[0]
            decrement = float(step @ gradient)
            self._advance(step)
            if decrement < _CONVERGED and unsettled <= _TUNED:
                return root
        raise _undetermined()

    def _begin(self) -> None:
        """A least-squares median, a constant S and L = 0."""
        median, level = self.smoothers[1], self.response.mean()
        self.estimates[self.blocks[1].start] = level
        self.current = self._sums(self.estimates)  # with S = 1, every row has the weight 1
        information = self._own_information()[1]
        median.begin(information, _STARTING_EDF[1])
        totals = sum(part.transposed @ (part.response - level) for part in self.parts)
        self.estimates[self.blocks[1]] += inverse(information + median.penalty) @ (
            totals @ median.basis
        )
        spread = np.std(self._sums(self.estimates).residuals())
        if not spread > 1e-9 * self.response.std():
            raise _undetermined()
        self.estimates[self.blocks[2].start] = np.log(spread)
        self.current = self._sums(self.estimates)
        for k, own in self._own_information().items():
            self.smoothers[k].begin(own, _STARTING_EDF[k])

    def _spent(self, information: Matrix) -> Vector:
        """Each row's unusual leverage on M, which adds that much of ln S to its log-likelihood.

        M can pass through a lone row, and plain likelihood then rises without end as S shrinks
        there. Restricted likelihood does not.
        """
        covariance = self.paired.table_of(self.smoothers[1].covariance(information))
        leverages = self.current.leverages(covariance)
        return np.maximum(leverages - _USUAL_LEVERAGE, 0) / (1 - _USUAL_LEVERAGE)

    def _tune(self, information: dict[int, Matrix], gradient: Vector, found: Derivatives) -> float:
        unsettled = 0.0
        for k, own in information.items():
            smoother, block, curved = self.smoothers[k], self.blocks[k], found.curvatures[k] * own
            totals = curved @ self.estimates[block] + gradient[block]
            unsettled += smoother.hold_edf(own)
            unsettled += smoother.improve(curved, totals, found.dispersions[k])
        return unsettled

    def _advance(self, step: Vector) -> None:
        """Halve the step until the penalised likelihood does not fall."""

        def height(found: Sums, estimates: Vector) -> float:
            return found.log_likelihood(self.spent) - estimates @ self._pull(estimates) / 2

        before = height(self.current, self.estimates)
        least = before - 1e-11 * (abs(before) + len(self.response))
        for _ in range(_MOST_HALVINGS):
            trial = self.estimates + step
            found = self._sums(trial)
            with np.errstate(all="ignore"):
                if height(found, trial) >= least and found.spread_ratio() > _COLLAPSE:
                    self.estimates, self.current = trial, found
                    return
            step = step / 2
        raise _undetermined()

    def _pull(self, estimates: Vector) -> Vector:
        """The penalty's gradient."""
        return np.concatenate(
            [s.penalty @ estimates[self.blocks[k]] for k, s in self.smoothers.items()]
        )

    def _sums(self, estimates: Vector) -> Sums:
        return Sums(self.parts, self._coefficients(estimates))

    def _coefficients(self, estimates: Matrix) -> Matrix:
        coefficients = np.zeros((3, len(self.smoothers[1].basis), *estimates.shape[1:]))
        for k, smoother in self.smoothers.items():
            coefficients[k] = smoother.basis @ estimates[self.blocks[k]]
        return coefficients

    def _own_information(self) -> dict[int, Matrix]:
        products = self.paired.cross_products(self.current.expected(mixed=False))
        return {k: products[k][s.kept][:, s.kept] for k, s in self.smoothers.items()}

    def _root(self, sums: Batch) -> Matrix:
        """Of the penalised information."""
        upper = np.zeros((len(self.estimates),) * 2)
        for (j, k), product in zip(PAIRS, self.paired.cross_products(sums), strict=True):
            if j in self.smoothers:
                first, second = self.smoothers[j], self.smoothers[k]
                block = product[first.kept][:, second.kept]
                upper[self.blocks[j], self.blocks[k]] = block + first.penalty if j == k else block
        return lower_root(upper)

    def result(self, root: Matrix, warp_edf: float) -> PenalisedFit:
        edf, along = np.zeros(3), np.zeros((3, len(self.knots)))
        information = self._own_information()
        for k, own in information.items():
            edf[k] = self.smoothers[k].edf(own)
            along[k] = [self.smoothers[k].edf_along(own, place) for place in range(len(self.knots))]
        if warp_edf:
            self.smoothers[1].loosen(information[1], warp_edf)
            root = self._root(self.current.expected(mixed=True))
        return PenalisedFit(
            self.knots,
            self._coefficients(self.estimates),
            self._coefficients(inverse_of_root(root).T),
            edf,
            along,
            -2 * float(self.current.log_likelihood(np.zeros_like(self.spent))),
        )
