"""Drawing each row's gaps from a multivariate normal, given the values that the row has."""

from dataclasses import dataclass

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Mask
from clinmodels.numerics.patterns import distinct_rows


@dataclass(frozen=True)
class GapGroup:
    """The rows with k gaps. Whatever their patterns, they share the shapes of their algebra."""

    cells: Indices  # (k, rows): the gaps' places in a flattened (q, n) array
    blocks: Indices  # (k, k, patterns): each pattern's places in a flattened (q, q) array
    pattern: Indices  # (rows,)

    def moves(self, precision: Batch, pulls: Batch, rng: np.random.Generator) -> Batch:
        """(chains, k, rows): what to add to the gaps' present values to draw them afresh.

        `pulls` is the precision times each row's residuals. With LL' the precision's block for a
        row's gaps, the move is L'⁻¹(z - L⁻¹ pull). LAPACK would take a call for each small block.
        """
        size, k = len(precision), len(self.cells)
        factor = precision.reshape(size, -1).take(self.blocks, axis=1)
        columns = []
        for j in range(k):
            column = factor[:, j:, j] / np.sqrt(factor[:, j, j, None])
            factor[:, j + 1 :, j + 1 :] -= column[:, 1:, None] * column[:, None, 1:]
            columns.append(column.take(self.pattern, axis=2))
        moves = pulls.reshape(size, -1).take(self.cells, axis=1)
        for j, column in enumerate(columns):
            moves[:, j] /= column[:, 0]
            moves[:, j + 1 :] -= column[:, 1:] * moves[:, j, None]
        np.subtract(rng.standard_normal(moves.shape), moves, out=moves)
        for j, column in reversed(list(enumerate(columns))):
            if j + 1 < k:
                moves[:, j] -= np.einsum("ckr,ckr->cr", column[:, 1:], moves[:, j + 1 :])
            moves[:, j] /= column[:, 0]
        return moves


def gap_groups(gaps: Mask) -> list[GapGroup]:
    """`gaps` is (q, n)."""
    width, n = gaps.shape
    tally, groups = gaps.sum(axis=0), []
    for k in np.unique(tally[tally > 0]):
        rows = np.flatnonzero(tally == k)
        patterns, pattern = distinct_rows(gaps.T[rows])
        lacking = np.nonzero(patterns)[1].reshape(-1, k).T
        cells = lacking[:, pattern] * n + rows
        groups.append(GapGroup(cells, lacking[:, None] * width + lacking, pattern))
    return groups
