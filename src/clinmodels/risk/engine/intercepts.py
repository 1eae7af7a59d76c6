"""The logistic families with an intercept for each centre."""

from dataclasses import dataclass, replace

import numpy as np

from clinmodels.errors import FitError, option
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

_LEAST_MEAN_SIZE = 5


@dataclass(frozen=True)
class _ByCentre(Family):
    events: Vector
    centres: Centres

    def __post_init__(self) -> None:
        if not self._informative_sizes.size:
            raise FitError(
                "No centre has both an event and a non-event, so the centres' intercepts cannot be "
                f"estimated. Check that {option('cluster=', '--cluster')} names the centres, not "
                "the patients, and that the outcome is not a trait of the centre."
            )

    @property
    def _informative_sizes(self) -> Indices:
        events, sizes = self.centres.sums(self.events), self.centres.sizes
        return sizes[(events > 0) & (events < sizes)]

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


@dataclass(frozen=True)
class FixedIntercepts(_ByCentre):
    has_intercept = False

    def __post_init__(self) -> None:
        """In centres of m patients, log odds ratios come out about m / (m - 1) times too big."""
        super().__post_init__()
        if (size := self._informative_sizes.mean()) < _LEAST_MEAN_SIZE:
            random = option('intercepts="random"', "--intercepts random")
            raise FitError(
                f"The centres that have both outcomes hold {size:.3g} patients on average. With "
                f"under {_LEAST_MEAN_SIZE}, fixed intercepts badly inflate the odds ratios. "
                f"Use {random}."
            )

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
        # Only the sample's own SEs are reported, so resamples are spared the covariance.
        covariance = None if resamples.place else _covariance(likelihood, parameters)
        mean, effects, errors = likelihood.deviations(parameters, covariance)
        weights = self._weights(resamples)
        adjusted = np.broadcast_to(likelihood.one_class, weights.shape).astype(float)
        return Baseline(mean, CentreEffects(effects, errors, weights, None, adjusted))


def _covariance(likelihood: Objective, parameters: Batch) -> Batch:
    """Of the coefficients that are in the model."""
    kept = parameters != 0
    information = likelihood.evaluate(parameters).information * kept[:, None] * kept[..., None]
    return np.linalg.pinv(information, rtol=1e-10, hermitian=True)


class _WithinCentres(Aliasing):
    """Fixed intercepts also absorb whatever varies only between centres."""

    def __init__(self, likelihood: FixedInterceptLikelihood, size: int, width: int) -> None:
        self._likelihood = likelihood
        lost = ~likelihood.estimable(np.ones((size, width), bool))[:, 1:]
        self.affected = np.logical_or.reduce(lost, axis=1)

    def estimable(self, members: Indices, wanted: Mask) -> Mask:
        return (
            self._likelihood.take(members).estimable(wanted)
            if self.affected[members].any()
            else wanted
        )
