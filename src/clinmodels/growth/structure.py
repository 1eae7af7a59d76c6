"""The moments that a growth model implies, and their derivatives.

The variables are a constant 1, the covariates x and the waves y, in that order. With the constant
among them, one matrix of second moments holds both the means and the covariances:

    moments = paths @ sources @ paths.T

`sources` holds the moments of (1, x) and the covariance of y given x; `paths` adds the effects of
(1, x) to y. Both are linear in the parameters.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from clinmodels.numerics.arrays import Batch, Matrix, diagonals


@dataclass(frozen=True)
class Structure:
    """The parameters are the growth factors' coefficients, predictor by predictor; the factors'
    variances; their covariances; and the residual variances."""

    loadings: Matrix  # (waves, factors)
    predictors: int  # the constant and the covariates
    equal_variances: bool

    @property
    def factors(self) -> int:
        return self.loadings.shape[1]

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """The cells of the factors' covariance matrix, in the order of the parameters."""
        factors = range(self.factors)
        return [*zip(factors, factors, strict=True), *combinations(factors, 2)]

    def split(self, parameters: Batch) -> tuple[Batch, Batch, Batch]:
        """Coefficients (..., predictors, factors), the factors' covariance and the residuals'."""
        first = self.predictors * self.factors
        last = first + len(self.pairs)
        batch = parameters.shape[:-1]
        covariance = np.empty((*batch, self.factors, self.factors))
        rows, columns = zip(*self.pairs, strict=True)
        covariance[..., rows, columns] = covariance[..., columns, rows] = parameters[
            ..., first:last
        ]
        coefficients = parameters[..., :first].reshape(*batch, self.predictors, self.factors)
        return coefficients, covariance, parameters[..., last:]

    def join(self, coefficients: Batch, covariance: Batch, residuals: Batch) -> Batch:
        rows, columns = zip(*self.pairs, strict=True)
        flat = coefficients.reshape(*coefficients.shape[:-2], -1)
        return np.concatenate([flat, covariance[..., rows, columns], residuals], axis=-1)

    @property
    def size(self) -> int:
        residuals = 1 if self.equal_variances else len(self.loadings)
        return self.predictors * self.factors + len(self.pairs) + residuals

    @cached_property
    def _bases(self) -> tuple[Batch, Batch]:
        """What one unit of each parameter adds to the paths and to the sources."""
        coefficients, covariance, residuals = self.split(np.eye(self.size))
        first, width = self.predictors, self.predictors + len(self.loadings)
        paths, sources = np.zeros((2, self.size, width, width))
        paths[:, first:, :first] = self.loadings @ coefficients.mT
        sources[:, first:, first:] = self.loadings @ covariance @ self.loadings.T
        diagonals(sources)[:, first:] += residuals
        return paths, sources

    def implied(self, parameters: Batch, saturated: Batch) -> "Implied":
        """The moments of (1, x) are not the model's concern, and are the saturated model's."""
        paths, sources = (np.tensordot(parameters, basis, 1) for basis in self._bases)
        diagonals(paths)[:] = 1
        given = (slice(None), slice(self.predictors), slice(self.predictors))
        sources[given] = saturated[given]
        return Implied(paths, sources, *self._bases)

    def start(self, saturated: Batch) -> Batch:
        """Least-squares curves, with a third of the variance left to the residuals."""
        first = self.predictors
        cross = saturated[:, :first, first:]
        effects = np.linalg.solve(saturated[:, :first, :first], cross)
        spread = saturated[:, first:, first:] - cross.mT @ effects
        scores = np.linalg.pinv(self.loadings)
        residuals = diagonals(spread) / 3
        if self.equal_variances:
            residuals = residuals.mean(axis=1, keepdims=True)
        return self.join(effects @ scores.T, scores @ spread @ scores.T * 2 / 3, residuals)


@dataclass(frozen=True)
class Implied:
    paths: Batch  # (batch, p, p)
    sources: Batch
    path_basis: Batch  # (parameters, p, p)
    source_basis: Batch

    @cached_property
    def moments(self) -> Batch:
        return self.paths @ self.sources @ self.paths.mT

    @cached_property
    def jacobian(self) -> Batch:
        """(batch, parameters, p, p)."""
        half = self.path_basis @ (self.sources @ self.paths.mT)[:, None]
        # The paths leave the covariance of y given x as it is.
        return half + half.mT + self.source_basis

    def curvature(self, weights: Batch) -> Batch:
        """The second derivatives of sum(weights * moments). Only the coefficients have any."""
        moved = weights[:, None] @ self.path_basis @ self.sources[:, None]
        return 2 * np.tensordot(moved, self.path_basis, ((2, 3), (1, 2)))
