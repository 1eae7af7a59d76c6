"""The weight of the rows in a range that rank below a given row, for many ranges in n log n.

This is a wavelet matrix (Claude and Navarro, 2012). For each bit of the ranks, from the highest,
the rows are stably split by that bit, and each range follows the rows that agree with its own.
"""

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices

_BLOCK_CELLS = 20_000


def weight_below(
    ranks: Indices, weights: Batch, rows: Indices, start: Indices, stop: Indices
) -> Batch:
    """(weightings, batch, rows): for each of `rows`, the weight in its [start, stop) that has a
    lower rank, ties counting half. `ranks` is (batch, n) and `weights` (weightings, batch, n).
    """
    step = max(_BLOCK_CELLS // ranks.shape[1], 1)
    blocks = [slice(first, first + step) for first in range(0, len(ranks), step)]
    parts = [_descend(ranks[block], weights[:, block], rows, start, stop) for block in blocks]
    return np.concatenate(parts, axis=1)


def _descend(ranks: Indices, weights: Batch, rows: Indices, start: Indices, stop: Indices) -> Batch:
    """The members lie end to end, since no range crosses from one into the next."""
    size, length = ranks.shape
    offsets = length * np.arange(size)[:, None]
    ends = np.stack([(start + offsets).ravel(), (stop + offsets).ravel()])
    values = ranks.astype(np.int32).ravel()
    own = values.take((rows + offsets).ravel())
    weights = weights.reshape(len(weights), -1)
    below = np.zeros((len(weights), len(own)))
    zeros_before = np.zeros(len(values) + 1, np.intp)
    running = np.zeros((len(weights), len(values) + 1))
    for bit in reversed(range(int(values.max()).bit_length())):
        low, high = (values & (1 << bit)) == 0, (own & (1 << bit)) != 0
        np.cumsum(low, out=zeros_before[1:])
        zeros = zeros_before[-1]
        order = np.concatenate([np.flatnonzero(low), np.flatnonzero(~low)])
        values, weights = values.take(order), weights.take(order, axis=1)
        np.cumsum(weights[:, :zeros], axis=1, out=running[:, 1 : zeros + 1])
        lower = zeros_before.take(ends)
        below += high * (running.take(lower[1], axis=1) - running.take(lower[0], axis=1))
        ends = lower + high * (zeros + ends - 2 * lower)
    np.cumsum(weights, axis=1, out=running[:, 1:])
    below += (running.take(ends[1], axis=1) - running.take(ends[0], axis=1)) / 2
    return below.reshape(len(weights), size, len(rows))
