"""Any scikit-learn classifier, behind the same seam as a regression."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from clinmodels.data.expressions import Values
from clinmodels.data.terms import Terms
from clinmodels.errors import FitError
from clinmodels.measures.binary import predictions_from_risks
from clinmodels.measures.outcomes import Predictions
from clinmodels.numerics.arrays import Batch, Indices
from clinmodels.resampling.resamples import Purpose, Resamples
from clinmodels.risk.fits import Development, Fits, Status
from clinmodels.risk.predictor import Predictor


@dataclass(frozen=True)
class Committee(Predictor):
    """A fitted estimator for each imputed set. Their risks are averaged."""

    estimators: list[Any]

    def predictions(
        self, values: Values, centre_of: Indices, kind: str, horizon: float | None
    ) -> Predictions:
        columns = _columns(self.terms, values, len(centre_of))
        return predictions_from_risks(_risks(self.estimators, self.terms, columns))


@dataclass(frozen=True)
class ClassifierFits(Fits):
    terms: Terms
    columns: Batch
    estimators: list[list[Any]]  # of each member, one for each imputed set; none if it failed

    def predict(self, kind: str = "average", values: Values | None = None) -> Predictions:
        rows = self.columns.shape[1]
        columns = self.columns if values is None else _columns(self.terms, values, rows)
        parts = (
            np.split(columns, len(self.status))
            if len(columns) > 1
            else [columns] * len(self.status)
        )
        risks = [
            _risks(e, self.terms, part) for e, part in zip(self.estimators, parts, strict=True)
        ]
        return predictions_from_risks(np.concatenate(risks))


@dataclass(frozen=True)
class Classification(Development):
    estimator: Any

    @cached_property
    def fits(self) -> ClassifierFits:
        return self._replay(self.whole, self.values)

    @property
    def batch_size(self) -> int:
        return 1

    def _replay(self, resamples: Resamples, values: Values) -> ClassifierFits:
        terms, size, sets = self.sample.terms, len(resamples), self.cohort.sets
        columns = _columns(terms, values, len(self.sample))
        seeds = resamples.random(Purpose.LEARNING).integers(2**31, size=(size, sets))
        committees: list[list[Any]] = []
        for member, counts in enumerate(resamples.train):
            rows = np.repeat(np.arange(len(counts)), counts.astype(np.intp))  # few take weights
            own = columns[member * sets :][:sets] if len(columns) > 1 else columns
            try:
                committees.append(
                    [self._fit(x, rows, s) for x, s in zip(own, seeds[member], strict=True)]
                )
            except (ValueError, TypeError, ArithmeticError) as error:
                if not resamples.place:
                    raise FitError(f"The estimator could not be fitted: {error}") from error
                committees.append([])
        status = np.where([bool(c) for c in committees], Status.FITTED, Status.NOT_CONVERGED)
        included = np.ones((size, len(terms)), bool)
        return ClassifierFits(status, included, np.zeros(size, bool), terms, columns, committees)

    def _fit(self, columns: Batch, rows: Indices, seed: int) -> Any:
        from sklearn.base import clone

        estimator = clone(self.estimator)
        unseeded = [
            name
            for name, value in estimator.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        estimator.set_params(**dict.fromkeys(unseeded, int(seed)))
        table = pd.DataFrame(columns[rows], columns=self.sample.terms.column_names)
        return estimator.fit(table, self.cohort.outcome.events[rows].astype(int))


def _columns(terms: Terms, values: Values, rows: int) -> Batch:
    """(sets, n, p), in the data's own units. A row with a missing predictor is NaN."""
    gaps = np.zeros((1, rows))
    for variable in terms.variables:
        gaps = gaps + 0 * values[variable.name]
    return np.stack([column + gaps for column in terms.columns(values)], axis=2)


def _risks(estimators: list[Any], terms: Terms, columns: Batch) -> Batch:
    if not estimators:
        return np.full(columns.shape[:2], 0.5)
    risks, known = np.full(columns.shape[:2], np.nan), ~np.isnan(columns[:, :, 0])
    if known.any():
        table = pd.DataFrame(columns[known], columns=terms.column_names)
        risks[known] = np.mean([e.predict_proba(table)[:, 1] for e in estimators], axis=0)
    return risks
