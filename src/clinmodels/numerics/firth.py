"""Firth's penalty: half the log-determinant of the information, which keeps estimates finite."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Mask, Vector, diagonals
from clinmodels.numerics.designs import row_blocks
from clinmodels.numerics.logistic import LogisticLikelihood, expit
from clinmodels.numerics.newton import Evaluation, Objective

_NUDGE = 1e-3  # in standard errors


@dataclass(frozen=True)
class FirthPenalised:
    """For any likelihood, by differences of its information."""

    likelihood: Objective
    penalised: Mask  # (batch, p): the parameters of the determinant, whether free or held

    def take(self, members: Indices) -> Self:
        taken = self.likelihood.take(members)
        return replace(self, likelihood=taken, penalised=self.penalised[members])

    def evaluate(self, parameters: Batch) -> Evaluation:
        value, gradient, information = self.likelihood.evaluate(parameters)
        log_determinant, axes = _whitening(information, self.penalised)
        # How the information changes along each axis, to first and (summed) to second order.
        slopes, bend = np.zeros((*information.shape, axes.shape[2])), np.zeros_like(information)
        for place in np.flatnonzero(axes.any(axis=(0, 1))):
            nudge = _NUDGE * axes[:, :, place]
            above, below = (
                self.likelihood.evaluate(parameters + side * nudge).information for side in (1, -1)
            )
            slopes[..., place] = (above - below) / (2 * _NUDGE)
            bend += (above + below - 2 * information) / _NUDGE**2
        whitened = axes.mT[:, None] @ slopes  # (batch, p, axes, axes)
        flat = whitened.reshape(*gradient.shape, -1)
        curvature = information + (flat @ flat.mT - bend) / 2
        # Far from the maximum, the penalised likelihood need not be concave.
        concave = np.linalg.eigvalsh(axes.mT @ (curvature - information / 4) @ axes)[:, 0] > -1e-9
        return Evaluation(
            value + log_determinant / 2,
            gradient + diagonals(whitened).sum(axis=2) / 2,
            np.where(concave[:, None, None], curvature, information + flat @ flat.mT / 2),
        )


@dataclass(frozen=True)
class FirthLogistic(FirthPenalised):
    """In closed form: each row gains its leverage, half as an event and half as a non-event.

    The information is that of the rows so augmented (Heinze and Schemper 2002).
    """

    likelihood: LogisticLikelihood

    def evaluate(self, parameters: Batch) -> Evaluation:
        value, gradient, information = self.likelihood.evaluate(parameters)
        log_determinant, axes = _whitening(information, self.penalised)
        design, counts = self.likelihood.design, self.likelihood.counts
        for rows in row_blocks(len(parameters), counts.shape[1], design.width):
            linear = design.combine(parameters, rows)
            risks = expit(linear)
            variances = risks * expit(-linear)
            leverages = np.zeros_like(linear)
            for axis in np.ascontiguousarray(np.moveaxis(axes, 2, 0)):
                leverages += np.square(design.combine(axis, rows))
            leverages *= counts[:, rows] * variances
            gradient += design.totals(leverages * (0.5 - risks), rows)
            information += design.gram(leverages * variances, rows)
        return Evaluation(value + log_determinant / 2, gradient, information)


def _whitening(information: Batch, penalised: Mask) -> tuple[Vector, Batch]:
    """The log-determinant of the penalised block, and columns A with AA' its inverse."""
    block = information * (penalised[:, :, None] & penalised[:, None, :])
    diagonal = diagonals(block)
    diagonal += np.where(penalised, 1e-13 * diagonal.max(axis=1, keepdims=True) + 1e-200, 1.0)
    sizes, axes = np.linalg.eigh(block)
    sizes = np.maximum(sizes, 1e-15 * sizes[:, -1:])
    return np.log(sizes).sum(axis=1), axes * penalised[:, :, None] / np.sqrt(sizes)[:, None, :]
