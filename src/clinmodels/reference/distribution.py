"""A measurement's distribution at each point of a chart: z-scores, centiles and tail rules."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from clinmodels.numerics.arrays import Batch, Vector
from clinmodels.reference.likelihood import growth

Tails = Literal["plain", "who", "cdc"]
TAIL_RULES: dict[Tails, str] = {
    "plain": "plain LMS z-scores, with no rule for the tails",
    "who": "WHO's rule: beyond ±3, linear in units of the gap between 2 and 3 SD",
    "cdc": "CDC's extended BMI: half-normal above the 95th centile",
}
_Z_95TH = 1.6448536269514722


@dataclass(frozen=True)
class Normal:
    median: Vector
    sd: Vector

    def columns(self) -> dict[str, Vector]:
        """With L = 1 and S = SD / M, the LMS formula gives the same z."""
        spread = self.sd / np.where(self.median == 0, np.nan, self.median)
        return {"L": self.sd * 0 + 1, "M": self.median, "S": spread, "SD": self.sd}

    def z(self, values: Batch) -> Batch:
        return (values - self.median) / self.sd

    def value(self, z: Batch | float) -> Batch:
        return self.median + self.sd * z

    def remoteness(self, values: Batch) -> Batch:
        return np.abs(self.z(values))

    def deviances(self, values: Vector) -> Vector:
        return self.z(values) ** 2 + np.log(2 * np.pi * self.sd**2)


@dataclass(frozen=True)
class BoxCox:
    power: Vector  # L
    median: Vector  # M
    spread: Vector  # S

    def columns(self) -> dict[str, Vector]:
        return {"L": self.power, "M": self.median, "S": self.spread}

    def z(self, values: Batch) -> Batch:
        """NaN for a value that is not positive."""
        log_ratio = self._log_ratio(values)
        with np.errstate(over="ignore"):
            return log_ratio * growth(self.power * log_ratio) / self.spread

    def value(self, z: Batch | float) -> Batch:
        """NaN for a z that no value reaches, as one side has a limit unless L is 0."""
        step = self.spread * z
        reach = np.where(self.power * step > -1, self.power * step, np.nan)
        shrink = np.divide(np.log1p(reach), reach, np.ones_like(reach), where=reach != 0)
        with np.errstate(over="ignore"):
            return self.median * np.exp(step * shrink)

    def remoteness(self, values: Batch) -> Batch:
        """|z|, or if more, the distance in ln y from the median, in halves of that to ±2 SD.

        The second has no ceiling, so it still tells a wild value where z levels off.
        """
        plain, log_ratio = BoxCox(self.power, self.median, self.spread), self._log_ratio(values)
        two_sd = self._log_ratio(plain.value(np.where(log_ratio < 0, -2.0, 2.0)))
        return np.fmax(np.abs(plain.z(values)), 2 * log_ratio / two_sd)

    def deviances(self, values: Vector) -> Vector:
        jacobian = self.power * self._log_ratio(values) - np.log(values * self.spread)
        return self.z(values) ** 2 + np.log(2 * np.pi) - 2 * jacobian

    def _log_ratio(self, values: Batch) -> Batch:
        return np.log(np.where(values > 0, values, np.nan) / self.median)


class WhoTails(BoxCox):
    """The restricted LMS method of the WHO Child Growth Standards (2006)."""

    def z(self, values: Batch) -> Batch:
        plain = super().z(values)
        side, third, gap = self._tail(plain)
        return np.where(np.abs(plain) > 3, 3 * side + (values - third) / gap, plain)

    def value(self, z: Batch | float) -> Batch:
        side, third, gap = self._tail(z)
        return np.where(np.abs(z) > 3, third + (z - 3 * side) * gap, super().value(z))

    def _tail(self, z: Batch | float) -> tuple[Batch, Batch, Batch]:
        side = np.where(z < 0, -1.0, 1.0)
        third = super().value(3 * side)
        return side, third, np.abs(third - super().value(2 * side))


@dataclass(frozen=True)
class CdcTails(BoxCox):
    """Above the 95th centile, the centile is 90 + 10·Φ((y - P95) / σ) (Wei et al. 2020)."""

    sigma: Vector

    def z(self, values: Batch) -> Batch:
        excess = (values - super().value(_Z_95TH)) / self.sigma
        extended = -special.ndtri_exp(np.log(0.1) + special.log_ndtr(-excess))
        return np.where(excess > 0, extended, super().z(values))

    def value(self, z: Batch | float) -> Batch:
        excess = -special.ndtri(10 * special.ndtr(-np.maximum(z, _Z_95TH)))
        return super().value(np.minimum(z, _Z_95TH)) + self.sigma * np.where(z > _Z_95TH, excess, 0)


Distribution = Normal | BoxCox
