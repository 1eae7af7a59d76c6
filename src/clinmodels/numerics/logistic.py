"""The logistic log-likelihood of a batch of resamples."""

from dataclasses import dataclass

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Vector, members_of
from clinmodels.numerics.designs import Design, row_blocks
from clinmodels.numerics.newton import Evaluation

_LARGEST_EXPONENT = 300.0


def expit(linear_predictor: Batch) -> Batch:
    """Risks from log odds; several times faster than SciPy's, which is not vectorised."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(-linear_predictor))


def logit(risks: Batch) -> Batch:
    with np.errstate(divide="ignore"):
        return np.log(risks / (1 - risks))


def null_log_likelihood(events: Vector, total: Vector) -> Vector:
    """The log-likelihood of predicting the event rate for everyone."""
    rate = events / total
    return events * np.log(rate) + (total - events) * np.log1p(-rate)


@dataclass(frozen=True)
class LogisticLikelihood:
    design: Design
    outcome: Vector  # (n,) of 0 and 1, or (batch, n)
    counts: Batch  # (batch, n), or (1, n) for all members

    def take(self, members: Indices) -> "LogisticLikelihood":
        outcome = self.outcome if self.outcome.ndim == 1 else self.outcome[members]
        return LogisticLikelihood(
            self.design.take(members), outcome, members_of(self.counts, members)
        )

    def evaluate(self, parameters: Batch) -> Evaluation:
        size, width = parameters.shape
        value = np.zeros(size)
        gradient, information = np.zeros((size, width)), np.zeros((size, width, width))
        for rows in row_blocks(size, self.outcome.shape[-1], width):
            # The arithmetic is in place, since this is the innermost loop of every validation.
            counts = self.counts[:, rows]
            misses, denominator, sign, excess = self._misses(parameters, rows)
            value -= np.vecdot(np.log(denominator), counts)
            if excess is not None:
                value -= np.vecdot(excess, counts)
            misses *= counts
            information += self.design.gram(np.divide(misses, denominator, out=denominator), rows)
            misses *= sign
            gradient -= self.design.totals(misses, rows)
        return Evaluation(value, gradient, information)

    def gradient(self, parameters: Batch) -> Batch:
        """Alone, at a small part of the cost. One row of parameters may stand for all members."""
        gradient = np.zeros((max(len(parameters), len(self.counts)), parameters.shape[1]))
        for rows in row_blocks(len(gradient), self.counts.shape[1]):
            misses, _, sign, _ = self._misses(parameters, rows)
            misses *= sign
            gradient -= self.design.totals(misses * self.counts[:, rows], rows)
        return gradient

    def _misses(self, parameters: Batch, rows: slice) -> tuple[Batch, Batch, Vector, Batch | None]:
        """The chance of the outcome not seen, and one more than its odds: in these, nothing
        cancels as a risk nears 0 or 1. The sign is -1 for an event. Last comes what was cut off
        any log odds too large to exponentiate.
        """
        sign = 1 - 2 * self.outcome[..., rows]
        odds = self.design.combine(parameters, rows)
        odds *= sign
        excess = None
        if odds.max() > _LARGEST_EXPONENT:
            excess = np.maximum(odds - _LARGEST_EXPONENT, 0)
            np.minimum(odds, _LARGEST_EXPONENT, out=odds)
        np.exp(odds, out=odds)
        denominator = odds + 1
        return np.divide(odds, denominator, out=odds), denominator, sign, excess
