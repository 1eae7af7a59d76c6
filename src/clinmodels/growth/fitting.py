"""Fitting a growth model by maximum likelihood, to data with gaps or to their completions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from clinmodels.data.terms import Terms
from clinmodels.errors import FitError, option
from clinmodels.growth import checks
from clinmodels.growth.curve import Curve, Model
from clinmodels.growth.indices import NAN, fit_indices, misfit, srmr
from clinmodels.growth.likelihood import Likelihood, Sums
from clinmodels.growth.panel import Panel, joint_columns
from clinmodels.growth.saturated import Saturated, saturate, saturate_complete
from clinmodels.numerics.arrays import Batch, Mask, Matrix, Vector, diagonals
from clinmodels.numerics.newton import Solution, maximise
from clinmodels.numerics.patterns import Patterns
from clinmodels.numerics.rubin import Pooled, rubin

_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Problem:
    """A model and its data, checked."""

    panel: Panel
    terms: Terms
    model: Model
    patterns: Patterns  # in standard units
    sums: Sums
    known: Mask  # the second moments of (1, x, y) that the data determine

    @property
    def names(self) -> list[str]:
        return self.model.names(self.terms.column_names, self.panel.waves)

    @property
    def apart(self) -> list[tuple[str, str]]:
        """The pairs of columns whose covariance the data do not determine."""
        return checks.unknown_pairs(self.known, [*self.terms.column_names, *self.panel.waves])


def pose(panel: Panel, curve: Curve) -> Problem:
    terms = panel.terms()
    columns = [*terms.column_names, *panel.waves]
    patterns = Patterns.of(joint_columns(terms, panel.values, panel.outcomes))
    model = Model(curve, panel.times, *patterns.moments())
    checks.check_columns(model, patterns.counts @ patterns.observed, columns)
    patterns = model.standardise(patterns)
    sums = Sums.of([patterns])
    checks.check_copies(sums, 1 + model.covariates, columns)
    known = checks.identified_moments(sums, 1 + model.covariates, columns)
    problem = Problem(panel, terms, model, patterns, sums, known)
    checks.check_identified(model, known, columns, problem.names)
    return problem


@dataclass(frozen=True)
class GrowthFit:
    """A batch of one fit; or of a fit to each completed set, and last to all of them as one."""

    problem: Problem
    sums: Sums
    saturated: Saturated
    solution: Solution

    @property
    def imputed(self) -> bool:
        return len(self.solution.value) > 1

    def pooled(self) -> Pooled:
        """The parameters, in the user's units."""
        return self._pool(*self.problem.model.to_raw)

    def mean_curve(self, times: Vector, covariates: Vector) -> Pooled:
        return self._pool(*self.problem.model.to_means(times, covariates))

    def _pool(self, matrix: Matrix, shift: Vector) -> Pooled:
        fits = self.solution.take(np.arange(max(len(self.solution.value) - 1, 1)))
        variances = np.vecdot(matrix @ fits.covariance, matrix)
        return rubin(fits.parameters @ matrix.T + shift, variances)

    @property
    def covariate_means(self) -> Vector:
        """Of all the subjects, those who lack a covariate included."""
        model = self.problem.model
        means = model.means + np.sqrt(model.variances) * self.saturated.moments[-1, 0, 1:]
        return means[: model.covariates]

    @cached_property
    def improprieties(self) -> list[str]:
        structure, estimates = self.problem.model.structure, self.pooled().estimate
        names = self.problem.names
        found = [
            f"{name} is negative"
            for name, estimate in zip(names, estimates, strict=True)
            if name.startswith("var(") and estimate < 0
        ]
        covariance = structure.split(estimates)[1]
        if (diagonals(covariance) > 0).all():
            sd = np.sqrt(diagonals(covariance))
            if np.linalg.eigvalsh(covariance / np.outer(sd, sd))[0] < 0:
                found.append("the growth factors' covariance matrix is not positive definite")
        return found

    @cached_property
    def indices(self) -> Mapping[str, float]:
        problem, saturated = self.problem, self.saturated
        structure, n = problem.model.structure, len(problem.panel)
        given = self.sums.only(slice(structure.predictors))
        block = saturated.moments[:, : structure.predictors, : structure.predictors]
        covariates = given.evaluate(block)[0]
        moments = int(np.triu(problem.known)[:, structure.predictors :].sum())
        model = misfit(saturated.value - self.solution.value, moments - structure.size)
        unrelated = covariates + _unrelated_waves(self.sums, structure.predictors)
        baseline = misfit(saturated.value - unrelated, moments - 2 * len(problem.panel.waves))
        implied = structure.implied(self.solution.parameters, saturated.moments).moments
        testable = problem.known.all() and not np.isnan(model.chi2)
        # Of the waves given the covariates, in the user's units.
        values = np.count_nonzero(~np.isnan(problem.panel.outcomes))
        value = self.solution.value[0] - covariates[0] - values * np.log(problem.model.unit)
        value = NAN if self.imputed else value
        return fit_indices(model, baseline, n) | {
            "srmr": srmr(saturated.moments[-1], implied[-1]) if testable else NAN,
            "log_likelihood": value,
            "aic": -2 * value + 2 * structure.size,
            "bic": -2 * value + np.log(n) * structure.size,
            "n": n,
        }


def fit_growth(panel: Panel, curve: Curve) -> GrowthFit:
    """By full-information maximum likelihood."""
    problem = pose(panel, curve)
    saturated = saturate(problem.patterns, problem.sums, problem.terms.column_names)
    return _solve(problem, problem.sums, saturated)


def fit_completed(problem: Problem, sets: Batch) -> GrowthFit:
    """`sets` is (imputations, subjects, covariates + waves)."""
    sums = Sums.of([problem.model.standardise(Patterns.of(values)) for values in sets])
    stacked = sums.products.mean(axis=0, keepdims=True)
    sums = replace(sums, products=np.concatenate([sums.products, stacked]))
    return _solve(problem, sums, saturate_complete(sums, problem.terms.column_names))


def _solve(problem: Problem, sums: Sums, saturated: Saturated) -> GrowthFit:
    structure = problem.model.structure
    likelihood = Likelihood(structure, sums, saturated.moments)
    solution = maximise(likelihood, structure.start(saturated.moments), tolerance=_TOLERANCE)
    if not solution.converged.all() or solution.diverged.any():
        counts = (~np.isnan(problem.panel.outcomes)).sum(axis=0)
        raise FitError(
            "The growth model's likelihood has no maximum. Either some waves follow exactly from "
            f"the others, or there are too few subjects: {problem.panel.waves[counts.argmin()]!r} "
            f"has {counts.min():,}. Leave out a wave, or simplify the model, as with "
            f"{option('equal_variances=True', '--equal-variances')}."
        )
    return GrowthFit(problem, sums, saturated, solution)


def _unrelated_waves(sums: Sums, predictors: int) -> Vector:
    """The log-likelihood of waves that each have their own mean and variance, and nothing else."""
    totals = sums.products.sum(axis=1)
    counts = (sums.counts @ sums.observed)[predictors:]
    variances = (
        diagonals(totals)[:, predictors:] / counts - (totals[:, 0, predictors:] / counts) ** 2
    )
    return -(np.log(2 * np.pi * variances) + 1) @ counts / 2
