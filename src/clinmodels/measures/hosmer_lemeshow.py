"""Observed against expected events in groups of rising risk."""

from dataclasses import dataclass

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Vector, ratio
from clinmodels.numerics.distributions import chi2_p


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


def group_of(sizes: Batch, groups: int) -> Indices:
    """The group of each distinct risk, given how many patients have each in rising order.

    These are Stata's groups: cut at quantiles of R's type 2, with ties kept together.
    """
    below = sizes.cumsum(axis=1)
    total = below[:, -1:].copy()
    below -= sizes
    below *= groups
    below /= np.maximum(total, 1)
    return np.minimum(below.astype(np.intp), groups - 1)


def risk_groups(sizes: Batch, events: Batch, expected: Batch, groups: int) -> RiskGroups:
    """From the patients, events and expected events at each distinct risk."""
    cells = group_of(sizes, groups)
    cells += groups * np.arange(len(cells))[:, None]
    flat = cells.ravel()
    firsts = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
    totals = np.zeros((3, len(cells) * groups))
    for total, part in zip(totals, (sizes, events, expected), strict=True):
        total[flat[firsts]] = np.add.reduceat(part.ravel(), firsts)
    return RiskGroups(*totals.reshape(3, -1, groups))
