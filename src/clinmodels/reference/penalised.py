"""The penalised fit of L, M and S to rows whose covariates lie in the unit interval or square."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.linalg import lapack

from clinmodels.errors import FitError
from clinmodels.numerics.arrays import Matrix, Vector
from clinmodels.numerics.bsplines import evaluate, interval_of, spline_design, spread_knots
from clinmodels.numerics.cholesky import inverse_of_root, lower_root
from clinmodels.numerics.roughness import Modes, Smoother
from clinmodels.numerics.spline_products import SplineProducts
from clinmodels.reference.likelihood import PAIRS, Likelihood

Edf = Sequence[Sequence[float | None]]  # for L, M and S, then by covariate; None is automatic

_MOST_ITERATIONS = 300
_MOST_TUNINGS = 60
_MOST_HALVINGS = 40
_TUNED = 2e-3  # the gain in restricted log-likelihood that is not worth another step
_LATE = 1.5  # the same, below which the working models have settled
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


def fit_penalised(points: Matrix, response: Vector, edf: Edf, skewed: bool) -> PenalisedFit:
    """`points` is (covariates, n). Without `skewed`, L is 0 throughout."""
    counts = _intervals(len(response), edf)
    knots = [spread_knots(values, count) for values, count in zip(points, counts, strict=True)]
    order = np.lexsort([interval_of(*pair) for pair in zip(knots, points, strict=True)])
    try:
        search = _Search(knots, points[:, order], response[order], edf, skewed)
        return search.run(adjusted=len(response) <= _FEW_ROWS and None in edf[2])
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


def _noise(scores: Matrix, observed: Matrix, expected: Matrix) -> tuple[Vector, Vector]:
    """The observed information over the expected, and the scores' variance over the observed.

    Heavy tails make L and S noisier than the model expects. Unless that is allowed for, the noise
    is taken for structure.
    """
    curvatures = np.maximum((observed[:3] / expected[:3]).mean(axis=1), 1.0)
    return curvatures, np.maximum((scores**2 / expected[:3]).mean(axis=1) / curvatures, 1.0)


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
        self.design = spline_design(knots, points)
        self.transposed = self.design.T
        self.products = SplineProducts(knots, points, [mode.coefficients for mode in modes])
        ends = np.cumsum([0, *(smoother.basis.shape[1] for smoother in smoothers.values())])
        self.blocks = {k: slice(*pair) for k, pair in zip(smoothers, pairwise(ends), strict=True)}
        self.estimates = np.zeros(ends[-1])
        self.spent = np.zeros(len(response))  # the share of each row that M uses up
        self._begin()

    def run(self, adjusted: bool) -> PenalisedFit:
        decrement, unsettled, tunings = np.inf, np.inf, 0
        for iteration in range(_MOST_ITERATIONS):
            scores, observed = self.current.derivatives()
            expected, tuning = self.current.expected(), tunings < _MOST_TUNINGS
            own = self._own_information(expected) if tuning else {}
            if adjusted and tuning:
                self.spent = self._spent(expected[1], own[1])
            scores[2] += self.spent
            gradient = np.concatenate([self._totals(scores[k], k) for k in self.smoothers])
            if not tuning:
                unsettled = 0.0
            elif tunings or iteration > 5 or decrement < _NEAR * len(self.response):
                noise = _noise(scores, observed, expected)
                unsettled = self._tune(own, gradient, *noise, late=unsettled < _LATE)
                tunings = tunings + 1 if unsettled > _TUNED else _MOST_TUNINGS
            try:
                root = lower_root(self._penalised_information(observed))
            except np.linalg.LinAlgError:
                root = lower_root(self._penalised_information(expected))
            gradient -= self._pull(self.estimates)
            step = lapack.dpotrs(root, gradient, lower=True)[0]
            decrement = float(step @ gradient)
            self._advance(step)
            if decrement < _CONVERGED and unsettled <= _TUNED:
                return self._result(root)
        raise _undetermined()

    def _begin(self) -> None:
        """A least-squares median, a constant S and L = 0."""
        median, level = self.smoothers[1], self.response.mean()
        information = self.products.weighted(np.ones((1, len(self.response))))[0]
        information = information[median.kept][:, median.kept]
        median.begin(information, _STARTING_EDF[1])
        totals = self._totals(self.response - level, 1)
        self.estimates[self.blocks[1]] = np.linalg.solve(information + median.penalty, totals)
        self.estimates[self.blocks[1].start] += level
        spread = np.std(self._likelihood(self.estimates).residual)
        if not spread > 1e-9 * self.response.std():
            raise _undetermined()
        self.estimates[self.blocks[2].start] = np.log(spread)
        self.current = self._likelihood(self.estimates)
        for k, own in self._own_information(self.current.expected()).items():
            self.smoothers[k].begin(own, _STARTING_EDF[k])

    def _spent(self, weights: Vector, information: Matrix) -> Vector:
        """Each row's unusual leverage on M, which adds that much of ln S to its log-likelihood.

        M can pass through a lone row, and plain likelihood then rises without end as S shrinks
        there. Restricted likelihood does not.
        """
        median = self.smoothers[1]
        leverages = weights * self.products.variances(median.covariance(information))
        return np.maximum(leverages - _USUAL_LEVERAGE, 0) / (1 - _USUAL_LEVERAGE)

    def _tune(
        self,
        information: dict[int, Matrix],
        gradient: Vector,
        curvatures: Vector,
        dispersions: Vector,
        late: bool,
    ) -> float:
        unsettled = 0.0
        for k, own in information.items():
            smoother, block, curved = self.smoothers[k], self.blocks[k], curvatures[k] * own
            totals = curved @ self.estimates[block] + gradient[block]
            unsettled += smoother.hold_edf(own)
            unsettled += smoother.improve(curved, totals, dispersions[k], late)
        return unsettled

    def _advance(self, step: Vector) -> None:
        """Halve the step until the penalised likelihood does not fall."""

        def height(found: Likelihood, estimates: Vector) -> float:
            adjusted = found.rows.sum() + self.spent @ np.log(found.spread)
            return adjusted - estimates @ self._pull(estimates) / 2

        before = height(self.current, self.estimates)
        slack = 1e-11 * (abs(before) + len(self.response))
        for _ in range(_MOST_HALVINGS):
            trial = self.estimates + step
            found = self._likelihood(trial)
            with np.errstate(all="ignore"):
                after = height(found, trial)
            if after >= before - slack and found.spread.min() > _COLLAPSE * found.spread.max():
                self.estimates, self.current = trial, found
                return
            step = step / 2
        raise _undetermined()

    def _pull(self, estimates: Vector) -> Vector:
        """The penalty's gradient."""
        return np.concatenate(
            [s.penalty @ estimates[self.blocks[k]] for k, s in self.smoothers.items()]
        )

    def _likelihood(self, estimates: Vector) -> Likelihood:
        return Likelihood.at(self.response, evaluate(self.design, self._coefficients(estimates)))

    def _coefficients(self, estimates: Matrix) -> Matrix:
        coefficients = np.zeros((3, self.design.shape[1], *estimates.shape[1:]))
        for k, smoother in self.smoothers.items():
            coefficients[k] = smoother.basis @ estimates[self.blocks[k]]
        return coefficients

    def _totals(self, values: Vector, k: int) -> Vector:
        return (self.transposed @ values) @ self.smoothers[k].basis

    def _own_information(self, weights: Matrix) -> dict[int, Matrix]:
        products = self.products.weighted(weights[:3])
        return {k: products[k][s.kept][:, s.kept] for k, s in self.smoothers.items()}

    def _penalised_information(self, weights: Matrix) -> Matrix:
        """Only the upper triangle is filled."""
        information = np.zeros((len(self.estimates),) * 2)
        for (j, k), product in zip(PAIRS, self.products.weighted(weights), strict=True):
            if j in self.smoothers:
                first, second = self.smoothers[j], self.smoothers[k]
                block = product[first.kept][:, second.kept]
                information[self.blocks[j], self.blocks[k]] = (
                    block + first.penalty if j == k else block
                )
        return information

    def _result(self, root: Matrix) -> PenalisedFit:
        edf, along = np.zeros(3), np.zeros((3, len(self.knots)))
        for k, own in self._own_information(self.current.expected()).items():
            edf[k] = self.smoothers[k].edf(own)
            along[k] = [self.smoothers[k].edf_along(own, place) for place in range(len(self.knots))]
        return PenalisedFit(
            self.knots,
            self._coefficients(self.estimates),
            self._coefficients(inverse_of_root(root).T),
            edf,
            along,
            float(-2 * self.current.rows.sum()),
        )
