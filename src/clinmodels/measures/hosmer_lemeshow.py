"""Observed against expected events in groups of rising risk."""

from dataclasses import dataclass

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Vector, ratio
from clinmodels.numerics.distributions import chi2_p
from clinmodels.numerics.ranks import Tally


@dataclass(frozen=True)
class RiskGroups:
    """(batch, groups). Ties can leave a group empty."""

    size: Batch
    observed: Batch
    expected: Batch

    @property
    def count(self) -> Indices:
        return (self.size > 0).sum(axis=1)

    @property
    def statistic(self) -> Vector:
        """The sum of (O - E)² / E over events and non-events."""
        squares = (self.observed - self.expected) ** 2
        variance = self.expected * (1 - ratio(self.expected, self.size))
        return np.where(squares > 0, ratio(squares, variance), 0.0).sum(axis=1)

    def p(self, df: Indices) -> Vector:
        return np.where(df > 0, chi2_p(self.statistic, df), np.nan)


def group_ends(up_to: Batch, groups: int) -> Indices:
    """(batch, groups): the last distinct risk of each group, given the patients up to each risk.

    These are Stata's groups: cut at quantiles of R's type 2, with ties kept together. An empty
    group ends where the one before it does.
    """
    members, totals = np.arange(len(up_to))[:, None], up_to[:, -1:]
    lift = members * (totals.max() + 1)  # so that one search serves all members
    quantiles = np.ceil(totals * np.arange(1, groups + 1) / groups)
    return np.searchsorted((up_to + lift).ravel(), quantiles + lift) - members * up_to.shape[1]


def risk_groups(tally: Tally, expected: Batch, groups: int) -> RiskGroups:
    """`expected` has the expected events at each distinct risk."""
    ends = group_ends(tally.up_to, groups)
    totals = np.zeros((3, len(expected), groups))
    totals[0] = np.diff(np.take_along_axis(tally.up_to, ends, axis=1), prepend=0)
    firsts = np.zeros((len(expected), groups), np.intp)
    firsts[:, 1:] = ends[:, :-1] + 1
    firsts += expected.shape[1] * np.arange(len(expected))[:, None]
    held = totals[0] > 0
    for total, part in zip(totals[1:], (tally.events, expected), strict=True):
        total[held] = np.add.reduceat(part.ravel(), firsts[held])
    return RiskGroups(*totals)
