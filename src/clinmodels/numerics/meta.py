"""Random-effects meta-analysis of a batch: REML, with Hartung and Knapp's interval."""

from dataclasses import dataclass

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Vector, ratio
from clinmodels.numerics.distributions import Z_95, t_95

_GRID = np.append(0, np.geomspace(1e-9, 4, 32))  # variances, over the squared range of estimates
_HALVINGS = 40


@dataclass(frozen=True)
class MetaAnalysis:
    """One study gives its own estimate and interval; what needs more studies is NaN."""

    estimate: Vector
    se: Vector
    tau: Vector
    i2: Vector  # a share, not a percentage
    count: Indices  # of the studies used

    @property
    def limits(self) -> Batch:
        """(2, batch): the 95% interval of the mean."""
        return self._interval(self.se)

    @property
    def prediction(self) -> Batch:
        """(2, batch): where the true value of 95% of new studies lies."""
        return self._interval(np.hypot(self.se, self.tau))

    def _interval(self, spread: Vector) -> Batch:
        quantile = np.where(self.count > 1, t_95(self.count - 1), Z_95)
        return np.stack([self.estimate - quantile * spread, self.estimate + quantile * spread])


def meta_analysis(estimates: Batch, variances: Batch) -> MetaAnalysis:
    """Of (batch, studies). A study without a finite estimate and positive variance is left out."""
    used = np.isfinite(estimates) & np.isfinite(variances) & (variances > 0)
    estimates, variances = np.where(used, estimates, 0.0), np.where(used, variances, np.inf)
    count = used.sum(axis=1)
    several = count > 1
    between = np.zeros(len(count))
    between[several] = _reml(estimates[several], variances[several])
    _, total, mean, squares = _weigh(estimates, variances, between)
    scale = np.where(several, ratio(squares.sum(axis=1), count - 1), 1.0)
    se = np.where(count > 0, np.sqrt(ratio(scale, total)), np.nan)

    # Higgins and Thompson's (2002) typical variance within a study.
    precision = (1 / variances).sum(axis=1)
    typical = ratio((count - 1) * precision, precision**2 - (variances**-2.0).sum(axis=1))
    between[~several] = np.nan
    return MetaAnalysis(mean, se, np.sqrt(between), ratio(between, between + typical), count)


def _weigh(
    estimates: Batch, variances: Batch, between: Vector
) -> tuple[Batch, Vector, Vector, Batch]:
    """The weights, their total, the weighted mean and the weighted squares about it."""
    weights = 1 / (variances + between[:, None])
    total = weights.sum(axis=1)
    mean = ratio(np.vecdot(weights, estimates), total)
    return weights, total, mean, weights * np.square(estimates - mean[:, None])


def _reml(estimates: Batch, variances: Batch) -> Vector:
    """The variance between studies. A grid finds the highest peak, as there can be several."""
    used = np.isfinite(variances)
    highest = estimates.max(axis=1, where=used, initial=-np.inf)
    lowest = estimates.min(axis=1, where=used, initial=np.inf)
    grid = _GRID[:, None] * np.square(highest - lowest)
    deviances = []
    for between in grid:
        weights, total, _, squares = _weigh(estimates, variances, between)
        deviances.append((squares - np.log(np.where(used, weights, 1))).sum(axis=1) + np.log(total))
    best, members = np.argmin(deviances, axis=0), np.arange(len(estimates))
    low, high = (grid[np.clip(best + side, 0, len(grid) - 1), members] for side in (-1, 1))
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        weights, total, _, squares = _weigh(estimates, variances, middle)
        rising = np.vecdot(weights, squares + weights / total[:, None]) > total
        low, high = np.where(rising, middle, low), np.where(rising, high, middle)
    return low
