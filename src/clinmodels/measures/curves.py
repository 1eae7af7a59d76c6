"""Smooth calibration curves, and their distance from the diagonal."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clinmodels.numerics.arrays import Batch, Matrix, Vector, ratio
from clinmodels.numerics.loess import loess
from clinmodels.resampling.seeds import stream

DISTANCES = ("ici", "e50", "e90", "emax")
_FEWEST_SMOOTHED = 6
_DRAWS = 1000


@dataclass(frozen=True)
class Curve:
    """Observed against predicted risk: `shape(parameters, risks)`, with normal errors."""

    shape: Callable[[Matrix, Vector], Matrix]
    parameters: Vector
    covariance: Matrix
    points: Vector | None = None  # the only risks at which it is known, if there are just a few

    def at(self, risks: Vector) -> Vector:
        return self.shape(self.parameters, risks)

    def draws(self, risks: Vector, count: int) -> Batch:
        """Curves from its sampling distribution. They are the same every time."""
        variances, axes = np.linalg.eigh(self.covariance)
        root = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T
        normal = stream(0).standard_normal((-(-count // 2), len(root)))
        return self.shape(self.parameters + np.concatenate([normal, -normal]) @ root, risks)


def binary_curve(risks: Vector, sizes: Vector, events: Vector) -> Curve:
    """Loess through the events at each distinct risk; a few distinct risks keep their own rates."""
    rates = events / sizes
    if len(risks) < _FEWEST_SMOOTHED:
        shrunk = (events + 0.5) / (sizes + 1)
        edges = (risks[1:] + risks[:-1]) / 2
        variances = np.diag(shrunk * (1 - shrunk) / sizes)
        return Curve(
            lambda values, at: values[..., np.searchsorted(edges, at)], rates, variances, risks
        )
    smoother = loess(risks, sizes)
    parameters = smoother.operator @ rates
    # Loess may stray to 0 or beyond, where a rate would seem to have no variance at all.
    fitted = np.clip(smoother.blend(parameters, risks), risks / 2, (1 + risks) / 2)
    scaled = smoother.operator * np.sqrt(fitted * (1 - fitted) / sizes)
    return Curve(smoother.blend, parameters, scaled @ scaled.T)


def curve_table(curves: Sequence[Curve], risks: Batch) -> pd.DataFrame:
    """The mean of the imputed sets' curves, with a pointwise 95% band."""
    low, high = risks.min(axis=1).max(), risks.max(axis=1).min()
    grid = np.linspace(low, high, 100) if curves[0].points is None else curves[0].points
    draws = np.concatenate([curve.draws(grid, _DRAWS // len(curves) + 1) for curve in curves])
    observed = np.mean([curve.at(grid) for curve in curves], axis=0)
    columns = np.clip([grid, observed, *np.quantile(draws, [0.025, 0.975], axis=0)], 0, 1)
    return pd.DataFrame(columns.T, columns=["risk", "observed", "lower", "upper"])


def distances(curves: Sequence[Curve], risks: Batch) -> Matrix:
    """(4, 3): ICI, E50, E90 and Emax, each with its 95% limits.

    Noise only ever adds to a distance, so that a percentile interval never reaches 0 and misses
    the truth of a well calibrated model. These limits invert a test instead: they are the
    distances of the curves, scaled from the one seen, under which what we saw is not rare.
    """
    pairs = list(zip(curves, risks, strict=True))
    seen = np.mean([_summaries(_gaps(curve, own)) for curve, own in pairs], axis=0)
    # Evenly ranked risks, the two extremes among them, stand for all the rows.
    ranked = np.quantile(
        risks, np.append((np.arange(100) + 0.5) / 100, [0, 1]), axis=1, method="nearest"
    ).T
    gaps = np.stack([curve.at(own) - own for curve, own in zip(curves, ranked, strict=True)])
    count = 400 // len(curves) + 1
    drawn = [curve.draws(own, count) - own for curve, own in zip(curves, ranked, strict=True)]
    gap = gaps.mean(axis=0)
    noise = np.concatenate(drawn) - gap

    def summarise(values: Batch) -> Batch:
        return np.concatenate([_summaries(values[..., :-2])[:3], [np.abs(values).max(axis=-1)]])

    size, spread = summarise(gap), np.quantile(summarise(noise), 0.975, axis=1)
    table = np.empty((4, 3))
    for place in range(4):
        truths = np.unique(np.maximum(size[place] + spread[place] * np.linspace(-1.5, 1.5, 13), 0))
        shape = gap / size[place] if size[place] > 1e-12 else np.ones_like(gap)
        sampled = summarise(truths[:, None, None] * shape + noise)[place]
        low, high = np.maximum.accumulate(np.quantile(sampled, [0.025, 0.975], axis=1), axis=1)
        limits = np.array([np.interp(size[place], bound, truths) for bound in (high, low)])
        limits = limits * (ratio(seen[place], size[place]) if size[place] > 1e-12 else 1)
        # A distance no larger than the noise cannot be ruled out, however small the one seen.
        floor = np.median(summarise(noise)[place])
        table[place] = (
            seen[place],
            min(limits[0], seen[place]),
            min(max(limits[1], seen[place], floor), 1),
        )
    return table


def _gaps(curve: Curve, risks: Vector) -> Vector:
    """Among very skewed risks loess can swing so far that a gap exceeds 1, which no rate can."""
    observed = curve.at(risks)
    return (observed.clip(0, 1) if np.abs(observed - risks).max() > 1 else observed) - risks


def _summaries(gaps: Batch) -> Batch:
    size = np.abs(gaps)
    return np.array([size.mean(axis=-1), *np.quantile(size, [0.5, 0.9, 1], axis=-1)])
