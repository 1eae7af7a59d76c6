"""The measures of a time to an event, with their intervals."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import pandas as pd

from clinmodels.measures.assessment import Assessment, Estimate, mean_estimate, skill_estimate
from clinmodels.measures.censoring import Censoring
from clinmodels.measures.concordance import concordance_influence, ranks_of
from clinmodels.measures.curves import Curve
from clinmodels.measures.survival_calibration import (
    CoxSlope,
    cox_slope,
    inverse_cloglog,
    level_shift,
    recalibration,
)
from clinmodels.measures.survival_curves import survival_curve
from clinmodels.measures.survival_groups import (
    Group,
    follow_up_table,
    groups_of,
    horizon_table,
    risk_group,
)
from clinmodels.numerics.arrays import Batch, Indices, Vector, ratio
from clinmodels.numerics.efron import Denominators, TiedEvents
from clinmodels.numerics.newton import REPORTING_TOLERANCE
from clinmodels.numerics.risk_sets import RiskSets, risk_order


class SurvivalAssessment(Assessment):
    """What is public has the caller's order of rows; what is private, `risk_order`."""

    def __init__(
        self, time: Vector, events: Vector, horizon: float, linear: Batch, risks: Batch
    ) -> None:
        self.time, self.events, self.horizon = time, events, horizon
        self.linear, self.risks = linear, risks
        order = risk_order(time, events)
        self._back = order.argsort()
        self._linear, self._risks = linear[:, order], risks[:, order]
        self._sets = RiskSets(time[order], events[order])
        self._censoring = Censoring(self._sets, horizon)
        self._ones = np.ones((1, len(time)))
        self._weights = self._censoring.weights(self._ones)[0]

    @cached_property
    def observed(self) -> float:
        """The Kaplan-Meier risk at the horizon; NaN if follow-up ends before it."""
        return float(np.mean(self._weights * self._censoring.happened))

    @cached_property
    def ranked(self) -> tuple[Vector, Batch]:
        c, influence = concordance_influence(self._ranks, self._sets, self._ones[0])
        return c, influence[:, self._back]

    @property
    def uno(self) -> Estimate:
        """C for the events up to the horizon, weighted for censoring (Uno et al., 2011)."""
        sets = self._sets.until(self.horizon)
        c, influence = concordance_influence(self._ranks, sets, np.square(self._weights))
        known = np.where(np.isnan(self.observed), np.nan, c)
        return Estimate(known, np.vecdot(influence, influence))

    @property
    def roc_area(self) -> float:
        """For the events by the horizon against those who outlast it, weighted for censoring."""
        return float(np.trapezoid(self.roc["sensitivity"], 1 - self.roc["specificity"]))

    @property
    def slope(self) -> Estimate:
        return Estimate(self._line.slope, self._line.variance)

    @cached_property
    def intercept(self) -> Estimate:
        shift, rise = level_shift(self._linear, self._ones, np.array([self.observed]))
        residuals = self._happened - inverse_cloglog(self._linear + shift[:, None])
        return Estimate(shift, ratio(mean_estimate(residuals).variances, rise * rise))

    @property
    def status(self) -> tuple[Vector, Vector]:
        weights, happened = self._weights[self._back], self._censoring.happened[self._back]
        return weights * happened, weights * (1 - happened)

    def groups(self, count: int) -> pd.DataFrame:
        return horizon_table(self._groups(count), self.horizon)

    def follow_up(self, groups: int) -> pd.DataFrame:
        """Kaplan-Meier curves by rising risk, with a row for each `group` and `time`: the number
        `at_risk`, the cumulative `rate` of the event with its `lower` and `upper` limits, and the
        group's mean predicted `risk` at the horizon.
        """
        return follow_up_table(self._groups(groups))

    def _groups(self, count: int) -> Iterator[Group]:
        return groups_of(self._sets, risk_group(self._ranks, count), self._risks)

    @cached_property
    def _ranks(self) -> Indices:
        return ranks_of(self._linear)

    @cached_property
    def _line(self) -> CoxSlope:
        return cox_slope(self._linear, self._sets, self._ones, tolerance=REPORTING_TOLERANCE)

    @cached_property
    def _happened(self) -> Batch:
        return self._linearised(self._censoring.happened[None])

    def _linearised(self, values: Batch) -> Batch:
        return self._censoring.linearised(self._weights * values)

    def _curves(self) -> list[Curve]:
        if np.isnan(self.observed):
            return []
        sets = zip(self._linear, self._ranks, strict=True)
        return [survival_curve(own, ranks, self._sets, self.horizon) for own, ranks in sets]

    def _other_measures(self) -> dict[str, Vector]:
        happened, rate = self._censoring.happened[None], self.observed
        errors = self._linearised(np.square(self._risks - happened))
        null_errors = self._linearised(np.square(rate - happened))[0]
        log_ratio = np.log(ratio(rate if rate > 0 else np.nan, self._risks.mean(axis=1)))
        greenwood = ratio(self._happened.var() / len(self.time), rate * rate)
        return {
            "brier": mean_estimate(errors).interval(0, 1),
            "r2_nagelkerke": Estimate(self._line.r2, self._r2_variance()).interval(0, 1),
            "uno_c": self.uno.interval(0, 1),
            "joint_intercept": self._joint_intercept().interval(),
            "observed_expected": np.exp(
                Estimate(log_ratio, np.full_like(log_ratio, greenwood)).interval()
            ),
            "scaled_brier": skill_estimate(errors, null_errors).interval(most=1)
            if 0 < rate < 1 - 1e-12
            else np.full(3, np.nan),
        }

    def _joint_intercept(self) -> Estimate:
        if np.isnan(self.observed):
            return Estimate(*np.full((2, len(self._linear)), np.nan))
        fits = [recalibration(own[None], self._sets, self.horizon) for own in self._linear]
        found = [(np.nan, np.nan) if fit is None else (fit[0][0], fit[1][0, 0]) for fit in fits]
        return Estimate(*np.transpose(found))

    def _r2_variance(self) -> Vector:
        """By the delta method, from what each row adds to the line's and the null likelihood."""
        slope, r2 = self._line.slope, self._line.r2[:, None]
        if not (slope > 0).all():
            return np.full_like(slope, np.nan)
        centred = self._linear - self._linear.mean(axis=1, keepdims=True)
        fitted, _ = self._contributions(slope[:, None] * centred)
        null, mean_null = self._contributions(0 * self._ones)
        ceiling = -np.expm1(2 * mean_null)
        influence = (1 - r2 * ceiling) * (fitted - null) + r2 * (1 - ceiling) * null
        return mean_estimate(2 * influence / ceiling).variances

    def _contributions(self, linear: Batch) -> tuple[Batch, Vector]:
        """The log-likelihood's derivative in each row's weight, and its mean for a row."""
        sets = self._sets
        sums = Denominators(TiedEvents(sets, self._ones, len(linear)), linear)
        rows = sets.events * sums.linear - sums.exposure(sums.inverse)
        shared = sums.tied.sum(np.log(sums.inverse)) / sets.ties
        rows[:, sets.event_rows] += np.repeat(shared, sets.ties, axis=1)
        return rows, sums.log_likelihood / len(sets.time)
