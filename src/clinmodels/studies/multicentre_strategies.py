"""The ways to model several centres, each fitted to one sample and predicting a population."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Mask, Matrix, Vector
from clinmodels.numerics.designs import SharedDesign
from clinmodels.numerics.fixed_intercepts import FixedInterceptLikelihood
from clinmodels.numerics.logistic import LogisticLikelihood, logit
from clinmodels.numerics.marginal import centre_marginal, normal_marginal
from clinmodels.numerics.newton import QUADRATIC_TOLERANCE, Objective, maximise
from clinmodels.numerics.random_intercepts import START_SD, RandomInterceptLikelihood, centre_sd
from clinmodels.studies.multicentre_population import Population

STRATEGIES = {
    "standard": "Standard logistic",
    "random_conditional": "Random, conditional",
    "random_average": "Random, average",
    "random_marginal": "Random, marginal",
    "fixed_conditional": "Fixed, conditional",
    "fixed_average": "Fixed, average",
    "fixed_marginal": "Fixed, marginal",
    "forest": "Random forest",
}
_LEAST_SPLIT = 10  # rows in a node; smaller ones would give votes and not risks


class Fitted(NamedTuple):
    """One model's log odds for every row of the population."""

    name: str
    average: Vector
    marginal: Vector | None = None
    effects: Vector | None = None  # what each centre adds to `average`; 0 outside the sample


@dataclass(frozen=True)
class Sample:
    population: Population
    rows: Indices

    @property
    def events(self) -> Vector:
        return self.population.events[self.rows]

    @property
    def columns(self) -> Matrix:
        return self.population.columns.take(self.rows, axis=1)


def regressions(sample: Sample) -> Iterator[Fitted]:
    """Those of the three regressions that have finite estimates."""
    design, events = SharedDesign(sample.columns), sample.events
    centres, ones = sample.population.centres.take(sample.rows), np.ones((1, len(events)))
    everyone, empty = sample.population.columns, np.zeros((1, design.width))
    standard = _estimates(LogisticLikelihood(design, events, ones), empty)
    if standard is None:  # then the others are separated too
        return
    yield Fitted("standard", standard[0] @ everyone)

    start = np.append(standard, [[START_SD]], axis=1)  # of the random intercepts' fit
    fixed = FixedInterceptLikelihood(design, events, centres, ones)
    slopes = np.arange(design.width)[None] > 0
    estimable = (fixed.estimable(slopes) == slopes).all()
    found = _estimates(fixed, standard * slopes, slopes) if estimable else None
    if found is not None:
        mean, effects, errors = fixed.deviations(found)
        linear = found @ everyone + mean
        marginal = centre_marginal(linear, effects, np.sign(centres.sizes)[None])
        yield Fitted("fixed", linear[0], marginal[0], effects[0])
        variance = (effects**2 - errors**2).sum() / np.count_nonzero(centres.sizes)
        if variance > 2 * np.square(errors).max():  # then the two fits are much alike
            start = np.array([[*mean, *found[0, 1:], np.sqrt(variance)]])

    random = RandomInterceptLikelihood(design, events, centres, ones)
    if (found := _estimates(random, start)) is not None:
        linear = found[:, :-1] @ everyone
        marginal = normal_marginal(linear, centre_sd(found[:, -1]))
        yield Fitted("random", linear[0], marginal[0], random.effects(found)[0][0])


def forest(sample: Sample, trees: int, seed: int) -> Iterator[Fitted]:
    """A probability forest of the predictors alone."""
    from sklearn.ensemble import RandomForestClassifier

    model = RandomForestClassifier(trees, min_samples_split=_LEAST_SPLIT, random_state=seed)
    model.fit(sample.columns[1:].T, sample.events)
    risks = model.predict_proba(sample.population.columns[1:].T)[:, 1]
    # A risk of 0 or 1 has no log odds, so it becomes half of one tree's vote.
    yield Fitted("forest", logit(risks.clip(0.5 / trees, 1 - 0.5 / trees)))


def _estimates(objective: Objective, start: Batch, free: Mask | None = None) -> Batch | None:
    solution = maximise(objective, start, free, QUADRATIC_TOLERANCE)
    return solution.parameters if solution.converged[0] and not solution.diverged[0] else None
