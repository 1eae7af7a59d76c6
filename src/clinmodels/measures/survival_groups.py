"""Kaplan-Meier estimates in groups of predicted risk. Rows are in `risk_order`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from clinmodels.measures.hosmer_lemeshow import group_ends
from clinmodels.measures.survival_calibration import cloglog, inverse_cloglog
from clinmodels.numerics.arrays import Batch, Indices, Mask, Vector, ratio
from clinmodels.numerics.distributions import binomial_interval
from clinmodels.numerics.risk_sets import RiskSets, kaplan_meier
from clinmodels.numerics.rubin import rubin


def risk_group(ranks: Indices, count: int) -> Indices:
    """(sets, n): each row's group, cut as for the Hosmer-Lemeshow test."""
    sizes = np.stack([np.bincount(own, minlength=ranks.max() + 1) for own in ranks])
    ends = group_ends(sizes.cumsum(axis=1), count)
    return np.stack([np.searchsorted(*pair) for pair in zip(ends, ranks, strict=True)])


class Group:
    """The rows that any imputed set puts in one group, and which set holds which."""

    def __init__(self, risk_sets: RiskSets, held: Mask, risks: Batch) -> None:
        rows = held.any(axis=0)
        self.risk_sets = RiskSets(risk_sets.time[rows], risk_sets.events[rows])
        self.counts = held[held.any(axis=1)][:, rows].astype(float)
        self.size, self.risk = held.sum() / len(held), risks[held].mean()

    def at_risk(self, times: Vector) -> Vector:
        followed = np.searchsorted(-self.risk_sets.time, -times, "right")
        return np.append(0, self.counts.mean(axis=0).cumsum())[followed]

    def rates(self, times: Vector) -> Batch:
        """(3, times): 1 - Kaplan-Meier with log-log limits; NaN where follow-up has ended."""
        survival, variance = kaplan_meier(self.risk_sets, self.counts, times)
        pooled, at_risk = rubin(1 - survival, variance), self.at_risk(times)
        rate = pooled.estimate
        with np.errstate(divide="ignore", invalid="ignore"):
            margins = ratio(pooled.limits - rate, (rate - 1) * np.log1p(-rate))
            limits = inverse_cloglog(cloglog(rate) + margins)
        # At 0 and 1 Greenwood's variance vanishes, so the limits are those of a binomial count.
        none, events = rate == 0, self.counts.mean(axis=0) @ self.risk_sets.events
        limits[:, none] = binomial_interval(np.zeros(none.sum()), at_risk[none])
        limits[:, rate == 1] = binomial_interval([events], [events])
        return np.where((at_risk > 0) | (rate == 1), [rate, *limits], np.nan)


def groups_of(risk_sets: RiskSets, labels: Indices, risks: Batch) -> Iterator[Group]:
    return (Group(risk_sets, labels == label, risks) for label in np.unique(labels))


def horizon_table(groups: Iterator[Group], horizon: float) -> pd.DataFrame:
    size, risk, rate, lower, upper = np.transpose(
        [[group.size, group.risk, *group.rates(np.array([horizon]))[:, 0]] for group in groups]
    )
    counts = {"n": size, "observed": size * rate, "expected": size * risk}
    rates = {"risk": risk, "rate": rate, "lower": lower, "upper": upper}
    return pd.DataFrame({**counts, **rates}, pd.RangeIndex(1, len(size) + 1, name="group"))


def follow_up_table(groups: Iterator[Group]) -> pd.DataFrame:
    tables = []
    for number, group in enumerate(groups, 1):
        times = np.union1d(0, group.risk_sets.time)
        rate, lower, upper = group.rates(times)
        columns = {"group": number, "risk": group.risk, "time": times}
        estimates = {"at_risk": group.at_risk(times), "rate": rate, "lower": lower, "upper": upper}
        tables.append(pd.DataFrame({**columns, **estimates}))
    return pd.concat(tables, ignore_index=True)
