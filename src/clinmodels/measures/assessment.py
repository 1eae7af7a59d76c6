"""One model's predictions set against one outcome, with intervals. All is computed on demand."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from clinmodels.measures.curves import DISTANCES, Curve, curve_table, distances
from clinmodels.numerics.arrays import Batch, Vector, ratio
from clinmodels.numerics.logistic import expit, logit
from clinmodels.numerics.rubin import rubin


class Estimate(NamedTuple):
    """A measure in each imputed set; without imputation there is one."""

    values: Vector
    variances: Vector

    def interval(self, least: float = -np.inf, most: float = np.inf) -> Vector:
        """The estimate and its 95% limits."""
        pooled = rubin(self.values, self.variances)
        return np.append(pooled.estimate, np.clip(pooled.limits, least, most))

    def logit(self) -> "Estimate":
        spread = self.values * (1 - self.values)
        return Estimate(logit(self.values), ratio(self.variances, spread * spread))


def mean_estimate(values: Batch) -> Estimate:
    rows = values.shape[1]
    return Estimate(values.mean(axis=1), ratio(values.var(axis=1), rows - 1))


def skill_estimate(errors: Batch, null_errors: Vector) -> Estimate:
    """The share of the null model's error that is removed, by the delta method."""
    left = ratio(errors.mean(axis=1), null_errors.mean())
    influence = ratio(errors - left[:, None] * null_errors, null_errors.mean())
    return Estimate(1 - left, mean_estimate(influence).variances)


class Assessment(ABC):
    """Subclasses give the measures of their kind of outcome."""

    risks: Batch  # (imputed sets, n)

    @property
    @abstractmethod
    def ranked(self) -> tuple[Vector, Batch]:
        """C in each set, and what each row adds to its error. The squares sum to its variance."""

    @property
    @abstractmethod
    def slope(self) -> Estimate: ...

    @property
    @abstractmethod
    def intercept(self) -> Estimate: ...

    @property
    @abstractmethod
    def status(self) -> tuple[Vector, Vector]:
        """Each row's weight as an event, and as a non-event: 0 or 1, but for censoring."""

    @abstractmethod
    def groups(self, count: int) -> pd.DataFrame:
        """By rising risk: `n`, `observed`, `expected`, `risk`, `rate`, `lower`, `upper`."""

    @abstractmethod
    def _other_measures(self) -> dict[str, Vector]:
        """Each with its limits."""

    @abstractmethod
    def _curves(self) -> Sequence[Curve]: ...

    def hosmer_lemeshow(
        self, groups: int, lost: int = 0, df: int | None = None
    ) -> pd.Series | None:
        """The test, on `lost` fewer df than it has groups; None where the outcome has none."""
        return None

    @property
    def concordance(self) -> Estimate:
        c, influence = self.ranked
        return Estimate(c, np.vecdot(influence, influence))

    @cached_property
    def c_interval(self) -> Vector:
        c = self.concordance
        if len(c.values) > 1 and ((c.values > 0) & (c.values < 1)).all():
            return expit(c.logit().interval())
        return c.interval(0, 1)

    @cached_property
    def measures(self) -> pd.DataFrame:
        rows = {
            "c_statistic": self.c_interval,
            "somers_d": 2 * self.c_interval - 1,
            "calibration_slope": self.slope.interval(),
            "calibration_intercept": self.intercept.interval(),
            **self._other_measures(),
        }
        if self.curves:
            rows.update(zip(DISTANCES, distances(self.curves, self.risks), strict=True))
        return pd.DataFrame(
            np.array(list(rows.values())), list(rows), ["estimate", "lower", "upper"]
        )

    @cached_property
    def curves(self) -> Sequence[Curve]:
        return self._curves()

    @cached_property
    def curve(self) -> pd.DataFrame:
        return curve_table(self.curves, self.risks)

    def flagged(self, thresholds: Vector) -> tuple[Vector, Vector]:
        """The events and the non-events whose risk is at least each threshold."""
        risks, events, others = self.ordered
        below = np.searchsorted(risks, thresholds - 1e-12)
        return events[below], others[below]

    @cached_property
    def ordered(self) -> tuple[Vector, Vector, Vector]:
        """The risks in rising order, and the events and non-events from each upward, then 0."""
        order = self.risks.ravel().argsort()
        rows, sets = order % self.risks.shape[1], len(self.risks)
        events, others = (np.append(w[rows][::-1].cumsum()[::-1] / sets, 0) for w in self.status)
        return self.risks.ravel()[order], events, others

    @cached_property
    def roc(self) -> pd.DataFrame:
        """A row for each distinct risk, from the highest down, after one that flags nobody."""
        risks, events, others = self.ordered
        firsts = np.append(np.flatnonzero(np.diff(risks, prepend=-1) > 1e-13), len(risks))[::-1]
        return pd.DataFrame(
            {
                "threshold": np.append(risks, np.inf)[firsts],
                "sensitivity": ratio(events[firsts], events[0]),
                "specificity": 1 - ratio(others[firsts], others[0]),
            }
        )
