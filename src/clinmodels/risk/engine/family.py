"""The seam between a kind of regression and everything that is the same for all kinds."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from clinmodels.numerics.aliasing import Aliasing
from clinmodels.numerics.arrays import Batch, Mask, Vector
from clinmodels.numerics.designs import Design
from clinmodels.numerics.firth import FirthLogistic, FirthPenalised
from clinmodels.numerics.logistic import LogisticLikelihood, logit
from clinmodels.numerics.newton import Objective, Solution
from clinmodels.resampling.resamples import Resamples
from clinmodels.risk.centres import CentreEffects


class Baseline(NamedTuple):
    """What a prediction needs beyond the design's columns."""

    intercept: Vector
    centres: CentreEffects | None = None


class Family(ABC):
    """Parameters are the design's columns, the constant first, and then the family's own."""

    has_intercept: ClassVar[bool] = True  # if not, the constant's coefficient is held at 0
    blockwise: ClassVar[bool] = False  # its likelihood never holds all of a member's rows at once

    @abstractmethod
    def likelihood(self, design: Design, resamples: Resamples) -> Objective: ...

    @property
    def profiled(self) -> int:
        """How many more parameters the likelihood fits by itself, which AIC must count."""
        return 0

    def start(self, resamples: Resamples) -> Batch:
        """(batch, 1 + own): a guess at the intercept and own parameters of the empty model."""
        return np.zeros((len(resamples), 1))

    def effective_size(self, resamples: Resamples) -> Vector:
        """The n of BIC."""
        return resamples.train.sum(axis=1)

    def aliasing(self, design: Design, resamples: Resamples, likelihood: Objective) -> Aliasing:
        return Aliasing.among_rows(design, resamples.train)

    def firth(self, likelihood: Objective, penalised: Mask) -> Objective:
        return FirthPenalised(likelihood, penalised)

    def canonical(self, fit: Solution) -> Solution:
        """One form, where the own parameters have several with the same likelihood."""
        return fit

    def baseline(self, likelihood: Objective, resamples: Resamples, parameters: Batch) -> Baseline:
        return Baseline(parameters[:, 0])


@dataclass(frozen=True)
class Logistic(Family):
    events: Vector

    blockwise = True

    def likelihood(self, design: Design, resamples: Resamples) -> Objective:
        return LogisticLikelihood(design, self.events, resamples.train)

    def start(self, resamples: Resamples) -> Batch:
        return logit(resamples.train @ self.events / resamples.train.sum(axis=1))[:, np.newaxis]

    def firth(self, likelihood: Objective, penalised: Mask) -> Objective:
        assert isinstance(likelihood, LogisticLikelihood)
        return FirthLogistic(likelihood, penalised)
