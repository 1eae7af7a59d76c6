"""L, M and S as functions of the covariates. These classes are also the saved form."""

from dataclasses import dataclass
from itertools import product
from typing import Literal

import numpy as np
from scipy import sparse

from clinmodels.document.saved import Form
from clinmodels.numerics.arrays import Mask, Matrix, Vector
from clinmodels.numerics.bsplines import evaluate, interval_of, parts_of, spline_design
from clinmodels.reference.distribution import (
    BoxCox,
    CdcTails,
    Distribution,
    Normal,
    Tails,
    WhoTails,
)

Numbers = tuple[float, ...]
Model = Literal["lms", "normal"]
_ROUNDING = 1e-9  # the share of a range by which a value may pass its end


def within(values: Vector, low: Vector | float, high: Vector | float) -> Mask:
    slack = _ROUNDING * (high - low)
    return (values >= low - slack) & (values <= high + slack)


@dataclass(frozen=True)
class Warp(Form):
    """An increasing cubic spline from [0, 1] onto itself."""

    knots: Numbers
    coefficients: Numbers


@dataclass(frozen=True)
class Scale(Form):
    """Takes a covariate's range to [0, 1]: a power of its distance from `origin`, then a warp."""

    low: float
    high: float
    origin: float
    power: float
    warp: Warp | None

    def __call__(self, values: Vector) -> Vector:
        first, last = (np.array([self.low, self.high]) - self.origin) ** self.power
        powered = (np.clip(values, self.low, self.high) - self.origin) ** self.power
        unit = ((powered - first) / (last - first)).clip(0, 1)
        if self.warp is None:
            return unit
        design = spline_design([np.array(self.warp.knots)], [unit])
        return (design @ np.array(self.warp.coefficients)).clip(0, 1)

    def spaced(self, count: int) -> Vector:
        """Values from end to end, closer together where the power stretches the covariate."""
        first, last = (np.array([self.low, self.high]) - self.origin) ** self.power
        inner = np.linspace(first, last, count)[1:-1] ** (1 / self.power) + self.origin
        return np.array([self.low, *inner, self.high])


@dataclass(frozen=True)
class Band(Form):
    """The second covariate's limits at some values of the first, with straight lines between."""

    at: Numbers
    lower: Numbers
    upper: Numbers

    def limits(self, first: Vector) -> tuple[Vector, Vector]:
        return np.interp(first, self.at, self.lower), np.interp(first, self.at, self.upper)


@dataclass(frozen=True)
class Splines(Form):
    """Tensor-product B-splines of the scaled covariates.

    They give L, ln M and ln S or, in the normal model, 0, the mean and ln SD.
    """

    kind: Literal["splines"]
    model: Model
    scales: tuple[Scale, ...]
    knots: tuple[Numbers, ...]
    coefficients: tuple[Numbers, Numbers, Numbers]
    band: Band | None

    @property
    def ranges(self) -> list[tuple[float, float]]:
        return [(scale.low, scale.high) for scale in self.scales]

    def spaced(self, place: int, count: int) -> Vector:
        return self.scales[place].spaced(count)

    def covers(self, points: Matrix) -> Mask:
        inside = np.all([within(x, *ends) for x, ends in zip(points, self.ranges, strict=True)], 0)
        if self.band is not None:
            inside &= within(points[1], *self.band.limits(points[0]))
        return inside

    def at(self, points: Matrix) -> Distribution:
        """`points` is (covariates, n). The distribution is NaN outside the covered region."""
        return self.distribution(np.where(self.covers(points), self.linear(points), np.nan))

    def design(self, points: Matrix) -> sparse.csr_array:
        scaled = [scale(x) for scale, x in zip(self.scales, np.nan_to_num(points), strict=True)]
        return spline_design([np.array(knots) for knots in self.knots], scaled)

    def linear(self, points: Matrix) -> Matrix:
        """The three splines' values, whether the points are covered or not."""
        coefficients, parts = np.array(self.coefficients), parts_of(points.shape[1])
        return np.hstack([evaluate(self.design(points[:, part]), coefficients) for part in parts])

    def distribution(self, linear: Matrix) -> Distribution:
        if self.model == "normal":
            return Normal(linear[1], np.exp(linear[2]))
        return BoxCox(linear[0], np.exp(linear[1]), np.exp(linear[2]))


@dataclass(frozen=True)
class Grid(Form):
    """A published table, interpolated linearly. In its rows the last covariate runs fastest.

    A row holds L, M and S, then σ under CDC's rule; in the normal model, the mean and the SD.
    It is None where a table in two covariates has a gap.
    """

    kind: Literal["table"]
    model: Model
    tails: Tails
    nodes: tuple[Numbers, ...]
    rows: tuple[Numbers | None, ...]

    @property
    def ranges(self) -> list[tuple[float, float]]:
        return [(nodes[0], nodes[-1]) for nodes in self.nodes]

    def spaced(self, place: int, count: int) -> Vector:
        return np.union1d(self.nodes[place], np.linspace(*self.ranges[place], count))

    def covers(self, points: Matrix) -> Mask:
        return ~np.isnan(self._interpolated(points)[0])

    def at(self, points: Matrix) -> Distribution:
        values = self._interpolated(points)
        if self.model == "normal":
            return Normal(*values)
        return {"plain": BoxCox, "who": WhoTails, "cdc": CdcTails}[self.tails](*values)

    def _interpolated(self, points: Matrix) -> Matrix:
        gap = (np.nan,) * max(len(row or ()) for row in self.rows)
        table = np.reshape([row or gap for row in self.rows], (*map(len, self.nodes), -1))
        sides = [_neighbours(np.array(n), x) for n, x in zip(self.nodes, points, strict=True)]
        total = np.zeros((len(gap), points.shape[1]))
        for corner in product(*sides):
            places, shares = zip(*corner, strict=True)
            weight = np.prod(shares, axis=0)
            total += np.where(weight == 0, 0.0, weight * table[places].T)
        return total


def _neighbours(nodes: Vector, values: Vector) -> list[tuple[Vector, Vector]]:
    """The nodes on either side of each value, and their weights: NaN beyond the ends."""
    left = interval_of(nodes, values)
    share = ((values - nodes[left]) / np.diff(nodes)[left]).clip(0, 1)
    share = np.where(within(values, nodes[0], nodes[-1]), share, np.nan)
    return [(left, 1 - share), (left + 1, share)]


Curves = Splines | Grid
