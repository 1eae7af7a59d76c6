"""A likelihood that is maximised again and again, as along a path of penalties."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from clinmodels.numerics.arrays import Batch, Indices
from clinmodels.numerics.newton import Evaluation, Objective

# A move within both bounds leaves the maximum within about a thousandth of a standard error.
_NEAR, _NEAR_DECREMENT = 0.01, 0.1


@dataclass(frozen=True)
class Remembered:
    """Near where a member was last evaluated, its quadratic expansion there stands in for it."""

    likelihood: Objective
    members: Indices  # their rows in the two below, which all parts of a batch share
    points: Batch
    found: Evaluation

    @classmethod
    def at(cls, likelihood: Objective, points: Batch) -> Self:
        return cls(likelihood, np.arange(len(points)), points.copy(), likelihood.evaluate(points))

    def take(self, members: Indices) -> Self:
        return replace(self, members=self.members[members])

    def evaluate(self, parameters: Batch) -> Evaluation:
        value, gradient, information = (part[self.members] for part in self.found)
        move = parameters - self.points[self.members]
        fall = np.matvec(information, move)
        near = (np.abs(move).max(axis=1) < _NEAR) & (np.vecdot(move, fall) < _NEAR_DECREMENT)
        now = Evaluation(value + np.vecdot(gradient - fall / 2, move), gradient - fall, information)
        if not near.all():
            far = self.members[~near]
            self.points[far] = parameters[~near]
            fresh = self.likelihood.take(far).evaluate(parameters[~near])
            for kept, given, part in zip(self.found, now, fresh, strict=True):
                kept[far] = given[~near] = part
        return now
