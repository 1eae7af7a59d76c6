"""The logistic families with an intercept for each centre."""

from dataclasses import dataclass, replace

import numpy as np

from clinmodels.numerics.aliasing import Aliasing
from clinmodels.numerics.arrays import Batch, Indices, Mask, Vector
from clinmodels.numerics.designs import Design
from clinmodels.numerics.fixed_intercepts import FixedInterceptLikelihood
from clinmodels.numerics.newton import Objective, Solution
from clinmodels.numerics.random_intercepts import START_SD, RandomInterceptLikelihood, centre_sd
from clinmodels.numerics.segments import Centres
from clinmodels.resampling.resamples import Resamples
from clinmodels.risk.centres import CentreEffects
from clinmodels.risk.engine.family import Baseline, Family, Logistic


@dataclass(frozen=True)
class _ByCentre(Family):
    events: Vector
    centres: Centres

    def _weights(self, resamples: Resamples) -> Batch:
        present = (self.centres.sums(resamples.train) > 0).astype(float)
        return present if resamples.copies is None else present * resamples.copies


class RandomIntercepts(_ByCentre):
    """Its own parameter is the SD of the centres."""

    def likelihood(self, design: Design, resamples: Resamples) -> Objective:
        return RandomInterceptLikelihood(
            design, self.events, self.centres, resamples.train, resamples.copies
        )

    def start(self, resamples: Resamples) -> Batch:
        return np.insert(Logistic(self.events).start(resamples), 1, START_SD, axis=1)

    def canonical(self, fit: Solution) -> Solution:
        signs = np.ones_like(fit.parameters)
        signs[:, -1] = np.copysign(1, fit.parameters[:, -1])
        covariance = fit.covariance * signs[:, :, None] * signs[:, None, :]
        return replace(fit, parameters=fit.parameters * signs, covariance=covariance)

    def baseline(self, likelihood: Objective, resamples: Resamples, parameters: Batch) -> Baseline:
        assert isinstance(likelihood, RandomInterceptLikelihood)
        weights, sd = self._weights(resamples), centre_sd(parameters[:, -1])
        effects = CentreEffects(
            *likelihood.effects(parameters), weights, sd, np.zeros_like(weights)
        )
        return Baseline(parameters[:, 0], effects)


class FixedIntercepts(_ByCentre):
    has_intercept = False

    def likelihood(self, design: Design, resamples: Resamples) -> Objective:
        return FixedInterceptLikelihood(
            design, self.events, self.centres, resamples.train, resamples.copies
        )

    @property
    def profiled(self) -> int:
        return self.centres.count

    def aliasing(self, design: Design, resamples: Resamples, likelihood: Objective) -> Aliasing:
        assert isinstance(likelihood, FixedInterceptLikelihood)
        return _WithinCentres(likelihood, len(resamples), design.width)

    def baseline(self, likelihood: Objective, resamples: Resamples, parameters: Batch) -> Baseline:
        assert isinstance(likelihood, FixedInterceptLikelihood)
        intercepts, errors = np.nan_to_num(likelihood.effects(parameters))
        weights = self._weights(resamples)
        shares = weights / weights.sum(axis=1, keepdims=True)
        mean, variances = np.vecdot(intercepts, shares), np.square(errors)
        variances = variances * (1 - 2 * shares) + np.vecdot(variances, shares * shares)[:, None]
        effects = (intercepts - mean[:, None]) * (weights > 0)
        adjusted = np.broadcast_to(likelihood.one_class, weights.shape).astype(float)
        return Baseline(mean, CentreEffects(effects, np.sqrt(variances), weights, None, adjusted))


class _WithinCentres(Aliasing):
    """Fixed intercepts also absorb whatever varies only between centres."""

    def __init__(self, likelihood: FixedInterceptLikelihood, size: int, width: int) -> None:
        self._likelihood = likelihood
        self.affected = ~likelihood.estimable(np.ones((size, width), bool))[:, 1:].all(axis=1)

    def estimable(self, members: Indices, wanted: Mask) -> Mask:
        return (
            self._likelihood.take(members).estimable(wanted)
            if self.affected[members].any()
            else wanted
        )
