"""A likelihood with the information of a nearby fit, where its own would be most of the cost."""

from dataclasses import dataclass, replace

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices, Matrix
from clinmodels.numerics.designs import LineDesign
from clinmodels.numerics.logistic import LogisticLikelihood
from clinmodels.numerics.newton import Evaluation


@dataclass(frozen=True)
class Borrowed:
    """Its values and maxima are exact. The solver only takes more steps to reach them."""

    likelihood: LogisticLikelihood
    information: Matrix

    def take(self, members: Indices) -> "Borrowed":
        return Borrowed(self.likelihood.take(members), self.information)

    def evaluate(self, parameters: Batch) -> Evaluation:
        likelihood, size = self.likelihood, len(parameters)
        line = replace(likelihood, design=LineDesign(likelihood.design.combine(parameters)))
        value = line.evaluate(np.tile([0.0, 1.0], (size, 1))).value
        return Evaluation(
            value, likelihood.gradient(parameters), np.tile(self.information, (size, 1, 1))
        )
