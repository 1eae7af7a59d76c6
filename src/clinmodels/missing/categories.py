"""Imputing a category by logistic or multinomial regression, with its parameters drawn."""

from dataclasses import dataclass

import numpy as np

from clinmodels.missing.centres import Centres
from clinmodels.missing.chains import Chains, stand_in
from clinmodels.missing.columns import Column
from clinmodels.missing.linear import root
from clinmodels.missing.regressions import Regression
from clinmodels.numerics.arrays import Batch, Indices, Matrix, diagonals
from clinmodels.numerics.designs import StackedDesign
from clinmodels.numerics.logistic import LogisticLikelihood
from clinmodels.numerics.multinomial import MultinomialLikelihood
from clinmodels.numerics.newton import Evaluation, Objective, maximise

# Normal priors on the log odds between any two levels keep them finite under separation.
_SLOPE_SD = 2.5  # for a standard deviation of the predictor
_INTERCEPT_SD = 10.0
_TOLERANCE = 1e-3  # the draw then moves the parameters by a whole standard error


class Categories:
    def __init__(self, chains: Chains, column: Column, centres: Centres | None) -> None:
        self.column, self._chains = column, chains
        self._others = chains.others(column)
        place = chains.places[column.name]
        # Centres enter through their effects on each contrast, drawn from a linear model.
        targets = range(place.start, place.stop) if centres else ()
        self._by_centre = [Regression(chains, column, target, centres) for target in targets]
        levels = column.level_of(column.values[column.seen])
        self._indicators = (levels == np.arange(column.levels)[:, None]).astype(float)
        self._weights = chains.weights[:, column.seen]
        tallies = self._weights @ self._indicators.T
        self._possible = tallies > 0
        unobserved = ~self._possible.any(axis=1)
        self._possible[unobserved, column.level_of(np.array(stand_in(column)))] = True
        width = len(self._others) + len(targets)
        self._prior = _prior_precision(column.levels, width)
        start = np.zeros((chains.size, column.levels - 1, width))
        start[:, :, 0] = np.log((tallies[:, 1:] + 0.5) / (tallies[:, :1] + 0.5))
        self._start = start.reshape(chains.size, -1)

    def draw(self, gram: Batch, lacking: Batch, rng: np.random.Generator) -> Batch:
        column = self.column
        known = self._chains.design.take(self._others, axis=1).take(column.seen, axis=2)
        lacking = lacking[:, self._others]
        if self._by_centre:
            effects = np.stack([self._centre_effects(r, gram, rng) for r in self._by_centre], 1)
            known = np.concatenate([known, effects[:, :, column.seen]], axis=1)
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
        likelihood: Objective = (
            LogisticLikelihood(design, self._indicators[1], self._weights)
            if self.column.levels == 2
            else MultinomialLikelihood(design, self._indicators[1:], self._weights)
        )
        mode = maximise(_Posterior(likelihood, self._prior), self._start, tolerance=_TOLERANCE)
        self._start = mode.parameters
        factor = root(mode.covariance, diagonals(mode.covariance).max(axis=1))
        return mode.parameters + np.matvec(factor, rng.standard_normal(self._start.shape))


@dataclass(frozen=True)
class _Posterior:
    likelihood: Objective
    precision: Matrix

    def take(self, members: Indices) -> "_Posterior":
        return _Posterior(self.likelihood.take(members), self.precision)

    def evaluate(self, parameters: Batch) -> Evaluation:
        value, gradient, information = self.likelihood.evaluate(parameters)
        pull = parameters @ self.precision
        information += self.precision
        return Evaluation(value - np.vecdot(pull, parameters) / 2, gradient - pull, information)


def _prior_precision(levels: int, width: int) -> Matrix:
    """The same whichever level is the reference."""
    spread = np.append(_INTERCEPT_SD, np.full(width - 1, _SLOPE_SD))
    return np.kron(2 * (np.eye(levels - 1) - 1 / levels), np.diag(spread**-2))
