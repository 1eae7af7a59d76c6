"""A growth model's form, and the standard units in which it is fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import comb

import numpy as np

from clinmodels.errors import check_flags
from clinmodels.growth.structure import Structure
from clinmodels.numerics.arrays import Matrix, Vector
from clinmodels.numerics.patterns import Patterns


@dataclass(frozen=True)
class Curve:
    quadratic: bool = False
    equal_variances: bool = False

    def __post_init__(self) -> None:
        check_flags(quadratic=self.quadratic, equal_variances=self.equal_variances)

    @property
    def factors(self) -> tuple[str, ...]:
        return ("intercept", "slope", "quadratic")[: 3 if self.quadratic else 2]


@dataclass(frozen=True)
class Model:
    """Fits see standardised times and covariates, and outcomes about their mean curve in units of
    their SD, so that no tolerance depends on the user's units."""

    curve: Curve
    times: Vector
    means: Vector  # of the covariates and the waves, as observed
    variances: Vector

    @property
    def covariates(self) -> int:
        return len(self.means) - len(self.times)

    @cached_property
    def structure(self) -> Structure:
        loadings = self._loadings(self.times)
        return Structure(loadings, 1 + self.covariates, self.curve.equal_variances)

    def names(self, covariates: Sequence[str], waves: Sequence[str]) -> list[str]:
        factors = self.curve.factors
        spreads = [
            f"var({factors[a]})" if a == b else f"cov({factors[a]},{factors[b]})"
            for a, b in self.structure.pairs
        ]
        effects = [f"{factor}~{name}" for name in covariates for factor in factors]
        residuals = ["residual"] if self.curve.equal_variances else waves
        return [*factors, *effects, *spreads, *(f"var({name})" for name in residuals)]

    @cached_property
    def unit(self) -> float:
        """Of the outcome."""
        return float(np.sqrt(self.variances[self.covariates :].mean()))

    def standardise(self, patterns: Patterns) -> Patterns:
        count = self.covariates
        centre = np.concatenate([self.means[:count], self.structure.loadings @ self._offset])
        scale = np.concatenate([np.sqrt(self.variances[:count]), [self.unit] * len(self.times)])
        return patterns.standardised(centre, scale)

    @cached_property
    def to_raw(self) -> tuple[Matrix, Vector]:
        """The matrix and the shift that take standard parameters to the user's units."""
        structure, powers = self.structure, range(self.structure.factors)
        centre, spread = self.times.mean(), self.times.std()
        expand = np.array(
            [[comb(j, i) * (-centre) ** max(j - i, 0) / spread**j for j in powers] for i in powers]
        )
        coefficients, covariance, residuals = structure.split(np.eye(structure.size))
        matrix = structure.join(
            self.unit * self._standardiser.T @ coefficients @ expand.T,
            self.unit**2 * expand @ covariance @ expand.T,
            self.unit**2 * residuals,
        )
        shift = np.zeros(structure.size)
        shift[: len(powers)] = expand @ self._offset
        return matrix.T, shift

    def to_means(self, times: Vector, covariates: Vector) -> tuple[Matrix, Vector]:
        """The same for the mean outcome at these times."""
        loadings = self._loadings(times)
        weights = np.kron(self._standardiser @ np.append(1.0, covariates), loadings)
        matrix = np.pad(weights, ((0, 0), (0, self.structure.size - weights.shape[1])))
        return self.unit * matrix, loadings @ self._offset

    def _loadings(self, times: Vector) -> Matrix:
        standard = (times - self.times.mean()) / self.times.std()
        return np.vander(standard, len(self.curve.factors), increasing=True)

    @cached_property
    def _offset(self) -> Vector:
        return np.linalg.lstsq(self.structure.loadings, self.means[self.covariates :])[0]

    @property
    def _standardiser(self) -> Matrix:
        """Takes (1, x) to standard units."""
        scale = np.sqrt(self.variances[: self.covariates])
        matrix = np.diag(np.append(1.0, 1 / scale))
        matrix[1:, 0] = -self.means[: self.covariates] / scale
        return matrix
