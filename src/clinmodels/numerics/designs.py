"""Design matrices, as the three products that a likelihood needs of them.

Columns lie along the last axis but one, so that each is contiguous. Products work on a range of
rows, which lets a likelihood finish with one cache-sized block before it starts the next.
"""

from dataclasses import dataclass
from functools import cache, cached_property, reduce
from typing import Protocol

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Matrix, Vector

ALL_ROWS = slice(None)
_BLOCK_CELLS = 130_000  # fewer would suit the cache, but threads would wait longer on each other
_MOST_PAIR_CELLS = 16_000_000  # 128 MB
_LEAST_PAIR_BATCH = 6
_MOST_PAIRED = 100  # columns
_MOST_BATCH_CELLS = 2_500_000


class Design(Protocol):
    @property
    def width(self) -> int: ...

    def take(self, members: Indices) -> "Design": ...

    def matrix(self, rows: slice = ALL_ROWS) -> Batch:
        """X itself: (batch or 1, rows, p)."""

    def combine(self, coefficients: Batch, rows: slice = ALL_ROWS) -> Batch:
        """Xb: (batch, rows)."""

    def totals(self, weights: Batch, rows: slice = ALL_ROWS) -> Batch:
        """X'w: (batch, p)."""

    def gram(self, weights: Batch, rows: slice = ALL_ROWS) -> Batch:
        """X'WX: (batch, p, p)."""


def row_blocks(batch: int, rows: int, width: int = 1) -> list[slice]:
    """Equal ranges of rows, short enough for a batch's working arrays to stay in the cache."""
    count = -(-rows // max(_BLOCK_CELLS // max(batch, width), 256))
    length = -(-rows // count)
    return [slice(first, first + length) for first in range(0, rows, length)]


@dataclass(frozen=True)
class SharedDesign:
    """One matrix for the whole batch."""

    columns: Matrix  # (p, n)

    @property
    def width(self) -> int:
        return len(self.columns)

    def take(self, members: Indices) -> "SharedDesign":
        return self

    def matrix(self, rows: slice = ALL_ROWS) -> Batch:
        return self.columns[None, :, rows].mT

    def combine(self, coefficients: Batch, rows: slice = ALL_ROWS) -> Batch:
        return coefficients @ self.columns[:, rows]

    def totals(self, weights: Batch, rows: slice = ALL_ROWS) -> Batch:
        return weights @ self.columns[:, rows].T

    def gram(self, weights: Batch, rows: slice = ALL_ROWS) -> Batch:
        pair_cells = self.columns.size * (self.width + 1) // 2
        block, kept = self.columns[:, rows], pair_cells <= _MOST_PAIR_CELLS
        worth_making = self.width <= min(3 * len(weights), _MOST_PAIRED)
        if len(weights) < _LEAST_PAIR_BATCH or not (kept or worth_making):
            return np.stack([(block * member) @ block.T for member in weights])
        if kept:
            sums = self._pairs[:, rows] @ weights.T
        else:
            length = max(3 * _BLOCK_CELLS // self.width**2, 64)
            parts = [slice(first, first + length) for first in range(0, block.shape[1], length)]
            sums = reduce(
                np.add, (_products(block[:, part]) @ weights[:, part].T for part in parts)
            )
        return sums.T.take(_pair_places(self.width), axis=1)

    def __getstate__(self) -> dict[str, Matrix]:
        return {"columns": self.columns}  # the pairs are quicker made than sent

    @cached_property
    def _pairs(self) -> Matrix:
        return _products(self.columns)


def _products(columns: Matrix) -> Matrix:
    """Of every two columns. With them, the grams of a whole batch are one matrix product."""
    width, done = len(columns), 0
    products = np.empty((width * (width + 1) // 2, columns.shape[1]))
    for place, column in enumerate(columns):
        np.multiply(column, columns[place:], out=products[done : done + width - place])
        done += width - place
    return products


@cache
def _pair_places(width: int) -> Indices:
    """Which product each cell of a p × p matrix takes."""
    first, second = np.triu_indices(width)
    places = np.empty((width, width), np.intp)
    places[first, second] = places[second, first] = np.arange(len(first))
    return places


@dataclass(frozen=True)
class StackedDesign:
    """A matrix for each member, as after imputation."""

    columns: Batch  # (matrices, p, n)
    members: Indices | None = None  # each member's matrix, if not its own

    @property
    def width(self) -> int:
        return self.columns.shape[1]

    def take(self, members: Indices) -> "StackedDesign":
        return StackedDesign(
            self.columns, members if self.members is None else self.members[members]
        )

    def matrix(self, rows: slice = ALL_ROWS) -> Batch:
        return self.matrices[:, :, rows].mT

    def combine(self, coefficients: Batch, rows: slice = ALL_ROWS) -> Batch:
        return np.vecmat(coefficients, self.matrices[:, :, rows])

    def totals(self, weights: Batch, rows: slice = ALL_ROWS) -> Batch:
        return np.matvec(self.matrices[:, :, rows], weights)

    def gram(self, weights: Batch, rows: slice = ALL_ROWS) -> Batch:
        block = self.matrices[:, :, rows]
        return (block * weights[:, None, :]) @ block.mT

    @cached_property
    def matrices(self) -> Batch:
        own = self.members is None or np.array_equal(self.members, np.arange(len(self.columns)))
        return self.columns if own else self.columns[self.members]


@dataclass(frozen=True)
class LineDesign:
    """An intercept and one column, which differs between members."""

    values: Batch  # (batch, n)

    @classmethod
    def standardised(
        cls, values: Batch, weights: Batch, least: float
    ) -> tuple["LineDesign", Vector, Vector]:
        """With each member's weighted mean and SD. An SD below `least` is not divided by."""
        total = weights.sum(axis=1)
        centre = np.vecdot(values, weights) / total
        centred = values - centre[:, None]
        scale = np.sqrt(np.vecdot(np.square(centred), weights) / total)
        centred *= 1 / np.where(scale > least, scale, np.inf)[:, None]
        return cls(centred), centre, scale

    @property
    def width(self) -> int:
        return 2

    def take(self, members: Indices) -> "LineDesign":
        return LineDesign(self.values[members])

    def matrix(self, rows: slice = ALL_ROWS) -> Batch:
        values = self.values[:, rows]
        return np.stack([np.ones_like(values), values], axis=1).mT

    def combine(self, coefficients: Batch, rows: slice = ALL_ROWS) -> Batch:
        line = coefficients[:, 1:] * self.values[:, rows]
        line += coefficients[:, :1]
        return line

    def totals(self, weights: Batch, rows: slice = ALL_ROWS) -> Batch:
        return np.stack([weights.sum(axis=1), np.vecdot(weights, self.values[:, rows])], axis=1)

    def gram(self, weights: Batch, rows: slice = ALL_ROWS) -> Batch:
        values = self.values[:, rows]
        cross = np.vecdot(weights, values)
        cells = [weights.sum(axis=1), cross, cross, np.vecdot(weights * values, values)]
        return np.stack(cells, axis=1).reshape(-1, 2, 2)


def batch_size(rows: int, width: int) -> int:
    """How many resamples to work on at once: enough to share the overheads, few enough to fit."""
    most = min(_MOST_BATCH_CELLS // rows, _MOST_BATCH_CELLS // (4 * width * width))
    least = 100 if width > 20 else 50  # a wide design's products are read once for the whole batch
    return max(min(max(_BLOCK_CELLS // rows, least), most), 1)
