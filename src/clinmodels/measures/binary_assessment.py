"""The measures of a yes-or-no outcome, with their intervals."""

from functools import cached_property

import numpy as np
import pandas as pd

from clinmodels.measures.assessment import Assessment, Estimate, mean_estimate, skill_estimate
from clinmodels.measures.calibration import CalibrationLine, calibration_line
from clinmodels.measures.curves import Curve, binary_curve
from clinmodels.measures.discrimination import c_influence, c_statistic
from clinmodels.measures.hosmer_lemeshow import RiskGroups, risk_groups
from clinmodels.numerics.arrays import Batch, Vector, ratio
from clinmodels.numerics.distributions import binomial_interval
from clinmodels.numerics.newton import REPORTING_TOLERANCE
from clinmodels.numerics.ranks import TIE, Ranking, Tally


class BinaryAssessment(Assessment):
    def __init__(self, events: Vector, linear: Batch, risks: Batch) -> None:
        self.events, self.linear, self.risks = events, linear, risks
        self._ones = np.ones((1, len(events)))

    @cached_property
    def _ranking(self) -> Ranking:
        return Ranking(self.linear, TIE)

    @cached_property
    def _tally(self) -> Tally:
        return self._ranking.tally(self.events, self._ones)

    @cached_property
    def _expected(self) -> Batch:
        return self._ranking.totals(self.risks)

    @cached_property
    def _line(self) -> CalibrationLine:
        return calibration_line(self.linear, self.events, self._ones, tolerance=REPORTING_TOLERANCE)

    @cached_property
    def ranked(self) -> tuple[Vector, Batch]:
        return c_statistic(self._tally), c_influence(self._ranking, self._tally, self.events)

    @property
    def slope(self) -> Estimate:
        return Estimate(self._line.slope, self._line.slope_variance)

    @property
    def intercept(self) -> Estimate:
        return Estimate(self._line.intercept, self._line.intercept_variance)

    @property
    def status(self) -> tuple[Vector, Vector]:
        return self.events, 1 - self.events

    def groups(self, count: int) -> pd.DataFrame:
        grouped = self._grouped(count)
        size, observed, expected = (
            part.mean(axis=0) for part in (grouped.size, grouped.observed, grouped.expected)
        )
        kept = size > 0
        size, observed, expected = size[kept], observed[kept], expected[kept]
        lower, upper = binomial_interval(observed, size)
        counts = {"n": size, "observed": observed, "expected": expected}
        rates = {"risk": expected / size, "rate": observed / size, "lower": lower, "upper": upper}
        return pd.DataFrame({**counts, **rates}, pd.RangeIndex(1, len(size) + 1, name="group"))

    def hosmer_lemeshow(self, groups: int, lost: int = 0, df: int | None = None) -> pd.Series:
        grouped = self._grouped(groups)
        dfs = grouped.count - lost if df is None else np.full(len(self.risks), df)
        p = grouped.p(dfs)
        middle = p.argsort()[len(p) // 2]  # of imputed sets, the one with the median p
        found = [grouped.statistic[middle], max(dfs[middle], 0), p[middle], grouped.count[middle]]
        return pd.Series(found, ["statistic", "df", "p", "groups"])

    def _grouped(self, count: int) -> RiskGroups:
        return risk_groups(self._tally, self._expected, count)

    def _curves(self) -> list[Curve]:
        curves = []
        parts = np.broadcast_arrays(self._tally.events, self._tally.sizes, self._expected)
        for events, sizes, expected in zip(*parts, strict=True):
            held = sizes > 0
            # Risks that differ on the logit scale can be one number near 1.
            risks, place = np.unique(expected[held] / sizes[held], return_inverse=True)
            curves.append(
                binary_curve(risks, *(np.bincount(place, w[held]) for w in (sizes, events)))
            )
        return curves

    def _other_measures(self) -> dict[str, Vector]:
        events, line, rate = self.events, self._line, self.events.mean()
        errors = np.square(self.risks - events)
        log_ratio = np.log(ratio(rate, self.risks.mean(axis=1)))
        return {
            "brier": mean_estimate(errors).interval(0, 1),
            "r2_nagelkerke": Estimate(line.r2, self._r2_variance()).interval(0, 1),
            "joint_intercept": Estimate(
                line.joint_intercept, line.joint_intercept_variance
            ).interval(),
            "observed_expected": np.exp(
                Estimate(log_ratio, np.full_like(log_ratio, (1 - rate) / events.sum())).interval()
            ),
            "scaled_brier": skill_estimate(errors, np.square(rate - events)).interval(most=1),
        }

    def _r2_variance(self) -> Vector:
        """By the delta method, from each row's log-likelihood under the line and under no model."""
        line, events, rate = self._line, self.events, self.events.mean()
        log_odds = line.joint_intercept[:, None] + line.slope[:, None] * self.linear
        with np.errstate(invalid="ignore"):
            fitted = -np.logaddexp(0, (1 - 2 * events) * log_odds)
        null = np.where(events == 1, np.log(rate), np.log1p(-rate))
        ceiling = -np.expm1(2 * null.mean())
        r2 = line.r2[:, None]
        influence = 2 * ((1 - r2 * ceiling) * (fitted - null) + r2 * (1 - ceiling) * null) / ceiling
        return np.where(line.slope > 0, mean_estimate(influence).variances, np.nan)
