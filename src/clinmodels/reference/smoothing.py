"""Curves or surfaces on given scales, and the choice of the first covariate's scale."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from clinmodels.errors import FitError, option
from clinmodels.numerics.arrays import Indices, Mask, Matrix, Vector
from clinmodels.reference.curves import Scale, Splines, Warp
from clinmodels.reference.distribution import Distribution
from clinmodels.reference.options import Settings
from clinmodels.reference.penalised import PenalisedFit, fit_penalised

_POWERS = ((0.7, 0.5, 0.35, 0.2), (1.5, 2.0))  # each is tried in turn for as long as it helps
_EDF_COST = 3.0  # in deviance: between AIC's 2 and the 3.84 of a test
_CLEAR_GAIN = 3.0  # by which a scale must beat a simpler one
ENOUGH_ROWS = 20_000  # to choose a scale, to judge a wild value, or to compare two fits
_WIGGLE = 0.02  # the share of its rise by which a median may fall back and count as monotone


@dataclass(frozen=True)
class Rows:
    """Sorted by the covariates and then the value, so that nothing depends on their order."""

    points: Matrix  # (covariates, n)
    values: Vector

    @classmethod
    def of(cls, points: Matrix, values: Vector) -> "Rows":
        return cls(points, values).take(np.lexsort([values, *points[::-1]]))

    def __len__(self) -> int:
        return len(self.values)

    def take(self, chosen: Indices | Mask) -> "Rows":
        return Rows(self.points[:, chosen], self.values[chosen])

    def thinned(self, most: int) -> "Rows":
        """Evenly spaced rows, the first and the last included."""
        return self.take(np.linspace(0, len(self) - 1, min(most, len(self))).round().astype(int))


@dataclass(frozen=True)
class Smooth:
    curves: Splines
    fit: PenalisedFit
    rows: Rows
    warp_edf: float  # what the median spent on bending the scale

    @property
    def edf(self) -> float:
        return float(self.fit.edf.sum()) + self.warp_edf

    @property
    def criterion(self) -> float:
        return self.fit.deviance + _EDF_COST * self.edf

    @property
    def deviance(self) -> float:
        """With the terms that the fit leaves out: the constant, and the Jacobian of ln y."""
        jacobian = np.log(self.rows.values).sum() if self.curves.model == "lms" else 0.0
        return float(self.fit.deviance + len(self.rows) * np.log(2 * np.pi) + 2 * jacobian)

    def at(self, points: Matrix) -> Distribution:
        """Whether the points are covered or not."""
        return self.curves.distribution(self.curves.linear(points))


def plain_scale(values: Vector, power: float = 1.0) -> Scale:
    low, high = float(values.min()), float(values.max())
    return Scale(low, high, min(low, 0.0), power, None)


def smooth(
    rows: Rows, scales: Sequence[Scale], settings: Settings, warp_edf: float = 0.0
) -> Smooth:
    """In as many of the rows' covariates as there are scales."""
    rows, skewed = replace(rows, points=rows.points[: len(scales)]), settings.model == "lms"
    fit = fit_penalised(
        np.array([scale(values) for scale, values in zip(scales, rows.points, strict=True)]),
        np.log(rows.values) if skewed else rows.values,
        [along[: len(scales)] for along in settings.edf],
        skewed,
        warp_edf,
    )
    knots = tuple(tuple(along.tolist()) for along in fit.knots)
    power, centre, spread = map(tuple, fit.coefficients.tolist())
    curves = Splines("splines", settings.model, tuple(scales), knots, (power, centre, spread), None)
    return Smooth(curves, fit, rows, warp_edf)


def smooth_on_best_scale(rows: Rows, settings: Settings) -> Smooth:
    """The curves in the first covariate alone."""
    if settings.scale == "original" or not isinstance(settings.scale, str):
        power = 1.0 if isinstance(settings.scale, str) else float(settings.scale)
        return smooth(rows, [plain_scale(rows.points[0], power)], settings)
    few = rows.thinned(ENOUGH_ROWS)
    best = _best_power(few, settings)
    if settings.scale == "rescaled":
        best = _rescaled(best, settings)
    elif settings.scale == "auto" and settings.edf[1][0] is None:
        # A set edf of M would lose its meaning on a scale that the median itself has bent.
        best = _better(best, _attempt_rescaled(best, settings))
    if len(few) == len(rows):
        return best
    return smooth(rows, best.curves.scales, settings, best.warp_edf)


def _best_power(rows: Rows, settings: Settings) -> Smooth:
    best = original = smooth(rows, [plain_scale(rows.points[0])], settings)
    lines = all(along[0] is not None and along[0] <= 2 for along in settings.edf)
    if lines and settings.scale != "power":  # a line means a line in the covariate as it stands
        return original
    for powers in _POWERS:
        for power in powers:
            try:
                found = smooth(rows, [plain_scale(rows.points[0], power)], settings)
            except FitError:
                break
            if found.criterion > best.criterion + _CLEAR_GAIN:
                break
            best = min(best, found, key=lambda each: each.criterion)
        if _better(original, best) is not original:
            return best
    return original


def _better(simple: Smooth, other: Smooth) -> Smooth:
    return other if other.criterion < simple.criterion - _CLEAR_GAIN else simple


def _attempt_rescaled(first: Smooth, settings: Settings) -> Smooth:
    try:
        return _rescaled(first, settings)
    except FitError:
        return first


def _rescaled(first: Smooth, settings: Settings) -> Smooth:
    """Pan and Cole (2004): bend the scale so that the median becomes a line, and fit again."""
    median = first.fit.coefficients[1]
    rising = (median - median[0]) * np.sign(median[-1] - median[0])
    climb = np.maximum.accumulate(rising)
    if not (climb - rising).max() < _WIGGLE * rising[-1]:
        raise FitError(
            "The rescaled scale needs a median that only rises or only falls, and this one does "
            f"not. Use {option('''scale='power' ''', '--scale power ')}or leave the scale unset."
        )
    # A little of the old scale keeps ages apart where the median has levelled off.
    bent = (1 - _WIGGLE) * climb / climb[-1] + _WIGGLE * np.linspace(0, 1, len(climb))
    warp = Warp(first.curves.knots[0], tuple(bent.tolist()))
    scale = replace(first.curves.scales[0], warp=warp)
    return smooth(first.rows, [scale], settings, max(float(first.fit.edf[1]) - 2, 0.0))
