"""Draws from the posterior of one column's linear regression on all the others."""

from typing import NamedTuple

import numpy as np

from clinmodels.missing.centres import draw_effects
from clinmodels.missing.chains import Chains
from clinmodels.missing.columns import Column
from clinmodels.missing.linear import ridged, root
from clinmodels.numerics.arrays import Batch, Vector, diagonals
from clinmodels.numerics.segments import Centres


class Draw(NamedTuple):
    estimate: Batch  # (chains, p), 0 for the column itself
    drawn: Batch
    effects: Batch | None  # (chains, n): the drawn effect of each row's centre
    sigma: Batch  # (chains, 1): the drawn SD of the errors


class Regression:
    """Of one row of the design, among the rows where its column was observed."""

    def __init__(
        self, chains: Chains, column: Column, target: int, centres: Centres | None
    ) -> None:
        self._chains, self._target, self._centres = chains, target, centres
        self._others = chains.others(column)
        self._cells = self._others[:, None] * chains.width + self._others
        if centres:
            self._weights = chains.weights * ~np.isnan(column.values)
            self._sizes = centres.sums(self._weights)
            self._effects = np.zeros_like(self._weights)

    def draw(self, gram: Batch, rng: np.random.Generator) -> Draw:
        """`gram` holds the design's weighted sums of products in the observed rows."""
        design, target, others = self._chains.design, self._target, self._others
        cross, squares = gram[:, target], gram[:, target, target]
        if self._centres:
            weighted = self._weights * self._effects
            overlap = np.matvec(design, weighted)
            squares = squares - 2 * overlap[:, target] + np.vecdot(weighted, self._effects)
            cross = cross - overlap
        cross = cross[:, others]
        inner = gram.reshape(len(gram), -1).take(self._cells, axis=1)
        # Noise with the covariance of X'e leaves alone the directions that the rows leave open.
        factor = root(inner, np.maximum(diagonals(gram).max(axis=1), self._chains.total))
        noise = np.matvec(factor, rng.standard_normal(cross.shape))
        solved = np.linalg.solve(ridged(inner), np.stack([cross, noise], axis=2))
        residual = np.maximum(squares - np.vecdot(solved[..., 0], cross), 1e-12)
        df = np.maximum(gram[:, 0, 0] - len(others), 1.0)
        sigma = np.sqrt(residual / rng.chisquare(df))[:, None]
        estimate, drawn = np.zeros((2, *gram.shape[:2]))
        estimate[:, others] = solved[..., 0]
        drawn[:, others] = solved[..., 0] + sigma * solved[..., 1]
        return Draw(estimate, drawn, self._draw_effects(drawn, sigma, rng), sigma)

    def _draw_effects(self, drawn: Batch, sigma: Vector, rng: np.random.Generator) -> Batch | None:
        if not self._centres:
            return None
        design = self._chains.design
        residuals = design[:, self._target] - np.vecmat(drawn, design)
        sums = self._centres.sums(self._weights * residuals)
        effects = sigma * draw_effects(sums / sigma, self._sizes, rng)
        self._effects = effects.take(self._centres.index, axis=1)
        return self._effects
