"""The seam between a kind of regression and everything that is the same for all kinds."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from clinmodels.numerics.arrays import Batch, Vector
from clinmodels.numerics.designs import Design
from clinmodels.numerics.logistic import LogisticLikelihood, logit
from clinmodels.numerics.newton import Objective
from clinmodels.resampling.resamples import Resamples


class Family(Protocol):
    """Parameters are the design's columns, the constant first, and then the family's own."""

    @property
    def has_intercept(self) -> bool:
        """If not, the constant's coefficient is held at 0."""

    def likelihood(self, design: Design, resamples: Resamples) -> Objective: ...

    def start(self, resamples: Resamples) -> Batch:
        """(batch, 1 + own): a guess at the intercept and own parameters of the empty model."""

    def effective_size(self, resamples: Resamples) -> Vector:
        """The n of BIC."""


@dataclass(frozen=True)
class Logistic:
    events: Vector
    has_intercept = True

    def likelihood(self, design: Design, resamples: Resamples) -> Objective:
        return LogisticLikelihood(design, self.events, resamples.train)

    def start(self, resamples: Resamples) -> Batch:
        return logit(resamples.train @ self.events / resamples.train.sum(axis=1))[:, np.newaxis]

    def effective_size(self, resamples: Resamples) -> Vector:
        return resamples.train.sum(axis=1)
