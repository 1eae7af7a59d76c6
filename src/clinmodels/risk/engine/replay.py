"""A regression recipe, run on a batch of resamples."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from clinmodels.data.expressions import Values
from clinmodels.data.terms import Terms
from clinmodels.measures.outcomes import Predictions
from clinmodels.numerics.arrays import Batch, Mask, Vector
from clinmodels.numerics.designs import Design, batch_size, row_blocks
from clinmodels.numerics.newton import (
    QUADRATIC_TOLERANCE,
    REPORTING_TOLERANCE,
    RESAMPLE_TOLERANCE,
    Solution,
)
from clinmodels.resampling.resamples import Purpose, Resamples
from clinmodels.resampling.runner import run_batches
from clinmodels.risk.centres import CentreEffects
from clinmodels.risk.engine.families import family_of
from clinmodels.risk.engine.family import Family
from clinmodels.risk.engine.fitting import Fitter
from clinmodels.risk.engine.moves import Units, units_of
from clinmodels.risk.engine.pooling import PooledFitter
from clinmodels.risk.engine.shrinkage import bootstrap_factor, heuristic_factor
from clinmodels.risk.engine.stepwise import Step, select
from clinmodels.risk.engine.tuning import tuned_fit
from clinmodels.risk.fits import Development, Fits, Status
from clinmodels.risk.penalties import Firth, Tuned
from clinmodels.risk.sample import Sample

ONLY = np.zeros(1, np.intp)  # the one member of the sample's own batch
SHRINKAGE_REPS, INNER_SHRINKAGE_REPS = 500, 50


@dataclass(frozen=True)
class RegressionFits(Fits):
    sample: Sample
    design: Design
    solution: Solution  # before any shrinkage
    parameters: Batch  # after it
    intercept: Vector  # of predictions, also where the family holds its own at 0
    centres: CentreEffects | None
    steps: list[Step]
    strength: Vector | None  # of a ridge or lasso penalty
    factor: Vector | None  # of uniform shrinkage
    plain: bool  # by maximum likelihood alone, with one intercept and one set of values

    @property
    def maximum(self) -> Vector | None:
        return self.solution.value if self.plain else None

    def predict(self, kind: str = "average", values: Values | None = None) -> Predictions:
        cohort = self.sample.cohort
        design = self.design if values is None else self.sample.design(values)
        coefficients = np.column_stack([self.intercept, self.parameters[:, 1 : design.width]])
        linear = design.combine(coefficients.repeat(cohort.sets, axis=0))
        if self.centres is not None and cohort.clusters is not None:
            linear = self.centres.linear(linear, kind, cohort.clusters.of)
        return Predictions(linear)


@dataclass(frozen=True)
class Regression(Development):
    n_jobs: int | None = None
    intervals: str = "wald"  # of its ratios

    @cached_property
    def family(self) -> Family:
        return family_of(self.cohort, self.recipe.intercepts)

    @cached_property
    def units(self) -> Units:
        return units_of(self.sample.terms, self.recipe.select)

    @cached_property
    def fitter(self) -> Fitter:
        """For the sample itself, at the precision that is reported."""
        return self._fitter(self.whole, self.values, REPORTING_TOLERANCE)

    @cached_property
    def full(self) -> Solution:
        """The sample's fit of all candidates, with no penalty but Firth's."""
        return self.fitter.fit(ONLY, np.ones((1, self.sample.width), bool))

    @cached_property
    def fits(self) -> RegressionFits:
        return self._run(self.fitter)

    @property
    def batch_size(self) -> int:
        penalty = self.recipe.penalty
        folds = penalty.folds if isinstance(penalty, Tuned) and penalty.strength is None else 1
        return max(batch_size(len(self.sample), self.sample.width) // folds // self.cohort.sets, 1)

    def of_terms(self, terms: Terms) -> "Regression":
        """With only those candidates, on the same rows and imputed sets."""
        return replace(self, sample=Sample(self.cohort, terms))

    def _replay(self, resamples: Resamples, values: Values) -> RegressionFits:
        tolerance = QUADRATIC_TOLERANCE if self.recipe.penalty is None else RESAMPLE_TOLERANCE
        return self._run(self._fitter(resamples, values, tolerance))

    def _fitter(self, resamples: Resamples, values: Values, tolerance: float) -> Fitter:
        design, firth = self.sample.design(values), isinstance(self.recipe.penalty, Firth)
        if self.cohort.sets == 1:
            return Fitter(self.family, design, resamples, tolerance, firth)
        return PooledFitter(self.family, design, resamples, tolerance, firth, self.cohort.sets)

    def _run(self, fitter: Fitter) -> RegressionFits:
        penalty, width = self.recipe.penalty, fitter.design.width
        steps: list[Step] = []
        if isinstance(penalty, Tuned):
            solution, strength = tuned_fit(penalty, fitter, self.cohort.outcome.events)
            included = solution.free[:, :width] @ self.units.columns.T
        else:
            fitter, strength = fitter.guided_by(self.full), None
            solution, included, steps = self._select(fitter)

        parameters, factor = solution.parameters.copy(), self._factor(fitter)
        if factor is not None:
            parameters[:, 1:width] *= np.nan_to_num(factor, nan=1.0)[:, None]
        if factor is not None or penalty == Firth(correct_intercept=True):
            parameters = fitter.with_new_intercept(parameters)
        status = np.select(
            [~solution.converged, solution.diverged, ~parameters[:, 1:width].any(axis=1)],
            [Status.NOT_CONVERGED, Status.SEPARATED, Status.EMPTY],
            Status.FITTED,
        )
        aliased = np.logical_or.reduce(fitter.aliasing.affected.reshape(fitter.size, -1), axis=1)
        baseline = fitter.baseline(parameters)
        return RegressionFits(
            status,
            included @ self.units.terms,
            aliased & (strength is None),
            self.sample,
            fitter.design,
            solution,
            parameters,
            *baseline,
            steps,
            strength,
            factor,
            penalty is None and factor is None and fitter.sets == 1 and baseline.centres is None,
        )

    def _select(self, fitter: Fitter) -> tuple[Solution, Mask, list[Step]]:
        if self.recipe.select is not None:
            return select(self.recipe.select, self.units, fitter)
        included = np.ones((fitter.size, len(self.units)), bool)
        if not fitter.resamples.place:
            return self.full, included, []
        members, columns = np.arange(fitter.size), self.units.columns_of(included)
        return fitter.fit(members, columns, exact=not self._far_from_separation), included, []

    @cached_property
    def _far_from_separation(self) -> bool:
        """Whether every row's linear predictor is known to within 1. If not, a resample might be
        separated along a direction so flat that only its own information would show it.
        """
        design, width = self.fitter.design.take(ONLY), self.sample.width
        sizes, axes = np.linalg.eigh(self.full.covariance[0, :width, :width])
        roots = (axes * np.sqrt(np.abs(sizes))).T
        blocks = row_blocks(width, len(self.sample))
        return all(np.square(design.combine(roots, rows)).sum(axis=0).max() < 1 for rows in blocks)

    def _factor(self, fitter: Fitter) -> Vector | None:
        if self.recipe.shrink != "bootstrap":
            return heuristic_factor(fitter) if self.recipe.shrink else None
        factor = partial(bootstrap_factor, self._unshrunk, self.family)
        parents = [
            fitter.resamples.part(range(i, i + 1), Purpose.SHRINKING) for i in range(fitter.size)
        ]
        if fitter.resamples.place:
            return np.array([factor(parent, INNER_SHRINKAGE_REPS) for parent in parents])
        run = partial(run_batches, n_jobs=self.n_jobs, label="Shrinkage")
        return np.array([factor(parents[0], SHRINKAGE_REPS, run)])

    @cached_property
    def _unshrunk(self) -> "Regression":
        return replace(self, recipe=replace(self.recipe, shrink=None))
