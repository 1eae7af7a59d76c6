"""The multinomial logistic log-likelihood of a batch, with level 0 as the reference."""

from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Matrix
from clinmodels.numerics.designs import Design
from clinmodels.numerics.newton import Evaluation


@dataclass(frozen=True)
class MultinomialLikelihood:
    """The parameters are those of level 1, then those of level 2, and so on."""

    design: Design
    indicators: Matrix  # (levels - 1, n)
    counts: Batch  # (batch, n)

    def take(self, members: Indices) -> "MultinomialLikelihood":
        return MultinomialLikelihood(
            self.design.take(members), self.indicators, self.counts[members]
        )

    def evaluate(self, parameters: Batch) -> Evaluation:
        size, others, width = len(parameters), len(self.indicators), self.design.width
        log_odds = np.stack([self.design.combine(part) for part in np.hsplit(parameters, others)])
        largest = np.maximum(log_odds.max(axis=0), 0.0)
        risks = np.exp(log_odds - largest)
        total = risks.sum(axis=0) + np.exp(-largest)
        risks /= total
        seen = self.indicators[:, None, :]
        value = np.vecdot((log_odds * seen).sum(axis=0) - largest - np.log(total), self.counts)
        gradient = np.hstack([self.design.totals(part) for part in (seen - risks) * self.counts])
        information = np.empty((size, others, width, others, width))
        for a, b in combinations_with_replacement(range(others), 2):
            block = self.design.gram(self.counts * risks[a] * ((a == b) - risks[b]))
            information[:, a, :, b] = information[:, b, :, a] = block
        return Evaluation(value, gradient, information.reshape(size, others * width, -1))
