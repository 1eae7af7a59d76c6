"""The logistic likelihood with a free intercept for each centre, which is profiled out.

A centre with one outcome class has an infinite intercept and says nothing about the coefficients,
so the likelihood leaves it out. Its intercept is then set, at those coefficients, so that its mean
risk is (events + 1/2) / (patients + 1): its rate after adding half an event and half a non-event.
"""

import copy

import numpy as np

from clinmodels.numerics.aliasing import independent_columns
from clinmodels.numerics.arrays import Batch, Indices, Mask, Vector, diagonals, members_of, ratio
from clinmodels.numerics.centre_rows import CentreRows
from clinmodels.numerics.designs import Design
from clinmodels.numerics.logistic import logit
from clinmodels.numerics.newton import Evaluation
from clinmodels.numerics.segments import Centres
from clinmodels.numerics.shifts import Modes, odds_ratios

_TOLERANCE = 1e-5  # in SEs, of the last step to each intercept; the error left is its square


class FixedInterceptLikelihood:
    """The parameters are the design's columns. The constant has no effect: hold it at 0.

    `counts` are the rows' total weights. A centre with c `copies` is c separate centres.
    """

    def __init__(
        self,
        design: Design,
        outcome: Vector,
        centres: Centres,
        counts: Batch,
        copies: Batch | None = None,
    ) -> None:
        self._rows = CentreRows.of(design, outcome, centres, counts, copies)
        self._mixed = (self._rows.events > 0) & (centres.sums(counts * (1 - outcome)) > 0)
        self._means = self._rows.totals(np.ones_like(outcome))
        self._means /= np.maximum(self._rows.sizes, 1e-100)[..., None]

    def take(self, members: Indices) -> "FixedInterceptLikelihood":
        taken = copy.copy(self)
        taken._rows = self._rows.take(members)
        taken._mixed, taken._means = (
            members_of(part, members) for part in (self._mixed, self._means)
        )
        return taken

    @property
    def one_class(self) -> Mask:
        """(batch or 1, centres): the centres whose intercept comes from the half-event rule."""
        return (self._rows.copies > 0) & ~self._mixed

    def estimable(self, wanted: Mask) -> Mask:
        """(batch, p): the wanted columns, less those that intercepts and earlier ones determine.

        That drops the constant, and any predictor that varies only between centres.
        """
        rows = self._rows
        copies = np.broadcast_to(rows.copies * self._mixed, (len(wanted), rows.centres.count))
        tiles = zip(rows.centres.tiles, rows.weights, strict=True)
        within = rows.gram([weights * copies[:, tile.centres, None] for tile, weights in tiles])
        total = within[:, 0, 0].copy()
        within -= (self._means * (copies * rows.sizes)[..., None]).mT @ self._means
        within[:, 0, 0] = total  # the scale against which a pivot is small
        return independent_columns(within, wanted & (np.arange(wanted.shape[1]) > 0))

    def effects(self, parameters: Batch, covariance: Batch | None = None) -> tuple[Batch, Batch]:
        """Each centre's intercept and its SE; NaN for a centre with no weight.

        Without the coefficients' `covariance`, the SE takes them as known.
        """
        intercepts, variances, means = self._intercepts(parameters)
        if covariance is not None:
            variances += np.vecdot(means @ covariance, means)
        present = np.where(self._rows.copies > 0, 1.0, np.nan)
        return intercepts * present, np.sqrt(variances) * present

    def deviations(
        self, parameters: Batch, covariance: Batch | None = None
    ) -> tuple[Vector, Batch, Batch]:
        """The mean intercept, each centre's distance from it, and that distance's SE.

        Each copy of a centre counts once. A centre with no weight has a distance and an SE of 0.
        """
        intercepts, variances, means = map(np.nan_to_num, self._intercepts(parameters))
        copies = self._rows.copies
        shares = copies / copies.sum(axis=1, keepdims=True)
        mean = np.vecdot(intercepts, shares)
        variances = variances * (1 - 2 * shares) + np.vecdot(variances, shares**2)[:, None]
        if covariance is not None:
            means -= np.vecmat(shares, means)[:, None]
            variances += np.vecdot(means @ covariance, means)
        return mean, (intercepts - mean[:, None]) * (copies > 0), np.sqrt(variances) * (copies > 0)

    def evaluate(self, parameters: Batch) -> Evaluation:
        rows = self._rows
        copies = rows.copies * self._mixed
        linear = rows.linear(parameters)
        odds = rows.odds(linear)
        intercepts = self._modes(parameters, odds).shifts
        losses, expected, totals = self._sums(odds, intercepts)
        event_counts = rows.event_counts * rows.centres.spread(self._mixed)
        value = np.vecdot(linear, event_counts) + np.vecdot(
            rows.events * intercepts - losses, copies
        )
        observed = rows.design.totals(np.broadcast_to(event_counts, linear.shape))
        # Each centre's mean row, weighted by the variances, is what its intercept absorbs.
        means = totals * (copies / np.maximum(totals[..., 0], 1e-100))[..., None]
        gradient = observed - np.vecmat(copies, expected)
        gradient -= np.vecmat(rows.events - expected[..., 0], means)
        for tile, variances in zip(rows.centres.tiles, odds, strict=True):
            variances *= copies[:, tile.centres, None]
        information = rows.gram(odds) - means.mT @ totals
        # What the intercepts absorb has no information, which rounding could make negative.
        diagonal = diagonals(information)
        np.maximum(diagonal, 0, out=diagonal)
        return Evaluation(value, gradient, information)

    def _intercepts(self, parameters: Batch) -> tuple[Batch, Batch, Batch]:
        """With their variances at known coefficients, and each centre's weighted mean row."""
        odds = self._rows.odds(self._rows.linear(parameters))
        intercepts = self._modes(parameters, odds).shifts
        _, _, totals = self._sums(odds, intercepts)
        return intercepts, ratio(1.0, totals[..., 0]), ratio(totals, totals[..., :1])

    def _modes(self, parameters: Batch, odds: list[Batch]) -> Modes:
        rows = self._rows
        smoothed = (rows.events + 0.5) / (rows.sizes + 1)
        start = logit(smoothed) - np.matvec(self._means, parameters)
        events = np.where(self._mixed, rows.events, smoothed * rows.sizes)
        return rows.modes(odds, events, np.zeros(1), start, _TOLERANCE)

    def _sums(self, odds: list[Batch], intercepts: Batch) -> tuple[Batch, Batch, Batch]:
        """Each centre's sum of log(1 + odds), X'p and X'v. The variances v replace the `odds`."""
        rows = self._rows
        losses = np.zeros_like(intercepts)
        expected, totals = np.zeros((2, *intercepts.shape, rows.design.width))
        for tile, tile_odds, weights, columns in zip(
            rows.centres.tiles, odds, rows.weights, rows.columns, strict=True
        ):
            for part in tile.parts(len(intercepts)):
                own, risks = (slice(None), tile.centres[part]), tile_odds[:, part]
                risks *= odds_ratios(intercepts[own])[..., None]
                denominator = risks + 1
                losses[own] = np.vecdot(np.log(denominator), weights[:, part])
                risks /= denominator
                risks *= weights[:, part]
                expected[own] = np.vecmat(risks, columns[:, part])
                risks /= denominator
                totals[own] = np.vecmat(risks, columns[:, part])
        return losses, expected, totals
