"""The Cox family. Its baseline hazard at the horizon takes the place of an intercept."""

import numpy as np

from clinmodels.measures.survival import SurvivalOutcome
from clinmodels.numerics.aliasing import Aliasing
from clinmodels.numerics.arrays import Batch, Vector
from clinmodels.numerics.cox import CoxLikelihood
from clinmodels.numerics.designs import Design
from clinmodels.numerics.efron import log_baseline_hazard
from clinmodels.numerics.newton import Objective
from clinmodels.numerics.risk_sets import RiskSets
from clinmodels.resampling.resamples import Resamples
from clinmodels.risk.engine.family import Baseline, Family
from clinmodels.risk.equation import Hazard


class Cox(Family):
    has_intercept = False

    def __init__(self, outcome: SurvivalOutcome) -> None:
        self.outcome, self.risk_sets = outcome, RiskSets(outcome.time, outcome.events)

    def likelihood(self, design: Design, resamples: Resamples) -> Objective:
        return CoxLikelihood(design, self.risk_sets, resamples.train)

    def aliasing(self, design: Design, resamples: Resamples, likelihood: Objective) -> Aliasing:
        """Rows censored before the first event are in no risk set, and so determine nothing."""
        counts, time = resamples.train, self.outcome.time
        first = np.where(counts * self.outcome.events > 0, time, time.max()).min(axis=1)
        return Aliasing.among_rows(design, counts * (time >= first[:, None]))

    def effective_size(self, resamples: Resamples) -> Vector:
        return resamples.train @ self.outcome.events

    def baseline(self, likelihood: Objective, resamples: Resamples, parameters: Batch) -> Baseline:
        assert isinstance(likelihood, CoxLikelihood)
        linear, horizon = likelihood.design.combine(parameters), np.array([self.outcome.horizon])
        return Baseline(log_baseline_hazard(self.risk_sets, linear, resamples.train, horizon)[:, 0])

    def hazard(self, design: Design, parameters: Batch, sets: int = 1) -> Hazard:
        """For the sample's own fit, over all of its follow-up."""
        linear, horizon = design.combine(parameters.repeat(sets, axis=0)), self.outcome.horizon
        times = np.append(self.risk_sets.times[::-1], self.outcome.time.max())
        ones = np.ones((1, linear.shape[1]))
        logs = log_baseline_hazard(self.risk_sets, linear, ones, np.append(times, horizon))
        logs = logs.mean(axis=0)
        return Hazard(horizon, times, np.exp(logs[:-1] - logs[-1]), stepwise=True)
