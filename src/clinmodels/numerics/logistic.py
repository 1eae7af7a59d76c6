"""The logistic log-likelihood of a batch of resamples."""

from dataclasses import dataclass

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Vector, members_of
from clinmodels.numerics.designs import Design, row_blocks
from clinmodels.numerics.newton import Evaluation

LARGEST_EXPONENT = 300.0  # so that a product of two odds is still finite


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
        for rows in self._blocks(parameters):
            # The arithmetic is in place, since this is the innermost loop of every validation.
            part, misses, denominator, sign = self._odds(parameters, rows)
            value += part
            misses /= denominator
            misses *= self.counts[:, rows]
            information += self.design.gram(np.divide(misses, denominator, out=denominator), rows)
            misses *= sign
            gradient -= self.design.totals(misses, rows)
        return Evaluation(value, gradient, information)

    def value(self, parameters: Batch) -> Vector:
        return np.sum([self._odds(parameters, rows)[0] for rows in self._blocks(parameters)], 0)

    def gradient(self, parameters: Batch) -> Batch:
        blocks = self._blocks(parameters)
        gradient = np.zeros((max(len(parameters), len(self.counts)), parameters.shape[1]))
        if len(self.counts) > 1 and (parameters == parameters[0]).all():
            parameters = parameters[:1]  # as resamples have at their start
        for rows in blocks:
            residuals = self.design.combine(parameters, rows)
            with np.errstate(over="ignore"):
                np.exp(residuals, out=residuals)
            residuals += 1
            np.divide(1.0, residuals, out=residuals)
            residuals -= 1 - self.outcome[..., rows]
            spare = residuals if len(residuals) == len(gradient) else None
            gradient += self.design.totals(
                np.multiply(residuals, self.counts[:, rows], spare), rows
            )
        return gradient

    def _blocks(self, parameters: Batch) -> list[slice]:
        size, width = parameters.shape
        return row_blocks(max(size, len(self.counts)), self.outcome.shape[-1], width)

    def _odds(self, parameters: Batch, rows: slice) -> tuple[Vector, Batch, Batch, Batch]:
        """The rows' log-likelihood, the odds of the outcome not seen, and one more than those: in
        these, nothing cancels as a risk nears 0 or 1. Last comes the sign, -1 for an event.
        """
        counts, sign = self.counts[:, rows], 1 - 2 * self.outcome[..., rows]
        odds, loss = self.design.combine(parameters, rows), 0.0
        odds *= sign
        if odds.max() > LARGEST_EXPONENT:
            loss = np.vecdot(np.maximum(odds - LARGEST_EXPONENT, 0), counts)
            np.minimum(odds, LARGEST_EXPONENT, out=odds)
        np.exp(odds, out=odds)
        denominator = odds + 1
        return -loss - np.vecdot(np.log(denominator), counts), odds, denominator, sign
