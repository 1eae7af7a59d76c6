"""Drawing each row's gaps from a multivariate normal, given the values that the row has."""

import numpy as np

from clinmodels.missing.condensing import Rows
from clinmodels.numerics.arrays import Batch, Indices
from clinmodels.numerics.patterns import distinct_rows, gap_bands

_GAP_COST = 20  # a random draw, and its algebra


class GapGroup:
    """Rows with up to k gaps. Whatever their patterns, they share the shapes of their algebra."""

    def __init__(self, rows: Rows, own: Indices, lacking: Indices, m: int) -> None:
        """`lacking` is (k, rows), and starts with -1s for a row with fewer gaps."""
        q, n = rows.gaps.shape
        self._pattern = distinct_rows(rows.gaps.T[own])[1]
        # Padding is drawn apart from the gaps, as a copy of the last, and then dropped.
        columns = np.where(lacking < 0, lacking[-1], lacking)
        self._padded = columns * n + own  # (k, rows): places in a flattened (q, n) array
        self._real = np.flatnonzero(lacking >= 0)
        self.cells = self._padded.take(self._real)
        each = lacking[:, np.unique(self._pattern, return_index=True)[1]]
        padding = (each[:, None] < 0) | (each < 0)
        # (k, k, patterns): places in a flattened (q, q) array that is followed by a 0 and a 1.
        self._blocks = np.where(
            padding, q * q + np.eye(len(each), dtype=np.intp)[..., None], each[:, None] * q + each
        )
        self._spread = np.repeat(rows.spread[:, columns, own], m, axis=0)
        df = np.repeat(rows.df[:, columns, own], m, axis=0)
        self._roots = np.flatnonzero(df)
        self._df = df.take(self._roots)

    def draw(self, precision: Batch, pulls: Batch, rng: np.random.Generator) -> Batch:
        """(chains, cells). `pulls` is the precision times the residuals, with 0 in the gaps.

        With LL' the precision's block for a row's gaps, the draw is L'⁻¹(z - L⁻¹ pull). LAPACK
        would take a call for each small block.
        """
        size, k = len(precision), len(self._padded)
        entries = np.empty((size, precision[0].size + 2))
        entries[:, :-2], entries[:, -2:] = precision.reshape(size, -1), (0.0, 1.0)
        factor = entries.take(self._blocks, axis=1)
        columns = []
        for j in range(k):
            column = factor[:, j:, j] / np.sqrt(factor[:, j, j, None])
            if j + 1 < k:
                factor[:, j + 1 :, j + 1 :] -= column[:, 1:, None] * column[:, None, 1:]
            columns.append(column.take(self._pattern, axis=2))
        drawn = pulls.reshape(size, -1).take(self._padded, axis=1)
        for j, column in enumerate(columns):
            drawn[:, j] /= column[:, 0]
            if j + 1 < k:
                drawn[:, j + 1 :] -= column[:, 1:] * drawn[:, j, None]
        np.subtract(self._errors(rng), drawn, out=drawn)
        for j, column in reversed(list(enumerate(columns))):
            if j + 1 < k:
                drawn[:, j] -= np.einsum("ckr,ckr->cr", column[:, 1:], drawn[:, j + 1 :])
            drawn[:, j] /= column[:, 0]
        return drawn.reshape(size, -1).take(self._real, axis=1)

    def _errors(self, rng: np.random.Generator) -> Batch:
        errors = rng.standard_normal(self._spread.shape)
        errors *= self._spread
        if self._roots.size:
            errors.put(self._roots, np.sqrt(rng.chisquare(self._df)))
        return errors


def gap_groups(rows: Rows, m: int) -> list[GapGroup]:
    """For `m` chains of each member."""
    bands = gap_bands(rows.gaps.T, _GAP_COST * m * len(rows.values))
    return [GapGroup(rows, own, lacking.T, m) for own, lacking in bands]
