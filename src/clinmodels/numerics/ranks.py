"""One sort of each member's scores, from which every measure of ranks is a running sum."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Vector

TIE = 1e-10  # linear predictors this close differ only by rounding


@dataclass(frozen=True)
class Tally:
    """Events and non-events at each distinct score, in rising order. Rows end in zeros."""

    events: Batch
    others: Batch

    @cached_property
    def others_below(self) -> Batch:
        """The non-events with a lower score, ties counting half."""
        return self.others.cumsum(axis=1) - self.others / 2


class Ranking:
    """The place of each row among the distinct scores of each member.

    Scores within `tolerance` of their neighbour are tied. Equal patients need that: a matrix
    product may round their linear predictors differently.
    """

    def __init__(self, scores: Batch, tolerance: float = 0.0) -> None:
        size, rows = scores.shape
        order = scores.argsort(axis=1)
        order += rows * np.arange(size)[:, None]
        rises = np.zeros((size, rows), np.intp)
        np.greater(np.diff(scores.take(order), axis=1), tolerance, out=rises[:, 1:])
        ranks = rises.cumsum(axis=1, out=rises)
        self.shape = (size, int(ranks[:, -1].max()) + 1)
        ranks += self.shape[1] * np.arange(size)[:, None]
        self.cells: Indices = np.empty((size, rows), np.intp)  # flat positions in `shape`
        self.cells.reshape(-1)[order] = ranks

    def totals(self, weights: Batch) -> Batch:
        """The sum of the rows' weights at each distinct score."""
        flat = np.broadcast_to(weights, self.cells.shape).ravel()
        length = self.shape[0] * self.shape[1]
        return (
            np.bincount(self.cells.ravel(), flat, length)
            .reshape(self.shape)
            .astype(float, copy=False)
        )

    def tally(self, outcome: Vector, weights: Batch) -> Tally:
        return Tally(self.totals(weights * outcome), self.totals(weights * (1 - outcome)))
