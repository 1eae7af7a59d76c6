"""Which columns are constant or collinear among the rows that a resample holds."""

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Mask, diagonals
from clinmodels.numerics.designs import Design, row_blocks

# The share of a standardised column's variance that the earlier columns must leave unexplained.
_LEAST_PIVOT = 1e-9


class Aliasing:
    """The linear dependencies of a design in each member of a batch."""

    def __init__(self, size: int, doubtful: Indices, gram: Batch) -> None:
        """From the cross-products of the members, in order, that may have a dependency."""
        self._deficient, self._gram = doubtful, gram
        self.affected: Mask = np.zeros(size, bool)
        if doubtful.size:
            kept = independent_columns(gram, np.ones(gram.shape[:2], bool))
            self.affected[doubtful] = ~kept.all(axis=1)

    @classmethod
    def among_rows(cls, design: Design, counts: Batch) -> "Aliasing":
        # Full rank in the first rows is full rank, so large samples are seldom read to the end.
        doubtful = np.arange(len(counts))
        gram = np.zeros((len(counts), design.width, design.width))
        blocks, few = row_blocks(len(counts), counts.shape[1], design.width), 6 * design.width
        if 3 * few < blocks[0].stop:
            blocks[:1] = slice(0, few), slice(few, blocks[0].stop)
        for rows in blocks:
            gram += design.gram(counts[doubtful, rows], rows)
            still = np.flatnonzero(~_full_rank(gram))
            if len(still) < len(doubtful):
                doubtful, gram, design = doubtful[still], gram[still], design.take(still)
            if not still.size:
                break
        return cls(len(counts), doubtful, gram)

    def estimable(self, members: Indices, wanted: Mask) -> Mask:
        """The wanted columns of those members, less each that the ones before it determine."""
        affected = np.flatnonzero(self.affected[members])
        if not affected.size:
            return wanted
        gram = self._gram[np.searchsorted(self._deficient, members[affected])]
        columns = wanted.copy()
        columns[affected] = independent_columns(gram, wanted[affected])
        return columns


def independent_columns(gram: Batch, wanted: Mask) -> Mask:
    """Sweep the wanted columns from left to right, passing over those with nothing left."""
    residual = gram.copy()
    least = _LEAST_PIVOT * diagonals(gram).max(axis=1)
    kept = wanted.copy()
    for column in range(gram.shape[1]):
        pivot = residual[:, column, column]
        kept[:, column] &= pivot > least
        later = slice(column + 1, None)
        row = residual[:, column, later]
        scaled = row / np.where(kept[:, column], pivot, np.inf)[:, None]
        residual[:, later, later] -= scaled[:, :, None] * row[:, None, :]
    return kept


def _full_rank(gram: Batch) -> Mask:
    scale = np.maximum(diagonals(gram).max(axis=1), 1.0)
    padded = gram / scale[:, None, None] + 1e-12 * np.eye(gram.shape[1])
    # The padding can lift a vanished pivot by far more than itself, hence the wide margin.
    return diagonals(np.linalg.cholesky(padded)).min(axis=1) ** 2 > 1e4 * _LEAST_PIVOT
