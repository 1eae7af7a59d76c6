"""One sort of each member's scores, from which every measure of ranks is a running sum."""

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Mask, Vector

TIE = 1e-10  # linear predictors this close differ only by rounding
_LEAST_RADIX_ROWS = 100


class Tally:
    """Events and patients at each distinct score, in rising order. Rows end in zeros."""

    def __init__(self, events: Batch, sizes: Batch) -> None:
        self.events, self.sizes = events, sizes  # one row of sizes may stand for all members
        self.up_to = sizes.cumsum(axis=1)  # the patients with that score or a lower one

    @property
    def varies(self) -> Mask:
        return self.sizes.max(axis=1) < self.up_to[:, -1]

    @property
    def others(self) -> Batch:
        return self.sizes - self.events

    @property
    def pairs(self) -> tuple[Vector, Vector]:
        """Of an event and a non-event: those ranked rightly, ties counting half, and all."""
        events = self.events.sum(axis=1)
        ranks = np.vecdot(self.events, self.up_to) - np.vecdot(self.events, self.sizes) / 2
        return ranks - events**2 / 2, events * (self.up_to[:, -1] - events)


def mid_ranks(sizes: Batch) -> Batch:
    """The total at lower scores, and half of that at each score itself."""
    return sizes.cumsum(axis=1) - sizes / 2


class Ranking:
    """The place of each row among the distinct scores of each member.

    Scores within `tolerance` of their neighbour are tied. Equal patients need that: a matrix
    product may round their linear predictors differently.
    """

    def __init__(self, scores: Batch, tolerance: float = 0.0) -> None:
        size, rows = scores.shape
        self._rows, self._order, steps = _sorted(scores, tolerance)
        rises = steps > tolerance
        self.shape = (size, rows)
        self._ranks: Indices | None = None  # flat positions in `shape`, if any scores are tied
        if not rises.all():
            ranks = np.zeros((size, rows), np.intp)
            rises.cumsum(axis=1, out=ranks[:, 1:])
            self.shape = (size, int(ranks[:, -1].max()) + 1)
            ranks += self.shape[1] * np.arange(size)[:, None]
            self._ranks = ranks.ravel()

    @property
    def cells(self) -> Indices:
        """Each row's flat position in `shape`."""
        cells = np.empty(self._order.size, np.intp)
        cells[self._order.ravel()] = np.arange(len(cells)) if self._ranks is None else self._ranks
        return cells.reshape(self._order.shape)

    def totals(self, weights: Batch) -> Batch:
        """The sum of the rows' weights at each distinct score."""
        shared = weights.size == self._rows.shape[1]
        ordered = weights.take(self._rows if shared else self._order).astype(float, copy=False)
        return ordered if self._ranks is None else self._binned(ordered.ravel())

    def tally(self, outcome: Vector, weights: Batch) -> Tally:
        if len(weights) > 1 or np.ptp(weights):
            sizes = self.totals(weights)
        elif self._ranks is None:  # equal weights are in every order already
            sizes = weights
        else:
            sizes = weights[0, 0] * self._binned(None)
        return Tally(self.totals(weights * outcome), sizes)

    def _binned(self, ordered: Vector | None) -> Batch:
        assert self._ranks is not None
        return np.bincount(self._ranks, ordered, self.shape[0] * self.shape[1]).reshape(self.shape)


def _sorted(scores: Batch, tolerance: float) -> tuple[Indices, Indices, Batch]:
    """The order within each member, the same as flat positions, and the steps between scores.

    NumPy sorts 16-bit keys by radix, several times faster than doubles. Two such keys leave long
    rows all but sorted, and its stable sort is quick on those.
    """
    size, length = scores.shape
    firsts = length * np.arange(size)[:, None]
    low = scores.min()
    radix = length >= _LEAST_RADIX_ROWS and 1e-9 < float(scores.max()) - float(low) < 1e9
    if radix:
        keys = ((scores - low) * (0xFFFF0000 / (scores.max() - low))).astype(np.uint32)
        rows = np.lexsort((keys.astype(np.uint16), (keys >> 16).astype(np.uint16)))
    else:
        rows = scores.argsort(axis=1)
    order = rows + firsts
    ordered = scores.take(order)
    steps = np.diff(ordered, axis=1)
    for member in np.flatnonzero(steps.min(axis=1) < -tolerance) if radix else ():
        rest = ordered[member].argsort(kind="stable")
        rows[member], order[member] = rows[member].take(rest), order[member].take(rest)
        steps[member] = np.diff(ordered[member].take(rest))
    return rows, order, steps
