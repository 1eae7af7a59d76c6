"""The multinomial logistic log-likelihood of a batch, with level 0 as the reference."""

from dataclasses import dataclass

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Matrix, Vector
from clinmodels.numerics.designs import SharedDesign, StackedDesign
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
        value, gradient, risks = self._first_order(parameters)
        information = np.empty((size, others, width, others, width))
        first, second = np.triu_indices(others)
        same = (first == second)[:, None]
        if len(first) < _MANY_PAIRS:
            for a, b in zip(first, second, strict=True):
                block = self.design.gram(self.counts * risks[:, a] * ((a == b) - risks[:, b]))
                information[:, a, :, b] = information[:, b, :, a] = block
        else:  # every two levels weight the same rows, so they make a batch on one design
            for own, columns, risk, counts in zip(
                information, self.design.matrices, risks, self.counts, strict=True
            ):
                blocks = SharedDesign(columns).gram((risk * counts)[first] * (same - risk[second]))
                own[first, :, second] = own[second, :, first] = blocks
        return Evaluation(value, gradient, information.reshape(size, others * width, -1))

    def gradient(self, parameters: Batch) -> Batch:
        return self._first_order(parameters)[1]

    def _first_order(self, parameters: Batch) -> tuple[Vector, Batch, Batch]:
        """The value, the gradient, and the risks: (batch, levels - 1, n)."""
        size, columns = len(parameters), self.design.matrices
        risks = parameters.reshape(size, len(self.indicators), -1) @ columns
        seen = np.einsum("bln,ln->bn", risks, self.indicators)
        largest = np.maximum(risks.max(axis=1), 0.0)
        risks -= largest[:, None]
        np.exp(risks, out=risks)
        total = risks.sum(axis=1) + np.exp(-largest)
        risks /= total[:, None]
        residuals = self.indicators - risks
        residuals *= self.counts[:, None]
        value = np.vecdot(seen - largest - np.log(total), self.counts)
        return value, (residuals @ columns.mT).reshape(size, -1), risks
