"""Rows grouped by centre: sums over each centre, and centres laid side by side as rectangles."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Mask

_TILE_CELLS = 130_000  # of a working array that stays in the cache
_FREE_PADDING = 2_000  # cells, which cost less than one more tile would
_MOST_PADDING = 0.12


@dataclass(frozen=True)
class Tile:
    """Centres of like size, one a line, each padded to one length by repeating its last row."""

    centres: Indices  # (centres,)
    rows: Indices  # (centres, length)
    real: Mask  # (centres, length): False for the padding

    def gather(self, values: Batch) -> Batch:
        """(..., n) to (..., centres, length)."""
        return values.take(self.rows, axis=-1)

    def weights(self, counts: Batch) -> Batch:
        """The same, with 0 in the padding."""
        return self.gather(counts) * self.real

    def parts(self, depth: int) -> Iterator[slice]:
        """Runs of centres that fit in the cache when each cell holds `depth` numbers."""
        step = max(_TILE_CELLS // (depth * self.rows.shape[1]), 1)
        return (slice(first, first + step) for first in range(0, len(self.centres), step))


@dataclass(frozen=True)
class Centres:
    """The rows may come in any order, and a centre may have none."""

    index: Indices  # (n,): each row's centre
    count: int

    @classmethod
    def of(cls, index: Indices) -> "Centres":
        return cls(index, int(index.max()) + 1)

    @cached_property
    def sizes(self) -> Indices:
        return np.bincount(self.index, minlength=self.count)

    @cached_property
    def order(self) -> Indices:
        """The rows, centre by centre."""
        return self.index.argsort(kind="stable")

    @cached_property
    def starts(self) -> Indices:
        """Where each centre begins in `order`."""
        return self.sizes.cumsum() - self.sizes

    def take(self, rows: Indices | Mask) -> "Centres":
        return Centres(self.index[rows], self.count)

    def rows(self, centre: int) -> Indices:
        return self.order[self.starts[centre] :][: self.sizes[centre]]

    def sums(self, values: Batch) -> Batch:
        """(..., n) to (..., centres)."""
        held = self.sizes > 0
        sums = np.zeros((*values.shape[:-1], self.count))
        ordered = values.take(self.order, axis=-1)
        sums[..., held] = np.add.reduceat(ordered, self.starts[held], axis=-1, dtype=float)
        return sums

    def spread(self, values: Batch) -> Batch:
        """(..., centres) to (..., n): each row gets its centre's value."""
        return values.take(self.index, axis=-1)

    @cached_property
    def tiles(self) -> list[Tile]:
        """Each centre that has rows, once. Sums within centres are then matrix products."""
        waiting = np.argsort(-self.sizes, kind="stable")[: np.count_nonzero(self.sizes)]
        tiles, free = [], min(_FREE_PADDING, _MOST_PADDING * len(self.index))
        while waiting.size:
            sizes = self.sizes[waiting]
            padding = (sizes[0] - sizes).cumsum()
            alike = (padding <= free) | (sizes >= (1 - _MOST_PADDING) * sizes[0])
            centres, waiting = waiting[alike], waiting[~alike]
            places, lengths = np.arange(sizes[0]), sizes[alike, None]
            rows = self.order[self.starts[centres, None] + np.minimum(places, lengths - 1)]
            tiles.append(Tile(centres, rows, places < lengths))
        return tiles

    def untiled(self, pieces: list[Batch]) -> Batch:
        """A (batch, centres, length) array for each tile, back to (batch, n)."""
        cells = np.concatenate([piece.reshape(len(piece), -1) for piece in pieces], axis=1)
        return cells.take(self._cells, axis=1)

    @cached_property
    def _cells(self) -> Indices:
        """Each row's place among the cells of all tiles."""
        rows = np.concatenate([tile.rows.ravel() for tile in self.tiles])
        real = np.flatnonzero(np.concatenate([tile.real.ravel() for tile in self.tiles]))
        cells = np.empty(len(self.index), np.intp)
        cells[rows[real]] = real
        return cells
