"""Whether, and by how much, groups differ in one characteristic."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import special

from clinmodels.descriptive.fisher import exact_p, simulated_p
from clinmodels.numerics.arrays import Indices, Vector
from clinmodels.numerics.distributions import chi2_p

SIMULATED = "Fisher's test by simulation"
_LEAST_EXPECTED = 5


@dataclass(frozen=True)
class Test:
    name: str = ""  # empty where the data allow no test
    p: float = np.nan


def mean_and_variance(values: Vector) -> tuple[float, float]:
    """Exact for a constant, where rounding would otherwise pass for a difference."""
    shifted = values - values[0]
    return values[0] + shifted.mean(), shifted.var(ddof=1) if values.size > 1 else np.nan


def compare_means(groups: Sequence[Vector]) -> Test:
    """Welch (1951), which for two groups is his t test."""
    groups = [group for group in groups if group.size]
    k = len(groups)
    if k < 2 or any(np.ptp(group) == 0 for group in groups):
        return Test()
    sizes = np.array([group.size for group in groups])
    means = np.array([group.mean() for group in groups])
    weights = sizes / np.array([group.var(ddof=1) for group in groups])
    between = weights @ np.square(means - np.average(means, weights=weights)) / (k - 1)
    imbalance = np.sum(np.square(1 - weights / weights.sum()) / (sizes - 1)) / (k * k - 1)
    p = special.fdtrc(k - 1, 1 / (3 * imbalance), between / (1 + 2 * (k - 2) * imbalance))
    return Test("Welch's t test" if k == 2 else "Welch's analysis of variance", float(p))


def compare_ranks(groups: Sequence[Vector]) -> Test:
    """Kruskal and Wallis, which for two groups is the rank-sum test's normal approximation."""
    groups = [group for group in groups if group.size]
    if len(groups) < 2:
        return Test()
    _, places, ties = np.unique(np.concatenate(groups), return_inverse=True, return_counts=True)
    if len(ties) < 2:
        return Test()
    ranks = (ties.cumsum() - (ties + len(places)) / 2)[places]  # centred on 0
    sizes = np.array([group.size for group in groups])
    sums = np.add.reduceat(ranks, sizes.cumsum() - sizes)
    statistic = np.sum(sums * sums / sizes) / ranks.var(ddof=1)
    name = "Wilcoxon's rank-sum test" if len(groups) == 2 else "Kruskal-Wallis test"
    return Test(name, chi2_p([statistic], len(groups) - 1).item())


def compare_counts(counts: Indices, seed: int) -> Test:
    """For counts of levels by groups: Pearson's test, or Fisher's where few are expected."""
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return Test()
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    if expected.min() >= _LEAST_EXPECTED:
        statistic = np.sum(np.square(counts - expected) / expected)
        df = (len(counts) - 1) * (counts.shape[1] - 1)
        return Test("Pearson's chi-square test", chi2_p([statistic], df).item())
    p = exact_p(counts)
    if p is None:
        return Test(SIMULATED, simulated_p(counts, seed))
    return Test("Fisher's exact test", p)


def difference_of_means(groups: Sequence[Vector]) -> float:
    """The absolute standardised difference, averaged over the pairs of groups."""
    moments = [mean_and_variance(group) for group in groups if group.size > 1]
    with np.errstate(divide="ignore"):
        return _mean(
            [
                abs(one - other) / np.sqrt((first + second) / 2) if one != other else 0.0
                for (one, first), (other, second) in combinations(moments, 2)
            ]
        )


def difference_of_shares(counts: Indices) -> float:
    """The same for counts of levels by groups, after Yang and Dalton (2012)."""
    shares = [group / group.sum() for group in counts.T if group.any()]
    return _mean([_distance(one, other) for one, other in combinations(shares, 2)])


def _distance(one: Vector, other: Vector) -> float:
    """Mahalanobis's, under the mean of the two multinomial covariances, in its closed form."""
    seen = one + other > 0
    one, other = one[seen], other[seen]
    overlap = np.sum(one * other / (one + other))
    apart = np.sum(np.square(one - other) / (one + other))
    return float(np.sqrt(apart / overlap)) if overlap else np.inf


def _mean(values: Sequence[float]) -> float:
    return float(np.mean(values)) if values else np.nan
