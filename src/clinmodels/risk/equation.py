"""All that is needed to predict. It holds no patient rows."""

from dataclasses import dataclass

import numpy as np

from clinmodels.data.events import Event
from clinmodels.data.expressions import Values
from clinmodels.data.terms import Terms
from clinmodels.numerics.arrays import Batch, Matrix, Vector


@dataclass(frozen=True)
class Equation:
    response: Event
    terms: Terms
    coefficients: Vector  # in the data's own units, the intercept first
    covariance: Matrix | None = None

    @property
    def names(self) -> list[str]:
        return ["Intercept", *self.terms.column_names]

    def linear(self, values: Values, rows: int) -> Batch:
        """The linear predictor, NaN where a predictor is missing."""
        total = np.full(rows, self.coefficients[0])
        for coefficient, column in zip(
            self.coefficients[1:], self.terms.columns(values), strict=True
        ):
            total = total + coefficient * column
        for column in values.values():
            total = np.where(np.isnan(column), np.nan, total)
        return total
