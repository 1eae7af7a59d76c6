"""Who had the event by a horizon, with weights that make up for those lost before it."""

import numpy as np

from clinmodels.numerics.arrays import Batch, Vector, ratio
from clinmodels.numerics.risk_sets import RiskSets


class Censoring:
    """For rows in `risk_order`. A patient censored at the horizon itself has reached it."""

    def __init__(self, risk_sets: RiskSets, horizon: float) -> None:
        self.happened: Vector = risk_sets.events * (risk_sets.time <= horizon)
        self.lost: Vector = (1 - risk_sets.events) * (risk_sets.time < horizon)

    def weights(self, counts: Batch) -> Batch:
        """The counts over the Kaplan-Meier chance of staying in follow-up; 0 for those lost.

        Each lost row hands its weight on to the rows that outlast it, so that the total is kept
        and the weighted event rate is Kaplan and Meier's. With no row left to take it, all are NaN.
        """
        leaving = counts * self.lost
        outlasting = counts.cumsum(axis=1) - counts
        stranded = ((leaving > 0) & (outlasting == 0)).any(axis=1)
        growth = 1 + leaving / np.maximum(outlasting, 1)
        weights = growth[:, ::-1].cumprod(axis=1)[:, ::-1] * (counts - leaving)
        weights[stranded] = np.nan
        return weights

    def linearised(self, weighted: Batch) -> Batch:
        """Weighted values of single rows, recast so that their mean is the same and their spread
        allows for the weights having been estimated.
        """
        place = np.arange(weighted.shape[1])
        handed_on = self.lost * ratio(weighted.cumsum(axis=1), np.maximum(place, 1))
        return weighted + handed_on - (handed_on / (place + 1))[:, ::-1].cumsum(axis=1)[:, ::-1]
