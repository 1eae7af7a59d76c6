"""The Cox partial log-likelihood of a batch of resamples, with Efron's rule for ties.

Rows must be in `risk_order`. Column 0 of the design is the constant, on which the partial
likelihood does not depend: callers hold its coefficient at 0.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Vector, diagonals, members_of
from clinmodels.numerics.designs import ALL_ROWS, Design, row_blocks
from clinmodels.numerics.efron import Denominators, TiedEvents, running_sum
from clinmodels.numerics.newton import Evaluation
from clinmodels.numerics.risk_sets import RiskSets

_BLOCK_CELLS = 200_000
_ROUNDING = 1e-15  # relative error of the information, which is a difference of two sums


@dataclass(frozen=True)
class CoxLikelihood:
    design: Design
    risk_sets: RiskSets
    counts: Batch  # whole numbers: (batch, n), or (1, n) for all members

    def take(self, members: Indices) -> "CoxLikelihood":
        counts = members_of(self.counts, members)
        return CoxLikelihood(self.design.take(members), self.risk_sets, counts)

    def evaluate(self, parameters: Batch) -> Evaluation:
        denominators = self._denominators(parameters)
        return Evaluation(denominators.log_likelihood, *derivatives(self.design, denominators))

    def value(self, parameters: Batch) -> Vector:
        return self._denominators(parameters).log_likelihood

    def gradient(self, parameters: Batch) -> Batch:
        sums = self._denominators(parameters)
        residuals = sums.tied.observed - sums.exposure(sums.inverse)
        return self.design.totals(residuals)

    def _denominators(self, parameters: Batch) -> Denominators:
        size = len(parameters)
        if size not in self._tied:
            self._tied[size] = TiedEvents(self.risk_sets, self.counts, size)
        return Denominators(self._tied[size], self.design.combine(parameters))

    @cached_property
    def _tied(self) -> dict[int, TiedEvents]:
        """By the size of the batch, which a single row of counts does not tell."""
        return {}


def derivatives(
    design: Design, denominators: Denominators, emphasis: Vector | None = None
) -> tuple[Batch, Batch]:
    """The gradient and the information, with each event time weighted by its `emphasis` >= 0."""
    tied, inverse = denominators.tied, denominators.inverse
    observed, steps = tied.observed, inverse
    if emphasis is not None:
        observed = observed * np.append(emphasis, 0)[tied.risk_sets.last]
        steps = inverse * emphasis[tied.cells % len(emphasis)]
    expected = denominators.exposure(steps)
    gradient = design.totals(observed - expected)

    # The information is the risk sets' mean products less the products of their means. An event's
    # mean is (S - f D) / denominator, for the weighted column totals S of the risk set and D of the
    # tied events, and f = k/d. Completing the square in f leaves, at each time,
    # total (S - centre D)(S - centre D)' + spread D D'.
    sets, squares = tied.risk_sets, steps * inverse
    total = tied.sum(squares)
    centre = tied.sum(squares * tied.shares) / np.where(total > 0, total, 1)
    spread = tied.sum(squares * np.square(tied.shares - centre.take(tied.cells)))
    # Where the tied events are copies of one row, D D' is a multiple of that row's own products.
    alone = np.flatnonzero(sets.ties == 1)
    own = denominators.weights.take(sets.first[alone], axis=1)
    expected[:, sets.first[alone]] -= spread.take(alone, axis=1) * own * own

    blocks = row_blocks(len(expected), expected.shape[1], design.width)
    information = design.gram(expected[:, blocks[0]], blocks[0])
    for rows in blocks[1:]:
        information += design.gram(expected[:, rows], rows)
    diagonals(information)[:] *= 1 + _ROUNDING
    if design.width > 1:
        information[:, 1:, 1:] -= _squared_means(design, denominators, total, centre, spread)
    gradient[:, 0] = information[:, 0] = information[:, :, 0] = 0
    return gradient, information


def _squared_means(
    design: Design, denominators: Denominators, total: Batch, centre: Batch, spread: Batch
) -> Batch:
    """The sum over times of the products above, a cache-sized block of times after another."""
    sets, levels = denominators.risk_sets, denominators.levels
    size, width = len(total), design.width - 1
    if width == 1:
        weighted = denominators.weights * _rows_of(design, ALL_ROWS)[:, :, 0]
        failing = sets.failing(weighted)
        means = denominators.at_risk(weighted) - centre * failing
        squares = total * means * means + (sets.ties > 1) * spread * failing * failing
        return squares.sum(axis=1)[:, None, None]

    scale, spread = np.sqrt(total), np.sqrt(spread)
    products, carried = np.zeros((size, width, width)), np.zeros((size, width))
    for times, rows in _blocks(sets, size * width):
        weights, values = denominators.weights[:, rows], _rows_of(design, rows)
        ends, failed = sets.end[times] - rows.start, np.flatnonzero(sets.events[rows])
        entering = _run_sums(weights, values, np.arange(weights.shape[1]), ends)
        failing = _run_sums(weights, values, failed, sets.ties[times].cumsum())
        if levels is not None and times.start:
            carried = carried * np.exp(levels[:, times.start - 1] - levels[:, times.start])[:, None]
        entering[:, 0] += carried
        at_risk = running_sum(entering, None if levels is None else levels[:, times])
        carried = at_risk[:, -1].copy()
        if (several := np.flatnonzero(sets.ties[times] > 1)).size:
            tied = failing.take(several, axis=1) * spread[:, times][:, several, None]
            products += tied.mT @ tied
        failing *= centre[:, times, None]
        at_risk -= failing
        at_risk *= scale[:, times, None]
        products += at_risk.mT @ at_risk
    return products


def _blocks(sets: RiskSets, cells: int) -> Iterator[tuple[slice, slice]]:
    """Ranges of event times, and of the rows that join the risk set at them."""
    length = max(_BLOCK_CELLS // cells, 32)
    for start in range(0, len(sets.times), length):
        stop = min(start + length, len(sets.times))
        yield slice(start, stop), slice(sets.end[start - 1] if start else 0, sets.end[stop - 1])


def _rows_of(design: Design, rows: slice) -> Batch:
    """(batch or 1, rows, p - 1): the design without its constant."""
    return np.ascontiguousarray(design.matrix(rows)[:, :, 1:])


def _run_sums(weights: Batch, values: Batch, rows: Indices, ends: Indices) -> Batch:
    """(batch, runs, p): weighted totals over the runs into which `ends` cuts the given rows.

    A sparse product does this several times faster than `np.add.reduceat` on short runs.
    """
    from scipy.sparse import csr_array

    size, length = weights.shape
    members = np.arange(size, dtype=np.int32)[:, None]
    places = rows.astype(np.int32) + length * (members % len(values))
    starts = np.append(0, ends + len(rows) * members).astype(np.int32)
    runs = csr_array(
        (weights.take(rows, axis=1).ravel(), places.ravel(), starts),
        shape=(len(starts) - 1, len(values) * length),
    )
    return (runs @ values.reshape(-1, values.shape[2])).reshape(size, len(ends), -1)
