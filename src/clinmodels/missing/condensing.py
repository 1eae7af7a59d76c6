"""A few rows that stand for many, in the steps of data augmentation whose draws are not kept.

Such a step needs only the sums of products of the completed rows. Rows that share their gaps and
their centre have independent errors with one covariance, so any rotation of them does too. One
rotation leaves the Cholesky factor of their observed sums of products, and rows of pure error,
whose own sums are a Wishart draw. A step then costs the same for a million rows as for a thousand.
"""

from dataclasses import dataclass

import numpy as np

from clinmodels.missing.linear import root
from clinmodels.numerics.arrays import Batch, Indices, Mask, diagonals
from clinmodels.numerics.patterns import distinct_rows


@dataclass(frozen=True)
class Rows:
    """Of a batch's members. The last q columns are those with gaps, and hold 0 in them."""

    values: Batch  # (members, p, n); the first column is the intercept
    gaps: Mask  # (q, n)
    centre: Indices  # (n,)
    # Both are (members, q, n). A gap's whitened error is a normal draw times its `spread` or, where
    # it has `df`, the root of a chi-square draw.
    spread: Batch
    df: Batch

    @classmethod
    def plain(cls, values: Batch, gaps: Mask, centre: Indices) -> "Rows":
        shape = (len(values), *gaps.shape)
        return cls(values, gaps, centre, np.broadcast_to(1.0, shape), np.broadcast_to(0.0, shape))

    def condensed(self, counts: Batch) -> "Rows":
        """With the sums of products that these rows have when each counts so often."""
        width, q = self.values.shape[1], len(self.gaps)
        pattern = distinct_rows(self.gaps.T)[1]
        group = np.unique(self.centre * (pattern.max() + 1) + pattern, return_inverse=True)[1]
        sizes, totals = np.bincount(group), np.array([np.bincount(group, c) for c in counts])
        large = (sizes > width) & (totals.min(axis=0) >= width)

        kept = np.flatnonzero(~large[group] & counts.any(axis=0) | ~counts.any())
        scale = np.sqrt(counts[:, None, kept])
        spread = np.repeat(scale, q, axis=1)
        parts = [(self.values[..., kept] * scale, kept, spread, np.zeros_like(spread))]
        order, ends = np.argsort(group, kind="stable"), np.cumsum(sizes)
        for each in np.flatnonzero(large):
            rows = order[ends[each] - sizes[each] : ends[each]]
            block = self.values.take(rows, axis=2)
            gram = (block * counts[:, None, rows]) @ block.mT
            factor = root(gram, diagonals(gram).max(axis=1))
            errors = _bartlett(self.gaps[:, rows[0]], width, totals[:, each])
            parts.append((factor, np.full(width, rows[0]), *errors))
        values, like, spread, df = (np.concatenate(p, axis=-1) for p in zip(*parts, strict=True))
        gaps = self.gaps.take(like, axis=1)
        values[:, -q:][:, gaps] = 0.0
        return Rows(values, gaps, self.centre[like], spread, df)


def _bartlett(lacking: Mask, width: int, totals: Batch) -> tuple[Batch, Batch]:
    """`spread` and `df` of a factor's rows. Those in the gaps' places are empty, and take the
    triangle of Bartlett's decomposition."""
    gaps = np.flatnonzero(lacking)
    places = width - len(lacking) + gaps
    shape = (len(totals), len(lacking), width)
    spread, df = np.ones(shape), np.zeros(shape)
    spread[:, gaps[:, None], places] = np.tri(len(gaps))
    df[:, gaps, places] = totals[:, None] - (width - len(gaps)) - np.arange(len(gaps))
    return spread, df
