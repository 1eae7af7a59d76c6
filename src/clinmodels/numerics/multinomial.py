"""The multinomial logistic log-likelihood of a batch, with level 0 as the reference."""

from dataclasses import dataclass

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Matrix
from clinmodels.numerics.designs import SharedDesign, StackedDesign, row_blocks
from clinmodels.numerics.newton import Evaluation

_MANY_PAIRS = 15


@dataclass(frozen=True)
class MultinomialLikelihood:
    """The parameters are those of level 1, then those of level 2, and so on."""

    design: StackedDesign
    indicators: Matrix  # (levels - 1, n)
    counts: Batch  # (batch, n)

    def take(self, members: Indices) -> "MultinomialLikelihood":
        return MultinomialLikelihood(
            self.design.take(members), self.indicators, self.counts[members]
        )

    def evaluate(self, parameters: Batch) -> Evaluation:
        size, others, width = len(parameters), len(self.indicators), self.design.width
        first, second = np.triu_indices(others)
        value, gradient = np.zeros(size), np.zeros_like(parameters)
        blocks = np.zeros((size, len(first), width, width))
        for rows in row_blocks(max(size * others, len(first)), self.counts.shape[1]):
            log_odds = self._log_odds(parameters, rows)
            seen = np.einsum("bln,ln->bn", log_odds, self.indicators[:, rows])
            risks, log_total = _softmax(log_odds)
            value += np.vecdot(seen - log_total, self.counts[:, rows])
            self._add_information(blocks, risks, rows)
            gradient += self._score(risks, rows)
        information = np.empty((size, others, width, others, width))
        information[:, first, :, second] = information[:, second, :, first] = blocks.swapaxes(0, 1)
        return Evaluation(value, gradient, information.reshape(size, others * width, -1))

    def gradient(self, parameters: Batch) -> Batch:
        gradient = np.zeros_like(parameters)
        for rows in row_blocks(len(parameters) * len(self.indicators), self.counts.shape[1]):
            gradient += self._score(_softmax(self._log_odds(parameters, rows))[0], rows)
        return gradient

    def _log_odds(self, parameters: Batch, rows: slice) -> Batch:
        """(batch, levels - 1, rows)."""
        by_level = parameters.reshape(len(parameters), len(self.indicators), -1)
        return by_level @ self.design.matrices[:, :, rows]

    def _score(self, risks: Batch, rows: slice) -> Batch:
        """It overwrites the risks."""
        residuals = np.subtract(self.indicators[:, rows], risks, out=risks)
        residuals *= self.counts[:, None, rows]
        return (residuals @ self.design.matrices[:, :, rows].mT).reshape(len(risks), -1)

    def _add_information(self, blocks: Batch, risks: Batch, rows: slice) -> None:
        """To `blocks`, which is (batch, pairs of levels, p, p)."""
        first, second = np.triu_indices(len(self.indicators))
        weighted = risks * self.counts[:, None, rows]
        if len(first) < _MANY_PAIRS:
            for pair, (a, b) in enumerate(zip(first, second, strict=True)):
                blocks[:, pair] += self.design.gram(weighted[:, a] * ((a == b) - risks[:, b]), rows)
            return
        # Every two levels weight the same rows, so they make a batch on one design.
        for member, columns in enumerate(self.design.matrices[:, :, rows]):
            weights = (-risks[member])[second]
            weights[first == second] += 1
            weights *= weighted[member, first]
            blocks[member] += SharedDesign(columns).gram(weights)


def _softmax(log_odds: Batch) -> tuple[Batch, Batch]:
    """The risks, in place of the log odds, and the log of one over the reference level's risk."""
    largest = np.maximum(log_odds.max(axis=1), 0.0)
    log_odds -= largest[:, None]
    risks = np.exp(log_odds, out=log_odds)
    total = risks.sum(axis=1) + np.exp(-largest)
    risks *= 1 / total[:, None]
    return risks, largest + np.log(total)
