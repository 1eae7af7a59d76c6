"""Random intercepts for a factor with too many levels to give each a coefficient."""

import numpy as np
from scipy import sparse

from clinmodels.numerics.arrays import Batch, Indices


class Centres:
    def __init__(self, of_row: Indices, count: int) -> None:
        self.of_row, self.count, n = of_row, count, len(of_row)
        self._members = sparse.csr_array((np.ones(n), (of_row, np.arange(n))), (count, n))

    def sums(self, values: Batch) -> Batch:
        """(..., n) to (..., centres)."""
        flat = self._members @ values.reshape(-1, values.shape[-1]).T
        return flat.T.reshape(*values.shape[:-1], -1)


def draw_effects(sums: Batch, sizes: Batch, rng: np.random.Generator) -> Batch:
    """Each centre's effect, from the sums of its residuals, whose variance within a centre is 1.

    The variance between centres is DerSimonian and Laird's, with its sampling error drawn. A
    centre with no rows gets a draw from the distribution of the others.
    """
    total = np.maximum(sizes.sum(axis=-1, keepdims=True), 1e-9)
    squares = (sums**2 / np.where(sizes > 0, sizes, np.inf)).sum(axis=-1, keepdims=True)
    heterogeneity = squares - sums.sum(axis=-1, keepdims=True) ** 2 / total
    df = np.maximum((sizes > 0).sum(axis=-1, keepdims=True) - 1, 1)
    heterogeneity *= df / rng.chisquare(df, heterogeneity.shape)
    spread = np.maximum(total - (sizes**2).sum(axis=-1, keepdims=True) / total, 1.0)
    between = np.maximum(heterogeneity - df, 0.0) / spread
    variance = between / (1 + sizes * between)
    return variance * sums + np.sqrt(variance) * rng.standard_normal(sums.shape)
