"""Efron's denominators for a batch of linear predictors, and the baseline hazard they imply.

Of d events tied at one time, the k-th has as its denominator the risk set's total of exp(lp),
less k/d of the tied events' own. The copies of a row in a resample are tied events like any other.
"""

import numpy as np

from clinmodels.numerics.arrays import Batch, Vector
from clinmodels.numerics.risk_sets import RiskSets

_SAFE_EXPONENT = 150.0  # the squares of ratios of such exponentials are still finite


class TiedEvents:
    """Every copy of an event in a batch: its cell in (batch, times), and its k/d."""

    def __init__(self, risk_sets: RiskSets, counts: Batch, size: int) -> None:
        self.risk_sets, self.counts = risk_sets, counts
        self.shape = (size, len(risk_sets.times))
        self.observed = counts * risk_sets.events
        events = np.broadcast_to(risk_sets.failing(counts), self.shape).ravel()
        whole = events.astype(np.intp)
        if (whole != events).any():
            raise ValueError("Efron's rule needs counts that are whole numbers.")
        self.cells = np.repeat(np.arange(len(whole)), whole)
        before = (whole.cumsum() - whole).take(self.cells)
        self.shares = (np.arange(len(self.cells)) - before) / events.take(self.cells)

    def sum(self, values: Vector) -> Batch:
        """(batch, times): the total of a value for each copy."""
        sums = np.bincount(self.cells, values, self.shape[0] * self.shape[1])
        return sums.reshape(self.shape).astype(float, copy=False)


class Denominators:
    """Where a likelihood is monotone, linear predictors lie thousands apart. Each risk set is then
    measured from its own largest, its `level`, and every sum here is in those units.
    """

    def __init__(self, tied: TiedEvents, linear: Batch) -> None:
        self.tied, self.risk_sets = tied, tied.risk_sets
        sets = self.risk_sets
        self.levels: Batch | None = None  # (batch, times + 1), indexed by `RiskSets.last`
        if max(linear.max(), -linear.min()) > _SAFE_EXPONENT:
            held = np.where(tied.counts > 0, linear, linear.min(axis=1, keepdims=True))
            self.levels = np.maximum.accumulate(held, axis=1)[:, np.append(sets.end, 0) - 1]
            linear = held - self.levels[:, sets.last]
        self.linear = linear
        self.weights = np.exp(linear)
        self.weights *= tied.counts
        at_risk = self.at_risk(self.weights)
        leaving = sets.failing(self.weights).take(tied.cells) * tied.shares
        self.inverse = 1 / (at_risk.take(tied.cells) - leaving)  # for each copy of an event

    def at_risk(self, weighted: Batch) -> Batch:
        """(batch, times): each risk set's total of some multiple of `weights`."""
        levels = None if self.levels is None else self.levels[:, self.risk_sets.last]
        return running_sum(weighted, levels).take(self.risk_sets.end - 1, axis=1)

    @property
    def log_likelihood(self) -> Vector:
        own = np.vecdot(self.linear, self.tied.observed)
        return own + self.tied.sum(np.log(self.inverse)).sum(axis=1)

    def exposure(self, values: Vector) -> Batch:
        """(batch, n): each row's weight, times the sum of `values` over the events it was at risk
        for. With `inverse` as the values, these are the rows' expected events.
        """
        sets, (size, times) = self.risk_sets, self.tied.shape
        steps = np.zeros((size, times + 1))
        steps[:, :-1] = self.tied.sum(values)
        levels = None if self.levels is None else -self.levels[:, ::-1]
        exposure = running_sum(steps[:, ::-1], levels)[:, ::-1].take(sets.last, axis=1)
        steps[:, :-1] = self.tied.sum(values * self.tied.shares)
        exposure -= steps.take(sets.last, axis=1) * sets.events
        exposure *= self.weights
        return exposure

    def log_hazard(self, times: Vector) -> Batch:
        with np.errstate(divide="ignore"):
            steps = np.log(self.tied.sum(self.inverse))
        if self.levels is not None:
            steps -= self.levels[:, :-1]
        logs = np.logaddexp.accumulate(np.insert(steps[:, ::-1], 0, -np.inf, axis=1), axis=1)
        return logs[:, self.risk_sets.passed(times)]


def running_sum(values: Batch, levels: Batch | None) -> Batch:
    """Cumulative sums along axis 1, of values in units of exp(levels), which must not fall."""
    if levels is None:
        # A cumulative sum waits on each addition, so two columns go at once as a complex number.
        paired = values.ndim == 3 and values.shape[2] % 2 == 0
        return values.view(complex).cumsum(axis=1).view(float) if paired else values.cumsum(axis=1)
    sums, lag = values.copy(), 1
    levels = levels.reshape(levels.shape + (1,) * (values.ndim - 2))
    while lag < sums.shape[1]:
        sums[:, lag:] += sums[:, :-lag] * np.exp(levels[:, :-lag] - levels[:, lag:])
        lag *= 2
    return sums


def log_baseline_hazard(risk_sets: RiskSets, linear: Batch, counts: Batch, times: Vector) -> Batch:
    """(batch, times): the log of the cumulative hazard where the linear predictor is 0.

    It is R's `survfit` of an Efron fit: -inf before the first event, and level after the last.
    """
    return Denominators(TiedEvents(risk_sets, counts, len(linear)), linear).log_hazard(times)
