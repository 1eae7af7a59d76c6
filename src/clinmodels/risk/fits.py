"""The seam between a recipe and its validation: replay it on resamples, and predict."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from clinmodels.data.expressions import Values
from clinmodels.measures.outcomes import Predictions
from clinmodels.numerics.arrays import Indices, Mask, Vector
from clinmodels.resampling.drawing import Grouping
from clinmodels.resampling.resamples import Resamples
from clinmodels.risk.cohort import Cohort
from clinmodels.risk.gaps import averaged, completed
from clinmodels.risk.recipe import Recipe
from clinmodels.risk.sample import Sample

_ENOUGH_CENTRES = 10  # to draw whole ones by default


class Status(IntEnum):
    """How a resample fared. From `ONE_CLASS` on, it is left out."""

    FITTED = 0
    EMPTY = 1
    SEPARATED = 2
    ONE_CLASS = 3
    NOT_CONVERGED = 4
    TOO_SHORT = 5  # its follow-up ends before the horizon


class Use(NamedTuple):
    """How the model will be used, which its apparent, training and test measures must share."""

    kind: str = "average"  # of prediction, where centres have intercepts
    bedside: bool = False  # gaps are imputed without the outcome, and the risks averaged


@dataclass(frozen=True)
class Fits(ABC):
    """One model for each resample of a batch."""

    status: Indices  # (batch,) of Status
    included: Mask  # (batch, terms)
    aliased: Mask  # (batch,): a column was constant or collinear, so its coefficient is 0

    @abstractmethod
    def predict(self, kind: str = "average", values: Values | None = None) -> Predictions:
        """(batch × imputed sets, n): for every row, by default with the values that were fitted."""

    @property
    def maximum(self) -> Vector | None:
        """The log-likelihood of the training rows, if every kind of prediction maximises it."""
        return None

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
    def _replay(self, resamples: Resamples, values: Values) -> Fits: ...

    def replay(self, resamples: Resamples) -> Fits:
        """Run the whole recipe, from all candidates, on each resample's training rows."""
        informative = self.cohort.outcome.informative(resamples.train)
        if not informative.all():
            # The whole sample stands in for those that cannot be fitted, to keep the batch square.
            train, copies = resamples.train, resamples.copies
            resamples = replace(
                resamples,
                train=np.where(informative[:, None], train, 1.0),
                copies=None if copies is None else np.where(informative[:, None], copies, 1.0),
            )
        fits = self._replay(resamples, completed(self.cohort, resamples))
        return replace(fits, status=np.where(informative, fits.status, Status.ONE_CLASS))

    def predictions(self, fits: Fits, resamples: Resamples, use: Use) -> Predictions:
        """For every row, with its gaps filled from the training rows."""
        if not (use.bedside and self.cohort.imputer):
            return fits.predict(use.kind)
        values = completed(self.cohort, resamples, bedside=True)
        return averaged(self.cohort.outcome, fits.predict(use.kind, values), self.cohort.sets)

    def population_predictions(self, fits: Fits, kind: str) -> Predictions:
        """For every row as the sample's own imputed sets have it."""
        tiled = {
            name: np.tile(column, (len(fits.status), 1)) if column.ndim > 1 else column
            for name, column in self.values.items()
        }
        return fits.predict(kind, tiled)

    def grouping(self, unit: str | None = None) -> Grouping:
        clusters = self.cohort.clusters
        if clusters is None:
            return Grouping()
        whole = len(clusters) >= _ENOUGH_CENTRES if unit is None else unit == "cluster"
        return Grouping(clusters.of, whole)

    @property
    def cohort(self) -> Cohort:
        return self.sample.cohort

    @property
    def whole(self) -> Resamples:
        return Resamples.whole(len(self.sample), self.seed)

    @property
    def values(self) -> Values:
        """The sample's own, completed."""
        if self.seed not in self.cohort.completions:
            self.cohort.completions[self.seed] = completed(self.cohort, self.whole)
        return self.cohort.completions[self.seed]
