"""The seam between a recipe and its validation: replay it on resamples, and predict."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from clinmodels.measures.outcomes import Predictions
from clinmodels.numerics.arrays import Indices, Mask
from clinmodels.resampling.resamples import Resamples
from clinmodels.risk.recipe import Recipe
from clinmodels.risk.sample import Sample


class Status(IntEnum):
    """How a resample fared. From `ONE_CLASS` on, it is left out."""

    FITTED = 0
    EMPTY = 1
    SEPARATED = 2
    ONE_CLASS = 3
    NOT_CONVERGED = 4


@dataclass(frozen=True)
class Fits(ABC):
    """One model for each resample of a batch."""

    status: Indices  # (batch,) of Status
    included: Mask  # (batch, terms)
    aliased: Mask  # (batch,): a column was constant or collinear, so its coefficient is 0

    @abstractmethod
    def predict(self) -> Predictions:
        """For every row of the sample."""

    @property
    def usable(self) -> Mask:
        return self.status < Status.ONE_CLASS

    @property
    def finite(self) -> Mask:
        return self.status < Status.SEPARATED


@dataclass(frozen=True)
class Development(ABC):
    """A recipe with the rows that it was applied to."""

    recipe: Recipe
    sample: Sample
    seed: int

    @property
    @abstractmethod
    def fits(self) -> Fits:
        """The model of the sample itself, as a batch of one."""

    @property
    @abstractmethod
    def batch_size(self) -> int:
        """How many resamples to replay at once. It depends on the problem alone."""

    @abstractmethod
    def _replay(self, resamples: Resamples) -> Fits: ...

    def replay(self, resamples: Resamples) -> Fits:
        """Run the whole recipe, from all candidates, on each resample's training rows."""
        informative = self.sample.outcome.informative(resamples.train)
        if informative.all():
            return self._replay(resamples)
        # The whole sample stands in for those that cannot be fitted, and keeps the batch square.
        train = np.where(informative[:, None], resamples.train, 1.0)
        fits = self._replay(replace(resamples, train=train))
        return replace(fits, status=np.where(informative, fits.status, Status.ONE_CLASS))

    @property
    def whole(self) -> Resamples:
        return Resamples.whole(len(self.sample), self.seed)
