"""Fitting and testing over imputed sets, so that all of a resample's sets share one model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from clinmodels.numerics.approach import value_of
from clinmodels.numerics.arrays import Batch, Indices, Mask
from clinmodels.numerics.designs import Design
from clinmodels.numerics.newton import Solution
from clinmodels.numerics.quadratic import by_size
from clinmodels.numerics.rubin import PooledTest, d1, d3
from clinmodels.resampling.resamples import Resamples
from clinmodels.risk.engine.family import Baseline, Family
from clinmodels.risk.engine.fitting import Fitter, deviance
from clinmodels.risk.engine.tests import Tests


@dataclass(frozen=True)
class PooledSolution(Solution):
    """By Rubin's rules. Each set's own fit lies along the second axis of the rest."""

    own_parameters: Batch
    own_value: Batch
    own_covariance: Batch
    own_converged: Mask
    own_infinite: Mask


class PooledFitter(Fitter):
    def __init__(
        self,
        family: Family,
        design: Design,
        resamples: Resamples,
        tolerance: float,
        firth: bool,
        sets: int,
    ) -> None:
        self.sets = sets
        super().__init__(family, design, resamples, tolerance, firth)

    def places(self, members: Indices) -> Indices:
        return (self.sets * members[:, None] + np.arange(self.sets)).ravel()

    def pooled(self, fits: Solution) -> PooledSolution:
        parts = (
            fits.parameters,
            fits.value,
            fits.covariance,
            fits.converged,
            fits.infinite,
            fits.free,
        )
        *own, free = (part.reshape(-1, self.sets, *part.shape[1:]) for part in parts)
        parameters, value, covariance, converged, infinite = own
        mean = parameters.mean(axis=1)
        spread = parameters - mean[:, None]
        between = spread.mT @ spread / (self.sets - 1)
        total = covariance.mean(axis=1) + (1 + 1 / self.sets) * between
        flags: tuple[Any, Any, Any] = (
            free.any(axis=1),
            converged.all(axis=1),
            infinite.any(axis=1),
        )
        return PooledSolution(mean, value.mean(axis=1), total, *flags, *own)

    def unpooled(self, fits: Solution) -> Solution:
        assert isinstance(fits, PooledSolution)
        own = (
            fits.own_parameters,
            fits.own_value,
            fits.own_covariance,
            fits.own_converged,
            fits.own_infinite,
        )
        parameters, value, covariance, converged, infinite = (
            part.reshape(-1, *part.shape[2:]) for part in own
        )
        return Solution(
            parameters, value, covariance, fits.free.repeat(self.sets, axis=0), converged, infinite
        )

    def baseline(self, parameters: Batch) -> Baseline:
        intercepts, centres = super().baseline(parameters.repeat(self.sets, axis=0))
        # An intercept that is a parameter is pooled already, and must come back to the last bit.
        pooled = (
            parameters[:, 0]
            if self.family.has_intercept
            else intercepts.reshape(-1, self.sets).mean(axis=1)
        )
        return Baseline(pooled, centres and centres.pooled(self.sets))

    def wald(self, fits: Solution, groups: Sequence[Indices]) -> Tests:
        assert isinstance(fits, PooledSolution)
        tests, sound = Tests.blank((len(fits.free), len(groups))), np.flatnonzero(fits.converged)
        estimates, covariances = (
            np.moveaxis(own[sound], 1, 0) for own in (fits.own_parameters, fits.own_covariance)
        )
        df_complete = np.maximum(self.effective_size.mean() - fits.free[sound].sum(axis=1), 1)[
            :, None
        ]
        for chosen, places in by_size(groups):
            blocks = covariances[..., places[:, :, None], places[:, None, :]]
            tests.put(
                (sound[:, None], chosen), _as_tests(d1(estimates[..., places], blocks, df_complete))
            )
        return tests

    def _ratio(self, members: Indices, larger: Solution, smaller: Solution) -> Tests:
        objective = self.objective(members, larger.free)
        above, below = (
            value_of(objective, fit.parameters.repeat(self.sets, axis=0))
            for fit in (larger, smaller)
        )
        own, df = deviance(larger, smaller)
        at_pooled = 2 * (above - below).reshape(-1, self.sets).mean(axis=1)
        # Infinite estimates have no mean to evaluate at.
        return _as_tests(d3(own, np.where(larger.diverged, own, at_pooled), df, self.sets))


def _as_tests(test: PooledTest) -> Tests:
    return Tests(test.statistic * test.df1, test.df1.astype(float), test.log_p)
