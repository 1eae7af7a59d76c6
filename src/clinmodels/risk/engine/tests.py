"""A table of tests, one for each fit and term."""

from typing import NamedTuple

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices
from clinmodels.numerics.distributions import chi2_log_p


class Tests(NamedTuple):
    statistic: Batch  # on the scale of a chi-square
    df: Batch
    log_p: Batch  # NaN where a fit failed

    @classmethod
    def blank(cls, shape: tuple[int, ...]) -> "Tests":
        return cls(*np.full((3, *shape), np.nan))

    @classmethod
    def chi2(cls, statistic: Batch, df: Batch) -> "Tests":
        return cls(statistic, df.astype(float), chi2_log_p(statistic, df))

    def take(self, cells: tuple[Indices, Indices]) -> "Tests":
        return Tests(*(part[cells] for part in self))

    def put(self, cells: tuple[Indices, Indices], other: "Tests") -> None:
        for mine, theirs in zip(self, other, strict=True):
            mine[cells] = theirs
