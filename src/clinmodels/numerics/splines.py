"""Restricted cubic splines, after Harrell, Regression Modeling Strategies, section 2.4.5."""

from collections.abc import Sequence

import numpy as np

from clinmodels.numerics.arrays import Batch, Vector


def default_knots(values: Vector, count: int) -> Vector:
    """Knots at Harrell's quantiles; below 100 rows the outer ones are the fifth from each end.

    Where ties make knots coincide, the quantiles are taken among the distinct values.
    """
    outer = 0.1 if count == 3 else 0.05 if count < 7 else 0.025
    shares = np.linspace(outer, 1 - outer, count)
    knots = np.quantile(values, shares)
    if 10 < len(values) < 100:
        knots[[0, -1]] = np.sort(values)[[4, -5]]
    if (np.diff(knots) <= 0).any():
        knots = np.quantile(np.unique(values), shares)
    return knots


def restricted_cubic(values: Batch, knots: Sequence[float]) -> list[Batch]:
    """The values and their k - 2 nonlinear columns, scaled to the values' own units."""
    *inner, last_but_one, last = knots

    def cubed(knot: float) -> Batch:
        beyond = np.maximum(values - knot, 0)
        return beyond * beyond * beyond / (last - knots[0]) ** 2

    tail, end, gap = cubed(last_but_one), cubed(last), last - last_but_one
    return [values] + [
        cubed(knot) - tail * ((last - knot) / gap) + end * ((last_but_one - knot) / gap)
        for knot in inner
    ]
