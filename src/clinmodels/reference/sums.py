"""The likelihood's terms, added up over the rows in parts that fit the cache."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clinmodels.numerics.arrays import Batch, Matrix, Vector
from clinmodels.numerics.bsplines import evaluate, parts_of, spline_design
from clinmodels.numerics.spline_products import PairedRows
from clinmodels.reference.likelihood import Likelihood


class Part:
    def __init__(
        self, knots: Sequence[Vector], points: Matrix, response: Vector, rows: slice
    ) -> None:
        self.rows, self.response = rows, response[rows]
        self.design = spline_design(knots, points[:, rows])
        self.transposed = self.design.T
        self.pairs = PairedRows(knots, points[:, rows])


def split_rows(knots: Sequence[Vector], points: Matrix, response: Vector) -> list[Part]:
    return [Part(knots, points, response, rows) for rows in parts_of(len(response))]


class Derivatives(NamedTuple):
    """Heavy tails make L and S noisier than the model expects, which the last two tell. Unless
    that is allowed for, the noise is taken for structure.
    """

    gradient: Matrix  # (3, width), in the B-spline coefficients
    observed: Batch  # the information, by pair of B-splines
    curvatures: Vector  # the observed information over the expected
    dispersions: Vector  # the scores' variance over the observed information


class Sums:
    """At given B-spline coefficients. `spent` adds that much of each row's ln S to its term."""

    def __init__(self, parts: Sequence[Part], coefficients: Matrix) -> None:
        self._terms = [
            (part, Likelihood.at(part.response, evaluate(part.design, coefficients)))
            for part in parts
        ]

    def residuals(self) -> Vector:
        return np.concatenate([found.residual for _, found in self._terms])

    def spread_ratio(self) -> float:
        """The least S over the greatest."""
        ends = np.array([(found.spread.min(), found.spread.max()) for _, found in self._terms])
        return float(ends.min() / ends.max())

    def log_likelihood(self, spent: Vector) -> float:
        return sum(f.rows.sum() + spent[part.rows] @ f.log_spread for part, f in self._terms)

    def expected(self, mixed: bool) -> Batch:
        """The information by pair of B-splines: of L, M and S, and if `mixed`, between them."""
        return np.sum([part.pairs.sums(f.expected(mixed)) for part, f in self._terms], axis=0)

    def leverages(self, covariance: Matrix) -> Vector:
        """On M, from its covariance by pair of B-splines."""
        return np.concatenate(
            [f.expected(mixed=False)[1] * p.pairs.combined(covariance) for p, f in self._terms]
        )

    def derivatives(self, spent: Vector) -> Derivatives:
        totals = []
        for part, found in self._terms:
            (scores, observed), expected = found.derivatives(), found.expected(mixed=False)
            scores[2] += spent[part.rows]
            gradient = [part.transposed @ score for score in scores]
            ratios = (observed[:3] / expected).sum(axis=1), np.vecdot(scores / expected, scores)
            totals.append((gradient, part.pairs.sums(observed), ratios))
        whole, observed, noise = (np.sum(each, axis=0) for each in zip(*totals, strict=True))
        curvatures = np.maximum(noise[0] / len(spent), 1.0)
        return Derivatives(
            whole, observed, curvatures, np.maximum(noise[1] / len(spent) / curvatures, 1.0)
        )
