"""Loess of degree 2 in one variable, as a linear map, so that its variance comes with it.

As in Cleveland and Grosse (1991), and R by default, local quadratics are fitted only at the corners
of cells that halve the data again and again, and cubics join their values and slopes.
"""

from dataclasses import dataclass

import numpy as np

from clinmodels.numerics.arrays import Matrix, Vector

SPAN = 0.75
_CELL = 0.2  # a cell holds at most this share of a neighbourhood


@dataclass(frozen=True)
class Loess:
    corners: Vector
    operator: Matrix  # (2 × corners, points): from mean responses to values, then slopes

    def blend(self, parameters: Matrix, at: Vector) -> Matrix:
        """(..., at): the curve of each set of values and slopes."""
        cell = np.clip(np.searchsorted(self.corners, at) - 1, 0, len(self.corners) - 2)
        width = np.diff(self.corners)[cell]
        u = (at - self.corners[cell]) / width
        v = 1 - u
        values, slopes = np.split(parameters, 2, axis=-1)
        left = (values[..., cell] * (1 + 2 * u) + slopes[..., cell] * (u * width)) * (v * v)
        right = (values[..., cell + 1] * (1 + 2 * v) - slopes[..., cell + 1] * (v * width)) * (
            u * u
        )
        return left + right


def loess(points: Vector, counts: Vector) -> Loess:
    """For distinct points in rising order, each standing for `counts` rows."""
    rows = np.repeat(points, counts.astype(np.intp))
    margin = 0.005 * (points[-1] - points[0])
    cuts = _cuts(rows, int(len(rows) * SPAN * _CELL), points[0] - margin, points[-1] + margin)
    corners = np.unique([points[0] - margin, *cuts, points[-1] + margin])
    operator = np.zeros((2, len(corners), len(points)))
    neighbours = max(int(len(rows) * SPAN + 1e-5), 1)
    for place, corner in enumerate(corners):
        reach = np.maximum(
            corner - rows[: len(rows) - neighbours + 1], rows[neighbours - 1 :] - corner
        )
        radius = reach.min()
        first, last = np.searchsorted(points, [corner - radius, corner + radius])
        if last - first < 5:  # ties fill the neighbourhood, and would leave no curve to fit
            radius = max(radius, 1.001 * np.sort(np.abs(points - corner))[:3].max())
            first, last = np.searchsorted(points, [corner - radius, corner + radius])
        x = (points[first:last] - corner) / radius
        near = np.maximum(1 - np.abs(x) * x * x, 0)
        powers = np.stack([np.ones_like(x), x, x * x])
        weighted = powers * (near * near * near * counts[first:last])
        inverse = np.linalg.pinv(weighted @ powers.T, hermitian=True)
        operator[:, place, first:last] = (inverse[:2] / [[1], [radius]]) @ weighted
    return Loess(corners, operator.reshape(-1, len(points)))


def _cuts(rows: Vector, most: int, low: float, high: float) -> list[float]:
    """Halve sorted rows, at the change of value nearest the middle, until no cell has too many."""
    if len(rows) <= max(most, 1):
        return []
    middle = (len(rows) + 1) // 2
    before, after = (
        int(np.searchsorted(rows, rows[middle - 1], side)) for side in ("left", "right")
    )
    nearest = after if after - middle <= middle - before else before
    split = nearest if abs(nearest - middle) < len(rows) - middle else middle
    cut = rows[split - 1]
    if cut in (low, high):
        return []
    return [*_cuts(rows[:split], most, low, cut), cut, *_cuts(rows[split:], most, cut, high)]
