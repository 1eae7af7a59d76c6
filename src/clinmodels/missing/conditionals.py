"""Drawing each row's gaps from a multivariate normal, given the values that the row has."""

import numpy as np

from clinmodels.missing.condensing import Rows
from clinmodels.numerics.arrays import Batch, Indices
from clinmodels.numerics.patterns import distinct_rows


class GapGroup:
    """The rows with k gaps. Whatever their patterns, they share the shapes of their algebra."""

    def __init__(self, rows: Rows, own: Indices, m: int) -> None:
        q, n = rows.gaps.shape
        patterns, self._pattern = distinct_rows(rows.gaps.T[own])
        lacking = np.nonzero(patterns)[1].reshape(len(patterns), -1).T
        columns = lacking[:, self._pattern]
        self.cells = columns * n + own  # (k, rows): places in a flattened (q, n) array
        self._blocks = lacking[:, None] * q + lacking  # (k, k, patterns): in a flattened (q, q)
        self._spread = np.repeat(rows.spread[:, columns, own], m, axis=0)
        df = np.repeat(rows.df[:, columns, own], m, axis=0)
        self._roots = np.flatnonzero(df)
        self._df = df.take(self._roots)

    def draw(self, precision: Batch, pulls: Batch, rng: np.random.Generator) -> Batch:
        """(chains, k, rows). `pulls` is the precision times the residuals, with 0 in the gaps.

        With LL' the precision's block for a row's gaps, the draw is L'⁻¹(z - L⁻¹ pull). LAPACK
        would take a call for each small block.
        """
        size, k = len(precision), len(self.cells)
        factor = precision.reshape(size, -1).take(self._blocks, axis=1)
        columns = []
        for j in range(k):
            column = factor[:, j:, j] / np.sqrt(factor[:, j, j, None])
            factor[:, j + 1 :, j + 1 :] -= column[:, 1:, None] * column[:, None, 1:]
            columns.append(column.take(self._pattern, axis=2))
        drawn = pulls.reshape(size, -1).take(self.cells, axis=1)
        for j, column in enumerate(columns):
            drawn[:, j] /= column[:, 0]
            if j + 1 < k:
                drawn[:, j + 1 :] -= column[:, 1:] * drawn[:, j, None]
        np.subtract(self._errors(rng), drawn, out=drawn)
        for j, column in reversed(list(enumerate(columns))):
            if j + 1 < k:
                drawn[:, j] -= np.einsum("ckr,ckr->cr", column[:, 1:], drawn[:, j + 1 :])
            drawn[:, j] /= column[:, 0]
        return drawn

    def _errors(self, rng: np.random.Generator) -> Batch:
        errors = rng.standard_normal(self._spread.shape)
        errors *= self._spread
        if self._roots.size:
            errors.put(self._roots, np.sqrt(rng.chisquare(self._df)))
        return errors


def gap_groups(rows: Rows, m: int) -> list[GapGroup]:
    """For `m` chains of each member."""
    tally = rows.gaps.sum(axis=0)
    return [GapGroup(rows, np.flatnonzero(tally == k), m) for k in np.unique(tally[tally > 0])]
