"""The LMS log-likelihood of Cole and Green (1992), as a function of L, ln M and ln S.

With L held at 0 and y in place of ln y, it is also the normal model's, in the mean and ln SD.
"""

from dataclasses import dataclass

import numpy as np

from clinmodels.numerics.arrays import Matrix, Vector

PAIRS = ((0, 0), (1, 1), (2, 2), (0, 1), (0, 2), (1, 2))  # the order of the second derivatives
_SERIES_BELOW = 1e-3  # where the closed forms would lose their digits
_MOST_SKEW = 0.6  # of |L·S|; beyond 0.83 the expected information's series is not definite


def growth(exponent: Vector) -> Vector:
    """(eᵃ - 1) / a, which is 1 at 0."""
    return np.divide(np.expm1(exponent), exponent, np.ones_like(exponent), where=exponent != 0)


def growth_slopes(exponent: Vector, value: Vector) -> tuple[Vector, Vector]:
    """The first and second derivatives of `growth`, given its value."""
    small = np.abs(exponent) < _SERIES_BELOW
    divisor, power = np.where(small, 1.0, exponent), 1 + exponent * value
    first = np.where(small, 1 / 2 + exponent * (1 / 3 + exponent / 8), (power - value) / divisor)
    return first, np.where(small, 1 / 3 + exponent / 4, (power - 2 * first) / divisor)


@dataclass(frozen=True)
class Likelihood:
    """Each row's terms at given curves. Constants and the Jacobian of ln y are left out."""

    power: Vector  # L
    residual: Vector  # ln(y / M)
    spread: Vector  # S
    log_spread: Vector
    growth: Vector
    z: Vector
    rows: Vector  # the log-likelihoods

    @classmethod
    def at(cls, response: Vector, curves: Matrix) -> "Likelihood":
        power, centre, log_spread = curves
        with np.errstate(all="ignore"):  # a trial step may overflow, and is then rejected
            residual, spread = response - centre, np.exp(log_spread)
            exponent = power * residual
            grown = growth(exponent)
            z = residual * grown / spread
            rows = exponent - log_spread - z * z / 2
        return cls(power, residual, spread, log_spread, grown, z, rows)

    def derivatives(self) -> tuple[Matrix, Matrix]:
        """The scores (3, n) and the observed information (6, n)."""
        power, residual, z = self.power, self.residual, self.z
        first, second = growth_slopes(power * residual, self.growth)
        squared = residual * residual / self.spread
        by_power, by_centre = squared * first, 1 / self.spread + power * z  # |∂z|
        scores = [residual - z * by_power, z * by_centre - power, z * z - 1]
        observed = [
            by_power * by_power + z * squared * residual * second,
            by_centre * (by_centre + z * power),
            2 * z * z,
            1 - by_centre * (by_power + z * residual),
            -2 * z * by_power,
            2 * z * by_centre,
        ]
        return np.array(scores), np.array(observed)

    def expected(self, mixed: bool) -> Matrix:
        """The expected information (3, n) or (6, n), to Cole and Green's order in L·S."""
        spread, ones = self.spread, np.ones_like(self.z)
        skew, variance = (self.power * spread).clip(-_MOST_SKEW, _MOST_SKEW), spread * spread
        own = [1.75 * variance, (1 + 2 * skew * skew) / variance, 2 * ones]
        return np.array([*own, -ones / 2, skew * spread, 2 * skew / spread] if mixed else own)
