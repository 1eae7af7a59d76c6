"""The weight of the rows in a range that rank below a given row, for many ranges in n log n.

This is a wavelet matrix (Claude and Navarro, 2012). For each bit of the ranks, from the highest,
the rows are stably split by that bit, and each range follows the rows that agree with its own.
"""

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices

_BLOCK_CELLS = 40_000


def weight_below(
    ranks: Indices, weights: Batch, rows: Indices, start: Indices, stop: Indices
) -> Batch:
    """(batch, rows): for each of `rows`, twice the weight in its [start, stop) that has a lower
    rank, and once that with its own. `ranks` and `weights` are (batch, n). Integers stay exact.
    """
    step = max(_BLOCK_CELLS // ranks.shape[1], 1)
    blocks = [slice(first, first + step) for first in range(0, len(ranks), step)]
    parts = [_descend(ranks[block], weights[block], rows, start, stop) for block in blocks]
    return np.concatenate(parts)


def _descend(ranks: Indices, weights: Batch, rows: Indices, start: Indices, stop: Indices) -> Batch:
    """The members lie end to end, since no range crosses from one into the next."""
    size, length = ranks.shape
    offsets = length * np.arange(size)[:, None]
    ends = np.stack([(start + offsets).ravel(), (stop + offsets).ravel()])
    values = ranks.astype(np.int32).ravel()
    own = values.take((rows + offsets).ravel())
    weights = weights.ravel()
    below, running = np.zeros(len(own), weights.dtype), np.zeros(len(values) + 1, weights.dtype)
    zeros_before = np.zeros(len(values) + 1, np.intp)
    for bit in reversed(range(int(values.max()).bit_length())):
        low, high = (values & (1 << bit)) == 0, (own & (1 << bit)) != 0
        np.cumsum(low, out=zeros_before[1:])
        zeros = zeros_before[-1]
        order = np.concatenate([np.flatnonzero(low), np.flatnonzero(~low)])
        values, weights = values.take(order), weights.take(order)
        np.cumsum(weights[:zeros], out=running[1 : zeros + 1])
        lower = zeros_before.take(ends)
        below += high * (running.take(lower[1]) - running.take(lower[0]))
        ends = lower + high * (zeros + ends - 2 * lower)
    np.cumsum(weights, out=running[1:])
    return (2 * below + running.take(ends[1]) - running.take(ends[0])).reshape(size, len(rows))
