"""Imputing a category by logistic or multinomial regression, with its parameters drawn."""

from dataclasses import dataclass

import numpy as np

from clinmodels.missing.chains import Chains
from clinmodels.missing.columns import Column
from clinmodels.missing.linear import inverse_root
from clinmodels.missing.regressions import Regression
from clinmodels.numerics.arrays import Batch, Indices, Matrix
from clinmodels.numerics.designs import StackedDesign
from clinmodels.numerics.logistic import LogisticLikelihood
from clinmodels.numerics.multinomial import MultinomialLikelihood
from clinmodels.numerics.newton import Evaluation, Solution, maximise
from clinmodels.numerics.segments import Centres

# Normal priors on the log odds between any two levels keep them finite under separation.
_SLOPE_SD = 2.5  # for a standard deviation of the predictor
_INTERCEPT_SD = 10.0
_TRIES = 3
_MANY_ROWS, _ENOUGH_ROWS = 40, 3  # for each parameter
_MANY_PARAMETERS = 50
_NEAR = 0.25  # of the squared distance at which a draw lies from the mode, on average
_TOLERANCE = 1e-2  # of the solver: a last step of a tenth of a standard error


class Categories:
    def __init__(
        self, chains: Chains, column: Column, centres: Centres | None, sweeps: int
    ) -> None:
        self.column, self._chains = column, chains
        self._others = chains.others(column)
        place = chains.places[column.name]
        # Centres enter through their effects on each contrast, drawn from a linear model.
        targets = range(place.start, place.stop) if centres else ()
        self._by_centre = [Regression(chains, column, target, centres) for target in targets]
        self._rows = column.seen[chains.counts[:, column.seen].any(axis=0)]
        if not self._rows.size:
            self._rows = column.seen
        levels = column.level_of(column.values[self._rows])
        self._indicators = (levels == np.arange(column.levels)[:, None]).astype(float)
        self._weights = chains.weights.take(self._rows, axis=1)
        tallies = self._weights @ self._indicators.T
        self._possible = tallies > 0
        unobserved = ~self._possible.any(axis=1)
        self._possible[unobserved, column.level_of(np.array(column.stand_in))] = True
        width = len(self._others) + len(targets)
        self._prior = _prior_precision(column.levels, width)
        start = np.zeros((chains.size, column.levels - 1, width))
        start[:, :, 0] = np.log((tallies[:, 1:] + 0.5) / (tallies[:, :1] + 0.5))
        self._mode = start.reshape(chains.size, -1)
        self._sharing = _sharing(len(column.seen), self._mode.shape[1], sweeps)
        self._shared_root: Batch | None = None
        self._draws = 0

    def draw(self, gram: Batch, lacking: Batch, rng: np.random.Generator) -> Batch:
        column = self.column
        known = self._chains.block(self._others, self._rows)
        lacking = lacking[:, self._others]
        if self._by_centre:
            effects = np.stack([self._centre_effects(r, gram, rng) for r in self._by_centre], 1)
            known = np.concatenate([known, effects[:, :, self._rows]], axis=1)
            lacking = np.concatenate([lacking, effects[:, :, column.gaps]], axis=1)
        parameters = self._draw_parameters(StackedDesign(known), rng)
        log_odds = np.zeros((len(known), column.levels, len(column.gaps)))
        log_odds[:, 1:] = parameters.reshape(len(known), column.levels - 1, -1) @ lacking
        log_odds[~self._possible] = -np.inf
        ladder = np.exp(log_odds - log_odds.max(axis=1, keepdims=True)).cumsum(axis=1)
        points = ladder[:, -1:] * rng.random(ladder[:, -1:].shape)
        assert column.codes is not None
        return column.codes[(ladder[:, :-1] <= points).sum(axis=1)]

    def _centre_effects(self, model: Regression, gram: Batch, rng: np.random.Generator) -> Batch:
        effects = model.draw(gram, rng).effects
        assert effects is not None
        # On about the scale of log odds, so that the prior is as weak as for other predictors.
        return 4 * effects

    def _draw_parameters(self, design: StackedDesign, rng: np.random.Generator) -> Batch:
        likelihood: LogisticLikelihood | MultinomialLikelihood = (
            LogisticLikelihood(design, self._indicators[1], self._weights)
            if self.column.levels == 2
            else MultinomialLikelihood(design, self._indicators[1:], self._weights)
        )
        posterior = _Posterior(likelihood, self._prior)
        shares = self._draws < self._sharing
        # A member's chains differ only in their gaps, so one of them finds a start for all. What
        # they share is found again in the second sweep, when all predictors are in.
        if self._draws < 1 + shares:
            firsts = np.arange(0, self._chains.size, self._chains.m)
            found = _solve(posterior.take(firsts), self._mode[firsts])
            self._mode = self._chains.each(found.parameters)
            if shares:
                self._shared_root = self._chains.each(np.linalg.cholesky(found.covariance))
        self._draws += 1
        known = self._shared_root if shares else None
        self._mode, root = _approach_mode(posterior, self._mode, known)
        return self._mode + np.matvec(root, rng.standard_normal(self._mode.shape))


def _sharing(rows: int, parameters: int, sweeps: int) -> int:
    """For how many sweeps a member's chains share one information, which is nearly all the cost.

    In a large sample, other values in the predictors' gaps hardly change it. In a smaller one, the
    draw that is kept has the chain's own.
    """
    if rows >= _MANY_ROWS * parameters:
        return sweeps
    dear = parameters >= _MANY_PARAMETERS and rows >= _ENOUGH_ROWS * parameters
    return sweeps - 1 if dear else 0


def _solve(posterior: "_Posterior", start: Batch) -> Solution:
    return maximise(posterior, start, tolerance=_TOLERANCE, finite=True)


def _approach_mode(
    posterior: "_Posterior", start: Batch, known: Batch | None
) -> tuple[Batch, Batch]:
    """The mode, to well within a standard error, and a square root of the covariance there, which
    may be `known` already.

    From the last sweep's mode, a plain Newton step or two mostly suffice. The chains for which
    they don't go to the solver, which has step control.
    """
    mode, far = start.copy(), np.arange(len(start))
    roots = np.empty((*start.shape, start.shape[1])) if known is None else known
    for _ in range(_TRIES):
        if known is None:
            _, gradient, information = posterior.evaluate(mode[far])
            roots[far] = inverse_root(information)
        else:
            gradient = posterior.gradient(mode[far])
        root = roots if len(far) == len(roots) else roots[far]
        step = np.vecmat(gradient, root)  # in standard errors
        mode[far] += np.matvec(root, step)
        rest = np.flatnonzero(np.vecdot(step, step) > _NEAR * start.shape[1])
        if not rest.size:
            return mode, roots
        posterior, far = posterior.take(rest), far[rest]
    found = _solve(posterior, start[far])
    mode[far], roots[far] = found.parameters, np.linalg.cholesky(found.covariance)
    return mode, roots


@dataclass(frozen=True)
class _Posterior:
    likelihood: LogisticLikelihood | MultinomialLikelihood
    precision: Matrix

    def take(self, members: Indices) -> "_Posterior":
        return _Posterior(self.likelihood.take(members), self.precision)

    def gradient(self, parameters: Batch) -> Batch:
        return self.likelihood.gradient(parameters) - parameters @ self.precision

    def evaluate(self, parameters: Batch) -> Evaluation:
        value, gradient, information = self.likelihood.evaluate(parameters)
        pull = parameters @ self.precision
        information += self.precision
        return Evaluation(value - np.vecdot(pull, parameters) / 2, gradient - pull, information)


def _prior_precision(levels: int, width: int) -> Matrix:
    """The same whichever level is the reference."""
    spread = np.append(_INTERCEPT_SD, np.full(width - 1, _SLOPE_SD))
    return np.kron(2 * (np.eye(levels - 1) - 1 / levels), np.diag(spread**-2))
