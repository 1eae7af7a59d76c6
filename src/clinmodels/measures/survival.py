"""A time to an event, and its measures at a horizon."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clinmodels.measures.binary import open_risks
from clinmodels.measures.censoring import Censoring
from clinmodels.measures.concordance import harrell_c, ranks_of
from clinmodels.measures.outcomes import Measures, Predictions, Weighting
from clinmodels.measures.survival_assessment import SurvivalAssessment
from clinmodels.measures.survival_calibration import (
    cloglog,
    cox_slope,
    inverse_cloglog,
    level_shift,
    unit_slope,
)
from clinmodels.numerics.arrays import Batch, Indices, Mask, Vector, ratio
from clinmodels.numerics.risk_sets import RiskSets, risk_order


@dataclass(frozen=True)
class SurvivalOutcome:
    """Rows are in any order. A linear predictor is log(-log(1 - risk)) at the horizon."""

    time: Vector
    events: Vector  # over the whole of follow-up
    horizon: float

    def take(self, rows: Indices) -> "SurvivalOutcome":
        return SurvivalOutcome(self.time[rows], self.events[rows], self.horizon)

    def risks(self, predictions: Predictions) -> Batch:
        given = predictions.risks
        return inverse_cloglog(predictions.linear) if given is None else given

    def predictions(self, risks: Batch) -> Predictions:
        return Predictions(cloglog(open_risks(risks)), risks)

    def summaries(self) -> dict[str, Vector]:
        """The event and the Nelson-Aalen hazard at each row's time (White and Royston 2009)."""
        _, sets, _ = self._sorted
        ones = np.ones((1, len(self.time)))
        hazard = (sets.failing(ones) / sets.at_risk(ones))[0, ::-1].cumsum()
        return {"event": self.events, "hazard": np.append(0, hazard)[sets.passed(self.time)]}

    def assess(self, predictions: Predictions) -> SurvivalAssessment:
        risks = self.risks(predictions)
        return SurvivalAssessment(self.time, self.events, self.horizon, predictions.linear, risks)

    def informative(self, counts: Batch) -> Mask:
        """Without an event by the horizon, or anyone to outlast it, all risks are 0 or 1."""
        held = counts > 0
        first = np.where(held & (self.events > 0), self.time, np.inf).min(axis=1, keepdims=True)
        outlasts = (self.time > first) | ((self.time == first) & (self.events == 0))
        return (first[:, 0] <= self.horizon) & (held & outlasts).any(axis=1)

    def reaches(self, counts: Batch) -> Mask:
        return np.logical_or.reduce(counts[:, self.time >= self.horizon], axis=1)

    def by_horizon(self) -> Vector:
        return self.events * (self.time <= self.horizon)

    def measure(
        self, predictions: Predictions, weightings: Sequence[Weighting], finite: Mask
    ) -> list[Measures]:
        order, sets, censoring = self._sorted
        linear = predictions.linear.take(order, axis=1)
        errors = np.square(self.risks(predictions).take(order, axis=1) - censoring.happened)
        unknown, finite = np.isnan(linear).any(axis=1), finite & np.isfinite(linear).all(axis=1)
        ranks = ranks_of(np.clip(linear, -1e300, 1e300))
        linear[~finite] = 0
        sorted_counts = [np.asarray(each.counts, float).take(order, axis=1) for each in weightings]
        concordances = np.where(unknown, np.nan, harrell_c(ranks, sets, sorted_counts))
        found = []
        for counts, c, side in zip(sorted_counts, concordances, weightings, strict=True):
            weights, total = censoring.weights(counts), counts.sum(axis=1)
            if side.maximum is None:
                line = cox_slope(linear, sets, counts, finite)
            else:
                line = unit_slope(side.maximum, sets, counts, finite, ranks.max(axis=1) > 0)
            shift, _ = level_shift(linear, counts, ratio(weights @ censoring.happened, total))
            found.append(
                {
                    "c_statistic": c,
                    "somers_d": 2 * c - 1,
                    "calibration_slope": line.slope,
                    "calibration_intercept": np.where(finite, shift, np.nan),
                    "brier": ratio(np.vecdot(errors, weights), total),
                    "r2_nagelkerke": line.r2,
                }
            )
        return found

    @cached_property
    def _sorted(self) -> tuple[Indices, RiskSets, Censoring]:
        order = risk_order(self.time, self.events)
        sets = RiskSets(self.time[order], self.events[order])
        return order, sets, Censoring(sets, self.horizon)
