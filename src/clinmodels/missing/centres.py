"""Random intercepts for a factor with too many levels to give each a coefficient."""

import numpy as np

from clinmodels.numerics.arrays import Batch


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
