"""Imputing a category by logistic or multinomial regression, with its parameters drawn."""

from dataclasses import dataclass

import numpy as np

from clinmodels.missing.centres import Centres
from clinmodels.missing.chains import Chains, stand_in
from clinmodels.missing.columns import Column
from clinmodels.missing.regressions import Regression
from clinmodels.numerics.arrays import Batch, Indices, Matrix
from clinmodels.numerics.designs import StackedDesign
from clinmodels.numerics.logistic import LogisticLikelihood
from clinmodels.numerics.multinomial import MultinomialLikelihood
from clinmodels.numerics.newton import Evaluation, maximise

# Normal priors on the log odds between any two levels keep them finite under separation.
_SLOPE_SD = 2.5  # for a standard deviation of the predictor
_INTERCEPT_SD = 10.0
_TRIES = 3
_MANY_ROWS = 40  # for each parameter
_NEAR = 0.25  # of the squared distance at which a draw lies from the mode, on average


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
        self._mode: Batch | None = None
        self._information: Batch | None = None
        self._draws = 0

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
        likelihood: LogisticLikelihood | MultinomialLikelihood = (
            LogisticLikelihood(design, self._indicators[1], self._weights)
            if self.column.levels == 2
            else MultinomialLikelihood(design, self._indicators[1:], self._weights)
        )
        posterior = _Posterior(likelihood, self._prior)
        if self._mode is None:
            # A member's chains differ only in their gaps, so one of them finds a start for all.
            firsts = np.arange(0, self._chains.size, self._chains.m)
            self._mode = self._chains.each(
                maximise(posterior.take(firsts), self._start[firsts]).parameters
            )
        normal = rng.standard_normal(self._mode.shape)
        self._mode, drawn, information = _draw_about_mode(
            posterior, self._mode, normal, self._information
        )
        self._draws += 1
        # From the second sweep on, all predictors are in. In a large sample, new values for their
        # gaps then hardly change the information, which is nearly all the cost.
        if self._draws > 1 and len(self.column.seen) >= _MANY_ROWS * normal.shape[1]:
            self._information = information
        return drawn


def _draw_about_mode(
    posterior: "_Posterior", start: Batch, normal: Batch, known: Batch | None
) -> tuple[Batch, Batch, Batch]:
    """The mode, to well within a standard error, a draw from the normal approximation there, and
    its information, which may be `known` already.

    From the last sweep's mode, a plain Newton step or two mostly suffice. The chains for which
    they don't go to the solver, which has step control and works to full precision.
    """
    mode, noise, far = start.copy(), np.empty_like(start), np.arange(len(start))
    kept = np.empty((*start.shape, start.shape[1])) if known is None else known
    for attempt in range(_TRIES + 1):
        if attempt == _TRIES:
            mode[far] = maximise(posterior, start[far]).parameters
        if known is None or attempt == _TRIES:
            _, gradient, kept[far] = posterior.evaluate(mode[far])
        else:
            gradient = posterior.gradient(mode[far])
        information = kept[far]
        pull = np.matvec(np.linalg.cholesky(information), normal[far])
        solved = np.linalg.solve(information, np.stack([gradient, pull], axis=2))
        mode[far] += solved[..., 0]
        noise[far] = solved[..., 1]
        rest = np.flatnonzero(np.vecdot(solved[..., 0], gradient) > _NEAR * start.shape[1])
        if not rest.size:
            break
        posterior, far = posterior.take(rest), far[rest]
    return mode, mode + noise, kept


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
