"""The current state of a batch of imputation chains."""

from collections.abc import Sequence

import numpy as np

from clinmodels.missing.columns import Column
from clinmodels.numerics.arrays import Batch, Indices, Vector

_FARTHEST = 1e6  # standard deviations; only a row with no weight can lie so far out


class Chains:
    """Each chain's completed data, as a design whose first column is the intercept.

    A member's m chains are neighbours. Numbers are standardised by the member's own rows, so
    neither their units nor the rows without weight affect anything.
    """

    def __init__(self, columns: Sequence[Column], counts: Batch, m: int) -> None:
        self.columns, self.counts, self.m = columns, counts, m
        self.size = len(counts) * m
        self.weights = self.each(counts)
        self.total = self.weights.sum(axis=1)
        self.places: dict[str, slice] = {}
        self.centre: dict[str, Vector] = {}
        self.scale: dict[str, Vector] = {}  # 0 where the member has no two different values
        self.imputed: dict[str, Batch] = {}  # (chains, gaps), in the column's own units
        # After each round, the mean and SD of each chain's imputed values.
        self.traces: dict[str, list[tuple[Vector, Vector]]] = {c.name: [] for c in columns}
        design = np.zeros((len(counts), 1 + sum(c.width for c in columns), counts.shape[1]))
        design[:, 0], first = 1.0, 1
        for column in columns:
            place = self.places[column.name] = slice(first, first + column.width)
            design[:, place, column.seen] = self._code_observed(column)
            first = place.stop
        self.design = self.each(design)  # (chains, p, n)

    @property
    def width(self) -> int:
        return self.design.shape[1]

    def each(self, by_member: Batch) -> Batch:
        """A copy for each of a member's chains."""
        return np.repeat(by_member, self.m, axis=0)

    def others(self, column: Column) -> Indices:
        return np.delete(np.arange(self.width), self.places[column.name])

    def block(self, columns: Indices, rows: Indices) -> Batch:
        """(chains, columns, rows) of the design."""
        block = np.empty((len(columns), self.size, len(rows)))
        for part, place in zip(block, columns, strict=True):
            self.design[:, place].take(rows, axis=1, out=part, mode="clip")  # clip is unbuffered
        return block.swapaxes(0, 1)

    def in_units(self, column: Column, standard: Batch) -> Batch:
        """A number's (chains, k) values, from the design's units to its own."""
        centre, scale = self.each(self.centre[column.name]), self.each(self.scale[column.name])
        return centre[:, None] + scale[:, None] * standard

    def fill(self, column: Column, values: Batch) -> Batch:
        """Put (chains, gaps) values in a column's gaps, and return them as the design has them."""
        self.imputed[column.name], count = values, values.shape[1]
        mean = values.sum(axis=1) / count
        away = values - mean[:, None]
        self.traces[column.name].append((mean, np.sqrt(np.vecdot(away, away) / count)))
        if column.codes is None:
            centre, scale = self.each(self.centre[column.name]), self.each(self.scale[column.name])
            coded = _standardise(values, centre, scale)
        else:
            coded = column.contrasts.take(column.level_of(values), axis=1).swapaxes(0, 1)
        self.design[:, self.places[column.name], column.gaps] = coded
        return coded

    def _code_observed(self, column: Column) -> Batch:
        values = column.values[column.seen]
        if column.codes is not None:
            return column.contrasts[:, column.level_of(values)]
        weights = self.counts[:, column.seen]
        total = weights.sum(axis=1)
        # Measured from one of the member's own values, a constant column is exactly 0.
        origin = np.where(total > 0, values[weights.argmax(axis=1)], column.stand_in)
        shares = weights / np.where(total > 0, total, 1.0)[:, None]
        centre = origin + np.vecdot(shares, values - origin[:, None])
        scale = np.sqrt(np.vecdot(shares, (values - centre[:, None]) ** 2))
        self.centre[column.name], self.scale[column.name] = centre, scale
        return _standardise(values, centre, scale)


def _standardise(values: Batch, centre: Vector, scale: Vector) -> Batch:
    standard = (values - centre[:, None]) / np.where(scale > 0, scale, np.inf)[:, None]
    return standard.clip(-_FARTHEST, _FARTHEST)[:, None, :]
