"""Who is at risk at each event time, and the estimates that need no more than that.

Rows run from the longest follow-up to the shortest, with the censored before the events at one
time: the order of `risk_order`. A risk set is then the first so many rows, and its total a
running sum.
"""

from typing import NamedTuple

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Vector, ratio


def risk_order(time: Vector, events: Vector) -> Indices:
    """The order of rows that `RiskSets` needs. Any subset of rows so ordered is in order too."""
    return np.lexsort((events, -time))


class RiskSets:
    """For rows in `risk_order`. The distinct event times fall, as the rows' times do."""

    def __init__(self, time: Vector, events: Vector) -> None:
        self.time, self.events = np.asarray(time, float), np.asarray(events, float)
        steps = np.diff(self.time)
        if not ((steps < 0) | ((steps == 0) & (np.diff(self.events) >= 0))).all():
            raise ValueError("The rows must be in the order that risk_order gives.")
        self.event_rows = np.flatnonzero(self.events)
        tie_starts = np.flatnonzero(np.diff(self.time[self.event_rows], prepend=np.inf))
        self.ties = np.diff(tie_starts, append=len(self.event_rows))
        # At each time, the rows before `end` are at risk, and those from `first` on have the event.
        self.first = self.event_rows[tie_starts]
        self.end = self.first + self.ties
        self.times = self.time[self.first]
        # Each row's last risk set; one past the end for a row censored before any event.
        self.last: Indices = np.searchsorted(self.end, np.arange(len(self.time)), "right")

    def at_risk(self, weights: Batch) -> Batch:
        """(batch, times): the total weight of each risk set."""
        return weights.cumsum(axis=1, dtype=float).take(self.end - 1, axis=1)

    def failing(self, weights: Batch) -> Batch:
        """(batch, times): the total weight of the events at each time."""
        own = weights.take(self.event_rows, axis=1)
        size, times = len(own), len(self.times)
        if times == len(self.event_rows):
            return own
        # On short runs, this is several times faster than `np.add.reduceat`.
        cells = self.last[self.event_rows] + times * np.arange(size)[:, None]
        return np.bincount(cells.ravel(), own.ravel(), size * times).reshape(size, times)

    def passed(self, times: Vector) -> Indices:
        """How many of the event times are at or before each of these."""
        return np.searchsorted(self.times[::-1], times, "right")

    def until(self, horizon: float) -> "RiskSets":
        """The same rows, with follow-up stopped at the horizon."""
        return RiskSets(np.minimum(self.time, horizon), self.events * (self.time <= horizon))


class KaplanMeier(NamedTuple):
    survival: Batch  # (batch, times)
    variance: Batch  # Greenwood's


def kaplan_meier(risk_sets: RiskSets, counts: Batch, times: Vector) -> KaplanMeier:
    """The estimate at the given times. Past the end of follow-up it keeps its last value."""
    at_risk, events = risk_sets.at_risk(counts)[:, ::-1], risk_sets.failing(counts)[:, ::-1]
    hazard = np.where(events > 0, ratio(events, at_risk), 0.0)
    spread = np.where((events > 0) & (hazard < 1), ratio(hazard, at_risk - events), 0.0)
    passed = risk_sets.passed(times)
    survival = np.insert((1 - hazard).cumprod(axis=1), 0, 1, axis=1)[:, passed]
    greenwood = np.insert(spread.cumsum(axis=1), 0, 0, axis=1)[:, passed]
    return KaplanMeier(survival, survival**2 * greenwood)
