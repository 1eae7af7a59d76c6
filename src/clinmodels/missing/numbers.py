"""Imputing a number from its linear regression, with the parameters drawn."""

import numpy as np

from clinmodels.missing.chains import Chains
from clinmodels.missing.columns import Column
from clinmodels.missing.donors import Donors
from clinmodels.missing.regressions import Regression
from clinmodels.numerics.arrays import Batch
from clinmodels.numerics.segments import Centres

_FARTHEST = 50  # standard deviations; with too few values for a regression, draws would run away


class Numbers:
    """By predictive mean matching of type 1, which ranks the donors by the estimate and the gaps
    by a draw (Little 1988); or, with no donors, by adding a normal error."""

    def __init__(
        self,
        chains: Chains,
        column: Column,
        centres: Centres | None,
        donors: int,
        rng: np.random.Generator,
    ) -> None:
        self.column, self._chains = column, chains
        self._donors = Donors(chains, column, donors, rng) if donors else None
        self._regression = Regression(chains, column, chains.places[column.name].start, centres)

    def draw(self, gram: Batch, lacking: Batch, rng: np.random.Generator) -> Batch:
        estimate, drawn, effects, sigma = self._regression.draw(gram, rng)
        wanted = np.vecmat(drawn, lacking)
        if effects is not None:
            wanted += effects[:, self.column.gaps]
        if self._donors is None:
            wanted += sigma * rng.standard_normal(wanted.shape)
            return self._chains.in_units(self.column, wanted.clip(-_FARTHEST, _FARTHEST))
        fitted = np.vecmat(estimate, self._chains.design)
        if effects is not None:
            # Donors get the drawn effect too: an estimated one would hold part of their residual.
            fitted += effects
        error = sigma / np.sqrt(np.maximum(gram[:, 0, :1], 1))  # of the mean prediction
        return self._donors.match(fitted, wanted, error, rng)
