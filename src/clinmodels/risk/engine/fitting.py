"""Fitting sets of columns to a batch of resamples, and testing one fit against another."""

import copy
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np

from clinmodels.numerics.approach import is_sloped, maximise_near
from clinmodels.numerics.arrays import Batch, Indices, Mask, Vector
from clinmodels.numerics.designs import Design, batch_size
from clinmodels.numerics.newton import Objective, Solution, maximise
from clinmodels.numerics.quadratic import conditioned, conditioned_covariance, wald_statistics
from clinmodels.resampling.resamples import Resamples
from clinmodels.risk.engine.family import Baseline, Family
from clinmodels.risk.engine.tests import Tests

_NO_GAIN = 1e-6  # two separated fits reach the same supremum only this closely
_LEAST_APPROACHED = 10_000  # rows times columns; with fewer, Newton's method alone is quicker
_BLOCK_ROWS = 100_000


class Fitter:
    """One family, design and batch of resamples. `members` picks from the batch, with repeats.

    With `firth`, a fit is penalised by the information of its own columns, and the smaller model
    of a likelihood-ratio test by that of the larger model's, as in logistf.
    """

    sets = 1  # the design's members for each resample

    def __init__(
        self,
        family: Family,
        design: Design,
        resamples: Resamples,
        tolerance: float,
        firth: bool = False,
    ) -> None:
        self.family, self.design, self.resamples = family, design, resamples
        self.tolerance, self.firth = tolerance, firth
        self.size, rows = resamples.train.shape
        self._large = rows * design.width >= _LEAST_APPROACHED
        if family.blockwise and self.size * self.sets == 1:  # its fits then share all long arrays
            rows = min(rows, _BLOCK_ROWS)
        self.capacity = max(batch_size(rows, design.width) // self.sets, 1)
        self.effective_size = family.effective_size(resamples)
        self.each = resamples.repeated(self.sets)
        self.likelihood = family.likelihood(design, self.each)
        self.aliasing = family.aliasing(design, self.each, self.likelihood)
        self.empty = np.insert(family.start(self.each), [1] * (design.width - 1), 0, axis=1)
        self._guide: Solution | None = None

    def guided_by(self, guide: Solution) -> Self:
        """With fits starting from the whole sample's fit of all columns."""
        guided = copy.copy(self)
        guided._guide = guide
        return guided

    def fit(
        self,
        members: Indices,
        columns: Mask,
        near: Solution | None = None,
        penalised: Mask | None = None,
        exact: bool = True,
    ) -> Solution:
        """The intercept, the columns that these members can estimate, and the family's own.

        Unless it must be `exact`, the covariance may be that of a nearby fit.
        """
        places = self.places(members)
        wanted = columns.repeat(self.sets, axis=0)
        wanted[:, 0] = True
        estimable = self.aliasing.estimable(places, wanted)
        free = self.free(np.logical_and.reduce(estimable.reshape(len(members), self.sets, -1), 1))
        objective = self.objective(members, free if penalised is None else penalised)
        free = free.repeat(self.sets, axis=0)
        sources = [fit for fit in (near and self.unpooled(near), self._guide) if fit]
        start = self.empty[places]
        for rows, parameters, covariance in _nearest(sources, np.zeros_like(free)):
            start[rows] = conditioned(parameters, covariance, ~free[rows])
        start *= free
        if sources and self._large and is_sloped(objective):
            borrowed = np.full((*free.shape, free.shape[1]), np.nan)
            for rows, _, covariance in _nearest(sources, free):
                borrowed[rows] = conditioned_covariance(covariance, ~free[rows])
            fits = maximise_near(objective, start, free, borrowed, self.tolerance, exact=exact)
        else:
            fits = maximise(objective, start, free, self.tolerance, finite=self.firth)
        return self.pooled(self.family.canonical(fits))

    def objective(self, members: Indices, penalised: Mask) -> Objective:
        likelihood = self.likelihood.take(self.places(members))
        if self.firth:
            return self.family.firth(likelihood, penalised.repeat(self.sets, axis=0))
        return likelihood

    def free(self, columns: Mask) -> Mask:
        free = np.ones((len(columns), self.empty.shape[1]), bool)
        free[:, : self.design.width] = columns
        free[:, 0] = self.family.has_intercept
        return free

    def with_new_intercept(self, parameters: Batch) -> Batch:
        """Every member's, after a fit by maximum likelihood with the slopes held."""
        free = self.free(np.zeros((len(self.each), self.design.width), bool))
        if not free.any():
            return parameters
        fit = maximise(self.likelihood, parameters.repeat(self.sets, axis=0), free, self.tolerance)
        refitted = self.pooled(self.family.canonical(fit))
        return np.where(refitted.converged[:, None], refitted.parameters, parameters)

    def baseline(self, parameters: Batch) -> Baseline:
        return self.family.baseline(self.likelihood, self.each, parameters)

    def wald(self, fits: Solution, groups: Sequence[Indices]) -> Tests:
        """(fits, groups): the test that each group of parameters is 0."""
        df = np.zeros((len(fits.free), len(groups)))
        for place, group in enumerate(groups):
            df[:, place] = fits.free[:, group].sum(axis=1)
        statistics = wald_statistics(fits.parameters, fits.covariance, groups)
        return Tests.chi2(np.where(fits.converged[:, None], statistics, np.nan), df)

    def separating(self, members: Indices, fits: Solution) -> Mask:
        """The columns whose estimates are infinite, or would be but for Firth's penalty."""
        width = self.design.width
        if self.firth:
            plain = copy.copy(self)
            plain.firth = False
            fits = plain.fit(members, fits.free[:, :width], near=fits)
        return fits.infinite[:, :width]

    def drop_test(self, members: Indices, larger: Solution, dropped: Mask) -> Tests:
        """The likelihood-ratio test of leaving those columns out of each fit."""
        kept = larger.free[:, : self.design.width] & ~dropped
        smaller = self.fit(members, kept, larger, larger.free, exact=False)
        return self._ratio(members, larger, smaller)

    def ratio_test(self, members: Indices, larger: Solution, smaller: Solution) -> Tests:
        """The same, where the smaller model has been fitted already."""
        if self.firth:
            return self.drop_test(members, larger, ~smaller.free[:, : self.design.width])
        return self._ratio(members, larger, smaller)

    def places(self, members: Indices) -> Indices:
        """Those resamples' members of the design."""
        return members

    def pooled(self, fits: Solution) -> Solution:
        """From a fit for each member of the design to one for each resample."""
        return fits

    def unpooled(self, fits: Solution) -> Solution:
        return fits

    def _ratio(self, members: Indices, larger: Solution, smaller: Solution) -> Tests:
        return Tests.chi2(*deviance(larger, smaller))


def _nearest(sources: Sequence[Solution], needed: Mask) -> Iterator[tuple[Indices, Batch, Batch]]:
    """The members for which each source is the first sound fit with the `needed` parameters, and
    its estimates and covariance for them.
    """
    waiting = np.ones(len(needed), bool)
    for source in sources:
        lacking = np.logical_or.reduce(needed & ~source.free, axis=1)
        rows = np.flatnonzero(waiting & source.converged & ~source.diverged & ~lacking)
        if rows.size:
            theirs = rows if len(source.value) > 1 else np.zeros_like(rows)
            waiting[rows] = False
            yield rows, source.parameters[theirs], source.covariance[theirs]


def deviance(larger: Solution, smaller: Solution) -> tuple[Vector, Vector]:
    """Twice the difference in log-likelihood, and its df."""
    statistic = 2 * (larger.value - smaller.value)
    statistic[(statistic < _NO_GAIN) & larger.diverged] = 0
    return np.maximum(statistic, 0), larger.free.sum(axis=1) - smaller.free.sum(axis=1)
