"""Fitting sets of columns to a batch of resamples, and testing one fit against another."""

import copy
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from clinmodels.numerics.aliasing import Aliasing
from clinmodels.numerics.arrays import Batch, Indices, Mask, Vector
from clinmodels.numerics.designs import Design, batch_size
from clinmodels.numerics.distributions import chi2_log_p
from clinmodels.numerics.newton import Objective, Solution, maximise
from clinmodels.numerics.quadratic import conditioned, wald_statistics
from clinmodels.resampling.resamples import Resamples
from clinmodels.risk.family import Family

_NO_GAIN = 1e-6  # two separated fits reach the same supremum only this closely


class Tests(NamedTuple):
    statistic: Batch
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


class Fitter:
    """One family, design and batch of resamples. `members` picks from the batch, with repeats."""

    def __init__(
        self,
        family: Family,
        design: Design,
        resamples: Resamples,
        tolerance: float,
    ) -> None:
        self.family, self.design, self.resamples = family, design, resamples
        self.tolerance = tolerance
        self.guide: Solution | None = None
        self.size = len(resamples)
        self.capacity = batch_size(resamples.train.shape[1], design.width)
        self.aliasing = Aliasing(design, resamples.train)
        self._likelihood = family.likelihood(design, resamples)

    def guided_by(self, guide: Solution) -> "Fitter":
        """With fits starting from the whole sample's fit of all columns."""
        guided = copy.copy(self)
        guided.guide = guide
        return guided

    @cached_property
    def effective_size(self) -> Vector:
        return self.family.effective_size(self.resamples)

    def fit(self, members: Indices, columns: Mask, near: Solution | None = None) -> Solution:
        """The intercept, the columns that these members can estimate, and the family's own."""
        free = self._free(members, columns)
        start = self._start(members, free, near)
        return maximise(self._likelihood.take(members), start, free, self.tolerance)

    def objective(self, fit: Solution) -> Objective:
        """What a fit of the whole batch maximised."""
        return self._likelihood

    def wald(self, fits: Solution, groups: Sequence[Indices]) -> Tests:
        """(fits, groups): the test that each group of parameters is 0."""
        df = np.zeros((len(fits.free), len(groups)))
        for place, group in enumerate(groups):
            df[:, place] = fits.free[:, group].sum(axis=1)
        statistics = wald_statistics(fits.parameters, fits.covariance, groups)
        return Tests.chi2(np.where(fits.converged[:, None], statistics, np.nan), df)

    def drop_test(self, members: Indices, larger: Solution, dropped: Mask) -> Tests:
        """The likelihood-ratio test of leaving those columns out of each fit."""
        kept = larger.free[:, : self.design.width] & ~dropped
        return self.ratio_test(members, larger, self.fit(members, kept, near=larger))

    def ratio_test(self, members: Indices, larger: Solution, smaller: Solution) -> Tests:
        statistic = 2 * (larger.value - smaller.value)
        statistic[(statistic < _NO_GAIN) & larger.diverged] = 0
        df = larger.free.sum(axis=1) - smaller.free.sum(axis=1)
        return Tests.chi2(np.maximum(statistic, 0), df)

    def _free(self, members: Indices, columns: Mask) -> Mask:
        wanted = columns.copy()
        wanted[:, 0] = True
        free = np.ones((len(members), self._empty.shape[1]), bool)
        free[:, : self.design.width] = self.aliasing.estimable(members, wanted)
        free[:, 0] = self.family.has_intercept
        return free

    def _start(self, members: Indices, free: Mask, near: Solution | None) -> Batch:
        """The nearest sound fit, moved to where it would be without the columns left out."""
        start, waiting = self._empty[members], np.ones(len(members), bool)
        for source in (near, self.guide):
            if source is None:
                continue
            sound = source.converged & ~source.diverged
            rows = np.flatnonzero(waiting & sound)
            if rows.size:
                theirs = rows if len(sound) > 1 else np.zeros_like(rows)
                parameters, covariance = source.parameters[theirs], source.covariance[theirs]
                start[rows] = conditioned(parameters, covariance, ~free[rows])
                waiting[rows] = False
        return start * free

    @cached_property
    def _empty(self) -> Batch:
        """A start with no predictors."""
        return np.insert(
            self.family.start(self.resamples), [1] * (self.design.width - 1), 0, axis=1
        )
