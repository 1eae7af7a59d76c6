"""Little's (1988) test that values are missing completely at random."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from clinmodels.numerics.arrays import Vector, diagonals
from clinmodels.numerics.distributions import chi2_p
from clinmodels.numerics.patterns import MOST_PATTERN_CELLS, Patterns, distinct_rows, fit_normal

_LEAST_UNEXPLAINED = 1e-6


class LittleTest(NamedTuple):
    statistic: float
    df: int
    p: float
    columns: Sequence[str]


def little_test(values: Mapping[str, Vector]) -> LittleTest | str:
    """The test, or why there is none.

    It passes over the columns that would make the covariance singular: those that are constant,
    that the others determine, or that have no more values than there are columns.
    """
    sizes = {name: int((~np.isnan(column)).sum()) for name, column in values.items()}
    names = [n for n in values if sizes[n] > 1 and np.nanmin(values[n]) < np.nanmax(values[n])]
    names.sort(key=lambda name: -sizes[name])
    names = [name for place, name in enumerate(names) if sizes[name] > place + 1]
    while len(names) > 1:
        table = np.column_stack([values[name] for name in names])
        if len(distinct_rows(np.isnan(table))[0]) * len(names) ** 2 > MOST_PATTERN_CELLS:
            return "there are too many columns and patterns; choose fewer columns"
        patterns = Patterns.of(table)
        df = int(patterns.observed.sum()) - len(names)
        if df <= 0:
            break
        centre, variance = patterns.moments()
        patterns = patterns.standardised(centre, np.sqrt(variance))
        fit = fit_normal(patterns, tolerance=1e-8, most_steps=1000)
        determined = diagonals(np.linalg.cholesky(fit.covariance)) ** 2 < _LEAST_UNEXPLAINED
        if determined.any():
            del names[determined.argmax()]
            continue
        if not fit.converged:
            return "the data hardly determine the covariances; leave out the emptiest columns"
        away, seen = patterns.deviations(fit.mean), patterns.observed[:, :, None]
        parts = np.where(seen & seen.mT, fit.covariance, np.eye(len(names)))
        distances = np.vecdot(away, np.linalg.solve(parts, away[..., None])[..., 0])
        statistic = float(patterns.counts @ distances)
        return LittleTest(statistic, df, float(chi2_p([statistic], df)[0]), names)
    return "no numeric column is observed in two different patterns"
