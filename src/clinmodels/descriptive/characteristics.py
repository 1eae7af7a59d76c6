"""One column's summary in each group."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clinmodels.data.variables import Variable
from clinmodels.descriptive import comparisons
from clinmodels.descriptive.comparisons import Test
from clinmodels.numerics.arrays import Indices, Vector

_MOST_COUNTED = 5  # distinct numbers
_MOST_SKEWNESS = 1.0
NUMBERS = ("mean", "sd", "median", "q1", "q3")


@dataclass(frozen=True)
class Characteristic:
    """Arrays have a column for all the rows, then one for each group."""

    name: str
    label: str
    summary: str  # "mean", "median" or "counts"
    levels: tuple[str, ...]
    values: Vector  # a row for each level's count, or for each of NUMBERS
    observed: Indices
    missing: Indices
    test: Test
    difference: float


def usual_summary(variable: Variable, values: Vector, numbers: str) -> str:
    """Counts for categories and for a few repeated numbers; by "auto", a median if skewed."""
    if variable.levels is not None:
        return "counts"
    observed = values[~np.isnan(values)]
    whole = (observed == observed.round()).all()
    most = min(_MOST_COUNTED, max(2 * whole, observed.size // 2))
    if all(np.unique(part).size <= most for part in (observed[:1000], observed)):
        return "counts"
    if numbers != "auto":
        return numbers
    centred = observed - observed.mean()
    squares = centred * centred
    skewed = abs(np.mean(squares * centred)) > _MOST_SKEWNESS * squares.mean() ** 1.5
    return "median" if skewed else "mean"


def summarise(
    variable: Variable, values: Vector, summary: str, groups: Sequence[Indices], seed: int | None
) -> Characteristic:
    """`groups` holds each group's rows. Without a seed, nothing is tested."""
    whole = [values, *(values[rows] for rows in groups)]
    parts = [part[~np.isnan(part)] for part in whole]
    observed = np.array([part.size for part in parts])
    missing = np.array([part.size for part in whole]) - observed
    levels: tuple[str, ...] = ()
    if summary == "counts":
        codes = np.unique(parts[0]) if variable.levels is None else np.array(variable.codes)
        counts = np.stack([_counts(part, codes) for part in parts], axis=1)
        seen = counts[:, 0] > 0
        levels, counts = tuple(map(variable.level_of, codes[seen])), counts[seen]
        table = counts.astype(float)
        test = Test() if seed is None else comparisons.compare_counts(counts[:, 1:], seed)
        difference = comparisons.difference_of_shares(counts[:, 1:])
    else:
        table = np.stack([_numbers(part) for part in parts], axis=1)
        compare = comparisons.compare_means if summary == "mean" else comparisons.compare_ranks
        test = Test() if seed is None else compare(parts[1:])
        difference = comparisons.difference_of_means(parts[1:])
    label = variable.label or variable.name
    return Characteristic(
        variable.name, label, summary, levels, table, observed, missing, test, difference
    )


def _counts(values: Vector, codes: Vector) -> Indices:
    order = codes.argsort()
    return np.bincount(order[codes[order].searchsorted(values)], minlength=len(codes))


def _numbers(values: Vector) -> Vector:
    if not values.size:
        return np.full(len(NUMBERS), np.nan)
    mean, variance = comparisons.mean_and_variance(values)
    return np.array([mean, np.sqrt(variance), *np.quantile(values, [0.5, 0.25, 0.75])])
