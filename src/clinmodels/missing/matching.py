"""Predictive mean matching of type 1: donors by the estimate, gaps by a draw (Little 1988)."""

import numpy as np

from clinmodels.missing.centres import Centres
from clinmodels.missing.chains import Chains
from clinmodels.missing.columns import Column
from clinmodels.missing.donors import Donors
from clinmodels.missing.regressions import Regression
from clinmodels.numerics.arrays import Batch


class Matching:
    def __init__(
        self, chains: Chains, column: Column, centres: Centres | None, donors: Donors, nearest: int
    ) -> None:
        self.column, self._chains, self._donors, self._nearest = column, chains, donors, nearest
        self._regression = Regression(chains, column, chains.places[column.name].start, centres)

    def draw(self, gram: Batch, lacking: Batch, rng: np.random.Generator) -> Batch:
        estimate, drawn, effects, error = self._regression.draw(gram, rng)
        fitted, wanted = np.vecmat(estimate, self._chains.design), np.vecmat(drawn, lacking)
        if effects is not None:
            # Donors get the drawn effect too: an estimated one would hold part of their residual.
            fitted += effects
            wanted += effects[:, self.column.gaps]
        return self._donors.match(fitted, wanted, error, self._nearest, rng)
